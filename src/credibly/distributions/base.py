"""What every distribution offers to the layers above."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from credibly._types import Floats, Shape
from credibly.expr import Expr, Operand

Evaluator: TypeAlias = Callable[[Expr], Floats]
"""Gives an expression's value at each of n draws of the parameters, shaped (n, *shape)."""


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
    """

    parameters: dict[str, Expr]
    shape: Shape
    support: Support
    proper: bool = True
    event_ndim: int = 0

    @abstractmethod
    def log_density(self, x: Operand, *, in_support: bool = False) -> Expr:
        """The log density of each element of ``x`` (of each row, if ``event_ndim`` is 1).

        It is -inf or NaN off the support, and where a parameter is out of its range.
        ``in_support`` promises that ``x`` is on the support, which saves the test.
        """

    @abstractmethod
    def log_cdf(self, x: Operand) -> Expr:
        """log P(X <= x), for any real x."""

    @abstractmethod
    def log_sf(self, x: Operand) -> Expr:
        """log P(X > x), for any real x."""

    @abstractmethod
    def moments(self) -> tuple[Expr, Expr] | None:
        """Mean and variance (inf or NaN where there is none), or None without a closed form."""

    @abstractmethod
    def location_scale(self) -> tuple[Expr, Expr] | None:
        """Expressions for a centre and a spread in the data's units, which guide a search."""

    @abstractmethod
    def sample(self, value: Evaluator, size: Shape, rng: "np.random.Generator") -> Floats:
        """A draw for each draw of the parameters. ``size`` is (n, *shape of the variable)."""

    @abstractmethod
    def check_data(self, name: str, data: Floats) -> None:
        """Raise DataError, naming the position, for finite data that no parameters allow."""
