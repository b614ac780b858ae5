"""The law of a monotone function of a quantity that has a closed form."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from credibly._types import Bools, Floats
from credibly.engines.exact.blocks import EPSILON
from credibly.engines.exact.forms import require
from credibly.engines.exact.laws import ClosedLaw, special
from credibly.engines.exact.quadrature import NormalRule
from credibly.expr import Expr
from credibly.expr.primitives import ELEMENTWISE
from credibly.posterior.law import Figure

# A quantile function is so smooth in the normal score that twice this step is already good.
_MOMENT_STEP = 0.1


class Step(NamedTuple):
    """A function that is strictly monotone from ``floor`` upwards."""

    op: str
    forward: Callable[[Floats], Any]
    inverse: Callable[[Floats], Any]
    rising: Any = True
    floor: float = -np.inf


_UNARY = {
    step.op: step
    for step in (
        Step("linear", np.negative, np.negative, rising=False),
        Step("exp", np.exp, np.log),
        Step("expm1", np.expm1, np.log1p),
        Step("log", np.log, np.exp, floor=0.0),
        Step("log1p", np.log1p, np.expm1, floor=-1.0),
        Step("sqrt", np.sqrt, np.square, floor=0.0),
        Step("expit", ELEMENTWISE["expit"], lambda y: np.log(y) - np.log1p(-y)),
        Step("softplus", ELEMENTWISE["softplus"], lambda y: y + np.log(-np.expm1(-y))),
    )
}


def last_step(node: Expr) -> tuple[Step, Expr]:
    """The outermost function in ``node``, and what it is applied to."""
    if len(node.args) == 1:
        name = "linear" if node.op == "neg" else node.op
        require(name in _UNARY)
        return _UNARY[name], node.args[0]
    require(node.op in ("add", "sub", "mul", "div", "pow"))
    left, right = node.args
    require(left.is_constant or right.is_constant)
    inner, c = (right, left.value.ravel()) if left.is_constant else (left, right.value.ravel())
    require(np.isfinite(c))
    if node.op == "sub" and left.is_constant:
        return Step("linear", lambda x: c - x, lambda y: c - y, rising=False), inner
    if node.op in ("add", "sub"):
        shift = c if node.op == "add" else -c
        return Step("linear", lambda x: x + shift, lambda y: y - shift), inner
    require(c != 0)
    if node.op == "pow":
        require(right.is_constant)
        return Step("pow", lambda x: x**c, lambda y: y ** (1 / c), c > 0, 0.0), inner
    if node.op == "div" and left.is_constant:
        return Step("over", lambda x: c / np.abs(x), lambda y: np.abs(c / y), c < 0, 0.0), inner
    factor = c if node.op == "mul" else 1 / c
    return Step("linear", lambda x: x * factor, lambda y: y / factor, c > 0), inner


@dataclass
class MonotoneLaw(ClosedLaw):
    inner: ClosedLaw
    step: Step

    def __post_init__(self) -> None:
        require(self.inner.limits()[0] >= self.step.floor)

    def point(self, p: Floats, upper: Bools) -> Floats:
        return np.asarray(self.step.forward(self.inner.point(p, upper == self.step.rising)))

    def beyond(self, x: Floats, upper: Bools) -> Floats:
        low, high = self.limits()
        inside = self.inner.beyond(self.step.inverse(x), upper == self.step.rising)
        return np.where(x <= low, upper, np.where(x >= high, ~upper, inside))

    def slack(self, x: Floats) -> Floats:
        before = self.step.inverse(x)
        moved = self.step.forward(before + self.inner.slack(before)) - self.step.forward(before)
        return np.asarray(np.abs(moved) + 4 * EPSILON * np.abs(x))

    @np.errstate(all="ignore")
    def limits(self) -> tuple[Floats, Floats]:
        ends = [self.step.forward(end) for end in self.inner.limits()]
        return np.minimum(*ends), np.maximum(*ends)

    def heavy(self) -> Bools:
        if self.step.op in ("log", "log1p"):
            return self._inner_explosive
        return self.inner.heavy() | (self.step.op in ("exp", "expm1", "over"))

    @property
    def _inner_explosive(self) -> Bools:
        if isinstance(self.inner, MonotoneLaw):
            return self.inner.explosive
        return np.zeros_like(self.inner.heavy())

    @cached_property
    def explosive(self) -> Bools:
        """Whether this is the exponential of a heavy tail, which has no moment of any order."""
        unbounded = np.isinf(self.limits()).any(axis=0)
        if self.step.op in ("exp", "expm1"):
            return np.asarray(unbounded & self.inner.heavy())
        return np.asarray(unbounded & self._inner_explosive & (self.step.op[:3] != "log"))

    @cached_property
    @np.errstate(all="ignore")
    def _moments(self) -> tuple[Figure, Floats]:
        if self.step.op == "linear":
            (mean, error), std = self.inner.mean(), self.inner.std()
            value = self.step.forward(mean)
            # The gain is read off a step so long that the shift cannot blur it.
            long = 2.0**500
            gain = np.abs(self.step.forward(np.full(len(std), long))) / long
            return Figure(value, gain * error + EPSILON * np.abs(value)), gain * std
        rule = NormalRule(1, _MOMENT_STEP)
        scores = rule.scores.T
        values = self.point(special().ndtr(-np.abs(scores)), scores > 0).T
        (mean, error), std = rule.moments(values, np.zeros(1))
        exists = np.where(self.explosive, np.nan, 1.0)
        error += rule.weights @ np.nan_to_num(self.slack(values.T), posinf=0.0)
        return Figure(mean * exists, error * exists), std * exists

    def mean(self) -> Figure:
        return self._moments[0]

    def std(self) -> Floats:
        return self._moments[1]
