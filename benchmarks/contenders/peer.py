"""What the peers share. Their times leave out building the model, and all diagnostics."""

from time import perf_counter

import numpy as np

from benchmarks.case import Answer

CHAINS, DRAWS = 4, 1000
# Enough to run every line of a sampler once.
FEW = 20


class Peer:
    """A subclass has ``case``, and ``sample(seed)``: arrays by name, shaped (chain, draw, ...)."""

    def run(self, seed):
        start = perf_counter()
        arrays = self.sample(seed)
        sampled = perf_counter()
        chains = self.case.columns(arrays, leading=2)
        mean, sd = chains.mean((0, 1)), chains.std((0, 1))
        np.quantile(chains, [0.025, 0.5, 0.975], axis=(0, 1))
        return Answer("nuts", mean, sd, sampled - start, perf_counter() - start, chains)
