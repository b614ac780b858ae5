"""The scale of group effects, judged by its marginal density.

Effects ``mu + tau * z`` fit the data ever more cheaply as ``tau`` grows and ``z`` shrinks. Under a
flat or vague prior on ``tau`` the joint density then peaks far from the mass, or nowhere. So the
scale is held on a ladder of values, and the rest integrated out by Laplace's method.
"""

import numpy as np

from credibly._types import Bools, Floats
from credibly.engines.search.newton import Mode, climb
from credibly.engines.search.products import products
from credibly.engines.search.tails import LEAST_FALL, check_tails, refusal
from credibly.expr import Expr
from credibly.expr.traversal import inputs_of, ordered
from credibly.model.target import Target
from credibly.model.transforms import NonCentred

# Steps in the logarithm of the scale: to find the bulk, and to measure the upper tail.
_WIDE_LADDER, _FINE_LADDER = np.arange(-20.0, 25, 2), np.arange(-6.0, 8, 0.5)
# Rounding spoils the volume of a peak whose narrowest direction is less than this of its spread.
_THINNEST = 1e-5
# A joint peak thinner than this lies where the scale is far above the noise.
_VAGUE = 1e-3
# Draws have missed the upper tail if the ladder finds the second probability beyond the first.
_DRAWN_TAIL, _MISSED_TAIL = 0.005, 0.012


def group_scales(target: Target) -> Bools:
    """Which coordinates scale group effects, as a prior's ``sigma`` or as in ``tau * z``."""
    definition, found = target.definition, np.zeros(target.dimension, bool)
    forms = [NonCentred.of(p.prior) for p in definition.parameters if p.node.size > 1]
    scales = [each.scale for each in (*forms, *products(definition)) if each is not None]
    for scale in scales:
        inputs = inputs_of(scale)
        # With a scale for each effect as well, the rest is too far from normal for Laplace.
        if all(node.size == 1 for node in inputs):
            logarithms = _exponents(scale)
            for node in inputs:
                row = target.rows[node].start
                found[row] |= target.bounded[row] or node in logarithms
    return found


def _exponents(scale: Expr) -> set[Expr]:
    """The parameters that are a scale's logarithm, as in ``exp(log_tau)`` or ``10 ** log_tau``."""
    powers = (n for n in ordered([scale]) if n.op == "exp" and n.size == 1)
    return set(inputs_of(*powers))


def misleads(target: Target, mode: Mode, scales: Bools) -> bool:
    """Whether the joint peak is no guide, because of a flat or vague prior on a group scale."""
    if not scales.any():
        return False
    return bool((scales & target.improper).any()) or _thinness(mode, scales) < _VAGUE


def marginal_peak(target: Target, position: Floats, scale: Floats, held: Bools) -> Mode:
    """A place in the bulk, or ImproperPosteriorError. ``held`` marks the group scales."""
    ladders = {}
    for coordinate in np.flatnonzero(held).tolist():
        rungs = ladders[coordinate] = _ladder(target, position, scale * ~held, coordinate)
        if rungs:
            position = max(rungs, key=lambda rung: rung.log_mass).position
    (peak,) = climb(target.density, position[:, None], np.diag(scale)[:, ~held])
    check_tails(target, peak, ~held, peak.spread)
    for coordinate, rungs in ladders.items():
        if target.improper[coordinate] and len(rungs) > 1:
            _check_ends(target, coordinate, rungs)
    frame = np.column_stack([peak.frame, np.eye(target.dimension)[:, held]])
    return Mode(peak.position, frame, peak.height, False)


def missed_scale(target: Target, points: Floats, weights: Floats) -> str | None:
    """The name of a group scale whose upper tail the weighted ``points`` fall short of.

    That tail is a long thin sheet. Every run misses it alike, so their agreement hides the loss.
    """
    held = group_scales(target)
    if not held.any():
        return None
    positions = target.unconstrain(points)
    usable = np.isfinite(positions).all(axis=0)
    positions, weights = positions[:, usable], weights[usable]
    centre = positions @ weights
    spread = np.sqrt((positions - centre[:, None]) ** 2 @ weights) * ~held
    for coordinate in np.flatnonzero(held).tolist():
        rungs = _ladder(target, centre, spread, coordinate, _FINE_LADDER)
        if len(rungs) < len(_FINE_LADDER) / 2:
            continue
        places, masses = np.array([(r.position[coordinate], r.log_mass) for r in rungs]).T
        fine = np.linspace(places[0], places[-1], 20 * len(places))
        density = np.exp(np.interp(fine, places, masses - masses.max()))
        order = np.argsort(-positions[coordinate])
        edge = positions[coordinate, order[np.searchsorted(weights[order].cumsum(), _DRAWN_TAIL)]]
        if density[fine > edge].sum() > _MISSED_TAIL * density.sum():
            return target.owner(coordinate).name
    return None


def _ladder(
    target: Target, position: Floats, scale: Floats, coordinate: int, steps: Floats = _WIDE_LADDER
) -> list[Mode]:
    """The measurable peaks after each step, over the coordinates whose ``scale`` is not zero."""
    starts = np.tile(position[:, None], len(steps))
    starts[coordinate] += steps
    rungs = climb(target.density, starts, np.diag(scale)[:, scale != 0])
    return [rung for rung in rungs if rung.regular and _thinness(rung, scale == 0) > _THINNEST]


def _thinness(mode: Mode, held: Bools) -> float:
    unit = np.nan_to_num(mode.frame[~held] / mode.spread[~held, None])
    return float(np.linalg.svd(unit, compute_uv=False)[-1])


def _check_ends(target: Target, coordinate: int, rungs: list[Mode]) -> None:
    """Raise if the marginal density has levelled off, or rises steadily, at an end."""
    for side, (beyond, near, *_) in enumerate((rungs, rungs[::-1])):
        distance = abs(beyond.position[coordinate] - near.position[coordinate])
        # While the fit still gains, the height rises by more than the Jacobian does.
        settled = beyond.height - near.height < distance + LEAST_FALL
        if settled and near.log_mass - beyond.log_mass < LEAST_FALL:
            raise refusal(target, coordinate, side, near, beyond)
