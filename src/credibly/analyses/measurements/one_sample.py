"""`mean`: one column of measurements."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from credibly._types import Seed
from credibly.analyses.estimate import Estimate, check_level
from credibly.analyses.measurements import estimates, selection, wording
from credibly.analyses.measurements.group import Group, check_enough, fit_group
from credibly.analyses.measurements.models import Fit, fit_normal
from credibly.analyses.measurements.priors import Priors
from credibly.analyses.measurements.result import MeanResult
from credibly.analyses.measurements.sample import Sample
from credibly.analyses.measurements.tolerance import tolerance_of
from credibly.distributions import Distribution
from credibly.errors import DataError
from credibly.tables import Numbers, as_numbers, as_table, is_table
from credibly.text.rounding import probability

# A summary is fitted as that many stand-in values, which take 0.5 GB at this size.
_LARGEST_SUMMARY = 5_000_000


def mean(
    values: Any = None,
    *,
    column: str | None = None,
    n: int | None = None,
    mean: float | None = None,
    sd: float | None = None,
    log: bool = False,
    nu: float | None = None,
    reference: float | None = None,
    lower: float | None = None,
    upper: float | None = None,
    tolerance: float | None = None,
    priors: Mapping[str, Distribution] | None = None,
    level: float = 0.95,
    rng: Seed = 0,
) -> MeanResult:
    """Estimate the mean, the sd and the next value, under a normal and a robust model.

    Parameters
    ----------
    values : list, array or column; or a table, data frame or path
        Missing values are left out and counted. Text such as ``"<0.5"`` is a censored value.
    column : str, optional
        Which column of a table, if it has several that hold numbers.
    n, mean, sd : optional
        A summary in place of the values. `sd` is the usual one, with divisor n - 1.
    log : bool
        Fit the logarithms, for skewed positive values.
    nu : float, optional
        Fix the degrees of freedom of Student's t, which are otherwise estimated.
    reference : float, optional
        Give the probability that the mean is above this, as ``.p_above``.
    lower, upper : float, optional
        Give the probability that the next value is within these limits, as ``.p_within``.
    tolerance : float, optional
        Give limits that hold this share of the population with probability `level`.
    priors : dict, optional
        Distributions for any of ``"mean"``, ``"sd"`` and ``"nu"``, in the unit of the values
        (under `log`, of their logarithms). The robust location and scale take the first two.
    level : float
        The probability of each interval.
    rng : int, Generator or None
        Seeds the few figures that need draws.

    Returns
    -------
    MeanResult
        With the estimates ``mean``, ``sd``, ``next``, ``robust_location`` and ``robust_scale``.

    Examples
    --------
    >>> import credibly as cb
    >>> cb.mean([101.2, 101.9, 101.5, 101.4, 101.7]).answer
    'The mean is 101.54 (95% interval 101.20 to 101.88).'
    >>> cb.mean([9.8, 10.1, 10.0, 9.9, 10.2, 10.0, 14.0]).leading
    'robust'
    """
    check_level(level)
    _check_questions(reference, lower, upper, tolerance, log)
    chosen = Priors.of(priors, nu)
    summary = {"n": n, "mean": mean, "sd": sd}
    columns: dict[str, str]
    if values is None:
        numbers, columns, remarks = _stand_ins(summary, log), {}, [_SUMMARY_NOTE]
        sample = Sample.of(numbers)
        check_enough("the summary", sample, chosen)
        group = Group(numbers.name, sample, fit_normal(sample, chosen, rng), None)
    elif any(figure is not None for figure in summary.values()):
        raise DataError("Give either the values or their n, mean and sd, not both.")
    else:
        numbers, columns, remarks = _read(values, column)
        group = fit_group(numbers.name, Sample.of(numbers, log), chosen, rng)
        remarks = [*wording.notes(group, named=False), *remarks]

    sample, robust = group.sample, group.shape.kind == "wild"
    fit, rows = group.fit(robust), _rows(group, robust, level)
    checks = [] if values is None else wording.checks([group], False, robust)
    centre = "robust mean" if robust else "mean"
    centre = centre.replace("mean", "geometric mean") if log else centre
    sentences = [f"The {centre} is {rows[0].phrase(level)}."]
    sentences += [check.message for check in checks if check.name == "normal" and not check.passed]
    p_above = p_within = limits = None
    if reference is not None:
        p_above = float(fit.location_marginal.sf(math.log(reference) if log else reference))
        above = wording.number(reference, numbers.unit)
        sentences.append(_chance(f"the {centre} is above {above}", p_above))
    if lower is not None or upper is not None:
        p_within = _within(fit, lower, upper, log)
        sentences.append(_chance(f"the next value is {_range(lower, upper, numbers)}", p_within))
    if tolerance is not None:
        exact = chosen.conjugate and not robust and not sample.censored
        limits = tolerance_of(fit, sample, tolerance, level, exact, rng)
    what = f"The {len(sample):,} values were" if len(sample) > 1 else "The value was"
    return MeanResult(
        analysis="mean",
        n=len(sample),
        level=level,
        answer=" ".join(sentences),
        estimates=rows,
        priors=wording.prior_lines([group], chosen, robust),
        checks=checks,
        notes=remarks,
        columns=columns,
        left_out=len(numbers) - len(sample),
        methods=wording.methods(what, [group], chosen, level, robust),
        data=[] if values is None else [numbers],
        posterior=fit.posterior,
        leading="robust" if robust else "normal",
        groups={group.name: group},
        reference=reference,
        p_above=p_above,
        p_within=p_within,
        tolerance=limits,
    )


_SUMMARY_NOTE = "A summary cannot be checked for outliers or drift, and has no robust fit."


def _read(values: Any, column: str | None) -> tuple[Numbers, dict[str, str], list[str]]:
    """The values, the header that they came from, and remarks on the table."""
    if not is_table(values):
        if column is not None:
            raise DataError("column= picks a column of a table, but the values are not one.")
        return as_numbers(values), {}, []
    table = as_table(values)
    header = selection.value_column(table, column)
    pooled = [
        f'The groups in "{name}" are pooled. Use compare, or --by, to keep them apart.'
        for name in selection.grouping_columns(table, [header])[:1]
    ]
    return table.numbers(header), {"values": header}, [*pooled, *table.notes]


def _stand_ins(summary: Mapping[str, Any], log: bool) -> Numbers:
    """Values with the given mean and sd, which are all that the normal model asks of them."""
    n, mean, sd = summary.values()
    if missing := [name for name, figure in summary.items() if figure is None]:
        raise DataError(
            f"Give the values, or else their n, mean and sd. Missing: {', '.join(missing)}."
        )
    if log:
        raise DataError("--log needs the values: a mean and sd do not give those of the logs.")
    if not all(isinstance(x, Real) and math.isfinite(x) for x in (n, mean, sd)) or sd <= 0:
        raise DataError(f"n, mean and sd must be finite, with sd above 0, not {n}, {mean}, {sd}.")
    if n != int(n) or not 2 <= n <= _LARGEST_SUMMARY:
        raise DataError(f"n is {n:g}, but must be a whole number from 2 to {_LARGEST_SUMMARY:,}.")
    pattern = np.linspace(-1, 1, int(n))
    return replace(as_numbers(mean + sd * pattern / pattern.std(ddof=1)), name="mean")


def _check_questions(
    reference: float | None,
    lower: float | None,
    upper: float | None,
    share: float | None,
    log: bool,
) -> None:
    for flag, value in (("--reference", reference), ("--lower", lower), ("--upper", upper)):
        if value is not None and not (isinstance(value, Real) and math.isfinite(value)):
            raise DataError(f"{flag} is {value!r}, but must be a finite number.")
        if value is not None and log and value <= 0:
            raise DataError(
                f"{flag} is {value:g}, but with --log it must be above 0, as values are."
            )
    if lower is not None and upper is not None and lower >= upper:
        raise DataError(f"--lower is {lower:g}, but must be below --upper, which is {upper:g}.")
    if share is not None and not 0 < share < 1:
        raise DataError(
            f"--tolerance is {share:g}, but must lie between 0 and 1. Write 90% as 0.9."
        )


def _rows(group: Group, robust: bool, level: float) -> list[Estimate]:
    """The leading model's rows come first."""
    normal, other = (
        [*estimates.location_rows(group, fit, level), estimates.scale_row(group, fit, level)]
        if fit
        else []
        for fit in (group.normal, group.robust)
    )
    normal.append(estimates.next_row(group, level))
    return other + normal if robust else normal + other


def _within(fit: Fit, lower: float | None, upper: float | None, log: bool) -> float:
    law = fit.posterior.predict(fit.law)
    below, held = (
        default if limit is None else float(law.cdf(math.log(limit) if log else limit))
        for limit, default in ((lower, 0.0), (upper, 1.0))
    )
    return max(held - below, 0.0)


def _range(lower: float | None, upper: float | None, numbers: Numbers) -> str:
    if lower is not None and upper is not None:
        return f"between {wording.number(lower)} and {wording.number(upper, numbers.unit)}"
    side, limit = ("below", upper) if lower is None else ("above", lower)
    return f"{side} {wording.number(limit or 0.0, numbers.unit)}"


def _chance(event: str, p: float) -> str:
    return f"The probability that {event} is {probability(p)}."
