"""Distributions that are drawn directly from the values of their parameters."""

import math
from abc import abstractmethod
from typing import TypeAlias

import numpy as np

from credibly._types import Bools, Floats, Shape
from credibly.distributions.base import Distribution, Evaluator, Objection, Support, drawn
from credibly.errors import ModelError
from credibly.expr import Expr, constant, ops
from credibly.expr.graph import ZERO

# A string, because naming np.random would import it.
Generator: TypeAlias = "np.random.Generator"

HALF_LINE = Support(ZERO)
UNDEFINED = constant(math.nan)
_SMALLEST, _LARGEST = np.finfo(np.float64).tiny, np.finfo(np.float64).max


class Family(Distribution):
    """A distribution with a sampler of its own, as opposed to one that wraps another."""

    @np.errstate(all="ignore")
    def sample(self, value: Evaluator, size: Shape, rng: Generator) -> Floats:
        values = [self._checked(name, drawn(value, x, size)) for name, x in self.parameters.items()]
        return np.asarray(self._sample(rng, size, *values), dtype=np.float64)

    @abstractmethod
    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> "np.typing.ArrayLike":
        """Draws, given the parameters' values in the constructor's order."""

    def _checked(self, name: str, values: Floats) -> Floats:
        domain = self._domains[name]
        if domain.low == 0 and not domain.closed:
            # A draw from a vague prior can underflow or overflow.
            values = np.where(values == 0, _SMALLEST, np.minimum(values, _LARGEST))
        wrong = ~domain.admits(values) & (values != domain.high) & (values != domain.low)
        if wrong.any():
            raise ModelError(
                f"Cannot draw from {self}: {name} must be {domain.wording}, but one draw of it is "
                f"{values[wrong][0]:g}. Give it a prior or a formula that keeps it in range."
            )
        return values


def if_above(order: Expr, needed: float, moment: Expr, otherwise: Expr) -> Expr:
    """A moment that exists only when the tail's ``order`` is above what is ``needed``."""
    return ops.where(order > needed, moment, otherwise)


def edge_objection(family: Family, on_edge: Bools, exponent: str) -> Objection:
    """Data on an edge where the density is zero or infinite, unless ``exponent`` is exactly 1."""
    power = family.parameters[exponent]
    return (
        on_edge & (power.attr != 1) if power.is_constant else on_edge,
        f"The density of {type(family).__name__} is zero or infinite there. If the value was "
        "rounded or is a detection limit, wrap the distribution in Rounded or Censored.",
    )
