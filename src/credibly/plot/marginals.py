"""Charts of one quantity's distribution."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

from credibly._types import Floats
from credibly.analyses.estimate import interval_points
from credibly.analyses.figures import Axis, Density, Histogram, Sample
from credibly.distributions.base import Distribution
from credibly.errors import ModelError
from credibly.plot import subjects
from credibly.plot.axes import Scale
from credibly.plot.densities import MOST_GROUPS, density_layers
from credibly.plot.layers import bars, density_scale, reference_line
from credibly.plot.panels import cut_remark
from credibly.plot.subjects import Quantity, Source, Sources
from credibly.plot.theme import COLOURS, INK, WIDTH, by_series, finish, marks
from credibly.posterior.marginal import Marginal
from credibly.text.rounding import percent

# Pixels across one value's bars, at most.
_WIDEST_BAR = 22
# The opacity of bars outside the interval.
_PALE = 0.3


def marginal(
    source: Sources,
    quantity: Quantity | None = None,
    *,
    level: float = 0.95,
    label: str | None = None,
    reference: float | None = None,
) -> alt.LayerChart:
    """Draw a posterior density with its median and interval, or a discrete one's probabilities.

    Parameters
    ----------
    source : Posterior, Marginal, or dict of either
        A dict draws one curve for each entry.
    quantity : str or expression
        What to ask of each posterior. A `Marginal` needs none.
    level : float
        The probability of the interval, which has equal tails.
    label : str, optional
        The axis's title, in place of the quantity's name.
    reference : float, optional
        A value to mark with a dashed line.

    Examples
    --------
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> p = m.param("p", cb.Beta(1, 1))
    >>> m.observe("y", cb.Binomial(10, p), 3)
    >>> chart = marginal(cb.fit(m), p / (1 - p), label="odds", reference=1)
    """
    sources = subjects.by_name(source)
    shown = list(sources.items())[:MOST_GROUPS]
    found = {name: subjects.scalar_of(each, quantity) for name, each in shown}
    axis = Axis(label or " or ".join(dict.fromkeys(each.name for each in found.values())))
    layers, key = _distributions(found, axis, level, None, reference)
    cut = cut_remark(MOST_GROUPS, len(sources), "posteriors")
    subtitle = subjects.remarks(subjects.given_remark(source), key, cut)
    return finish(layers, f"Posterior of {axis.label}", subtitle=subtitle)


def predictive(
    source: Source,
    dist: Distribution | None = None,
    *,
    observed: ArrayLike | None = None,
    level: float = 0.95,
    label: str = "new observation",
) -> alt.LayerChart:
    """Draw the predictive distribution of one new observation, perhaps over the data.

    Parameters
    ----------
    source : Posterior or Marginal
        A `Marginal` comes from ``post.predict(dist)``, and needs no `dist`.
    dist : distribution
    observed : array_like, optional
        Values to draw under the prediction.
    level, label
        As for `marginal`.

    Examples
    --------
    >>> import credibly as cb
    >>> m, y = cb.Model(), [3, 5, 4, 7]
    >>> rate = m.param("rate", cb.Gamma(2, 0.5))
    >>> m.observe("y", cb.Poisson(rate), y)
    >>> chart = predictive(cb.fit(m), cb.Poisson(rate), observed=y)
    """
    if isinstance(source, Marginal) == (dist is not None):
        raise ModelError(
            "Give a posterior and a distribution, as in predictive(post, cb.Normal(mu, sigma)), "
            "or the result of post.predict alone."
        )
    new = source if dist is None else subjects.checked_posterior(source).predict(dist)
    data = None if observed is None else subjects.finite_numbers(observed, "observed")
    layers, key = _distributions({"": subjects.scalar_of(new, None)}, Axis(label), level, data)
    subtitle = subjects.remarks(subjects.given_remark(source), key)
    return finish(layers, "Predictive distribution", subtitle=subtitle)


def histogram(
    source: Source,
    quantity: Quantity | None = None,
    *,
    n: int = 4000,
    level: float = 0.95,
    label: str | None = None,
) -> alt.LayerChart:
    """Draw a histogram of `n` draws, with the posterior's own median and interval.

    The other arguments are as for `marginal`.

    Examples
    --------
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> m.observe("y", cb.Binomial(10, m.param("p", cb.Beta(1, 1))), 3)
    >>> chart = histogram(cb.fit(m), "p", n=1000)
    """
    found = subjects.scalar_of(source, quantity)
    median, *ends = found.quantile(interval_points(level)).ravel()
    binned, hidden = subjects.bulk_histogram(found.draws(n, subjects.SEED).ravel())
    x = Scale.covering(Axis(label or found.name), binned.edges, ends)
    layers = [
        bars(binned, x, density_scale(binned.density)),
        marks(x=median).mark_rule(color=COLOURS[0], strokeWidth=2).encode(x.x()),
        marks(x=ends).mark_rule(color=COLOURS[0], strokeDash=[4, 4]).encode(x.x()),
    ]
    subtitle = subjects.remarks(
        subjects.given_remark(source),
        subjects.count_remark(n, hidden, "draws"),
        f"Lines: median and {percent(level)} interval.",
    )
    return finish(layers, f"Draws of {x.axis.label}", subtitle=subtitle)


def _distributions(
    found: Mapping[str, Marginal],
    axis: Axis,
    level: float,
    data: Floats | None,
    reference: float | None = None,
) -> tuple[list[alt.Chart], str]:
    """The layers, and the sentences that say how to read them."""
    series = [_traced(name, each, level) for name, each in found.items()]
    lumpy = {each.discrete or len(s.x) == 1 for each, s in zip(found.values(), series, strict=True)}
    if len(lumpy) > 1:
        raise ModelError("Probabilities and densities cannot share an axis. Use cb.plot.intervals.")
    mark = None if reference is None else subjects.finite_numbers(reference, "reference")[0]
    spans = [np.r_[each.x, each.low, each.high] for each in series]
    x = Scale.covering(axis, *spans, data, mark)
    layers, x, key = (_probabilities if lumpy.pop() else _curves)(series, x, data)
    key = key.format(level=percent(level))
    return layers + reference_line(mark, x), subjects.remarks(key, subjects.reference_remark(mark))


def _traced(name: str, found: Marginal, level: float) -> Density:
    median, low, high = found.quantile(interval_points(level)).ravel().tolist()
    return Density(name, *found.density(), median, low, high)


def _curves(
    series: Sequence[Density], x: Scale, data: Floats | None
) -> tuple[list[alt.Chart], Scale, str]:
    sample = None if data is None else Sample.of("", data, {})
    binned: Histogram | None = sample.histogram if sample else None
    heights = [each.density for each in series]
    if binned:
        x = Scale.covering(x.axis, binned.edges, *(each.x for each in series))
        heights.append(binned.density)
    y = density_scale(*heights)
    layers, key = [], "Shaded: {level} interval."
    if binned:
        layers, key = [bars(binned, x, y)], key + " Bars: the data."
    names = [each.name for each in series]
    for code, each in enumerate(series):
        layers += density_layers(each, code, names, x, y)
    if data is not None and not binned:
        values, counts = np.unique(data, return_counts=True)
        # Equal values pile up, so that each can be counted.
        pile = np.concatenate([np.arange(count) for count in counts]) + 0.7
        step = y.high * min(0.035, 0.5 / counts.max())
        dots = marks(x=np.repeat(values, counts), y=step * pile)
        layers.append(dots.mark_point(color=INK, size=36, strokeWidth=1.3).encode(x.x(), y.y()))
        key += " Circles: the data."
    return layers, x, key


def _probabilities(
    series: Sequence[Density], x: Scale, data: Floats | None
) -> tuple[list[alt.Chart], Scale, str]:
    x = Scale.covering(x.axis, [x.low - 0.25, x.high + 0.25])
    if all((each.x % 1 == 0).all() for each in series):
        whole = {value: text for value, text in x.ticks.items() if value.is_integer()}
        x = replace(x, ticks={value: text.removesuffix(".0") for value, text in whole.items()})
    values, counts = np.unique([] if data is None else data, return_counts=True)
    shares = counts / max(counts.sum(), 1)
    heights = [each.density for each in series]
    y = Scale.covering(Axis("Probability"), *heights, shares, from_zero=True)
    names = [each.name for each in series]
    width = float(np.clip(0.7 * WIDTH / (x.high - x.low), 1, _WIDEST_BAR)) / len(series)
    layers = []
    for code, each in enumerate(series):
        inside = (each.x >= each.low) & (each.x <= each.high)
        for chosen, opacity in ((inside, 1.0), (~inside, _PALE)):
            shift = width * (code - (len(series) - 1) / 2)
            stems = marks(x=each.x[chosen], y=each.density[chosen], y2=0, series=code).mark_bar(
                size=width, xOffset=shift, opacity=opacity, orient="vertical"
            )
            layers.append(stems.encode(x.x(), y.y(), y2="y2", **by_series(names, "color")))
    if data is None:
        return layers, x, "Dark: {level} interval."
    dots = marks(x=values, y=shares).mark_point(color=INK, fill="white", size=36, opacity=1)
    layers.append(dots.encode(x.x(), y.y()))
    return layers, x, "Dark: {level} interval. Circles: shares of the data."
