"""The posterior of one quantity."""

import math
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from credibly._types import Bools, Floats, Seed, Shape
from credibly.errors import ModelError
from credibly.expr import Expr
from credibly.model.seeds import seeded
from credibly.posterior import shape as shapes
from credibly.posterior.law import Figure, Law
from credibly.posterior.moments import denominators, has_pole
from credibly.posterior.solution import Question, Solution
from credibly.posterior.summary import Summary, checked_level

Number: TypeAlias = Any
"""A float for a scalar quantity, otherwise an array of the quantity's shape."""

_MOST_DRAWS = 100_000_000  # 800 MB for each number drawn


class Interval(NamedTuple):
    low: Number
    high: Number


class Marginal:
    """The posterior of a parameter, an expression or a new observation.

    Figures for an array are arrays of its shape.

    Examples
    --------
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> p = m.param("p", cb.Beta(1, 1))
    >>> m.observe("y", cb.Binomial(10, p), 3)
    >>> round(cb.fit(m)["p"].mean(), 4)
    0.3333
    """

    def __init__(self, solution: Solution, question: Question, name: str) -> None:
        self._solution = solution
        self._question = question
        self.name = name
        self.shape: Shape = question.shape
        self._quantiles: dict[bytes, Figure] = {}

    def __reduce__(self) -> tuple[type["Marginal"], tuple[Solution, Question, str]]:
        return Marginal, (self._solution, self._question, self.name)

    @cached_property
    def _law(self) -> Law:
        return self._solution.law(self._question)

    @property
    def discrete(self) -> bool:
        """Whether the quantity takes whole numbers only."""
        return self._law.discrete

    def mean(self) -> Number:
        """The mean; NaN or infinite if there is none, or if the far tail dominates it."""
        return self._shaped(np.where(self._unbounded, np.nan, self._law.mean().value))

    def std(self) -> Number:
        """The standard deviation; NaN or infinite in the same cases as the mean."""
        return self._shaped(np.where(self._unbounded, np.nan, self._law.std()))

    def median(self) -> Number:
        return self.quantile(0.5)

    def quantile(self, q: ArrayLike) -> Number:
        """The quantile at each probability in ``q``, whose axes come first."""
        return self._shaped(self._quantile(q).value, np.shape(q))

    def interval(self, level: float = 0.95) -> Interval:
        """The interval that holds probability ``level``, with equal tails."""
        tail = (1 - checked_level(level)) / 2
        return Interval(*map(self._shaped, self._quantile([tail, 1 - tail]).value))

    def hdi(self, level: float = 0.95) -> list[Interval]:
        """The highest-density region that holds ``level``: an interval for each separate mode."""
        law, subject = self._scalar_law("hdi"), self._question.subject
        step = float(law.discrete) if isinstance(subject, Expr) else subject.spacing
        pieces = shapes.highest_density(law, checked_level(level), step)
        return [Interval(*piece) for piece in pieces]

    def cdf(self, x: ArrayLike) -> Number:
        """The probability of ``x`` or less, for each ``x``, whose axes come first."""
        return self._tail(x, upper=False)

    def sf(self, x: ArrayLike) -> Number:
        """The probability of more than ``x``."""
        return self._tail(x, upper=True)

    def rough_cdf(self, x: ArrayLike) -> Figure:
        """``cdf`` and its error at many ``x``, without the work of refining the far tails."""
        value, error = self._scalar_law("rough_cdf").tail(np.reshape(x, (-1, 1)), upper=False)
        return Figure(value[:, 0], error[:, 0])

    def density(self, points: int = 200) -> tuple[Floats, Floats]:
        """Places across the bulk and the density there (or probabilities), good for a chart."""
        return shapes.density(self._scalar_law("density"), checked_count(points, "points"))

    def error(self, q: ArrayLike | None = None) -> Number:
        """The numerical error of the mean, or of the quantiles at ``q``.

        It is a bound under ``exact`` and ``grid``, a standard error under the sampling engines,
        and NaN under ``laplace``.
        """
        if q is None:
            return self._shaped(np.where(self._unbounded, np.nan, self._law.mean().error))
        return self._shaped(self._quantile(q).error, np.shape(q))

    def draws(self, n: int = 4000, rng: Seed = None) -> Floats:
        """``n`` draws in random order, on the first axis. They differ each time unless seeded."""
        generator = seeded(rng)
        solution, subject = self._solution, self._question.subject
        points = solution.draws_given(self._question.condition, checked_count(n), generator)
        if isinstance(subject, Expr):
            return solution.definition.evaluate(subject, points).copy()
        return solution.definition.simulate(subject, self.shape, points, generator)

    def __repr__(self) -> str:
        return str(Summary.of([self], 0.95))

    def _repr_html_(self) -> str:
        return Summary.of([self], 0.95)._repr_html_()

    @cached_property
    def _unbounded(self) -> Bools:
        subject, solution = self._question.subject, self._solution
        if not isinstance(subject, Expr):
            moments = subject.moments()
            if moments is None or moments[0].shape != self.shape:
                return np.zeros(1, bool)
            subject = moments[0]
        if solution.on_nodes or self.discrete or not denominators(subject):
            return np.zeros(1, bool)
        cloud = next(solution.smooth_clouds(Question(subject)))
        spread = self._law.settled().spread
        evaluate = solution.definition.evaluate
        return has_pole(subject, self._question.condition, cloud, evaluate, spread)

    def _quantile(self, q: ArrayLike) -> Figure:
        levels = _numbers(q)
        if not ((levels > 0) & (levels < 1)).all():
            raise ModelError(f"A quantile needs a probability between 0 and 1, not {q!r}.")
        key = levels.tobytes()
        if key not in self._quantiles:
            self._quantiles[key] = self._law.quantile(levels)
        return self._quantiles[key]

    def _tail(self, x: ArrayLike, upper: bool) -> Number:
        limits = _numbers(x)[:, None]
        if np.isnan(limits).any():
            raise ModelError(f"A probability needs a number to compare with, not {x!r}.")
        tiled = np.tile(limits, (1, math.prod(self.shape)))
        return self._shaped(self._law.tail(tiled, upper).value, np.shape(x))

    def _scalar_law(self, what: str) -> Law:
        if math.prod(self.shape) != 1:
            raise ModelError(
                f"{what} needs a single number, and {self.name} has shape {self.shape}. "
                "Ask for one element, as in post[theta[0]]."
            )
        return self._law.settled()

    def _shaped(self, values: Floats, leading: Shape = ()) -> Number:
        shaped = values.reshape(leading + self.shape)
        return shaped.copy() if shaped.shape else float(shaped)


def _numbers(given: ArrayLike) -> Floats:
    try:
        return np.asarray(given, dtype=np.float64).ravel()
    except (TypeError, ValueError):
        raise ModelError(f"Give a number or an array of numbers, not {given!r}.") from None


def checked_count(n: int, what: str = "draws") -> int:
    if not isinstance(n, (int, np.integer)) or n < 1:
        raise ModelError(f"The number of {what} must be a positive whole number, not {n!r}.")
    if n > _MOST_DRAWS:
        raise ModelError(f"{n:,} {what} are past the limit of {_MOST_DRAWS:,}. Ask for fewer.")
    return int(n)
