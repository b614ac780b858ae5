"""What is wrong with the normal model for a sample, if anything, and whether its rows drift."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from credibly._types import Floats
from credibly.analyses.measurements import statistics
from credibly.analyses.measurements.models import NEAR_STEPS, Fit
from credibly.analyses.measurements.sample import Sample
from credibly.analyses.result import Check
from credibly.distributions import Distribution, LogNormal, StudentT

FALSE_ALARMS = 0.02
"""The most that the check of shape raises in normal samples. That of drift raises half as many."""
# With fewer rows, even a perfect order of ranks is no surprise.
_FEWEST_FOR_DRIFT = 10
# Filling in limits from a log-normal makes skew, so it must then also fit clearly better.
_CENSORED_GAIN = 2.0


@dataclass(frozen=True)
class Shape:
    """The verdict. Only under ``"wild"`` is Student's t the better summary."""

    kind: Literal["normal", "wild", "skewed", "lopsided", "spike"]
    p_value: float | None


def shape_of(sample: Sample, normal: Fit, robust: Fit | None, threshold: float) -> Shape:
    """Judge a sample. A p-value under `threshold` rejects the normal model."""
    values = checked_values(sample, normal)
    tails = min(2 * statistics.farthest(values), 2 * statistics.heavy_tails(values), 1.0)
    log_normal = _log_normal(sample)
    if sample.censored and log_normal:
        # A normal tail under the limit, reaching past zero, would hide the skew.
        skew = 2 * statistics.right_skew(
            np.exp(_completed(sample, np.log(sample.values), *log_normal))
        )
    else:
        skew = 2 * statistics.right_skew(values)
    if min(tails, skew) < threshold and _is_spike(sample):
        return Shape("spike", min(tails, skew))
    if skew < threshold and log_normal and robust:
        rivals = LogNormal(*log_normal), StudentT(*robust.medians)
        gain = _log_likelihood(rivals[0], sample) - _log_likelihood(rivals[1], sample)
        if gain > (_CENSORED_GAIN if sample.censored else 0.0):
            return Shape("skewed", skew)
    if tails >= threshold:
        return Shape("normal", tails)
    # Stricter, since a false alarm here would set the robust answer aside when it is needed.
    if statistics.lopsided_middle(values) < threshold / 10:
        return Shape("lopsided", tails)
    return Shape("wild", tails)


def checked_values(sample: Sample, normal: Fit) -> Floats:
    """The values as the checks see them: ties spread out, and limits filled in."""
    values = sample.untied()
    return _completed(sample, values, *normal.medians) if sample.censored else values


def drift_check(sample: Sample, subject: str) -> Check | None:
    """Whether the values depend on their row, unless there are too few to tell."""
    values = sample.values[sample.measured]
    if len(values) < _FEWEST_FOR_DRIFT or not sample.varies:
        return None
    steps = np.diff(values)
    if (steps >= 0).all() or (steps <= 0).all():
        return Check("drift", True, f"The {subject} are sorted, so their order cannot show drift.")
    trend, likeness = statistics.drift(values)
    p_value = min(2 * trend, 2 * likeness, 1.0)
    if p_value >= FALSE_ALARMS / 2:
        return Check("drift", True, f"The {subject} show no drift in row order.", p_value)
    if trend <= likeness:
        earlier, later = map(np.median, np.array_split(values, 2))
        finding = f"later rows tend to be {'higher' if later > earlier else 'lower'}"
    else:
        finding = "neighbouring rows are alike"
    message = (
        f"The {subject} drift in row order: {finding} (lag-1 autocorrelation "
        f"{statistics.autocorrelation(values):.2f}). The intervals assume independent values, so "
        "they may be too narrow."
    )
    return Check("drift", False, message, p_value)


def _completed(sample: Sample, values: Floats, mean: float, sd: float) -> Floats:
    """`values`, with those past a limit spread evenly over a normal distribution's tail there."""
    from scipy.special import log_ndtr, ndtri_exp

    scores = (values - mean) / sd
    for side in (-1, 1):
        rows = np.flatnonzero(sample.column.censored == side)
        rows = rows[np.argsort(-side * values[rows])]  # so that row order does not matter
        shares = (np.arange(len(rows)) + 0.5) / max(len(rows), 1)
        scores[rows] = -side * ndtri_exp(log_ndtr(-side * scores[rows]) + np.log(shares))
    return np.asarray(mean + sd * scores)


def _log_normal(sample: Sample) -> tuple[float, float] | None:
    """The mean and sd of the logarithms, if --log could be used."""
    from scipy.special import ndtri

    if sample.log or not sample.loggable or sample.values.min() <= 0:
        return None
    logs = np.log(sample.values)
    mean, sd = logs.mean(), logs.std()
    if sample.censored:  # a line through the measured values on a normal probability plot
        order = np.lexsort([sample.column.censored, logs])
        scores, kept = ndtri((np.arange(len(logs)) + 0.5) / len(logs)), sample.measured[order]
        sd, mean = np.polyfit(scores[kept], logs[order][kept], 1)
    return (float(mean), float(sd)) if sd > 0 else None


def _log_likelihood(law: Distribution, sample: Sample) -> float:
    terms = {0: law.log_density, -1: law.log_cdf, 1: law.log_sf}
    sides = sample.column.censored
    return sum(
        float(terms[side](sample.values[sides == side]).value.sum())
        for side in np.unique(sides).tolist()
    )


def _is_spike(sample: Sample) -> bool:
    """Whether half the rows share a value, such as 0, for some reason other than rounding."""
    distinct, counts = sample.tally
    top = int(np.argmax(counts))
    if sample.step is None or 2 * counts[top] < len(sample):
        return False
    distance = np.median(np.abs(np.delete(distinct, top) - distinct[top]))
    return bool(distance > NEAR_STEPS * sample.step)
