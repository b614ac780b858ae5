"""The law of one number that has no formula, from weighted quasi-random points."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from credibly._types import Floats
from credibly.engines import quasi
from credibly.engines.exact import proposals
from credibly.engines.exact.latent import Latent
from credibly.engines.exact.proposals import Proposal, Search
from credibly.engines.exact.variates import TINY
from credibly.expr import Expr, constant
from credibly.posterior.cloud import Cloud
from credibly.posterior.cloud_law import CloudLaw
from credibly.posterior.law import Figure, Law
from credibly.posterior.moments import denominators

# A tail smaller than this gets points of its own, unless it is already known to the second figure.
_RARE, _KNOWN = 0.01, 0.05
# One minus a sum of weights can be this large when no point is on the other side.
_ROUNDING = 1e-12
# A condition less likely than this gets points of its own.
_UNLIKELY = 0.25
# Fewer points than this inside a condition say nothing, not even how wrong they are.
_FEWEST_POINTS = 30
# An event that n points all miss has more than this over n of the probability once in 20,000 times.
_UNSEEN_POINTS = 10
# Past this many dimensions, turning the axes costs more than the points do.
_MOST_TURNED = 300
# The search's own estimate of a region's probability is good to well within this factor.
_SEARCH_MARGIN = 10


def steered(latent: Latent, condition: Expr | None) -> Search:
    """What it takes to put enough points inside a condition."""
    if condition is None:
        return Search([], 1.0)
    pilot = proposals.scores_from(proposals.broad(latent.dimension), 0)
    chance = float(pilot.weights @ latent.evaluate([condition], latent.points(pilot.points))[0])
    return Search([], chance) if chance > _UNLIKELY else proposals.search(latent, condition)


class Sampler:
    """Ever better laws of the scalar ``subject``."""

    def __init__(self, latent: Latent, subject: Expr, condition: Expr | None, name: str) -> None:
        self._latent, self._subject, self._condition = latent, subject, condition
        self._name = name
        self._searches: dict[tuple[float, bool], Search] = {}

    @cached_property
    def _steered(self) -> Search:
        return steered(self._latent, self._condition)

    @cached_property
    def _proposals(self) -> list[Proposal]:
        latent, axes = self._latent, None
        # A pole along one of the axes is resolved far better than a turned one.
        if 1 < latent.dimension <= _MOST_TURNED and not denominators(self._subject):
            pilot = proposals.scores_from(proposals.broad(latent.dimension), 0, seed=1)
            values = latent.evaluate([self._subject], latent.points(pilot.points))[0]
            axes = proposals.axes_along(pilot, values)
        return proposals.broad(latent.dimension, axes) + self._steered.proposals

    def laws(self) -> Iterator[Law]:
        for level in range(quasi.LEVELS):
            if not proposals.fits(level, self._proposals, self._latent.dimension):
                return
            law = self._law(self._proposals, level)
            if law is not None:
                yield _WithRareTails(law, level, self._rare_tail)

    def _law(self, mixture: list[Proposal], level: int) -> CloudLaw | None:
        scores = proposals.scores_from(mixture, level)
        wanted = [self._subject] + ([] if self._condition is None else [self._condition])
        values, *holds = self._latent.evaluate(wanted, self._latent.points(scores.points))
        cloud: Cloud = replace(scores, points=values[None])
        if holds:
            weights = cloud.weights * holds[0]
            if not weights.sum() > 0:
                return None
            cloud = cloud.reweighted(weights)
            if cloud.effective_size < _FEWEST_POINTS:
                return None
        return CloudLaw(cloud.points, cloud, self._name)

    def _rare_tail(self, x: float, upper: bool, level: int) -> tuple[float, float]:
        """A small tail and its error, from points that are steered into it."""
        if (x, upper) not in self._searches:
            event = self._subject > constant(x) if upper else self._subject <= constant(x)
            both = event if self._condition is None else event & self._condition
            self._searches[x, upper] = proposals.search(self._latent, both)
        found = self._searches[x, upper]
        law = self._law(self._proposals + found.proposals, level)
        if law is None:
            return 0.0, 1.0
        value, error = (array.item() for array in law.tail(np.array([[x]]), upper))
        if value > 0 and found.reached:
            return value, error
        # Stray hits say little: most of the event may lie where no point fell.
        region = _SEARCH_MARGIN * found.bound / max(self._steered.bound, TINY)
        return value, error + min(_UNSEEN_POINTS / law.cloud.effective_size, region) + TINY


@dataclass
class _WithRareTails(Law):
    bulk: CloudLaw
    level: int
    rare_tail: Callable[[float, bool, int], tuple[float, float]]
    smooth = False

    def mean(self) -> Figure:
        return self.bulk.mean()

    def std(self) -> Floats:
        return self.bulk.std()

    def quantile(self, q: Floats) -> Figure:
        return self.bulk.quantile(q)

    def quantile_values(self, q: Floats) -> Floats:
        return self.bulk.quantile_values(q)

    def settled(self) -> Law:
        return self.bulk

    def tail(self, x: Floats, upper: bool) -> Figure:
        value, error = self.bulk.tail(x, upper)
        nearer = np.minimum(value, 1 - value)
        vague = (error >= _KNOWN * nearer) | (nearer < _ROUNDING)
        for row in np.flatnonzero((nearer < _RARE) & vague & np.isfinite(x)):
            same = bool(value[row, 0] < 0.5)
            small, error[row] = self.rare_tail(float(x[row, 0]), upper == same, self.level)
            value[row] = small if same else 1 - small
        return Figure(value, error)
