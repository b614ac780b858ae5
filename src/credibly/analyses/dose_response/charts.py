"""The data for a dose-response result's charts."""

from collections.abc import Sequence

import numpy as np

from credibly._types import Floats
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
    found: list[Figure] = [
        DoseFigure(
            title="Response against dose",
            caption=f"Points are observed. The line is the median curve and the band its {level} "
            "interval. Diamonds mark the effective doses, with their intervals.",
            x=x,
            y=y,
            series=[_curve(fit, marks) for fit in fits],
        ),
        DoseCheckFigure(
            title="Observed against predicted",
            caption=f"Each row of the data, on the model's {level} interval for a repeat of it.",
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


def _curve(fit: Fit, marks: Sequence[Estimate]) -> DoseSeries:
    assay, scale = fit.assay, fit.assay.scale
    x = np.linspace(-_REACH, _REACH, _POINTS)
    doses = np.concatenate([np.zeros(int(assay.has_control)), scale.unlog(scale.log_dose(x))])
    band = _band(fit, doses, fit.responses(x, _DRAWS))
    heights = [
        (each, float(np.interp(scale.x(each.median), x, band.median[assay.treated])))
        for each in marks
        if each.group == assay.group and each.beyond is None
    ]
    return DoseSeries(assay.group or "", assay.dose, assay.y / assay.n, band, heights)


def _predicted(fit: Fit) -> DoseSeries:
    assay = fit.assay
    band = _band(fit, assay.dose, fit.replicates(_DRAWS))
    return DoseSeries(assay.group or "", assay.dose, assay.y / assay.n, band)


def _band(fit: Fit, doses: Floats, draws: Floats) -> Band:
    points = interval_points(fit.settings.level)
    median, low, high = np.quantile(draws, points, axis=0, method="inverted_cdf")
    return Band(doses, median, low, high)
