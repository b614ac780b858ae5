"""Distributions of the number of successes in a fixed number of trials."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from credibly._types import Floats, Ints, Shape
from credibly.distributions.base import Objection, Support, extreme
from credibly.distributions.family import Family, Generator
from credibly.distributions.guards import COUNT, EXTENDED, IMPOSSIBLE, POSITIVE, PROBABILITY, Domain
from credibly.distributions.special import log_betainc, log_choose, log_rising_excess, times
from credibly.errors import ModelError
from credibly.expr import Expr, Operand, constant, ops
from credibly.expr.graph import ONE, ZERO
from credibly.expr.ranges import is_finite
from credibly.expr.structure import common_shape

# A shape of p times a concentration reaches 0 when p underflows, and must still give an answer.
_SMALLEST_SHAPE = constant(1e-300)
_SHAPE = replace(POSITIVE, may_underflow=True)
# The beta-binomial's CDF adds up a term for each possible count.
_MOST_TRIALS_SUMMED = 10_000


class Trials(Family):
    """A count from 0 to ``n``."""

    @property
    def _n(self) -> Expr:
        return self.parameters.get("n", ONE)

    @property
    def support(self) -> Support:
        return Support(ZERO, self._n, "integer")

    def objections(self, data: Floats) -> Iterator[Objection]:
        n = extreme(self._n, 1)
        if (flags := data > n).any():
            trials = np.broadcast_to(n, flags.shape)[flags][0]
            yield flags, f"That is more successes than trials (n = {trials:.15g}). Check both."
        yield from super().objections(data)


class Binomial(Trials):
    """The successes in ``n`` trials, each with probability ``p`` or log odds ``logit``.

    Examples
    --------
    >>> np.exp(Binomial(4, 0.5).log_density([0, 2])).value
    array([0.0625, 0.375 ])
    >>> Binomial(10, logit=0).moments()
    (5, 2.5)
    """

    def __init__(
        self, n: Operand, p: "Operand | None" = None, *, logit: "Operand | None" = None
    ) -> None:
        self._define(n=(n, COUNT), **self._chance(p, logit))

    def _chance(
        self, p: "Operand | None", logit: "Operand | None"
    ) -> dict[str, tuple[Operand, Domain]]:
        if p is not None and logit is None:
            return {"p": (p, PROBABILITY)}
        if logit is not None and p is None:
            return {"logit": (logit, EXTENDED)}
        found = "neither" if p is None else "both"
        raise ModelError(f"{type(self).__name__} takes one of p and logit, and was given {found}.")

    def moments(self) -> tuple[Expr, Expr]:
        p, q = self._probabilities()
        return self._n * p, self._n * p * q

    def _p(self) -> Expr:
        given = self.parameters
        return given["p"] if "p" in given else ops.expit(given["logit"])

    def _log_probabilities(self) -> tuple[Expr, Expr]:
        """Of success and of failure."""
        logit = self._logit()
        if logit is not None:
            return -ops.softplus(-logit), -ops.softplus(logit)
        return ops.log(self._p()), ops.log1p(-self._p())

    def _probabilities(self) -> tuple[Expr, Expr]:
        return self._p(), ops.exp(self._log_probabilities()[1])

    def _logit(self) -> Expr | None:
        p = self.parameters.get("p")
        if p is None:
            return self.parameters["logit"]
        return p.args[0] if p.op == "expit" else None

    def _log_density(self, x: Expr) -> Expr:
        n, logit = self._n, self._logit()
        if logit is not None and n is ONE:
            return -ops.softplus((1 - 2 * x) * logit)
        ways = ZERO if n is ONE else log_choose(n, x)
        if logit is not None and x.is_constant and n.is_constant and is_finite(logit):
            # Counting the rarer outcome needs one softplus, and its terms cannot cancel.
            rarer = (1 - 2 * (n < 2 * x)) * logit
            return ops.apply("minimum", x, n - x) * rarer - n * ops.softplus(rarer) + ways
        log_p, log_q = self._log_probabilities()
        return times(x, log_p) + times(n - x, log_q) + ways

    def _log_cdf(self, x: Expr) -> Expr:
        p, q = self._probabilities()
        return log_betainc(self._n - x, x + 1, q, p)

    def _log_sf(self, x: Expr) -> Expr:
        p, q = self._probabilities()
        return log_betainc(x + 1, self._n - x, p, q)

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Ints:
        *n, chance = values
        p = chance if "p" in self.parameters else 1 / (1 + np.exp(-chance))
        return rng.binomial(n[0].astype(np.int64) if n else 1, p, size)


class Bernoulli(Binomial):
    """One trial, 1 with probability ``p`` or log odds ``logit``, and otherwise 0.

    Examples
    --------
    >>> np.exp(Bernoulli(0.25).log_density([0, 1])).value
    array([0.75, 0.25])
    """

    def __init__(self, p: "Operand | None" = None, *, logit: "Operand | None" = None) -> None:
        self._define(**self._chance(p, logit))


class BetaBinomial(Trials):
    """The successes in ``n`` trials that share one probability, drawn from ``Beta(a, b)``.

    Examples
    --------
    >>> np.exp(BetaBinomial(4, 1, 1).log_density(3))
    0.2
    """

    def __init__(self, n: Operand, a: Operand, b: Operand) -> None:
        self._define(n=(n, COUNT), a=(a, _SHAPE), b=(b, _SHAPE))

    def moments(self) -> tuple[Expr, Expr]:
        n, a, b = self.parameters.values()
        total = a + b
        mean = n * (a / total)
        return mean, mean * (b / total) * (total + n) / (total + 1)

    def _log_density(self, x: Expr) -> Expr:
        n, *shapes = self.parameters.values()
        a, b = (ops.apply("maximum", shape, _SMALLEST_SHAPE) for shape in shapes)
        total, failures = a + b, n - x
        binomial = x * ops.log(a / total) + failures * ops.log(b / total) + log_choose(n, x)
        excess = log_rising_excess(a, x) + log_rising_excess(b, failures)
        return binomial + (excess - log_rising_excess(total, n))

    def _log_cdf(self, x: Expr) -> Expr:
        counts = self._counts(x)
        return self._log_sum(counts, counts <= x, ZERO, x)

    def _log_sf(self, x: Expr) -> Expr:
        counts = self._counts(x)
        return self._log_sum(counts, counts > x, x + 1, self._n)

    def _counts(self, x: Expr) -> Expr:
        """Every possible count, along a new first axis."""
        most = extreme(self._n, 1).max(initial=0)
        if most > _MOST_TRIALS_SUMMED:
            raise ModelError(
                f"The tails of {self} need a fixed n of at most {_MOST_TRIALS_SUMMED:,}."
            )
        padding = (1,) * len(common_shape(x.shape, self.shape))
        return constant(np.arange(most + 1).reshape(-1, *padding))

    def _log_sum(self, counts: Expr, chosen: Expr, first: Expr, last: Expr) -> Expr:
        """The log probability of the ``chosen`` counts, which run from ``first`` to ``last``."""
        terms = ops.where(chosen & (counts <= self._n), self._log_density(counts), IMPOSSIBLE)
        # A run that misses the mean has its largest term at or near an end. Any other run is too
        # probable to underflow.
        ends = ops.apply("maximum", self._log_density(first), self._log_density(last))
        mean = self.moments()[0]
        shift = ops.where((first - mean) * (last - mean) > 0, ends, ZERO)
        return ops.log(ops.exp(terms - shift).sum(0)) + shift

    def _sample(self, rng: Generator, size: Shape, *values: Floats) -> Ints:
        n, a, b = values
        return rng.binomial(n.astype(np.int64), rng.beta(a, b, size))
