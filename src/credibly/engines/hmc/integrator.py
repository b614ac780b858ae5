"""The leapfrog integrator. Momenta and forces are in the metric's round coordinates.

All vectors of a chain are rows of one array, ``work``, and are named by row number.
A *point* is three rows: position, gradient and force. A *mark* is two: momentum, and the signed
trapezoid sum of the momenta since the start of the trajectory.
"""

from typing import NamedTuple

from credibly._types import Floats
from credibly.backends.jit import compiled
from credibly.engines.hmc.density import call_density
from credibly.engines.hmc.lanes import LANES, load, spread, store, total
from credibly.engines.hmc.metric import SCALES, stretch

GRADIENT, FORCE, POINT_ROWS = 1, 2, 3
SUM, MARK_ROWS = 1, 2


class System(NamedTuple):
    """What a trajectory needs of the density and the metric."""

    function: tuple[int, int, int]
    dimension: int
    packed: Floats


@compiled
def copy_rows(work: Floats, source: int, target: int, count: int) -> None:
    """Copy ``count`` consecutive rows."""
    for row in range(count):
        for i in range(0, work.shape[1], LANES):
            store(work, target + row, i, load(work, source + row, i))


@compiled
def set_force(system: System, work: Floats, point: int) -> None:
    """Carry a point's gradient into the round coordinates."""
    for i in range(0, work.shape[1], LANES):
        force = load(system.packed, SCALES, i) * load(work, point + GRADIENT, i)
        store(work, point + FORCE, i, force)
    stretch(system.packed, work, point + FORCE)


@compiled
def leapfrog(
    system: System, work: Floats, point: int, before: int, after: int, step: float
) -> tuple[float, float]:
    """Move a point by one step, from one mark to the next. Return log density and energy."""
    width, half = work.shape[1], spread(0.5 * step)
    velocity = after + SUM  # That row is free until the last loop.
    for i in range(0, width, LANES):
        momentum = load(work, before, i) + half * load(work, point + FORCE, i)
        store(work, after, i, momentum)
        store(work, velocity, i, momentum)
    stretch(system.packed, work, velocity)
    for i in range(0, width, LANES):
        move = spread(step) * load(system.packed, SCALES, i) * load(work, velocity, i)
        store(work, point, i, load(work, point, i) + move)
    log_density = call_density(system.function, work[point], work[point + GRADIENT])
    set_force(system, work, point)
    squares, weight = spread(0.0), spread(0.5 if step > 0 else -0.5)
    for i in range(0, width, LANES):
        momentum = load(work, after, i) + half * load(work, point + FORCE, i)
        increment = weight * (load(work, before, i) + momentum)
        store(work, after, i, momentum)
        store(work, after + SUM, i, load(work, before + SUM, i) + increment)
        squares = squares + momentum * momentum
    return log_density, 0.5 * total(squares) - log_density
