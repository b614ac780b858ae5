"""The positive halves of symmetric distributions, the usual priors for a scale."""

import math
from abc import abstractmethod

import numpy as np

from credibly._types import Floats, Shape
from credibly.distributions.family import HALF_LINE, Family, Generator, if_above
from credibly.distributions.guards import INFINITY, POSITIVE, SCALE
from credibly.distributions.special import LOG_2, log_one_minus_exp, log_rising_excess
from credibly.distributions.symmetric import Cauchy, Normal, StudentT, Symmetric
from credibly.expr import Expr, Operand, as_expr, ops
from credibly.expr.graph import ZERO

# Within this many scales of zero, the midpoint rule beats one minus the upper tail.
_NEAR_ZERO = 1e-5
_MEAN_OF_HALF_NORMAL = math.sqrt(2 / math.pi)


class Folded(Family):
    """The absolute value of a symmetric distribution centred on zero."""

    support = HALF_LINE

    def location_scale(self) -> tuple[Expr, Expr]:
        return self.parameters["sigma"], self.parameters["sigma"]

    @abstractmethod
    def _whole(self) -> Symmetric: ...

    def _log_density(self, x: Expr) -> Expr:
        return self._whole()._log_density(x) + LOG_2

    def _log_sf(self, x: Expr) -> Expr:
        return self._whole()._log_sf(x) + LOG_2

    def _log_cdf(self, x: Expr) -> Expr:
        near_zero = x < _NEAR_ZERO * self.parameters["sigma"]
        midpoint_rule = self._log_density(0.5 * x) + ops.log(x)
        return ops.where(near_zero, midpoint_rule, log_one_minus_exp(self._log_sf(x)))

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        *others, sigma = values
        signed = self._whole()._sample(rng, size, *others, np.zeros(()), sigma)
        return np.asarray(np.abs(signed), dtype=np.float64)


class HalfNormal(Folded):
    """The absolute value of ``Normal(0, sigma)``.

    Examples
    --------
    >>> HalfNormal(5).log_density(-1)
    -inf
    """

    def __init__(self, sigma: Operand) -> None:
        self._define(sigma=(sigma, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        sigma = self.parameters["sigma"]
        return _MEAN_OF_HALF_NORMAL * sigma, (1 - 2 / math.pi) * sigma * sigma

    def _whole(self) -> Symmetric:
        return Normal(ZERO, self.parameters["sigma"])


class HalfStudentT(Folded):
    """The absolute value of ``StudentT(nu, 0, sigma)``.

    Examples
    --------
    >>> HalfStudentT(4, 3).moments()
    (3, 9)
    """

    def __init__(self, nu: Operand, sigma: Operand) -> None:
        self._define(nu=(nu, POSITIVE), sigma=(sigma, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        nu, sigma = self.parameters.values()
        heaviness = ops.exp(log_rising_excess(0.5 * nu, as_expr(0.5))) * nu / (nu - 1)
        mean = _MEAN_OF_HALF_NORMAL * sigma * heaviness
        variance = sigma * sigma * nu / (nu - 2) - mean * mean
        return if_above(nu, 1, mean, INFINITY), if_above(nu, 2, variance, INFINITY)

    def _whole(self) -> Symmetric:
        return StudentT(self.parameters["nu"], ZERO, self.parameters["sigma"])


class HalfCauchy(Folded):
    """The absolute value of ``Cauchy(0, sigma)``. Its median is ``sigma``.

    Examples
    --------
    >>> np.exp(HalfCauchy(5).log_cdf(5))
    0.5
    """

    def __init__(self, sigma: Operand) -> None:
        self._define(sigma=(sigma, SCALE))

    def moments(self) -> tuple[Expr, Expr]:
        return INFINITY, INFINITY

    def _whole(self) -> Symmetric:
        return Cauchy(ZERO, self.parameters["sigma"])
