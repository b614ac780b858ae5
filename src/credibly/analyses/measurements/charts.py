"""The data for the charts of `mean` and `compare`."""

from collections.abc import Sequence

import numpy as np

from credibly._types import Floats
from credibly.analyses import figures
from credibly.analyses.measurements.group import Group
from credibly.analyses.measurements.models import Fit
from credibly.distributions import Normal, StudentT

# A panel for each of more groups than this would not fit on a page.
MOST_PANELS = 8
_CURVE_POINTS = 200
_CURVE_REACH = 3.5  # scales


def data_figure(groups: Sequence[Group], name: str) -> figures.DataFigure:
    """Each group's values under the two fitted curves."""
    sample, shown = groups[0].sample, groups[:MOST_PANELS]
    caption = "Each curve is a model at the posterior medians of its parameters."
    if len(groups) > len(shown):
        caption += f" The first {len(shown)} of {len(groups):,} groups are shown."
    return figures.DataFigure(
        title="Values and fitted models",
        caption=caption,
        x=figures.Axis(f"ln {name}" if sample.log else name, sample.column.unit),
        samples=[_panel(group) for group in shown],
    )


def _panel(group: Group) -> figures.Sample:
    sample = group.sample
    curves = {"normal": _curve(group.normal, sample.values)}
    if group.robust:
        curves["robust"] = _curve(group.robust, sample.values)
    return figures.Sample.of(
        group.name,
        sample.values,
        curves,
        discounted=group.discounted,
        censored=sample.column.censored,
    )


def _curve(fit: Fit, values: Floats) -> tuple[Floats, Floats]:
    *_, location, scale = fit.medians
    bulk = location + _CURVE_REACH * scale * np.linspace(-1, 1, _CURVE_POINTS)
    x = np.union1d(bulk, np.linspace(values.min(), values.max(), _CURVE_POINTS))
    law = Normal(*fit.medians) if fit.nu is None else StudentT(*fit.medians)
    return x, np.exp(law.log_density(x).value)
