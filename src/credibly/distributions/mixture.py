"""A mixture of distributions, with the choice of component summed out."""

import copy
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Self

import numpy as np

from credibly._types import Floats, Shape
from credibly.distributions.base import Distribution, Evaluator, Objection, Support, drawn
from credibly.distributions.family import Generator
from credibly.distributions.guards import PROBABILITY, all_of, sums_to_one
from credibly.distributions.special import times
from credibly.errors import ModelError
from credibly.expr import Expr, Operand, as_expr, ops
from credibly.expr.graph import ZERO
from credibly.expr.structure import common_shape


class Mixture(Distribution):
    """A draw from one of ``components``, chosen with probabilities ``weights``.

    The weights are a list with an entry for each component, or an array whose last axis is that.

    Examples
    --------
    >>> from credibly.distributions import Normal
    >>> Mixture([0.25, 0.75], [Normal(0, 1), Normal(4, 1)]).moments()
    (3, 4)
    """

    def __init__(self, weights: Operand, components: Sequence[Distribution]) -> None:
        parts = list(components) if isinstance(components, (list, tuple)) else []
        usable = all(isinstance(c, Distribution) and c.proper and not c.event_ndim for c in parts)
        if not parts or not usable or len({c.support.kind for c in parts}) > 1:
            raise ModelError(
                "Mixture needs a list of proper distributions of single values, all continuous "
                f"or all of counts, not {components!r}."
            )
        if not isinstance(weights, (list, tuple)):
            array = as_expr(weights)
            weights = [array[..., k] for k in range(array.shape[-1])] if array.ndim else []
        if len(weights) != len(parts):
            raise ModelError(f"Mixture has {len(parts)} components but {len(weights)} weights.")
        self._assemble([PROBABILITY.read("Mixture", "weight", w) for w in weights], parts)
        whole = sums_to_one(sum(self.weights, ZERO))
        if whole.is_constant and not whole.attr.all():
            raise ModelError("Mixture's weights must add up to 1.")

    def _assemble(self, weights: list[Expr], components: list[Distribution]) -> None:
        self.weights, self.components = weights, components
        self.parameters = {f"weights[{k}]": weight for k, weight in enumerate(weights)}
        for k, component in enumerate(components):
            self.parameters |= {f"{name}[{k}]": x for name, x in component.parameters.items()}
        self.shape = common_shape(*(x.shape for x in [*weights, *components]))
        self.coarsened = any(component.coarsened for component in components)

    @property
    def support(self) -> Support:
        supports = [component.support for component in self.components]

        def widest(op: str, limits: list[Expr | None]) -> Expr | None:
            known = [limit for limit in limits if limit is not None]
            if len(known) < len(limits):
                return None
            return reduce(lambda a, b: ops.apply(op, a, b), known)

        lower = widest("minimum", [s.lower for s in supports])
        return Support(lower, widest("maximum", [s.upper for s in supports]), supports[0].kind)

    def objections(self, data: Floats) -> Iterator[Objection]:
        refused = np.ones(data.shape, bool)
        for component in self.components:
            flags = (flags for flags, _ in component.objections(data))
            refused &= reduce(np.logical_or, flags, np.zeros(data.shape, bool))
        yield refused, f"No component of {self} allows that value."

    def moments(self) -> tuple[Expr, Expr] | None:
        each = [m for component in self.components if (m := component.moments()) is not None]
        if len(each) < len(self.components):
            return None
        pairs = list(zip(self.weights, each, strict=True))
        mean = sum((times(w, m) for w, (m, _) in pairs), ZERO)
        return mean, sum((times(w, v + (m - mean) ** 2) for w, (m, v) in pairs), ZERO)

    def select(self, pick: Callable[[Expr], Expr]) -> Self:
        chosen = copy.copy(self)
        chosen._assemble(list(map(pick, self.weights)), [c.select(pick) for c in self.components])
        return chosen

    def _valid(self, *, for_density: bool = False) -> Expr:
        return all_of(sums_to_one(sum(self.weights, ZERO)))

    def _mixed(self, term: Callable[[Distribution], Expr]) -> Expr:
        pairs = zip(self.weights, self.components, strict=True)
        return reduce(ops.logaddexp, (ops.log(w) + term(component) for w, component in pairs))

    def _log_density(self, x: Expr) -> Expr:
        return self._mixed(lambda component: component.log_density(x))

    def _log_cdf(self, x: Expr) -> Expr:
        return self._mixed(lambda component: component.log_cdf(x))

    def _log_sf(self, x: Expr) -> Expr:
        return self._mixed(lambda component: component.log_sf(x))

    def sample(self, value: Evaluator, size: Shape, rng: Generator) -> Floats:
        left, result = rng.random(size), np.empty(size)
        for weight, component in zip(self.weights, self.components, strict=True):
            np.copyto(result, component.sample(value, size, rng), where=left >= 0)
            left -= drawn(value, weight, size)
        return result

    def __repr__(self) -> str:
        return f"Mixture({self.weights}, {self.components})"
