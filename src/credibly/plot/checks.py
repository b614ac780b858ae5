"""Charts that set the data against what the fitted model would produce."""

import altair as alt
import numpy as np

from credibly._types import Floats
from credibly.analyses.figures import Axis, CheckFigure, evenly_spaced
from credibly.errors import ModelError
from credibly.plot import subjects
from credibly.plot.axes import Scale
from credibly.plot.densities import check_chart
from credibly.plot.theme import COLOURS, finish, marks
from credibly.posterior.posterior import Posterior
from credibly.posterior.replication import Check

# The data are the most extreme of this many curves and themselves one time in twenty, either side.
_REPLICATES = 39
# Steps in a curve: about one for every two pixels of height.
_MOST_STEPS = 120


def check(result: Check) -> alt.LayerChart:
    """Draw the result of ``post.check``: the replicates' statistic, and the observed one.

    Examples
    --------
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> m.observe("y", cb.Normal(m.param("mu", cb.Flat()), 1), [0.5, 1.5, 0.2, 1.8, -9.0])
    >>> chart = check(cb.fit(m).check("y", np.min))
    """
    if not isinstance(result, Check):
        raise ModelError(
            'This chart needs a check, such as post.check("y", np.min), '
            f"not a {type(result).__name__}."
        )
    binned, hidden = subjects.bulk_histogram(result.replicated)
    figure = CheckFigure(
        title="Predictive check",
        caption="",
        x=Axis(result.label),
        replicated=binned,
        observed=result.observed,
    )
    subtitle = subjects.remarks(
        subjects.count_remark(len(result.replicated), hidden, "replicates"),
        f"Lower than observed: {(result.replicated < result.observed).sum():,}.",
    )
    chart = check_chart(figure)
    chart.title = finish([], figure.title, subtitle=subtitle).title
    return chart


def replicates(post: Posterior, name: str) -> alt.LayerChart:
    """Draw the cumulative distribution of the observed variable `name` over those of replicates.

    Where the data's curve leaves the bundle, the model fails to describe them.

    Examples
    --------
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> mu, sigma = m.param("mu", cb.Flat()), m.param("sigma", cb.LogFlat())
    >>> m.observe("y", cb.Normal(mu, sigma), cb.datasets.newcomb())
    >>> chart = replicates(cb.fit(m), "y")
    """
    data = subjects.checked_posterior(post).solution.definition.observation(name).data
    seen, shares = _steps(subjects.finite_numbers(data, f"'{name}'"))
    rng = np.random.default_rng(subjects.SEED)
    # One at a time, so that a large data set is never held many times over.
    made = np.array([_steps(post.replicates(name, 1, rng))[0] for _ in range(_REPLICATES)])
    x = Scale.covering(Axis(name), seen, subjects.bulk(made))
    y = Scale.covering(Axis("Share at or below"), [1], from_zero=True)
    bundle = marks(
        x=x.clamp(made).ravel(),
        y=np.tile(shares, _REPLICATES),
        series=np.repeat(np.arange(_REPLICATES), len(shares)),
    ).mark_line(interpolate="step-after", color=COLOURS[0], strokeWidth=1, opacity=0.22)
    line = marks(x=seen, y=shares).mark_line(
        interpolate="step-after", color=COLOURS[1], strokeWidth=2.5
    )
    key = f"Thick: the data. Thin: {_REPLICATES} replicates."
    return finish(
        [
            bundle.encode(x.x(), y.y(), detail="series:N", order="y:Q"),
            line.encode(x.x(), y.y(), order="y:Q"),
        ],
        "Data against replicates",
        subtitle=subjects.remarks(subjects.given_remark(post), key),
    )


def _steps(values: Floats) -> tuple[Floats, Floats]:
    """The corners of a cumulative distribution, from its foot to its top."""
    ranks = evenly_spaced(values.size, _MOST_STEPS)
    return np.sort(values, axis=None)[np.r_[0, ranks]], np.r_[0, ranks + 1] / values.size
