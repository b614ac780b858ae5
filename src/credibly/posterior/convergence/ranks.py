"""Normal scores of ranks, from one sort."""

import functools
from statistics import NormalDist

import numpy as np

from credibly._types import Floats, Ints
from credibly.posterior.convergence.compiling import compiled


@functools.lru_cache(maxsize=8)
def normal_scores(size: int) -> Floats:
    """Blom's scores of the ranks 1, 1.5, 2, ..., size. Ties give the half ranks."""
    levels = (1 + np.arange(size - 1) / 2 - 3 / 8) / (size + 1 / 4)
    lower = np.fromiter(map(NormalDist().inv_cdf, levels.tolist()), float, size - 1)
    return np.concatenate([lower, [0.0], -lower[::-1]])


def sort_rows(rows: Floats) -> tuple[Floats, Ints]:
    """Each row of finite values in order, and the indices that put it so."""
    # Sorting values is several times faster than argsort, so each index rides in the lowest
    # bits of its value. The rare row in which those bits mattered is done again.
    count, size = rows.shape
    mask = (1 << size.bit_length()) - 1
    keys = rows - rows[:, :1]
    order = keys.view(np.int64)
    order &= ~mask
    order |= np.arange(size)
    keys.sort()
    order &= mask
    ordered = rows.take(order + size * np.arange(count)[:, None])
    for row in np.flatnonzero((ordered[:, 1:] < ordered[:, :-1]).any(axis=1)):
        order[row] = rows[row].argsort()
        ordered[row] = rows[row, order[row]]
    return ordered, order


@compiled
def keep_first(ordered: Floats, order: Ints, size: int) -> None:
    """Move the sorted entries whose index is below ``size`` to the front."""
    kept = 0
    for i in range(order.size):
        ordered[kept], order[kept] = ordered[i], order[i]
        kept += order[i] < size


@compiled
def score(ordered: Floats, order: Ints, scores: Floats, series: Floats) -> None:
    """Fill ``series`` with the normal score of each draw's average rank."""
    first = 0
    while first < series.size:
        last = first
        series[order[first]] = scores[2 * first]
        while last + 1 < series.size and ordered[last + 1] == ordered[first]:
            last += 1
        if last > first:
            for i in range(first, last + 1):
                series[order[i]] = scores[first + last]
        first = last + 1


@compiled
def fold(ordered: Floats, order: Ints, distances: Floats, folded_order: Ints) -> None:
    """Sort the distances from the median, by merging the two tails inwards."""
    size = distances.size
    median = (ordered[size // 2 - 1] + ordered[size // 2]) / 2
    low, high = 0, size - 1
    for i in range(size - 1, -1, -1):
        below, above = abs(ordered[low] - median), abs(ordered[high] - median)
        from_low = int(below > above)  # Arithmetic, since a branch here is a coin toss.
        distances[i] = max(below, above)
        folded_order[i] = order[high + from_low * (low - high)]
        low += from_low
        high -= 1 - from_low
