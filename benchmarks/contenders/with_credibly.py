"""credibly. Every time includes building the model and the engine's checks."""

from time import perf_counter

import numpy as np

import credibly as cb
from benchmarks.case import SMALL, Answer

# An engine with no sampling noise is credited with as many independent draws as it is timed for.
DRAWS = 4000
TAILS = np.array([0.05, 0.95])


class Driver:
    def __init__(self, case, method="auto"):
        self.case, self.method = case, method
        self.build = case.written_in("credibly")

    def fit(self, seed):
        return cb.fit(self.build(self.case.data), self.method, rng=seed)

    def warm_up(self):
        self.run(0)

    def run(self, seed):
        to_summary = self.case.size <= SMALL and self.method == "auto"
        start = perf_counter()
        post = self.fit(seed)
        if to_summary:
            post.summary()
        else:
            draws = post.chains() if post.method == "nuts" else post.draws(DRAWS, seed)
        seconds = perf_counter() - start
        mean, sd = self._each(post, cb.Marginal.mean), self._each(post, cb.Marginal.std)
        if to_summary:
            return Answer(post.method, mean, sd, seconds, summary_seconds=seconds)
        if post.method == "nuts":
            return Answer("nuts", mean, sd, seconds, chains=self.case.columns(draws, leading=2))
        claimed = post.diagnostics.get("effective_size", DRAWS)
        return Answer(post.method, mean, sd, seconds, claimed_size=float(claimed))

    def repeat(self, engine, seeds):
        """Each run's means and tail probabilities, scaled so that one draw has unit variance.

        They come straight from the weighted points: a question put to the posterior may make the
        engine draw more of them than the timed fit did.
        """
        runs, cuts = [], None
        for seed in seeds:
            post = self.fit(seed)
            if post.method != engine:
                continue
            cloud = post.solution.cloud
            values = self.case.columns(post.solution.definition.named(cloud.points), leading=1)
            if cuts is None:
                sd = self._each(post, cb.Marginal.std)
                cuts = np.quantile(values, TAILS, 0, weights=cloud.weights, method="inverted_cdf")
            below = [
                (values < cut) / np.sqrt(p * (1 - p)) for cut, p in zip(cuts, TAILS, strict=True)
            ]
            runs.append(np.average(np.hstack([values / sd, *below]), 0, cloud.weights))
        return np.array(runs)

    def print_summary(self):
        print(self.fit(0))

    def _each(self, post, figure):
        return self.case.columns({name: figure(post[name]) for name in self.case.scored})
