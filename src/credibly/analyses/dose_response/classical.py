"""Maximum-likelihood estimates as older programs report them, after Finney's Probit Analysis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay, DoseScale
from credibly.analyses.dose_response.checks import overlapping
from credibly.analyses.dose_response.links import Link
from credibly.analyses.dose_response.scoring import Local, Peak, climb
from credibly.analyses.dose_response.settings import Settings
from credibly.analyses.estimate import interval_points
from credibly.text.layout import TextTable
from credibly.text.rounding import percent, probability

# Below this p-value of the fit, limits use the heterogeneity factor and Student's t, as in ecotox.
_HETEROGENEOUS = 0.15
# The rise in the predictor over the tested doses that a climb starts from.
_FIRST_RISE = 3.0
_TINY = 1e-300
# Distinct rows times groups in a fit with a common slope, which then takes about 600 MB.
_LARGEST_DESIGN = 10_000_000


@dataclass(frozen=True)
class Limits:
    """An effective dose. Its limits are None where they do not exist."""

    quantity: str
    estimate: float
    low: float | None
    high: float | None
    log_se: float
    """The standard error of its log10, or of itself if the doses were given as logarithms."""


@dataclass(frozen=True, kw_only=True)
class Classical:
    """One group's maximum-likelihood fit. Where there is none, `note` says why."""

    group: str | None
    common_slope: bool = False
    doses: Sequence[Limits] = field(default_factory=list)
    intercept: float | None = None
    slope: float | None = None
    background: float | None = None
    deviance: float | None = None
    chi_squared: float | None = None
    degrees: int | None = None
    heterogeneity: float | None = None
    ratio: Limits | None = None
    """Of the headline dose to the reference's; a difference if the doses are logarithms."""
    note: str | None = None


def maximum_likelihood(assays: Sequence[Assay], base: int, settings: Settings) -> list[Classical]:
    """Each group alone, with its ratio to the one at `base`, and then all with one slope."""
    alone = [
        _least_squares(each, settings) if settings.continuous else _counts([each], settings)[0]
        for each in assays
    ]
    alone = [
        fit if fit is alone[base] else _with_ratio(fit, alone[base], assays[0].scale, settings)
        for fit in alone
    ]
    if len(assays) == 1 or settings.continuous:
        return alone
    if len(assays) * sum(len(each.y) for each in assays) > _LARGEST_DESIGN:
        note = "There are too many distinct rows for maximum likelihood with a common slope."
        return [*alone, Classical(group=assays[0].group, common_slope=True, note=note)]
    first, *others = _counts(assays, settings)
    notes = " ".join(filter(None, [_equal_slopes(alone, first), first.note]))
    return [
        *alone,
        replace(first, note=notes or None),
        *(replace(each, note=None) for each in others),
    ]


def classical_table(fits: Sequence[Classical], level: float) -> TextTable:
    rows = []
    for fit in fits:
        group = fit.group or ""
        for each in filter(None, [*fit.doses, fit.ratio]):
            limits = "none exist" if each.low is None else f"{each.low:.5g} to {each.high:.5g}"
            rows.append([each.quantity, group, f"{each.estimate:.5g}", limits])
        figures = {"intercept": fit.intercept, "slope": fit.slope, "background": fit.background}
        rows += [[name, group, f"{v:.5g}", ""] for name, v in figures.items() if v is not None]
    header = ["quantity", "group", "estimate", f"{percent(level)} limits"]
    shown = [0, 2, 3] if fits[0].group is None else range(len(header))
    return TextTable([header[i] for i in shown], [[row[i] for i in shown] for row in rows])


def _with_ratio(fit: Classical, base: Classical, scale: DoseScale, settings: Settings) -> Classical:
    """Normal limits on the log of the ratio, whose variance is the sum of the two doses'."""
    from scipy.special import ndtri

    if not (fit.doses and base.doses):
        return fit
    own, other = (each.doses[settings.percents.index(settings.headline)] for each in (fit, base))
    error = math.hypot(own.log_se, other.log_se)
    arms = ndtri(interval_points(settings.level)) * error
    figures = scale.unlog(scale.log(own.estimate) - scale.log(other.estimate) + arms).tolist()
    estimate, low, high = figures
    name = f"{own.quantity} {scale.contrast}"
    return replace(fit, ratio=Limits(name, estimate, low, high, error))


