"""The sentences that both analyses share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from credibly._version import __version__
from credibly.analyses.measurements.checks import drift_check
from credibly.analyses.measurements.group import Group
from credibly.analyses.measurements.priors import Priors
from credibly.analyses.result import Check
from credibly.text.rounding import percent

# A sentence stays readable up to here. JSON lists every row.
_MOST_NAMED = 5
# An answer leans on its priors if doubling their weight moves an end by this many spreads.
_LARGE_SHIFT = 0.5
# With more measured values than this, the default priors move an end by a twentieth of that.
_AMPLE = 30
_FINDINGS = {
    "normal": "The {} are consistent with a normal distribution.",
    "wild": "The {} have {}, so the robust (Student-t) answer leads.",
    "skewed": "The {} are skewed to the right rather than wild, so the normal model's interval is "
    "rough. Use --log to fit them on the log scale.",
    "lopsided": "The {} are skewed rather than wild, and neither model fits that. The mean is "
    "still their average, but its interval is rough.",
    "spike": "Half or more of the {} are one number, and neither model fits that. The mean is "
    "still their average, but its interval is rough.",
}


def number(value: float, unit: str | None = None) -> str:
    """A number as the user typed it."""
    return f"{value:.12g} {unit}" if unit else f"{value:.12g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def subject(group: Group, named: bool) -> str:
    """What to call a group's values after "the"."""
    noun = "logarithms" if group.sample.log else "values"
    return f'{noun} of "{group.name}"' if named else noun


def shape_check(group: Group, named: bool, robust_leads: bool) -> Check:
    """The verdict on the normal model, in one sentence."""
    shape = group.shape
    reason = "heavier tails than a normal distribution"
    if shape.kind == "wild" and group.discounted.any():
        count = int(group.discounted.sum())
        reason = (
            f"{'an outlier' if count == 1 else 'outliers'} that the normal model cannot explain"
        )
    message = _FINDINGS[shape.kind].format(subject(group, named), reason)
    if shape.kind == "wild" and not robust_leads:
        message = f"The {subject(group, named)} have {reason}."
    return Check("normal", shape.kind == "normal", message, shape.p_value)


def checks(groups: Sequence[Group], named: bool, robust_leads: bool) -> list[Check]:
    """Each group's checks of shape and of drift."""
    first = next((group for group in groups if group.shape.kind == "wild"), None)
    shapes = [
        shape_check(group, named, robust_leads and group is first)
        for group in groups
        if group.shape.p_value is not None
    ]
    drifts = (drift_check(group.sample, subject(group, named)) for group in groups)
    return [*shapes, *filter(None, drifts)]


def notes(group: Group, named: bool) -> list[str]:
    """How a group's limits, rounding and wild values were treated."""
    sample, of = group.sample, f' of "{group.name}"' if named else ""
    found = []
    # Among several groups, those that pass the check are spared the work and the words.
    if (not named or group.shape.kind == "wild") and group.discounted.any():
        found.append(f"The robust fit{of} discounts {_discounted(group)}.")
    if group.robust and sample.step is not None:
        step = number(float(f"{sample.step:.4g}"), sample.column.unit)
        found.append(f"The robust fit{of} treats the values as rounded to {step}.")
    if sample.censored:
        verb = "is a limit" if sample.censored == 1 else "are limits"
        found.append(f"{counted(sample.censored, 'value')}{of} {verb}, fitted as censored.")
    if sample.collapses:
        distinct, counts = sample.tally
        common = number(distinct[np.argmax(counts)], sample.column.unit)
        found.append(
            f"Most values{of} are exactly {common}. A robust fit would shrink onto that number, "
            "so there is none."
        )
    elif group.robust is None:
        found.append(f"There are too few distinct values{of} for a robust fit.")
    return found


def prior_lines(groups: Sequence[Group], priors: Priors, robust_leads: bool) -> list[str]:
    """The priors, and a line if the answer leans on them."""
    lines = [_priors(groups, priors)]
    leaning = [f'"{group.name}"' for group in groups if _leans(group, priors, robust_leads)]
    if leaning:
        whose = f" for {joined(leaning[:_MOST_NAMED])}" if len(groups) > 1 else ""
        remedy = (
            "Check that they say what you know." if priors.replaced else "More values would help."
        )
        lines.append(f"The answer leans on these priors{whose}. {remedy}")
    return lines


def methods(what: str, groups: Sequence[Group], priors: Priors, level: float, robust: bool) -> str:
    """A paragraph for a paper. `what` is the subject of its first sentence."""
    fitted = any(group.robust for group in groups)
    models = "a normal model and a Student-t model" if fitted else "a normal model"
    scale = " on the natural log scale" if groups[0].sample.log else ""
    parts = [
        f"{what} analysed{scale} under {models}, with credibly {__version__}.",
        f"The priors were: {_priors(groups, priors)}",
    ]
    if any(group.sample.censored for group in groups):
        parts.append("Values past a detection limit were fitted as censored.")
    if _rounded(groups):
        parts.append("In the Student-t model, coarsely rounded values were fitted as intervals.")
    if robust:
        parts.append("A predictive check rejected the normal model, so the Student-t is reported.")
    elif fitted:
        parts.append("The normal model is reported.")
    parts.append(f"Estimates are posterior medians with {percent(level)} equal-tailed intervals.")
    return " ".join(parts)


def _priors(groups: Sequence[Group], priors: Priors) -> str:
    return priors.in_words(any(group.robust for group in groups), _rounded(groups))


def _rounded(groups: Sequence[Group]) -> bool:
    return any(group.robust and group.sample.step for group in groups)


def _discounted(group: Group) -> str:
    column = group.sample.column.take(group.discounted)
    distance = np.abs(group.sample.values[group.discounted] - group.sample.centre)
    shown = np.sort(np.argsort(-distance, kind="stable")[:_MOST_NAMED])
    parts = [
        f"{('', '>', '<')[column.censored[i]]}{number(column.values[i])} (row {column.rows[i]})"
        for i in shown
    ]
    rest = len(column) - len(shown)
    return joined([*parts, f"{rest:,} more"] if rest else parts)


def _leans(group: Group, priors: Priors, robust: bool) -> bool:
    if not priors.replaced and len(group.sample) - group.sample.censored > _AMPLE:
        return False
    fit = group.fit(robust)
    asked: dict[str, Any] = {"location": fit.location}
    if priors.replaced:
        asked["scale"] = np.log(fit.scale)
    return any(
        row.leans_on_prior or max(abs(row.prior.low), abs(row.prior.high)) > _LARGE_SHIFT
        for row in fit.posterior.sensitivity(asked).values()
    )
