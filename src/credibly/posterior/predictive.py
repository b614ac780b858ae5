"""The law of a new observation: its CDF, averaged over the posterior."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from credibly._types import Floats
from credibly.backends.choice import Function
from credibly.distributions.base import Distribution
from credibly.errors import ModelError
from credibly.expr import Expr, constant, ops, variable
from credibly.expr.program import schedule
from credibly.expr.structure import broadcast
from credibly.model import Definition
from credibly.posterior.cloud import Cloud, Unstated
from credibly.posterior.cloud_law import NEGLIGIBLE_MASS
from credibly.posterior.law import Figure, Law
from credibly.posterior.roots import invert_cdf

_PILOT_DRAWS = 512  # enough to bracket a quantile
_TIE = 1e-5  # where the CDF is this close to q, either whole number is a right answer
_SHAPE_POINTS = 16_000
_SLOPE_STEP = 0.01  # of the spread


class PredictiveLaw(Law):
    """Averaging CDFs adds no simulation noise, and reaches far into the tails.

    ``law_of`` gives the law of an expression, and ``simulated`` that of simulated observations,
    for the moments of a distribution that has no formula for them.
    """

    def __init__(
        self,
        definition: Definition,
        distribution: Distribution,
        cloud: Cloud,
        law_of: Callable[[Expr], Law],
        simulated: Callable[[], Law],
    ) -> None:
        self._definition = definition
        self._distribution = distribution
        self._cloud = cloud
        self._law_of = law_of
        self._simulated = simulated
        self._functions: dict[bool, Function] = {}
        self.discrete = distribution.support.kind == "integer"

    @cached_property
    def _moments(self) -> list[Law] | None:
        moments = self._distribution.moments()
        return None if moments is None else [self._law_of_moment(moment) for moment in moments]

    def _law_of_moment(self, moment: Expr) -> Law:
        shape = self._distribution.shape
        try:
            return self._law_of(broadcast(moment, shape))
        except ModelError:  # undefined on part of the posterior, so there is no such moment
            return self._law_of(
                broadcast(ops.where(moment == moment, moment, constant(np.inf)), shape)
            )

    def mean(self) -> Figure:
        return (self._simulated() if self._moments is None else self._moments[0]).mean()

    def std(self) -> Floats:
        if self._moments is None:
            return self._simulated().std()
        mean, variance = self._moments
        return np.asarray(np.sqrt(variance.mean().value + mean.std() ** 2))

    def settled(self) -> Law:
        """Hundreds of CDFs at each point are dear, so a large cloud is thinned."""
        if len(self._cloud.weights) <= _SHAPE_POINTS:
            return self
        points = self._cloud.resample(_SHAPE_POINTS // 2, np.random.default_rng(0))
        thinned = Cloud.of_draws(points, Unstated())
        return PredictiveLaw(
            self._definition, self._distribution, thinned, self._law_of, self._simulated
        )

    def _log_tail(self, upper: bool) -> Function:
        if upper not in self._functions:
            x = variable("x", self._distribution.shape)
            log_tail = self._distribution.log_sf(x) if upper else self._distribution.log_cdf(x)
            self._functions[upper] = Function(schedule([*self._definition.nodes, x], [log_tail]))
        return self._functions[upper]

    def tail(self, x: Floats, upper: bool) -> Figure:
        points, weights = self._cloud.points, self._cloud.weights
        extended = np.concatenate([points, np.empty((x.shape[1], points.shape[1]))])
        value, error = np.empty((2, *x.shape))
        for row, limits in enumerate(x):
            extended[len(points) :] = limits[:, None]
            chances = np.exp(self._log_tail(upper)(extended)[0])
            undefined = np.isnan(chances)
            if undefined.any():
                if (undefined @ weights).max() > NEGLIGIBLE_MASS:
                    raise ModelError(
                        f"The parameters of {self._distribution} are out of range on part of the "
                        "posterior. Restrict it with post.given(...)."
                    )
                chances[undefined] = 0.0
            value[row], error[row] = self._cloud.average(chances)
        return Figure(np.clip(value, 0.0, 1.0), error)

    @cached_property
    def _pilot(self) -> Floats:
        rng = np.random.default_rng(0)
        points = self._cloud.resample(_PILOT_DRAWS, rng)
        draws = self._definition.simulate(self._distribution, self._distribution.shape, points, rng)
        return draws.reshape(_PILOT_DRAWS, -1)

    @cached_property
    def spread(self) -> Floats:
        low, high = np.quantile(self._pilot, [0.16, 0.84], axis=0)
        fallback = np.maximum(self._pilot.std(axis=0), 1e-9)
        return np.asarray(np.where(high > low, (high - low) / 2, fallback))

    def quantile(self, q: Floats) -> Figure:
        def cdf(x: Floats) -> Floats:
            return self.tail(x, upper=False).value

        guess = np.quantile(self._pilot, q, axis=0)
        value = invert_cdf(cdf, q[:, None], guess, self.spread / 3, self.discrete)
        if self.discrete:
            # The neighbouring whole number is possible if the CDF's step is within its error of q.
            sides = (self.tail(x, upper=False) for x in (value - 1, value))
            close = [np.abs(p - q[:, None]) + _TIE < 2 * error for p, error in sides]
            return Figure(value, np.logical_or(*close).astype(np.float64))
        step = _SLOPE_STEP * self.spread
        below, above = (self.tail(value + side * step, upper=False) for side in (-1, 1))
        slope = np.maximum(above.value - below.value, np.finfo(float).tiny) / (2 * step)
        # Within a step of a jump in the CDF, the quantile is the jump.
        doubt = np.maximum(below.error, above.error)
        return Figure(value, doubt / slope + 1e-6 * self.spread)
