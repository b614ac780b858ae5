"""The warm time of a usual assay: 6 doses and a control, with 20 animals each.

The target is 20 ms on one core, without the sensitivity and classical extras.

    OPENBLAS_NUM_THREADS=1 python -m benchmarks.dose [--assays 200] [--profile]
"""

import argparse
import cProfile
import time
from collections import Counter

import numpy as np

import credibly as cb
from benchmarks.dose_coverage import DESIGNS, simulate

USUAL = DESIGNS["usual"]


def run(assays):
    """The milliseconds that each assay took, and the engines that were used."""
    times, engines = [], Counter()
    for doses, responded, _ in assays:
        start = time.perf_counter()
        result = cb.dose(doses, USUAL.animals, responded, sensitivity=False)
        times.append(1000 * (time.perf_counter() - start))
        engines[result.posterior.method] += 1
    return times, engines


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--assays", type=int, default=200)
    parser.add_argument("--profile", action="store_true", help="also print where the time goes")
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    assays = [simulate(USUAL, rng) for _ in range(options.assays)]
    run(assays)  # imports and compilation
    times, engines = run(assays)
    median, slow = np.percentile(times, [50, 90])
    print(f"{len(times)} assays, by engine: {dict(engines)}")
    print(f"median {median:.1f} ms, mean {np.mean(times):.1f} ms, 90% within {slow:.1f} ms")
    if options.profile:
        with cProfile.Profile() as profile:
            run(assays)
        profile.print_stats("cumulative")


if __name__ == "__main__":
    main()
