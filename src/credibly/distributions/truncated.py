"""A distribution cut off at limits, and renormalised."""

from collections.abc import Iterator

import numpy as np

from credibly._types import Bools, Floats, Ints, Shape
from credibly.backends.batch import BatchFunction
from credibly.distributions.base import Distribution, Evaluator, Objection, drawn
from credibly.distributions.bounded import improper
from credibly.distributions.family import Generator
from credibly.distributions.guards import (
    IMPOSSIBLE,
    INFINITY,
    all_of,
    check_order,
    has_finite_limits,
    read_limits,
)
from credibly.distributions.special import log_ratio
from credibly.distributions.wrapper import Limited, check_part
from credibly.errors import ModelError
from credibly.expr import Expr, Operand, variable
from credibly.expr.graph import ZERO
from credibly.expr.program import schedule
from credibly.expr.traversal import inputs_of

# A round of rejection costs far less than one step of bisection, of which there are 64.
_REJECTION_ROUNDS = 30
_INFINITY_BITS = np.float64(np.inf).view(np.int64)


class Truncated(Limited):
    """``dist``, given that it lies from ``lower`` to ``upper``, ends included.

    Use it when values outside the limits never appear. If they are recorded as the limit, use
    ``Censored``. A limit may be an expression; None or an infinity is no limit.

    Examples
    --------
    >>> from credibly.distributions import Exponential
    >>> Truncated(Exponential(1), lower=100).log_sf(103)
    -3
    """

    def __init__(
        self, dist: Distribution, lower: "Operand | None" = None, upper: "Operand | None" = None
    ) -> None:
        check_part("Truncated", dist, proper=False)
        if dist.coarsened:
            raise ModelError(f"Cannot truncate {dist}. Put Truncated inside Censored or Rounded.")
        self._wrap(dist, read_limits("Truncated", lower, upper))
        low, high = self.support.lower, self.support.upper
        check_order(
            str(self), IMPOSSIBLE if low is None else low, INFINITY if high is None else high
        )
        self.proper = dist.proper or (has_finite_limits(low, high) and not _at_pole(dist, low))

    def contains(self, x: Expr) -> Expr:
        return all_of(super().contains(x), self.base.contains(x))

    def objections(self, data: Floats) -> Iterator[Objection]:
        yield from super().objections(data)
        yield from self.base.objections(data)

    def sample(self, value: Evaluator, size: Shape, rng: Generator) -> Floats:
        if not self.proper:
            raise improper(self)
        draws = np.full(size, np.nan)
        if self.base.proper:
            self._reject(draws, value, rng)
        missing = np.isnan(draws)
        if missing.any():
            unfinished = np.asarray(missing.any(axis=tuple(range(1, len(size)))))
            draws[missing] = self._invert(value, unfinished, size[1:], rng)[missing[unfinished]]
        return draws

    def _reject(self, draws: Floats, value: Evaluator, rng: Generator) -> None:
        """Fill in what ``draws`` can be had by drawing from the base."""
        lower = drawn(value, self._settings.get("lower", IMPOSSIBLE), draws.shape)
        upper = drawn(value, self._settings.get("upper", INFINITY), draws.shape)
        remembered = {x: value(x) for x in self.base.parameters.values() if not x.is_constant}
        for _ in range(_REJECTION_ROUNDS):
            proposed = self.base.sample(remembered.__getitem__, draws.shape, rng)
            np.copyto(draws, proposed, where=(lower <= proposed) & (proposed <= upper))
            if not np.isnan(draws).any():
                return

    def _invert(self, value: Evaluator, chosen: Bools, shape: Shape, rng: Generator) -> Floats:
        """Draws for the ``chosen`` draws of the parameters, by bisecting the CDF."""
        x = variable("x", shape)
        log_cdf = self.log_cdf(x)
        inputs = [node for node in inputs_of(log_cdf) if node is not x]
        outputs = BatchFunction(schedule([*inputs, x], [log_cdf]))
        count = int(chosen.sum())
        fixed = [value(node)[chosen].reshape(count, -1).T for node in inputs]
        target = -rng.standard_exponential((x.size, count))
        low, high = np.full(target.shape, -_INFINITY_BITS), np.full(target.shape, _INFINITY_BITS)
        for _ in range(64):
            middle = (low >> 1) + (high >> 1) + ((low | high) & 1)
            trial = _float_of_rank(middle)
            level = outputs(np.vstack([*fixed, trial]))[0]
            # Only overflow, far out on either side, makes the level NaN.
            reached = np.where(np.isnan(level), trial > 0, level >= target)
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        draws = _float_of_rank(high)
        level = outputs(np.vstack([*fixed, draws]))[0]
        if not (level >= target).all() or not np.isfinite(draws).all():
            raise ModelError(
                f"Cannot draw from {self}: in some draws nothing lies between the limits. "
                "Give the limits priors that keep them in order."
            )
        return draws.T.reshape(count, *shape)

    def _mass(self, lower: Expr | None, upper: Expr | None) -> Expr:
        """The base's log mass between two limits."""
        if lower is None:
            return ZERO if upper is None else self.base.log_at_most(upper)
        return self.base.log_at_least(lower) if upper is None else self.base.log_mass(lower, upper)

    def _limits(self) -> tuple[Expr | None, Expr | None]:
        if not self.proper:
            raise improper(self)
        if self.base.proper:
            return self._settings.get("lower"), self._settings.get("upper")
        return self.support.lower, self.support.upper

    def _log_density(self, x: Expr) -> Expr:
        density = self.base._log_density(x)
        return density - self._mass(*self._limits()) if self.proper else density

    def _log_cdf(self, x: Expr) -> Expr:
        lower, upper = self._limits()
        return log_ratio(self._mass(lower, x), self._mass(lower, upper))

    def _log_sf(self, x: Expr) -> Expr:
        lower, upper = self._limits()
        start = x + 1 if self.support.kind == "integer" else x
        return log_ratio(self._mass(start, upper), self._mass(lower, upper))


def _at_pole(dist: Distribution, lower: Expr | None) -> bool:
    """Whether a limit is where an improper density has infinite mass, as LogFlat has at zero."""
    if lower is None or not lower.is_constant:
        return False
    return dist._excludes_lower and bool((lower.value <= 0).any())


def _float_of_rank(rank: Ints) -> Floats:
    """Floats in the order of integers, so that 64 halvings reach any of them."""
    return np.copysign(np.abs(rank).view(np.float64), rank)
