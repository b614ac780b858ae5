"""Whether the data rise with dose, and whether the curve passes near them."""

import math

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.wording import listed
from credibly.analyses.result import Check
from credibly.errors import DataError

TAIL = 0.025
"""What counts as far out, on one side."""
# Counts clearly fall when their trend is this many standard errors below zero and loses this
# share of the animals. Both are needed, or a screen of inactive compounds would be refused often.
_CLEAR_SCORE, _CLEAR_FALL = 3.0, 1 / 3
_RISING_SCORE = 1.645  # one-sided 5%
_MOST_NAMED = 8


def overlapping(assay: Assay) -> bool:
    """Whether no dose parts responders from the rest, so that the likelihood has a peak."""
    x, n, y = assay.x, assay.sizes[assay.treated], assay.totals[assay.treated]
    hit, spared = x[y > 0], x[y < n]
    return bool(len(hit) and len(spared) and hit[0] < spared[-1] and spared[0] < hit[-1])


def refuse_falling(assay: Assay, role: str) -> None:
    score, rise = _trend(assay)
    if score < -_CLEAR_SCORE and rise < -_CLEAR_FALL:
        found, flag = (
            ("responders fall", "survivors or other unaffected animals, name it with --unaffected")
            if role == "responded"
            else ("unaffected animals rise", "responders, name it with --responded")
        )
        raise DataError(
            assay.about(f"The counts of {found} with dose. If the column counts {flag}.")
        )


def count_effect(assay: Assay) -> Check:
    n, y = assay.sizes[assay.treated], assay.totals[assay.treated]
    rising = _trend(assay)[0] > _RISING_SCORE
    if not y.any():
        return effect(assay, False, "No treated animal responded.")
    if (y == n).all():
        return effect(assay, False, "Every treated animal responded.")
    if len(assay.doses) == 1:
        return effect(assay, False, "Only one dose was tested.")
    return effect(assay, rising)


def effect(assay: Assay, found: bool, message: str | None = None) -> Check:
    usual = "The response changes with dose." if found else "The data show no clear effect of dose."
    return Check("dose effect", found, assay.about(message or usual))


def count_tails(assay: Assay, spared: Floats) -> Floats:
    """The predictive probability of each dose's total or one further out, given draws `spared`.

    Totals are first scaled down by the scatter between replicates, which is no fault of the curve.
    """
    from scipy.special import betainc

    scatter = _scatter(assay)
    n, y = assay.sizes / scatter, assay.totals / scatter
    high = assay.means > 1 - spared.mean(axis=0)
    count, chance = np.where(high, y, n - y), np.where(high, 1 - spared, spared)
    tails = betainc(count, n - count + 1, chance).mean(axis=0)
    return np.asarray(np.where(count > 0, tails, 1.0))


def misfit(assay: Assay, tails: Floats) -> Check:
    """Fail if the worst dose is far out even for the worst of so many, and name all far out."""
    p_value = min(2 * len(tails) * float(tails.min()), 1.0)
    if p_value >= 2 * TAIL:
        return Check("fit", True, assay.about("The curve passes near every dose."), p_value)
    worst = np.sort(np.argsort(tails)[: min(int((tails < TAIL).sum()), _MOST_NAMED)])
    doses = listed([f"{dose:.6g}" for dose in assay.doses[worst]])
    message = (
        f"The curve misses the data at dose{'s' * (len(worst) > 1)} {doses}, "
        "so treat its figures with care."
    )
    return Check("fit", False, assay.about(message), p_value)


def _trend(assay: Assay) -> tuple[float, float]:
    """The Cochran-Armitage score on the doses' ranks, and the rise of its line across them."""
    n, y = assay.sizes, assay.totals
    ranks = np.arange(len(n)) - np.arange(len(n)) @ n / n.sum()
    share, squares = y.sum() / n.sum(), n @ ranks**2
    if not squares * share * (1 - share):
        return 0.0, 0.0
    slope = float(y @ ranks / squares)
    return slope * math.sqrt(squares / (share * (1 - share))), slope * (len(n) - 1)


def _scatter(assay: Assay) -> float:
    """Pearson's chi-squared between replicates over its degrees of freedom, and at least 1."""
    share = assay.means[assay.index]
    partial = (share > 0) & (share < 1)
    n, y, copies, share = (each[partial] for each in (assay.n, assay.y, assay.copies, share))
    degrees = copies.sum() - len(np.unique(assay.index[partial]))
    if not degrees:
        return 1.0
    return max(float((y - n * share) ** 2 / (n * share * (1 - share)) @ copies / degrees), 1.0)
