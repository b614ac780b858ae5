"""Symmetric distributions on the real line, with a location and a scale."""

import math
from abc import abstractmethod

import numpy as np

from credibly._types import Floats, Shape
from credibly.distributions.family import UNDEFINED, Family, Generator, if_above
from credibly.distributions.guards import INFINITY, POSITIVE, REAL, SCALE
from credibly.distributions.special import (
    LOG_2,
    LOG_ROOT_2PI,
    log_betainc,
    log_one_minus_exp,
    log_rising_excess,
)
from credibly.expr import Expr, Operand, as_expr, ops

# From here Hill's normal approximation to Student's t is as accurate as the incomplete beta.
_NEARLY_NORMAL = 1e5
# This close to its centre a CDF is a straight line to rounding error.
_CENTRE = 1e-6


class Symmetric(Family):
    """A family whose last two parameters shift and stretch a standard form."""

    def location_scale(self) -> tuple[Expr, Expr]:
        *_, location, scale = self.parameters.values()
        return location, scale

    @abstractmethod
    def _standard_log_cdf(self, z: Expr) -> Expr: ...

    def _standardised(self, x: Expr) -> Expr:
        location, scale = self.location_scale()
        return (x - location) / scale

    def _squared(self, x: Expr, factor: Operand) -> Expr:
        """``factor`` times the squared standard score, with the scale outside where it can be."""
        location, scale = self.location_scale()
        if scale.size > 1 and not scale.is_constant:
            z = (x - location) / scale
            return (z * z) * factor
        deviation, precision = x - location, 1 / scale
        return (deviation * deviation) * (precision * precision * factor)

    def _log_cdf(self, x: Expr) -> Expr:
        return self._standard_log_cdf(self._standardised(x))

    def _log_sf(self, x: Expr) -> Expr:
        return self._standard_log_cdf(-self._standardised(x))

    def _nested_tails(self, lower: Expr, upper: Expr) -> tuple[Expr, Expr]:
        if any(x.is_constant and np.isinf(x.attr).any() for x in (lower, upper)):
            return super()._nested_tails(lower, upper)
        # Reflecting an interval to the left of the centre halves the work.
        low, high = self._standardised(lower), self._standardised(upper)
        on_right = low > 0
        invalid = ops.where(self._valid(), as_expr(0), UNDEFINED)
        return (
            self._standard_log_cdf(ops.where(on_right, -low, high)) + invalid,
            self._standard_log_cdf(ops.where(on_right, -high, low)),
        )


class Normal(Symmetric):
    """The normal distribution with mean ``mu`` and standard deviation ``sigma``.

    Examples
    --------
    >>> Normal(0, 10)
    Normal(mu=0, sigma=10)
    >>> Normal(0, 1).log_density([0, 1]).value.round(3)
    array([-0.919, -1.419])
    """

    def __init__(self, mu: Operand, sigma: Operand) -> None:
        self._define(mu=(mu, REAL), sigma=(sigma, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        mu, sigma = self.parameters.values()
        return mu, sigma * sigma

    def _log_density(self, x: Expr) -> Expr:
        return self._squared(x, -0.5) - (ops.log(self.parameters["sigma"]) + LOG_ROOT_2PI)

    def _standard_log_cdf(self, z: Expr) -> Expr:
        return ops.apply("log_ndtr", z)

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        mu, sigma = values
        return mu + sigma * rng.standard_normal(size)


class StudentT(Symmetric):
    """Student's t with ``nu`` degrees of freedom. ``sigma`` is a scale, less than the sd.

    Examples
    --------
    >>> StudentT(4, 0, 1).moments()
    (0, 2)
    """

    def __init__(self, nu: Operand, mu: Operand, sigma: Operand) -> None:
        self._define(nu=(nu, POSITIVE), mu=(mu, REAL), sigma=(sigma, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        nu, mu, sigma = self.parameters.values()
        too_heavy = if_above(nu, 1, INFINITY, UNDEFINED)
        variance = if_above(nu, 2, sigma * sigma * nu / (nu - 2), too_heavy)
        return if_above(nu, 1, mu, UNDEFINED), variance

    def _log_peak(self) -> Expr:
        """The standard form's log density at its centre."""
        return log_rising_excess(0.5 * self.parameters["nu"], as_expr(0.5)) - LOG_ROOT_2PI

    def _log_density(self, x: Expr) -> Expr:
        nu, _, sigma = self.parameters.values()
        kernel = ops.log1p(self._squared(x, 1 / nu))
        return (-0.5 * (nu + 1)) * kernel + (self._log_peak() - ops.log(sigma))

    def _standard_log_cdf(self, z: Expr) -> Expr:
        tail = self._log_tail(z * z)
        sides = ops.where(z < 0, tail, log_one_minus_exp(tail))
        # The tail is a function of z squared, whose slope at the centre is 0 times infinity.
        centre = ops.log(0.5 + z * ops.exp(self._log_peak()))
        return ops.where(abs(z) < _CENTRE, centre, sides)

    def _log_tail(self, square: Expr) -> Expr:
        """log P(Z > |z|) for the standard form, given z squared."""
        nu = self.parameters["nu"]
        total = nu + square
        exact = log_betainc(0.5 * nu, as_expr(0.5), nu / total, 1 / (1 + nu / square)) - LOG_2
        moderate = nu < _NEARLY_NORMAL
        if moderate.is_constant and moderate.attr.all():
            return exact
        # G. W. Hill (1970), Algorithm 395, to its first correction.
        a = nu - 0.5
        y = a * ops.log1p(square / nu)
        deviate = ops.sqrt(y) * (1 + (y + 3) / (48 * a * a))
        return ops.where(moderate, exact, ops.apply("log_ndtr", -deviate))

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        nu, mu, sigma = values
        return mu + sigma * rng.standard_t(nu, size)


class Cauchy(Symmetric):
    """The Cauchy distribution with median ``mu`` and quartiles ``sigma`` to either side.

    Examples
    --------
    >>> np.exp(Cauchy(0, 2).log_cdf(2))
    0.75
    """

    def __init__(self, mu: Operand, sigma: Operand) -> None:
        self._define(mu=(mu, REAL), sigma=(sigma, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        return UNDEFINED, UNDEFINED

    def _log_density(self, x: Expr) -> Expr:
        normaliser = ops.log(self.parameters["sigma"]) + math.log(math.pi)
        return -ops.log1p(self._squared(x, 1)) - normaliser

    def _standard_log_cdf(self, z: Expr) -> Expr:
        far_left = ops.apply("arctan", -1 / z)
        angle = ops.where(z < -1, far_left, ops.apply("arctan", z) + 0.5 * math.pi)
        return ops.log(angle / math.pi)

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        mu, sigma = values
        return mu + sigma * rng.standard_cauchy(size)


class Laplace(Symmetric):
    """The double exponential distribution with centre ``mu`` and mean absolute deviation ``b``.

    Examples
    --------
    >>> Laplace(1, 3).moments()
    (1, 18)
    """

    def __init__(self, mu: Operand, b: Operand) -> None:
        self._define(mu=(mu, REAL), b=(b, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        mu, b = self.parameters.values()
        return mu, 2 * b * b

    def _log_density(self, x: Expr) -> Expr:
        mu, b = self.parameters.values()
        return -(abs(x - mu) / b) - (ops.log(b) + LOG_2)

    def _standard_log_cdf(self, z: Expr) -> Expr:
        return ops.where(z < 0, z - LOG_2, log_one_minus_exp(-z - LOG_2))

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        mu, b = values
        return mu + b * rng.laplace(size=size)
