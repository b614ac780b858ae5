"""The posterior of one quantity, taken to the user's units."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from credibly._types import Floats
from credibly.analyses.estimate import Estimate, interval_points
from credibly.expr import Expr
from credibly.posterior.posterior import Posterior
from credibly.posterior.solution import Question

DRAWS = 2**18
"""Independent draws that put the standard error of a 2.5% point at 0.005 sd."""
# Standard errors in the stated error of a figure from draws, so that it serves as a bound.
_BOUND = 3.0


def average(posterior: Posterior, bounded: Expr) -> tuple[Floats, Floats]:
    """The mean of each element of an expression between 0 and 1, on the first nodes."""
    cloud = next(posterior.solution.smooth_clouds(Question(bounded)))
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
    effective: float = DRAWS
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
        doubt = _BOUND * np.sqrt(q * (1 - q) / self.effective)
        return (self.quantile(q + doubt) - self.quantile(q - doubt)) / 2 + self.inherited

    def cdf(self, x: float) -> float:
        return float(np.searchsorted(self._sorted, x, side="right") / len(self.values))


@dataclass(frozen=True, eq=False)
class Quantity:
    """A quantity that is `shown(v)`, a rising function of a `v` whose posterior is `marginal`."""

    name: str
    marginal: Scalar
    shown: Callable[[Any], Any] = np.asarray
    unit: str | None = None
    label: str | None = None

    def quantile(self, q: float) -> float:
        return float(self.shown(self.marginal.quantile(q)))

    @np.errstate(invalid="ignore")
    def estimate(self, level: float, engine: str, **fields: Any) -> Estimate:
        points = np.array(interval_points(level))
        inner = self.marginal.quantile(points)
        values = self.shown(inner)
        errors = self.shown(inner + self.marginal.error(points)) - values
        median, low, high = values.tolist()
        error = float(errors[np.isfinite(errors)].max(initial=0.0))
        fields = {"unit": self.unit, "label": self.label, **fields}
        return Estimate(self.name, median, low, high, engine=engine, error=error, **fields)
