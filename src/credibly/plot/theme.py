"""The look of every chart, and the pieces that all charts are built from.

Fields have fixed names, and groups are numbered in the field ``series``. A user's text reaches
Vega only as a title or a quoted label, since names such as ``a.b`` mean something to it.
"""

import json
import textwrap
from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

from credibly.text.layout import printable

# Okabe and Ito's colours for colour-blind readers, without the yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
# Lines and points differ in form too, for print in grey. Lengths with no common factor keep
# the combinations distinct once the colours repeat.
DASHES = ([1, 0], [7, 3], [2, 2], [9, 3, 2, 3])
SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down")
INK, MUTED, FAINT = "#222222", "#5f6368", "#c9ced4"
# Pixels. At this width the text is still legible once a phone has scaled the chart to fit.
WIDTH, HEIGHT, FONT_SIZE = 370, 240, 13
# The characters that fit across a chart.
_LINE = 52


def marks(**fields: ArrayLike) -> alt.Chart:
    """A chart of columns of numbers. Scalars repeat, and rows that are not finite are left out."""
    table = np.column_stack(np.broadcast_arrays(*map(np.atleast_1d, fields.values())))
    rows = table[np.isfinite(table).all(axis=1)].tolist()
    values = [dict(zip(fields, row, strict=True)) for row in rows]
    return alt.Chart(alt.InlineData(values=values))


def label_of(values: Sequence[float], labels: Sequence[str]) -> str:
    """The Vega expression that gives each tick or legend entry its label."""
    quoted = json.dumps([_literal(label) for label in labels])
    return f"{quoted}[indexof({json.dumps(list(values))}, datum.value)]"


def by_series(names: Sequence[str], *channels: str) -> dict[str, Any]:
    """Encode ``series`` as color, shape or strokeDash, with a legend if there are several."""
    codes = list(range(len(names)))
    styles: dict[str, Sequence[Any]] = {"color": COLOURS, "shape": SHAPES, "strokeDash": DASHES}
    shown = _legend(names) if len(names) > 1 else None
    if shown and "strokeDash" in channels:
        shown["symbolSize"] = 400  # long enough to show the dashes
    return {
        channel: {
            "field": "series",
            "type": "nominal",
            "scale": {
                "domain": codes,
                "range": [styles[channel][code % len(styles[channel])] for code in codes],
            },
            "legend": shown,
        }
        for channel in channels
    }


def _legend(names: Sequence[str]) -> dict[str, Any]:
    """A legend for codes 0, 1, ..., in as many columns as fit."""
    room = max(map(len, names)) + 6  # the symbol and the gap take about six characters
    return {
        "labelExpr": label_of(range(len(names)), names),
        "columns": max(1, _LINE // room),
        "title": None,
    }


def wrapped(text: str, width: int = _LINE) -> list[str]:
    """A title as printable lines that fit the chart."""
    lines = textwrap.wrap(printable(text), width, max_lines=3, placeholder="…")
    return [_literal(line) for line in lines]


def _literal(text: str) -> str:
    # Vega takes "if" or "constructor" for a name of its own, even in quotes. It trims the space.
    return printable(text) + " "


def finish(
    layers: Sequence[alt.Chart],
    title: str,
    *,
    subtitle: str = "",
    width: int = WIDTH,
    height: int = HEIGHT,
) -> alt.LayerChart:
    """Stack layers under a title, in the theme. Altair's global theme is left alone."""
    text = {"labelFontSize": FONT_SIZE, "labelColor": INK}
    chart = alt.LayerChart(
        layer=list(layers),
        title=alt.Title(wrapped(title), subtitle=wrapped(subtitle) or alt.Undefined),
        width=width,
        height=height,
    )
    themed: alt.LayerChart = chart.configure(
        aria=False,
        background="white",
        font="Helvetica, Arial, Liberation Sans, sans-serif",
        padding=8,
        view={"stroke": None},
        title={
            "anchor": "start",
            "frame": "group",
            "fontSize": FONT_SIZE + 1,
            "color": INK,
            "subtitleColor": MUTED,
            "subtitleFontSize": FONT_SIZE - 1,
            "offset": 10,
        },
        axis={
            **text,
            "grid": False,
            "domainColor": MUTED,
            "tickColor": MUTED,
            "titleColor": INK,
            "titleFontSize": FONT_SIZE,
            "titleFontWeight": "normal",
            "titlePadding": 8,
        },
        legend={**text, "orient": "bottom", "labelLimit": WIDTH - 40, "offset": 10},
        text={"fontSize": FONT_SIZE - 1, "color": INK},
    )
    return themed
