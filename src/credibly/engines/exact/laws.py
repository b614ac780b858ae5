"""Student-t, gamma, beta and F laws, each for many elements at once."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from credibly._types import Bools, Floats
from credibly.engines.exact.blocks import EPSILON
from credibly.posterior.law import Figure, Law
from credibly.posterior.moments import DOMINANT_SHARE, FAR_TAIL

# The relative accuracy that SciPy's incomplete beta and gamma functions and their inverses hold.
PRECISION = 1e-12
# With this much shape to spare, the far tail holds next to none of a moment.
_SAFE_SHAPE = 2.0


def special() -> Any:
    import scipy.special

    return scipy.special


class ClosedLaw(Law):
    """A continuous law whose only error is rounding."""

    @abstractmethod
    def point(self, p: Floats, upper: Bools) -> Floats:
        """The value with probability ``p`` above it where ``upper``, and elsewhere below it."""

    @abstractmethod
    def beyond(self, x: Floats, upper: Bools) -> Floats:
        """The inverse of ``point``."""

    @abstractmethod
    def slack(self, x: Floats) -> Floats:
        """How far rounding may have moved the value ``x``."""

    @abstractmethod
    def limits(self) -> tuple[Floats, Floats]:
        """The ends of the support."""

    @abstractmethod
    def heavy(self) -> Bools:
        """Whether an unbounded tail falls off more slowly than any exponential."""

    @np.errstate(all="ignore")
    def quantile(self, q: Floats) -> Figure:
        value = self.point(np.minimum(q, 1 - q)[:, None], q[:, None] > 0.5)
        return Figure(value, np.nan_to_num(self.slack(value)))

    @np.errstate(all="ignore")
    def tail(self, x: Floats, upper: bool) -> Figure:
        low, high = self.limits()
        slack = np.where((x > low) & (x < high), np.nan_to_num(self.slack(x)), 0.0)
        value, left, right = self.beyond(np.stack([x, x - slack, x + slack]), np.array(upper))
        rounding = PRECISION * np.minimum(value, 1 - value) + EPSILON * value
        return Figure(value, np.abs(right - left) + rounding)


def either(upper: Bools, above: Any, below: Any, *args: Floats) -> Floats:
    """One of two functions of ``args`` at each element, computing only that one."""
    side, *arrays = np.broadcast_arrays(upper, *args)
    result = np.empty(side.shape)
    result[side] = above(*(array[side] for array in arrays))
    result[~side] = below(*(array[~side] for array in arrays))
    return result


def student_point(df: Floats | float, p: Floats) -> Floats:
    """The value of Student-t that has probability ``p``, at most a half, above it."""
    # Both ways round, since one minus either loses digits at one end.
    near = special().betainccinv(0.5, df / 2, 2 * p)
    return np.asarray(np.sqrt(df * near / special().betaincinv(df / 2, 0.5, 2 * p)))


def has_moment(shape: Floats, order: Floats | float) -> Bools:
    """Whether a gamma variable has a mean of this power that its far tail does not dominate."""
    spare = shape + order
    sound = (spare >= _SAFE_SHAPE) | (np.asarray(order) >= 0)
    if sound.all():
        return sound
    share = special().gammainc(spare, special().gammaincinv(shape, FAR_TAIL))
    return np.asarray(sound | ((spare > 0) & (share <= DOMINANT_SHARE)))


@dataclass
class StudentLaw(ClosedLaw):
    """Normal where ``df`` is infinite. ``shift`` bounds the rounding of ``centre``."""

    df: Floats
    centre: Floats
    scale: Floats
    shift: Floats
    doubt: Floats

    def point(self, p: Floats, upper: Bools) -> Floats:
        t = np.where(np.isinf(self.df), -special().ndtri(p), student_point(self.df, p))
        return np.asarray(self.centre + np.where(upper, t, -t) * self.scale)

    def beyond(self, x: Floats, upper: Bools) -> Floats:
        t = np.where(upper, self.centre - x, x - self.centre) / self.scale
        normal, student = special().ndtr(t), special().stdtr(self.df, t)
        return np.asarray(np.where(np.isinf(self.df), normal, student))

    def slack(self, x: Floats) -> Floats:
        reach = self.scale + np.abs(x - self.centre)
        return np.asarray(self.shift + (PRECISION + self.doubt) * reach)

    def limits(self) -> tuple[Floats, Floats]:
        return np.full(len(self.df), -np.inf), np.full(len(self.df), np.inf)

    def heavy(self) -> Bools:
        return np.isfinite(self.df)

    def mean(self) -> Figure:
        exists = np.where(has_moment(self.df / 2, -0.5), 1.0, np.nan)
        return Figure(self.centre * exists, self.slack(self.centre) * exists)

    @np.errstate(all="ignore")
    def std(self) -> Floats:
        return np.where(
            has_moment(self.df / 2, -1.0), self.scale / np.sqrt(1 - 2 / self.df), np.nan
        )


@dataclass
class GammaLaw(ClosedLaw):
    """``factor * g ** exponent``, where g is Gamma(shape, 1)."""

    shape: Floats
    exponent: Floats
    factor: Floats
    doubt: Floats

    def point(self, p: Floats, upper: Bools) -> Floats:
        rising = upper == (self.exponent > 0)
        return np.asarray(self.factor * self._base_point(p, rising) ** self.exponent)

    def beyond(self, x: Floats, upper: Bools) -> Floats:
        base = (np.where(x > 0, x, 0.0) / self.factor) ** (1 / self.exponent)
        return self._base_beyond(base, upper == (self.exponent > 0))

    def _base_point(self, p: Floats, upper: Bools) -> Floats:
        return either(upper, special().gammainccinv, special().gammaincinv, self.shape, p)

    def _base_beyond(self, g: Floats, upper: Bools) -> Floats:
        return either(upper, special().gammaincc, special().gammainc, self.shape, g)

    def _base_moment(self, order: Floats) -> Floats:
        return np.where(has_moment(self.shape, order), special().poch(self.shape, order), np.nan)

    def _moment_doubt(self) -> Floats:
        return np.asarray(self.shape * np.abs(np.log(self.shape)))

    def slack(self, x: Floats) -> Floats:
        return (PRECISION + self.doubt) * np.maximum(np.abs(self.exponent), 1) * np.abs(x)

    def limits(self) -> tuple[Floats, Floats]:
        return np.zeros(len(self.shape)), np.full(len(self.shape), np.inf)

    def heavy(self) -> Bools:
        return (self.exponent < 0) | (self.exponent > 1)

    @cached_property
    def _first(self) -> Floats:
        return self._base_moment(self.exponent)

    def mean(self) -> Figure:
        value = self.factor * self._first
        # A ratio of gamma functions loses digits in step with their logs.
        return Figure(value, self.slack(value) + 4 * EPSILON * self._moment_doubt() * value)

    @np.errstate(all="ignore")
    def std(self) -> Floats:
        variance = self._base_moment(2 * self.exponent) - self._first**2
        return np.asarray(self.factor * np.sqrt(variance))


@dataclass
class RatioLaw(GammaLaw):
    """As ``GammaLaw``, but g is divided by an independent Gamma(``under``, 1): a scaled F."""

    under: Floats

    def _base_point(self, p: Floats, upper: Bools) -> Floats:
        top, bottom = self._sides(upper)
        odds = special().betaincinv(top, bottom, p) / special().betainccinv(bottom, top, p)
        return np.asarray(np.where(upper, 1 / odds, odds))

    def _base_beyond(self, g: Floats, upper: Bools) -> Floats:
        share = 1 / (1 + np.where(upper, g, 1 / g))
        return np.asarray(special().betainc(*self._sides(upper), share))

    def _sides(self, upper: Bools) -> tuple[Floats, Floats]:
        return np.where(upper, self.under, self.shape), np.where(upper, self.shape, self.under)

    def _base_moment(self, order: Floats) -> Floats:
        lower = np.where(has_moment(self.under, -order), special().poch(self.under, -order), np.nan)
        return np.asarray(super()._base_moment(order) * lower)

    def _moment_doubt(self) -> Floats:
        return np.asarray(super()._moment_doubt() + self.under * np.abs(np.log(self.under)))

    def heavy(self) -> Bools:
        return np.ones(len(self.shape), bool)


@dataclass
class BetaLaw(ClosedLaw):
    a: Floats
    b: Floats

    def point(self, p: Floats, upper: Bools) -> Floats:
        return either(upper, special().betainccinv, special().betaincinv, self.a, self.b, p)

    def beyond(self, x: Floats, upper: Bools) -> Floats:
        inside = np.clip(x, 0, 1)
        return either(upper, special().betaincc, special().betainc, self.a, self.b, inside)

    def slack(self, x: Floats) -> Floats:
        return np.asarray(PRECISION * np.minimum(x, 1 - x) + 4 * EPSILON * x)

    def limits(self) -> tuple[Floats, Floats]:
        return np.zeros(len(self.a)), np.ones(len(self.a))

    def heavy(self) -> Bools:
        return np.zeros(len(self.a), bool)

    def mean(self) -> Figure:
        value = self.a / (self.a + self.b)
        return Figure(value, 4 * EPSILON * value)

    def std(self) -> Floats:
        total = self.a + self.b
        return np.sqrt(self.a * self.b / (total + 1)) / total
