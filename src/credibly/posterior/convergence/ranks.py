"""Normal scores of ranks, from one sort.

Hot loops index with unsigned integers, which Numba need not check for a negative sign.
"""

import functools
from statistics import NormalDist

import numpy as np

from credibly._types import Floats, Ints
from credibly.backends.jit import compiled, kernel

MOVES_PER_VALUE = 8  # Beyond this, as with very heavy tails, argsort is the quicker.


@functools.lru_cache(maxsize=8)
def normal_scores(size: int) -> Floats:
    """Blom's scores of the ranks 1, 1.5, 2, ..., size. Ties give the half ranks."""
    levels = (1 + np.arange(size - 1) / 2 - 3 / 8) / (size + 1 / 4)
    lower = np.fromiter(map(NormalDist().inv_cdf, levels.tolist()), float, size - 1)
    return np.concatenate([lower, [0.0], -lower[::-1]])


def sort_rows(rows: Floats) -> tuple[Floats, Ints]:
    """Each row of finite values in order, and the indices that put it so."""
    # Sorting 32-bit integers is several times faster than argsort. A key is a value's bin,
    # followed by its index, so only the values that share a bin are left to put in order.
    count, size = rows.shape
    index_bits = size.bit_length()
    bins = rows - rows.min(axis=1, keepdims=True)
    bins /= np.maximum(bins.max(axis=1, keepdims=True), np.finfo(float).tiny)
    bins *= 2 ** (31 - index_bits) - 1
    keys = bins.astype(np.int32)
    keys <<= index_bits
    keys |= np.arange(size, dtype=np.int32)
    keys.sort()
    keys &= 2**index_bits - 1
    ordered, order = bins, keys.astype(np.int64)
    for row in range(count):
        if not _finish_sort(rows[row], ordered[row], order[row]):
            order[row] = rows[row].argsort()
            ordered[row] = rows[row, order[row]]
    return ordered, order


@kernel
def _finish_sort(values: Floats, ordered: Floats, order: Ints) -> bool:
    """Insertion sort from a nearly right order. Gives up if that takes too many moves."""
    moves, largest = MOVES_PER_VALUE * values.size, -np.inf
    for i in range(values.size):
        index = order[i]
        value = ordered[i] = values[np.uint64(index)]
        if value >= largest:
            largest = value
            continue
        place = i
        while place > 0 and ordered[place - 1] > value:
            ordered[place], order[place] = ordered[place - 1], order[place - 1]
            place -= 1
        ordered[place], order[place] = value, index
        moves -= i - place
        if moves < 0:
            return False
    return True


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
    ties = 0
    for i in range(series.size):
        series[np.uint64(order[i])] = scores[np.uint64(2 * i)]
        if i + 1 < series.size and ordered[i + 1] == ordered[i]:
            ties += 1
        elif ties:
            for tied in range(i - ties, i + 1):
                series[order[tied]] = scores[2 * i - ties]
            ties = 0


@compiled
def fold(ordered: Floats, order: Ints, distances: Floats, folded_order: Ints) -> None:
    """Sort the distances from the median, by merging the two tails inwards."""
    size = distances.size
    median = (ordered[size // 2 - 1] + ordered[size // 2]) / 2
    low, high = 0, size - 1
    for i in range(size - 1, -1, -1):
        below, above = abs(ordered[np.uint64(low)] - median), abs(ordered[np.uint64(high)] - median)
        from_low = int(below > above)  # Arithmetic, since a branch here is a coin toss.
        distances[np.uint64(i)] = max(below, above)
        folded_order[np.uint64(i)] = order[np.uint64(high + from_low * (low - high))]
        low += from_low
        high -= 1 - from_low
