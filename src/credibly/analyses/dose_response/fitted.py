"""What a fitted curve offers, whether of counts or of a continuous response."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.curve import Curve
from credibly.analyses.dose_response.marginals import DRAWS, Quantity, Scalar, average
from credibly.analyses.dose_response.settings import Settings
from credibly.analyses.estimate import Estimate
from credibly.analyses.result import Check
from credibly.expr import Expr
from credibly.posterior.posterior import Posterior

# A chance this near 1 prints as "> 0.999", so the digits of its tail are not worth a finer grid.
_AS_GOOD_AS_SURE = 1e-4
# What every sampling engine promises.
_LEAST_EFFECTIVE_SIZE = 400


@dataclass(frozen=True, eq=False)
class Fit(ABC):
    """One group's curve."""

    assay: Assay
    settings: Settings
    posterior: Posterior
    curve: Curve

    @abstractmethod
    def other_quantities(self) -> list[Quantity]:
        """What is reported after the effective doses and the slope."""

    @abstractmethod
    def checks(self) -> list[Check]:
        """The checks, in the order in which a reader should meet their failures."""

    @abstractmethod
    def priors(self) -> list[str]:
        """A line for the curve's priors, and one for the rest."""

    @abstractmethod
    def responses(self, x: Floats, count: int) -> Floats:
        """Draws of the mean response: a column for the control, if any, then one for each `x`."""

    @abstractmethod
    def replicates(self, count: int) -> Floats:
        """Draws of what each row might have shown, as a proportion if it is a count."""

    @cached_property
    def effective_doses(self) -> list[Quantity]:
        """Each LDx or ECx, as a function of its place on the model's scale."""
        return [self.dose_quantity(name, self.posterior[x]) for name, x in self._places.items()]

    @cached_property
    def _places(self) -> dict[str, Expr]:
        return {self.settings.name(each): self.curve.x_at(each) for each in self.settings.percents}

    @property
    def worth(self) -> float:
        """How many independent draws `DRAWS` from the posterior are worth."""
        if self.posterior.method == "grid":
            return DRAWS
        return float(self.posterior.diagnostics.get("effective_size", _LEAST_EFFECTIVE_SIZE))

    def dose_quantity(self, name: str, marginal: Scalar) -> Quantity:
        scale = self.assay.scale
        return Quantity(name, marginal, lambda x: scale.unlog(scale.log_dose(x)))

    def probability_below(self, quantity: Quantity, dose: float) -> float:
        return float(quantity.marginal.cdf(float(self.assay.scale.x(dose))))

    def estimates(self, unit: str | None) -> list[Estimate]:
        scale = self.assay.scale
        slope = Quantity(
            "slope",
            self.posterior[self.curve.log_slope],
            lambda value: np.exp(value) / scale.span,
            scale.per,
        )
        return [
            *(self._dose_estimate(each, unit) for each in self.effective_doses),
            *(self._estimate(each) for each in [slope, *self.other_quantities()]),
        ]

    def leaning(self) -> list[str]:
        """The effective doses that move when the slope's prior is given more weight."""
        return self.posterior.sensitivity(self._places, priors="log_rise").leaning

    def _estimate(self, quantity: Quantity, **fields: Any) -> Estimate:
        level, engine = self.settings.level, self.posterior.method
        return quantity.estimate(level, engine, group=self.assay.group, **fields)

    def _dose_estimate(self, quantity: Quantity, unit: str | None) -> Estimate:
        estimate, scale = self._estimate(quantity, unit=unit), self.assay.scale
        if estimate.median > scale.highest:
            chance = 1 - self._below_limit(quantity, scale.highest)
            return replace(estimate, beyond="above", limit=scale.highest, p_beyond=chance)
        if estimate.median < scale.lowest:
            chance = self._below_limit(quantity, scale.lowest)
            return replace(estimate, beyond="below", limit=scale.lowest, p_beyond=chance)
        return estimate

    def _below_limit(self, quantity: Quantity, dose: float) -> float:
        if quantity.name in self._places:
            below = self._places[quantity.name] < float(self.assay.scale.x(dose))
            rough = float(average(self.posterior, below)[0][0])
            if min(rough, 1 - rough) < _AS_GOOD_AS_SURE:
                return min(max(rough, 0.0), 1.0)
        return self.probability_below(quantity, dose)
