"""Intervals in rank order, for a handful of groups or for thousands."""

import altair as alt
import numpy as np

from credibly.analyses.estimate import Estimate
from credibly.analyses.figures import Axis, RankedFigure, evenly_spaced
from credibly.plot.axes import Scale
from credibly.plot.layers import reference_line
from credibly.plot.theme import COLOURS, WIDTH, finish, marks

# Up to here each group is named on the axis; beyond, it shows ranks.
_MOST_NAMED = 40
_ROW_PIXELS = 20
# Narrower than other charts, to leave room for the names.
_NAMED_WIDTH = 320
# Characters kept at each end of a long name: the end often tells it from its neighbours.
_NAME_END = 9
# One line a pixel is all that can be seen.
_MOST_LINES = 320
# The axis reaches this far past the medians, as a multiple of their span or of a typical
# interval, so that one very wide interval does not flatten the rest.
_REACH = 2


def ranked_chart(figure: RankedFigure) -> alt.LayerChart:
    """Draw intervals by rising median. One beyond the tested range is an arrow at its limit."""
    ranked = sorted(figure.estimates, key=_position)
    rows = evenly_spaced(len(ranked), _MOST_LINES)
    shown = [ranked[row] for row in rows]
    named = len(ranked) <= _MOST_NAMED
    centre, low, high = np.array([_drawn(each) for each in shown]).T
    x, y = _value_scale(figure, centre, low, high), _rank_scale(ranked, named)
    line = marks(x=x.clamp(low), x2=x.clamp(high), y=rows + 1).mark_rule(
        color=COLOURS[0], strokeWidth=2 if named else 1, opacity=1 if named else 0.35
    )
    layers = [*reference_line(figure.reference, x), line.encode(x.x(), y.y(), x2="x2")]
    for beyond, shape in (
        (None, "circle"),
        ("above", "triangle-right"),
        ("below", "triangle-left"),
    ):
        chosen = np.array([each.beyond == beyond for each in shown])
        points = marks(x=x.clamp(centre[chosen]), y=rows[chosen] + 1).mark_point(
            shape=shape,
            filled=True,
            color=COLOURS[1 if beyond else 0],
            size=(60 if named else 8) * (2 if beyond else 1),
            opacity=1,
        )
        layers.append(points.encode(x.x(), y.y()))
    remarks = {
        f"{len(shown)} of {len(ranked):,} groups, evenly spaced in rank.": len(shown) < len(ranked),
        "Triangles lie beyond the tested range.": any(each.beyond for each in shown),
        "Some intervals run off the axis.": low.min() < x.low or high.max() > x.high,
    }
    return finish(
        layers,
        figure.title,
        subtitle=" ".join(remark for remark, holds in remarks.items() if holds),
        width=_NAMED_WIDTH if named else WIDTH,
        height=_ROW_PIXELS * (len(ranked) + 1) if named else _MOST_LINES,
    )


def _position(estimate: Estimate) -> tuple[float, float]:
    return _drawn(estimate)[0], estimate.median


def _drawn(estimate: Estimate) -> tuple[float, float, float]:
    """The median and ends, held at the limit as they are in a table."""
    if estimate.limit is None:
        return estimate.median, estimate.low, estimate.high
    if estimate.beyond == "above":
        return estimate.limit, min(estimate.low, estimate.limit), estimate.limit
    return estimate.limit, estimate.limit, max(estimate.high, estimate.limit)


def _value_scale(figure: RankedFigure, *figures: np.ndarray) -> Scale:
    with np.errstate(divide="ignore"):
        centre, low, high = np.log10(figures) if figure.x.log else figures
    reach = _REACH * max(np.ptp(centre), np.median(high - low))
    ends = np.clip([low, high], centre.min() - reach, centre.max() + reach)
    return Scale.covering(figure.x, 10.0**ends if figure.x.log else ends, figure.reference)


def _rank_scale(ranked: list[Estimate], named: bool) -> Scale:
    """Ranks from the top down."""
    if named:
        names = {float(rank): _name(each) for rank, each in enumerate(ranked, start=1)}
        return Scale(Axis(""), len(ranked) + 0.7, 0.3, names)
    scale = Scale.covering(Axis("Rank"), [1, len(ranked)])
    ticks = {rank: f"{rank:,.0f}" for rank in (1.0, *scale.ticks) if 1 <= rank <= len(ranked)}
    return Scale(scale.axis, scale.high, scale.low, ticks)


def _name(estimate: Estimate) -> str:
    name = ", ".join(filter(None, [estimate.by, estimate.group])) or estimate.name
    return name if len(name) <= 2 * _NAME_END + 1 else f"{name[:_NAME_END]}…{name[-_NAME_END:]}"
