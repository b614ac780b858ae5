"""The data for a dose-response result's charts."""

from collections.abc import Sequence

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.fitted import Fit
from credibly.analyses.dose_response.rows import Rows
from credibly.analyses.estimate import Estimate, interval_points
from credibly.analyses.figures import (
    Axis,
    Band,
    DoseCheckFigure,
    DoseFigure,
    DoseSeries,
    Figure,
    RankedFigure,
)
from credibly.text.rounding import percent

# A band from these is smooth to the eye.
_POINTS, _DRAWS = 121, 4000
# The curve runs a little past the tested doses, which lie from -0.5 to 0.5.
_REACH = 0.54
# More rows than this would cover each other. The curve is then drawn among so many doses' means.
_MOST_ROWS, _MOST_MEANS = 200, 40


def figures(fits: Sequence[Fit], rows: Rows, estimates: Sequence[Estimate]) -> list[Figure]:
    settings, logged = fits[0].settings, fits[0].assay.scale.logged
    name, level = settings.name(settings.headline), percent(settings.level)
    x = Axis(rows.dose.name, rows.dose.unit, log=not logged)
    y = Axis("proportion responding")
    if settings.continuous:
        y = Axis(rows.outcome.name, rows.outcome.unit)
    # With several curves, more marks than one each would hide them.
    marked = [settings.name(each) for each in settings.percents] if len(fits) == 1 else [name]
    marks = [each for each in estimates if each.quantity in marked]
    crowded = any(fit.assay.rows > _MOST_ROWS for fit in fits)
    points = "means of the rows at or near each dose" if crowded else "observed"
    checked = f"Up to {_MOST_ROWS} rows of each curve" if crowded else "Each row of the data"
    found: list[Figure] = [
        DoseFigure(
            title="Response against dose",
            caption=f"Points are {points}. The line is the median curve and the band its "
            f"{level} interval. Diamonds mark the effective doses, with their intervals.",
            x=x,
            y=y,
            series=[_curve(fit, marks, crowded) for fit in fits],
        ),
        DoseCheckFigure(
            title="Observed against predicted",
            caption=f"{checked}, on the model's {level} interval for a repeat.",
            x=x,
            y=y,
            series=[_predicted(fit) for fit in fits],
        ),
    ]
    if len(fits) > 1:
        caption = f"Each group's {name}, with its {level} interval."
        axis = Axis(name, marks[0].unit, log=not logged)
        found.append(
            RankedFigure(title=f"{name} by group", caption=caption, x=axis, estimates=marks)
        )
    return found


def _curve(fit: Fit, marks: Sequence[Estimate], crowded: bool) -> DoseSeries:
    assay, scale = fit.assay, fit.assay.scale
    x = np.linspace(-_REACH, _REACH, _POINTS)
    doses = np.concatenate([np.zeros(int(assay.has_control)), scale.dose(x)])
    band = _band(fit, doses, fit.responses(x, _DRAWS))
    heights = [
        (each, float(np.interp(scale.x(each.median), x, band.median[assay.treated])))
        for each in marks
        if each.group == assay.group and each.beyond is None
    ]
    return DoseSeries(assay.group or "", *_points(assay, crowded), band, heights)


def _points(assay: Assay, crowded: bool) -> tuple[Floats, Floats]:
    if not crowded:
        rows = assay.thinned(_MOST_ROWS)
        return rows.dose, rows.y / rows.n
    if len(assay.x) > _MOST_MEANS:
        assay = assay.pooled(np.linspace(-0.5, 0.5, _MOST_MEANS + 1)[1:-1])
    return assay.doses, assay.means


def _predicted(fit: Fit) -> DoseSeries:
    rows = fit.assay.thinned(_MOST_ROWS)
    band = _band(fit, rows.dose, fit.replicates(rows, _DRAWS))
    return DoseSeries(rows.group or "", rows.dose, rows.y / rows.n, band)


def _band(fit: Fit, doses: Floats, draws: Floats) -> Band:
    points = interval_points(fit.settings.level)
    median, low, high = np.quantile(draws, points, axis=0, method="inverted_cdf")
    return Band(doses, median, low, high)
