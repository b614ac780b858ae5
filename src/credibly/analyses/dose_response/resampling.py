"""More points for a sampled posterior, with most of them where its intervals end.

The proposal is a mixture: parts fitted to the whole posterior, and one to each tail of each watched
quantity. That follows a funnel, and measures a 2.5% point far better than as many plain draws.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from credibly._types import Floats
from credibly.backends.cores import one_thread_of_blas
from credibly.engines import quasi
from credibly.engines.numerical import NumericalSolution, SampledSolution
from credibly.errors import ConvergenceError
from credibly.expr import Expr
from credibly.posterior.cloud import Cloud, normalise
from credibly.posterior.diagnostics import Diagnostics
from credibly.posterior.posterior import Posterior
from credibly.posterior.solution import Question

_TAIL = 0.05  # puts a 2.5% point near the middle of a part
_WHOLE_PARTS = 2
# Along each axis a part is Student's t with 2 degrees of freedom, whose tails are heavier than any
# posterior's here. This scale, in sds, suits a normal best.
_SCALE = 0.8
# The share of the whole posterior's covariance in each part's, so that none is degenerate.
_BLEND = 0.02
_PILOT = 8192  # points that the parts are fitted to
# A heavy point shows as a large error, and the next parts are fitted to it. Past this weight it
# would hide the error instead.
_HEAVIEST = 0.9


@dataclass(frozen=True, eq=False)
class _Part:
    centre: Floats
    factor: Floats

    @classmethod
    def around(cls, positions: Floats, whole: Floats) -> Self:
        covariance = (1 - _BLEND) * np.cov(positions) + _BLEND * whole
        return cls(positions.mean(axis=1, keepdims=True), _SCALE * np.linalg.cholesky(covariance))

    def points(self, level: int, rng: "np.random.Generator") -> Floats:
        """Shaped (row, copy, point)."""
        p = quasi.uniforms(len(self.centre), level, rng, fold=False)
        positions = self.centre + self.factor @ ((2 * p - 1) / np.sqrt(2 * p * (1 - p)))
        return np.asarray(positions.reshape(len(p), quasi.COPIES, -1))

    def density(self, positions: Floats) -> Floats:
        scores = np.linalg.inv(self.factor) @ (positions - self.centre)
        product = (2 + scores * scores).prod(axis=0)
        return np.asarray(1 / (product * np.sqrt(product) * np.diag(self.factor).prod()))


@dataclass(frozen=True)
class _Strata:
    """Each part's copies are shifted on their own, so the variances of the parts' sums add up."""

    parts: int

    def error(self, influence: Floats) -> Floats:
        sums = influence.reshape(len(influence), quasi.COPIES, self.parts, -1).sum(axis=3)
        return np.asarray(np.sqrt(quasi.COPIES * sums.var(axis=1, ddof=1).sum(axis=1)))


@one_thread_of_blas
@np.errstate(all="ignore")
def resampled(
    posterior: Posterior, watched: Expr, level: int, rng: "np.random.Generator"
) -> Posterior:
    """The same posterior by importance sampling. Each `level` doubles the points."""
    first = posterior.solution
    assert isinstance(first, NumericalSolution)
    target, pilot = first.target, next(first.smooth_clouds(Question(watched))).resample(_PILOT, rng)
    parts = _parts(target.unconstrain(pilot), first.definition.evaluate(watched, pilot))
    positions = np.concatenate([part.points(level, rng) for part in parts], axis=2)
    positions = positions.reshape(target.dimension, -1)
    proposal = sum(part.density(positions) for part in parts) / len(parts)
    weights, log_sum = normalise(target.density(positions) - np.log(proposal))
    positions[:, weights == 0] = parts[0].centre  # weightless points may overflow
    cloud, count = Cloud(target.constrain(positions), weights, _Strata(len(parts))), len(weights)
    if not weights.max() < _HEAVIEST:
        raise ConvergenceError(
            "The posterior has a spike that its fit missed, so no figure can be vouched for. "
            "Check the counts, or try another --seed."
        )
    diagnostics = Diagnostics(
        "importance",
        f"effective size {cloud.effective_size:,.0f}; errors are standard errors",
        {"points": count, "effective_size": cloud.effective_size},
    )
    evidence = log_sum - math.log(count), float(cloud.noise.error(weights[None] - 1 / count)[0])
    solution = SampledSolution(
        first.survey, replace(diagnostics, tried=first.diagnostics.tried), evidence, cloud
    )
    solution.refit = first.refit
    return Posterior(solution)


def _parts(positions: Floats, watched: Floats) -> list[_Part]:
    whole, size = np.cov(positions), round(_TAIL * len(watched))
    tails = [end for order in np.argsort(watched.T) for end in (order[:size], order[-size:])]
    parts = [_Part.around(positions[:, tail], whole) for tail in tails]
    return [_Part.around(positions, whole)] * _WHOLE_PARTS + parts
