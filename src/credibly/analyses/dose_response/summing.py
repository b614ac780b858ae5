"""A parameter that is summed out on evenly spaced nodes, so that the grid keeps two dimensions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from credibly._types import Floats, Ints

SPACING = 1.2
"""Between nodes, in the least sd that the data could give the parameter.

The relative error of the sum is then about 2 exp(-2 pi^2 / spacing^2), which is 2e-6.
"""
DEPTH = 20.0
"""Nodes are needed while the log density may be within this of its peak."""
_FINE = 32  # points between nodes, for quantiles
_STENCIL = 4  # cubic interpolation


def summed(terms: Any) -> tuple[Any, Any]:
    """An expression's log(sum(exp(terms))), and each node's share of that sum."""
    top = terms
    while top.size > 1:
        half = (top.size + 1) // 2
        top = np.maximum(top[:half], top[-half:])
    shift = np.floor(top[0])  # keeps the sum in range, and the floor spares it a derivative
    weights = np.exp(terms - shift)
    return np.log(weights.sum()) + shift, weights / weights.sum()


def draw_nodes(weights: Floats, rng: "np.random.Generator") -> Ints:
    """One node for each row of weights."""
    running = weights.cumsum(axis=1)
    return np.asarray((running < rng.random((len(running), 1)) * running[:, -1:]).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Interpolated:
    """The posterior of the parameter, from its `masses` at the nodes and their `errors`."""

    nodes: Floats
    masses: Floats
    errors: Floats
    known: Callable[[Floats], Floats] = np.zeros_like
    """A part of the log density that has a formula. Only the rest need be smooth."""

    def quantile(self, q: Any) -> Floats:
        return np.asarray(np.interp(q, *self._tables[0]))

    def error(self, q: Any) -> Floats:
        """What every other node alone would change, and what the masses' own errors could."""
        value, doubt = self.quantile(q), self.errors.sum() * np.sqrt(q * (1 - q))
        halving = np.abs(np.interp(q, *self._tables[1]) - value)
        return np.asarray(halving + self.quantile(q + doubt) - value)

    def cdf(self, x: float) -> float:
        return float(np.interp(x, *self._tables[0][::-1]))

    @cached_property
    def _tables(self) -> list[tuple[Floats, Floats]]:
        """The CDF and its places, from all the masses and from every other one."""
        nodes, step = self.nodes, self.nodes[1] - self.nodes[0]
        edges = nodes[0] + step * (np.arange(_FINE * len(nodes) + 1) / _FINE - 0.5)
        fine = (edges[1:] + edges[:-1]) / 2
        # The floor is far below any mass that matters, yet too near for a cubic to overshoot it.
        rest = np.log(np.maximum(self.masses, np.exp(-2 * DEPTH))) - self.known(nodes)
        tables = []
        for every in (1, 2):
            places = (fine - nodes[0]) / (every * step)
            log_density = self.known(fine) + _cubic(rest[::every], places)
            cdf = np.append(0.0, np.exp(log_density - log_density.max()).cumsum())
            tables.append((cdf / cdf[-1], edges))
        return tables


def _cubic(values: Floats, places: Floats) -> Floats:
    """Local polynomials through `values`, which stand at places 0, 1, 2 and so on."""
    size = min(_STENCIL, len(values))
    first = np.clip(np.floor(places).astype(int) - 1, 0, len(values) - size)
    to_polynomial = np.linalg.inv(np.vander(np.arange(size)))
    coefficients = values[first[:, None] + np.arange(size)] @ to_polynomial.T
    return np.asarray((coefficients * np.vander(places - first, size)).sum(axis=1))
