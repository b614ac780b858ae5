"""Looking for other modes."""

import numpy as np

from credibly._types import Floats
from credibly.engines.search.newton import Mode, climb
from credibly.engines.search.starts import Hints
from credibly.expr.traversal import inputs_of
from credibly.model.likelihood import is_generalised_linear
from credibly.model.target import Target

_STARTS, _WIDE_STARTS = 32, 256
# Places on the line from a start to a mode at which a valley is looked for.
_STATIONS = np.array([0.0, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 1.0])
_VALLEY = 0.1  # in log density; shallower dips are rounding or of no consequence
_CLIMBS, _WIDE_CLIMBS = 6, 32
_ROUNDS = 4
# Modes with less than about a millionth of the mass are below every engine's accuracy.
_NEGLIGIBLE = 15.0
# Up to this many coordinates, lines and the grid between them cover the space well.
_COVERED = 3


def all_modes(target: Target, first: Mode, found: Hints, scale: Floats) -> list[Mode]:
    """The modes that hold any mass, the heaviest first.

    A start that is cut off from every known mode by a valley is climbed from. In a nonlinear model
    of many parameters, where a valley is easily missed, a few others are too. Finding a second mode
    widens the search until it finds no more.
    """
    rng = np.random.default_rng(0)  # the modes are part of the model, not of a run's luck
    modes = [first]
    blind = target.dimension > _COVERED and not is_generalised_linear(
        target.definition, scaled_effects=True
    )
    count, climbs = _STARTS, _CLIMBS
    for _ in range(_ROUNDS):
        starts = _dispersed(target, modes[0], found, count, rng)
        heights, apart = _valleys(target, starts, modes[:_CLIMBS])
        order = np.lexsort((-heights, ~apart))
        chosen = order[(np.isfinite(heights) & (apart | blind))[order]][:climbs]
        if not chosen.size:
            break
        known = len(modes)
        for mode in climb(target.density, starts[:, chosen], np.diag(scale), known=first):
            if (mode.regular or not first.regular) and _is_new(target, mode, modes):
                modes.append(
                    mode if mode.regular else Mode(mode.position, first.frame, mode.height, False)
                )
        modes.sort(key=lambda mode: -mode.log_mass)
        if len(modes) == known:
            break
        count, climbs = _WIDE_STARTS, _WIDE_CLIMBS
    return [mode for mode in modes if mode.log_mass > modes[0].log_mass - _NEGLIGIBLE]


@np.errstate(all="ignore")
def _dispersed(
    target: Target, mode: Mode, found: Hints, count: int, rng: "np.random.Generator"
) -> Floats:
    """The mode with some parameters moved: to observed values, prior draws, or anywhere."""
    definition = target.definition
    centre = target.constrain(mode.position[:, None])
    points = np.repeat(centre, count, axis=1)
    for parameter in definition.parameters:
        node, prior = parameter.node, parameter.prior
        rows = points[definition.rows[node]]
        kind = rng.integers(4, size=count)
        if node.attr.low < 0:
            rows[:, kind == 0] *= -1
        if prior.proper and not inputs_of(*prior.parameters.values()):
            drawn = definition.simulate(prior, node.shape, points, rng).reshape(count, -1).T
            np.copyto(rows, drawn, where=(kind == 1) | (kind == 2))
        if node in found.data and len(found.data[node]) > 1:
            np.copyto(rows, rng.choice(found.data[node], rows.shape), where=kind >= 2)
        if parameter.ordered:
            rows.sort(axis=0)
    positions = target.unconstrain(points)
    noise = mode.frame @ rng.standard_normal((mode.frame.shape[1], count))
    anywhere = mode.position[:, None] + noise * np.geomspace(3, 300, count)
    unmoved = (points == centre).all(axis=0) | (np.arange(count) % 4 == 3)
    return np.where(np.isfinite(positions) & ~unmoved, positions, anywhere)


@np.errstate(invalid="ignore")
def _valleys(
    target: Target, starts: Floats, modes: list[Mode]
) -> tuple[Floats, "np.typing.NDArray[np.bool_]"]:
    """Each start's height, and whether the straight line to each mode dips on its way."""
    peaks = np.stack([mode.position for mode in modes], axis=1)
    lines = starts[:, :, None, None] + (peaks[:, None] - starts[..., None])[..., None] * _STATIONS
    heights = target.density(lines.reshape(len(starts), -1)).reshape(lines.shape[1:])
    rim = np.minimum(np.maximum.accumulate(heights, axis=2), heights[..., -1:])
    dips = np.asarray((heights < rim - _VALLEY - 1e-9 * np.abs(rim)).any(axis=2))
    return heights[:, 0, 0], np.asarray(dips.all(axis=1))


def _is_new(target: Target, mode: Mode, known: list[Mode]) -> bool:
    if not np.isfinite(mode.height):
        return False
    if any(other.distances(mode.position[:, None])[0] < 0.3 for other in known):
        return False
    return bool(_valleys(target, mode.position[:, None], known)[1][0])
