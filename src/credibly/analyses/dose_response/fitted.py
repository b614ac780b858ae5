"""What a fitted curve offers, whether of counts or of a continuous response."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.curve import Curve
from credibly.analyses.dose_response.marginals import BOUND, Quantity, Scalar, Solved, average
from credibly.analyses.dose_response.resampling import resampled
from credibly.analyses.dose_response.settings import Settings
from credibly.analyses.estimate import Estimate
from credibly.analyses.result import Check
from credibly.expr import Expr
from credibly.posterior.posterior import Posterior

# A chance this near 0 or 1 prints as a bound, so the digits of its tail are not worth a finer grid.
_AS_GOOD_AS_SURE = 1e-4
# At each effort: the draws behind a figure, and the level of a sampled posterior's points. The
# first draws put the standard error of a 2.5% point at 0.005 sd, and the last still fit in memory.
DRAWS, _LEVELS = (2**18, 2**19, 2**20, 2**21, 2**22), (0, 1, 2, 4, 6)
MOST_EFFORT = len(_LEVELS) - 1


@dataclass(frozen=True, eq=False)
class Fit(ABC):
    """One group's curve."""

    assay: Assay
    settings: Settings
    posterior: Posterior
    curve: Curve
    effort: int = field(default=0, kw_only=True)
    shifts: Mapping[str, Floats] = field(default_factory=dict, kw_only=True)
    """The error that pooling the doses adds to each quantity's figures."""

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
    def replicates(self, rows: Assay, count: int) -> Floats:
        """Draws of what each of these rows might have shown, as a proportion if it is a count."""

    @cached_property
    def effective_doses(self) -> list[Quantity]:
        """Each LDx or ECx, as a function of its place on the model's scale."""
        places = self._places.items()
        return [self.dose_quantity(name, Solved(self.posterior, x)) for name, x in places]

    @property
    def headline(self) -> Quantity:
        """The effective dose that the answer opens with."""
        return self.effective_doses[self.settings.percents.index(self.settings.headline)]

    @cached_property
    def quantities(self) -> list[Quantity]:
        """All that is reported, the effective doses first."""
        scale, log_slope = self.assay.scale, Solved(self.posterior, self.curve.log_slope)
        slope = self.quantity("slope", log_slope, scale.slope, scale.per)
        return [*self.effective_doses, slope, *self.other_quantities()]

    @property
    def watched(self) -> list[Any]:
        """The expressions whose tails decide the ends of the intervals."""
        places = list(self._places.values())
        return [places[0], places[-1], self.curve.log_slope]

    @cached_property
    def _places(self) -> dict[str, Expr]:
        return {self.settings.name(each): self.curve.x_at(each) for each in self.settings.percents}

    @property
    def sampled(self) -> bool:
        return self.posterior.method != "grid"

    @property
    def draws(self) -> int:
        """How many to take for a figure that is known by draws."""
        return DRAWS[self.effort]

    def worth(self, draws: int) -> float:
        """The independent draws whose error bound is the stated error of so many from here.

        A sampling engine states one standard error of its own points, and not a bound.
        """
        if not self.sampled:
            return draws
        return float(
            1 / (1 / draws + 1 / (BOUND**2 * self.posterior.diagnostics["effective_size"]))
        )

    def resampled(self, rng: "np.random.Generator") -> Self:
        """With a posterior of as many points as `effort` allows."""
        watched: Any = np.stack(self.watched)
        return replace(
            self, posterior=resampled(self.posterior, watched, _LEVELS[self.effort], rng)
        )

    def with_more_effort(self, rng: "np.random.Generator") -> Self:
        harder = replace(self, effort=self.effort + 1)
        return harder.resampled(rng) if self.sampled else harder

    def with_shifts(self, shifts: Mapping[str, Floats]) -> Self:
        return replace(self, shifts=shifts)

    def quantity(self, name: str, marginal: Scalar, *fields: Any, **named: Any) -> Quantity:
        return Quantity(name, marginal, self.settings.level, *fields, **named)

    def dose_quantity(self, name: str, marginal: Scalar) -> Quantity:
        return self.quantity(name, marginal, self.assay.scale.dose)

    def probability_below(self, quantity: Quantity, dose: float) -> float:
        x = float(self.assay.scale.x(dose))
        if quantity.name in self._places and not self.sampled:
            rough = float(average(self.posterior, self._places[quantity.name] < x)[0][0])
            if min(rough, 1 - rough) < _AS_GOOD_AS_SURE:
                return min(max(rough, 0.0), 1.0)
        return float(quantity.marginal.cdf(x))

    @cached_property
    def below_threshold(self) -> dict[str, float]:
        """The probability that each effective dose is below the threshold, if there is one."""
        if (dose := self.settings.threshold) is None:
            return {}
        return {each.name: self.probability_below(each, dose) for each in self.effective_doses}

    def estimates(self, unit: str | None) -> list[Estimate]:
        doses = {each.name for each in self.effective_doses}
        return [replace(e, unit=unit) if e.quantity in doses else e for e in self._estimates]

    @cached_property
    def _estimates(self) -> list[Estimate]:
        return [
            self._dose_estimate(each) if each in self.effective_doses else self._estimate(each)
            for each in self.quantities
            if not (each.optional and each.vague)
        ]

    def leaning(self) -> list[str]:
        """The effective doses that move when the slope's prior is given more weight."""
        return self.posterior.sensitivity(self._places, priors="log_rise").leaning

    def _estimate(self, quantity: Quantity) -> Estimate:
        shift = self.shifts.get(quantity.name, 0.0)
        return quantity.estimate(self.posterior.method, shift, group=self.assay.group)

    def _dose_estimate(self, quantity: Quantity) -> Estimate:
        estimate, scale = self._estimate(quantity), self.assay.scale
        if estimate.median > scale.highest:
            chance = 1 - self.probability_below(quantity, scale.highest)
            return replace(estimate, beyond="above", limit=scale.highest, p_beyond=chance)
        if estimate.median < scale.lowest:
            chance = self.probability_below(quantity, scale.lowest)
            return replace(estimate, beyond="below", limit=scale.lowest, p_beyond=chance)
        return estimate
