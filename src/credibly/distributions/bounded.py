"""Distributions on an interval, and the flat priors, whose interval may have no end."""

from collections.abc import Iterator

import numpy as np

from credibly._types import Floats, Shape
from credibly.distributions.base import Objection, Support
from credibly.distributions.family import HALF_LINE, Family, Generator, edge_objection
from credibly.distributions.guards import (
    EXTENDED,
    POSITIVE,
    REAL,
    below,
    check_order,
    has_finite_limits,
    read_limits,
)
from credibly.distributions.special import log_beta, log_betainc, times
from credibly.errors import ModelError
from credibly.expr import Expr, Operand, ops
from credibly.expr.graph import ONE, ZERO


class Beta(Family):
    """The beta distribution of a proportion, whose mean is ``a / (a + b)``.

    Examples
    --------
    >>> Beta(1, 3).moments()
    (0.25, 0.0375)
    """

    support = Support(ZERO, ONE)

    def __init__(self, a: Operand, b: Operand) -> None:
        self._define(a=(a, POSITIVE), b=(b, POSITIVE))

    def moments(self) -> tuple[Expr, Expr]:
        a, b = self.parameters.values()
        total = a + b
        return a / total, (a / total) * (b / total) / (total + 1)

    def objections(self, data: Floats) -> Iterator[Objection]:
        yield from super().objections(data)
        yield edge_objection(self, data == 0, "a")
        yield edge_objection(self, data == 1, "b")

    def _log_density(self, x: Expr) -> Expr:
        a, b = self.parameters.values()
        return times(a - 1, ops.log(x)) + times(b - 1, ops.log1p(-x)) - log_beta(a, b)

    def _log_cdf(self, x: Expr) -> Expr:
        a, b = self.parameters.values()
        return log_betainc(a, b, x, 1 - x)

    def _log_sf(self, x: Expr) -> Expr:
        a, b = self.parameters.values()
        return log_betainc(b, a, 1 - x, x)

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        a, b = values
        return rng.beta(a, b, size)


class Flat(Family):
    """A constant density. It is improper unless both limits are given.

    Examples
    --------
    >>> Flat(lower=0).proper, Flat(0, 10).proper
    (False, True)
    """

    def __init__(self, lower: "Operand | None" = None, upper: "Operand | None" = None) -> None:
        limits = read_limits("Flat", lower, upper)
        self._define(**{name: (limit, EXTENDED) for name, limit in limits.items()})
        self.proper = has_finite_limits(limits.get("lower"), limits.get("upper"))

    @property
    def support(self) -> Support:
        return Support(self.parameters.get("lower"), self.parameters.get("upper"))

    def moments(self) -> tuple[Expr, Expr] | None:
        if not self.proper:
            return None
        width = self._width()
        return self.parameters["lower"] + 0.5 * width, width * width / 12

    def log_mass(self, lower: Expr, upper: Expr, width: Expr | None = None) -> Expr:
        if self.proper:
            return super().log_mass(lower, upper, width)
        return ops.log(upper - lower)

    def _width(self) -> Expr:
        if not self.proper:
            raise improper(self)
        return self.parameters["upper"] - self.parameters["lower"]

    def _valid(self, *, for_density: bool = False) -> Expr:
        if for_density or not self.proper:
            return ONE
        return below(*self.parameters.values())

    def _log_density(self, x: Expr) -> Expr:
        return -ops.log(self._width()) if self.proper else ZERO

    def _log_cdf(self, x: Expr) -> Expr:
        width = self._width()
        return ops.log((x - self.parameters["lower"]) / width)

    def _log_sf(self, x: Expr) -> Expr:
        width = self._width()
        return ops.log((self.parameters["upper"] - x) / width)

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        if not self.proper:
            raise improper(self)
        lower, upper = values
        if np.any(upper < lower):
            raise ModelError(
                f"Cannot draw from {self}: in some draws the lower limit is above the upper. "
                "Give the limits priors that keep them in order."
            )
        return lower + (upper - lower) * rng.random(size)


class Uniform(Flat):
    """The uniform distribution from ``lower`` to ``upper``.

    Examples
    --------
    >>> Uniform(0, 6).moments()
    (3, 3)
    """

    def __init__(self, lower: Operand, upper: Operand) -> None:
        self._define(lower=(lower, REAL), upper=(upper, REAL))
        check_order("Uniform", *self.parameters.values())


class LogFlat(Family):
    """The improper density 1/x of a positive quantity, which is flat in log x.

    Examples
    --------
    >>> np.exp(LogFlat().log_density(4))
    0.25
    """

    support = HALF_LINE
    proper = False
    _excludes_lower = True

    def __init__(self) -> None:
        self._define()

    def log_mass(self, lower: Expr, upper: Expr, width: Expr | None = None) -> Expr:
        return ops.log(ops.log1p((upper - lower) / lower))

    def _log_density(self, x: Expr) -> Expr:
        return -ops.log(x)

    def _log_cdf(self, x: Expr) -> Expr:
        raise improper(self)

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Floats:
        raise improper(self)


def improper(distribution: object) -> ModelError:
    """The error for asking probabilities or draws of a density with infinite mass."""
    return ModelError(
        f"{distribution} is improper, so it has no probabilities and cannot be drawn from. "
        "Give it two finite limits, or use a proper prior such as Normal or LogNormal."
    )
