"""Choosing a metric from draws and their gradients.

The metric minimises the Fisher divergence from a standard normal, as in nutpie (Seyboldt, Carlson
and Carpenter). Its covariance is the geometric mean of the draws' covariance and the inverse of
the gradients', which is exact for a normal density once there are more draws than dimensions.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from credibly._types import Floats
from credibly.engines.hmc.metric import BLOCK, Metric

Kind: TypeAlias = Literal["auto", "diagonal", "dense"]

AMPLE_DRAWS = 3  # Per dimension. With fewer, directions are checked on draws that were held out.
MOST_DIRECTIONS = 512  # Bounds the cubic cost of the eigenproblems.
RIDGE = 1e-10  # Keeps covariances invertible, far below any variance that matters.
UNRESOLVED_GROWTH = 100.0  # For a coordinate whose moves were lost to rounding.
ROUND_ENOUGH = 0.2  # A total excess misfit so small hides no direction worth stretching.
# The cost of a leapfrog step in arithmetic operations of a model: (fixed, per dimension).
STEP_COST = (400.0, 20.0)
BLOCK_COST = (120.0, 5.0)


@dataclass(frozen=True)
class Estimator:
    """Makes metrics of one kind, for a gradient that takes about so many operations."""

    kind: Kind
    gradient_cost: float

    def from_guess(self, scale: Floats | None, gradients: Floats) -> Metric:
        """The first metric, from sds, a covariance factor, or else the gradients at the starts."""
        # One sd from the mode of a normal density, the gradient is the reciprocal of that sd.
        with np.errstate(divide="ignore", over="ignore"):
            fallback = _positive_or(1 / np.abs(gradients).max(axis=0), 1.0)
        if scale is None:
            return Metric.diagonal(fallback)
        if scale.ndim == 1:
            return Metric.diagonal(_positive_or(scale, fallback))
        sds = np.linalg.norm(scale, axis=1)
        marginal = Metric.diagonal(_positive_or(sds, fallback))
        if not np.array_equal(sds, marginal.scales):
            return marginal
        directions, stretches, _ = np.linalg.svd(scale / sds[:, None])
        if stretches[-1] < np.finfo(float).eps * len(sds):
            return marginal
        # Centre the stretches on 1, so that as many as possible can be left out.
        middle = stretches[len(sds) // 2]
        return self._keep_useful(sds * middle, directions.T, stretches / middle)

    def from_draws(self, offsets: Floats, gradients: Floats, old: Metric) -> tuple[Metric, float]:
        """A metric from centred rows, and the factor by which it fits better than the old."""
        spread, slope = _norms(offsets), _norms(gradients)
        if not spread.any():
            return old, np.inf
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            scales = _positive_or(np.sqrt(spread / slope), old.scales * UNRESOLVED_GROWTH)
        new = Metric.diagonal(scales)
        scaled = new.whiten(offsets, gradients)
        count, dimension = offsets.shape
        ample = count >= AMPLE_DRAWS * dimension and dimension <= MOST_DIRECTIONS
        test = slice(None) if ample else slice(count // 2, None)
        if not (spread.all() and slope.all()):
            return new, np.inf
        if self.kind == "dense" or (self.kind == "auto" and not _is_round(*scaled)):
            found = _principal_stretches(*scaled) if ample else _held_out_stretches(*scaled)
            new = self._keep_useful(scales, *found)
        gain = misfit(old, offsets[test], gradients[test]) / misfit(
            new, offsets[test], gradients[test]
        )
        if gain < 1 and not ample and old.rank:
            return old, 1.0
        return new, gain

    def _keep_useful(self, scales: Floats, directions: Floats, stretches: Floats) -> Metric:
        order = np.argsort(-np.abs(np.log(stretches)))
        if self.kind != "dense":
            order = order[: self._best_rank(stretches[order], scales.size)]
        return Metric(scales, directions[order], stretches[order])

    def _best_rank(self, stretches: Floats, dimension: int) -> int:
        """The number of leading directions that gives the cheapest trajectory."""
        if self.kind == "diagonal":
            return 0
        ranks = np.arange(0, len(stretches) + BLOCK, BLOCK).clip(max=len(stretches))
        left = np.append(stretches, 1.0)[::-1]
        # The widest direction left sets a trajectory's length. The step size goes as the -1/4
        # power of the summed squared curvatures (Beskos and others 2013).
        length = np.maximum.accumulate(left)[::-1][ranks]
        curvature = np.cumsum(left**-4.0 - 1)[::-1][ranks] / dimension + 1
        step = self.gradient_cost + STEP_COST[0] + STEP_COST[1] * dimension
        blocks = np.arange(len(ranks)) * (BLOCK_COST[0] + BLOCK_COST[1] * dimension)
        return int(ranks[np.argmin(length * np.abs(curvature) ** 0.25 * (step + blocks))])


def misfit(metric: Metric, offsets: Floats, gradients: Floats) -> float:
    """1 if the metric makes the density a round normal of any size, and more otherwise."""
    offsets, gradients = metric.whiten(offsets, gradients)
    with np.errstate(divide="ignore", invalid="ignore"):
        product = np.linalg.norm(offsets) * np.linalg.norm(gradients)
        return float(product / np.abs(np.vdot(offsets, gradients)))


def _is_round(offsets: Floats, gradients: Floats) -> bool:
    excess = np.linalg.norm(offsets + gradients) ** 2 * offsets.shape[1]
    return bool(excess < ROUND_ENOUGH * np.vdot(offsets, offsets))


def _norms(rows: Floats) -> Floats:
    squares: Floats = np.einsum("ij,ij->j", rows, rows)
    return np.sqrt(squares)


def _positive_or(values: Floats, fallback: Floats | float) -> Floats:
    return np.where((values > 0) & np.isfinite(values), values, fallback)


def _principal_stretches(offsets: Floats, gradients: Floats) -> tuple[Floats, Floats]:
    """Axes and sds of the matrix S that solves ``S cov(gradients) S = cov(offsets)``."""
    ridge = RIDGE * np.vdot(offsets, offsets) / offsets.shape[1] * np.eye(offsets.shape[1])
    left = np.linalg.cholesky(offsets.T @ offsets + ridge)
    right = np.linalg.cholesky(gradients.T @ gradients + ridge)
    # Working with factors keeps the condition number from being squared.
    _, values, axes = np.linalg.svd(right.T @ left)
    directions, stretches, _ = np.linalg.svd(left @ axes.T / np.sqrt(values))
    return directions.T, stretches


def _held_out_stretches(offsets: Floats, gradients: Floats) -> tuple[Floats, Floats]:
    """Directions from the first half of the rows, and their stretches from the second."""
    half = len(offsets) // 2
    train = slice(0, half, -(-2 * half // MOST_DIRECTIONS))
    both = np.concatenate([offsets[train], gradients[train]])
    if len(both) < both.shape[1]:
        values, vectors = np.linalg.eigh(both @ both.T)
        spanned = values > RIDGE * values[-1]
        basis = (vectors[:, spanned] / np.sqrt(values[spanned])).T @ both
        axes, _ = _principal_stretches(*np.split(both @ basis.T, 2))
        directions = axes @ basis
    else:
        directions, _ = _principal_stretches(offsets[train], gradients[train])
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = _norms(offsets[half:] @ directions.T) / _norms(gradients[half:] @ directions.T)
    return directions, _positive_or(np.sqrt(ratios), 1.0)
