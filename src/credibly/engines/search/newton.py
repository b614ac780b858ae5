"""Newton's method from several starts at once, indifferent to offset and scale.

Each climber carries a frame, whose columns are its current guess at one standard deviation along
independent directions. Curvature is measured in that frame, and corrects it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credibly._types import Bools, Floats
from credibly.model.target import Density

_ITERATIONS = 150
# Multiples of the Newton step, all tried in one batch. Long ones cross exponential slopes.
_MULTIPLES = np.array([1, 0.5, 2, 0.2, 5, 0.05, 25, 0.01, 1e-3, 1e-5, 1e-8])
# A frame grows at most a hundredfold an iteration, where there is no curvature to go by.
_LEAST_CURVATURE = 1e-4
# Differences are trusted if the frame that they were taken in was right within this factor.
_FRAME_SLACK = 20.0
# Iterations without gain before a climber stops: enough for its frame to change by 1e10.
_PATIENCE = 5
_HOME = 3.0  # sds from a known mode, within which any engine would cover another
_LADDER = 4.0 ** np.arange(-22, 23)


@dataclass(frozen=True, eq=False)
class Mode:
    """Where a climb ended. If ``regular``, ``frame @ frame.T`` is the inverse curvature there."""

    position: Floats
    frame: Floats
    height: float
    regular: bool

    @cached_property
    def spread(self) -> Floats:
        return np.asarray(np.sqrt((self.frame * self.frame).sum(axis=1)))

    @property
    def log_volume(self) -> float:
        used = self.frame[self.frame.any(axis=1)]
        square = used.shape[0] == used.shape[1]
        return float(np.linalg.slogdet(used)[1]) if square else 0.0

    @cached_property
    def _whitener(self) -> Floats:
        return np.linalg.inv(self.frame / self.spread[:, None]) / self.spread

    def distances(self, positions: Floats) -> Floats:
        """How many sds away each column is."""
        return np.asarray(
            np.linalg.norm(self._whitener @ (positions - self.position[:, None]), axis=0)
        )

    @property
    def log_mass(self) -> float:
        """By the normal approximation, but for a factor that depends on the dimension alone."""
        return self.height + self.log_volume


@np.errstate(all="ignore")
def climb(
    density: Density,
    starts: Floats,
    frame: Floats,
    tolerance: float = 1e-3,
    step: float = 0.02,
    known: Mode | None = None,
) -> list[Mode]:
    """Climb from each column of ``starts``, within the span of ``frame``'s columns.

    ``tolerance`` is on the squared distance from the peak, and ``step`` is the step of the
    differences, both in standard deviations. Once a mode is ``known`` the climb only scouts for
    others: it takes one-sided differences, and a climber that comes close to that mode ends there.
    """
    x = starts.T.copy()
    frames = np.tile(frame, (len(x), 1, 1))
    idle = np.zeros(len(x))
    climbers = np.arange(len(x))
    found: dict[int, Mode] = {}
    for iteration in range(_ITERATIONS):
        height, slope, curvature = local_shape(density, x, frames, step, known is None)
        change, regular, saddle = _whitening(curvature)
        slope = (slope[:, None, :] @ change)[:, 0]
        frames = frames @ change
        flat = (slope * slope).sum(axis=1) < tolerance
        regular &= np.isfinite(height)
        done = (flat & regular) | (idle >= _PATIENCE) | (iteration == _ITERATIONS - 1)
        done |= ~np.isfinite(frames).all(axis=(1, 2))
        for i in np.flatnonzero(done):
            # Rounding in the density can hide the last gain, so near enough counts.
            near = slope[i] @ slope[i] < max(tolerance, 0.01)
            found[climbers[i]] = Mode(x[i], frames[i], float(height[i]), bool(regular[i] and near))
        if known is not None:
            home = ~done & (known.distances(x.T) < _HOME)
            found.update(dict.fromkeys(climbers[home].tolist(), known))
            done |= home
        if done.all():
            break
        slope[:, 0] += flat & saddle  # the first column is the direction of negative curvature
        if done.any():
            x, frames, height, slope, idle, climbers = (
                array[~done] for array in (x, frames, height, slope, idle, climbers)
            )
        trials = x[:, None, :] + _MULTIPLES[:, None] * (frames @ slope[:, :, None])[:, None, :, 0]
        heights = density(trials.reshape(-1, x.shape[1]).T).reshape(len(x), -1)
        gain = heights.max(axis=1) - height
        x = np.where((gain > 0)[:, None], trials[np.arange(len(x)), heights.argmax(axis=1)], x)
        idle = np.where(gain > 0.01 * tolerance, 0, idle + 1)
    return [found[i] for i in range(starts.shape[1])]


def local_shape(
    density: Density, x: Floats, frames: Floats, step: float, central: bool = True
) -> tuple[Floats, Floats, Floats]:
    """Height, slope and minus the Hessian, in each climber's frame."""
    count, dimension, rank = frames.shape
    moves = step * frames.transpose(0, 2, 1)
    sides = [moves, -moves] if central else [moves]
    stencil = x[:, None, :] + np.concatenate([np.zeros((count, 1, dimension)), *sides], axis=1)
    heights, gradients = density.with_gradient(stencil.reshape(-1, dimension).T)
    heights = heights.reshape(count, -1)
    slopes = gradients.T.reshape(count, -1, dimension) @ frames
    usable = np.isfinite(heights + slopes.sum(axis=2))
    blocked = None
    if not usable.all():
        # Beside a cliff, one side gives the difference; with neither, the frame is far too wide.
        slopes[~usable[:, 0], 0] = 0.0
        slopes = np.where(usable[:, :, None], slopes, slopes[:, :1])
        blocked = ~usable[:, 1:].reshape(count, len(sides), rank).any(axis=1)
    behind = slopes[:, rank + 1 :] if central else slopes[:, :1]
    curvature = (behind - slopes[:, 1 : rank + 1]) / (2 * len(sides) * step)
    curvature += curvature.transpose(0, 2, 1)
    if blocked is not None:
        curvature[:, np.arange(rank), np.arange(rank)] += blocked / _LEAST_CURVATURE**2
    return heights[:, 0], slopes[:, 0], curvature


