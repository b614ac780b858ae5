"""Data that were not recorded exactly: censored at a limit, or rounded."""

from collections.abc import Callable, Iterator

import numpy as np

from credibly._types import Bools, Floats, Shape
from credibly.distributions.base import (
    Distribution,
    Evaluator,
    Objection,
    Support,
    drawn,
    extreme,
)
from credibly.distributions.family import Generator
from credibly.distributions.guards import (
    IMPOSSIBLE,
    INFINITY,
    POSITIVE,
    all_of,
    any_of,
    read_limits,
)
from credibly.distributions.wrapper import Limited, Wrapper, check_part
from credibly.errors import ModelError
from credibly.expr import Expr, Operand, ops
from credibly.expr.graph import ZERO
from credibly.expr.structure import broadcast, reshape, scatter, take

# In steps: 0.3 / 0.1 is just under 3, and must count as 3.
_LATTICE_SLACK = 1e-6


class Censored(Limited):
    """``dist``, with values beyond a limit recorded as that limit.

    A value equal to its row's ``lower`` has probability P(X <= lower), and one equal to its
    ``upper`` has P(X >= upper). None or an infinity is no limit.

    Examples
    --------
    >>> from credibly.distributions import Exponential
    >>> Censored(Exponential(2), upper=[None, 3]).log_density([3, 3]).value.round(3)
    array([-5.307, -6.   ])
    """

    coarsened = True

    def __init__(
        self, dist: Distribution, lower: "Operand | None" = None, upper: "Operand | None" = None
    ) -> None:
        check_part("Censored", dist)
        if isinstance(dist, Censored):
            raise ModelError(f"{dist} is censored already. Give both limits to one Censored.")
        self._wrap(dist, read_limits("Censored", lower, upper))

    @property
    def support(self) -> Support:
        # A limit past the base's far end takes all of the mass, so each end is clipped to both.
        inner = super().support
        lower, upper = inner.lower, inner.upper
        if lower is not None and "upper" in self._settings:
            lower = ops.apply("minimum", lower, self._settings["upper"])
        if upper is not None and "lower" in self._settings:
            upper = ops.apply("maximum", upper, self._settings["lower"])
        return Support(lower, upper, inner.kind)

    def contains(self, x: Expr) -> Expr:
        inside = all_of(super().contains(x), self.base.contains(x))
        return any_of(inside, *(x == limit for limit in self._settings.values()))

    def objections(self, data: Floats) -> Iterator[Objection]:
        exact = np.ones(data.shape, dtype=bool)
        for end, name in enumerate(("lower", "upper")):
            if name in self._settings:
                limit = extreme(self._settings[name], end)
                side = ("below", "above")[end]
                reason = f"That is {side} its {name} limit. Record a censored value as its limit."
                yield (data > limit if end else data < limit), reason
                yield (
                    (data == limit) & self._nothing_beyond(data, end),
                    (f"It is censored, but {self.base} allows nothing {side} it. Check the limit."),
                )
                exact = exact & (data != limit)
        for flags, reason in self.base.objections(data):
            yield flags & exact, reason

    def sample(self, value: Evaluator, size: Shape, rng: Generator) -> Floats:
        lower = drawn(value, self._settings.get("lower", IMPOSSIBLE), size)
        upper = drawn(value, self._settings.get("upper", INFINITY), size)
        return np.clip(self.base.sample(value, size, rng), lower, upper)

    def log_at_least(self, x: Expr) -> Expr:
        return self.base.log_at_least(x)

    def _nothing_beyond(self, data: Floats, end: int) -> Bools:
        support = self.base.support
        edge = support.upper if end else support.lower
        if edge is None:
            return np.zeros((), dtype=bool)
        room = extreme(edge, 1) - data if end else data - extreme(edge, 0)
        return room < 0 if support.kind == "integer" else room <= 0

    def _log_density(self, x: Expr) -> Expr:
        if x.is_constant and all(limit.is_constant for limit in self._settings.values()):
            return self._by_rows(self._spread(x, x))
        density = self.base._log_density(x)
        for name, limit in self._settings.items():
            density = ops.where(x == limit, _beyond(self.base, name, limit), density)
        return density

    def _by_rows(self, x: Expr) -> Expr:
        """The density of data, with each formula evaluated only on the rows that need it."""
        density, exact = ZERO, np.ones(x.shape, dtype=bool)
        for name, limit in self._settings.items():
            censored = x.value == limit.value
            exact = exact & ~censored
            if censored.any():
                pick = _picker(censored)
                density += _placed(_beyond(self.base.select(pick), name, pick(limit)), censored)
        if exact.all():
            return self.base._log_density(x)
        if exact.any():
            pick = _picker(exact)
            density += _placed(self.base.select(pick)._log_density(pick(x)), exact)
        return density

    def _log_cdf(self, x: Expr) -> Expr:
        return self.base.log_cdf(x)

    def _log_sf(self, x: Expr) -> Expr:
        return self.base.log_sf(x)


