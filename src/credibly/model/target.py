"""A model as engines see it: a log density on unconstrained coordinates."""

from collections.abc import Collection, Mapping
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np

from credibly._types import Bools, Floats
from credibly.backends.choice import Function
from credibly.backends.native import NativeDensity
from credibly.expr import Expr, variable
from credibly.expr.derivatives import gradient
from credibly.expr.graph import ZERO
from credibly.expr.program import schedule
from credibly.expr.traversal import inputs_of, substitute
from credibly.model.definition import Definition, Parameter, layout
from credibly.model.likelihood import total_log_likelihood
from credibly.model.limits import limits
from credibly.model.transforms import Bounded, NonCentred, Ordered, Simplex, Transform


class Density:
    """A scalar function of the coordinates, on arrays with a position in each column."""

    def __init__(self, coordinates: list[Expr], expression: Expr) -> None:
        self._coordinates = coordinates
        self._expression = expression
        self._value = Function(schedule(coordinates, [expression]))
        self.cost = self._value.cost

    @cached_property
    def _with_gradient(self) -> Function:
        outputs = [self._expression, *gradient(self._expression, self._coordinates)]
        return Function(schedule(self._coordinates, outputs))

    def __call__(self, positions: Floats) -> Floats:
        """The log density, with -inf wherever it is undefined."""
        return _defined(self._value(positions)[0][0])

    def with_gradient(self, positions: Floats) -> tuple[Floats, Floats]:
        value, *slopes = self._with_gradient(positions)
        return _defined(value[0]), np.concatenate(slopes)

    def native(self) -> NativeDensity:
        from credibly.backends.llvm import compile_density

        return compile_density(self._with_gradient.program)


def _defined(values: Floats) -> Floats:
    values[~(values < np.inf)] = -np.inf
    return values


def hierarchical(parameter: Parameter) -> bool:
    """Whether the parameter has a location and an unknown scale, and so can be non-centred."""
    return not parameter.ordered and NonCentred.of(parameter.prior) is not None


class Target:
    """The posterior over *positions*, which are points mapped to the whole real line.

    Parameters
    ----------
    definition : Definition
    centred : collection of str
        Hierarchical parameters to leave as written. The others are non-centred.
    chosen : mapping of Expr to Transform
        Transforms to use in place of the usual ones.
    """

    def __init__(
        self,
        definition: Definition,
        centred: Collection[str] = (),
        chosen: Mapping[Expr, Transform] | None = None,
    ) -> None:
        self.definition = definition
        self.centred, self.chosen = frozenset(centred), dict(chosen or {})
        bounds = limits(definition)
        self.transforms = {
            p.node: self._transform(p, bounds[p.node]) for p in definition.parameters
        } | self.chosen
        self.coordinates = [
            variable(p.name, self.transforms[p.node].free_shape(p.node.shape))
            for p in definition.parameters
        ]
        self.rows = dict(zip(definition.nodes, layout(self.coordinates).values(), strict=True))
        self.dimension = sum(free.size for free in self.coordinates)

        self._values: dict[Expr, Expr] = {}
        self._log_jacobian = prior = ZERO
        pairs = zip(definition.parameters, self.coordinates, strict=True)
        for parameter, free in self._in_order(list(pairs)) if chosen else pairs:
            transform = self.transforms[parameter.node]
            value, log_jacobian = transform.constrain(free)
            self._values[parameter.node] = substitute([value], self._values)[0]
            self._log_jacobian += log_jacobian
            if isinstance(transform, NonCentred):
                prior += transform.log_prior(free)
            else:
                prior += parameter.log_prior + log_jacobian
        terms = [total_log_likelihood(seen) for seen in definition.observations.values()]
        self._log_likelihood = sum([*terms, *(f.sum() for f in definition.factors.values())], ZERO)
        self._log_posterior = prior + self._log_likelihood
        self.density = self._density(self._log_posterior)

    def _transform(self, parameter: Parameter, bounds: Bounded) -> Transform:
        prior = parameter.prior
        unbounded = bounds.lower is None and bounds.upper is None
        untightened = bounds.lower is prior.support.lower and bounds.upper is None
        free = untightened and not parameter.ordered and parameter.name not in self.centred
        if free and (non_centred := NonCentred.of(prior)) is not None:
            return non_centred
        if prior.support.kind == "simplex":
            return Simplex()
        if parameter.ordered and parameter.node.size > 1:
            return Ordered(bounds)
        return Transform() if unbounded else bounds

    def _in_order(self, pairs: list[tuple[Parameter, Expr]]) -> list[tuple[Parameter, Expr]]:
        """Each after those that its transform depends on, which may be declared later."""
        by_node = {pair[0].node: pair for pair in pairs}
        needs = {
            node: [n for n in inputs_of(self.transforms[node].constrain(free)[0]) if n in by_node]
            for node, (_, free) in by_node.items()
        }
        return [by_node[node] for node in TopologicalSorter(needs).static_order()]

    def _density(self, expression: Expr) -> Density:
        return Density(self.coordinates, substitute([expression], self._values)[0])

    def without_jacobian(self) -> Density:
        """The log density of the point, not of the position. Its peak is the usual mode."""
        return self._density(self._log_posterior - self._log_jacobian)

    def without_prior(self, parameter: Parameter) -> Density:
        """The log density of *points*, but for one parameter's own prior."""
        others = (p.log_prior for p in self.definition.parameters if p is not parameter)
        return Density(self.definition.nodes, sum(others, self._log_likelihood))

    @cached_property
    def _constrain(self) -> Function:
        values = [self._values[node] for node in self.definition.nodes]
        return Function(schedule(self.coordinates, values))

    @cached_property
    def _unconstrain(self) -> Function:
        free = [transform.unconstrain(node) for node, transform in self.transforms.items()]
        return Function(schedule(self.definition.nodes, free))

    def constrain(self, positions: Floats) -> Floats:
        """The point at each position."""
        return np.concatenate(self._constrain.with_numpy(positions))

    def unconstrain(self, points: Floats) -> Floats:
        """The position of each point; NaN or infinite off the support."""
        return np.concatenate(self._unconstrain.with_numpy(points))

    @cached_property
    def bounded(self) -> Bools:
        """Which coordinates are logarithms or logits."""
        found = np.zeros(self.dimension, bool)
        for node, rows in self.rows.items():
            transform = self.transforms[node]
            found[rows] = isinstance(transform, (Bounded, Simplex))
            if isinstance(transform, Ordered):
                found[rows] = True
                found[rows.start] = bool(np.isfinite([node.attr.low, node.attr.high]).any())
        return found

    @cached_property
    def improper(self) -> Bools:
        """Which coordinates have an improper prior."""
        found = np.zeros(self.dimension, bool)
        for parameter in self.definition.parameters:
            found[self.rows[parameter.node]] = not parameter.prior.proper
        return found

    @cached_property
    def scales(self) -> Bools:
        """Which coordinates set the spread of some data, but not its centre."""
        found = np.zeros(self.dimension, bool)
        for seen in self.definition.observations.values():
            if (pair := seen.distribution.location_scale()) is not None:
                for node in inputs_of(pair[1]).keys() - inputs_of(pair[0]).keys():
                    found[self.rows[node]] = True
        return found

    def owner(self, coordinate: int) -> Parameter:
        """The parameter that a coordinate belongs to."""
        return next(p for p in self.definition.parameters if coordinate < self.rows[p.node].stop)
