"""Distributions of positive quantities."""

from collections.abc import Iterator

import numpy as np

from credibly._types import Floats, Shape
from credibly.distributions.base import Objection
from credibly.distributions.family import HALF_LINE, Family, Generator, edge_objection, if_above
from credibly.distributions.guards import INFINITY, POSITIVE, REAL, SCALE
from credibly.distributions.special import log_gammainc, log_gammaincc, log_one_minus_exp, times
from credibly.distributions.symmetric import Normal
from credibly.expr import Expr, Operand, ops


class LogNormal(Family):
    """A quantity whose natural logarithm is ``Normal(mu, sigma)``.

    Examples
    --------
    >>> np.exp(LogNormal(0, 2).log_cdf(1))
    0.5
    """

    support = HALF_LINE
    _excludes_lower = True

    def __init__(self, mu: Operand, sigma: Operand) -> None:
        self._define(mu=(mu, REAL), sigma=(sigma, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        mu, sigma = self.parameters.values()
        mean = ops.exp(mu + 0.5 * sigma * sigma)
        return mean, mean * mean * ops.apply("expm1", sigma * sigma)

    def location_scale(self) -> tuple[Expr, Expr]:
        mu, sigma = self.parameters.values()
        median = ops.exp(mu)
        return median, median * sigma

    def _logarithm(self) -> Normal:
        return Normal(*self.parameters.values())

    def _log_density(self, x: Expr) -> Expr:
        log_x = ops.log(x)
        return self._logarithm()._log_density(log_x) - log_x

    def _log_cdf(self, x: Expr) -> Expr:
        return self._logarithm()._log_cdf(ops.log(x))

    def _log_sf(self, x: Expr) -> Expr:
        return self._logarithm()._log_sf(ops.log(x))

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        mu, sigma = values
        return np.exp(mu + sigma * rng.standard_normal(size))


class Exponential(Family):
    """The exponential distribution, whose mean is ``1 / rate``.

    Examples
    --------
    >>> Exponential(4).moments()
    (0.25, 0.0625)
    """

    support = HALF_LINE

    def __init__(self, rate: Operand) -> None:
        self._define(rate=(rate, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        mean = 1 / self.parameters["rate"]
        return mean, mean * mean

    def _log_density(self, x: Expr) -> Expr:
        return ops.log(self.parameters["rate"]) + self._log_sf(x)

    def _log_cdf(self, x: Expr) -> Expr:
        return log_one_minus_exp(self._log_sf(x))

    def _log_sf(self, x: Expr) -> Expr:
        return -(self.parameters["rate"] * x)

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        return rng.standard_exponential(size) / values[0]


class Gamma(Family):
    """The gamma distribution, whose mean is ``shape / rate``.

    Examples
    --------
    >>> Gamma(6, 2).moments()
    (3, 1.5)
    """

    support = HALF_LINE

    def __init__(self, shape: Operand, rate: Operand) -> None:
        self._define(shape=(shape, POSITIVE), rate=(rate, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        shape, rate = self.parameters.values()
        return shape / rate, shape / rate / rate

    def objections(self, data: Floats) -> Iterator[Objection]:
        yield from super().objections(data)
        yield edge_objection(self, data == 0, "shape")

    def _log_density(self, x: Expr) -> Expr:
        shape, rate = self.parameters.values()
        normaliser = shape * ops.log(rate) - ops.gammaln(shape)
        return times(shape - 1, ops.log(x)) - rate * x + normaliser

    def _log_cdf(self, x: Expr) -> Expr:
        shape, rate = self.parameters.values()
        return log_gammainc(shape, rate * x)

    def _log_sf(self, x: Expr) -> Expr:
        shape, rate = self.parameters.values()
        return log_gammaincc(shape, rate * x)

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        shape, rate = values
        return rng.standard_gamma(shape, size) / rate


class InverseGamma(Family):
    """A quantity whose reciprocal is ``Gamma(shape, rate=scale)``.

    Examples
    --------
    >>> InverseGamma(3, 4).moments()
    (2, 4)
    """

    support = HALF_LINE
    _excludes_lower = True

    def __init__(self, shape: Operand, scale: Operand) -> None:
        self._define(shape=(shape, POSITIVE), scale=(scale, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        shape, scale = self._shape_and_scale()
        mean = scale / (shape - 1)
        variance = mean * mean / (shape - 2)
        return if_above(shape, 1, mean, INFINITY), if_above(shape, 2, variance, INFINITY)

    def location_scale(self) -> tuple[Expr, Expr]:
        shape, scale = self._shape_and_scale()
        return scale / shape, scale / shape / ops.sqrt(shape)

    def _shape_and_scale(self) -> tuple[Expr, Expr]:
        return self.parameters["shape"], self.parameters["scale"]

    def _log_density(self, x: Expr) -> Expr:
        shape, scale = self._shape_and_scale()
        normaliser = shape * ops.log(scale) - ops.gammaln(shape)
        return normaliser - (shape + 1) * ops.log(x) - scale * (1 / x)

    def _log_cdf(self, x: Expr) -> Expr:
        shape, scale = self._shape_and_scale()
        return log_gammaincc(shape, scale / x)

    def _log_sf(self, x: Expr) -> Expr:
        shape, scale = self._shape_and_scale()
        return log_gammainc(shape, scale / x)

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        shape, scale = values
        return scale / rng.standard_gamma(shape, size)


class ScaledInvChi2(InverseGamma):
    """``nu * s2`` over a chi-squared variable: a variance, after ``nu`` values of variance ``s2``.

    Examples
    --------
    >>> ScaledInvChi2(6, 2).moments()
    (3, 9)
    """

    def __init__(self, nu: Operand, s2: Operand) -> None:
        self._define(nu=(nu, POSITIVE), s2=(s2, SCALE))

    def _shape_and_scale(self) -> tuple[Expr, Expr]:
        nu, s2 = self.parameters.values()
        return 0.5 * nu, 0.5 * nu * s2

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        nu, s2 = values
        return nu * s2 / rng.chisquare(nu, size)


class Weibull(Family):
    """A lifetime that exceeds x with probability ``exp(-(x / scale) ** shape)``.

    Examples
    --------
    >>> Weibull(2, 10).log_sf(30)
    -9
    """

    support = HALF_LINE

    def __init__(self, shape: Operand, scale: Operand) -> None:
        self._define(shape=(shape, SCALE), scale=(scale, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        shape, scale = self.parameters.values()
        first, second = ops.gammaln(1 + 1 / shape), ops.gammaln(1 + 2 / shape)
        mean = scale * ops.exp(first)
        return mean, mean * mean * ops.apply("expm1", second - 2 * first)

    def location_scale(self) -> tuple[Expr, Expr]:
        shape, scale = self.parameters.values()
        return scale, scale / shape

    def objections(self, data: Floats) -> Iterator[Objection]:
        yield from super().objections(data)
        yield edge_objection(self, data == 0, "shape")

    def _log_density(self, x: Expr) -> Expr:
        shape, scale = self.parameters.values()
        normaliser = ops.log(shape) - shape * ops.log(scale)
        return times(shape - 1, ops.log(x)) + normaliser + self._log_sf(x)

    def _log_cdf(self, x: Expr) -> Expr:
        return log_one_minus_exp(self._log_sf(x))

    def _log_sf(self, x: Expr) -> Expr:
        shape, scale = self.parameters.values()
        return -ops.exp(shape * (ops.log(x) - ops.log(scale)))

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        shape, scale = values
        return scale * rng.weibull(shape, size)
