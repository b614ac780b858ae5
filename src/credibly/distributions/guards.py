"""Tests that keep a density honest, left out of the graph wherever they are sure to pass."""

import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from credibly._types import Bools, Floats
from credibly.errors import DataError, ModelError
from credibly.expr import Expr, Operand, as_expr, constant, ops
from credibly.expr.graph import ONE, ZERO, as_floats, position
from credibly.expr.ranges import is_finite, value_range

IMPOSSIBLE = constant(-math.inf)
INFINITY = constant(math.inf)
# Shares stored in single precision add up to one within this.
SUM_TOLERANCE = 1e-6


def at_most(a: Expr, b: Expr) -> Expr:
    """The event ``a <= b``, or ``ONE`` if it is certain."""
    if a.is_constant and b.is_constant:
        return settled(a <= b)
    return ONE if value_range(a)[1] <= value_range(b)[0] else a <= b


def below(a: Expr, b: Expr) -> Expr:
    """The event ``a < b``, or ``ONE`` if it is certain."""
    if a.is_constant and b.is_constant:
        return settled(a < b)
    if (a is IMPOSSIBLE and is_finite(b)) or (b is INFINITY and is_finite(a)):
        return ONE
    return ONE if value_range(a)[1] < value_range(b)[0] else a < b


def settled(test: Expr) -> Expr:
    """``ONE`` in place of a test that data alone pass."""
    return ONE if test.is_constant and test.attr.all() else test


def sums_to_one(total: Expr) -> Expr:
    """The event that shares with this ``total`` make a whole."""
    return settled(abs(total - 1) <= SUM_TOLERANCE)


def all_of(*tests: Expr) -> Expr:
    """The event that every test passes."""
    open_tests = [test for test in tests if test is not ONE]
    return reduce(lambda a, b: ops.apply("minimum", a, b), open_tests) if open_tests else ONE


def any_of(*tests: Expr) -> Expr:
    """The event that some test passes."""
    if any(test is ONE for test in tests):
        return ONE
    return settled(reduce(lambda a, b: ops.apply("maximum", a, b), tests))


def penalty(test: Expr) -> Expr:
    """0 where ``test`` passes, else -inf. Added to a density, it leaves sums free to simplify."""
    return ZERO if test is ONE else ops.where(test, ZERO, IMPOSSIBLE)


@dataclass(frozen=True)
class Domain:
    """The values that a parameter may take.

    ``logged`` says that the density takes the parameter's logarithm, which is guard enough.
    ``may_underflow`` says that the density has a limit as an expression falls to zero.
    """

    wording: str
    low: float = -math.inf
    high: float = math.inf
    closed: bool = False
    whole: bool = False
    logged: bool = False
    may_underflow: bool = False

    def admits(self, values: Floats) -> Bools:
        if not self.closed:
            return (self.low < values) & (values < self.high)
        inside = (self.low <= values) & (values <= self.high)
        return inside & (values == np.floor(values)) if self.whole else inside

    def test(self, parameter: Expr) -> Expr:
        """The event that an expression is in range. A constant was checked when it was given."""
        if parameter.is_constant or self.low == -math.inf:
            return ONE
        low, high = value_range(parameter)
        lowest = constant(self.low)
        above = lowest <= parameter if self.closed or self.may_underflow else lowest < parameter
        return all_of(
            ONE if low >= self.low else above,
            ONE if self.high >= min(high, _LARGEST) else parameter <= self.high,
            ops.apply("floor", parameter) == parameter if self.whole else ONE,
        )

    def read(self, family: str, name: str, given: Operand) -> Expr:
        """A constructor's argument as an expression, refusing a constant that is out of range."""
        try:
            parameter = as_expr(given)
        except DataError:
            as_floats(given, f"{family}'s {name}")  # the same complaint, with the name in it
            raise
        if parameter.is_constant and not (admitted := self.admits(parameter.attr)).all():
            found = np.asarray(parameter.attr)[~admitted][0]
            raise ModelError(
                f"{family}'s {name}{position(~admitted)} is {found:.15g}. "
                f"It must be {self.wording}."
            )
        return parameter


_LARGEST = float(np.finfo(np.float64).max)

REAL = Domain("a finite number")
EXTENDED = Domain("a number", closed=True)
POSITIVE = Domain("positive and finite", 0.0)
SCALE = Domain(POSITIVE.wording, 0.0, logged=True)
NON_NEGATIVE = Domain("zero or more, and finite", 0.0, _LARGEST, closed=True)
PROBABILITY = Domain("from 0 to 1", 0.0, 1.0, closed=True)
COUNT = Domain("a whole number, zero or more", 0.0, _LARGEST, closed=True, whole=True)


def read_limits(family: str, lower: "Operand | None", upper: "Operand | None") -> dict[str, Expr]:
    """The limits that bind, by name. None, or an infinity in every row, is no limit."""
    limits = {}
    for name, given, unbounded in (("lower", lower, -math.inf), ("upper", upper, math.inf)):
        if isinstance(given, (list, tuple)):
            given = [unbounded if row is None else row for row in given]
        if given is not None:
            limit = EXTENDED.read(family, name, given)
            if not (limit.is_constant and limit.size and (limit.attr == unbounded).all()):
                limits[name] = limit
    check_order(family, limits.get("lower", IMPOSSIBLE), limits.get("upper", INFINITY))
    return limits


def check_order(family: str, lower: Expr, upper: Expr) -> None:
    """Refuse constant limits with nothing between them."""
    if lower.is_constant and upper.is_constant and (crossed := (upper <= lower).value != 0).any():
        low, high = (np.broadcast_to(x.attr, crossed.shape)[crossed][0] for x in (lower, upper))
        raise ModelError(
            f"{family}'s lower{position(crossed)} is {low:.15g} and its upper is {high:.15g}. "
            "The lower limit must be below the upper."
        )


def has_finite_limits(lower: Expr | None, upper: Expr | None) -> bool:
    """Whether every row has both limits. A limit that is an expression counts as finite."""
    return all(
        limit is not None and (not limit.is_constant or np.isfinite(limit.attr).all())
        for limit in (lower, upper)
    )
