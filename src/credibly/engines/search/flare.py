"""Straightening the funnel that an unknown scale makes.

With few data, a location is as much wider as the scale is larger. Measuring it in units that grow
with the scale leaves a nearly round posterior, which a small grid or one ellipse can cover.
"""

from dataclasses import dataclass

import numpy as np

from credibly._types import Floats, Ints
from credibly.engines.search.newton import Mode, local_shape
from credibly.model.likelihood import triangular_factor
from credibly.model.target import Target

# The sd of a log scale, times the root of the number of locations, below which no funnel shows.
_NOTICEABLE = 0.2
_MOST_SCALES = 8
_STEP = 0.02
_LEAST_POWER = 0.2


@dataclass(frozen=True, eq=False)
class Straightened:
    """A target whose ``locations`` are stretched about ``centre`` by powers of its ``scales``."""

    target: Target
    centre: Floats
    locations: Ints
    scales: Ints
    powers: Floats
    """A row for each location and a column for each scale."""

    @classmethod
    def of(cls, target: Target, modes: list[Mode]) -> tuple["Straightened", list[Mode]]:
        """The straightened target, and its modes."""
        mode, none = modes[0], np.zeros(0, np.int64)
        unchanged = cls(target, mode.position[:, None], none, none, np.zeros((0, 0))), modes
        locations = np.flatnonzero(~target.bounded)
        loose = target.bounded & (mode.spread * np.sqrt(len(locations)) > _NOTICEABLE)
        if len(modes) > 1 or not mode.regular or not loose.any():
            return unchanged
        scales = np.flatnonzero(loose & target.scales)[:_MOST_SCALES]
        powers = _powers(target, mode, locations, scales) if scales.size else None
        if powers is None or not powers.any():
            return unchanged
        # The stretch's Jacobian tilts the density, which moves its peak.
        moved = mode.position + mode.frame @ (mode.frame[scales].T @ powers.sum(axis=0))
        straightened = cls(target, mode.position[:, None], locations, scales, powers)
        return straightened, [Mode(moved, mode.frame, mode.height, True)]

    def _positions(self, v: Floats) -> tuple[Floats, Floats | float]:
        if not self.scales.size:
            return v, 0.0
        log_stretch = self.powers @ (v[self.scales] - self.centre[self.scales])
        x, middle = v.copy(), self.centre[self.locations]
        x[self.locations] = middle + np.exp(log_stretch) * (v[self.locations] - middle)
        return x, log_stretch.sum(axis=0)

    @np.errstate(all="ignore")
    def density(self, v: Floats) -> Floats:
        positions, log_jacobian = self._positions(v)
        return np.fmax(self.target.density(positions) + log_jacobian, -np.inf)

    @np.errstate(all="ignore")
    def constrain(self, v: Floats) -> Floats:
        return self.target.constrain(self._positions(v)[0])


def _powers(target: Target, mode: Mode, locations: Ints, scales: Ints) -> Floats | None:
    """How each location's width grows with each scale, from the curvature at two of its values."""
    frame = np.zeros((target.dimension, len(locations)))
    frame[locations] = triangular_factor(mode.frame[locations].T).T
    # Upwards, where the funnel's mouth and so the trouble lie.
    rise = 2 * mode.spread[scales]
    places = np.tile(mode.position, (len(scales) + 1, 1))
    places[np.arange(len(scales)) + 1, scales] += rise
    curvature = local_shape(target.density, places, np.tile(frame, (len(places), 1, 1)), _STEP)[2]
    if not (np.isfinite(curvature).all() and (np.linalg.eigvalsh(curvature) > 1e-9).all()):
        return None
    variances = np.einsum(
        "ij,kjl,il->ik", frame[locations], np.linalg.inv(curvature), frame[locations]
    )
    powers = np.minimum(0.5 * np.log(variances[:, 1:] / variances[:, :1]) / rise, 1.0)
    return np.where(powers > _LEAST_POWER, powers, 0.0)
