"""`compare`: two or more groups of measurements."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from credibly._types import Seed
from credibly.analyses.estimate import Estimate, check_level
from credibly.analyses.figures import Axis
from credibly.analyses.measurements import contrasts, estimates, wording
from credibly.analyses.measurements.checks import FALSE_ALARMS
from credibly.analyses.measurements.contrasts import Contrast, Setting
from credibly.analyses.measurements.group import Group, check_enough, fit_group
from credibly.analyses.measurements.inputs import gather, reference_of
from credibly.analyses.measurements.models import fit_together
from credibly.analyses.measurements.priors import Priors
from credibly.analyses.measurements.result import CompareResult
from credibly.analyses.measurements.sample import Sample, differences
from credibly.analyses.measurements.selection import paired_up
from credibly.distributions import Distribution
from credibly.errors import DataError
from credibly.tables import Numbers
from credibly.text.rounding import probability

# Past this many comparisons, sentences are harder to read than the table.
_MOST_SENTENCES = 4


def compare(
    *data: Any,
    column: str | None = None,
    columns: Sequence[str] | None = None,
    group: Any = None,
    reference: str | None = None,
    paired: bool = False,
    log: bool = False,
    nu: float | None = None,
    rope: float | tuple[float, float] | None = None,
    priors: Mapping[str, Distribution] | None = None,
    level: float = 0.95,
    rng: Seed = 0,
) -> CompareResult:
    """Compare groups with a reference, under a normal and a robust model.

    Each difference is a group minus the reference, so ``compare(a, b)`` gives b minus a.

    Parameters
    ----------
    *data
        A list, array or column for each group; a dict of them; one column with `group`; one
        table, data frame or path; or one of those for each group.
    column, columns : str, list of str, optional
        A table's column of values, or its columns that hold a group each.
    group : str or column of labels, optional
        A table's column of labels, or the labels themselves.
    reference : str, optional
        The group that is subtracted. By default, the first.
    paired : bool
        Analyse the differences within pairs.
    log : bool
        Fit the logarithms, and compare by a ratio.
    nu : float, optional
        Fix the degrees of freedom of Student's t, which are otherwise estimated for each group.
    rope : float or (low, high), optional
        A region of practical equivalence in the values' unit; one number means plus or minus it.
        Under `log` it is a ratio, and 1.25 means from 0.8 to 1.25. See ``.p_equivalent``.
    priors : dict, optional
        As in `mean`, for every group; if `paired`, for the differences.
    level : float
        The probability of each interval.
    rng : int, Generator or None
        Seeds the few figures that need draws.

    Returns
    -------
    CompareResult
        With ``difference`` and ``robust_difference``, the ratio of spreads and the effect size.

    Examples
    --------
    >>> import credibly as cb
    >>> result = cb.compare(*cb.datasets.windshields())
    >>> result["difference"].phrase(0.95), round(result["difference"].p_positive, 5)
    ('1.2 (95% interval 0.0 to 2.5)', 0.97228)
    """
    check_level(level)
    chosen, region = Priors.of(priors, nu), _region(rope, log)
    selection, remarks = gather(data, column, columns, group)
    base = reference_of(selection.groups, reference)
    values, used = selection.groups, dict(selection.columns)
    if paired:
        values, key = paired_up(selection)
        used |= {"pairs": key} if key else {}
        remarks.append(f"n counts pairs{'' if key else ', which are matched in row order'}.")
        others = {label: each for label, each in values.items() if label != base}
        samples = {label: differences(values[base], each, log) for label, each in others.items()}
        left_out = sum(len(values[base]) - len(sample) for sample in samples.values())
    else:
        samples = {label: Sample.of(each, log) for label, each in values.items()}
        left_out = sum(map(len, values.values())) - sum(map(len, samples.values()))
    names = {label: f"{label} minus {base}" if paired else label for label in samples}
    groups, posterior = _fit(samples, names, chosen, rng, together=not paired)

    fitted = list(groups.values())
    kinds = {each.shape.kind for each in fitted} - {"normal"}
    setting = Setting(base, level, log, kinds == {"wild"}, rng)
    leading = "robust" if setting.robust else "normal"
    if paired:
        found = {label: contrasts.paired(label, each, setting) for label, each in groups.items()}
        posterior = fitted[0].fit(setting.robust).posterior if len(fitted) == 1 else None
    else:
        found = contrasts.independent(groups, setting)
    laws = {
        (label, model): each.laws.get(model, each.laws["normal"])
        for label, each in found.items()
        for model in {*each.laws, leading}
    }
    within = {label: _within(laws[label, leading], region, log) for label in found if region}
    checks = wording.checks(fitted, True, setting.robust)
    count = sum(map(len, samples.values()))
    sentences = _sentences(found, setting, paired, region, within)
    sentences += [check.message for check in checks if check.name == "normal" and not check.passed][
        :1
    ]
    return CompareResult(
        analysis="compare",
        n=count,
        level=level,
        answer=" ".join(sentences),
        estimates=_rows(found, {} if paired else groups, setting),
        priors=wording.prior_lines(fitted, chosen, setting.robust),
        checks=checks,
        notes=[*(note for each in fitted for note in wording.notes(each, True)), *remarks],
        columns=used,
        left_out=left_out,
        methods=wording.methods(
            _design(count, len(values), paired), fitted, chosen, level, setting.robust
        ),
        data=[_named(each, label) for label, each in values.items()],
        posterior=posterior,
        leading=leading,
        groups=groups,
        reference=base,
        rope=region,
        p_equivalent=within,
        differences=dict(sorted(laws.items(), key=lambda item: item[0][1])),
        measured=_measured(values),
        paired=paired,
    )


def _fit(
    samples: Mapping[str, Sample],
    names: Mapping[str, str],
    priors: Priors,
    rng: Seed,
    together: bool,
) -> tuple[dict[str, Group], Any]:
    """Each group's fits, and the joint posterior of the normal model if it has a closed form."""
    for label, sample in samples.items():
        check_enough(names[label], sample, priors)
    closed = together and priors.conjugate and not any(each.censored for each in samples.values())
    joint = fit_together(samples) if closed else {}
    # Each group is one more chance of a false alarm.
    threshold = FALSE_ALARMS / len(samples)
    groups = {
        label: fit_group(
            names[label], each, priors, rng, normal=joint.get(label), threshold=threshold
        )
        for label, each in samples.items()
    }
    return groups, next((fit.posterior for fit in joint.values()), None)


