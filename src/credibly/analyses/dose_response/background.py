"""The response at dose 0, summed out of the likelihood so that the grid keeps two dimensions.

Write the background as sin(angle)**2. Under its prior the likelihood is then a smooth, even and
periodic function of the angle, for which the midpoint rule converges faster than any power.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.marginals import average
from credibly.expr import Expr
from credibly.model import Model
from credibly.posterior.posterior import Posterior

PRIOR = (0.5, 4.5)
"""A beta law with a mean of 10%, the usual limit for a valid test, and the weight of 5 animals."""
# The spacing of angles, in the least sd that all the animals could give. The rule's relative error
# is then at most 2 exp(-2 pi^2 / spacing^2), which is 2e-6.
_SPACING = 1.2
# Angles are kept while the controls' log density is within this of its peak.
_DEPTH = 20.0
_FINE = 32  # points between angles, for quantiles
_STENCIL = 4  # cubic interpolation


@dataclass(frozen=True, eq=False)
class Background:
    """`shares` is the posterior probability of each of `angles`, given the curve."""

    assay: Assay
    angles: Floats
    step: float
    shares: Expr

    @classmethod
    def added_to(cls, model: Model, assay: Assay, spared: Expr) -> Self:
        """Add the likelihood of all counts, if the curve alone leaves `spared` at each dose."""
        count = math.ceil(math.pi * math.sqrt(assay.n.sum() + sum(PRIOR)) / _SPACING)
        step = math.pi / 2 / count
        angles = (np.arange(count) + 0.5) * step
        known = _known_part(assay, angles)
        controls = _known_part(assay, angles, slice(1))
        kept = controls > controls.max() - _DEPTH
        angles, n, y = angles[kept], assay.sizes[1:], assay.totals[1:]
        hit, missed = np.flatnonzero(y > 0), np.flatnonzero(y < n)
        terms: Any = known[kept] + 0 * spared[0]
        if len(hit):
            chances = 1 - np.cos(angles)[:, None] ** 2 * spared[hit]
            terms = known[kept] + (np.log(chances) * y[hit]).sum(axis=1)
        top = _near_largest(terms)
        weights = np.exp(terms - top)
        model.factor("responded", np.log(weights.sum()) + top)
        if len(missed):
            model.factor("unaffected", (n - y)[missed] * np.log(spared[missed]))
        return cls(assay, angles, step, weights / weights.sum())

    def with_curve(
        self, posterior: Posterior, spared: Expr, count: int, rng: "np.random.Generator"
    ) -> Floats:
        """Draws of the share that both the background and the curve's `spared` leave."""
        draws = posterior[np.concatenate([self.shares, spared])].draws(count, rng)
        shares, left = np.split(draws, [len(self.angles)], axis=1)
        chosen = (shares[:, :-1].cumsum(axis=1) < rng.random((count, 1))).sum(axis=1)
        angles = self.angles[chosen] + self.step * rng.uniform(-0.5, 0.5, count)
        return np.asarray(np.cos(angles)[:, None] ** 2 * left)

    def marginal(self, posterior: Posterior) -> "Angle":
        masses, errors = average(posterior, self.shares)
        return Angle(self, masses, float(errors.sum()))


@dataclass(frozen=True, eq=False)
class Angle:
    """The posterior of the background's angle, from its `masses`, which are off by `doubt`."""

    background: Background
    masses: Floats
    doubt: float

    def quantile(self, q: Any) -> Floats:
        return np.asarray(np.interp(q, *self._tables[0]))

    def error(self, q: Any) -> Floats:
        """What every other angle alone would change, and what the masses' own error could."""
        value, doubt = self.quantile(q), self.doubt * np.sqrt(q * (1 - q))
        halving = np.abs(np.interp(q, *self._tables[1]) - value)
        return np.asarray(halving + self.quantile(q + doubt) - value)

    def cdf(self, x: float) -> float:
        return float(np.interp(x, *self._tables[0][::-1]))

    @cached_property
    def _tables(self) -> list[tuple[Floats, Floats]]:
        """The CDF and its angles, from all the masses and from every other one."""
        assay, angles, step = self.background.assay, self.background.angles, self.background.step
        edges = angles[0] + step * (np.arange(_FINE * len(angles) + 1) / _FINE - 0.5)
        fine = (edges[1:] + edges[:-1]) / 2
        controls = _known_part(assay, fine, slice(1))
        # What the treated animals add is smooth even where the controls' part has a zero.
        added = np.log(np.maximum(self.masses, 1e-300)) - _known_part(assay, angles, slice(1))
        tables = []
        for every in (1, 2):
            places = (fine - angles[0]) / (every * step)
            log_density = controls + _interpolated(added[::every], places)
            cdf = np.append(0.0, np.exp(log_density - log_density.max()).cumsum())
            tables.append((cdf / cdf[-1], edges))
        return tables


def _known_part(assay: Assay, angles: Floats, doses: slice = slice(None)) -> Floats:
    """The log of the prior, of the controls' responses, and of sparing the unaffected."""
    responded, spared = assay.totals[0], (assay.sizes - assay.totals)[doses].sum()
    sine, cosine = 2 * (PRIOR[0] + responded) - 1, 2 * (PRIOR[1] + spared) - 1
    return np.asarray(sine * np.log(np.sin(angles)) + cosine * np.log(np.cos(angles)))


def _near_largest(terms: Any) -> Any:
    """A shift that keeps a sum of exponentials in range. The floor spares it a derivative."""
    while terms.size > 1:
        half = (terms.size + 1) // 2
        terms = np.maximum(terms[:half], terms[-half:])
    return np.floor(terms[0])


def _interpolated(values: Floats, places: Floats) -> Floats:
    """Local polynomials through `values`, which stand at places 0, 1, 2 and so on."""
    size = min(_STENCIL, len(values))
    first = np.clip(np.floor(places).astype(int) - 1, 0, len(values) - size)
    to_polynomial = np.linalg.inv(np.vander(np.arange(size)))
    coefficients = values[first[:, None] + np.arange(size)] @ to_polynomial.T
    return np.asarray((coefficients * np.vander(places - first, size)).sum(axis=1))
