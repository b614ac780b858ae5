"""The metric, as a linear map from coordinates in which the posterior is nearly round."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credibly._types import Floats
from credibly.posterior.convergence.compiling import vectorised

BLOCK = 4  # Directions applied in one pass over a vector.


@dataclass(frozen=True)
class Metric:
    """The map ``diag(scales) (I + U' diag(stretches - 1) U)``, where U is ``directions``.

    The rows of U are orthonormal. With none the metric is diagonal, and with all it is dense.
    """

    scales: Floats
    directions: Floats
    stretches: Floats

    @classmethod
    def diagonal(cls, scales: Floats) -> "Metric":
        """The metric that rescales each coordinate alone."""
        return cls(scales, np.empty((0, scales.size)), np.empty(0))

    @property
    def rank(self) -> int:
        """The number of stretched directions."""
        return len(self.stretches)

    @property
    def name(self) -> str:
        """One of "diagonal", "low-rank" and "dense"."""
        return {0: "diagonal", self.scales.size: "dense"}.get(self.rank, "low-rank")

    @property
    def sds(self) -> Floats:
        """The marginal sds that the metric implies."""
        sds: Floats = self.scales * np.sqrt(1 + (self.stretches**2 - 1) @ self.directions**2)
        return sds

    @cached_property
    def packed(self) -> Floats:
        """The directions in whole blocks, each followed by its stretch less one."""
        packed = np.zeros((-(-self.rank // BLOCK) * BLOCK, self.scales.size + 1))
        packed[: self.rank, :-1] = self.directions
        packed[: self.rank, -1] = self.stretches - 1
        return packed

    def whiten(self, offsets: Floats, gradients: Floats) -> tuple[Floats, Floats]:
        """Rows of displacements and of gradients, in the round coordinates."""
        offsets, gradients = offsets / self.scales, gradients * self.scales
        if self.rank:
            offsets += (offsets @ self.directions.T * (1 / self.stretches - 1)) @ self.directions
            gradients += (gradients @ self.directions.T * (self.stretches - 1)) @ self.directions
        return offsets, gradients


@vectorised
def stretch(packed: Floats, vector: Floats) -> None:
    """Apply ``I + U' diag(stretches - 1) U`` in place."""
    size = vector.size
    for block in range(len(packed) // BLOCK):
        row = BLOCK * block
        u0, u1, u2, u3 = packed[row], packed[row + 1], packed[row + 2], packed[row + 3]
        a0 = a1 = a2 = a3 = 0.0
        for i in range(size):
            a0 += u0[i] * vector[i]
            a1 += u1[i] * vector[i]
            a2 += u2[i] * vector[i]
            a3 += u3[i] * vector[i]
        a0, a1, a2, a3 = a0 * u0[size], a1 * u1[size], a2 * u2[size], a3 * u3[size]
        for i in range(size):
            vector[i] += a0 * u0[i] + a1 * u1[i] + a2 * u2[i] + a3 * u3[i]