def _rows(
    found: Mapping[str, Contrast], groups: Mapping[str, Group], setting: Setting
) -> list[Estimate]:
    """Each group's leading contrast, then the other contrasts, then the groups themselves."""
    rows = [each.rows[0] for each in found.values()]
    rows += [row for each in found.values() for row in each.rows[1:]]
    for label, group in groups.items():
        for fit in dict.fromkeys(map(group.fit, setting.detailed)):
            rows.append(estimates.location_rows(group, fit, setting.level, label)[0])
        rows.append(estimates.scale_row(group, group.normal, setting.level, label))
    return rows


def _sentences(
    found: Mapping[str, Contrast],
    setting: Setting,
    paired: bool,
    region: tuple[float, float] | None,
    within: Mapping[str, float],
) -> list[str]:
    base, sentences = f'"{setting.reference}"', []
    word = "over" if setting.log else "minus"
    if len(found) > _MOST_SENTENCES:
        return [f"{len(found)} groups are compared with {base}, each as the group {word} {base}."]
    for label, contrast in found.items():
        row = contrast.rows[0]
        chance = next(each.p_positive for each in contrast.rows if each.p_positive is not None)
        kind = row.name.replace("difference", "paired difference") if paired else row.name
        sentences.append(
            f'The {kind}, "{label}" {word} {base}, is {row.phrase(setting.level)}. The probability '
            f'that "{label}" is higher on average is {probability(chance)}.'
        )
        if region:
            reciprocal = region[0] > 0 and region[0] == 1 / region[1]
            low = float(f"{region[0]:.4g}") if reciprocal else region[0]
            sentences.append(
                f"The probability that the {kind} is between {wording.number(low)} and "
                f"{wording.number(region[1], row.unit)} is {probability(within[label])}."
            )
    return sentences


def _region(rope: Any, log: bool) -> tuple[float, float] | None:
    if rope is None:
        return None
    ends = rope
    if isinstance(rope, Real):
        width = float(rope)
        ends = (1 / width if width else 0.0, width) if log else (-width, width)
    pair = isinstance(ends, Sequence | np.ndarray) and len(ends) == 2
    if pair and all(isinstance(end, Real) for end in ends):
        low, high = map(float, ends)
        if (0 if log else -math.inf) < low < high < math.inf:
            return low, high
    expected = "a ratio above 1, such as 1.25" if log else "a positive half-width, such as 0.5"
    raise DataError(f"--rope is {rope!r}, but must be {expected}, or from Python (low, high).")


def _within(law: Any, region: tuple[float, float], log: bool) -> float:
    low, high = law.cdf(np.log(region) if log else np.array(region))
    return max(float(high - low), 0.0)


def _design(count: int, groups: int, paired: bool) -> str:
    if paired:
        return f"The differences within {count:,} pairs were"
    return f"The {count:,} values in {groups} groups, each group with its own spread, were"


def _named(values: Numbers, label: str) -> Numbers:
    return Numbers(label, values.unit, values.values, values.censored, values.rows, values.origin)


def _measured(values: Mapping[str, Numbers]) -> Axis:
    names = {each.name for each in values.values()}
    return Axis(names.pop() if len(names) == 1 else "value")