class Rounded(Wrapper):
    """``dist``, recorded to the nearest ``step``: x stands for x - step / 2 to x + step / 2.

    Draws, and the steps of the CDF, fall on multiples of ``step``. Data need not.

    Examples
    --------
    >>> from credibly.distributions import Normal
    >>> np.exp(Rounded(Normal(0, 1), 2).log_density(0))
    0.682689
    """

    coarsened = True

    def __init__(self, dist: Distribution, step: Operand) -> None:
        check_part("Rounded", dist)
        if dist.coarsened or dist.support.kind != "real":
            raise ModelError(
                f"Rounded needs a continuous distribution, and {dist} is not one. "
                "For values that are also censored, write Censored(Rounded(...), ...)."
            )
        self._wrap(dist, {"step": POSITIVE.read("Rounded", "step", step)})

    @property
    def support(self) -> Support:
        inner = self.base.support
        return Support(
            None if inner.lower is None else inner.lower - self._half(),
            None if inner.upper is None else inner.upper + self._half(),
        )

    @property
    def spacing(self) -> float:
        step = self._settings["step"]
        return float(step.value.item()) if step.is_constant and step.size == 1 else 0.0

    def objections(self, data: Floats) -> Iterator[Objection]:
        support, reason = self.support, f"Nothing that {self.base} allows is rounded to that."
        if support.lower is not None:
            yield data <= extreme(support.lower, 0), reason
        if support.upper is not None:
            yield data >= extreme(support.upper, 1), reason

    def sample(self, value: Evaluator, size: Shape, rng: Generator) -> Floats:
        step = drawn(value, self._settings["step"], size)
        return np.rint(self.base.sample(value, size, rng) / step) * step

    def log_at_most(self, x: Expr) -> Expr:
        return self.base.log_cdf(x + self._half())

    def log_at_least(self, x: Expr) -> Expr:
        return self.base.log_sf(x - self._half())

    def _half(self) -> Expr:
        return 0.5 * self._settings["step"]

    def _valid(self, *, for_density: bool = False) -> Expr:
        own = POSITIVE.test(self._settings["step"])
        return all_of(own, self.base._valid(for_density=for_density))

    def _log_density(self, x: Expr) -> Expr:
        half = self._half()
        return self.base.log_mass(x - half, x + half, self._settings["step"])

    def _upper_edge(self, x: Expr) -> Expr:
        """Where the values end that are rounded to ``x`` or less."""
        step = self._settings["step"]
        return (ops.apply("floor", x / step + _LATTICE_SLACK) + 0.5) * step

    def _log_cdf(self, x: Expr) -> Expr:
        return self.base.log_cdf(self._upper_edge(x))

    def _log_sf(self, x: Expr) -> Expr:
        return self.base.log_sf(self._upper_edge(x))


def _beyond(dist: Distribution, side: str, limit: Expr) -> Expr:
    return dist.log_at_most(limit) if side == "lower" else dist.log_at_least(limit)


def _picker(rows: Bools) -> Callable[[Expr], Expr]:
    """A function that takes the flagged rows of an expression, and leaves a scalar as it is."""
    index = np.flatnonzero(rows)

    def pick(x: Expr) -> Expr:
        return reshape(x, ()) if x.size == 1 else take(broadcast(x, rows.shape), index, index.shape)

    return pick


def _placed(values: Expr, rows: Bools) -> Expr:
    """``values`` in the flagged rows, and zero in the others."""
    index = np.flatnonzero(rows)
    return scatter(broadcast(values, index.shape), index, rows.shape)
