"""Probabilities and quantiles on a lattice, by integrating along its lines.

Summing the nodes on one side of a threshold converges slowly, since an indicator is not smooth.
Instead, find where each line crosses the threshold and integrate the density up to there, both by
interpolation on six nodes. The result is smooth from line to line, where the trapezoid rule excels.
"""

from functools import cached_property

import numpy as np

from credibly._types import Floats
from credibly.engines.grid.lattice import Lattice, ripples, roughness
from credibly.posterior.law import Figure

_STENCIL = np.arange(-2, 4)
_POWERS = np.arange(6)
_TO_POLYNOMIAL = np.linalg.inv(np.vander(_STENCIL, increasing=True)).T
_TO_SLOPE = np.column_stack([_TO_POLYNOMIAL[:, 1:] * _POWERS[1:], np.zeros(6)])
_TO_INTEGRAL = _TO_POLYNOMIAL / (_POWERS + 1)
_CELL = _TO_INTEGRAL.sum(axis=1)
# Errors are those of interpolating on four nodes, which the six beat: third, fourth and fifth
# differences, times the constants of that rule.
_DIFFERENCES = np.array(
    [[0, -1, 3, -3, 1, 0], [1, -4, 6, -4, 1, 0], [0, 1, -4, 6, -4, 1], [-1, 5, -10, 10, -5, 1]],
    float,
).T
_END_CORRECTION = np.append(np.cumsum(_CELL[::-1])[::-1][1:], 0.0) - (_STENCIL <= 0)
# All that is needed of a stencil, in one product.
_FROM_WEIGHTS = np.column_stack([_TO_INTEGRAL, _TO_POLYNOMIAL, _END_CORRECTION, _DIFFERENCES]).T
_FROM_GAPS = np.column_stack([_TO_POLYNOMIAL, _TO_SLOPE, _DIFFERENCES]).T
_DENSITY_ERROR = np.array([11 / 720, 0.005, 0.005, 0.005])
_CROSSING_ERROR = np.array([0, 0.012, 0.012, 0.006])
_NEGLIGIBLE_LINE, _ROUGHLY_NOTHING = 1e-12, 1e-8
# An axis this steep, against the steepest, serves instead if more weight than this lies on turns.
_STEEP_ENOUGH, _FEW_TURNS = 0.2, 1e-4
_ITERATIONS = 60
# Newton's method stops at a step this small, in spreads. About its square is left, and is stated.
_SMALL_STEP = 0.015
_ELEMENTS = 4_000_000  # compared at once