def _equal_slopes(alone: Sequence[Classical], common: Classical) -> str | None:
    """The likelihood ratio, and the F test that allows for any heterogeneity."""
    from scipy.special import chdtrc, fdtrc

    deviances = [each.deviance for each in alone if each.deviance is not None]
    if common.deviance is None or len(deviances) < len(alone):
        return None
    gain, degrees = max(common.deviance - sum(deviances), 0.0), len(alone) - 1
    test = (
        f"Likelihood ratio for equal slopes: {gain:.2f} on {degrees} df "
        f"(p-value {probability(float(chdtrc(degrees, gain)))})."
    )
    squares = sum(each.chi_squared or 0.0 for each in alone)
    residual = sum(each.degrees or 0 for each in alone)
    if not _heterogeneous(squares, residual):
        return test
    ratio = gain / degrees / (squares / residual)
    return (
        f"{test} Allowing for heterogeneity, F is {ratio:.2f} on {degrees} and {residual} df "
        f"(p-value {probability(float(fdtrc(degrees, residual, ratio)))})."
    )


def _heterogeneous(chi_squared: float, degrees: int) -> bool:
    from scipy.special import chdtrc

    return bool(degrees > 0 and chdtrc(degrees, chi_squared) < _HETEROGENEOUS)


def _counts(assays: Sequence[Assay], settings: Settings) -> list[Classical]:
    """Fit an intercept for each assay and one slope, then a background where controls responded."""
    from scipy.special import ndtri, stdtrit

    common = len(assays) > 1
    subject = "With a common slope, the" if common else assays[0].about("The")
    peak = None
    if any(map(overlapping, assays)) and all(0 < a.y.sum() < a.n.sum() for a in assays):
        peak = _climb_counts(assays, settings.link)
    if peak is None or not peak.point[len(assays)] > 0:
        note = (
            f"{subject} maximum-likelihood estimate does not exist: the likelihood has no peak at "
            "a finite, positive slope, as when fewer than two doses give a partial response."
        )
        return [Classical(group=each.group, common_slope=common, note=note) for each in assays]
    factor, score, notes = 1.0, float(ndtri((1 + settings.level) / 2)), []
    if _heterogeneous(peak.chi_squared, peak.degrees):
        factor = peak.chi_squared / peak.degrees
        score = float(stdtrit(peak.degrees, (1 + settings.level) / 2))
        notes.append(
            f"{subject} Fieller limits use t and a heterogeneity factor of {factor:.3g} "
            f"(chi-squared {peak.chi_squared:.4g} on {peak.degrees} df)."
        )
    last, found = len(assays), []
    if peak.point[last] ** 2 <= score**2 * factor * peak.covariance[last, last]:
        limits = "They" if notes else f"{subject} Fieller limits"
        notes.append(f"{limits} do not exist: the slope is too uncertain.")
    backgrounds = iter(peak.point[last + 1 :].tolist())
    for place, assay in enumerate(assays):
        line = peak.point[[place, last]]
        covariance = factor * peak.covariance[np.ix_([place, last], [place, last])]
        fit = Classical(
            group=assay.group,
            common_slope=common,
            doses=[
                _fieller(assay, settings, p, line, covariance, score) for p in settings.percents
            ],
            intercept=float(line[0] - line[1] * assay.scale.middle),
            slope=float(line[1]),
            background=next(backgrounds) if _has_background(assay) else None,
            deviance=peak.deviance,
            chi_squared=peak.chi_squared,
            degrees=peak.degrees,
            heterogeneity=factor,
            note=" ".join(notes) or None,
        )
        found.append(fit)
    return found


def _has_background(assay: Assay) -> bool:
    return assay.has_control and bool(assay.totals[0])


