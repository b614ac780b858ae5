"""Layers that several charts share."""

import altair as alt
import numpy as np

from credibly._types import Floats
from credibly.analyses.figures import Axis, Histogram
from credibly.plot.axes import Scale
from credibly.plot.theme import FAINT, INK, marks


def density_scale(*heights: Floats) -> Scale:
    """A scale from zero with no ticks: only a density's shape is read."""
    fitted = Scale.covering(Axis("Density"), *heights, from_zero=True)
    return Scale(fitted.axis, fitted.low, fitted.high, {})


def bars(histogram: Histogram, x: Scale, y: Scale, base: float = 0, gain: float = 1) -> alt.Chart:
    """A histogram that stands on `base`, with its heights multiplied by `gain`."""
    edges, filled = histogram.edges, np.flatnonzero(histogram.density)
    # A bin with one value in a million still shows.
    heights = np.maximum(gain * histogram.density[filled], (y.high - y.low) / 300)
    chart = marks(x=edges[filled], x2=edges[filled + 1], y=base, y2=base + heights)
    # The outline keeps bins in view when a far value squeezes them under a pixel.
    outlined = chart.mark_rect(fill=FAINT, stroke=FAINT, strokeWidth=1)
    drawn: alt.Chart = outlined.encode(x.x(), y.y(), x2="x2", y2="y2")
    return drawn


def reference_line(value: float | None, x: Scale) -> list[alt.Chart]:
    """A dashed line up the chart, if there is a value."""
    if value is None:
        return []
    return [marks(x=value).mark_rule(color=INK, strokeDash=[4, 4]).encode(x.x())]
