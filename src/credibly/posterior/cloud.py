"""Weighted points that stand for a posterior, and how far an average over them may be off."""

from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from credibly._types import Floats


class Noise(Protocol):
    """The numerical error of a weighted average."""

    def error(self, influence: Floats) -> Floats:
        """One error for each row of ``influence``, which is weight times (value - average)."""


@dataclass(frozen=True)
class Replicates:
    """The points are ``blocks`` independent runs of equal length, one after another."""

    blocks: int
    multiple: float = 1.0
    """Standard errors to state: 1, or ``BOUND`` where the engine promises a bound."""

    def error(self, influence: Floats) -> Floats:
        sums = influence.reshape(len(influence), self.blocks, -1).sum(axis=2)
        variance = (sums * sums).sum(axis=1) * self.blocks / (self.blocks - 1)
        return np.asarray(self.multiple * np.sqrt(variance))


# With 16 runs, the real error passes this many estimated standard errors once in 6,000 times.
BOUND = 5.0


@dataclass(frozen=True)
class Chains:
    """The points are ``chains`` Markov chains of equal length, one after another."""

    chains: int

    def by_chain(self, values: Floats) -> Floats:
        """Rows of values as an array shaped (chain, draw, row)."""
        return values.T.reshape(self.chains, -1, len(values))

    def error(self, influence: Floats) -> Floats:
        from credibly.posterior.convergence import mcse_mean

        size = np.abs(influence).max(axis=1, keepdims=True)
        # Rescaled, since the effective sample size takes tiny numbers for a constant.
        error = mcse_mean(self.by_chain(influence / np.where(size > 0, size, 1.0)))
        return np.asarray(error * size[:, 0] * influence.shape[1])


class Unstated:
    """An approximation whose error is not known."""

    def error(self, influence: Floats) -> Floats:
        return np.full(len(influence), np.nan)


@dataclass(frozen=True, eq=False)
class Cloud:
    """Points on the parameters' own scales, one a column, with weights that sum to 1."""

    points: Floats
    weights: Floats
    noise: Noise
    resolution: float = 0.0
    """The least error to state for a probability."""
    grain: float = 0.0
    """Points' worth of error to add to a probability. Evenly spread copies can all count the same
    number of points on one side of a threshold, and so agree, while each is out by part of one."""

    @classmethod
    def of_draws(cls, points: Floats, noise: Noise) -> "Cloud":
        return cls(points, np.full(points.shape[1], 1 / points.shape[1]), noise)

    @property
    def effective_size(self) -> float:
        """Kish's effective number of points."""
        return float(1 / (self.weights @ self.weights))

    def reweighted(self, weights: Floats) -> "Cloud":
        return replace(self, weights=weights / weights.sum())

    def average(self, values: Floats) -> tuple[Floats, Floats]:
        """The weighted mean of each row of finite ``values``, and its error."""
        origin = values[:, [int(np.argmax(self.weights))]]  # so that an offset costs no digits
        influence = values - origin
        shift = influence @ self.weights
        influence -= shift[:, None]
        influence *= self.weights
        return origin[:, 0] + shift, self.noise.error(influence)

    def resample(self, count: int, rng: "np.random.Generator") -> Floats:
        """``count`` equally weighted points in random order, with as few repeats as can be."""
        return self.points[:, self.picks(count, rng)]

    def picks(self, count: int, rng: "np.random.Generator") -> "np.typing.NDArray[np.intp]":
        """The columns that ``resample`` takes."""
        shuffled = rng.permutation(len(self.weights))
        return rng.permutation(shuffled[systematic(self.weights[shuffled], count, rng)])


def normalise(log_weights: Floats) -> tuple[Floats, float]:
    """Weights that sum to 1, and the log of what they summed to."""
    top = log_weights.max()
    weights = np.exp(log_weights - top)
    total = weights.sum()
    return weights / total, float(top + np.log(total))


def systematic(
    weights: Floats, count: int, rng: "np.random.Generator"
) -> "np.typing.NDArray[np.intp]":
    """Indices by systematic resampling: each appears within one of its expected count."""
    cumulative = np.cumsum(weights)
    marks = (np.arange(count) + rng.random()) * (cumulative[-1] / count)
    return np.asarray(np.searchsorted(cumulative[:-1], marks, side="right"))
