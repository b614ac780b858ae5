"""A weighted mixture of distributions."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Self

import numpy as np

from credibly._types import Floats, Shape
from credibly.distributions.base import Distribution, Evaluator, Objection, Support, drawn
from credibly.distributions.family import Generator
from credibly.distributions.guards import (
    IMPOSSIBLE,
    NON_NEGATIVE,
    SUM_TOLERANCE,
    all_of,
    any_of,
    sums_to_one,
)
from credibly.distributions.special import times
from credibly.distributions.wrapper import check_part
from credibly.errors import ModelError
from credibly.expr import Expr, Operand, ops
from credibly.expr.graph import ONE, position
from credibly.expr.structure import common_shape


class Mixture(Distribution):
    """A draw from one of ``components``, chosen with probabilities ``weights``.

    Parameters
    ----------
    weights : list or vector
        A number or expression for each component, or an array with the components along its last
        axis, such as a Dirichlet parameter. They add up to one.
    components : list of Distribution
        All continuous or all counts. Their supports may differ.

    Attributes
    ----------
    weights : tuple of Expr
    components : tuple of Distribution

    Examples
    --------
    >>> from credibly.distributions import Normal
    >>> Mixture([0.5, 0.5], [Normal(-3, 1), Normal(3, 1)]).moments()
    (0, 10)
    """

    def __init__(self, weights: Operand, components: Sequence[Distribution]) -> None:
        if not isinstance(components, (list, tuple)) or not components:
            raise ModelError(f"Mixture needs a list of distributions, not {components!r}.")
        for component in components:
            check_part("Mixture", component)
        if len({component.support.kind for component in components}) > 1:
            raise ModelError(
                "Mixture cannot add probabilities of counts to densities. Make every component "
                "a distribution of counts, or none."
            )
        self._assemble(_read_weights(weights, len(components)), components)
        self.coarsened = any(component.coarsened for component in components)

    def _assemble(self, weights: Sequence[Expr], components: Sequence[Distribution]) -> None:
        self.weights, self.components = tuple(weights), tuple(components)
        self.parameters = {f"weights[{i}]": weight for i, weight in enumerate(weights)}
        for i, component in enumerate(components):
            self.parameters |= {f"components[{i}].{k}": x for k, x in component.parameters.items()}
        self.shape = common_shape(*(x.shape for x in self.parameters.values()))

    @property
    def support(self) -> Support:
        parts = [component.support for component in self.components]
        return Support(
            _widest("minimum", [part.lower for part in parts]),
            _widest("maximum", [part.upper for part in parts]),
            parts[0].kind,
        )

    def log_at_most(self, x: Expr) -> Expr:
        return self._blend(lambda component: component.log_at_most(x))

    def log_at_least(self, x: Expr) -> Expr:
        return self._blend(lambda component: component.log_at_least(x))

    def log_mass(self, lower: Expr, upper: Expr, width: Expr | None = None) -> Expr:
        return self._blend(lambda component: component.log_mass(lower, upper, width))

    def moments(self) -> tuple[Expr, Expr] | None:
        return self._pooled([component.moments() for component in self.components])

    def location_scale(self) -> tuple[Expr, Expr] | None:
        parts = [component.location_scale() for component in self.components]
        pooled = self._pooled([None if x is None else (x[0], x[1] * x[1]) for x in parts])
        return None if pooled is None else (pooled[0], ops.sqrt(pooled[1]))

    def sample(self, value: Evaluator, size: Shape, rng: Generator) -> Floats:
        weights = np.stack([np.broadcast_to(drawn(value, w, size), size) for w in self.weights])
        edges = weights.cumsum(axis=0)
        if not ((weights >= 0).all() and (np.abs(edges[-1] - 1) <= SUM_TOLERANCE).all()):
            raise ModelError(
                f"Cannot draw from {self}: in some draws the weights are negative or do not add "
                "up to 1. Use a Dirichlet parameter, or [w, 1 - w] with w from a Beta."
            )
        chosen = (edges[:-1] <= rng.random(size) * edges[-1]).sum(axis=0)
        draws = np.empty(size)
        for i, component in enumerate(self.components):
            np.copyto(draws, component.sample(value, size, rng), where=chosen == i)
        return draws

    def contains(self, x: Expr) -> Expr:
        return any_of(*(component.contains(x) for component in self.components))

    def objections(self, data: Floats) -> Iterator[Objection]:
        everywhere = np.ones(data.shape, dtype=bool)
        for component in self.components:
            flags = (flags for flags, _ in component.objections(data))
            everywhere = everywhere & reduce(np.logical_or, flags, np.zeros((), dtype=bool))
        yield everywhere, f"No component of {self} allows it. Check the value, or add a component."

    def select(self, pick: Callable[[Expr], Expr]) -> Self:
        chosen = copy.copy(self)
        chosen._assemble([*map(pick, self.weights)], [c.select(pick) for c in self.components])
        return chosen

    def __repr__(self) -> str:
        return f"Mixture({list(self.weights)}, {list(self.components)})"

    def _blend(self, log_probability: Callable[[Distribution], Expr]) -> Expr:
        pairs = zip(self.weights, self.components, strict=True)
        return reduce(ops.logaddexp, (log_probability(c) + ops.log(w) for w, c in pairs))

    def _pooled(self, parts: Sequence[tuple[Expr, Expr] | None]) -> tuple[Expr, Expr] | None:
        """The mean and variance of the whole, from those of the components."""
        known = [(w, *x) for w, x in zip(self.weights, parts, strict=True) if x is not None]
        if len(known) < len(parts):
            return None
        mean = reduce(ops.add, (times(w, m) for w, m, _ in known))
        return mean, reduce(ops.add, (times(w, v + (m - mean) ** 2) for w, m, v in known))

    def _valid(self, *, for_density: bool = False) -> Expr:
        # A negative weight has a NaN logarithm, but one component's -inf would pass unnoticed.
        whole = (
            ONE if _are_complements(self.weights) else sums_to_one(reduce(ops.add, self.weights))
        )
        return all_of(whole, *(component._valid() for component in self.components))

    def _log_density(self, x: Expr) -> Expr:
        return self._blend(lambda c: ops.where(c.contains(x), c._log_density(x), IMPOSSIBLE))

    def _log_cdf(self, x: Expr) -> Expr:
        return self._blend(lambda component: component.log_cdf(x))

    def _log_sf(self, x: Expr) -> Expr:
        return self._blend(lambda component: component.log_sf(x))


def _read_weights(given: Operand, count: int) -> list[Expr]:
    if isinstance(given, (list, tuple)):
        weights = [NON_NEGATIVE.read("Mixture", f"weights[{i}]", w) for i, w in enumerate(given)]
    else:
        array = NON_NEGATIVE.read("Mixture", "weights", given)
        weights = [array[..., i] for i in range(array.shape[-1])] if array.shape else [array]
    if len(weights) != count:
        raise ModelError(
            f"Mixture has {count} components and {len(weights)} weights. Give one weight for "
            "each, as in [w, 1 - w]."
        )
    total = reduce(ops.add, weights)
    if total.is_constant and (off := np.abs(total.value - 1) > SUM_TOLERANCE).any():
        raise ModelError(
            f"Mixture's weights{position(off)} add up to {total.value[off][0]:.15g}. "
            "Divide them by their sum, so that they add up to 1."
        )
    return weights


def _are_complements(weights: Sequence[Expr]) -> bool:
    """Whether the weights are w and 1 - w, in either order."""
    return len(weights) == 2 and any(
        a.op == "sub" and a.args[0] is ONE and a.args[1] is b for a, b in (weights, weights[::-1])
    )


def _widest(op: str, limits: Sequence[Expr | None]) -> Expr | None:
    present = [limit for limit in limits if limit is not None]
    return reduce(partial(ops.apply, op), present) if len(present) == len(limits) else None
