"""The response at dose 0, summed out of the likelihood.

Write the background as sin(angle)**2. Under its prior the likelihood is then a smooth, even and
periodic function of the angle, for which the midpoint rule converges faster than any power.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.marginals import average
from credibly.analyses.dose_response.summing import (
    DEPTH,
    SPACING,
    Interpolated,
    draw_nodes,
    sum_out,
)
from credibly.expr import Expr
from credibly.model import Model
from credibly.posterior.posterior import Posterior

PRIOR = (0.5, 4.5)
"""A beta law with a mean of 10%, the usual limit for a valid test, and the weight of 5 animals."""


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
        count = math.ceil(math.pi * math.sqrt(assay.n.sum() + sum(PRIOR)) / SPACING)
        step = math.pi / 2 / count
        angles = (np.arange(count) + 0.5) * step
        known = _known_part(assay, angles)
        controls = _known_part(assay, angles, slice(1))
        kept = controls > controls.max() - DEPTH
        angles, n, y = angles[kept], assay.sizes[1:], assay.totals[1:]
        hit, missed = np.flatnonzero(y > 0), np.flatnonzero(y < n)
        terms: Any = known[kept] + 0 * spared[0]
        if len(hit):
            chances = 1 - np.cos(angles)[:, None] ** 2 * spared[hit]
            terms = known[kept] + (np.log(chances) * y[hit]).sum(axis=1)
        shares = sum_out(model, "responded", terms)
        if len(missed):
            model.factor("unaffected", (n - y)[missed] * np.log(spared[missed]))
        return cls(assay, angles, step, shares)

    def with_curve(
        self, posterior: Posterior, spared: Expr, count: int, rng: "np.random.Generator"
    ) -> Floats:
        """Draws of the share that both the background and the curve's `spared` leave."""
        draws = posterior[np.concatenate([self.shares, spared])].draws(count, rng)
        shares, left = np.split(draws, [len(self.angles)], axis=1)
        angles = self.angles[draw_nodes(shares, rng)] + self.step * rng.uniform(-0.5, 0.5, count)
        return np.asarray(np.cos(angles)[:, None] ** 2 * left)

    def marginal(self, posterior: Posterior) -> Interpolated:
        """Of the angle. What the treated add is smooth even where the controls' part has a zero."""
        controls = partial(_known_part, self.assay, doses=slice(1))
        return Interpolated(self.angles, *average(posterior, self.shares), controls)


def _known_part(assay: Assay, angles: Floats, doses: slice = slice(None)) -> Floats:
    """The log of the prior, of the controls' responses, and of sparing the unaffected."""
    responded, spared = assay.totals[0], (assay.sizes - assay.totals)[doses].sum()
    sine, cosine = 2 * (PRIOR[0] + responded) - 1, 2 * (PRIOR[1] + spared) - 1
    return np.asarray(sine * np.log(np.sin(angles)) + cosine * np.log(np.cos(angles)))
