"""What a fitted curve offers, whether of counts or of a continuous response."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.curve import Curve
from credibly.analyses.dose_response.marginals import Quantity, Scalar
from credibly.analyses.dose_response.settings import Settings
from credibly.analyses.estimate import Estimate
from credibly.analyses.result import Check
from credibly.posterior.posterior import Posterior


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
    def priors(self) -> str: ...

    @abstractmethod
    def responses(self, x: Floats, count: int) -> Floats:
        """Draws of the mean response: a column for the control, if any, then one for each `x`."""

    @abstractmethod
    def replicates(self, count: int) -> Floats:
        """Draws of what each row might have shown, as a proportion if it is a count."""

    @cached_property
    def effective_doses(self) -> list[Quantity]:
        """Each LDx or ECx, as a function of its place on the model's scale."""
        return [
            self.dose_quantity(self.settings.name(p), self.posterior[self.curve.x_at(p)])
            for p in self.settings.percents
        ]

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
        settings = self.settings
        asked = {settings.name(each): self.curve.x_at(each) for each in settings.percents}
        return self.posterior.sensitivity(asked, priors="log_rise").leaning

    def _estimate(self, quantity: Quantity, **fields: Any) -> Estimate:
        level, engine = self.settings.level, self.posterior.method
        return quantity.estimate(level, engine, group=self.assay.group, **fields)

    def _dose_estimate(self, quantity: Quantity, unit: str | None) -> Estimate:
        estimate, scale = self._estimate(quantity, unit=unit), self.assay.scale
        if estimate.median > scale.highest:
            chance = 1 - self.probability_below(quantity, scale.highest)
            return replace(estimate, beyond="above", limit=scale.highest, p_beyond=chance)
        if estimate.median < scale.lowest:
            chance = self.probability_below(quantity, scale.lowest)
            return replace(estimate, beyond="below", limit=scale.lowest, p_beyond=chance)
        return estimate
