"""A lattice of weighted nodes, and the error of a sum over it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credibly._types import Bools, Floats, Ints
from credibly.posterior.cloud import Cloud
from credibly.posterior.moments import FAR_TAIL

MAX_DIMENSION = 3
# Beyond the outermost nodes lies up to this many times what they hold: a power-law tail falls by
# a tenth or more from node to node.
_BEYOND_EDGE = 10.0
_NEGLIGIBLE_WEIGHT = 1e-16


def mesh(axes: Sequence[Floats]) -> Floats:
    """Every combination of the axes' values, one a column, the last axis changing fastest."""
    nodes = np.empty((len(axes), *map(len, axes)))
    for i, axis in enumerate(axes):
        nodes[i] = axis.reshape(-1, *[1] * (len(axes) - 1 - i))
    return nodes.reshape(len(axes), -1)


def alternating(shape: Sequence[int]) -> Floats:
    """For each axis, +1 on its even nodes and -1 on its odd ones."""
    return mesh([1.0 - 2 * (np.arange(n) % 2) for n in shape])


@dataclass(frozen=True, eq=False)
class Halving:
    """The error of the trapezoid rule: what dropping every other node of an axis would change.

    For a smooth integrand that is far more than the real error, which falls exponentially.
    """

    signs: Floats
    edge: Floats

    def error(self, influence: Floats) -> Floats:
        halving = np.abs(influence @ self.signs.T).sum(axis=1)
        return np.asarray(halving + _BEYOND_EDGE * (np.abs(influence) @ self.edge))


@dataclass(frozen=True, eq=False)
class Lattice:
    """Nodes equally spaced along ``axes``, which ``to_points`` maps to the parameters' scales."""

    axes: Sequence[Floats]
    weights: Floats
    """Shaped as the lattice, and summing to 1."""
    to_points: Callable[[Floats], Floats]
    log_total: float
    """The log of the integral."""

    @cached_property
    def points(self) -> Floats:
        return self.to_points(mesh(self.axes))

    @cached_property
    def halving(self) -> Halving:
        edge = np.ones(self.weights.shape)
        edge[(slice(1, -1),) * edge.ndim] = 0.0
        return Halving(alternating(edge.shape), edge.ravel())

    @cached_property
    def kept(self) -> Ints:
        """The nodes that hold any weight."""
        return np.flatnonzero(self.weights > _NEGLIGIBLE_WEIGHT)

    @cached_property
    def cloud(self) -> Cloud:
        kept = self.kept
        noise = Halving(self.halving.signs[:, kept], self.halving.edge[kept])
        return Cloud(self.points[:, kept], self.weights.ravel()[kept], noise)

    @cached_property
    def far_tail(self) -> Bools:
        """Which of the cloud's nodes are the lightest, that hold ``FAR_TAIL`` between them."""
        rising = np.sort(self.cloud.weights)
        return np.asarray(self.cloud.weights < rising[np.searchsorted(rising.cumsum(), FAR_TAIL)])

    @cached_property
    def beyond(self) -> float:
        """A bound on the probability outside the lattice."""
        return _BEYOND_EDGE * float(self.halving.edge @ self.weights.ravel())

    def draw(self, count: int, rng: "np.random.Generator", sloped: bool) -> Floats:
        """Cells by inverse CDF, then a jitter within each, in the axes' own coordinates.

        A level jitter widens the distribution by a twelfth of a squared step. With ``sloped`` it
        follows the density's slope instead, which removes that.
        """
        weights = self.weights
        padded = np.pad(weights, 1)
        inner = (slice(1, -1),) * weights.ndim
        sides = [[np.roll(padded, s, a)[inner] for s in (1, -1)] for a in range(weights.ndim)]
        masses = weights
        if sloped:  # a cell's mass, rather than the density at its centre
            curved = weights + sum(low - 2 * weights + high for low, high in sides) / 24
            masses = np.minimum(curved, 2 * weights)
        cumulative = masses.cumsum()
        cells = np.searchsorted(cumulative, rng.random(count) * cumulative[-1], side="right")
        index = np.unravel_index(cells, weights.shape)
        result = np.empty((weights.ndim, count))
        for a, (axis, (low, high)) in enumerate(zip(self.axes, sides, strict=True)):
            u = rng.random(count)
            slope = sloped * np.clip((high[index] - low[index]) / (2 * masses[index]), -2, 2)
            start = 1 - slope / 2
            jitter = 2 * u / (start + np.sqrt(start * start + 2 * slope * u) + 1e-300) - 0.5
            result[a] = axis[index[a]] + jitter * (axis[1] - axis[0])
        return result
