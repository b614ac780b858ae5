"""How often the leading 95% interval of `cb.mean` covers the true centre, and how long it is.

Run as ``python benchmarks/measurement_coverage.py [SAMPLES]``. It prints a Markdown table, and
exits with status 1 if a coverage is outside 92% to 98%.
"""

import sys
from typing import NamedTuple

import numpy as np

import credibly as cb

SIZES = (5, 20, 100)
CENTRE, WILD_CHANCE, WILD_SD = 100.0, 0.1, 10.0


class Coverage(NamedTuple):
    leading: float
    normal: float
    robust_leads: float
    length: float
    """The leading interval's mean length over the normal one's."""


def simulate(n: int, wild: bool, samples: int) -> Coverage:
    rng = np.random.default_rng([n, wild])
    ends, robust = np.empty((samples, 2, 2)), 0
    for index in range(samples):
        sd = np.where(rng.random(n) < WILD_CHANCE * wild, WILD_SD, 1.0)
        result = cb.mean(rng.normal(CENTRE, sd))
        ends[index] = [(row.low, row.high) for row in (result.estimates[0], result["mean"])]
        robust += result.leading == "robust"
    low, high = ends[..., 0], ends[..., 1]
    leading, normal = ((low < CENTRE) & (high > CENTRE)).mean(axis=0)
    lengths = (high - low).mean(axis=0)
    return Coverage(leading, normal, robust / samples, lengths[0] / lengths[1])


def main(samples: int = 1000) -> int:
    print("| Data | n | Leading covers | Normal covers | Robust leads | Length, leading / normal |")
    print("|---|---:|---:|---:|---:|---:|")
    passed = True
    for wild in (False, True):
        for n in SIZES:
            found = simulate(n, wild, samples)
            shares = " | ".join(f"{share:.1%}" for share in found[:3])
            data = "wild values" if wild else "normal"
            print(f"| {data} | {n} | {shares} | {found.length:.2f} |", flush=True)
            passed &= 0.92 <= found.leading <= 0.98
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
