"""The equally weighted draws that cross-validation and the export to ArviZ share."""

from dataclasses import dataclass

import numpy as np

from credibly._types import Floats
from credibly.expr import Expr
from credibly.posterior.cloud import Chains
from credibly.posterior.solution import Solution

# Stan's default size, which ArviZ's thresholds assume.
_CHAINS, _DRAWS = 4, 1000


@dataclass(frozen=True, eq=False)
class Sample:
    """Points, one a column, in ``chains`` runs of equal length."""

    points: Floats
    chains: int
    markov: bool
    """Whether the runs are the sampler's own chains. Otherwise they are in random order."""

    @classmethod
    def of(cls, solution: Solution, condition: Expr | None, rng: "np.random.Generator") -> "Sample":
        if condition is None and solution.sampler_statistics():
            chains = solution.chains()
            return cls(chains.reshape(len(chains), -1), chains.shape[1], True)
        return cls(solution.draws_given(condition, _CHAINS * _DRAWS, rng), _CHAINS, False)

    def efficiency(self) -> float:
        """Effective draws over draws, averaged over the parameters."""
        if not self.markov:
            return 1.0
        from credibly.posterior.convergence import mcse_mean

        errors = mcse_mean(Chains(self.chains).by_chain(self.points))
        sizes = self.points.var(axis=1, ddof=1)[errors > 0] / errors[errors > 0] ** 2
        return float(sizes.mean() / self.points.shape[1])
