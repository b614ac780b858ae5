"""Several charts as one."""

from collections.abc import Sequence

import altair as alt

from credibly.errors import ModelError
from credibly.plot.theme import finish

MOST_PANELS = 8
"""More than this, one above another, are taller than a page."""


def stacked(panels: Sequence[alt.LayerChart], title: str, subtitle: str) -> alt.VConcatChart:
    """Panels one above another, under one title and in the theme."""
    frame = finish([], title, subtitle=subtitle)
    return alt.VConcatChart(
        vconcat=list(panels), title=frame.title, config=frame.config, spacing=14
    )


def cut_remark(shown: int, total: int, things: str) -> str:
    """A sentence saying that a chart shows only the first few, if it does."""
    return f"The first {shown:,} of {total:,} {things}." if total > shown else ""


def beside(*charts: alt.LayerChart | alt.VConcatChart) -> alt.HConcatChart:
    """Set charts side by side, each with its own axes and legend.

    Examples
    --------
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> m.observe("y", cb.Binomial(10, m.param("p", cb.Beta(1, 1))), 3)
    >>> post = cb.fit(m)
    >>> chart = beside(cb.plot.marginal(post, "p"), cb.plot.histogram(post, "p"))
    """
    if not charts:
        raise ModelError("Give the charts to set side by side, as in beside(first, second).")
    # Vega-Lite takes a theme only on the outermost chart.
    bare = [chart.copy(deep=False) for chart in charts]
    for chart in bare:
        chart.config = alt.Undefined
    own = dict.fromkeys(("color", "fill", "shape", "stroke", "strokeDash"), "independent")
    return alt.HConcatChart(
        hconcat=bare, config=charts[0].config, spacing=28, resolve={"scale": own}
    )
