"""Choosing a metric from draws and their gradients.

The metric minimises the Fisher divergence from a standard normal, as in nutpie (Seyboldt, Carlson
and Carpenter). Its covariance is the geometric mean of the draws' covariance and the inverse of
the gradients', which is exact for a normal density once there are more draws than dimensions.
"""

from contextlib import suppress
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
# Changes of metric beyond what chance gives between two windows.
NOTABLE_GAIN = 1.1
NOTABLE_WIDENING = 1.5
# The cost of a leapfrog step in arithmetic operations of a model: (fixed, per dimension).
STEP_COST = (400.0, 20.0)
BLOCK_COST = (120.0, 5.0)


@dataclass(frozen=True)
class Estimator:
    """Makes metrics of one kind, for a gradient that takes about so many operations."""

    kind: Kind
    gradient_cost: float

    @np.errstate(all="ignore")
    def from_guess(self, scale: Floats | None, gradients: Floats) -> Metric:
        """The first metric, from sds, a covariance factor, or else the gradients at the starts."""
        # One sd from the mode of a normal density, the gradient is the reciprocal of that sd.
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

    @np.errstate(all="ignore")
    def from_draws(self, offsets: Floats, gradients: Floats, old: Metric) -> tuple[Metric, float]:
        """A metric from centred rows, and the factor by which it fits better than the old."""
        if not offsets.any():
            return old, np.inf
        count, dimension = offsets.shape
        scales = _fisher_scales(offsets, gradients)
        if not np.isfinite(scales).all():  # Where the gradient is constant, only draws can tell.
            scales = _positive_or(scales, offsets.std(axis=0))
        new = Metric.diagonal(_positive_or(scales, old.scales * UNRESOLVED_GROWTH))
        if not np.array_equal(scales, new.scales):
            return new, np.inf
        ample = count >= AMPLE_DRAWS * dimension and dimension <= MOST_DIRECTIONS
        # Rounding can defeat a factorisation, and the diagonal metric is valid still.
        with suppress(np.linalg.LinAlgError):
            new = self._with_directions(new, old, offsets, gradients, ample)
        start = 0 if ample else count // 2
        test = offsets[start:], gradients[start:]
        gain = _misfit(old, *test) / max(_misfit(new, *test), 1.0)
        if old.rank and not ample:  # Few draws may know less than a good guess did.
            needed = 1.0 if widening(old, new) < NOTABLE_WIDENING else 1 / NOTABLE_GAIN
            if gain < needed:
                return old, 1.0
        return new, gain

    def _with_directions(
        self, diagonal: Metric, old: Metric, offsets: Floats, gradients: Floats, ample: bool
    ) -> Metric:
        if self.kind == "diagonal":
            return diagonal
        if self.kind == "auto" and _is_round(*diagonal.whiten(offsets, gradients)):
            return diagonal
        scales = diagonal.scales
        if 0 < old.rank < scales.size:
            # One extreme direction distorts every scale. Measure them with it taken out.
            residual = _fisher_scales(*old.whiten(offsets, gradients))
            scales = _positive_or(old.scales * residual, scales)
        find = _principal_stretches if ample else _held_out_stretches
        stretched = self._keep_useful(scales, *find(offsets / scales, gradients * scales))
        return stretched if stretched.rank else diagonal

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


def _misfit(metric: Metric, offsets: Floats, gradients: Floats) -> float:
    """1 if the metric makes the density a round normal of any size, and more otherwise."""
    offsets, gradients = metric.whiten(offsets, gradients)
    product = np.linalg.norm(offsets) * np.linalg.norm(gradients)
    return float(product / np.abs(np.vdot(offsets, gradients)))


def widening(old: Metric, new: Metric) -> float:
    """The most by which the new metric is wider than the old, along an axis or a coordinate.

    One direction among hundreds hardly shows in the misfit, yet sets how slowly the chains mix.
    """
    axes = new.directions * new.stretches[:, None] * new.scales
    lengths = np.linalg.norm(old.whiten(axes, axes)[0], axis=1)
    return float(max(lengths.max(initial=0.0), (new.sds / old.sds).max()))


def _fisher_scales(offsets: Floats, gradients: Floats) -> Floats:
    return np.sqrt(_norms(offsets) / _norms(gradients))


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
    stretches = _fisher_scales(offsets[half:] @ directions.T, gradients[half:] @ directions.T)
    return directions, _positive_or(stretches, 1.0)
