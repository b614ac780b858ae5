"""One transition of multinomial NUTS (Hoffman and Gelman 2014; Betancourt 2017), iteratively."""

import math
from typing import NamedTuple

from credibly._types import Floats, Ints
from credibly.backends.jit import compiled
from credibly.engines.hmc.integrator import (
    FORCE,
    MARK_ROWS,
    POINT_ROWS,
    SUM,
    System,
    copy_rows,
    leapfrog,
    set_force,
)
from credibly.engines.hmc.lanes import LANES, load, spread, store, total
from credibly.engines.hmc.streams import Stream, fill_normal, uniform
from credibly.engines.hmc.termination import joined_turned, leaf_offset, subtree_turned

DIVERGENCE = 1000.0  # Stan's bound on the energy error.
LARGEST_LOG_WEIGHT = 600.0  # Keeps sums of weights finite while a chain falls from a poor start.

# Rows of ``work``. Each end of the trajectory is a point followed by its mark.
END_ROWS = POINT_ROWS + MARK_ROWS
CURRENT = 0
CANDIDATE = CURRENT + POINT_ROWS
BACK = CANDIDATE + POINT_ROWS
FRONT = BACK + END_ROWS
LEAVES = FRONT + END_ROWS


class Subtree(NamedTuple):
    """A doubling of the trajectory. Its weight is zero unless it may be used."""

    weight: float
    log_density: float
    energy: float
    steps: int
    acceptance: float
    diverging: bool


class Transition(NamedTuple):
    """What is recorded of each draw."""

    log_density: float
    energy: float
    diverging: float
    tree_depth: float
    n_steps: float
    acceptance: float
    step_size: float


def work_rows(max_depth: int) -> int:
    """The number of vectors that a chain needs."""
    return LEAVES + MARK_ROWS * 2 * max_depth


@compiled
def _launch(system: System, work: Floats, stream: Stream) -> float:
    """Put both ends at the current point with a fresh momentum. Return the kinetic energy."""
    mark, squares = BACK + POINT_ROWS, spread(0.0)
    fill_normal(stream, work[mark, : system.dimension])
    for i in range(0, work.shape[1], LANES):
        squares = squares + load(work, mark, i) * load(work, mark, i)
        store(work, mark + SUM, i, spread(0.0))
    set_force(system, work, CURRENT)
    copy_rows(work, CURRENT, BACK, POINT_ROWS)
    copy_rows(work, BACK, FRONT, END_ROWS)
    return float(0.5 * total(squares))


@compiled
def _extend(
    system: System,
    work: Floats,
    stream: Stream,
    stop: Ints,
    end: int,
    size: int,
    step: float,
    start_energy: float,
) -> Subtree:
    """Take ``size`` steps from one end, and choose a candidate among them by weight."""
    weights = acceptance = chosen_density = chosen_energy = 0.0
    before = end + POINT_ROWS
    for leaf in range(size):
        after = LEAVES + leaf_offset(leaf)
        log_density, energy = leapfrog(system, work, end, before, after, step)
        if not -math.inf < energy - start_energy < DIVERGENCE:
            return Subtree(0.0, 0.0, 0.0, leaf + 1, acceptance, True)
        weight = math.exp(min(start_energy - energy, LARGEST_LOG_WEIGHT))
        weights += weight
        acceptance += min(weight, 1.0)
        if stop[0] or subtree_turned(work, LEAVES, leaf, math.copysign(1.0, step)):
            return Subtree(0.0, 0.0, 0.0, leaf + 1, acceptance, False)
        if uniform(stream) * weights < weight:
            copy_rows(work, end, CANDIDATE, FORCE)
            chosen_density, chosen_energy = log_density, energy
        before = after
    return Subtree(weights, chosen_density, chosen_energy, size, acceptance, False)


@compiled
def transition(
    system: System,
    work: Floats,
    stream: Stream,
    stop: Ints,
    log_density: float,
    step: float,
    max_depth: int,
) -> Transition:
    """Replace the current point by the next draw."""
    energy = start_energy = _launch(system, work, stream) - log_density
    weight, acceptance, steps, depth, diverging = 1.0, 0.0, 0.0, 0, False
    while depth < max_depth:
        near, far, direction = (FRONT, BACK, 1.0) if uniform(stream) < 0.5 else (BACK, FRONT, -1.0)
        size = 1 << depth
        new = _extend(system, work, stream, stop, near, size, direction * step, start_energy)
        steps, acceptance, diverging = steps + new.steps, acceptance + new.acceptance, new.diverging
        if new.weight == 0.0:
            break
        depth += 1
        # Favouring the new half moves the draw further, and leaves the target unchanged.
        if uniform(stream) * weight < new.weight:
            copy_rows(work, CANDIDATE, CURRENT, FORCE)
            log_density, energy = new.log_density, new.energy
        weight += new.weight
        last = LEAVES + leaf_offset(size - 1)
        if joined_turned(work, (far + POINT_ROWS, near + POINT_ROWS, LEAVES, last), direction):
            break
        copy_rows(work, last, near + POINT_ROWS, MARK_ROWS)
    return Transition(
        log_density, energy, 1.0 * diverging, float(depth), steps, acceptance / steps, step
    )
