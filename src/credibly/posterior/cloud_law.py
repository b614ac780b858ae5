"""The law of a quantity from its values at weighted points."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from credibly._types import Bools, Floats
from credibly.errors import ModelError
from credibly.posterior.cloud import Chains, Cloud
from credibly.posterior.law import Figure, Law
from credibly.posterior.moments import Tails, outlying, tail_dominated

NEGLIGIBLE_MASS = 1e-9
"""A quantity may be undefined on this much of the posterior, as by overflow in the far tail."""
# A quantile's error needs the CDF's slope, taken over this share of the nearer tail.
_SLOPE_WINDOW = 0.1


class CloudLaw(Law):
    """``values`` has a row for each element and a column for each of the cloud's points.

    ``tail_power`` gives each element's lowest order of moment that does not exist. It is costly,
    and is asked only if the points suggest a heavy tail.
    """

    smooth = False

    def __init__(
        self,
        values: Floats,
        cloud: Cloud,
        name: str,
        discrete: bool = False,
        tails: Tails = "unknown",
        tail_power: Callable[[], Floats] | None = None,
    ) -> None:
        self._tails, self._tail_power = tails, tail_power
        self.cloud = cloud
        self.discrete = discrete
        self._infinite = np.zeros(len(values), bool)
        self.values = self._finite = values = np.ascontiguousarray(values)
        usable = np.isfinite(values)
        if not usable.all():
            undefined = (np.isnan(values) @ cloud.weights).max()
            if undefined > NEGLIGIBLE_MASS:
                raise ModelError(
                    f"{name} is undefined with probability {undefined:.2g}. "
                    "Restrict the posterior to where it is defined, with post.given(...)."
                )
            self._infinite = ~usable @ cloud.weights > NEGLIGIBLE_MASS
            typical = np.nan_to_num(values[:, [int(np.argmax(cloud.weights))]], posinf=0, neginf=0)
            self._finite = np.where(usable, values, typical)
            self.values = np.where(np.isnan(values), typical, values)

    def _dominated(self, sizes: Floats) -> Bools:
        return tail_dominated(sizes, self.cloud.weights, self._tails)

    @cached_property
    @np.errstate(over="ignore", invalid="ignore")
    def _moments(self) -> tuple[Figure, Floats]:
        mean, error = self.cloud.average(self._finite)
        distance = np.abs(self._finite - mean[:, None])
        distance[:, self.cloud.weights == 0] = 0.0
        squares = distance * distance
        variance = squares @ self.cloud.weights
        no_sd = self._infinite | ~np.isfinite(variance) | self._dominated(squares)
        no_mean = self._infinite | (no_sd & self._dominated(distance)) if no_sd.any() else no_sd
        if self._tail_power and self._tails == "unknown" and outlying(squares, self.cloud.weights):
            power = self._tail_power()
            no_mean, no_sd = no_mean | (power <= 1), no_sd | (power <= 2)
        mean[no_mean] = error[no_mean] = variance[no_sd] = np.nan
        return Figure(mean, error), np.sqrt(variance)

    def mean(self) -> Figure:
        return self._moments[0]

    def std(self) -> Floats:
        return self._moments[1]

    @cached_property
    def _equal_weights(self) -> bool:
        return bool(self.cloud.weights.min() == self.cloud.weights.max())

    @cached_property
    def _sorted(self) -> tuple[Floats, Floats]:
        """Sorted values, and the probability that each stands at."""
        if self._equal_weights:
            levels = np.linspace(0, 1, self.values.shape[1])
            return np.sort(self.values), np.broadcast_to(levels, self.values.shape)
        kept = self.cloud.weights > 0
        values = self.values if kept.all() else self.values[:, kept]
        order = np.argsort(values)
        weights = self.cloud.weights[kept][order]
        return np.take_along_axis(values, order, 1), weights.cumsum(axis=1) - weights / 2

    def _quantile(self, q: Floats) -> Floats:
        """Quantiles at probabilities shaped (m, k), or (m, 1) if all elements share them."""
        q = np.broadcast_to(q, (len(q), len(self.values)))
        columns = zip(q.T, *self._sorted, strict=True)
        return np.array([np.interp(p, levels, values) for p, values, levels in columns]).T

    def quantile_values(self, q: Floats) -> Floats:
        value = self._quantile(q[:, None])
        return np.round(value) if self.discrete else value

    @np.errstate(invalid="ignore")
    def quantile(self, q: Floats) -> Figure:
        value = self.quantile_values(q)
        noise = self.cloud.noise
        if isinstance(noise, Chains) and self._equal_weights:
            from credibly.posterior.convergence import mcse_quantile

            draws = noise.by_chain(self.values)
            return Figure(value, np.array([mcse_quantile(draws, float(p)) for p in q]))
        nearer = np.minimum(q, 1 - q)[:, None]
        doubt = self.tail(value, upper=False).error
        window = np.fmax(doubt, _SLOPE_WINDOW * nearer)
        rise = self._quantile(q[:, None] + window) - self._quantile(q[:, None] - window)
        return Figure(value, np.where(doubt == 0, 0.0, rise * doubt / (2 * window)))

    def tail(self, x: Floats, upper: bool) -> Figure:
        weights = self.cloud.weights
        value, error = np.empty((2, *x.shape))
        for row, limits in enumerate(x[:, :, None]):
            inside = (self.values > limits if upper else self.values <= limits) * weights
            value[row] = inside.sum(axis=1)
            inside -= value[row, :, None] * weights
            error[row] = self.cloud.noise.error(inside)
            if self.cloud.grain:
                error[row] += self.cloud.grain * np.abs(inside).max(axis=1)
        return Figure(np.minimum(value, 1.0), error + self.cloud.resolution)
