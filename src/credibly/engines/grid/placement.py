"""Placing a lattice on a posterior, and refining it until its sums agree."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from credibly._types import Floats
from credibly.engines.grid.lattice import Lattice, mesh
from credibly.engines.search import Mode
from credibly.engines.search.flare import Straightened
from credibly.model.likelihood import triangular_factor
from credibly.posterior.cloud import normalise

# Nodes are evenly spaced out to about this many sds and geometrically beyond, so that a few dozen
# reach from the peak to a power-law tail.
_KNEE = 2.0
# Spacing of the first lattice by dimension. In one, nodes cost next to nothing.
FIRST_STEP = (0.05, 0.25, 0.38)
_SURVEY_STEP, _SURVEY_REACH = 1.0, 6
_FURTHEST = 90.0  # 1e19 sds
# What the outermost nodes on one side may hold, by dimension: enough for a tail of 1e-6 where nodes
# are cheap. In three, such a tail takes quasi-random points anyway.
_EDGE_MASS = (1e-9, 1e-9, 2e-8)


@dataclass(frozen=True, eq=False)
class Frame:
    """The map from lattice coordinates to positions: stretch by sinh, then rotate and scale."""

    target: Straightened
    centre: Floats
    factor: Floats

    @classmethod
    def around(cls, target: Straightened, modes: Sequence[Mode]) -> tuple["Frame", Floats]:
        """The frame, and the width of the narrowest mode along each of its axes."""
        peaks = np.column_stack([mode.position for mode in modes])
        centre = peaks[:, 0] + (peaks - peaks[:, :1]).mean(axis=1)
        columns = [m.frame for m in modes] + [peaks - centre[:, None]]
        # A triangular factor by QR, since squaring it into a covariance could lose it.
        factor = triangular_factor(np.concatenate(columns, axis=1).T).T / math.sqrt(len(modes))
        factor *= np.sign(np.diag(factor))
        if len(modes) == 1:
            return cls(target, centre, factor), np.ones(len(centre))
        widths = [1 / np.linalg.norm(np.linalg.solve(m.frame, factor), axis=0) for m in modes]
        return cls(target, centre, factor), np.minimum(np.min(widths, axis=0), 1.0)

    def positions(self, u: Floats) -> Floats:
        return np.asarray(self.centre[:, None] + self.factor @ (_KNEE * np.sinh(u / _KNEE)))

    def points(self, u: Floats) -> Floats:
        return self.target.constrain(self.positions(u))

    def log_density(self, u: Floats) -> Floats:
        """The log density of lattice coordinates, but for the constant ``log_scale``."""
        return np.asarray(
            self.target.density(self.positions(u)) + np.log(np.cosh(u / _KNEE).prod(0))
        )

    @property
    def log_scale(self) -> float:
        return float(np.log(np.diag(self.factor)).sum())

    def lattice(self, box: Floats, steps: Floats) -> Lattice | None:
        """The lattice over ``box``, a row of limits for each axis; None if it meets no mass."""
        axes = [
            step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)
            for (low, high), step in zip(box.tolist(), steps.tolist(), strict=True)
        ]
        log_density = self.log_density(mesh(axes))
        if log_density.max() == -np.inf:
            return None
        weights, log_sum = normalise(log_density)
        log_total = log_sum + self.log_scale + float(np.log(steps).sum())
        return Lattice(axes, weights.reshape([len(a) for a in axes]), self.points, log_total)


def node_count(box: Floats, steps: Floats) -> float:
    return float(((box[:, 1] - box[:, 0]) / steps + 2).prod())


def marginals(lattice: Lattice) -> list[Floats]:
    every = set(range(lattice.weights.ndim))
    return [lattice.weights.sum(axis=tuple(every - {a})) for a in sorted(every)]


def first_box(frame: Frame, several_modes: bool) -> Floats:
    """Limits from a coarse look, which saves widening a fine lattice again and again."""
    dimension = len(frame.centre)
    box = np.tile([-1.0 * _SURVEY_REACH, _SURVEY_REACH], (dimension, 1))
    coarse = None if several_modes else frame.lattice(box, np.full(dimension, _SURVEY_STEP))
    return box if coarse is None else fitted_box(coarse)[0]


def fitted_box(lattice: Lattice) -> tuple[Floats, bool]:
    """Limits that leave out next to nothing, and whether the lattice already reaches them."""
    edge_mass = _EDGE_MASS[len(lattice.axes) - 1]
    box, reached = np.empty((len(lattice.axes), 2)), True
    for a, (axis, masses) in enumerate(zip(lattice.axes, marginals(lattice), strict=True)):
        step = float(axis[1] - axis[0])
        for side, direction in enumerate((1, -1)):
            inward = masses[::direction]
            first = int(np.argmax(inward > edge_mass))
            # Log mass is taken as linear, which errs wide for tails as light as the normal's.
            inner, outer = inward[[first, first - 1] if first else [1, 0]].tolist()
            rate = math.log(max(inner, 1e-300) / max(outer, 1e-300))
            further = math.log(inward[first] / edge_mass) / max(rate, 1e-3)
            if first:
                nodes = min(further + 0.4, 1.0)
            else:
                reached, nodes = False, min(further + 1, len(axis) / 2)
            box[a, side] = axis[::direction][first] - direction * step * nodes
    return np.clip(box, -_FURTHEST, _FURTHEST), reached


def unbounded(lattice: Lattice) -> bool:
    """Whether mass is still found as far out as a lattice may go."""
    return any(
        abs(axis[end]) >= _FURTHEST and masses[end] > _EDGE_MASS[-1]
        for axis, masses in zip(lattice.axes, marginals(lattice), strict=True)
        for end in (0, -1)
    )