def _climb_counts(assays: Sequence[Assay], link: Link) -> Peak | None:
    from scipy.special import xlogy

    parts = []
    for place, assay in enumerate(assays):
        treated = assay.index >= assay.treated.start
        x = assay.row_x * assay.scale.span
        rows = np.array([np.full(len(x), place), x, treated, assay.n, assay.y, assay.copies])
        parts.append(rows[:, treated | _has_background(assay)])
    group, x, treated, n, y, copies = np.concatenate(parts, axis=1)
    member = group[:, None] == np.arange(len(assays))
    design = np.column_stack([member, x])
    owner, width = member[:, list(map(_has_background, assays))], design.shape[1]

    def local(point: Floats) -> Local:
        predictor, background = design @ point[:width], owner @ point[width:]
        spared = np.where(treated, link.spared(predictor), 1.0)
        q = np.maximum((1 - background) * spared, _TINY)
        p = np.maximum(1 - q, _TINY)
        rise = (1 - background) * link.density(predictor) * treated
        gradients = np.column_stack([rise[:, None] * design, spared[:, None] * owner])
        deviance = 2 * (xlogy(y, y / (n * p)) + xlogy(n - y, (n - y) / (n * q))) @ copies
        weight = np.sqrt(copies * n / (np.maximum(p, np.finfo(float).eps) * q))
        residuals = np.where(p < q, y / n - p, q - (n - y) / n) * weight
        possible = (background >= 0).all() and (background < 1).all()
        return Local(deviance if possible else math.inf, residuals, gradients * weight[:, None])

    slope = _FIRST_RISE / max(each.scale.span for each in assays)
    controls = [each.totals[0] / (each.sizes[0] + 1) for each in assays if _has_background(each)]
    return climb(
        local, np.concatenate([np.zeros(len(assays)), [slope], controls]), int(copies.sum())
    )


def _fieller(
    assay: Assay, settings: Settings, share: float, line: Floats, covariance: Floats, score: float
) -> Limits:
    """The doses at which the line's confidence band holds the wanted response (Fieller 1954)."""
    scale = assay.scale
    gap, slope = line[0] - settings.link.predictor(share / 100), line[1]
    (constant, linear), (_, square) = np.outer([gap, slope], [gap, slope]) - score**2 * covariance
    centre = np.array([1, -gap / slope])
    low = high = None
    if square > 0:
        roots = (-linear + np.array([-1, 1]) * math.sqrt(linear**2 - square * constant)) / square
        low, high = scale.unlog(scale.middle + roots).tolist()
    estimate = float(scale.unlog(scale.middle + centre[1]))
    error = float(math.sqrt(centre @ covariance @ centre) / slope)
    return Limits(settings.name(share), estimate, low, high, error)


def _least_squares(assay: Assay, settings: Settings) -> Classical:
    """The four-parameter logistic, with limits by the delta method on the dose, as drc has them."""
    from scipy.special import stdtrit

    link, scale = settings.link, assay.scale
    treated = assay.index >= assay.treated.start
    x, weight = assay.row_x, np.sqrt(assay.copies)
    y = (assay.y - assay.means[0]) / np.ptp(assay.y)

    def local(point: Floats) -> Local:
        midpoint, slope, start, change = point
        predictor = slope * (x - midpoint)
        share, rise = link.spared(-predictor) * treated, change * link.density(predictor) * treated
        residuals = (y - start - change * share) * weight
        gradients = np.column_stack([-slope * rise, (x - midpoint) * rise, np.ones(len(x)), share])
        gradients *= weight[:, None]
        return Local(residuals @ residuals if slope > 0 else math.inf, residuals, gradients)

    peak = climb(local, np.array([0.0, _FIRST_RISE, 0.0, y[-1]]), assay.rows)
    if peak is None:
        note = "The least-squares estimate does not exist: the curve shows no plateau, or a jump."
        return Classical(group=assay.group, note=assay.about(note))
    covariance = peak.covariance[:2, :2] * peak.deviance / peak.degrees
    score, doses = stdtrit(peak.degrees, (1 + settings.level) / 2), []
    for share in settings.percents:
        offset = link.predictor(share / 100) / peak.point[1]
        gradient = scale.span * np.array([1, -offset / peak.point[1]])
        error = math.sqrt(gradient @ covariance @ gradient)
        estimate = float(scale.dose(peak.point[0] + offset))
        arm = float(score * error * (1 if scale.logged else math.log(10) * estimate))
        doses.append(Limits(settings.name(share), estimate, estimate - arm, estimate + arm, error))
    slope = float(peak.point[1] / scale.span)
    return Classical(group=assay.group, doses=doses, slope=slope, degrees=peak.degrees)
