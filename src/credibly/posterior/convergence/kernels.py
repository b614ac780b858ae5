"""Compiled diagnostics. Each row holds the half-chains of one quantity, end to end.

Chains of odd length leave a middle draw each. Those come last in the row, beyond ``series.size``.
"""

import math

from credibly._types import Floats, Ints
from credibly.backends.jit import kernel
from credibly.posterior.convergence.mixing import centre, effective_size
from credibly.posterior.convergence.ranks import fold, keep_first, score


@kernel
def effective_sizes(
    rows: Floats, length: int, cuts: Floats, series: Floats, results: Floats
) -> None:
    """Effective size of each row's indicator of being at most its cut; if NaN, of the row."""
    for index in range(len(rows)):
        row, cut = rows[index], cuts[index]
        if math.isnan(cut):
            for i in range(series.size):
                series[i] = row[i] - row[0]
        else:
            for i in range(series.size):
                series[i] = row[i] <= cut
        within, pooled = centre(series, length)
        results[index] = effective_size(series, length, within, pooled)


@kernel
def rank_diagnostics(
    ordered: Floats,
    order: Ints,
    length: int,
    scores: Floats,
    work: Floats,
    folded_order: Ints,
    results: Floats,
) -> None:
    """Write R-hat and bulk effective size to ``results``. Overwrites the sorted rows."""
    series, distances = work[0], work[1]
    for index in range(len(ordered)):
        values, places = ordered[index], order[index]
        if values.size > series.size:
            keep_first(values, places, series.size)
        score(values, places, scores, series)
        within, pooled = centre(series, length)
        results[1, index] = effective_size(series, length, within, pooled)
        bulk = pooled / within
        fold(values, places, distances, folded_order)
        score(distances, folded_order, scores, series)
        within, pooled = centre(series, length)
        results[0, index] = math.sqrt(pooled / within if pooled / within > bulk else bulk)
