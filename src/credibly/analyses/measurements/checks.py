"""What is wrong with the normal model for a sample, if anything, and whether its rows drift."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from credibly._types import Floats
from credibly.analyses.measurements import statistics
from credibly.analyses.measurements.models import NEAR_STEPS, Fit
from credibly.analyses.measurements.sample import Sample
from credibly.analyses.result import Check
from credibly.distributions import StudentT

FALSE_ALARMS = 0.02
"""The most that the check of shape raises in normal samples. That of drift raises half as many."""
# With fewer rows, even a perfect order of ranks is no surprise.
_FEWEST_FOR_DRIFT = 10


@dataclass(frozen=True)
class Shape:
    """The verdict. Only under ``"wild"`` is Student's t the better summary."""

    kind: Literal["normal", "wild", "skewed", "lopsided", "spike"]
    p_value: float | None


def shape_of(sample: Sample, normal: Fit, robust: Fit, threshold: float) -> Shape:
    """Judge a sample. A p-value under `threshold` rejects the normal model."""
    values = _completed(sample, *normal.medians) if sample.censored else sample.values
    tails = min(2 * statistics.farthest(values), 2 * statistics.heavy_tails(values), 1.0)
    skew = statistics.right_skew(values)
    if min(tails, 2 * skew) < threshold:
        if _is_spike(sample):
            return Shape("spike", min(tails, 2 * skew))
        if 2 * skew < threshold and _logs_fit_better(sample, robust.medians):
            return Shape("skewed", 2 * skew)
    if tails >= threshold:
        return Shape("normal", tails)
    # Quartiles of coarse values jump by whole steps.
    if sample.step is None and statistics.lopsided_middle(values) < threshold / 10:
        return Shape("lopsided", tails)
    return Shape("wild", tails)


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


def _completed(sample: Sample, mean: float, sd: float) -> Floats:
    """The values, with those past a limit spread evenly over the normal model's tail there."""
    from scipy.special import log_ndtr, ndtri_exp

    values = (sample.values - mean) / sd
    for side in (-1, 1):
        rows = _censored_rows(sample, side)
        values[rows] = -side * ndtri_exp(log_ndtr(-side * values[rows]) + np.log(_even(len(rows))))
    return np.asarray(values)


def _logs_fit_better(sample: Sample, robust: Floats) -> bool:
    """Whether a log-normal explains the values better than the fitted Student's t does."""
    if sample.log or not sample.loggable or sample.values.min() <= 0:
        return False
    values, below = sample.values.copy(), _censored_rows(sample, -1)
    values[below] *= _even(len(below))
    logs = np.log(values)
    log_normal = -logs.mean() - math.log(2 * math.pi * math.e * logs.var()) / 2
    return bool(log_normal > StudentT(*robust).log_density(values).value.mean())


def _is_spike(sample: Sample) -> bool:
    """Whether half the rows share a value, such as 0, for some reason other than rounding."""
    distinct, counts = sample.tally
    top = int(np.argmax(counts))
    if sample.step is None or 2 * counts[top] < len(sample):
        return False
    distance = np.median(np.abs(np.delete(distinct, top) - distinct[top]))
    return bool(distance > NEAR_STEPS * sample.step)


def _censored_rows(sample: Sample, side: int) -> "np.typing.NDArray[np.intp]":
    """In order of their limits, so that row order does not matter."""
    rows = np.flatnonzero(sample.column.censored == side)
    return rows[np.argsort(-side * sample.values[rows], kind="stable")]


def _even(count: int) -> Floats:
    return (np.arange(count) + 0.5) / max(count, 1)
