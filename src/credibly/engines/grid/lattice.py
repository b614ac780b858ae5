"""A lattice of weighted nodes, and the error of a sum over it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from credibly._types import Floats, Ints, Shape
from credibly.posterior.cloud import Cloud

MAX_DIMENSION = 3
# Beyond the outermost nodes lies up to this many times what they hold: a power-law tail falls by
# a tenth or more from node to node.
_BEYOND_EDGE = 10.0
_NEGLIGIBLE_WEIGHT = 1e-16
_MOST_KEPT = 5000  # nodes of a shape whose ripples are kept
_RIPPLE = 0.96 * math.pi


def mesh(axes: Sequence[Floats]) -> Floats:
    """Every combination of the axes' values, one a column, the last axis changing fastest."""
    nodes = np.empty((len(axes), *map(len, axes)))
    for i, axis in enumerate(axes):
        nodes[i] = axis.reshape(-1, *[1] * (len(axes) - 1 - i))
    return nodes.reshape(len(axes), -1)


@lru_cache(maxsize=64)
def _small_ripples(shape: Shape) -> Floats:
    return _ripples(shape)


def ripples(shape: Shape) -> Floats:
    """For each axis, the cosine and then the sine of a wave that almost alternates node by node.

    At exactly alternate nodes, a kink could hide by falling midway between two.
    """
    return _small_ripples(shape) if math.prod(shape) < _MOST_KEPT else _ripples(shape)


def _ripples(shape: Shape) -> Floats:
    waves = np.empty((len(shape), 2, *shape))
    for i, length in enumerate(shape):
        angles = _RIPPLE * np.arange(length).reshape(-1, *[1] * (len(shape) - 1 - i))
        waves[i, 0], waves[i, 1] = np.cos(angles), np.sin(angles)
    return waves.reshape(2 * len(shape), math.prod(shape))


def roughness(terms: Floats, waves: Floats) -> Floats:
    """For each row of terms and each axis, how much dropping every other node could change the sum.

    For a smooth integrand that is far more than the real error, which falls exponentially.
    """
    parts = terms @ waves.T
    return np.hypot(parts[:, ::2], parts[:, 1::2])


@dataclass(frozen=True, eq=False)
class Halving:
    """The error of the trapezoid rule, and of stopping at the lattice's edge."""

    waves: Floats
    edge: Floats

    def error(self, influence: Floats) -> Floats:
        halving = roughness(influence, self.waves).sum(axis=1)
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
        return Halving(ripples(edge.shape), edge.ravel())

    @cached_property
    def kept(self) -> Ints:
        """The nodes that hold any weight."""
        return np.flatnonzero(self.weights > _NEGLIGIBLE_WEIGHT)

    @cached_property
    def cloud(self) -> Cloud:
        kept = self.kept
        noise = Halving(self.halving.waves[:, kept], self.halving.edge[kept])
        return Cloud(self.points[:, kept], self.weights.ravel()[kept], noise)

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
        padded = np.zeros([length + 2 for length in weights.shape])
        inner = (slice(1, -1),) * weights.ndim
        padded[inner] = weights
        sides = [
            [padded[(*inner[:a], side, *inner[a + 1 :])] for side in (slice(-2), slice(2, None))]
            for a in range(weights.ndim)
        ]
        masses = weights
        if sloped:  # a cell's mass, rather than the density at its centre
            curved = weights + sum(low - 2 * weights + high for low, high in sides) / 24
            masses = np.minimum(curved, 2 * weights)
        cumulative = masses.cumsum()
        # Searching and gathering in order is far faster. The draws are shuffled at the end.
        marks = np.sort(rng.random(count)) * cumulative[-1]
        cells = np.searchsorted(cumulative, marks, side="right")
        index = np.unravel_index(cells, weights.shape)
        result = np.empty((weights.ndim, count))
        for a, (axis, (low, high)) in enumerate(zip(self.axes, sides, strict=True)):
            u = rng.random(count)
            slope = sloped * np.clip((high[index] - low[index]) / (2 * masses[index]), -2, 2)
            start = 1 - slope / 2
            jitter = 2 * u / (start + np.sqrt(start * start + 2 * slope * u) + 1e-300) - 0.5
            result[a] = axis[index[a]] + jitter * (axis[1] - axis[0])
        return result[:, rng.permutation(count)]
