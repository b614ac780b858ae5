"""Stan's sampler, through stanli. Its chains run in parallel by default."""

import stanli

from benchmarks.contenders.peer import CHAINS, DRAWS, FEW, Peer


class Driver(Peer):
    def __init__(self, case):
        self.case = case
        self.model = stanli.Model(stan_code=case.written_in("stan"), data=case.data)

    def fit(self, seed, samples=DRAWS, **options):
        return self.model.sample(seed=seed, chains=CHAINS, samples=samples, refresh=0, **options)

    def sample(self, seed, **options):
        fit = self.fit(seed, **options)
        return {name: fit.draws(name) for name in self.case.scored}

    def warm_up(self):
        self.sample(1, samples=FEW, warmup=FEW, max_depth=3)

    def print_summary(self):
        print(self.fit(1).summary(self.case.scored))
