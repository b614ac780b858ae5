"""What every distribution offers to the layers above, and the steps that all of them share."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

from credibly._types import Bools, Floats, Shape
from credibly.distributions.guards import (
    IMPOSSIBLE,
    INFINITY,
    Domain,
    all_of,
    at_most,
    below,
    penalty,
    settled,
)
from credibly.distributions.special import LOG_2, log_one_minus_exp, log_ratio
from credibly.errors import DataError, ModelError
from credibly.expr import Expr, Operand, as_expr, ops
from credibly.expr.graph import ONE, ZERO, position
from credibly.expr.ranges import value_range
from credibly.expr.structure import broadcast, common_shape

Evaluator: TypeAlias = Callable[[Expr], Floats]
"""Gives an expression's value at each of n draws of the parameters, shaped (n, *shape)."""
Objection: TypeAlias = tuple[Bools, str]
"""Which data are impossible, and a sentence that says why."""

# An interval that holds less than this share of its tail is narrow: the midpoint rule is then
# good to about 1e-9, and a difference of CDFs is starting to lose digits.
_NARROW = 1e-4


@dataclass(frozen=True)
class Support:
    """Where a distribution lives. A limit of None is no limit; a limit may be any expression."""

    lower: Expr | None = None
    upper: Expr | None = None
    kind: Literal["real", "integer", "simplex"] = "real"