def _whitening(curvature: Floats) -> tuple[Floats, Bools, Bools]:
    """The change of frame to unit curvature; whether it is a trusted peak's; or a saddle's."""
    diagonal = np.einsum("kii->ki", curvature)
    faint = np.abs(diagonal) < _LEAST_CURVATURE
    diagonal[faint] = _LEAST_CURVATURE
    # One wild difference may shrink the frame only so far.
    scale = np.sqrt(np.minimum(np.abs(diagonal), 1e16))
    scaled = np.clip(curvature / (scale[:, :, None] * scale[:, None, :]), -1e3, 1e3)
    scaled[np.isnan(scaled)] = 0.0
    values, vectors = np.linalg.eigh(scaled)
    sizes = np.sqrt(np.maximum(np.abs(values), _LEAST_CURVATURE))
    regular = (values[:, 0] > _LEAST_CURVATURE) & (
        np.abs(np.log(scale)) < np.log(_FRAME_SLACK)
    ).all(1)
    return vectors / (scale[:, :, None] * sizes[:, None, :]), regular, values[:, 0] < -0.01


@np.errstate(all="ignore")
def reach(density: Density, position: Floats, axes: Floats) -> Floats:
    """How many lengths of each column of ``axes`` the density stays near its value here.

    Shaped (2, columns), backwards and forwards; infinite where it never falls. It needs no
    derivative, so it serves at a kink or a cliff.
    """
    distances = np.stack([-_LADDER, _LADDER])
    probes = position[:, None, None, None] + axes[:, None, :, None] * distances[:, None, :]
    heights = density(np.column_stack([position, probes.reshape(len(position), -1)]))
    fallen = (heights[1:] < heights[0] - 1.0).reshape(2, axes.shape[1], -1)
    return np.asarray(np.where(fallen.any(axis=2), _LADDER[fallen.argmax(axis=2)] / 2, np.inf))
