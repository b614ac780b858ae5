"""Averaging smooth functions of one or two normal scores, and the normal mixtures that result."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credibly._types import Floats
from credibly.engines.exact.laws import PRECISION, special
from credibly.posterior.law import Figure, Law
from credibly.posterior.moments import DOMINANT_SHARE
from credibly.posterior.roots import invert_cdf

# Scores further out than this hold under 1e-13 of the probability, in one or two dimensions.
_REACH, _LEFT_OUT = 7.8, 1e-13
# The score with the far tail's probability beyond it.
_FAR_SCORE = 4.27
# What the rule leaves out of a heavy tail is less than what its last stretch of this length holds.
_RIM = 1.0
_NEWTON_STEPS, _NEWTON_TOLERANCE = 8, 1e-9
_ROOT_TWO_PI = np.sqrt(2 * np.pi)


class NormalRule:
    """The trapezoid rule, whose error here falls exponentially with the number of nodes.

    Its error is taken as that of the worst rule with twice the step among its own nodes.
    """

    def __init__(self, dimension: int, step: float) -> None:
        half = int(_REACH / step)
        nodes = np.indices((2 * half + 1,) * dimension).reshape(dimension, -1) - half
        squares = (nodes * nodes).sum(axis=0) * step**2
        kept = squares <= _REACH**2
        nodes, squares = nodes[:, kept], squares[kept]
        self.scores = nodes * step
        self.weights = np.exp(-squares / 2)
        self.weights /= self.weights.sum()
        parity = 2 ** np.arange(dimension) @ (nodes % 2)
        coarse = (parity[:, None] == np.arange(2**dimension)) * self.weights[:, None]
        self._contrasts = coarse / coarse.sum(axis=0) - self.weights[:, None]
        self._far = self.weights * (np.abs(self.scores).max(axis=0) > _FAR_SCORE)
        self._rim = self.weights * (squares > (_REACH - _RIM) ** 2)

    def average(self, values: Floats) -> Figure:
        """The mean along the last axis."""
        mean = values @ self.weights
        return Figure(mean, np.abs((values - mean[..., None]) @ self._contrasts).max(axis=-1))

    @np.errstate(all="ignore")
    def moments(self, means: Floats, sds: Floats) -> tuple[Figure, Floats]:
        """The mean and sd of each row's mixture, NaN where the far tail dominates them."""
        origin = means[:, [int(np.argmax(self.weights))]]  # so that an offset costs no digits
        near = means - origin
        shift, error = self.average(near)
        sizes = np.abs(near) + sds
        squares = (near - shift[:, None]) ** 2 + sds * sds
        variance = squares @ self.weights
        total = sizes @ self.weights
        has_mean = (sizes @ self._far <= DOMINANT_SHARE * total) & np.isfinite(total)
        has_sd = has_mean & (squares @ self._far <= DOMINANT_SHARE * variance)
        exists = np.where(has_mean, 1.0, np.nan)
        error += np.abs(near) @ self._rim + PRECISION * total
        mean = Figure((origin[:, 0] + shift) * exists, error * exists)
        return mean, np.where(has_sd, np.sqrt(variance), np.nan)


@dataclass
class MixtureLaw(Law):
    """One quantity that is normal at each node. ``slack`` is how far rounding may have moved it."""

    rule: NormalRule
    means: Floats
    sds: Floats
    slack: float

    @cached_property
    def _moments(self) -> tuple[Figure, Floats]:
        return self.rule.moments(self.means[None], self.sds[None])

    def mean(self) -> Figure:
        value, error = self._moments[0]
        return Figure(value, error + self.slack)

    def std(self) -> Floats:
        return self._moments[1]

    @np.errstate(all="ignore")
    def _at(self, x: Floats, sign: Floats | float) -> tuple[Figure, Floats]:
        """The lower tail where ``sign`` is 1 and the upper where it is -1, and the density."""
        scores = sign * (x - self.means) / self.sds
        density = np.exp(-scores * scores / 2) @ (self.rule.weights / self.sds) / _ROOT_TWO_PI
        value, error = self.rule.average(special().ndtr(scores))
        error += _LEFT_OUT + PRECISION * np.minimum(value, 1 - value) + density * self.slack
        return Figure(np.minimum(value, 1.0), error), density

    def tail(self, x: Floats, upper: bool) -> Figure:
        value, error = self._at(x, -1.0 if upper else 1.0)[0]
        return Figure(value[:, None], error[:, None])

    @cached_property
    def _typical(self) -> tuple[float, float]:
        centre = self.means[np.argmax(self.rule.weights)]
        sizes = np.hypot(self.means - centre, self.sds)
        return float(centre), float(np.exp(np.log(sizes) @ self.rule.weights))

    @np.errstate(all="ignore")
    def quantile(self, q: Floats) -> Figure:
        sign, nearer = np.where(q > 0.5, -1.0, 1.0), np.minimum(q, 1 - q)
        centre, width = self._typical
        target = special().ndtri(nearer)
        x = guess = centre + sign * target * width
        for _ in range(_NEWTON_STEPS):
            (value, error), density = self._at(x[:, None], sign[:, None])
            miss = np.abs(value - nearer)
            if (miss <= _NEWTON_TOLERANCE * nearer + density * self.slack).all():
                break
            # On the scale of normal scores the CDF is nearly a line.
            score = special().ndtri(value)
            x = x + sign * (target - score) * np.exp(-score * score / 2) / _ROOT_TWO_PI / density
        else:
            x = invert_cdf(lambda y: self._at(y[:, None], 1.0)[0].value, q, guess, np.array(width))
            (value, error), density = self._at(x[:, None], sign[:, None])
            miss = np.abs(value - nearer)
        return Figure(x[:, None], ((error + 2 * miss) / density)[:, None])
