"""The leapfrog integrator. Momenta and forces are in the metric's round coordinates.

All vectors of a chain are rows of one array, ``work``, and are named by row number.
A *point* is three rows: position, gradient and force. A *mark* is two: momentum, and the signed
trapezoid sum of the momenta since the start of the trajectory.
"""

from typing import NamedTuple

from credibly._types import Floats
from credibly.engines.hmc.density import call_density
from credibly.engines.hmc.metric import stretch
from credibly.posterior.convergence.compiling import compiled, vectorised

GRADIENT, FORCE, POINT_ROWS = 1, 2, 3
SUM, MARK_ROWS = 1, 2


class System(NamedTuple):
    """What a trajectory needs of the density and the metric."""

    function: tuple[int, int, int]
    scales: Floats
    packed: Floats


@compiled
def copy_rows(work: Floats, source: int, target: int, count: int) -> None:
    """Copy ``count`` consecutive rows."""
    for row in range(count):
        old, new = work[source + row], work[target + row]
        for i in range(old.size):
            new[i] = old[i]


@vectorised
def leapfrog(
    system: System, work: Floats, point: int, before: int, after: int, step: float
) -> tuple[float, float]:
    """Move a point by one step, from one mark to the next. Return log density and energy."""
    position, gradient, force = work[point], work[point + GRADIENT], work[point + FORCE]
    old, new, scales = work[before], work[after], system.scales
    size, half = position.size, 0.5 * step
    for i in range(size):
        new[i] = force[i] = old[i] + half * force[i]
    if len(system.packed):
        stretch(system.packed, force)  # The row is free, and holds the velocity for now.
    for i in range(size):
        position[i] += step * scales[i] * force[i]
    log_density = call_density(system.function, position, gradient)
    for i in range(size):
        force[i] = scales[i] * gradient[i]
    if len(system.packed):
        stretch(system.packed, force)
    old_sum, new_sum, weight = work[before + SUM], work[after + SUM], 0.5 if step > 0 else -0.5
    square = 0.0
    for i in range(size):
        momentum = new[i] + half * force[i]
        new[i], new_sum[i] = momentum, old_sum[i] + weight * (old[i] + momentum)
        square += momentum * momentum
    return log_density, 0.5 * square - log_density
