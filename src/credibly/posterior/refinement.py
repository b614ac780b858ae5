"""Holding an engine to its promised accuracy: ask for a finer law until the error is small."""

import threading
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import count

import numpy as np

from credibly._types import Bools, Floats
from credibly.errors import ConvergenceError
from credibly.posterior.law import Figure, Law

# The promise, in units of the spread: for means, and quantiles from 2.5% to 97.5%.
CENTRAL_TOLERANCE = 0.01
_OUTER_TOLERANCE = 0.1
# A probability is within the first, and within the second times itself down to the third.
PROBABILITY_TOLERANCE = 1e-3
_RELATIVE_TOLERANCE = 0.1
SMALLEST_TAIL = 1e-6
# Between two modes a quantile is ill-defined. It is enough that its probability is this close.
_GAP_TOLERANCE = 1e-5


class Refined(Law):
    """Each figure from the first of ``laws`` that is accurate enough.

    Every request starts from the first law again, so an answer never depends on earlier ones.
    """

    def __init__(self, laws: Iterator[Law], name: str) -> None:
        self._pending = laws
        self._built: list[Law] = []
        self._lock = threading.RLock()
        self._name = name
        first = next(self._laws(), None)
        self.discrete = first is not None and first.discrete

    def _laws(self) -> Iterator[Law]:
        for level in count():
            with self._lock:
                if level == len(self._built):
                    law = next(self._pending, None)
                    if law is None:
                        return
                    self._built.append(law)
            yield self._built[level]

    def _refine(
        self, what: str, ask: Callable[[Law], Figure], accept: Callable[[Law, Figure], Bools]
    ) -> tuple[Law, Figure]:
        found = (
            "too little of the posterior meets the condition. Check the condition, or build it "
            "into the priors with cb.Truncated"
        )
        for law in self._laws():
            figure = ask(law)
            passed = accept(law, figure)
            if passed.all():
                return law, figure
            value, error = (array[~passed][0] for array in figure)
            found = (
                f"the best figure is {value:.6g}, with an error of up to {error:.2g}. Work from "
                "post.draws(n) instead, or ask about a smoother or less extreme quantity"
            )
        raise ConvergenceError(
            f"Cannot give {what} of {self._name} to the promised accuracy: {found}."
        )

    @cached_property
    def _moments(self) -> tuple[Law, Figure]:
        def accept(law: Law, figure: Figure) -> Bools:
            return ~np.isfinite(law.std()) | _within(figure, CENTRAL_TOLERANCE * law.std())

        law, mean = self._refine("the mean", lambda law: law.mean(), accept)
        heavy = np.isfinite(mean.value) & ~np.isfinite(law.std())
        if heavy.any():  # with no variance, more points would barely help
            vague = heavy & ~_within(mean, _OUTER_TOLERANCE * law.spread)
            mean = Figure(*(np.where(vague, np.nan, array) for array in mean))
        return law, mean

    def mean(self) -> Figure:
        return self._moments[1]

    def std(self) -> Floats:
        return self._moments[0].std()

    def quantile(self, q: Floats) -> Figure:
        nearer = np.minimum(q, 1 - q)[:, None]
        share = np.where(nearer > 0.0249, CENTRAL_TOLERANCE, _OUTER_TOLERANCE)

        def accept(law: Law, figure: Figure) -> Bools:
            passed = _within(figure, share * law.spread)
            if passed.all():
                return passed
            # Far out in a heavy tail, the spread that matters is the distance from the centre.
            distance = np.abs(figure.value - law.quantile(np.array([0.5])).value)
            passed |= _within(figure, share * distance / 2) | np.isinf(figure.value)
            tail = law.tail(figure.value, upper=False)
            miss = np.abs(tail.value - q[:, None]) + tail.error
            return passed | (miss <= 2 * _GAP_TOLERANCE * nearer)

        with np.errstate(invalid="ignore"):
            return self._refine("a quantile", lambda law: law.quantile(q), accept)[1]

    def tail(self, x: Floats, upper: bool) -> Figure:
        def accept(law: Law, figure: Figure) -> Bools:
            nearer = np.minimum(figure.value, 1 - figure.value)
            relative = figure.error <= _RELATIVE_TOLERANCE * nearer
            beyond = nearer + figure.error < SMALLEST_TAIL
            return (figure.error <= PROBABILITY_TOLERANCE) & (relative | beyond)

        return self._refine("a probability", lambda law: law.tail(x, upper), accept)[1]

    def settled(self) -> Law:
        return self._settled

    @cached_property
    def _settled(self) -> Law:
        def accept(law: Law, figure: Figure) -> Bools:
            return np.asarray(figure.error <= PROBABILITY_TOLERANCE)

        found = self._refine("the shape", lambda law: law.tail(law.landmarks(), False), accept)
        return found[0].settled()


def _within(figure: Figure, tolerance: Floats) -> Bools:
    return np.asarray(figure.error <= tolerance + 64 * np.spacing(np.abs(figure.value)))
