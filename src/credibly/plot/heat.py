"""The heat map of a posterior on a grid, in bands of equal density."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import altair as alt
import numpy as np

from credibly._types import Floats, Ints
from credibly.analyses.figures import Axis
from credibly.engines.grid.fixed import FixedSolution
from credibly.engines.grid.lattice import mesh
from credibly.engines.grid.solution import GridSolution
from credibly.errors import ModelError
from credibly.plot import subjects
from credibly.plot.axes import Scale
from credibly.plot.theme import INK, finish, label_of, marks
from credibly.posterior.posterior import Posterior
from credibly.text.rounding import percent

# Each band, with those inside it, is the smallest region that holds this much probability.
_LEVELS = np.array([0.2, 0.4, 0.6, 0.8, 0.95, 0.99])
# From Cynthia Brewer's sequential yellow-green-blue scheme, which also reads in grey.
_SHADES = ("#253494", "#225ea8", "#1d91c0", "#41b6c4", "#7fcdbb", "#d6efb3")
# Cells along an axis, at most: about one and a half pixels each.
_CELLS = 200
# Enough to place the outermost band's edge to a fiftieth of a standard deviation.
_DRAWS = 20_000
# More nodes than this would hide the colours.
_MOST_NODES = 2500


@dataclass(frozen=True, eq=False)
class _Map:
    """The edges of cells along each axis, and each cell's band, counted from the peak."""

    edges: Sequence[Floats]
    bands: Ints


def grid(post: Posterior) -> alt.LayerChart:
    """Draw a two-parameter posterior from the grid engine as a heat map, on its own axes.

    Each colour, with the darker ones, is the smallest region that holds the probability in the
    legend. A fixed grid shows its own cells. A self-placed grid shows its nodes as dots.

    Examples
    --------
    >>> import credibly as cb
    >>> x, n, deaths = cb.datasets.bioassay()
    >>> m = cb.Model()
    >>> logit = m.param("alpha", cb.Flat()) + m.param("beta", cb.Flat()) * x
    >>> m.observe("deaths", cb.Binomial(n, logit=logit), deaths)
    >>> chart = grid(cb.fit(m))
    """
    solution = _checked(subjects.checked_posterior(post))
    names = solution.definition.labels()
    if isinstance(solution, FixedSolution):
        heat, nodes, kind = _fixed(post, solution), np.empty((2, 0)), "fixed nodes."
    else:
        heat, nodes, kind = _placed(post, solution), solution.lattice.points, "self-placed nodes."
    x, y = (
        Scale(Axis(name), ends[0], ends[-1], _ticks(ends))
        for name, ends in zip(names, heat.edges, strict=True)
    )
    layers = [_cells(heat, x, y)]
    nodes = nodes[:, (x.clamp(nodes[0]) == nodes[0]) & (y.clamp(nodes[1]) == nodes[1])]
    if 0 < nodes.shape[1] <= _MOST_NODES:
        dots = marks(x=nodes[0], y=nodes[1]).mark_circle(color=INK, size=4, opacity=0.55)
        layers.append(dots.encode(x.x(), y.y()))
        kind += " Dots: those in view."
    size = " \N{MULTIPLICATION SIGN} ".join(map(str, solution.lattice.weights.shape))
    subtitle = subjects.remarks(subjects.given_remark(post), size, kind)
    return finish(layers, f"Posterior density of {names[0]} and {names[1]}", subtitle=subtitle)


def _checked(post: Posterior) -> FixedSolution | GridSolution:
    solution = post.solution
    if not isinstance(solution, FixedSolution | GridSolution):
        raise ModelError(
            f"The {post.method} engine has no grid to draw. "
            'Fit with method="grid", or use cb.plot.joint.'
        )
    free = solution.lattice.weights.ndim
    if free != 2 or len(solution.definition.labels()) != 2:
        remedy = "cb.plot.marginal" if free == 1 else "cb.plot.joint for any two"
        names = ", ".join(solution.definition.labels())
        raise ModelError(
            f"A heat map needs two free parameters, and this model has {names}. Use {remedy}."
        )
    return solution


