"""The generalised no-U-turn criterion (Betancourt 2017), and which leaves it must remember."""

from credibly._types import Floats
from credibly.backends.jit import compiled
from credibly.engines.hmc.integrator import MARK_ROWS, SUM
from credibly.engines.hmc.lanes import LANES, load, spread, total


@compiled
def turned(work: Floats, first: int, last: int, direction: float) -> bool:
    """Whether the momentum at either mark opposes the sum of those from first to last."""
    at_start = at_end = spread(0.0)
    for i in range(0, work.shape[1], LANES):
        start, end = load(work, first, i), load(work, last, i)
        between = load(work, last + SUM, i) - load(work, first + SUM, i)
        momenta = spread(direction) * between + spread(0.5) * (start + end)
        at_start, at_end = at_start + momenta * start, at_end + momenta * end
    return bool(total(at_start) <= 0.0 or total(at_end) <= 0.0)


@compiled
def joined_turned(work: Floats, marks: tuple[int, int, int, int], direction: float) -> bool:
    """Check two adjacent subtrees, given the first and last mark of each.

    As in Stan, each subtree is also checked with the nearest leaf of the other. That catches
    a trajectory which has gone all the way round.
    """
    first, inner_left, inner_right, last = marks
    if turned(work, first, last, direction):
        return True
    return first != inner_left and (
        turned(work, first, inner_right, direction) or turned(work, inner_left, last, direction)
    )


@compiled
def leaf_offset(leaf: int) -> int:
    """The row, counted from the first leaf's, in which a leaf of a subtree keeps its mark.

    A leaf whose index ends in n equal bits bounds subtrees of up to 2**n leaves. The next index
    to end so comes after all of those have been joined, so the two can share a place.
    """
    if leaf == 0:
        return 0
    parity, run = leaf & 1, 1
    while (leaf >> run) & 1 == parity:
        run += 1
    return MARK_ROWS * (2 * run - parity)


@compiled
def subtree_turned(work: Floats, leaves: int, leaf: int, direction: float) -> bool:
    """Check every subtree that this leaf completes. Leaves' marks begin at row ``leaves``."""
    last, half = leaves + leaf_offset(leaf), 1
    while leaf & half:
        first = leaves + leaf_offset(leaf - 2 * half + 1)
        left, right = leaves + leaf_offset(leaf - half), leaves + leaf_offset(leaf - half + 1)
        if joined_turned(work, (first, left, right, last), direction):
            return True
        half *= 2
    return False
