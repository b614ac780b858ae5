"""The metric, as a linear map from coordinates in which the posterior is nearly round."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credibly._types import Floats
from credibly.backends.jit import compiled
from credibly.engines.hmc.lanes import LANES, load, padded_rows, spread, store, total

SCALES = 0  # The row of `Metric.packed` that holds them.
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
        """The scales, then whole blocks of directions that each end in their stretch less one."""
        size = self.scales.size
        packed = padded_rows(1 + -(-self.rank // BLOCK) * BLOCK, size + LANES)
        packed[SCALES, :size] = self.scales
        packed[1 : 1 + self.rank, :size] = self.directions
        packed[1 : 1 + self.rank, -1] = self.stretches - 1
        return packed

    def whiten(self, offsets: Floats, gradients: Floats) -> tuple[Floats, Floats]:
        """Rows of displacements and of gradients, in the round coordinates."""
        offsets, gradients = offsets / self.scales, gradients * self.scales
        if self.rank:
            offsets += (offsets @ self.directions.T * (1 / self.stretches - 1)) @ self.directions
            gradients += (gradients @ self.directions.T * (self.stretches - 1)) @ self.directions
        return offsets, gradients


@compiled
def stretch(packed: Floats, work: Floats, row: int) -> None:
    """Apply ``I + U' diag(stretches - 1) U`` to a row of ``work``, in place."""
    width = work.shape[1]
    for u in range(1, len(packed), BLOCK):
        a = b = c = d = spread(0.0)
        for i in range(0, width, LANES):
            vector = load(work, row, i)
            a, b = a + vector * load(packed, u, i), b + vector * load(packed, u + 1, i)
            c, d = c + vector * load(packed, u + 2, i), d + vector * load(packed, u + 3, i)
        a, b = spread(total(a) * packed[u, -1]), spread(total(b) * packed[u + 1, -1])
        c, d = spread(total(c) * packed[u + 2, -1]), spread(total(d) * packed[u + 3, -1])
        for i in range(0, width, LANES):
            vector = load(work, row, i) + a * load(packed, u, i) + b * load(packed, u + 1, i)
            store(work, row, i, vector + c * load(packed, u + 2, i) + d * load(packed, u + 3, i))
