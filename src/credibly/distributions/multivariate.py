"""Distributions whose last axis holds one joint draw."""

from collections.abc import Iterator

import numpy as np

from credibly._types import Floats, Shape
from credibly.distributions.base import Distribution, Objection, Support
from credibly.distributions.bounded import Beta
from credibly.distributions.family import Family, Generator, edge_objection
from credibly.distributions.guards import (
    POSITIVE,
    REAL,
    SCALE,
    SUM_TOLERANCE,
    at_most,
    penalty,
    sums_to_one,
)
from credibly.distributions.special import LOG_ROOT_2PI, times
from credibly.distributions.symmetric import Normal
from credibly.errors import DataError, ModelError
from credibly.expr import Expr, Operand, as_expr, constant, ops
from credibly.expr.graph import ONE, ZERO
from credibly.expr.structure import broadcast, reshape

# A covariance computed in floating point is symmetric to this share of its sds' product.
_SYMMETRY_TOLERANCE = 1e-8


class Multivariate(Family):
    """A joint distribution of the elements along the last axis."""

    event_ndim = 1

    def log_density(self, x: Operand, *, in_support: bool = False) -> Expr:
        x = as_expr(x)
        if (complaint := self._misfit(x.shape)) is not None:
            raise ModelError(complaint)
        x = self._spread(x, x)
        density = self._log_density(x)
        if (valid := self._valid(for_density=True)) is not ONE:
            density = density + _row_sums(broadcast(penalty(valid), x.shape))
        return density if in_support else density + self._off_support(x)

    def check_data(self, name: str, data: Floats) -> None:
        if (complaint := self._misfit(data.shape)) is not None:
            raise DataError(f"{name} does not fit. {complaint}")
        super().check_data(name, data)

    def _off_support(self, x: Expr) -> Expr:
        return ZERO

    def _misfit(self, shape: Shape) -> str | None:
        if shape[-1:] == self.shape[-1:]:
            return None
        return f"{self} needs {self.shape[-1]} values along the last axis, not shape {shape}."


class MvNormal(Multivariate):
    """The multivariate normal distribution. The covariance matrix ``cov`` must be a constant.

    Examples
    --------
    >>> MvNormal([0, 0], [[1, 0.5], [0.5, 1]]).log_density([1, 1])
    -2.3607
    """

    def __init__(self, mu: Operand, cov: Operand) -> None:
        matrix, mean = REAL.read("MvNormal", "cov", cov), REAL.read("MvNormal", "mu", mu)
        self._root = _cholesky(matrix)
        count = len(self._root)
        if mean.shape[-1:] not in ((), (1,), (count,)):
            raise ModelError(f"MvNormal's mu has shape {mean.shape}, but cov has {count} rows.")
        self._domains = {"mu": REAL, "cov": REAL}
        self.parameters = {"mu": mean, "cov": matrix}
        self.shape = (*mean.shape[:-1], count)

    def moments(self) -> tuple[Expr, Expr]:
        mu, cov = self.parameters.values()
        return mu, constant(np.diag(cov.value))

    def elementwise(self) -> Distribution:
        mu, variance = self.moments()
        return Normal(mu, np.sqrt(variance.value))

    def _log_density(self, x: Expr) -> Expr:
        count = len(self._root)
        deviation = x - self.parameters["mu"]
        rows = deviation if x.ndim == 1 else deviation.reshape(-1, count)
        z = reshape(rows @ constant(np.linalg.inv(self._root).T), x.shape)
        normaliser = np.log(np.diag(self._root)).sum() + count * LOG_ROOT_2PI
        return -0.5 * _row_sums(z * z) - constant(normaliser)

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        return values[0] + rng.standard_normal(size) @ self._root.T


