"""Finding the posterior: its modes, their spread, and that it is proper."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from credibly._types import Bools, Floats
from credibly.engines.search.centring import (
    diagonal_curvature,
    group_level,
    non_centred,
    well_determined,
)
from credibly.engines.search.flare import Straightened
from credibly.engines.search.group_scales import group_scales, marginal_peak, misleads
from credibly.engines.search.impropriety import check_structure
from credibly.engines.search.modes import all_modes
from credibly.engines.search.newton import Mode, climb, reach
from credibly.engines.search.starts import hints, scatter_widely, start
from credibly.engines.search.tails import check_tails
from credibly.model import Definition
from credibly.model.target import Target

# Newton's method costs the cube of the dimension, and past this more than NUTS's own warm-up.
_LARGEST_CLIMB = 300
# A hierarchical model's joint mode is a poor guide, and worth only a small climb.
_LARGEST_HIERARCHICAL_CLIMB = 40
_LARGEST_MODE_SEARCH = 40
_SECOND_TRY_POINTS, _SECOND_TRY_CLIMBS = 512, 6
# A climb that changes the logarithm of a parameter by this much has run away.
_RUNAWAY = 60.0
_UNRESOLVED = 1e-11  # of the first guess at the scale


@dataclass(frozen=True, eq=False)
class Survey:
    """What is known of a posterior before any engine runs.

    Attributes
    ----------
    modes : list of Mode
        The heaviest first. Empty if the model is too large to climb as a whole.
    position, scale : arrays
        A good place to start, and a rough spread of each coordinate there.
    """

    target: Target
    modes: list[Mode]
    position: Floats
    scale: Floats

    @cached_property
    def straightened(self) -> tuple[Straightened, list[Mode]]:
        """The target with any funnel straightened, and its modes."""
        return Straightened.of(self.target, self.modes)


@np.errstate(all="ignore")
def survey(definition: Definition) -> Survey:
    """Locate the posterior, or raise ImproperPosteriorError."""
    check_structure(definition)
    found = hints(definition)
    target = Target(definition)
    position, scale = start(target, found)
    largest = _LARGEST_CLIMB
    if non_centred(target):
        largest = _LARGEST_HIERARCHICAL_CLIMB
        target, position, scale = _parameterise(target, position, scale)
    if target.dimension > largest:
        return _partial(target, position, scale)
    mode = _peak(target, position, scale)
    if misleads(target, mode, held := group_scales(target)):
        mode = marginal_peak(target, position, scale, held)
        return Survey(target, [mode], mode.position, mode.spread)
    check_tails(target, mode, np.ones(target.dimension, bool), mode.spread)
    modes = [mode]
    if target.dimension <= _LARGEST_MODE_SEARCH:
        modes = all_modes(target, mode, found, mode.spread)
    return Survey(target, modes, modes[0].position, modes[0].spread)


def _peak(target: Target, position: Floats, scale: Floats) -> Mode:
    (mode,) = climb(target.density, position[:, None], np.diag(scale))
    if _true_peak(mode):
        return mode
    # A kink, a cliff, a funnel, a plateau or no peak at all. Other starts may find a true peak.
    starts = scatter_widely(position, _SECOND_TRY_POINTS)
    starts = starts[:, np.argsort(-target.density(starts))[:_SECOND_TRY_CLIMBS]]
    others = [m for m in climb(target.density, starts, np.diag(scale)) if _true_peak(m)]
    best = max(others, key=lambda m: m.height, default=mode)
    if best.height > mode.height + 0.01:
        return best
    return _irregular(target, mode, position, scale, np.ones(target.dimension, bool))


def _true_peak(mode: Mode) -> bool:
    """A peak as narrow as rounding is where a scale has collapsed on to a perfect fit."""
    return mode.regular and bool((mode.spread > 4 * np.spacing(np.abs(mode.position))).all())


def _irregular(target: Target, mode: Mode, origin: Floats, scale: Floats, free: Bools) -> Mode:
    """A usable place and frame where curvature gives none."""
    axes = np.diag(scale)[:, free]
    lengths = reach(target.density, mode.position, axes)
    resolved = lengths.max(axis=0) > _UNRESOLVED
    position = mode.position
    collapsed = target.bounded & (np.abs(position - origin) > _RUNAWAY)
    if not (np.isfinite(lengths).all() and resolved.all()) or collapsed.any():
        position = origin
        lengths = reach(target.density, origin, axes)
        lengths[np.isinf(lengths)] = 0.0
    lengths = lengths.max(axis=0)
    height = float(target.density(position[:, None])[0])
    return Mode(position, axes * np.where(lengths > 0, lengths, 1.0), height, False)


def _top_level(target: Target) -> Bools:
    """The coordinates of the smallest parameters, group effects and their scales aside."""
    free, grouped = np.zeros(target.dimension, bool), group_level(target)
    for rows in sorted(target.rows.values(), key=lambda rows: rows.stop - rows.start):
        if free.sum() + rows.stop - rows.start <= _LARGEST_HIERARCHICAL_CLIMB:
            free[rows] = ~grouped[rows]
    return free


def _climb_part(target: Target, position: Floats, scale: Floats, free: Bools) -> Mode:
    frame = np.zeros((target.dimension, free.sum()))
    frame[free] = np.diag(scale[free])
    if not free.any():
        return Mode(position, frame, float(target.density(position[:, None])[0]), True)
    return climb(target.density, position[:, None], frame)[0]


def _parameterise(target: Target, position: Floats, scale: Floats) -> tuple[Target, Floats, Floats]:
    """Centre the effects that the data determine well."""
    pooled = position.copy()
    for rows in non_centred(target).values():
        pooled[rows], scale[rows] = 0.0, 1.0
    mode = _climb_part(target, pooled, scale, _top_level(target))
    if mode.regular:
        pooled = mode.position
    names, moved = well_determined(target, pooled)
    if not names:
        return target, pooled, scale
    centred = Target(target.definition, names)
    position = centred.unconstrain(target.constrain(moved[:, None]))[:, 0]
    if not np.isfinite(centred.density(position[:, None])[0]):
        return target, pooled, scale
    return centred, position, _diagonal_scale(centred, position, scale)


def _diagonal_scale(target: Target, position: Floats, guess: Floats) -> Floats:
    scale = guess.copy()
    for rows in target.rows.values():
        # One parameter at a time, so that a scale's curvature does not leak into its effects'.
        nudged = np.zeros(target.dimension)
        nudged[rows] = guess[rows]
        curvature = diagonal_curvature(target.density, position, nudged)[1][rows]
        scale[rows] = np.where(curvature > 0, curvature**-0.5, guess[rows])
    return np.where(target.bounded, np.minimum(scale, 1.0), scale)


def _partial(target: Target, position: Floats, scale: Floats) -> Survey:
    """For a large model: place the few top-level parameters, and leave the rest to NUTS."""
    free = _top_level(target)
    mode = _climb_part(target, position, scale, free)
    if free.any() and not target.centred:
        if not mode.regular:
            mode = _irregular(target, mode, position, scale, free)
        if not non_centred(target):
            check_tails(target, mode, free & ~target.bounded, scale)
    if mode.regular:
        position = mode.position
    return Survey(target, [], position, _diagonal_scale(target, position, scale))