class Distribution(ABC):
    """A family of densities with its parameters filled in, as numbers or expressions.

    Attributes
    ----------
    parameters : dict of Expr
        By the constructor's names. A wrapper or mixture includes those of what it wraps.
    shape : tuple of int
        The shape of one draw, which a parameter or observation may enlarge by broadcasting.
    support : Support
    proper : bool
        Whether the density integrates to one.
    event_ndim : int
        1 if the last axis holds one joint draw, as in ``Dirichlet``; otherwise 0.
    coarsened : bool
        Whether values are censored or rounded. That describes data, and cannot be a prior.
    """

    parameters: dict[str, Expr]
    shape: Shape
    proper: bool = True
    event_ndim: int = 0
    coarsened: bool = False
    _domains: dict[str, Domain]
    _excludes_lower = False

    def _define(self, **given: tuple[Operand, Domain]) -> None:
        family = type(self).__name__
        self._domains = {name: domain for name, (_, domain) in given.items()}
        self.parameters = {name: d.read(family, name, x) for name, (x, d) in given.items()}
        shapes = {x.shape for x in self.parameters.values() if x.shape}
        self.shape = common_shape(*shapes) if len(shapes) > 1 else next(iter(shapes), ())

    @property
    def support(self) -> Support:
        return Support()

    @property
    def spacing(self) -> float:
        """The gap between neighbouring values of a draw, or 0 if there is no fixed gap."""
        return float(self.support.kind == "integer")

    def log_density(self, x: Operand, *, in_support: bool = False) -> Expr:
        """The log density of each element of ``x`` (of each row, if ``event_ndim`` is 1).

        It is -inf or NaN off the support, and where a parameter is out of its range.
        ``in_support`` promises that ``x`` is on the support, which saves the test.
        """
        x = as_expr(x)
        density = self._log_density(x) + penalty(self._valid(for_density=True))
        return self._spread(density if in_support else density + penalty(self.contains(x)), x)

    def log_cdf(self, x: Operand) -> Expr:
        """log P(X <= x), for any real x."""
        return self._tail(as_expr(x), self._log_cdf, IMPOSSIBLE, ZERO)

    def log_sf(self, x: Operand) -> Expr:
        """log P(X > x), for any real x."""
        return self._tail(as_expr(x), self._log_sf, ZERO, IMPOSSIBLE)

    def log_at_most(self, x: Expr) -> Expr:
        """The log probability of recording ``x``, a possible value, or less."""
        return self.log_cdf(x)

    def log_at_least(self, x: Expr) -> Expr:
        """The log probability of recording ``x``, a possible value, or more."""
        return self.log_sf(self._just_below(x))

    def log_mass(self, lower: Expr, upper: Expr, width: Expr | None = None) -> Expr:
        """log P(lower <= X <= upper). Give ``width`` if it is known better than the difference."""
        outer, inner = self._nested_tails(self._just_below(lower), upper)
        ratio = log_ratio(inner, outer)
        mass = outer + log_one_minus_exp(ratio)
        if self.support.kind == "integer":
            return mass
        width = upper - lower if width is None else width
        midpoint_rule = self.log_density(lower + 0.5 * width) + ops.log(width)
        return ops.where(ratio > -_NARROW, midpoint_rule, mass)

    def moments(self) -> tuple[Expr, Expr] | None:
        """Mean and variance (inf or NaN where there is none), or None without a closed form."""
        return None

    def elementwise(self) -> "Distribution":
        """Each element's own law, where a joint one has a formula for it, or else itself."""
        return self

    def location_scale(self) -> tuple[Expr, Expr] | None:
        """Expressions for a centre and a spread in the data's units, which guide a search."""
        moments = self.moments()
        return None if moments is None else (moments[0], ops.sqrt(moments[1]))

    @abstractmethod
    def sample(self, value: Evaluator, size: Shape, rng: "np.random.Generator") -> Floats:
        """A draw for each draw of the parameters. ``size`` is (n, *shape of the variable)."""

    def check_data(self, name: str, data: Floats) -> None:
        """Raise DataError, naming the position, for finite data that no parameters allow."""
        for flags, reason in self.objections(data):
            if flags.any():
                found = np.broadcast_to(data, flags.shape)[flags][0]
                raise DataError(f"{name}{position(flags)} is {found:.15g}. {reason}")

    def objections(self, data: Floats) -> Iterator[Objection]:
        """Each way in which data may be impossible, whatever the parameters."""
        support, family = self.support, type(self).__name__
        if support.kind == "integer":
            yield data != np.floor(data), f"{family} describes counts, which are whole numbers."
        if support.lower is not None:
            lowest = extreme(support.lower, 0)
            flags = data <= lowest if self._excludes_lower else data < lowest
            side = "at or below" if self._excludes_lower else "below"
            yield flags, self._past_limit(side, lowest, flags)
        if support.upper is not None:
            highest = extreme(support.upper, 1)
            yield (flags := data > highest), self._past_limit("above", highest, flags)

    def contains(self, x: Expr) -> Expr:
        """The event that ``x`` is on the support, or ``ONE`` if that is certain."""
        support, above = self.support, below if self._excludes_lower else at_most
        return all_of(
            ONE if support.lower is None else above(support.lower, x),
            ONE if support.upper is None else at_most(x, support.upper),
            settled(ops.apply("floor", x) == x) if support.kind == "integer" else ONE,
        )

    def select(self, pick: Callable[[Expr], Expr]) -> Self:
        """The same distribution on the rows that ``pick`` takes from each parameter."""
        chosen = copy.copy(self)
        chosen.parameters = {name: pick(x) for name, x in self.parameters.items()}
        chosen.shape = common_shape(*(x.shape for x in chosen.parameters.values()))
        return chosen

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={x}" for name, x in self.parameters.items())
        return f"{type(self).__name__}({listed})"

    @abstractmethod
    def _log_density(self, x: Expr) -> Expr:
        """The formula, for ``x`` on the support and parameters in range."""

    def _log_cdf(self, x: Expr) -> Expr:
        """The formula, for ``x`` strictly inside the limits (a count may be at the lower one)."""
        raise ModelError(f"{self} has no cumulative distribution function.")

    def _log_sf(self, x: Expr) -> Expr:
        return log_one_minus_exp(self._log_cdf(x))

    def _valid(self, *, for_density: bool = False) -> Expr:
        """The event that the parameters are in range."""
        needed = (item for item in self._domains.items() if not (for_density and item[1].logged))
        return all_of(*(domain.test(self.parameters[name]) for name, domain in needed))

    def _spread(self, result: Expr, x: Expr) -> Expr:
        """``result`` with an element for each of ``x`` and of the parameters."""
        shape = x.shape if self.shape in ((), x.shape) else common_shape(x.shape, self.shape)
        return broadcast(result, shape)

    def _tail(self, x: Expr, formula: Callable[[Expr], Expr], left: Expr, right: Expr) -> Expr:
        support = self.support
        if support.kind == "integer":
            x = ops.apply("floor", x)
        reached = at_most if support.kind == "integer" or self.coarsened else below
        started = below(IMPOSSIBLE, x) if support.lower is None else reached(support.lower, x)
        unfinished = below(x, INFINITY if support.upper is None else support.upper)
        tail = ops.where(started, ops.where(unfinished, formula(x), right), left)
        return self._spread(tail + penalty(self._valid()), x)

    def _just_below(self, x: Expr) -> Expr:
        """A value such that X < x means X <= value."""
        return -ops.apply("floor", -x) - 1 if self.support.kind == "integer" else x

    def _nested_tails(self, lower: Expr, upper: Expr) -> tuple[Expr, Expr]:
        """Two log tails that differ by the interval, from the side where they are small."""
        left = self.log_cdf(lower)
        on_right = left > -LOG_2
        return (
            ops.where(on_right, self.log_sf(lower), self.log_cdf(upper)),
            ops.where(on_right, self.log_sf(upper), left),
        )

    def _past_limit(self, side: str, limit: Floats, flags: Bools) -> str:
        if not flags.any():
            return ""
        found = np.broadcast_to(limit, flags.shape)[flags][0]
        return f"{self} allows nothing {side} {found:.15g}. Check the value, or change the model."


def extreme(limit: Expr, end: int) -> Floats:
    """A constant's values, or the least (``end`` 0) or greatest (1) that an expression can be."""
    return limit.value if limit.is_constant else np.asarray(value_range(limit)[end])


def drawn(value: Evaluator, expression: Expr, size: Shape) -> Floats:
    """The value of ``expression`` at each draw, shaped to broadcast against ``size``."""
    if expression.is_constant:
        return expression.value
    padding = (1,) * (len(size) - 1 - expression.ndim)
    values = value(expression)
    return values.reshape(len(values), *padding, *expression.shape)
