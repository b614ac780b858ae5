"""How fast the far tails fall. One that does not fall makes the posterior improper.

Straight probes from the mode pick out suspect coordinates. Each suspect is then fixed at two far
values while the rest are optimised, which gives its marginal density there by Laplace's method.
"""

from collections.abc import Iterator

import numpy as np

from credibly._types import Bools, Floats, Ints
from credibly.engines.search.newton import Mode, climb
from credibly.errors import ImproperPosteriorError
from credibly.model.definition import element_names
from credibly.model.likelihood import is_generalised_linear
from credibly.model.target import Target

# The two far values: steps in the logarithm of a bounded parameter, or multiples of the size and
# spread of an unbounded one.
_LOG_STEPS = np.array([12.0, 22.0])
_MULTIPLES = np.array([1e2, 1e4])
# A proper tail loses more than this between them, in log probability.
LEAST_FALL = 0.1
_RIDGE = 1e-4  # smallest eigenvalue of the correlation matrix that raises no suspicion
_ENTANGLED = 2.0  # a variance over what it would be if the other coordinates were known
_MOST_SUSPECTS = 6


def check_tails(target: Target, mode: Mode, free: Bools, scale: Floats) -> None:
    """Raise ImproperPosteriorError if mass does not fall off from ``mode`` in a ``free`` one."""
    flat, logged = target.improper, target.bounded
    # Under proper priors only a scale that collapses can do it, and then there is no peak.
    collapsing = False if mode.regular else logged & target.scales
    candidates = np.flatnonzero(free & (flat | collapsing))
    if not candidates.size:
        return
    moves, widening = _far_moves(target, mode, candidates)
    suspicion = _suspicion(target, mode, candidates, moves, logged[candidates])
    suspicion[~flat[candidates], 1] = 0.0
    for flat_index in np.argsort(-suspicion, axis=None)[: 2 * _MOST_SUSPECTS]:
        i, side = divmod(int(flat_index), 2)
        if not suspicion[i, side] > 0:
            break
        near, beyond = _profile(target, mode, candidates[i], moves[i, side], free * scale)
        smooth = near.regular and beyond.regular
        fall = near.log_mass - beyond.log_mass if smooth else near.height - beyond.height
        trusted = smooth or beyond.height > mode.height - 50 or abs(fall) < LEAST_FALL
        if trusted and fall - widening[i] < LEAST_FALL:
            raise refusal(target, int(candidates[i]), side, near, beyond)


def far_tails(target: Target, mode: Mode, coordinates: Ints) -> Iterator[tuple[Floats, float]]:
    """Two far points in each smooth tail, and the log probability lost between them."""
    moves, widening = _far_moves(target, mode, coordinates)
    # Further up a group scale, rounding swamps the effects.
    moves[target.bounded[coordinates]] /= 2
    for coordinate, sides, room in zip(coordinates.tolist(), moves, widening.tolist(), strict=True):
        for side in sides:
            near, beyond = _profile(target, mode, coordinate, side, mode.spread)
            if near.regular and beyond.regular:
                points = target.constrain(np.column_stack([near.position, beyond.position]))
                yield points, near.log_mass - beyond.log_mass - room


def _far_moves(target: Target, mode: Mode, coordinates: Ints) -> tuple[Floats, Floats]:
    """Moves shaped (coordinate, side, 2), and the log of how much more room the further one has."""
    logged = target.bounded[coordinates]
    size = np.maximum(np.abs(mode.position), mode.spread)[coordinates, None]
    far = np.where(logged[:, None], _LOG_STEPS, size * _MULTIPLES)
    widening = np.where(logged, 0.0, np.log(_MULTIPLES[1] / _MULTIPLES[0]))
    return np.stack([-far, far], axis=1), widening


