"""The difference of two independent quantities, by quadrature over their marginals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from credibly._types import Floats
from credibly.analyses.measurements.models import USUAL_POINTS
from credibly.posterior.marginal import Marginal
from credibly.posterior.roots import invert_cdf

# A CDF is taken where Student's t would have evenly spaced normal scores, out to a tail of one
# in ten million. Its own scores are then nearly straight between them, and few nodes serve.
_FINE = np.linspace(-5.2, 5.2, 769)
_FIRST_NODES, _MOST_NODES = 13, 97
# Nodes are doubled until interpolation is this good: a third of what the grid promises.
_TOLERANCE = 3e-4
_SMALLEST_TAIL = 1e-10
# Cubic interpolation on every other node errs 16 times as much; half of that gain is claimed.
_HALVING_GAIN = 8.0
_SLOPE_STEP = 0.01  # of the spread
_CURVE_POINTS = 200


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A CDF and its error, at many distances `x` from the median."""

    median: float
    spread: float
    x: Floats
    cdf: Floats
    error: Floats

    @classmethod
    def of(cls, marginal: Marginal, n: int) -> "Tabulated":
        """Tabulate a posterior. `n`, the values behind it, says how heavy its tails may be."""
        from scipy.special import ndtr, ndtri

        median, low, high = marginal.quantile(USUAL_POINTS)
        freedom = max(n / 2, 1)
        x = (
            _student(_FINE, freedom)
            * (high - low)
            / (2 * _student(ndtri(USUAL_POINTS[2]), freedom))
        )
        stride = (len(_FINE) - 1) // (_FIRST_NODES - 1)
        found = np.empty((2, len(_FINE)))
        found[:, ::stride] = marginal.rough_cdf(median + x[::stride])
        while True:
            cdf, error = found[:, ::stride]
            scores = ndtri(np.clip(cdf, _SMALLEST_TAIL, 1 - _SMALLEST_TAIL))
            fine = ndtr(_cubic(scores))
            doubt = np.abs(fine - ndtr(_cubic(scores[::2]))) / _HALVING_GAIN
            if doubt.max() <= _TOLERANCE or len(cdf) >= _MOST_NODES:
                break
            between, stride = slice(stride // 2, None, stride), stride // 2
            found[:, between] = marginal.rough_cdf(median + x[between])
        # Halving shows no error at the nodes that it keeps, so its worst is spread over the bulk.
        doubt = np.maximum(doubt, 4 * doubt.max() * fine * (1 - fine))
        error = doubt + np.interp(_FINE, _FINE[::stride], error)
        return cls(median, (high - low) / 4, x, np.maximum.accumulate(fine), error)

    @cached_property
    def cells(self) -> tuple[Floats, Floats]:
        """The middle and the probability of each step. The end steps take what lies beyond."""
        return (self.x[1:] + self.x[:-1]) / 2, np.diff(self.cdf[1:-1], prepend=0.0, append=1.0)

    def averaged(self, values: Floats, over: "Tabulated", shifts: Floats) -> Floats:
        """The mean of `values`, a function of `x`, at the other quantity plus each shift."""
        places, masses = over.cells
        return np.asarray(np.interp(places + shifts[:, None], self.x, values) @ masses)


class Difference:
    """The law of ``second - first``, with the part of `Marginal`'s interface that results use."""

    def __init__(self, first: Tabulated, second: Tabulated) -> None:
        self._first, self._second = first, second
        self._centre = second.median - first.median
        self._spread = float(np.hypot(first.spread, second.spread))
        self._quantiles: dict[bytes, Floats] = {}

    def cdf(self, x: ArrayLike) -> Floats:
        return self._cdf(np.ravel(x) - self._centre).reshape(np.shape(x))

    def sf(self, x: ArrayLike) -> Floats:
        return 1 - self.cdf(x)

    def quantile(self, q: ArrayLike) -> Floats:
        return (self._centre + self._shifts(q)).reshape(np.shape(q))

    def error(self, q: ArrayLike) -> Floats:
        """The marginals' errors and the interpolation's, carried through to the quantiles."""
        first, second, shifts = self._first, self._second, self._shifts(q)
        doubt = second.averaged(second.error, first, shifts)
        doubt += first.averaged(first.error, second, -shifts)
        slope = np.maximum(self._slope(shifts), np.finfo(float).eps / self._spread)
        return np.reshape(doubt / slope, np.shape(q))

    def density(self) -> tuple[Floats, Floats]:
        shifts = self._spread * np.linspace(-4, 4, _CURVE_POINTS)
        return self._centre + shifts, self._slope(shifts)

    def _cdf(self, shifts: Floats) -> Floats:
        # The wider CDF is smooth across the steps of the narrower, but not the other way about.
        first, second = self._first, self._second
        if first.spread <= second.spread:
            return second.averaged(second.cdf, first, shifts)
        return 1 - first.averaged(first.cdf, second, -shifts)

    def _slope(self, shifts: Floats) -> Floats:
        step = _SLOPE_STEP * self._spread
        return (self._cdf(shifts + step) - self._cdf(shifts - step)) / (2 * step)

    def _shifts(self, q: ArrayLike) -> Floats:
        from scipy.special import ndtri

        levels = np.ravel(q).astype(np.float64)
        if (key := levels.tobytes()) not in self._quantiles:
            guess, reach = self._spread * ndtri(levels), np.array(self._spread / 4)
            self._quantiles[key] = invert_cdf(self._cdf, levels, guess, reach)
        return self._quantiles[key]


def _student(scores: Floats, freedom: float) -> Floats:
    """Roughly the points of Student's t that have these normal scores."""
    return np.asarray(np.sign(scores) * np.sqrt(freedom * np.expm1(scores * scores / freedom)))


def _cubic(values: Floats) -> Floats:
    """Evenly spaced values at as many places as `_FINE` has, each from its four nearest."""
    places = np.linspace(0, len(values) - 1, len(_FINE))
    start = np.clip(places.astype(np.intp) - 1, 0, len(values) - 4)
    t = places - start
    first, second, third = (np.diff(values, order)[start] for order in (1, 2, 3))
    return np.asarray(values[start] + t * (first + (t - 1) / 2 * (second + (t - 2) / 3 * third)))