def _allowed(post: Posterior, points: Floats) -> "np.typing.NDArray[np.bool_]":
    if post.condition is None:
        return np.ones(points.shape[1], bool)
    return np.asarray(subjects.values_at(post, post.condition, points)[0] != 0)


def _fixed(post: Posterior, solution: FixedSolution) -> _Map:
    lattice = solution.lattice
    weights = lattice.weights * _allowed(post, lattice.points).reshape(lattice.weights.shape)
    if not weights.any():
        raise ModelError(f"No node of the grid has {post.condition}. Move the bounds.")
    edges = []
    for index, axis in enumerate(lattice.axes):
        starts = np.arange(0, len(axis), math.ceil(len(axis) / _CELLS))
        weights = np.add.reduceat(weights, starts, axis=index)
        edges.append(np.r_[axis[0], (axis[starts[1:] - 1] + axis[starts[1:]]) / 2, axis[-1]])
    falling = np.sort(weights, axis=None)[::-1]
    floors = falling[np.searchsorted(falling.cumsum(), _LEVELS * falling.sum())]
    return _Map(edges, np.searchsorted(-floors, -weights))


def _placed(post: Posterior, solution: GridSolution) -> _Map:
    """The lattice is turned and stretched, so the density is evaluated afresh on upright cells."""
    target = solution.target
    density = target.without_jacobian()

    def depth(points: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.where(_allowed(post, points), -density(target.unconstrain(points)), np.inf)

    draws = subjects.points_of(post, _DRAWS)
    depths = depth(draws)
    floors = np.quantile(depths, _LEVELS, method="higher")
    edges = [np.linspace(*subjects.bulk(row), _CELLS + 1) for row in draws]
    centres = mesh([(each[1:] + each[:-1]) / 2 for each in edges])
    bands = np.searchsorted(floors, depth(centres)).reshape(_CELLS, _CELLS)
    # A ridge thinner than a cell passes between the centres, but the draws lie on it.
    best = np.full((_CELLS + 2, _CELLS + 2), len(_LEVELS))
    across, up = (np.searchsorted(each, row) for each, row in zip(edges, draws, strict=True))
    np.minimum.at(best, (across, up), np.searchsorted(floors, depths))
    best = best[1:-1, 1:-1]
    return _Map(edges, np.where(best < bands - 1, best, bands))


def _ticks(edges: Floats) -> dict[float, str]:
    ticks = Scale.covering(Axis(""), edges).ticks
    return {value: text for value, text in ticks.items() if edges[0] <= value <= edges[-1]}


def _cells(heat: _Map, x: Scale, y: Scale) -> alt.Chart:
    """One rectangle for each run of cells in a band, which keeps the picture small."""
    bands, (across, up) = heat.bands, heat.edges
    column, first = np.nonzero(np.diff(bands, axis=1, prepend=-1))
    _, last = np.nonzero(np.diff(bands, axis=1, append=-1))
    band = np.where(bands[column, first] < len(_LEVELS), bands[column, first], np.nan)
    runs = marks(x=across[column], x2=across[column + 1], y=up[first], y2=up[last + 1], band=band)
    codes = list(range(len(_LEVELS)))
    scale = {"domain": codes, "range": list(_SHADES)}
    legend = {
        "title": "Smallest region that holds",
        "titleFontWeight": "normal",
        "titleFontSize": 12,
        "labelExpr": label_of(codes, [percent(level) for level in _LEVELS]),
        "symbolType": "square",
    }
    # An outline in the same colour closes the seams that smoothing leaves between rectangles.
    drawn: alt.Chart = runs.mark_rect(strokeWidth=0.7).encode(
        x.x(),
        y.y(),
        alt.Fill("band:N", scale=scale, legend=legend),
        alt.Stroke("band:N", scale=scale, legend=None),
        x2="x2",
        y2="y2",
    )
    return drawn
