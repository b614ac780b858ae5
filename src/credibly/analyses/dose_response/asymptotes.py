"""The asymptotes and noise of a continuous response, integrated out of its likelihood.

The response is linear in its start and its change, so they go by formula. The variance is summed.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.summing import DEPTH, SPACING, draw_nodes, summed

# Priors, in ranges of the observed responses. The plateau may lie well past the last of them.
_LEVEL_SD = 3.0
# A fifth of an observation: close to 1/variance, but a curve through every point stays proper.
_NOISE_DEGREES, _NOISE_SD = 0.2, 0.01
_PRIOR_SQUARES = _NOISE_DEGREES * _NOISE_SD**2
# Added to the count of values in setting the spacing, since few give a skewed log variance.
_SKEW_ALLOWANCE = 8
# From so many values, a curve's residuals fix the variance well enough for nodes to follow it.
_MANY = 1000
_BATCH = 2**15  # draws times nodes, which then stay in the processor's cache


class Moments(NamedTuple):
    """All that the likelihood needs of the share of the change that a curve makes at each dose."""

    average: Any
    squares: Any
    product: Any

    def in_rows(self) -> "Moments":
        """Those of many curves, shaped to meet the variance's nodes."""
        return Moments(*(each[:, None] for each in self))


class _Given(NamedTuple):
    """The normal posterior of the change and of the start, given a curve and a variance."""

    change: Any
    squares: Any
    pull: Any
    """How far the start falls for each unit of change."""


@dataclass(frozen=True, eq=False)
class Responses:
    """Responses less their mean, over their range."""

    centre: float
    range: float
    count: int
    sizes: Floats
    sums: Floats
    total: float
    """The sum of squares."""
    log_variances: Floats

    @classmethod
    def of(cls, assay: Assay) -> Self:
        centre, spread = float(assay.totals.sum() / assay.rows), float(np.ptp(assay.y))
        values = (assay.y - centre) / spread
        values -= values @ assay.copies / assay.rows
        sums = np.bincount(assay.index, values * assay.copies).astype(float)
        total = float(values**2 @ assay.copies)
        within = max(total - float(sums @ (sums / assay.sizes)), 0.0)
        lowest, highest = np.log((np.array([within, total]) + _PRIOR_SQUARES) / assay.rows)
        # From a curve through every dose's mean, to a level line.
        nodes = _nodes(assay.rows, lowest, highest)
        return cls(centre, spread, assay.rows, assay.sizes, sums, total, nodes)

    def near(self, moments: Moments) -> Self:
        """With only the nodes that these curves need. Many values leave most nodes empty."""
        used = np.flatnonzero(self._weights(moments).max(axis=0) > math.exp(-2 * DEPTH))
        return replace(self, log_variances=self.log_variances[used[0] : used[-1] + 1])

    def priors(self) -> str:
        sd = _LEVEL_SD * self.range
        return (
            f"baseline ~ Normal({self.centre:.4g}, {sd:.3g}); "
            f"plateau ~ Normal(baseline, {sd:.3g}); "
            f"variance ~ ScaledInvChi2({_NOISE_DEGREES}, {_NOISE_SD * self.range:.3g}^2)"
        )

    def moments(self, shares: Any) -> Moments:
        average = (shares * self.sizes).sum() / self.count
        centred = shares - average
        return Moments(average, (centred * centred * self.sizes).sum(), (centred * self.sums).sum())

    def log_likelihood(self, moments: Moments) -> Any:
        """Many values would need thousands of fixed nodes, so a dozen follow each curve."""
        if self.count < _MANY:
            return summed(self.log_terms(moments))[0]
        change = self._given(moments, np.exp(self.log_variances[0])).change
        centre = np.log((self.total + _PRIOR_SQUARES - change * moments.product) / self.count)
        return summed(self._terms_at(moments, centre + _nodes(self.count, 0.0, 0.0)))[0]

    def log_terms(self, moments: Moments) -> Any:
        """The log of the likelihood times the variance's prior, at each of `log_variances`."""
        return self._terms_at(moments, self.log_variances)

    def draw(self, moments: Moments, rng: "np.random.Generator") -> tuple[Floats, Floats, Floats]:
        """The start, the change and the sd, in the user's units, for each of many curves."""
        nodes, size = [], max(_BATCH // len(self.log_variances), 1)
        for first in range(0, len(moments.average), size):
            batch = Moments(*(each[first : first + size] for each in moments))
            nodes.append(draw_nodes(self._weights(batch), rng))
        variance = np.exp(self.log_variances)[np.concatenate(nodes)]
        mean, squares, pull = self._given(moments, variance)
        change = rng.normal(mean, np.sqrt(variance / squares))
        start = rng.normal(-pull * change, np.sqrt(self._start_variance(variance)))
        return self.centre + self.range * start, self.range * change, self.range * np.sqrt(variance)

    def normals(self, moments: Moments, share: float) -> tuple[Floats, Floats, Floats]:
        """The law of the response at a share of the change: a mixture over the variance's nodes.

        Its weights, means and sds have a row for each curve, and are in the user's units.
        """
        weights, variance = self._weights(moments), np.exp(self.log_variances)
        change, squares, pull = self._given(moments.in_rows(), variance)
        spread = (share - pull) ** 2 * variance / squares + self._start_variance(variance)
        means = self.centre + self.range * (share - pull) * change
        return weights / weights.sum(axis=1, keepdims=True), means, self.range * np.sqrt(spread)

    def _terms_at(self, moments: Moments, log_variances: Any) -> Any:
        variance = np.exp(log_variances)
        change, squares, _ = self._given(moments, variance)
        fixed = (self.count - 2 + _NOISE_DEGREES) * log_variances
        fixed = fixed + np.log(self.count + variance / _LEVEL_SD**2)
        misfit = self.total + _PRIOR_SQUARES - change * moments.product
        return -(fixed + np.log(squares) + misfit / variance) / 2

    def _weights(self, moments: Moments) -> Floats:
        """A row for each curve, in which its likeliest node has 1."""
        terms = self.log_terms(moments.in_rows())
        return np.asarray(np.exp(terms - terms.max(axis=1, keepdims=True)))

    def _start_variance(self, variance: Floats) -> Floats:
        """Given the change."""
        return np.asarray(1 / (self.count / variance + _LEVEL_SD**-2))

    def _given(self, moments: Moments, variance: Floats) -> _Given:
        ridge = variance / _LEVEL_SD**2
        pull = moments.average * (self.count / (self.count + ridge))
        squares = moments.squares + ridge * (1 + moments.average * pull)
        return _Given(moments.product / squares, squares, pull)


def _nodes(count: int, lowest: float, highest: float) -> Floats:
    """For a log variance whose peak lies between these."""
    reach = 2 * DEPTH / count
    # The log density falls as t - 1 + exp(-t) on either side; these bound the two roots.
    below, above = math.log(1 + reach + math.sqrt(2 * reach)), reach + math.sqrt(2 * reach)
    step = SPACING * math.sqrt(2 / (count + _SKEW_ALLOWANCE))
    return np.arange(lowest - below, highest + above + step, step)
