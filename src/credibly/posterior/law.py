"""The posterior distribution of one quantity, with the numerical error of each figure."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from credibly._types import Floats

LANDMARKS = np.array([0.025, 0.2, 0.5, 0.8, 0.975])


class Figure(NamedTuple):
    value: Floats
    error: Floats


class Law(ABC):
    """The distribution of each of the k elements of a quantity, which are always flat."""

    smooth = True
    """Whether the CDF may be differenced as it stands, without smoothing."""
    discrete = False

    @abstractmethod
    def mean(self) -> Figure:
        """Shaped (k,). Not finite where there is no mean, or the far tail dominates it."""

    @abstractmethod
    def std(self) -> Floats:
        """Shaped (k,), and not finite under the same conditions."""

    @abstractmethod
    def quantile(self, q: Floats) -> Figure:
        """For m probabilities strictly between 0 and 1, shaped (m, k)."""

    @abstractmethod
    def tail(self, x: Floats, upper: bool) -> Figure:
        """P(X > x) if ``upper``, otherwise P(X <= x). Both ``x`` and the result are (m, k)."""

    @cached_property
    def spread(self) -> Floats:
        """A rough sd that exists for any distribution: half the central 68% interval."""
        low, high = self.quantile_values(np.array([0.16, 0.84]))
        return np.asarray((high - low) / 2)

    def landmarks(self) -> Floats:
        """A few places across the bulk, roughly at the quantiles ``LANDMARKS``."""
        return self.quantile_values(LANDMARKS)

    def settled(self) -> "Law":
        """A law that is good in the bulk and refines no further, for work on the whole shape."""
        return self

    def quantile_values(self, q: Floats) -> Floats:
        """``quantile`` without the errors, which may cost more than the values."""
        return self.quantile(q).value


@dataclass
class Stacked(Law):
    """Several laws' elements, side by side."""

    parts: Sequence[Law]
    """Of one element each."""

    def mean(self) -> Figure:
        return side_by_side([part.mean() for part in self.parts])

    def std(self) -> Floats:
        return np.concatenate([part.std() for part in self.parts])

    def quantile(self, q: Floats) -> Figure:
        return side_by_side([part.quantile(q) for part in self.parts])

    def tail(self, x: Floats, upper: bool) -> Figure:
        return side_by_side([part.tail(x[:, [i]], upper) for i, part in enumerate(self.parts)])

    @cached_property
    def spread(self) -> Floats:
        return np.concatenate([part.spread for part in self.parts])


def side_by_side(figures: list[Figure]) -> Figure:
    if len(figures) == 1:
        return figures[0]
    return Figure(*(np.concatenate(arrays, axis=-1) for arrays in zip(*figures, strict=True)))


@dataclass
class Event(Law):
    """Whether a margin is above zero (if ``upper``) or not: 1 or 0."""

    margin: Law
    size: int
    upper: bool
    discrete = True

    @cached_property
    def _probability(self) -> Figure:
        value, error = self.margin.tail(np.zeros((1, self.size)), self.upper)
        return Figure(value[0], error[0])

    def mean(self) -> Figure:
        return self._probability

    def std(self) -> Floats:
        return np.sqrt(self._probability.value * (1 - self._probability.value))

    def quantile(self, q: Floats) -> Figure:
        value = (q[:, None] > 1 - self._probability.value).astype(np.float64)
        return Figure(value, np.zeros_like(value))

    def tail(self, x: Floats, upper: bool) -> Figure:
        probability, error = self._probability
        between = (x >= 0) & (x < 1)
        above = np.where(between, probability, x < 0)
        return Figure(above if upper else 1 - above, between * error)
