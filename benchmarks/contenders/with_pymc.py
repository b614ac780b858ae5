"""PyMC, sampled by nutpie. Its chains run in parallel by default."""

import nutpie
import pymc as pm

from benchmarks.contenders.peer import CHAINS, DRAWS, FEW, Peer


class Driver(Peer):
    def __init__(self, case):
        self.case = case
        with pm.Model() as model:
            case.written_in("pymc")(case.data)
        self.compiled = nutpie.compile_pymc_model(model)

    def fit(self, seed, draws=DRAWS, **options):
        quiet = {"progress_bar": False, "save_warmup": False}
        return nutpie.sample(
            self.compiled, seed=seed, chains=CHAINS, draws=draws, **quiet, **options
        )

    def sample(self, seed, **options):
        posterior = self.fit(seed, **options).posterior
        return {name: posterior[name].values for name in self.case.scored}

    def warm_up(self):
        self.sample(1, draws=FEW, tune=FEW, maxdepth=3)

    def print_summary(self):
        import arviz_stats

        print(arviz_stats.summary(self.fit(1), var_names=list(self.case.scored)))
