"""Joint draws of two quantities."""

import altair as alt

from credibly.analyses.figures import Axis
from credibly.errors import ModelError
from credibly.plot import subjects
from credibly.plot.axes import Scale
from credibly.plot.subjects import Quantity
from credibly.plot.theme import COLOURS, finish, marks
from credibly.posterior.marginal import checked_count
from credibly.posterior.posterior import Posterior

# More dots than this only cover each other, and make a heavy page.
_MOST_DRAWS = 10_000


def joint(post: Posterior, x: Quantity, y: Quantity, *, n: int = 1000) -> alt.LayerChart:
    """Draw `n` joint draws of two quantities, each a name or an expression.

    Examples
    --------
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> mu, sigma = m.param("mu", cb.Flat()), m.param("sigma", cb.LogFlat())
    >>> m.observe("y", cb.Normal(mu, sigma), cb.datasets.ten_values())
    >>> chart = joint(cb.fit(m), "mu", sigma**2)
    """
    subjects.checked_posterior(post)
    if checked_count(n) > _MOST_DRAWS:
        raise ModelError(f"{n:,} dots would cover each other. Ask for {_MOST_DRAWS:,} or fewer.")
    names = [subjects.scalar_of(post, each).name for each in (x, y)]
    points = subjects.points_of(post, n)
    across, up = (subjects.values_at(post, each, points)[0] for each in (x, y))
    wide, tall = (
        Scale.covering(Axis(name), subjects.bulk(values))
        for name, values in zip(names, (across, up), strict=True)
    )
    shown = (wide.clamp(across) == across) & (tall.clamp(up) == up)
    dots = marks(x=across[shown], y=up[shown]).mark_circle(color=COLOURS[0], size=14, opacity=0.4)
    count = subjects.count_remark(n, int((~shown).sum()), "draws")
    return finish(
        [dots.encode(wide.x(), tall.y())],
        f"Joint posterior of {names[0]} and {names[1]}",
        subtitle=subjects.remarks(subjects.given_remark(post), count),
    )
