"""Maps from unconstrained coordinates to a parameter's own scale."""

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from credibly._types import Floats, Shape
from credibly.distributions import (
    Cauchy,
    Distribution,
    GaussianRandomWalk,
    Laplace,
    LogNormal,
    Normal,
    StudentT,
)
from credibly.expr import Expr, constant, ops
from credibly.expr.graph import ONE, ZERO
from credibly.expr.structure import broadcast, cumsum, join


class Transform:
    """The identity, and the interface of the other maps."""

    def free_shape(self, shape: Shape) -> Shape:
        return shape

    def constrain(self, free: Expr) -> tuple[Expr, Expr]:
        """The parameter, and the log of the map's Jacobian determinant."""
        return free, ZERO

    def unconstrain(self, value: Expr) -> Expr:
        return value


@dataclass(frozen=True, eq=False)
class Bounded(Transform):
    """An increasing map onto a half-line (exponential) or an interval (logistic)."""

    lower: Expr | None
    upper: Expr | None

    def constrain(self, free: Expr) -> tuple[Expr, Expr]:
        if self.lower is not None and self.upper is not None:
            width = self.upper - self.lower
            slope = ops.log(width) - ops.softplus(free) - ops.softplus(-free)
            return self.lower + width * ops.expit(free), slope.sum()
        if self.lower is not None:
            return self.lower + ops.exp(free), free.sum()
        if self.upper is not None:
            return self.upper - ops.exp(-free), -free.sum()
        return free, ZERO

    def unconstrain(self, value: Expr) -> Expr:
        above = ZERO if self.lower is None else ops.log(value - self.lower)
        below = ZERO if self.upper is None else ops.log(self.upper - value)
        return value if self.lower is None and self.upper is None else above - below


@dataclass(frozen=True, eq=False)
class Ordered(Transform):
    """A first value and the logs of the gaps that follow, then any limits."""

    limits: Bounded

    def constrain(self, free: Expr) -> tuple[Expr, Expr]:
        rising = cumsum(join(np.concatenate, [free[:1], ops.exp(free[1:])]))
        value, log_jacobian = self.limits.constrain(rising)
        return value, log_jacobian + free[1:].sum()

    def unconstrain(self, value: Expr) -> Expr:
        rising = self.limits.unconstrain(value)
        return join(np.concatenate, [rising[:1], ops.log(rising[1:] - rising[:-1])])


class Simplex(Transform):
    """The log of each share over the last share."""

    def free_shape(self, shape: Shape) -> Shape:
        return (*shape[:-1], shape[-1] - 1)

    def constrain(self, free: Expr) -> tuple[Expr, Expr]:
        ratios = join(np.concatenate, [free, constant(np.zeros((*free.shape[:-1], 1)))], axis=-1)
        log_shares = ratios - ops.log(ops.exp(ratios).sum(-1, keepdims=True))
        return ops.exp(log_shares), log_shares.sum()

    def unconstrain(self, value: Expr) -> Expr:
        return ops.log(value[..., :-1] / value[..., -1:])


@dataclass(frozen=True, eq=False)
class Stretched(Transform):
    """One number, in units that depend on other parameters."""

    centre: Expr
    unit: Expr

    def constrain(self, free: Expr) -> tuple[Expr, Expr]:
        return self.centre + self.unit * free, ops.log(self.unit)

    def unconstrain(self, value: Expr) -> Expr:
        return (value - self.centre) / self.unit


@dataclass(frozen=True, eq=False)
class Pull:
    """What the rest of a model says of each effect: a parabola's slope and curvature at a place."""

    place: Floats
    slope: Floats
    curvature: Floats


@dataclass(frozen=True, eq=False)
class NonCentred(Transform):
    """Standardised coordinates, whose spread does not shrink with ``scale``.

    With a ``pull`` they are standardised by the prior and the pull together. Each effect is then
    non-centred while the scale is small beside its noise, and centred while it is large.
    """

    location: Expr
    scale: Expr
    standard: Distribution
    """The coordinates' own prior."""
    kind: Literal["plain", "log", "walk", "standard"]
    """Whether they standardise the values, their logarithms or the steps between them, or the
    parameter is already standard, and the model itself applies the location and scale."""
    pull: Pull | None = None

    @classmethod
    def of(cls, prior: Distribution) -> "NonCentred | None":
        """None unless the prior has a location and an unknown scale."""
        kinds: dict[type, Literal["log", "walk"]] = {LogNormal: "log", GaussianRandomWalk: "walk"}
        known = prior.parameters
        if type(prior) not in (Normal, StudentT, Cauchy, Laplace, *kinds):
            return None
        scale = known["b" if type(prior) is Laplace else "sigma"]
        if scale.is_constant:
            return None
        standard: Distribution = Normal(0, 1)
        if isinstance(prior, Cauchy | Laplace):
            standard = type(prior)(0, 1)
        elif type(prior) is StudentT:
            standard = StudentT(known["nu"], 0, 1)
        return cls(known.get("mu", ZERO), scale, standard, kinds.get(type(prior), "plain"))

    @cached_property
    def _conditional(self) -> tuple[Expr, Expr]:
        """The mean and sd of the standardised effects, given their location and scale."""
        if self.pull is None:
            return ZERO, ONE
        place, slope, curvature = map(constant, astuple(self.pull))
        variance = 1 / (1 + self.scale * self.scale * curvature)
        mean = variance * self.scale * (slope + curvature * (place - self.location))
        return mean, ops.sqrt(variance)

    def for_location(self, pull: Pull) -> Stretched:
        """Coordinates for the effects' common location, which widens with their scale too."""
        each = constant(self.pull.curvature if self.pull else 0.0) * self._conditional[1] ** 2
        return Stretched(constant(pull.place), 1 / ops.sqrt(each.sum() + pull.curvature))

    def log_prior(self, free: Expr) -> Expr:
        """The log density of the coordinates."""
        mean, sd = self._conditional
        return (self.standard.log_density(mean + sd * free, in_support=True) + ops.log(sd)).sum()

    def constrain(self, free: Expr) -> tuple[Expr, Expr]:
        mean, sd = self._conditional
        if self.kind == "standard":
            return mean + sd * free, broadcast(ops.log(sd), free.shape).sum()
        steps = self.scale * (mean + sd * free)
        value = steps.cumsum(-1) if self.kind == "walk" else self.location + steps
        log_jacobian = broadcast(ops.log(self.scale * sd), free.shape).sum()
        if self.kind == "log":
            return ops.exp(value), log_jacobian + value.sum()
        return value, log_jacobian

    def unconstrain(self, value: Expr) -> Expr:
        if self.kind == "walk":
            steps = [value[..., :1], value[..., 1:] - value[..., :-1]]
            return join(np.concatenate, steps, axis=-1) / self.scale
        mean, sd = self._conditional
        if self.kind == "standard":
            return (value - mean) / sd
        plain = ops.log(value) if self.kind == "log" else value
        return ((plain - self.location) / self.scale - mean) / sd
