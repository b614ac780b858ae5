"""Charts of densities: posteriors, data under their fit, and replicated statistics."""

import altair as alt
import numpy as np

from credibly.analyses.figures import (
    Axis,
    CheckFigure,
    DataFigure,
    Density,
    PosteriorFigure,
    Sample,
)
from credibly.plot.axes import Scale
from credibly.plot.layers import bars, density_scale, reference_line
from credibly.plot.theme import COLOURS, HEIGHT, INK, by_series, finish, marks, wrapped

# More groups than this cannot be told apart, and make a chart taller than a page.
MOST_GROUPS = 12
_LANE_PIXELS = 90
# Within a group's lane, one unit high: dots lie under the baseline, and curves rise from it.
_BASELINE, _PEAK = 0.2, 0.88
_SYMBOLS = {
    "value": "circle",
    "discounted": "M-1,-1L1,1M-1,1L1,-1",
    "below a limit": "triangle-left",
    "above a limit": "triangle-right",
}


def first_groups(count: int) -> str:
    """The subtitle of a chart that cannot show every group."""
    return f"The first {MOST_GROUPS} of {count:,} groups" if count > MOST_GROUPS else ""


def posterior_chart(figure: PosteriorFigure) -> alt.LayerChart:
    """Draw each density, with its interval shaded and a line at its median."""
    series = figure.series[:MOST_GROUPS]
    x = Scale.covering(figure.x, *(each.x for each in series), figure.reference)
    y = density_scale(*(each.density for each in series))
    names = [each.name for each in series]
    layers = [
        layer
        for code, each in enumerate(series)
        for layer in density_layers(each, code, names, x, y)
    ]
    layers += reference_line(figure.reference, x)
    return finish(layers, figure.title, subtitle=first_groups(len(figure.series)))


def check_chart(figure: CheckFigure) -> alt.LayerChart:
    """Draw the replicates as a histogram, and the observed value as a labelled line."""
    x = Scale.covering(figure.x, figure.replicated.edges, figure.observed)
    y = density_scale(1.1 * figure.replicated.density)
    observed = marks(x=figure.observed).encode(x.x())
    side = -1 if figure.observed > (x.low + x.high) / 2 else 1
    label = observed.mark_text(
        text="observed", align="left" if side > 0 else "right", baseline="top", dx=5 * side, y=0
    )
    line = observed.mark_rule(color=COLOURS[1], strokeWidth=2)
    return finish([bars(figure.replicated, x, y), line, label], figure.title)


def data_chart(figure: DataFigure) -> alt.LayerChart:
    """Draw each group in a lane of its own, over one x axis."""
    samples = figure.samples[:MOST_GROUPS]
    spans = [values for each in samples for values in each.marks.values()]
    spans += [each.histogram.edges for each in samples if each.histogram]
    spans += [along for each in samples for along, _ in each.curves.values()]
    x = Scale.covering(figure.x, *spans)
    y = Scale(Axis("Density"), 0, len(samples), {})
    models = list(dict.fromkeys(name for each in samples for name in each.curves))
    kinds = [kind for kind in _SYMBOLS if any(kind in each.marks for each in samples)]
    layers = []
    for floor, sample in enumerate(reversed(samples)):
        layers += _fit(sample, floor, models, x, y) + _dots(sample, floor, kinds, x, y)
        if len(samples) > 1:
            name = marks(y=floor + 0.97).mark_text(
                text=wrapped(sample.name)[:1], align="left", baseline="top", x=6, fontWeight="bold"
            )
            layers.append(name.encode(y.y()))
    return finish(
        layers,
        figure.title,
        subtitle=first_groups(len(figure.samples)),
        height=max(HEIGHT, _LANE_PIXELS * len(samples)),
    )


def density_layers(
    each: Density, code: int, names: list[str], x: Scale, y: Scale
) -> list[alt.Chart]:
    inside = np.r_[each.low, each.x[(each.x > each.low) & (each.x < each.high)], each.high]
    colour = COLOURS[code % len(COLOURS)]
    shade = marks(x=x.clamp(inside), y=np.interp(inside, each.x, each.density), y2=0)
    median = marks(x=each.median, y=np.interp(each.median, each.x, each.density), y2=0)
    line = marks(x=each.x, y=each.density, series=code).mark_line(strokeWidth=2)
    return [
        shade.mark_area(color=colour, opacity=0.18).encode(x.x(), y.y(), y2="y2"),
        median.mark_rule(color=colour).encode(x.x(), y.y(), y2="y2"),
        line.encode(x.x(), y.y(), **by_series(names, "color", "strokeDash")),
    ]


def _fit(sample: Sample, floor: int, models: list[str], x: Scale, y: Scale) -> list[alt.Chart]:
    heights = [density for _, density in sample.curves.values()]
    heights += [sample.histogram.density] if sample.histogram else []
    gain = (_PEAK - _BASELINE) / density_scale(np.zeros(1), *heights).high
    base = floor + _BASELINE
    layers = [marks(y=base).mark_rule(color=INK, opacity=0.25).encode(y.y())]
    if sample.histogram:
        layers.append(bars(sample.histogram, x, y, base, gain))
    for name, (along, density) in sample.curves.items():
        line = marks(x=along, y=base + gain * density, series=models.index(name))
        style = by_series(models, "color", "strokeDash")
        layers.append(line.mark_line(strokeWidth=2).encode(x.x(), y.y(), **style))
    return layers


def _dots(sample: Sample, floor: int, kinds: list[str], x: Scale, y: Scale) -> list[alt.Chart]:
    # The kinds go by name, since Vega merges legends whose codes are the same.
    shape = alt.Shape(
        "kind:N",
        scale={"domain": kinds, "range": [_SYMBOLS[kind] for kind in kinds]},
        legend=None if kinds in ([], ["value"]) else {"title": None, "columns": 3, "orient": "top"},
    )
    layers = []
    for kind, values in sample.marks.items():
        # Steps of the golden ratio spread equal values apart, with no random draw.
        spread = (0.5 + 0.618034 * np.arange(len(values))) % 1
        dots = marks(
            x=values,
            y=floor + _BASELINE * (0.2 + 0.6 * spread),
        )
        point = dots.mark_point(color=INK, size=36, strokeWidth=1.3, opacity=0.85)
        layers.append(point.transform_calculate(kind=repr(kind)).encode(x.x(), y.y(), shape))
    return layers
