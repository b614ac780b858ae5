"""From columns to a result."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from credibly._types import Seed
from credibly.analyses.dose_response import groups, wording
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.checks import refuse_falling
from credibly.analyses.dose_response.classical import maximum_likelihood
from credibly.analyses.dose_response.columns import choose_columns, read_columns, unused_labels
from credibly.analyses.dose_response.continuous import fit_continuous
from credibly.analyses.dose_response.counts import fit_counts, refuse_improper
from credibly.analyses.dose_response.fitted import Fit
from credibly.analyses.dose_response.links import link_named
from credibly.analyses.dose_response.methods import direction, methods, priors
from credibly.analyses.dose_response.pooling import fit_pooled
from credibly.analyses.dose_response.precision import sharpened
from credibly.analyses.dose_response.result import DoseResult
from credibly.analyses.dose_response.rows import Rows
from credibly.analyses.dose_response.settings import Settings
from credibly.analyses.estimate import Estimate
from credibly.errors import DataError
from credibly.tables import as_table, is_table

# Mortality is reported at 10, 50 and 90%, and growth or reproduction at 10, 20 and 50%.
_LETHAL, _EFFECTIVE = (10, 50, 90), (10, 20, 50)


def dose(
    dose: Any,
    n: Any = None,
    responded: Any = None,
    *,
    unaffected: Any = None,
    response: Any = None,
    group: Any = None,
    reference: object = None,
    log_dose: bool = False,
    link: str = "logit",
    ld: float | Sequence[float] | None = None,
    prior: str = "default",
    threshold: float | None = None,
    classical: bool = False,
    sensitivity: bool = True,
    level: float = 0.95,
    rng: Seed = 0,
) -> DoseResult:
    """Estimate the LD50 or EC50, and its kin, from a dose-response experiment.

    Parameters
    ----------
    dose : list, array or column; or a table, data frame or path
        In any unit. A dose of 0, or the word "control", is a control. A table's columns are
        recognised by their usual names, or named by the next five arguments.
    n : int, list, array or column, optional
        The animals in each row. Without it, each row is one animal.
    responded, unaffected, response : list, array or column
        Give one: a count that rises with dose, the opposite count, or a continuous response.
    group : list, array or column, optional
        Fit a curve for each label, and compare each with `reference`, by default the first.
    log_dose : bool
        The doses are already logarithms, in any base. Results stay on that scale.
    link : {"logit", "probit", "cloglog"}
    ld : float or sequence of float, optional
        The percentages of effect: 10, 50 and 90 for counts; 10, 20 and 50 otherwise.
    prior : {"default", "flat"}
        ``"flat"`` is the textbook's binomial model, and is refused where it is improper.
    threshold : float, optional
        Also give the probability that each effective dose is below this dose.
    classical : bool
        Also give maximum-likelihood estimates, with Fieller limits for counts.
    sensitivity : bool
        Say which effective doses lean on the prior. Turning it off saves time in a screen.
    level : float
        The probability of each interval.
    rng : int, Generator, SeedSequence or None

    Returns
    -------
    DoseResult

    Raises
    ------
    DataError
        If a row cannot be used, or the counts clearly run against the stated direction.
    ConvergenceError
        If a figure cannot be computed to within 1% of its interval.

    Examples
    --------
    >>> result = dose([1, 2, 4, 8], 10, [1, 3, 7, 9])
    >>> round(result["LD50"].median, 2)
    2.83
    >>> round(result.posterior["LD50"].cdf(2), 2)
    0.05
    """
    if is_table(dose):
        options = {name: value for name, value in locals().items() if name != "dose"}
        return dose_of_table(dose, **options)
    outcomes = {"responded": responded, "unaffected": unaffected, "response": response}
    rows = Rows.of(dose, n, outcomes, group, log_dose)
    continuous = rows.role == "response"
    if threshold is not None and not (math.isfinite(threshold) and (log_dose or threshold > 0)):
        raise DataError(f"--threshold is {threshold:g}, but must be a dose above 0.")
    settings = Settings(
        continuous=continuous,
        link=link_named(link),
        percents=_percents((_EFFECTIVE if continuous else _LETHAL) if ld is None else ld),
        prior=prior,
        threshold=threshold,
        classical=classical,
        sensitivity=sensitivity,
        level=level,
    )
    assays, base = rows.assays(log_dose), rows.reference(reference)
    generator = np.random.default_rng(rng)
    for assay in [] if continuous else assays:
        refuse_falling(assay, rows.role)
        if settings.flat:
            refuse_improper(assay)

    def fit(assay: Assay) -> Fit:
        if continuous:
            found = fit_continuous(assay, settings, generator, rows.outcome.unit)
            return sharpened(found, generator)
        return sharpened(fit_counts(assay, settings, generator), generator)

    fits = [fit_pooled(assay, fit, generator) for assay in assays]
    return _result(rows, assays, fits, base, generator)


def dose_of_table(
    table: Any,
    *,
    dose: str | None = None,
    n: str | None = None,
    responded: str | None = None,
    unaffected: str | None = None,
    response: str | None = None,
    group: str | None = None,
    log_dose: bool = False,
    **options: Any,
) -> DoseResult:
    """Run `dose` on a table, whose columns are named here or recognised by their usual names.

    Parameters
    ----------
    table : Table, path, dict of columns or data frame
    dose, n, responded, unaffected, response, group : str, optional
        Headers.
    log_dose, **options
        As for `dose`.

    Examples
    --------
    >>> table = {"Conc (mg/L)": [1, 2, 4, 8], "Exposed": [10] * 4, "Dead": [1, 3, 7, 9]}
    >>> dose_of_table(table).columns
    {'dose': 'Conc (mg/L)', 'n': 'Exposed', 'responded': 'Dead'}
    """
    table = as_table(table)
    named = {"dose": dose, "n": n, "responded": responded, "unaffected": unaffected}
    named |= {"response": response, "group": group}
    headers = choose_columns(table, named, log_dose)
    result = _of_columns(**read_columns(table, headers, log_dose), log_dose=log_dose, **options)
    notes = [*result.notes, *unused_labels(table, headers)]
    return replace(result, columns=headers, notes=notes)


# `dose_of_table` has a keyword that hides the name.
_of_columns = dose


def _percents(ld: Any) -> tuple[float, ...]:
    try:
        listed = np.array(ld.split(",") if isinstance(ld, str) else ld, dtype=float)
    except (TypeError, ValueError):
        raise DataError(f"--ld takes percentages such as 10,50,90, not {ld!r}.") from None
    return tuple(sorted(set(listed.ravel().tolist())))


def _result(
    rows: Rows, assays: Sequence[Assay], fits: Sequence[Fit], base: int, rng: "np.random.Generator"
) -> DoseResult:
    settings = fits[0].settings
    unit = None if assays[0].scale.logged else rows.dose.unit
    estimates, notes = [], [direction(rows, fits)]
    checks = [check for fit in fits for check in fit.checks()]
    for assay, fit in zip(assays, fits, strict=True):
        own = fit.estimates(unit)
        estimates += own
        notes += _leaning(fit, own) + _numerical_notes(assay, fit)
    comparison = groups.compare(fits, base, rng) if len(fits) > 1 else None
    if comparison is not None:
        notes += wording.compared_beyond(estimates, settings) + comparison.notes
        estimates += comparison.estimates
    if any(each.high == math.inf for each in estimates):
        notes.append("An end of inf means that the curve may never move that far from control.")
    classical = maximum_likelihood(assays, base, settings) if settings.classical else []
    notes += [each.note for each in classical if each.note]
    by_group = {fit.assay.group: fit.posterior for fit in fits}
    return DoseResult(
        analysis="dose",
        n=int(sum(assay.sizes.sum() for assay in assays)),
        level=settings.level,
        answer=wording.answer(estimates, checks, settings),
        estimates=estimates,
        priors=priors(fits),
        checks=checks,
        notes=notes,
        left_out=rows.left_out,
        methods=methods(fits),
        data=rows.columns,
        posterior=by_group.get(None, by_group),
        fits=fits,
        rows_used=rows,
        p_common_slope=None if comparison is None else comparison.p_common_slope,
        classical=classical,
    )


def _numerical_notes(assay: Assay, fit: Fit) -> list[str]:
    notes = [
        f"{each.label} is left out: the curve may barely move that far, so it has no precise ends."
        for each in fit.quantities
        if each.vague
    ]
    if fit.assay is not assay:
        notes.append(
            f"The {len(assay.x):,} doses were pooled into {len(fit.assay.x):,} narrow cells. "
            "The numerical error includes the effect of that."
        )
    return [assay.about(note) for note in notes]


def _leaning(fit: Fit, estimates: Sequence[Estimate]) -> list[str]:
    """A figure beyond the tested doses is printed as a bound, and needs no such warning."""
    if fit.settings.flat or not fit.settings.sensitivity:
        return []
    within = {each.quantity for each in estimates if each.beyond is None}
    names = [name for name in fit.leaning() if name in within]
    return [fit.assay.about(wording.leaning(names))] if names else []