class Dirichlet(Multivariate):
    """Shares that add up to one, with means in proportion to ``alpha``.

    Examples
    --------
    >>> Dirichlet([1, 1, 2]).moments()[0].value
    array([0.25, 0.25, 0.5 ])
    """

    support = Support(ZERO, ONE, "simplex")

    def __init__(self, alpha: Operand) -> None:
        self._define(alpha=(alpha, POSITIVE))
        if not self.shape or self.shape[-1] < 2:
            raise ModelError(
                f"Dirichlet's alpha has shape {self.shape}. Give a value for each of two or "
                "more shares, as in Dirichlet([1, 1, 1])."
            )

    def moments(self) -> tuple[Expr, Expr]:
        alpha = self.parameters["alpha"]
        total = alpha.sum(-1, keepdims=True)
        mean = alpha / total
        return mean, mean * (1 - mean) / (total + 1)

    def elementwise(self) -> Distribution:
        alpha = self.parameters["alpha"]
        return Beta(alpha, alpha.sum(-1, keepdims=True) - alpha)

    def objections(self, data: Floats) -> Iterator[Objection]:
        yield from super().objections(data)
        yield edge_objection(self, data == 0, "alpha")
        off = np.abs(data.sum(-1, keepdims=True) - 1) > SUM_TOLERANCE
        reason = "Its row does not add up to 1. Divide each row by its sum."
        yield np.broadcast_to(off, data.shape), reason

    def _log_density(self, x: Expr) -> Expr:
        alpha = self.parameters["alpha"]
        normaliser = ops.gammaln(_row_sums(alpha)) - _row_sums(ops.gammaln(alpha))
        return _row_sums(times(alpha - 1, ops.log(x))) + normaliser

    def _off_support(self, x: Expr) -> Expr:
        negative = _row_sums(broadcast(penalty(at_most(ZERO, x)), x.shape))
        return negative + penalty(sums_to_one(_row_sums(x)))

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        alpha = values[0]
        # Gamma(a) is Gamma(a + 1) U^(1/a), whose logarithm cannot underflow for a small a.
        logs = np.log(rng.standard_gamma(alpha + 1, size)) - rng.standard_exponential(size) / alpha
        shares: Floats = np.exp(logs - logs.max(-1, keepdims=True))
        shares /= shares.sum(-1, keepdims=True)
        return shares


class GaussianRandomWalk(Multivariate):
    """A series whose first element, and each step after it, is ``Normal(0, sigma)``.

    The series runs along the last axis, and takes its length from the parameter or the data.

    Examples
    --------
    >>> GaussianRandomWalk(1).log_density([1, 2, 3])
    -4.25682
    """

    def __init__(self, sigma: Operand) -> None:
        self._define(sigma=(sigma, SCALE))

    def location_scale(self) -> tuple[Expr, Expr]:
        return ZERO, self.parameters["sigma"]

    def elementwise(self) -> Distribution:
        sigma = self.parameters["sigma"]
        return Normal(ZERO, (sigma * sigma).cumsum(-1) ** 0.5) if sigma.shape else self

    def _misfit(self, shape: Shape) -> str | None:
        if shape and shape[-1]:
            return None
        return f"{self} describes a series, not shape {shape}. Give its length, as in shape=100."

    def _log_density(self, x: Expr) -> Expr:
        first = later = self.parameters["sigma"]
        if first.shape:
            each = broadcast(first, x.shape)
            first, later = each[..., 0], each[..., 1:]
        start = Normal(ZERO, first).log_density(x[..., 0])
        if x.shape[-1] == 1:
            return start
        return start + _row_sums(Normal(x[..., :-1], later).log_density(x[..., 1:]))

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        if (complaint := self._misfit(size[1:])) is not None:
            raise ModelError(complaint)
        return np.cumsum(values[0] * rng.standard_normal(size), axis=-1)


def _row_sums(a: Expr) -> Expr:
    return a.sum() if a.ndim == 1 else a.sum(-1)


def _cholesky(cov: Expr) -> Floats:
    if not cov.is_constant:
        raise ModelError(
            "MvNormal takes only a constant covariance, and this one depends on parameters. "
            "Write the model as Normal distributions, each given the ones before it."
        )
    matrix = cov.value
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
        raise ModelError(f"MvNormal's cov has shape {matrix.shape}. It must be a square matrix.")
    sds = np.sqrt(np.abs(np.diag(matrix)))
    if (np.abs(matrix - matrix.T) > _SYMMETRY_TOLERANCE * np.outer(sds, sds)).any():
        raise ModelError("MvNormal's cov is not symmetric. Give the whole covariance matrix.")
    try:
        return np.asarray(np.linalg.cholesky(matrix), dtype=np.float64)
    except np.linalg.LinAlgError:
        raise ModelError(
            "MvNormal's cov is not positive definite. Check that the variances are positive and "
            "that no element is determined by the others."
        ) from None
