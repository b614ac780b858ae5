"""Charts of responses against dose."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import altair as alt
import numpy as np

from credibly._types import Floats
from credibly.analyses.figures import DoseCheckFigure, DoseFigure, DoseSeries, evenly_spaced
from credibly.plot.axes import Scale
from credibly.plot.densities import MOST_GROUPS, first_groups
from credibly.plot.theme import COLOURS, INK, MUTED, by_series, finish, marks, wrapped

# More points than this cover each other, and would swell a report.
_MOST_POINTS = 1200
# How far left of the doses the control and the dividing line stand, as shares of their span.
_CONTROL, _DIVIDE, _EDGE = 0.16, 0.04, 0.27
# Pixels between intervals at the same dose, and across all of them.
_DODGE, _WIDEST_DODGE = 7, 28


@dataclass(frozen=True)
class _Frame:
    """The scales of a dose chart, and where a log axis puts the dose 0."""

    x: Scale
    y: Scale
    control: float | None = None
    divide: float | None = None

    @classmethod
    def around(cls, figure: DoseFigure, series: Sequence[DoseSeries]) -> Self:
        doses = np.concatenate([values for each in series for values in (each.dose, each.band.x)])
        x = Scale.covering(figure.x, doses)
        y = Scale.covering(
            figure.y, *(np.r_[each.observed, each.band.low, each.band.high] for each in series)
        )
        if not (figure.x.log and (doses == 0).any()):
            return cls(x, y)
        control, divide, edge = (
            x.low * (x.low / x.high) ** share for share in (_CONTROL, _DIVIDE, _EDGE)
        )
        return cls(replace(x, low=edge, ticks={control: "0", **x.ticks}), y, control, divide)

    def place(self, doses: Floats) -> Floats:
        return doses if self.control is None else np.where(doses == 0, self.control, doses)

    def divider(self) -> list[alt.Chart]:
        if self.divide is None:
            return []
        line = marks(x=self.divide).mark_rule(color=MUTED, strokeDash=[2, 3])
        label = marks(x=self.place(np.zeros(1))).mark_text(text="control", y=-6, color=MUTED)
        return [line.encode(self.x.x()), label.encode(self.x.x())]


def dose_chart(figure: DoseFigure) -> alt.LayerChart:
    """Draw the responses, each curve with its band, and each LDx with its interval."""
    series = figure.series[:MOST_GROUPS]
    frame = _Frame.around(figure, series)
    names = [each.name for each in series]
    layers = frame.divider()
    for code, each in enumerate(series):
        layers += _curve(each, code, names, frame)
    for code, each in enumerate(series):
        shown = _shown(each, len(series))
        points = marks(x=frame.place(each.dose[shown]), y=each.observed[shown], series=code)
        style = by_series(names, "color", "shape")
        point = points.mark_point(filled=True, size=50, opacity=0.85)
        layers.append(point.encode(frame.x.x(), frame.y.y(), **style))
        layers += _effective_doses(each, code, frame, alone=len(series) == 1)
    # Among several curves, a label beside each mark would be covered.
    marked = dict.fromkeys(estimate.name for each in series for estimate, _ in each.marks)
    legend = f"Open diamonds mark {', '.join(marked)}. " if marked and len(series) > 1 else ""
    return finish(layers, figure.title, subtitle=legend + _subtitle(figure, series))


def dose_check_chart(figure: DoseCheckFigure) -> alt.LayerChart:
    """Draw each response on its predicted interval, and ring those that fall outside."""
    series = figure.series[:MOST_GROUPS]
    frame = _Frame.around(figure, series)
    x, y = frame.x, frame.y
    names = [each.name for each in series]
    shown = [_shown(each, len(series)) for each in series]
    doses = [each.dose[kept] for each, kept in zip(series, shown, strict=True)]
    shifts = np.split(_side_by_side(np.concatenate(doses)), np.cumsum([*map(len, doses)]))
    beside = alt.ExprRef("datum.shift")
    layers = frame.divider()
    for code, (each, kept) in enumerate(zip(series, shown, strict=True)):
        observed, low, high = each.observed[kept], each.band.low[kept], each.band.high[kept]
        at = {"x": frame.place(doses[code]), "shift": shifts[code]}
        interval = marks(**at, y=low, y2=high).mark_rule(
            color=COLOURS[code % len(COLOURS)], strokeWidth=5, opacity=0.3, xOffset=beside
        )
        points = marks(**at, y=observed, series=code).mark_point(
            filled=True, size=40, opacity=1, xOffset=beside
        )
        missed = np.where((observed < low) | (observed > high), observed, np.nan)
        rings = marks(**at, y=missed).mark_point(color=INK, size=200, xOffset=beside)
        layers += [
            interval.encode(x.x(), y.y(), y2="y2"),
            points.encode(x.x(), y.y(), **by_series(names, "color", "shape")),
            rings.encode(x.x(), y.y()),
        ]
    legend = "Bars are predicted. Rings mark points outside them"
    return finish(layers, figure.title, subtitle=f"{legend}. {_subtitle(figure, series)}")


def _curve(each: DoseSeries, code: int, names: list[str], frame: _Frame) -> list[alt.Chart]:
    band, x, y = each.band, frame.x, frame.y
    pieces = [(band.x, np.arange(len(band.x)))]
    if frame.control is not None:
        treated = np.flatnonzero(band.x > 0)
        pieces = [(band.x[treated], treated)]
        # The fitted control is a short level stretch.
        across = frame.control * (x.low / frame.control) ** np.array([0.5, -0.5])
        pieces += [(across, np.repeat(index, 2)) for index in np.flatnonzero(band.x == 0)[:1]]
    layers = []
    for along, rows in pieces:
        shade = marks(x=along, y=band.low[rows], y2=band.high[rows]).mark_area(
            color=COLOURS[code % len(COLOURS)], opacity=0.16
        )
        line = marks(x=along, y=band.median[rows], series=code).mark_line(strokeWidth=2)
        layers.append(shade.encode(x.x(), y.y(), y2="y2"))
        layers.append(line.encode(x.x(), y.y(), **by_series(names, "color")))
    return layers


def _effective_doses(each: DoseSeries, code: int, frame: _Frame, alone: bool) -> list[alt.Chart]:
    x, y = replace(frame.x, low=frame.divide or frame.x.low), frame.y
    colour = INK if alone else COLOURS[code % len(COLOURS)]
    layers = []
    for estimate, response in each.marks:
        if estimate.beyond or not (x.low <= estimate.median <= x.high):
            continue
        low, high = x.clamp([estimate.low, estimate.high])
        at = {"y": y.clamp(response)}
        interval = marks(x=low, x2=high, **at).mark_rule(color=colour, strokeWidth=2)
        centre = marks(x=estimate.median, **at).mark_point(
            shape="diamond", fill="white", stroke=colour, size=70, opacity=1
        )
        layers.append(interval.encode(frame.x.x(), y.y(), x2="x2"))
        layers.append(centre.encode(frame.x.x(), y.y()))
        if alone:
            # The label goes on the side with more room, measured as the axis measures it.
            warp = np.log if x.axis.log else np.asarray
            left = warp(low) - warp(x.low) > warp(x.high) - warp(high)
            label = marks(x=low if left else high, **at).mark_text(
                text=wrapped(estimate.name), align="right" if left else "left", dx=-6 if left else 6
            )
            layers.append(label.encode(frame.x.x(), y.y()))
    return layers


def _shown(each: DoseSeries, groups: int) -> np.ndarray:
    order = np.argsort(each.dose, kind="stable")
    return order[evenly_spaced(len(order), _MOST_POINTS // groups)]


def _side_by_side(doses: Floats) -> Floats:
    """Pixels by which to shift each point, so that those at one dose do not cover each other."""
    shifts = np.zeros(len(doses))
    for dose in np.unique(doses):
        same = doses == dose
        width = min(_DODGE * (same.sum() - 1), _WIDEST_DODGE)
        shifts[same] = np.linspace(-width / 2, width / 2, same.sum())
    return shifts


def _subtitle(figure: DoseFigure, series: Sequence[DoseSeries]) -> str:
    total = sum(len(each.dose) for each in series)
    shown = sum(min(len(each.dose), _MOST_POINTS // len(series)) for each in series)
    points = f"{shown:,} of {total:,} points" if shown < total else ""
    return "; ".join(filter(None, [first_groups(len(figure.series)), points]))
