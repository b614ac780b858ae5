"""Medians and intervals, for one posterior or for several side by side."""

from dataclasses import dataclass

import altair as alt
import numpy as np

from credibly._types import Floats
from credibly.analyses.estimate import interval_points
from credibly.analyses.figures import Axis
from credibly.model.definition import element_names
from credibly.plot import subjects
from credibly.plot.axes import Scale
from credibly.plot.layers import reference_line
from credibly.plot.panels import MOST_PANELS, cut_remark, stacked
from credibly.plot.subjects import Quantity, Source, Sources
from credibly.plot.theme import COLOURS, marks
from credibly.posterior.marginal import Marginal
from credibly.text.rounding import percent

# Narrower than other charts, to leave room for the names.
_WIDTH, _ROW_PIXELS = 300, 22
# A panel with more rows than this is taller than a page.
_MOST_ROWS = 40


@dataclass(frozen=True, eq=False)
class _Row:
    name: str
    source: int
    element: int
    points: Floats
    """The median, the interval's ends and the quartiles."""


def intervals(
    source: Sources,
    *quantities: Quantity,
    level: float = 0.95,
    label: str | None = None,
    reference: float | None = None,
) -> alt.VConcatChart:
    """Draw medians and intervals: a panel for each quantity, a row for each element and source.

    Parameters
    ----------
    source : Posterior, Marginal, or dict of either
        A dict compares its entries. Marginals share one panel.
    *quantities : str or expression
        What to ask of each posterior. By default, all that it names.
    level, label, reference
        As for `marginal`.

    Examples
    --------
    >>> import credibly as cb
    >>> fits = {}
    >>> for name, prior in {"flat": cb.Beta(1, 1), "sceptical": cb.Beta(2, 20)}.items():
    ...     m = cb.Model()
    ...     m.observe("y", cb.Binomial(10, m.param("p", prior)), 3)
    ...     fits[name] = cb.fit(m)
    >>> chart = intervals(fits, "p")
    """
    q = (*interval_points(level), 0.25, 0.75)
    mark = None if reference is None else subjects.finite_numbers(reference, "reference")[0]
    sources = subjects.by_name(source)
    groups = _grouped(list(sources.values()), quantities)
    panels, cuts = [], [cut_remark(MOST_PANELS, len(groups), "quantities")]
    for members in groups[:MOST_PANELS]:
        rows = _rows(members, list(sources), q)
        title = label or " or ".join(dict.fromkeys(each.name for each in members.values()))
        panels.append(_panel(rows[:_MOST_ROWS], Axis(title), mark))
        cuts.append(cut_remark(_MOST_ROWS, len(rows), f"rows of {title}"))
    key = f"Dot: median. Thick: 50%. Thin: {percent(level)}."
    line = subjects.reference_remark(mark)
    subtitle = subjects.remarks(subjects.given_remark(source), key, line, *cuts)
    return stacked(panels, "Posterior intervals", subtitle)


def _grouped(sources: list[Source], quantities: tuple[Quantity, ...]) -> list[dict[int, Marginal]]:
    """For each panel, the marginal of each source that has one, by the source's position."""
    if any(isinstance(each, Marginal) for each in sources) and not quantities:
        return [dict(enumerate(subjects.marginal_of(each, None) for each in sources))]
    if quantities:
        return [
            dict(enumerate(subjects.marginal_of(each, quantity) for each in sources))
            for quantity in quantities
        ]
    groups: dict[str, dict[int, Marginal]] = {}
    for code, post in enumerate(map(subjects.checked_posterior, sources)):
        for name in post.solution.definition.quantities:
            groups.setdefault(name, {})[code] = post[name]
    return list(groups.values())


def _rows(members: dict[int, Marginal], names: list[str], q: tuple[float, ...]) -> list[_Row]:
    rows = []
    for code, found in members.items():
        points = found.quantile(q).reshape(len(q), -1).T
        # The axis has the quantity's name, so an element needs only its index.
        for element, index in enumerate(element_names("", found.shape)):
            rows.append(_Row(f"{names[code]} {index}".strip(), code, element, points[element]))
    return sorted(rows, key=lambda row: row.element)


def _panel(rows: list[_Row], axis: Axis, reference: float | None) -> alt.LayerChart:
    points = np.array([row.points for row in rows])
    x = Scale.covering(axis, points, reference)
    names = {float(place): row.name for place, row in enumerate(rows) if row.name}
    y = Scale(Axis(""), len(rows) - 0.3, -0.7, names)
    layers = reference_line(reference, x)
    for code in dict.fromkeys(row.source for row in rows):
        places = np.flatnonzero([row.source == code for row in rows])
        median, low, high, lower, upper = x.clamp(points[places]).T
        colour = COLOURS[code % len(COLOURS)]
        for start, end, width in ((low, high, 1.5), (lower, upper, 5)):
            line = marks(x=start, x2=end, y=places).mark_rule(color=colour, strokeWidth=width)
            layers.append(line.encode(x.x(), y.y(), x2="x2"))
        dots = marks(x=median, y=places).mark_point(color=colour, fill="white", size=50, opacity=1)
        layers.append(dots.encode(x.x(), y.y()))
    return alt.LayerChart(layer=layers, width=_WIDTH, height=_ROW_PIXELS * len(rows) + 9)
