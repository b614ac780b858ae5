"""How time and peak memory grow with the input. Each measurement has a process of its own.

python -m benchmarks.scaling [--parts commands analyses nuts] [--rows N ...] [--parameters N ...]
"""

import argparse
import json
import resource
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import credibly as cb
from benchmarks import samples
from benchmarks.measuring import duration, number, print_setting, print_table, time_python, verdict
from benchmarks.worker import Failure

_MOST_NUMPY_IMPORTS = 6
_MOST_MEGABYTES = 2000
# Growth counts as linear while the time per unit stays within this factor of the size before:
# room for noise, and for data that leave the processor's cache.
_LINEAR = 1.5
_SMALL_FILE_ROWS = 12
_ROWS_PER_GROUP = 5
_RUNS = 7


def measure_analysis(name, rows):
    str(samples.analyse(name, samples.columns(name, _SMALL_FILE_ROWS)))
    data = samples.columns(name, rows)
    start = perf_counter()
    str(samples.analyse(name, data))
    return {"seconds": perf_counter() - start, "units": rows}


def measure_nuts(name, parameters):
    def fit(groups):
        return cb.fit(samples.grouped_model(groups, _ROWS_PER_GROUP * groups), "nuts")

    fit(50)  # The same structure, so that the timed fit compiles nothing.
    start = perf_counter()
    gradients = fit(parameters - 3).diagnostics["gradients"]
    return {"seconds": perf_counter() - start, "units": gradients * parameters}


def report(name, size):
    """Measure in this process, and print the figures for the one that started it."""
    figures = (measure_nuts if name == "nuts" else measure_analysis)(name, size)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps(figures | {"megabytes": peak / (1e6 if sys.platform == "darwin" else 1e3)}))


def growth(name, sizes, limit):
    before = None
    for size in sorted(sizes):
        call = f"from benchmarks.scaling import report; report({name!r}, {size})"
        try:
            figures = json.loads(time_python(["-c", call], limit)[1])
        except Failure as failure:
            yield name, f"{size:,}", f"failed: {failure}"
            continue
        seconds, megabytes = figures["seconds"], figures["megabytes"]
        each = seconds / figures["units"]
        per_gradient = [f"{number(1e6 * each * size)} us"] if name == "nuts" else []
        yield (
            *(name, f"{size:,}", duration(seconds), *per_gradient, f"{number(1e9 * each)} ns"),
            verdict(each <= _LINEAR * before) if before else "-",
            f"{megabytes:,.0f} MB: {verdict(megabytes < _MOST_MEGABYTES)}",
        )
        before = each


def commands(folder, limit):
    for name in samples.COLUMNS:
        path = samples.write_csv(folder / f"{name}.csv", samples.columns(name, _SMALL_FILE_ROWS))
        pair = ["-m", "credibly", name, path], ["-c", "import numpy"]
        try:
            runs = [[time_python(each, limit)[0] for each in pair] for _ in range(_RUNS + 1)]
        except Failure as failure:
            yield name, f"failed: {failure}"
            continue
        ours, numpy = map(median, zip(*runs[1:], strict=True))  # The first run writes bytecode.
        ratio = ours / numpy
        yield (
            name,
            duration(ours),
            duration(numpy),
            f"{ratio:.1f}x",
            verdict(ratio <= _MOST_NUMPY_IMPORTS),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parts = ["commands", "analyses", "nuts"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rows", nargs="+", type=int, default=[10**4, 10**5, 10**6])
    parser.add_argument("--parameters", nargs="+", type=int, default=[100, 1000, 10_000])
    parser.add_argument("--limit", type=float, default=120, help="seconds allowed a process (120)")
    options = parser.parse_args()
    print_setting()
    if "commands" in options.parts:
        header = ("command", "time", "import numpy", "ratio", f"at most {_MOST_NUMPY_IMPORTS}x")
        with tempfile.TemporaryDirectory() as folder:
            print_table("Whole process, small file", header, commands(Path(folder), options.limit))
    ending = ("linear", "peak memory, under 2 GB")
    if "analyses" in options.parts:
        rows = (
            row for name in samples.COLUMNS for row in growth(name, options.rows, options.limit)
        )
        print_table("Analyses", ("analysis", "rows", "time", "per row", *ending), rows)
    if "nuts" in options.parts:
        header = ("engine", "parameters", "whole fit", "per gradient", "per parameter", *ending)
        print_table("Varying intercepts", header, growth("nuts", options.parameters, options.limit))


if __name__ == "__main__":
    main()
