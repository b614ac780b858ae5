"""What a chart shows, as plain data for `credibly.plot` to draw.

Values are in the user's units, also on a log axis. Names are plain text.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from credibly._types import Bools, Floats
from credibly.analyses.estimate import Estimate, MarginalLike, interval_points

# Up to here each value is drawn; beyond, a histogram is clearer.
_MOST_DOTS = 40
# More marks of one kind than this would only cover each other.
_MOST_MARKS = 100
_FEWEST_BINS, _MOST_BINS = 8, 80


@dataclass(frozen=True)
class Axis:
    """What an axis measures. It spans the data and `include`, such as (0, 1) for a proportion."""

    label: str
    unit: str | None = None
    log: bool = False
    include: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Histogram:
    """Bin edges, and the density within each bin."""

    edges: Floats
    density: Floats

    @classmethod
    def of(cls, values: Floats) -> Self:
        """Bin finite values by the Freedman-Diaconis rule."""
        distinct = np.unique(values[np.isfinite(values)])
        span = distinct[-1] - distinct[0]
        if span == 0:
            width = abs(distinct[0]) / _MOST_BINS or 1.0
            return cls(distinct[0] + np.array([-0.5, 0.5]) * width, np.array([1 / width]))
        lower, upper = np.percentile(values[np.isfinite(values)], [25, 75])
        width = 2 * (upper - lower) / len(values) ** (1 / 3)
        width = np.clip(width, span / _MOST_BINS, span / _FEWEST_BINS)
        # Rounded values would look like a comb unless each bin held as many steps as the next.
        step = max(np.diff(distinct).min(), width * 1e-6)
        width = step * max(1, round(width / step))
        edges = distinct[0] - step / 2 + width * np.arange(int((span + step / 2) / width) + 2)
        return cls(edges, np.histogram(values, edges)[0] / (len(values) * width))


@dataclass(frozen=True, eq=False)
class Density:
    """One posterior density with its interval. With `log10`, the density is per power of ten."""

    name: str
    x: Floats
    density: Floats
    median: float
    low: float
    high: float
    log10: bool = False

    @classmethod
    def from_marginal(
        cls, name: str, marginal: MarginalLike, level: float, *, log10: bool = False
    ) -> Self:
        """Trace a marginal. For a log axis, give that of the quantity's log10, and set `log10`."""
        x, density = marginal.density()
        points = np.array([marginal.quantile(q) for q in interval_points(level)], dtype=float)
        if log10:
            x, points = 10.0**x, 10.0**points
        median, low, high = points.tolist()
        return cls(name, x, density, median, low, high, log10)


@dataclass(frozen=True, eq=False)
class Sample:
    """One group's values, reduced to what can be seen. Build it with `Sample.of`."""

    name: str
    histogram: Histogram | None
    marks: Mapping[str, Floats]
    curves: Mapping[str, tuple[Floats, Floats]]

    @classmethod
    def of(
        cls,
        name: str,
        values: Floats,
        curves: Mapping[str, tuple[Floats, Floats]],
        *,
        discounted: Bools | None = None,
        censored: NDArray[Any] | None = None,
    ) -> Self:
        """Reduce any number of finite values.

        `curves` maps each model's name to its fitted ``(x, density)``. `discounted` marks the
        values that a robust fit sets aside, and `censored` is as in `Numbers`.
        """
        odd = np.zeros(len(values), bool) if discounted is None else discounted
        side = np.zeros(len(values)) if censored is None else censored
        few = len(values) <= _MOST_DOTS
        kinds = {
            "value": ~odd & (side == 0) & few,
            "discounted": odd & (side == 0),
            "below a limit": side < 0,
            "above a limit": side > 0,
        }
        marks = {
            kind: np.sort(values[mask])[evenly_spaced(int(mask.sum()), _MOST_MARKS)]
            for kind, mask in kinds.items()
            if mask.any()
        }
        measured = values[side == 0]
        if few or len(measured) == 0:
            return cls(name, None, marks, curves)
        # A limit is not a value, so it has no bin, and the bars' area is the share measured.
        bars = Histogram.of(measured)
        share = len(measured) / len(values)
        return cls(name, Histogram(bars.edges, share * bars.density), marks, curves)


@dataclass(frozen=True, eq=False)
class Band:
    """A median and interval at each `x`."""

    x: Floats
    median: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True, eq=False)
class DoseSeries:
    """One group's responses, with the model's view of them.

    Attributes
    ----------
    name : str
    dose, observed : ndarray
        One point each. On a log axis a dose of 0 is a control.
    band : Band
        In a `DoseFigure`, the curve on a fine grid of doses, in which a dose of 0 on a log axis
        gives the fitted control. In a `DoseCheckFigure`, the prediction for each point.
    marks : sequence of (Estimate, float)
        Each LDx to mark, with the response at which the curve reaches it.
    """

    name: str
    dose: Floats
    observed: Floats
    band: Band
    marks: Sequence[tuple[Estimate, float]] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class Figure:
    """The base of all figures: a title of a few words, a caption for the report, an x axis."""

    title: str
    caption: str
    x: Axis


@dataclass(frozen=True, kw_only=True, eq=False)
class PosteriorFigure(Figure):
    """Posterior densities with their intervals shaded, and perhaps a line at a reference value."""

    series: Sequence[Density]
    reference: float | None = None

    def __post_init__(self) -> None:
        if any(each.log10 != self.x.log for each in self.series):
            raise ValueError("A log axis needs densities made with log10=True, and no other does.")


@dataclass(frozen=True, kw_only=True, eq=False)
class DataFigure(Figure):
    """Each group's values under its fitted curves. For a fit to logarithms, give the logarithms."""

    samples: Sequence[Sample]

    def __post_init__(self) -> None:
        if self.x.log:
            raise ValueError("Histograms need a linear axis. Give the logarithms as the values.")


@dataclass(frozen=True, kw_only=True, eq=False)
class CheckFigure(Figure):
    """A statistic of replicated data sets, against its observed value."""

    replicated: Histogram
    observed: float


@dataclass(frozen=True, kw_only=True, eq=False)
class DoseFigure(Figure):
    """Responses with the fitted curves. For doses that are already logged, `x` is not `log`."""

    y: Axis
    series: Sequence[DoseSeries]


@dataclass(frozen=True, kw_only=True, eq=False)
class DoseCheckFigure(DoseFigure):
    """Each response against its predicted interval, with those outside it marked."""


@dataclass(frozen=True, kw_only=True, eq=False)
class RankedFigure(Figure):
    """One quantity's intervals for any number of groups, in order of their medians."""

    estimates: Sequence[Estimate]
    reference: float | None = None


def evenly_spaced(count: int, most: int) -> NDArray[np.intp]:
    """At most `most` of `count` positions, the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
