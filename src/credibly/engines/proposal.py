"""A proposal for importance sampling: a normal, given heavy tails and skew by smooth maps.

Being a smooth image of the standard normal, it keeps the evenness of quasi-random points.
"""

import math
from dataclasses import dataclass

import numpy as np

from credibly._types import Floats, Ints

# The tails' weight, as the excess spread of log radius over the normal's. The least costs about
# a twentieth of the effective size when the posterior is normal.
LEAST_TAIL, _MOST_TAIL = 0.25, 1.5
_MOST_SKEW = 0.6
_SKEWNESS_PER_SKEW = 2.0  # of a skewed standard normal, to first order


@dataclass(frozen=True, eq=False)
class Proposal:
    """position = centre + scale * skewed(shift + factor @ stretched(z)), for standard normal z."""

    centre: Floats
    scale: Floats
    skew: Floats
    shift: Floats
    factor: Floats
    tail: float = LEAST_TAIL

    @classmethod
    def around(cls, position: Floats, frame: Floats) -> "Proposal":
        scale = np.linalg.norm(frame, axis=1, keepdims=True)
        return cls(position[:, None], scale, 0 * scale, 0 * scale, frame / scale)

    def transport(self, z: Floats) -> tuple[Floats, Floats]:
        """Positions, and the proposal's log density there."""
        dimension = len(z)
        squares = np.einsum("ij,ij->j", z, z)
        # Stretching the radius by exp(rate r^2) gives a power-law tail of index 1 / (2 rate).
        rate = self.tail / (2 * dimension)
        log_stretch = rate * (squares - dimension)
        y = self.factor @ (z * np.exp(log_stretch)) + self.shift
        log_jacobian = dimension * log_stretch + np.log1p(2 * rate * squares)
        for row in np.flatnonzero(self.skew):
            root = np.sqrt(1 + y[row] ** 2)
            log_jacobian += np.log1p(self.skew[row] * y[row] / root)
            y[row] += self.skew[row] * (root - 1)
        log_volume = np.linalg.slogdet(self.factor)[1] + np.log(self.scale).sum()
        constant = log_volume + 0.5 * dimension * math.log(2 * math.pi)
        y *= self.scale
        y += self.centre
        return y, -0.5 * squares - log_jacobian - constant

    def distance(self, position: Floats) -> float:
        """How far a position lies from the middle, in sds."""
        y = _unskewed((position[:, None] - self.centre) / self.scale, self.skew) - self.shift
        return float(np.linalg.norm(np.linalg.solve(self.factor, y)))

    def cross_sections(self, coordinates: Ints, out: float, across: float) -> Floats:
        """Positions ``out`` sds along each coordinate, both ways, with steps ``across`` from there.

        Shaped (row, place, 2 * dimension - 1): the place, then a step back on each other axis,
        then a step forth.
        """
        along = self.factor[coordinates] / np.linalg.norm(self.factor[coordinates], axis=1)[:, None]
        places = self.transport(out * np.concatenate([along, -along]).T)[0]
        others = np.linalg.qr(along[:, :, None], mode="complete")[0][:, :, 1:]
        steps = np.tile((across * self.scale * self.factor @ others).transpose(1, 0, 2), (1, 2, 1))
        moves = np.concatenate([np.zeros((*places.shape, 1)), -steps, steps], axis=2)
        return np.asarray(places[:, :, None] + moves)

    def refitted(self, positions: Floats, weights: Floats) -> "Proposal":
        """The proposal that matches the moments of weighted ``positions``."""
        dimension, effective = len(positions), 1 / (weights @ weights)
        x = (positions - self.centre) / self.scale
        mean = x @ weights
        x -= mean[:, None]
        squares = x * x
        spread = np.sqrt(squares @ weights)
        skewness = (squares * x) @ weights / spread**3
        # Skew that could be noise, or that gains next to nothing, is left out.
        clear = np.abs(skewness) > max(0.2, 2 * math.sqrt(6 / effective))
        skew = (clear * np.clip(skewness / _SKEWNESS_PER_SKEW, -_MOST_SKEW, _MOST_SKEW))[:, None]
        pivot = -0.35 * skew  # where y = 0 lies, in sds from the mean
        y = _unskewed(x / spread[:, None] - pivot, skew)
        shift = (y @ weights)[:, None]
        y -= shift
        # In the last proposal's own axes the covariance is well conditioned, whatever the model.
        white = np.linalg.inv(self.factor) @ y
        covariance = (white * weights) @ white.T
        trust = effective / (effective + dimension)
        covariance = trust * covariance + (1 - trust) * np.diag(np.diag(covariance))
        root = np.linalg.cholesky(covariance)
        white = np.linalg.inv(root) @ white
        log_radius = 0.5 * np.log(np.einsum("ij,ij->j", white, white))
        outer = np.maximum(log_radius - 0.5 * math.log(dimension), 0.0)
        excess = math.sqrt(4 * dimension * (outer**2 @ weights)) - 1
        tail = min(max(LEAST_TAIL + 2 * excess, LEAST_TAIL), _MOST_TAIL)
        centre = self.centre + self.scale * (mean[:, None] + spread[:, None] * pivot)
        return Proposal(centre, self.scale * spread[:, None], skew, shift, self.factor @ root, tail)


def _unskewed(y: Floats, skew: Floats) -> Floats:
    """Undo the skew, in place."""
    for row in np.flatnonzero(skew):
        a, b = skew[row], y[row] + skew[row]
        y[row] = (b - a * np.sqrt(b * b + 1 - a * a)) / (1 - a * a)
    return y