def _profile(
    target: Target, mode: Mode, coordinate: int, moves: Floats, scale: Floats
) -> list[Mode]:
    """The peak after each move of one coordinate, over the others whose ``scale`` is not zero."""
    frame = np.diag(scale)[:, (scale != 0) & (np.arange(target.dimension) != coordinate)]
    starts = np.tile(mode.position[:, None], len(moves))
    starts[coordinate] += moves
    if frame.shape[1]:
        return climb(target.density, starts, frame)
    heights = target.density(starts)
    return [Mode(x, frame, float(h), True) for x, h in zip(starts.T, heights, strict=True)]


@np.errstate(all="ignore")
def _suspicion(
    target: Target,
    mode: Mode,
    candidates: Ints,
    moves: Floats,
    logged: Bools,
) -> Floats:
    """Positive for each candidate and side that needs a closer look; larger for likelier ones."""
    # Along the coordinate alone, and along the line on which the others follow it.
    alone = np.eye(target.dimension)[:, candidates]
    following = mode.frame @ mode.frame[candidates].T / mode.spread[candidates] ** 2
    lines = np.stack([alone, following], axis=1)[..., None, None] * moves
    heights = target.density(mode.position[:, None] + lines.reshape(target.dimension, -1))
    heights = heights.reshape(2, *moves.shape)
    fall = np.nan_to_num(heights[..., 0] - heights[..., 1], nan=np.inf, posinf=np.inf).min(axis=0)
    # The others can widen in step with this one, each adding one power to the mass.
    span = np.where(logged, np.ptp(_LOG_STEPS), np.log(_MULTIPLES[1] / _MULTIPLES[0]))[:, None]
    allowance = span * (target.dimension - logged[:, None]) + 1
    suspicion = np.maximum(1 - fall / allowance, 0.0)
    if not mode.regular:
        return np.asarray(suspicion + 1)
    unit = mode.frame[candidates] / mode.spread[candidates, None]
    values, vectors = np.linalg.eigh(unit @ unit.T)
    if values[0] < _RIDGE:
        suspicion[np.argmax(np.abs(vectors[:, 0]))] += 1
    if not is_generalised_linear(target.definition):
        # A curved ridge escapes straight probes. On one, the others make up for this coordinate.
        inflation = np.linalg.norm(
            np.linalg.pinv(mode.frame / np.maximum(mode.spread, 1e-300)[:, None])[:, candidates],
            axis=0,
        )
        suspicion[~logged & (inflation**2 > _ENTANGLED)] += 0.5
    # A peak that is no peak: the density is still as high, far away.
    suspicion += heights[..., 0].max(axis=0) > mode.height - 2
    return np.asarray(suspicion)


def refusal(
    target: Target, coordinate: int, side: int, near: Mode, beyond: Mode
) -> ImproperPosteriorError:
    """The error for a tail that does not fall, downwards (``side`` 0) or upwards."""
    logged = target.bounded
    names = [name for free in target.coordinates for name in element_names(str(free), free.shape)]
    parameter = target.owner(coordinate)
    limit = parameter.node.attr.high if side else parameter.node.attr.low
    if logged[coordinate] and limit == 0 and not side:
        return ImproperPosteriorError(
            f"The posterior piles up without limit as '{names[coordinate]}' goes to 0. The data "
            "show no spread: there are too few values, all are equal, or the model fits them "
            "perfectly. Add data, say how they were rounded with cb.Rounded(dist, step), or give "
            f"'{parameter.name}' a prior that stays off 0, such as cb.LogNormal."
        )
    move = beyond.position - near.position
    along = np.abs(move) > 1e-6 * np.abs(move[coordinate])
    others = [
        f"'{names[i]}' {'rising' if move[i] > 0 else 'falling'}"
        for i in np.flatnonzero(along & ~logged)
        if i != coordinate
    ]
    company = f", with {' and '.join(others[:4])}" if others else ""
    return ImproperPosteriorError(
        f"The posterior does not fall off in the direction of '{names[coordinate]}' "
        f"{'rising' if side else 'falling'}{company}, so it has infinite mass. The data do not "
        "limit that direction: they are too few, they are perfectly separated, or only a "
        f"combination of the parameters is identified. Give '{parameter.name}' a proper prior."
    )
