"""A model frozen at one moment, which later changes to the ``Model`` do not reach."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credibly._types import Floats, Shape
from credibly.backends.choice import evaluate
from credibly.distributions.base import Distribution
from credibly.errors import ModelError
from credibly.expr import Expr, Operand, as_expr, constant
from credibly.expr.program import check_inputs


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    node: Expr
    prior: Distribution
    ordered: bool

    @property
    def exchangeable(self) -> bool:
        """Whether every element has the same prior."""
        return math.prod(self.prior.shape) == 1

    @cached_property
    def has_variance(self) -> bool:
        """Whether the prior has a variance, given the parameters that it depends on."""
        prior = self.prior
        if math.isfinite(self.node.attr.high - self.node.attr.low) or not prior.proper:
            return prior.proper
        # Truncation has no formula for its moments, and can only lighten a tail.
        moments = prior.moments() or getattr(prior, "base", prior).moments()
        if moments is None:
            return False
        return not moments[1].is_constant or bool(np.isfinite(moments[1].value).all())

    @property
    def log_prior(self) -> Expr:
        density = self.prior.log_density(self.node, in_support=True).sum()
        # One of the k! orders of exchangeable values is kept.
        return density + math.lgamma(self.node.size + 1) if self.ordered else density


@dataclass(frozen=True, eq=False)
class Observation:
    name: str
    distribution: Distribution
    data: Floats

    @cached_property
    def log_likelihood(self) -> Expr:
        """The log density of each observed value."""
        support = self.distribution.support
        checked = all(x is None or x.is_constant for x in (support.lower, support.upper))
        return self.distribution.log_density(constant(self.data), in_support=checked)


@dataclass(frozen=True, eq=False)
class Definition:
    """The parts of a model.

    A *point* is the elements of all parameters, on their own scales, laid end to end in the order
    of ``parameters``. Arrays of points have one a column.
    """

    parameters: tuple[Parameter, ...]
    observations: Mapping[str, Observation]
    derived: Mapping[str, Expr]
    factors: Mapping[str, Expr]

    @cached_property
    def nodes(self) -> list[Expr]:
        return [parameter.node for parameter in self.parameters]

    @cached_property
    def quantities(self) -> dict[str, Expr]:
        """Parameters and derived quantities, by name."""
        return {p.name: p.node for p in self.parameters} | dict(self.derived)

    @cached_property
    def rows(self) -> dict[Expr, slice]:
        """Where each parameter lies in a point."""
        return layout(self.nodes)

    @property
    def normalised(self) -> bool:
        """Whether the prior is known to integrate to one."""
        return all(p.prior.proper and (p.exchangeable or not p.ordered) for p in self.parameters)

    def resolve(self, question: "str | Operand") -> Expr:
        """The expression that a name or a user's expression stands for in this model."""
        if not isinstance(question, str):
            expression = as_expr(question)
            check_inputs(self.rows, [expression])
            return expression
        if question in self.quantities:
            return self.quantities[question]
        hint = " It is observed: use predict or replicates." * (question in self.observations)
        raise ModelError(
            f"The model has no quantity '{question}'. It has {', '.join(self.quantities)}.{hint}"
        )

    def observation(self, name: str) -> Observation:
        if name not in self.observations:
            observed = ", ".join(self.observations) or "nothing"
            raise ModelError(f"Nothing called '{name}' is observed. The model observes {observed}.")
        return self.observations[name]

    def evaluate(self, expression: Expr, points: Floats) -> Floats:
        """The value at each point, shaped (points, *shape)."""
        if expression in self.rows:
            return points[self.rows[expression]].T.reshape(points.shape[1], *expression.shape)
        return evaluate(self.nodes, [expression], points)[0]

    def named(self, points: Floats) -> dict[str, Floats]:
        """Every named quantity at each point, in arrays of their own."""
        return {name: self.evaluate(e, points).copy() for name, e in self.quantities.items()}

    def simulate(
        self, distribution: Distribution, shape: Shape, points: Floats, rng: "np.random.Generator"
    ) -> Floats:
        """One draw of ``shape`` from ``distribution`` at each point."""
        size = (points.shape[1], *shape)
        return distribution.sample(lambda e: self.evaluate(e, points), size, rng)

    def labels(self) -> list[str]:
        """A name for each row of a point."""
        return [label for p in self.parameters for label in element_names(p.name, p.node.shape)]


def layout(nodes: Sequence[Expr]) -> dict[Expr, slice]:
    """Where each node lies when all are laid end to end."""
    places, start = {}, 0
    for node in nodes:
        places[node] = slice(start, start + node.size)
        start += node.size
    return places


def element_names(name: str, shape: Shape) -> list[str]:
    if not shape:
        return [name]
    return [f"{name}[{', '.join(map(str, index))}]" for index in np.ndindex(*shape)]
