"""Weighted quasi-random normal scores, and the search that steers them into a rare event."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from credibly._types import Floats
from credibly.engines import quasi
from credibly.engines.exact.blocks import EPSILON
from credibly.engines.exact.latent import Latent, element
from credibly.engines.exact.laws import special
from credibly.engines.exact.variates import TABLE_ERROR
from credibly.expr import Expr, constant, ops
from credibly.expr.traversal import ordered
from credibly.posterior.cloud import BOUND, Cloud, Replicates, normalise

# A cloud holds no more values than this, which is 270 MB.
_MOST_VALUES = 2**25
# Over the root of the dimension. Half the points spread this much further, to see the far tails.
_WIDENING = 2.5
# Each round of the search keeps this share of the points, and so gains about a factor of ten.
_ELITE, _ROUNDS = 0.1, 40
# The first points to reach an event may cover only a corner of it, so it is fitted this often.
_ARRIVALS = 2
# An event known to be rarer than this is not followed further.
_NEGLIGIBLE = 1e-10
# Over the root of the dimension. A fitted variance is raised, as a thin one gives wild weights.
_INFLATION = 0.5
# With fewer points than this for each dimension, a fitted covariance is mostly noise.
_POINTS_A_DIMENSION = 10
_SEARCH_LEVEL = 1
# In more dimensions than this, the weights vary along a jump and the copies do not count alike.
_MOST_IN_STEP = 2


class Proposal(NamedTuple):
    """Scores ``centre + axes @ (widths * z)``. The axes are orthonormal, or None for the usual."""

    centre: Floats
    widths: Floats
    axes: Floats | None = None

    def place(self, z: Floats) -> Floats:
        scaled = self.widths[:, None] * z
        return self.centre[:, None] + (scaled if self.axes is None else self.axes @ scaled)

    def log_density(self, scores: Floats) -> Floats:
        z = scores - self.centre[:, None]
        z = (z if self.axes is None else self.axes.T @ z) / self.widths[:, None]
        return np.asarray(-np.einsum("ij,ij->j", z, z) / 2 - np.log(self.widths).sum())


@dataclass(frozen=True)
class LatticeNoise:
    """The copies' disagreement, plus the error of the quantile tables, which they share.

    Where the integrand may jump, the copies can all count the same points on one side of the jump
    and so agree, while each is out by up to half a point.
    """

    jumps: bool

    def error(self, influence: Floats) -> Floats:
        sizes = np.abs(influence)
        error = Replicates(quasi.COPIES, BOUND).error(influence) + TABLE_ERROR * sizes.sum(axis=1)
        return np.asarray(error + self.jumps * quasi.COPIES / 2 * sizes.max(axis=1))


def broad(dimension: int, axes: Floats | None = None) -> list[Proposal]:
    """The posterior itself, which bounds every weight, and a wider copy."""
    widths = (1.0, 1 + _WIDENING / np.sqrt(dimension))
    return [Proposal(np.zeros(dimension), np.full(dimension, width), axes) for width in widths]


def fits(level: int, proposals: Sequence[Proposal], rows: int) -> bool:
    """Whether a cloud with this many rows is within the limit. The first always counts as so."""
    return level == 0 or quasi.size(level) * len(proposals) * rows <= _MOST_VALUES


def scores_from(proposals: Sequence[Proposal], level: int, seed: int = 0) -> Cloud:
    """As many points from each proposal, weighted against their mixture (Owen and Zhou 2000)."""
    dimension, rng = len(proposals[0].centre), np.random.default_rng([seed, level])
    parts = [
        p.place(special().ndtri(quasi.uniforms(dimension, level, rng, fold=False)))
        for p in proposals
    ]
    by_copy = [part.reshape(dimension, quasi.COPIES, -1) for part in parts]
    scores = np.concatenate(by_copy, axis=2).reshape(dimension, -1)
    logs = np.array([proposal.log_density(scores) for proposal in proposals])
    top = logs.max(axis=0)
    mixture = top + np.log(np.exp(logs - top).sum(axis=0))
    weights, _ = normalise(-np.einsum("ij,ij->j", scores, scores) / 2 - mixture)
    return Cloud(scores, weights, LatticeNoise(jumps=dimension <= _MOST_IN_STEP))


def axes_along(scores: Cloud, values: Floats) -> Floats | None:
    """Axes whose first, on which a lattice is most even, runs the way that ``values`` rise."""
    ranks = np.argsort(np.argsort(values)) / len(values) - 0.5
    direction = scores.points @ (scores.weights * ranks)
    if not direction.any():
        return None
    return np.linalg.qr(direction[:, None], mode="complete")[0]


class Search(NamedTuple):
    proposals: list[Proposal]
    """Those to add to the broad ones."""
    bound: float
    """The probability of the smallest region known to hold the event."""
    reached: bool = True
    """Whether that region is the event itself."""


def search(latent: Latent, event: Expr) -> Search:
    """Close in on an event through ever smaller regions round it.

    This is the cross-entropy method (Rubinstein 1997), with normal proposals.
    """
    base = broad(latent.dimension)
    found, bound, arrivals = base[:0], 1.0, 0
    cloud = scores_from(base, _SEARCH_LEVEL)
    pilot = latent.points(cloud.points)
    nearness = _nearness(element(event, 0), lambda gap: _spread(latent.evaluate([gap], pilot)[0]))
    for round_ in range(_ROUNDS):
        near, holds = latent.evaluate([nearness, event], latent.points(cloud.points))
        near = np.where(holds != 0, np.inf, np.nan_to_num(near, nan=-np.finfo(float).max))
        rank = int(_ELITE * quasi.size(_SEARCH_LEVEL))
        level = np.partition(near, -rank)[-rank]
        # Where a count ties many points at the level, only those beyond it make progress.
        beyond = near > level
        elite = beyond if beyond.sum() >= _POINTS_A_DIMENSION else near >= level
        bound = min(bound, float(cloud.weights[elite].sum()))
        if not cloud.weights[elite].sum() > 0:
            break
        found = [_fitted(cloud.points[:, elite], cloud.weights[elite])]
        arrivals += bool(level == np.inf)
        if arrivals == _ARRIVALS or bound < _NEGLIGIBLE:
            break
        cloud = scores_from(base + found, _SEARCH_LEVEL, seed=round_ + 1)
    return Search(found, bound, arrivals > 0)


def _fitted(scores: Floats, weights: Floats) -> Proposal:
    weights = weights / weights.sum()
    centre = scores @ weights
    away = scores - centre[:, None]
    dimension = len(centre)
    if len(weights) < _POINTS_A_DIMENSION * dimension:
        return Proposal(centre, np.ones(dimension))
    if 1 / (weights @ weights) < _POINTS_A_DIMENSION * dimension:
        weights = np.full(len(weights), 1 / len(weights))  # or a few points would set the widths
    variances, axes = np.linalg.eigh((away * weights) @ away.T)
    inflation = 1 + _INFLATION / np.sqrt(dimension)
    return Proposal(centre, np.sqrt(inflation * np.maximum(variances, EPSILON**2)), axes)


def _spread(values: Floats) -> float:
    finite = values[np.isfinite(values)]
    return float(np.ptp(np.quantile(finite, [0.25, 0.75])) or 1.0) if len(finite) else 1.0


def _nearness(event: Expr, spread: Callable[[Expr], float]) -> Expr:
    """A quantity that is positive inside the event, and falls with the distance from it."""
    near: dict[Expr, Expr] = {}
    for node in filter(ops.is_event, ordered([event])):
        if node.size > 1 or node.is_constant:
            continue
        inner = [near.get(arg) for arg in node.args]
        if node.op in ("minimum", "maximum", "reshape") and all(x is not None for x in inner):
            parts = [near[arg] for arg in node.args]
            near[node] = parts[0] if node.op == "reshape" else ops.apply(node.op, *parts)
        elif node.op in ("lt", "le", "eq"):
            left, right = node.args
            if left in near and right.is_constant:  # a negation, or a test of an event's value
                true, false = (ops.apply(node.op, constant(x), right).value for x in (1.0, 0.0))
                near[node] = near[left] * constant(true - false)
            elif right in near and left.is_constant:
                true, false = (ops.apply(node.op, left, constant(x)).value for x in (1.0, 0.0))
                near[node] = near[right] * constant(true - false)
            else:
                gap = (right - left) / constant(spread(right - left))
                near[node] = -abs(gap) if node.op == "eq" else gap
    return near.get(event, event)
