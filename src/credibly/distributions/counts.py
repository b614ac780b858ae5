"""Distributions of counts with no upper limit."""

import numpy as np

from credibly._types import Floats, Shape
from credibly.distributions.base import Support
from credibly.distributions.family import Family, Generator
from credibly.distributions.guards import NON_NEGATIVE, POSITIVE
from credibly.distributions.special import (
    log_betainc,
    log_gammainc,
    log_gammaincc,
    log_rising_excess,
    times,
)
from credibly.expr import Expr, Operand, ops
from credibly.expr.graph import ZERO

_COUNTS = Support(ZERO, None, "integer")
# NumPy's Poisson sampler loses accuracy past this, where the skewness is a millionth.
_NORMAL_RATE = 1e12
# With phi this many times the mean, overdispersion moves a tail less than rounding error does.
_POISSON_LIMIT = 1e8


class Poisson(Family):
    """The number of independent events, when ``rate`` are expected.

    Examples
    --------
    >>> Poisson(3).log_density(0)
    -3
    """

    support = _COUNTS

    def __init__(self, rate: Operand) -> None:
        self._define(rate=(rate, NON_NEGATIVE))

    def moments(self) -> tuple[Expr, Expr]:
        return self.parameters["rate"], self.parameters["rate"]

    def _log_density(self, x: Expr) -> Expr:
        rate = self.parameters["rate"]
        return times(x, ops.log(rate)) - rate - ops.gammaln(x + 1)

    def _log_cdf(self, x: Expr) -> Expr:
        return log_gammaincc(x + 1, self.parameters["rate"])

    def _log_sf(self, x: Expr) -> Expr:
        return log_gammainc(x + 1, self.parameters["rate"])

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        return _poisson(rng, size, values[0])


class NegativeBinomial(Family):
    """An overdispersed count with mean ``mu`` and variance ``mu + mu**2 / phi``.

    Examples
    --------
    >>> NegativeBinomial(10, 5).moments()
    (10, 30)
    """

    support = _COUNTS

    def __init__(self, mu: Operand, phi: Operand) -> None:
        self._define(mu=(mu, NON_NEGATIVE), phi=(phi, POSITIVE))

    def moments(self) -> tuple[Expr, Expr]:
        mu, phi = self.parameters.values()
        return mu, mu + mu * mu / phi

    def _log_density(self, x: Expr) -> Expr:
        mu, phi = self.parameters.values()
        spread = ops.log1p(mu / phi)
        kernel = times(x, ops.log(mu)) - x * spread - phi * spread
        return kernel + log_rising_excess(phi, x) - ops.gammaln(x + 1)

    def _odds(self) -> tuple[Expr, Expr, Expr]:
        """The shape, and the probabilities of a success and of a failure."""
        mu, phi = self.parameters.values()
        phi = ops.apply("minimum", phi, _POISSON_LIMIT * (1 + mu))
        return phi, phi / (mu + phi), mu / (mu + phi)

    def _log_cdf(self, x: Expr) -> Expr:
        phi, p, q = self._odds()
        return log_betainc(phi, x + 1, p, q)

    def _log_sf(self, x: Expr) -> Expr:
        phi, p, q = self._odds()
        return log_betainc(x + 1, phi, q, p)

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        mu, phi = values
        return _poisson(rng, size, rng.standard_gamma(phi, size) / phi * mu)


def _poisson(rng: Generator, size: Shape, rate: Floats) -> Floats:
    counts = rng.poisson(np.minimum(rate, _NORMAL_RATE), size).astype(np.float64)
    if np.any(huge := rate > _NORMAL_RATE):
        return np.where(huge, np.rint(rate + np.sqrt(rate) * rng.standard_normal(size)), counts)
    return counts
