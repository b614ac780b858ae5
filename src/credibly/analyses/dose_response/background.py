"""The response at dose 0: summed out of the likelihood where that is cheap, or else a parameter.

For the sum, write the background as sin(angle)**2. Under its prior the likelihood is then a smooth,
even and periodic function of the angle, for which the midpoint rule converges faster than any
power.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.marginals import TOLERANCE, Quantity, Solved, average
from credibly.analyses.dose_response.summing import (
    DEPTH,
    SPACING,
    Interpolated,
    draw_nodes,
    summed,
)
from credibly.distributions import Beta
from credibly.expr import Expr
from credibly.model import Model
from credibly.posterior.posterior import Posterior

PRIOR = (0.5, 4.5)
"""A beta law with a mean of 10%, the usual limit for a valid test, and the weight of 5 animals."""
MOST_SUMMED = 2000
"""Animals. More need many nodes, and can pull the background far from what the controls show."""
# Quantiles can need nodes this many times as close as a sum does.
_FINER = (2, 4)


@dataclass(frozen=True, eq=False)
class Free:
    """The background as a parameter of the model, or as 0 if there is no control."""

    chance: Expr | None

    @classmethod
    def added_to(cls, model: Model, wanted: bool) -> Self:
        return cls(model.param("background", Beta(*PRIOR)) if wanted else None)

    @property
    def parameters(self) -> list[Expr]:
        return [] if self.chance is None else [self.chance]

    def leaving(self, spared: Expr) -> Expr:
        """The share that both the background and the curve's `spared` leave."""
        return spared if self.chance is None else (1 - self.chance) * spared

    def with_curve(
        self, posterior: Posterior, spared: Expr, count: int, rng: "np.random.Generator"
    ) -> Floats:
        """Draws of `leaving`."""
        return posterior[self.leaving(spared)].draws(count, rng)

    def quantities(self, posterior: Posterior, level: float) -> list[Quantity]:
        return [Quantity("background", Solved(posterior, each), level) for each in self.parameters]


@dataclass(frozen=True, eq=False)
class Summed:
    """`shares` is the posterior probability of each of `angles`, given the curve."""

    assay: Assay
    spared: Expr
    angles: Floats
    step: float
    log_likelihood: Expr
    """Of the responders and the controls."""
    shares: Expr

    @classmethod
    def added_to(cls, model: Model, assay: Assay, spared: Expr) -> Self:
        """Add the likelihood of all counts, if the curve alone leaves `spared` at each dose."""
        background, unaffected = cls._on_nodes(assay, spared, 1), (assay.sizes - assay.totals)[1:]
        model.factor("responded", background.log_likelihood)
        if len(missed := np.flatnonzero(unaffected)):
            model.factor("unaffected", unaffected[missed] * np.log(spared[missed]))
        return background

    @classmethod
    def _on_nodes(cls, assay: Assay, spared: Expr, fineness: int) -> Self:
        count = fineness * math.ceil(math.pi * math.sqrt(assay.sizes.sum() + sum(PRIOR)) / SPACING)
        step = math.pi / 2 / count
        angles = (np.arange(count) + 0.5) * step
        controls = _known_part(assay, angles, slice(1))
        angles, y = angles[controls > controls.max() - DEPTH], assay.totals[1:]
        treated: Any = 0 * spared[0]
        if len(hit := np.flatnonzero(y)):
            treated = (np.log(1 - np.cos(angles)[:, None] ** 2 * spared[hit]) * y[hit]).sum(axis=1)
        return cls(assay, spared, angles, step, *summed(_known_part(assay, angles) + treated))

    @property
    def parameters(self) -> list[Expr]:
        return []

    def with_curve(
        self, posterior: Posterior, spared: Expr, count: int, rng: "np.random.Generator"
    ) -> Floats:
        """Draws of the share that both the background and the curve's `spared` leave."""
        draws = posterior[np.concatenate([self.shares, spared])].draws(count, rng)
        shares, left = np.split(draws, [len(self.angles)], axis=1)
        angles = self.angles[draw_nodes(shares, rng)] + self.step * rng.uniform(-0.5, 0.5, count)
        return np.asarray(np.cos(angles)[:, None] ** 2 * left)

    def quantities(self, posterior: Posterior, level: float) -> list[Quantity]:
        found = self._quantity(posterior, level)
        for fineness in _FINER:
            if found.shown_doubt > TOLERANCE:
                finer = self._on_nodes(self.assay, self.spared, fineness)
                found = finer._quantity(posterior, level)
        return [found]

    def _quantity(self, posterior: Posterior, level: float) -> Quantity:
        # What the treated add is smooth even where the controls' part has a zero.
        controls = partial(_known_part, self.assay, doses=slice(1))
        angle = Interpolated(self.angles, *average(posterior, self.shares), controls)
        return Quantity("background", angle, level, _chance_at)


def _known_part(assay: Assay, angles: Floats, doses: slice = slice(None)) -> Floats:
    """The log of the prior, of the controls' responses, and of sparing the unaffected."""
    responded, spared = assay.totals[0], (assay.sizes - assay.totals)[doses].sum()
    sine, cosine = 2 * (PRIOR[0] + responded) - 1, 2 * (PRIOR[1] + spared) - 1
    return np.asarray(sine * np.log(np.sin(angles)) + cosine * np.log(np.cos(angles)))


def _chance_at(angle: Any) -> Any:
    return np.sin(angle) ** 2
