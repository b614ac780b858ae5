"""Data that record only where a value lay: beyond a limit, or within a rounding step."""

from collections.abc import Iterator

import numpy as np

from credibly._types import Floats, Ints, Shape
from credibly.distributions.base import Distribution, Evaluator, Objection, Support, drawn, extreme
from credibly.distributions.family import Generator
from credibly.distributions.guards import EXTENDED, IMPOSSIBLE, INFINITY, POSITIVE, read_limits
from credibly.distributions.wrapper import Wrapper
from credibly.errors import ModelError
from credibly.expr import Expr, Operand, constant, ops
from credibly.expr.graph import ZERO
from credibly.expr.structure import broadcast, common_shape, scatter, take


class Censored(Wrapper):
    """``dist``, with a value beyond a limit recorded as that limit. Limits may differ by row.

    Examples
    --------
    >>> from credibly.distributions import Normal
    >>> np.exp(Censored(Normal(0, 1), lower=0).log_density([0, 1])).value.round(3)
    array([0.5  , 0.242])
    """

    coarsened = True

    def __init__(
        self, dist: Distribution, lower: "Operand | None" = None, upper: "Operand | None" = None
    ) -> None:
        super().__init__(dist, read_limits("Censored", lower, upper), EXTENDED)
        self.proper = dist.proper
        if not all(limit.is_constant for limit in self._own.values()):
            raise ModelError("Censored's limits are part of the data, so they must be numbers.")

    def _limits(self) -> tuple[Expr, Expr]:
        return self._own.get("lower", IMPOSSIBLE), self._own.get("upper", INFINITY)

    @property
    def support(self) -> Support:
        inner, (lower, upper) = self.base.support, self._limits()
        low, high = (
            own if edge is None else ops.apply("minimum", ops.apply("maximum", edge, lower), upper)
            for edge, own in (
                (inner.lower, self._own.get("lower")),
                (inner.upper, self._own.get("upper")),
            )
        )
        return Support(low, high, inner.kind)

    def objections(self, data: Floats) -> Iterator[Objection]:
        yield from super().objections(data)
        lower, upper = (limit.value for limit in self._limits())
        for flags, reason in self.base.objections(data):
            yield flags & (data > lower) & (data < upper), reason

    def _log_density(self, x: Expr) -> Expr:
        lower, upper = self._limits()
        if not x.is_constant:
            inner = ops.where(x >= upper, self.base.log_at_least(upper), self.base.log_density(x))
            return ops.where(x <= lower, self.base.log_at_most(lower), inner)
        # CDFs are dear, so each formula is computed on its own rows only.
        shape = common_shape(x.shape, self.shape)
        low, high = (np.broadcast_to(test.value != 0, shape) for test in (x <= lower, x >= upper))
        density = ZERO
        for flags, formula in (
            (low, "log_at_most"),
            (high, "log_at_least"),
            (~low & ~high, "log_density"),
        ):
            rows = np.flatnonzero(flags)
            if rows.size:
                part = self.base.select(lambda e, rows=rows: _on_rows(e, shape, rows))  # type: ignore[misc]
                terms = getattr(part, formula)(_on_rows(x, shape, rows))
                density = density + scatter(broadcast(terms, rows.shape), rows, shape)
        return density

    def _log_cdf(self, x: Expr) -> Expr:
        return self.base.log_cdf(x)

    def _log_sf(self, x: Expr) -> Expr:
        return self.base.log_sf(x)

    def sample(self, value: Evaluator, size: Shape, rng: Generator) -> Floats:
        lower, upper = (limit.value for limit in self._limits())
        return np.clip(self.base.sample(value, size, rng), lower, upper)


def _on_rows(expression: Expr, shape: Shape, rows: Ints) -> Expr:
    if expression.size == 1:
        return expression.reshape(())
    return take(broadcast(expression, shape), rows, rows.shape)


class Rounded(Wrapper):
    """``dist``, recorded to the nearest ``step``: a value stands for half a step to either side.

    Examples
    --------
    >>> from credibly.distributions import Normal
    >>> np.exp(Rounded(Normal(0, 1), 2).log_density(0)).value.round(4)
    np.float64(0.6827)
    """

    coarsened = True

    def __init__(self, dist: Distribution, step: Operand) -> None:
        super().__init__(dist, {"step": POSITIVE.read("Rounded", "step", step)}, POSITIVE)
        self.proper = dist.proper
        if dist.coarsened or dist.support.kind != "real" or not self._own["step"].is_constant:
            raise ModelError(
                "Rounded needs a continuous distribution and a step that is a number. "
                "To censor as well, write cb.Censored(cb.Rounded(dist, step), ...)."
            )

    @property
    def _half(self) -> Expr:
        return 0.5 * self._own["step"]

    @property
    def support(self) -> Support:
        inner = self.base.support
        lower = None if inner.lower is None else inner.lower - self._half
        return Support(lower, None if inner.upper is None else inner.upper + self._half)

    def objections(self, data: Floats) -> Iterator[Objection]:
        for end, limit in enumerate((self.support.lower, self.support.upper)):
            if limit is not None:
                bound = extreme(limit, end)
                flags = data >= bound if end else data <= bound
                yield flags, self._past_limit("at or above" if end else "at or below", bound, flags)

    def log_at_most(self, x: Expr) -> Expr:
        return self.base.log_cdf(x + self._half)

    def log_at_least(self, x: Expr) -> Expr:
        return self.base.log_sf(x - self._half)

    def _log_density(self, x: Expr) -> Expr:
        return self.base.log_mass(x - self._half, x + self._half, self._own["step"])

    def _cell_top(self, x: Expr) -> Expr:
        step = self._own["step"]
        # The nudge keeps 0.3 / 0.1, which is just under 3, in its own cell.
        return (ops.apply("floor", x / step + constant(1e-9)) + 0.5) * step

    def _log_cdf(self, x: Expr) -> Expr:
        return self.base.log_cdf(self._cell_top(x))

    def _log_sf(self, x: Expr) -> Expr:
        return self.base.log_sf(self._cell_top(x))

    def sample(self, value: Evaluator, size: Shape, rng: Generator) -> Floats:
        step = drawn(value, self._own["step"], size)
        return np.round(self.base.sample(value, size, rng) / step) * step
