"""The data for the charts of `mean` and `compare`."""

from collections.abc import Sequence

import numpy as np

from credibly._types import Floats
from credibly.analyses import figures
from credibly.analyses.measurements.checks import checked_values
from credibly.analyses.measurements.group import Group
from credibly.analyses.measurements.models import Fit
from credibly.analyses.measurements.statistics import reach
from credibly.distributions import Normal, StudentT

# A panel for each of more groups than this would not fit on a page.
MOST_PANELS = 8
_CURVE_POINTS = 200
_CURVE_REACH = 3.5  # scales
_REPLICATES = 2000
# A larger sample's mean and sd are as good as known, so its farthest value has a closed form.
_MOST_SIMULATED = 1000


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


def check_figures(groups: Sequence[Group]) -> list[figures.CheckFigure]:
    """The farthest value against its replicates, in the group that looks least normal, if any."""
    checked = [group for group in groups if group.shape.p_value is not None]
    if not checked:
        return []
    group = min(checked, key=lambda each: each.shape.p_value or 0.0)
    caption = f"Bars: {_REPLICATES:,} samples of the same size from the normal model."
    if len(groups) > 1:
        caption += f' The line is for "{group.name}", which that model fits least well.'
    figure = figures.CheckFigure(
        title="Predictive check of the farthest value",
        caption=caption,
        x=figures.Axis("Distance from the mean", "sd"),
        replicated=figures.Histogram.of(replicated_reaches(len(group.sample))),
        observed=reach(checked_values(group.sample, group.normal)),
    )
    return [figure]


def replicated_reaches(n: int) -> Floats:
    """`reach` in normal samples of `n` values, which is the same for every mean and sd."""
    from scipy.special import ndtri

    if n > _MOST_SIMULATED:
        shares = (np.arange(_REPLICATES) + 0.5) / _REPLICATES
        return np.asarray(-ndtri(-np.expm1(np.log(shares) / n) / 2))
    samples = np.random.default_rng(n).standard_normal((_REPLICATES, n))
    return np.array([reach(each) for each in samples])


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
