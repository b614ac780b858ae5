"""From a result's figures to charts."""

from collections.abc import Callable
from typing import Any

import altair as alt

from credibly.analyses import figures
from credibly.analyses.result import Result
from credibly.errors import DataError
from credibly.plot.densities import check_chart, data_chart, posterior_chart
from credibly.plot.doses import dose_chart, dose_check_chart
from credibly.plot.ranked import ranked_chart

_CHARTS: dict[type[figures.Figure], Callable[[Any], alt.LayerChart]] = {
    figures.PosteriorFigure: posterior_chart,
    figures.DataFigure: data_chart,
    figures.CheckFigure: check_chart,
    figures.DoseFigure: dose_chart,
    figures.DoseCheckFigure: dose_check_chart,
    figures.RankedFigure: ranked_chart,
}


def draw(figure: figures.Figure) -> alt.LayerChart:
    """Draw one of ``result.figures()`` as an Altair chart.

    Examples
    --------
    >>> import numpy as np
    >>> from credibly.analyses.figures import Axis, CheckFigure, Histogram
    >>> smallest = Histogram.of(np.linspace(0, 9, 100))
    >>> figure = CheckFigure(
    ...     title="Check", caption="", x=Axis("Minimum", "g"), replicated=smallest, observed=-4
    ... )
    >>> type(draw(figure)).__name__
    'LayerChart'
    """
    return _CHARTS[type(figure)](figure)


def result(result: Result) -> alt.LayerChart:
    """Draw an analysis's main chart, the one that ``--plot`` saves. `draw` gives the others."""
    available = result.figures()
    if not available:
        raise DataError(f"This {result.analysis} result has nothing to draw.")
    return draw(available[0])
