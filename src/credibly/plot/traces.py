"""The chains of a sampler, draw by draw."""

import math

import altair as alt
import numpy as np

from credibly._types import Floats
from credibly.analyses.figures import Axis, evenly_spaced
from credibly.errors import ModelError
from credibly.model.definition import element_names
from credibly.plot import subjects
from credibly.plot.axes import Scale
from credibly.plot.panels import MOST_PANELS, cut_remark, stacked
from credibly.plot.subjects import Quantity
from credibly.plot.theme import COLOURS, INK, WIDTH, marks
from credibly.posterior.posterior import Posterior

_HEIGHT = 110
# Stretches of a chain, each drawn by its lowest and highest draw: one for every three pixels.
_STRETCHES = 125


def trace(post: Posterior, *quantities: Quantity) -> alt.VConcatChart:
    """Draw the chains of a NUTS fit, for the given names or expressions or else for all names.

    A long chain is reduced to the extremes of each short stretch, so no excursion is lost.
    Ticks mark divergences. Under ``given``, draws outside the event are left out. No other
    engine has chains.

    Examples
    --------
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> m.observe("y", cb.Binomial(10, m.param("p", cb.Beta(1, 1))), 3)
    >>> chart = trace(cb.fit(m, method="nuts"))
    """
    solution = subjects.checked_posterior(post).solution
    chains = solution.chains()
    points, shape = chains.reshape(len(chains), -1), chains.shape[1:]
    kept = np.ones(shape, bool)
    if post.condition is not None:
        kept = subjects.values_at(post, post.condition, points).reshape(shape) != 0
    if not kept.any():
        raise ModelError(f"No draw has {post.condition}. Draw the whole posterior's chains.")
    rows = [
        row
        for each in quantities or solution.definition.quantities
        for row in zip(
            element_names(post[each].name, post[each].shape),
            subjects.values_at(post, each, points),
            strict=True,
        )
    ]
    diverged = np.nonzero(solution.sampler_statistics()["diverging"])[1].astype(np.float64) + 1
    shown = rows[:MOST_PANELS]
    panels = [
        _panel(name, np.where(kept, row.reshape(shape), np.nan), diverged, place == len(shown))
        for place, (name, row) in enumerate(shown, start=1)
    ]
    subtitle = subjects.remarks(
        subjects.given_remark(post),
        f"One colour a chain, {shape[0]} in all.",
        f"Ticks: divergences ({len(diverged):,})." if len(diverged) else "",
        cut_remark(MOST_PANELS, len(rows), "quantities"),
    )
    return stacked(panels, "Chains", subtitle)


def _panel(name: str, chains: Floats, diverged: Floats, last: bool) -> alt.LayerChart:
    x = Scale.covering(Axis("Draw" if last else ""), [chains.shape[1]], from_zero=True)
    y = Scale.covering(Axis(name), chains)
    layers = []
    for code, chain in enumerate(chains):
        at = _extremes(chain)
        line = marks(x=at + 1, y=chain[at]).mark_line(
            color=COLOURS[code % len(COLOURS)], strokeWidth=0.7, opacity=0.65, strokeJoin="round"
        )
        layers.append(line.encode(x.x(), y.y()))
    ticks = marks(x=diverged[evenly_spaced(len(diverged), WIDTH)])
    layers.append(ticks.mark_rule(color=INK, y=_HEIGHT - 8, y2=_HEIGHT).encode(x.x()))
    return alt.LayerChart(layer=layers, width=WIDTH, height=_HEIGHT)


def _extremes(chain: Floats) -> "np.typing.NDArray[np.intp]":
    """The positions of the lowest and highest finite value in each stretch."""
    finite = np.flatnonzero(np.isfinite(chain))
    length = math.ceil(len(chain) / _STRETCHES)
    stretches = np.split(finite, np.flatnonzero(np.diff(finite // length)) + 1)
    ends = [s[pick(chain[s])] for s in stretches if len(s) for pick in (np.argmin, np.argmax)]
    return np.unique(np.array(ends, dtype=np.intp))
