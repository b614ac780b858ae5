"""The posterior of one quantity, taken to the user's units."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Protocol

import numpy as np

from credibly._types import Floats
from credibly.analyses.estimate import Estimate, interval_points
from credibly.expr import Expr
from credibly.posterior.cloud import Cloud, Replicates
from credibly.posterior.law import Figure
from credibly.posterior.posterior import Posterior
from credibly.posterior.solution import Question

TOLERANCE = 0.01
"""The largest numerical error of a figure, as a share of its interval's width."""
BOUND = 3.0
"""Standard errors in the stated error of a figure from a grid's draws, so that it is a bound."""
_FINER_LATTICES = 2
_RUNS = 16
_NEWTON_STEPS = 2


def average(posterior: Posterior, bounded: Expr, draws: int = 2**15) -> tuple[Floats, Floats]:
    """The mean of each element of an expression between 0 and 1, and its error.

    It is taken on a grid's first nodes, or on so many `draws` of a sampled posterior.
    """
    cloud = next(posterior.solution.smooth_clouds(Question(bounded)))
    if posterior.method != "grid" and len(cloud.weights) > draws:
        cloud = Cloud.of_draws(cloud.resample(draws, np.random.default_rng(0)), Replicates(_RUNS))
    values = posterior.solution.definition.evaluate(bounded, cloud.points)
    return cloud.average(values.reshape(len(values), -1).T)


class Scalar(Protocol):
    """The posterior of one number."""

    def quantile(self, q: Any, /) -> Any: ...
    def error(self, q: Any, /) -> Any: ...
    def cdf(self, x: float, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class Drawn:
    """A quantity known by draws, worth `effective` independent ones. Some may be infinite."""

    values: Floats
    effective: float
    inherited: float = 0.0
    """The numerical error of the posteriors that were drawn from."""

    @cached_property
    def _sorted(self) -> Floats:
        return np.sort(self.values)

    def quantile(self, q: Any) -> Floats:
        count = len(self.values)
        return np.asarray(self._sorted[np.clip(np.multiply(q, count).astype(int), 0, count - 1)])

    @np.errstate(invalid="ignore")
    def error(self, q: Any) -> Floats:
        doubt = BOUND * np.sqrt(q * (1 - q) / self.effective)
        return (self.quantile(q + doubt) - self.quantile(q - doubt)) / 2 + self.inherited

    def cdf(self, x: float) -> float:
        return float(np.searchsorted(self._sorted, x, side="right") / len(self.values))


@dataclass(frozen=True, eq=False)
class Mixed:
    """A mixture of normals at each point of a cloud. `rough` knows its quantiles roughly."""

    cloud: Cloud
    weights: Floats
    means: Floats
    sds: Floats
    rough: Scalar

    def quantile(self, q: Any) -> Floats:
        return self.figures(q).value

    def error(self, q: Any) -> Floats:
        return self.figures(q).error

    def cdf(self, x: float) -> float:
        return float(self._at(np.array([x]))[0][0])

    @np.errstate(all="ignore")
    def figures(self, q: Any) -> Figure:
        x = self.rough.quantile(q)
        for _ in range(_NEWTON_STEPS):
            below, error, density = self._at(x)
            step = (q - below) / density
            x = x + step
        return Figure(x, error / density + np.abs(step))

    def _at(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The probability below each `x`, its error, and the density."""
        from scipy.special import ndtr

        scores = (x[:, None, None] - self.means) / self.sds
        heights = (np.exp(-scores * scores / 2) * (self.weights / self.sds)).sum(axis=2)
        below, error = self.cloud.average((ndtr(scores) * self.weights).sum(axis=2))
        return below, error, heights @ self.cloud.weights / np.sqrt(2 * np.pi)


@dataclass(frozen=True, eq=False)
class Solved:
    """An expression, as its posterior knows it."""

    posterior: Posterior
    subject: Expr

    @cached_property
    def _marginal(self) -> Scalar:
        return self.posterior[self.subject]

    def quantile(self, q: Any) -> Any:
        return self._marginal.quantile(q)

    def error(self, q: Any) -> Any:
        return self._marginal.error(q)

    def cdf(self, x: float) -> Any:
        return self._marginal.cdf(x)

    def finer(self, q: Floats) -> Iterator[Figure]:
        """The quantiles and their errors on finer lattices than the first, if it is on a grid."""
        laws = self.posterior.solution.shortcuts(Question(self.subject))
        for law in islice(laws, 1, 1 + _FINER_LATTICES):
            yield Figure(*(each[:, 0] for each in law.quantile(q)))


@dataclass(frozen=True, eq=False)
class Quantity:
    """A quantity that is `shown(v)`, a rising function of a `v` whose posterior is `marginal`."""

    name: str
    marginal: Scalar
    level: float
    shown: Callable[[Any], Any] = np.asarray
    unit: str | None = None
    label: str | None = None
    optional: bool = False
    """Whether to leave it out, and not to refuse the analysis, if it stays `vague`."""

    def quantile(self, q: float) -> float:
        return float(self.shown(self.marginal.quantile(q)))

    @cached_property
    def figures(self) -> Figure:
        """The median, low and high of `v`, with their errors."""
        points, marginal = np.array(interval_points(self.level)), self.marginal
        if isinstance(marginal, Mixed):  # one search gives both
            return marginal.figures(points)
        best = Figure(marginal.quantile(points), marginal.error(points))
        if isinstance(marginal, Solved) and self._shown_doubt(best) > TOLERANCE:
            for figures in marginal.finer(points):
                if np.isfinite(figures.error).all():
                    best = min(best, figures, key=self._shown_doubt)
                if self._shown_doubt(best) <= TOLERANCE:
                    break
        return best

    @property
    def sampled(self) -> bool:
        """Whether its figures come from points or draws, so that more of them would help."""
        solved = isinstance(self.marginal, Solved) and self.marginal.posterior.method != "grid"
        return solved or isinstance(self.marginal, Drawn)

    @property
    def width(self) -> float:
        """Of the interval of `v`."""
        return _width(self.figures.value)

    @cached_property
    def doubt(self) -> float:
        """The error of `v` as a share of its interval. For a dose, that is on the log scale."""
        return _largest(self.figures.error) / self.width

    @cached_property
    def shown_doubt(self) -> float:
        """The same in the user's units."""
        return self._shown_doubt(self.figures)

    @property
    def vague(self) -> bool:
        return self.doubt > TOLERANCE and self.shown_doubt > TOLERANCE

    def estimate(self, engine: str, shift: Any = 0.0, **fields: Any) -> Estimate:
        """`shift` is a further error of `v`."""
        values, error = self._shown(Figure(self.figures.value, self.figures.error + shift))
        median, low, high = values.tolist()
        fields = {"unit": self.unit, "label": self.label, **fields}
        return Estimate(self.name, median, low, high, engine=engine, error=error, **fields)

    @np.errstate(invalid="ignore")
    def _shown(self, figures: Figure) -> tuple[Floats, float]:
        values = self.shown(figures.value)
        return values, _largest(self.shown(figures.value + figures.error) - values)

    def _shown_doubt(self, figures: Figure) -> float:
        values, error = self._shown(figures)
        return error / _width(values)


def _largest(errors: Floats) -> float:
    return float(errors[np.isfinite(errors)].max(initial=0.0))


def _width(figures: Floats) -> float:
    """Infinite if an end is, since no error then matters beside it."""
    _, low, high = figures.tolist()
    return float(high - low) if high > low else np.inf