class Lines:
    """The CDF of a smooth scalar quantity, from its ``values`` at a lattice's nodes.

    ``doubt`` is probability that is unaccounted for, and is added to every error.
    """

    @np.errstate(all="ignore")
    def __init__(self, lattice: Lattice, values: Floats, doubt: float) -> None:
        weights = lattice.weights
        values = values.reshape(weights.shape)
        axis = _steepest_axis(values, weights)
        length = weights.shape[axis]
        across = weights.shape[:axis] + weights.shape[axis + 1 :]
        weights, values = (
            np.swapaxes(x[..., None], axis, -1).reshape(-1, length) for x in (weights, values)
        )
        self._totals = weights.sum(axis=1)
        kept = self._totals > _NEGLIGIBLE_LINE
        self._totals, weights, values = self._totals[kept], weights[kept], values[kept]
        self._waves = ripples(across)[:, kept]
        # A kink anywhere on a line spoils the integral past it, and the total.
        self._kinks = float(roughness(weights.sum(axis=0)[None], ripples((length,)))[0, 0])
        self._weights, self._values = weights, values
        # Padded so that cell j, from node j to node j + 1, has its stencil at columns j to j + 5.
        padded = np.zeros((2, len(weights), length + 4))
        padded[0, :, 2:-2], padded[1, :, 2:-2] = weights, values
        padded[1, :, :2], padded[1, :, -2:] = values[:, :1], values[:, -1:]
        self._padded = padded.reshape(2, -1)
        self._before = weights.cumsum(axis=1)
        self.turning = _turning(values, weights)
        self._doubt = doubt + lattice.beyond + self.turning + _NEGLIGIBLE_LINE * len(kept)

    @cached_property
    def _rough(self) -> tuple[Floats, Floats]:
        """The CDF of the nodes themselves."""
        heavy = self._weights > _ROUGHLY_NOTHING
        values, weights = self._values[heavy], self._weights[heavy]
        order = np.argsort(values)
        values, levels = values[order], weights[order].cumsum()
        # Nodes that share a value stand at the middle of their joint weight.
        last = np.append(values[1:] != values[:-1], True)
        levels = levels[last]
        return (levels + np.append(0.0, levels[:-1])) / 2, values[last]

    def roughly(self, q: Floats) -> Floats:
        """Quantiles, to within about half a cell."""
        return np.asarray(np.interp(q, *self._rough))

    @cached_property
    def spread(self) -> Floats:
        low, high = self.roughly(np.array([0.16, 0.84]))
        return np.array([(high - low) / 2])

    def _cdf(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """Probability at or below each x, its error, and the density there."""
        if len(x) > 1 and len(x) * self._values.size > _ELEMENTS:
            halves = zip(self._cdf(x[: len(x) // 2]), self._cdf(x[len(x) // 2 :]), strict=True)
            probability, error, density = map(np.concatenate, halves)
            return probability, error, density
        lines, length = self._values.shape
        below = self._values <= x[:, None, None]
        crossings = np.flatnonzero(below[:, :, 1:] != below[:, :, :-1])
        pair, cell = np.divmod(crossings, length - 1)
        which, line = np.divmod(pair, lines)
        stencils = self._padded.take(line * (length + 4) + cell + _POWERS[:, None], axis=1)
        gaps = stencils[1] - x[which]
        place, slope, slack = _crossing(gaps)
        terms = _FROM_WEIGHTS @ stencils[0]
        integral, height = np.einsum("kij,ij->kj", terms[:12].reshape(2, 6, -1), _powers(place))
        # Up to the cell's first node, the six-node rule is the plain sum with end corrections.
        mass = self._before[line, cell] + terms[12] + integral * place
        height = np.abs(height)
        error = _DENSITY_ERROR @ np.abs(terms[13:]) + height * slack
        signed = np.where(gaps[2] <= 0, mass, -mass)
        by_line = np.bincount(pair, signed, len(x) * lines).reshape(-1, lines)
        by_line = by_line + below[:, :, -1] * self._totals
        probability = by_line.sum(axis=1)
        across = roughness(by_line - probability[:, None] * self._totals, self._waves).sum(axis=1)
        across += self._kinks * np.minimum(np.abs(10 * probability * (1 - probability)), 1.0)
        return (
            np.minimum(np.maximum(probability, 0.0), 1.0),
            np.bincount(which, error, len(x)) + across + self._doubt,
            np.bincount(which, height / slope, len(x)).astype(np.float64),
        )

    @np.errstate(all="ignore")
    def tail(self, x: Floats, upper: bool) -> Figure:
        probability, error, _ = self._cdf(x[:, 0])
        return Figure((1 - probability if upper else probability)[:, None], error[:, None])

    @np.errstate(all="ignore")
    def quantile(self, q: Floats) -> Figure:
        x = self.roughly(q)
        values = self._values[self._weights > _NEGLIGIBLE_LINE]
        least, most = np.fmin.reduce(values), np.fmax.reduce(values)
        low, high = np.full(len(q), least), np.full(len(q), most)
        spread = float(self.spread[0])
        for _ in range(_ITERATIONS):
            probability, error, density = self._cdf(x)
            # Newton's step for the log odds, which is close to linear in both tails.
            variance = probability * (1 - probability)
            step = np.log(q * (1 - probability) / (probability * (1 - q))) * variance / density
            local = np.minimum(variance / density, 4 * spread)
            settled = np.abs(step) <= _SMALL_STEP * np.minimum(local * 2, spread)
            if least == most or settled.all():
                x = x + np.where(settled, step, 0.0)
                break
            low, high = np.where(probability < q, x, low), np.where(probability < q, high, x)
            inside = (x + step >= low) & (x + step <= high)
            x = np.where(inside | settled, x + step, (low + high) / 2)
        total = np.where(settled, error / density + step * step / local, np.inf)
        return Figure(x[:, None], np.minimum(total, most - least)[:, None])


def _steepest_axis(values: Floats, weights: Floats) -> int:
    """The axis along which the quantity changes most in the bulk, unless it turns along it."""
    if values.ndim == 1:
        return 0
    bulk = np.flatnonzero(weights > 0.3 * weights.max())
    flat, strides = values.ravel(), np.array(weights.strides) // weights.itemsize
    changes = np.abs(flat.take(bulk + strides[:, None], mode="clip") - flat[bulk])
    steepness = np.fmax(changes, 0.0).sum(axis=1)
    axes: list[int] = np.argsort(-steepness, kind="stable").tolist()
    for axis in axes:
        lines = (np.swapaxes(x, axis, -1) for x in (values, weights))
        if steepness[axis] >= _STEEP_ENOUGH * steepness.max() and _turning(*lines) <= _FEW_TURNS:
            return axis
    return axes[0]


def _turning(values: Floats, weights: Floats) -> float:
    """The weight where a line turns, and so can cross a threshold and come back between nodes."""
    rising = values[..., 1:] > values[..., :-1]
    return float(weights[..., 1:-1][rising[..., 1:] != rising[..., :-1]].sum())


def _powers(place: Floats) -> Floats:
    powers = np.ones((6, len(place)))
    powers[1], powers[2] = place, place * place
    np.multiply(powers[:3], powers[2] * place, out=powers[3:])
    return powers


def _crossing(gaps: Floats) -> tuple[Floats, Floats, Floats]:
    """Where each column of ``gaps`` is zero within its cell, the slope, and the doubt in cells."""
    rise = gaps[3] - gaps[2]
    linear = place = -gaps[2] / rise
    terms = _FROM_GAPS @ gaps
    for _ in range(2):
        gap, slope = np.einsum("kij,ij->kj", terms[:12].reshape(2, 6, -1), _powers(place))
        step = gap / slope
        place = place - step
    slack = _CROSSING_ERROR @ np.abs(terms[12:]) / np.abs(rise) + step * step
    # Across a pole or a sharp bend, all that is known is the cell.
    wild = ~((slack < 0.5) & (np.abs(place - 0.5) < 0.51))
    if wild.any():
        place[wild], slope[wild], slack[wild] = (
            np.nan_to_num(linear[wild], nan=0.5),
            rise[wild],
            1.0,
        )
    return place, np.abs(slope), slack
