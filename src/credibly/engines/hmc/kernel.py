"""The compiled entry point: many transitions of one chain."""

from credibly._types import Floats, Ints
from credibly.backends.jit import kernel
from credibly.engines.hmc.integrator import GRADIENT, System
from credibly.engines.hmc.step_size import adjust
from credibly.engines.hmc.streams import Stream
from credibly.engines.hmc.trajectory import CURRENT, transition

# Entries of a chain's ``state``.
LOG_DENSITY, STEP, CROSSINGS, DONE = range(4)


@kernel
def advance(
    function: tuple[int, int, int],
    packed: Floats,
    work: Floats,
    stream: Stream,
    state: Floats,
    stop: Ints,
    max_depth: int,
    target: float,
    positions: Floats,
    gradients: Floats,
    records: Floats,
) -> None:
    """Fill the last three arrays. Given room for gradients, tune the step size as well."""
    system, error = System(function, positions.shape[1], packed), 0.0
    for draw in range(len(positions)):
        result = transition(system, work, stream, stop, state[LOG_DENSITY], state[STEP], max_depth)
        state[LOG_DENSITY] = result.log_density
        if stop[0]:
            return
        for field in range(len(result)):
            records[draw, field] = result[field]
        for i in range(system.dimension):
            positions[draw, i] = work[CURRENT, i]
        if len(gradients):
            for i in range(system.dimension):
                gradients[draw, i] = work[CURRENT + GRADIENT, i]
            state[STEP], state[CROSSINGS], error = adjust(
                state[STEP], state[CROSSINGS], error, result.acceptance, target
            )
        state[DONE] += 1.0
