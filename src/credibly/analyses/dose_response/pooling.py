"""Very many distinct doses, pooled into cells so narrow that narrower ones change nothing."""

from collections.abc import Callable

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.fitted import Fit
from credibly.analyses.dose_response.marginals import TOLERANCE
from credibly.errors import ConvergenceError

_MOST_EXACT = 500
# The cuts that each round adds. The first round only finds where the curve rises.
_CUTS = tuple(2**power for power in range(6, 15))
# Cuts that follow the curve are this many times as spread out as its rise, to reach its tails.
_REACH = 2.5
# Two sampled figures may differ by this many of their errors by chance.
_CHANCE = 3.0
_CURVES = 64
_SETTLED = TOLERANCE / 2
# Once the rise is found, a round halves the cells, which at best quarters the move. So many rounds
# from the end, a move that is too large for that is not worth the dearest fits.
_LAST_ROUNDS, _BEST_GAIN = 4, 4


def fit_pooled(assay: Assay, fit: Callable[[Assay], Fit], rng: "np.random.Generator") -> Fit:
    """Fit the assay, or else ever narrower cells of it until two fits in a row agree."""
    if len(assay.x) <= _MOST_EXACT:
        return fit(assay)
    edges, last = np.zeros(0), None
    for done, count in enumerate(_CUTS, 1):
        edges = np.union1d(edges, _cuts(assay, last, count, rng))
        if len(edges) >= len(assay.x):
            return fit(assay)
        found = fit(assay.pooled(edges))
        if last is not None:
            shifts, largest = _shifts(last, found)
            if largest <= _SETTLED:
                return found.with_shifts(shifts)
            left = len(_CUTS) - done
            if left <= _LAST_ROUNDS and largest > _SETTLED * _BEST_GAIN ** (left + 1):
                break
        last = found
    if len(assay.x) <= _CUTS[-1]:
        return fit(assay)
    raise ConvergenceError(
        assay.about(
            f"The {len(assay.x):,} distinct doses cannot be pooled without changing the figures, "
            f"since the data have so little noise. Fit a sample of up to {_CUTS[-1]:,} rows."
        )
    )


def _cuts(assay: Assay, last: Fit | None, count: int, rng: "np.random.Generator") -> Floats:
    """Places on the model's scale: evenly spaced, by rank, and where the last fit rises."""
    shares = (np.arange(count // 4) + 0.5) / (count // 4)
    cuts = [shares - 0.5, assay.x[(shares * len(assay.x)).astype(int)]]
    if last is not None:
        pair = np.stack([last.curve.x_at(50), last.curve.log_slope])
        midpoint, log_slope = np.median(last.posterior[pair].draws(_CURVES, rng), axis=0)
        shares = (np.arange(count) + 0.5) / count
        cuts.append(midpoint + _REACH * np.log(shares / (1 - shares)) / np.exp(log_slope))
    return np.concatenate(cuts)


def _shifts(coarse: Fit, fine: Fit) -> tuple[dict[str, Floats], float]:
    """How far each quantity's figures moved, and the largest move as a share of its interval."""
    before, shifts = {each.name: each.figures for each in coarse.quantities}, {}
    largest = 0.0
    for each in fine.quantities:
        if each.name in before and not each.vague:
            (old, old_errors), (new, errors) = before[each.name], each.figures
            with np.errstate(invalid="ignore"):
                moved = np.nan_to_num(np.abs(new - old), nan=0.0, posinf=0.0)
            chance = _CHANCE * np.hypot(errors, old_errors) if fine.sampled else errors + old_errors
            shifts[each.name] = np.maximum(moved - chance, 0.0)
            largest = max(largest, float(shifts[each.name].max()) / each.width)
    return shifts, largest
