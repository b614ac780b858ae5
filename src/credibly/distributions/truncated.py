"""A distribution restricted to an interval."""

from collections.abc import Iterator

import numpy as np

from credibly._types import Floats, Shape
from credibly.distributions.base import Distribution, Evaluator, Objection, Support, drawn
from credibly.distributions.family import Generator
from credibly.distributions.guards import EXTENDED, has_finite_limits, read_limits
from credibly.distributions.wrapper import Wrapper
from credibly.errors import ModelError
from credibly.expr import Expr, Operand, constant, ops
from credibly.expr.graph import ZERO

_REJECTION_ROUNDS = 6
_SIGN = np.int64(-(2**63))


class Truncated(Wrapper):
    """``dist``, given that it lies from ``lower`` to ``upper``: other values are never recorded.

    Examples
    --------
    >>> from credibly.distributions import Normal
    >>> np.exp(Truncated(Normal(0, 1), lower=0).log_cdf(1)).value.round(4)
    np.float64(0.6827)
    """

    def __init__(
        self, dist: Distribution, lower: "Operand | None" = None, upper: "Operand | None" = None
    ) -> None:
        super().__init__(dist, read_limits("Truncated", lower, upper), EXTENDED)
        if dist.coarsened:
            raise ModelError(f"Truncate first, then censor or round: {dist} cannot be truncated.")
        self._excludes_lower = dist._excludes_lower and "lower" not in self._own
        support = self.support
        self.proper = dist.proper or (
            has_finite_limits(support.lower, support.upper)
            and not ((mass := self._log_total()).is_constant and np.isinf(mass.attr).any())
        )

    @property
    def support(self) -> Support:
        inner = self.base.support
        lower = _tighter("maximum", inner.lower, self._own.get("lower"))
        return Support(lower, _tighter("minimum", inner.upper, self._own.get("upper")), inner.kind)

    def objections(self, data: Floats) -> Iterator[Objection]:
        yield from super().objections(data)
        yield from self.base.objections(data)

    def _between(self, lower: Expr | None, upper: Expr | None) -> Expr:
        """The base's log probability of an interval, which may be open at either end."""
        if lower is None:
            return ZERO if upper is None else self.base.log_at_most(upper)
        return self.base.log_at_least(lower) if upper is None else self.base.log_mass(lower, upper)

    def _limits(self) -> tuple[Expr | None, Expr | None]:
        if self.base.proper:
            return self._own.get("lower"), self._own.get("upper")
        return self.support.lower, self.support.upper

    def _log_total(self) -> Expr:
        return self._between(*self._limits())

    def _log_density(self, x: Expr) -> Expr:
        density = self.base.log_density(x, in_support=True)
        return density - self._log_total() if self.proper else density

    def _log_cdf(self, x: Expr) -> Expr:
        self._require_proper()
        return self._between(self._limits()[0], x) - self._log_total()

    def _log_sf(self, x: Expr) -> Expr:
        self._require_proper()
        above = x + 1 if self.support.kind == "integer" else x
        return self._between(above, self._limits()[1]) - self._log_total()

    def _require_proper(self) -> None:
        if not self.proper:
            raise ModelError(f"{self} is improper, so it has no CDF or draws. Give it both limits.")

    def sample(self, value: Evaluator, size: Shape, rng: Generator) -> Floats:
        """By rejection, then by inverting the CDF wherever the interval is too rarely hit."""
        self._require_proper()
        result = np.empty(size).ravel()
        pending = np.arange(result.size)
        rows = self.select(lambda x: constant(np.broadcast_to(drawn(value, x, size), size).ravel()))
        for _ in range(_REJECTION_ROUNDS if self.base.proper else 0):
            result[pending] = draws = rows.base.sample(value, pending.shape, rng)
            inside = np.broadcast_to(rows.contains(constant(draws)).value != 0, pending.shape)
            pending = pending[~inside]
            if not pending.size:
                return result.reshape(size)
            rows = rows.select(lambda x, missed=~inside: constant(x.value[missed]))  # type: ignore[misc]
        result[pending] = _invert(rows, np.log1p(-rng.random(pending.size)))
        return result.reshape(size)


def _tighter(op: str, a: Expr | None, b: Expr | None) -> Expr | None:
    if a is None or b is None:
        return b if a is None else a
    return ops.apply(op, a, b)


def _invert(distribution: Distribution, log_levels: Floats) -> Floats:
    """Bisect on the bits of a float, which needs no bracket and ends within 64 steps."""

    def number(key: "np.typing.NDArray[np.int64]") -> Floats:
        return np.where(key < 0, -key | _SIGN, key).view(np.float64)

    high = np.full(len(log_levels), np.inf).view(np.int64)
    low = -high
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        reached = distribution.log_cdf(constant(number(middle))).value >= log_levels
        low, high = np.where(reached, low, middle), np.where(reached, middle, high)
    return number(high)
