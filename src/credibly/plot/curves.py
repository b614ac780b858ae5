"""A fitted curve with its band, over the data."""

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

from credibly.analyses.estimate import interval_points
from credibly.analyses.figures import Axis
from credibly.errors import DataError, ModelError
from credibly.plot import subjects
from credibly.plot.axes import Scale
from credibly.plot.subjects import Quantity
from credibly.plot.theme import COLOURS, INK, finish, marks
from credibly.posterior.posterior import Posterior
from credibly.text.rounding import percent

# This many draws place the edge of a 95% band to about 1% of its width.
_DRAWS = 4000
# More points than this only cover each other, and make a heavy page.
_MOST_POINTS = 2000


def curve(
    post: Posterior,
    x: ArrayLike,
    y: Quantity,
    *,
    observed: tuple[ArrayLike, ArrayLike] | None = None,
    level: float = 0.95,
    labels: tuple[str, str] = ("x", "y"),
) -> alt.LayerChart:
    """Draw the median of a curve, with its interval at each point.

    Parameters
    ----------
    post : Posterior
    x : array
        Where the curve is drawn.
    y : str or expression
        The curve, with one element for each of `x`.
    observed : (array, array), optional
        The data's x and y.
    level : float
        The probability of the band.
    labels : (str, str)
        The titles of the two axes.

    Examples
    --------
    >>> import credibly as cb
    >>> hours, left = np.array([0.0, 1, 2, 4]), [10.1, 6.2, 3.6, 1.4]
    >>> m = cb.Model()
    >>> rate = m.param("rate", cb.HalfNormal(2))
    >>> m.observe("left", cb.Normal(10 * np.exp(-rate * hours), 0.3), left)
    >>> t = np.linspace(0, 5, 50)
    >>> chart = curve(cb.fit(m), t, 10 * np.exp(-rate * t), observed=(hours, left))
    """
    along = subjects.finite_numbers(x, "x")
    shape = subjects.checked_posterior(post)[y].shape
    if shape != along.shape:
        raise ModelError(
            f"The curve has shape {shape}, and x has {len(along):,} values. "
            "Build the curve from the same x, as in a + b * x."
        )
    if len(along) > _MOST_POINTS:
        raise ModelError(f"x has {len(along):,} values. Give {_MOST_POINTS:,} or fewer.")
    seen_x, seen_y = np.empty((2, 0))
    if observed is not None:
        seen_x, seen_y = (subjects.finite_numbers(each, "observed") for each in observed)
    if len(seen_x) != len(seen_y):
        raise DataError(
            f"observed has {len(seen_x):,} x but {len(seen_y):,} y. Give them in pairs."
        )

    values = subjects.values_at(post, y, subjects.points_of(post, _DRAWS))
    median, low, high = np.quantile(values, interval_points(level), axis=1)
    wide = Scale.covering(Axis(labels[0]), along, seen_x)
    tall = Scale.covering(Axis(labels[1]), low, high, seen_y)
    shown = np.random.default_rng(subjects.SEED).permutation(len(seen_x))[:_MOST_POINTS]
    band = marks(x=along, y=low, y2=high).mark_area(color=COLOURS[0], opacity=0.18)
    line = marks(x=along, y=median).mark_line(color=COLOURS[0], strokeWidth=2)
    dots = marks(x=seen_x[shown], y=seen_y[shown]).mark_point(color=INK, size=36, strokeWidth=1.3)
    key = f"Line: median. Shaded: {percent(level)} interval."
    cut = f"{len(shown):,} of {len(seen_x):,} points." if len(shown) < len(seen_x) else ""
    return finish(
        [layer.encode(wide.x(), tall.y()) for layer in (band.encode(y2="y2"), line, dots)],
        "Fitted curve",
        subtitle=subjects.remarks(subjects.given_remark(post), key, cut),
    )
