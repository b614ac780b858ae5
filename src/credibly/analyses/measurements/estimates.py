"""Posterior marginals into rows of a result."""

from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from credibly._types import Floats
from credibly.analyses.estimate import Estimate, interval_points
from credibly.analyses.measurements.group import Group
from credibly.analyses.measurements.models import Fit
from credibly.errors import DataError

DRAWS = 20_000
"""For what no formula or line of a grid gives: the 2.5% point is then good to about 0.02 sd."""


class Quantiles(Protocol):
    def quantile(self, q: ArrayLike, /) -> Any: ...
    def error(self, q: ArrayLike, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class Draws:
    """Independent draws of one quantity."""

    values: Floats

    def quantile(self, q: ArrayLike) -> Any:
        return np.quantile(self.values, np.asarray(q, dtype=np.float64))

    def error(self, q: ArrayLike) -> Any:
        """The standard error: half the gap between the quantiles one binomial sd to each side."""
        q = np.asarray(q, dtype=np.float64)
        reach = np.sqrt(q * (1 - q) / len(self.values))
        low, high = self.quantile(np.clip([q - reach, q + reach], 0, 1))
        return (high - low) / 2


def summarise(quantity: str, law: Quantiles, level: float, engine: str, **fields: Any) -> Estimate:
    """The median and interval, all found in one pass."""
    points = interval_points(level)
    median, low, high = law.quantile(points).tolist()
    error = float(np.max(law.error(points)))
    return Estimate(quantity, median, low, high, engine=engine, error=error, **fields)


@np.errstate(over="ignore")
def exponential(estimate: Estimate, **fields: Any) -> Estimate:
    """The estimate of a quantity, from that of its logarithm."""
    median, low, high = np.exp([estimate.median, estimate.low, estimate.high]).tolist()
    if not 0 < low <= high < np.inf:
        raise DataError(
            "The values are too few and too far apart for an interval on the log scale. "
            "Give more values, or a lower --level."
        )
    error = high * float(np.expm1(estimate.error))
    return replace(estimate, median=median, low=low, high=high, error=error, **fields)


def location_rows(group: Group, fit: Fit, level: float, label: str | None = None) -> list[Estimate]:
    """The mean or the robust location; for logarithms, first in the recorded unit."""
    sample, normal = group.sample, fit.nu is None
    row = summarise(
        "mean" if normal else "robust_location",
        fit.location_marginal,
        level,
        fit.posterior.method,
        unit=sample.unit,
        group=label,
    )
    if not sample.log:
        return [row]
    name = "geometric_mean" if normal else "robust_geometric_mean"
    recorded = exponential(row, quantity=name, unit=sample.column.unit)
    return [recorded, replace(row, label=f"{row.name} of logs")]


def scale_row(group: Group, fit: Fit, level: float, label: str | None = None) -> Estimate:
    """The sd or the robust scale."""
    sample, name = group.sample, "sd" if fit.nu is None else "robust_scale"
    logged = summarise(name, fit.log_scale_marginal, level, fit.posterior.method, group=label)
    shown = f"{logged.name} of logs" if sample.log else None
    return exponential(logged, unit=sample.unit, label=shown)


def next_row(group: Group, level: float) -> Estimate:
    """The next value under the normal model, in the recorded unit."""
    fit, unit = group.normal, group.sample.column.unit
    law = fit.posterior.predict(fit.law)
    row = summarise("next", law, level, fit.posterior.method, unit=unit, label="next value")
    return exponential(row) if group.sample.log else row
