"""Warm times of `cb.mean` and `cb.compare` on 100 values, and how time and memory grow with rows.

Run as ``python benchmarks/measurements.py [MOST_ROWS [REPEATS]]`` on an idle machine. It prints
Markdown tables, and exits with status 1 if a budget is missed.
"""

import resource
import statistics
import sys
import time

import numpy as np

import credibly as cb

PLAIN_MS, SPECIAL_MS = 50, 200
MOST_GROWTH, MOST_MEGABYTES = 12, 1000

ANALYSES = {
    "mean": cb.mean,
    "compare": lambda values: cb.compare(values[::2], values[1::2]),
}


def kinds(n: int) -> dict[str, tuple[object, int]]:
    """Each kind of data, with its budget in milliseconds."""
    rng = np.random.default_rng(n)
    normal = rng.normal(10, 1, n)
    return {
        "normal": (normal, PLAIN_MS),
        "wild values": (rng.normal(10, np.where(rng.random(n) < 0.1, 10, 1)), PLAIN_MS),
        "rounded": (normal.round(), SPECIAL_MS),
        "censored": ([x if x > 9 else "<9" for x in normal.tolist()], SPECIAL_MS),
    }


def milliseconds(analysis, values, repeats: int) -> float:
    """The median of the runs after the first, each to printed text."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        str(analysis(values))
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def small(repeats: int) -> bool:
    print("| 100 values | mean (ms) | compare (ms) | budget (ms) |\n|---|---:|---:|---:|")
    passed = True
    for kind, (values, budget) in kinds(100).items():
        times = [milliseconds(analysis, values, repeats) for analysis in ANALYSES.values()]
        print(f"| {kind} | {times[0]:.0f} | {times[1]:.0f} | {budget} |", flush=True)
        passed &= max(times) < budget
    return passed


def growth(most_rows: int, repeats: int) -> bool:
    print("| Rows | mean (ms) | compare (ms) | peak memory (MB) |\n|---:|---:|---:|---:|")
    passed, rows, before = True, 100, np.inf
    while rows <= most_rows:
        values = np.random.default_rng(rows).standard_t(4, rows)
        times = np.array([milliseconds(each, values, repeats) for each in ANALYSES.values()])
        print(
            f"| {rows:,} | {times[0]:.0f} | {times[1]:.0f} | {peak_megabytes():.0f} |", flush=True
        )
        passed &= bool((times <= MOST_GROWTH * before).all())
        rows, before = 10 * rows, times
    return passed and peak_megabytes() < MOST_MEGABYTES


def main(most_rows: int = 1_000_000, repeats: int = 9) -> int:
    passed = small(repeats)
    print()
    return 0 if growth(most_rows, repeats) and passed else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
