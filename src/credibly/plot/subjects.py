"""From what a user hands to a chart to the numbers that it draws."""

import math
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from credibly._types import Floats
from credibly.analyses.figures import Histogram
from credibly.errors import DataError, ModelError
from credibly.expr import Expr
from credibly.posterior.marginal import Marginal, checked_count
from credibly.posterior.posterior import Posterior
from credibly.text.rounding import rounded

Quantity: TypeAlias = str | Expr
Source: TypeAlias = Posterior | Marginal
Sources: TypeAlias = Source | Mapping[str, Source]

SEED = 0
"""Of every draw made for a chart, so that the same posterior gives the same picture."""
_TIE = "\N{NO-BREAK SPACE}"


def checked_posterior(post: object) -> Posterior:
    """Refuse anything but a posterior."""
    if not isinstance(post, Posterior):
        raise ModelError(f"This chart needs the result of cb.fit, not a {type(post).__name__}.")
    return post


def by_name(sources: Sources) -> dict[str, Source]:
    """Each source under its name. A lone one has none."""
    if not isinstance(sources, Mapping):
        return {"": sources}
    if not sources:
        raise ModelError("The dict is empty. Give at least one posterior to draw.")
    return {str(name): source for name, source in sources.items()}


def marginal_of(source: Source, quantity: Quantity | None) -> Marginal:
    """A marginal as it stands, or that of a posterior's `quantity`."""
    if isinstance(source, Marginal):
        return source
    post = checked_posterior(source)
    if quantity is None:
        names = ", ".join(post.solution.definition.quantities)
        raise ModelError(f"Say what to draw: an expression, or one of {names}.")
    return post[quantity]


def scalar_of(source: Source, quantity: Quantity | None) -> Marginal:
    """As `marginal_of`, refusing an array."""
    found = marginal_of(source, quantity)
    if math.prod(found.shape) != 1:
        raise ModelError(
            f"This chart draws a single number, and {found.name} has shape {found.shape}. "
            "Give one element, such as theta[0], or use cb.plot.intervals."
        )
    return found


def points_of(post: Posterior, count: int) -> Floats:
    """Joint draws, one a column."""
    rng = np.random.default_rng(SEED)
    return post.solution.draws_given(post.condition, checked_count(count), rng)


def values_at(post: Posterior, quantity: Quantity, points: Floats) -> Floats:
    """A row of values for each element of the quantity."""
    definition = post.solution.definition
    return definition.evaluate(definition.resolve(quantity), points).reshape(points.shape[1], -1).T


def given_remark(source: Sources) -> str:
    """The event that a posterior is restricted to, as a sentence."""
    condition = source.condition if isinstance(source, Posterior) else None
    return "" if condition is None else f"Given {condition}."


def reference_remark(value: float | None) -> str:
    """What a dashed line stands for, if there is one."""
    return "" if value is None else f"Dashed line: {rounded(value, 0)}.".replace(" ", _TIE)


def remarks(*sentences: str) -> str:
    """A subtitle of those sentences that are not empty."""
    return " ".join(filter(None, sentences))


def finite_numbers(values: ArrayLike, name: str) -> Floats:
    """A user's values as a flat array."""
    try:
        numbers = np.asarray(values, dtype=np.float64).ravel()
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must be numbers: {error}.") from error
    if not len(numbers) or not np.isfinite(numbers).all():
        raise DataError(f"{name} is empty, or has a missing or infinite value. Give finite values.")
    return numbers


def bulk(values: Floats) -> tuple[float, float]:
    """The range of the values, less any far tail that would squeeze the rest into a corner."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        raise ModelError("No draw of this quantity is finite. Restrict it with post.given(...).")
    least, low, high, most = np.quantile(finite, [0, 0.025, 0.975, 1]).tolist()
    if low == high:
        return least, most
    return max(least, low - (high - low)), min(most, high + (high - low))


def bulk_histogram(values: Floats) -> tuple[Histogram, int]:
    """A histogram of the bulk, and how many values it leaves out."""
    low, high = bulk(values)
    kept = values[(values >= low) & (values <= high)]
    return Histogram.of(kept), len(values) - len(kept)


def count_remark(total: int, hidden: int, things: str) -> str:
    """How many there are, and how many of them do not show."""
    return f"{total:,} {things}" + (f", {hidden:,} of them off the chart." if hidden else ".")
