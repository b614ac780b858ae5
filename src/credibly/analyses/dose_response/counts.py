"""The model for counts of responders."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from credibly._types import Floats, Seed
from credibly.analyses.dose_response import checks, dispersion
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.background import PRIOR, Background
from credibly.analyses.dose_response.curve import Curve, describe_priors
from credibly.analyses.dose_response.fitted import Fit
from credibly.analyses.dose_response.marginals import Quantity, average
from credibly.analyses.dose_response.settings import Settings
from credibly.analyses.result import Check
from credibly.distributions import Beta, Binomial
from credibly.engines.choice import fit
from credibly.errors import ImproperPosteriorError
from credibly.model import Model

# Enough draws of the curve to tell a tail of 0.001 from one of 0.01, or a Bayes factor of 1 from 2.
# Their seed is fixed, so that the user's seed cannot change which model is fitted.
_CHECK_DRAWS, _CHECK_SEED = 128, 0


@dataclass(frozen=True, eq=False)
class CountFit(Fit):
    """What the two models of counts share."""

    @abstractmethod
    def spared(self, x: Floats, count: int, rng: "np.random.Generator") -> Floats:
        """Draws of the chance of no response, laid out as in `responses`."""

    def responses(self, x: Floats, count: int) -> Floats:
        return 1 - self.spared(x, count, np.random.default_rng(_CHECK_SEED))

    def priors(self) -> list[str]:
        curve = describe_priors(self.assay.scale, self.settings)
        if self.settings.flat:
            return [curve]
        background = f"background ~ Beta{PRIOR}; " if self.assay.has_control else ""
        return [curve, background + dispersion.describe_prior(self.assay)]

    def _proportions(self, chances: Floats, rng: "np.random.Generator") -> Floats:
        """The proportion that responds in each row, given its chance of no response."""
        n = self.assay.n
        return np.asarray((n - rng.binomial(n.astype(np.int64), chances)) / n)


@dataclass(frozen=True, eq=False)
class BinomialFit(CountFit):
    background: Background | None

    @classmethod
    def of(cls, assay: Assay, settings: Settings, rng: Seed) -> Self:
        """Replicates are added up, which changes nothing while they are binomial."""
        model, background = Model(), None
        curve = Curve.added_to(model, assay, _rough_shares(assay), settings)
        n, y = assay.sizes[assay.treated], assay.totals[assay.treated]
        if assay.has_control and not settings.flat:
            background = Background.added_to(model, assay, curve.spared(assay.x))
        else:
            model.observe("unaffected", Binomial(n, curve.spared(assay.x)), n - y)
        return cls(assay, settings, fit(model, rng=rng), curve, background)

    def spared(self, x: Floats, count: int, rng: "np.random.Generator") -> Floats:
        spared = self.curve.spared(x, self.assay.has_control)
        if self.background is None:
            return self.posterior[spared].draws(count, rng)
        return self.background.with_curve(self.posterior, spared, count, rng)

    @cached_property
    def at_doses(self) -> Floats:
        """A few draws of `spared` at the tested doses."""
        return self.spared(self.assay.x, _CHECK_DRAWS, np.random.default_rng(_CHECK_SEED))

    def other_quantities(self) -> list[Quantity]:
        if self.background is None:
            return []
        angle = self.background.marginal(self.posterior)
        return [Quantity("background", angle, lambda value: np.sin(value) ** 2)]

    def curve_checks(self) -> list[Check]:
        tails = checks.count_tails(self.assay, self.at_doses)
        return [checks.misfit(self.assay, tails), checks.count_effect(self.assay)]

    def checks(self) -> list[Check]:
        tested = [] if self.settings.flat else [dispersion.check(self.assay, None)]
        return self.curve_checks() + tested

    def replicates(self, count: int) -> Floats:
        rng = np.random.default_rng(_CHECK_SEED)
        return self._proportions(self.spared(self.assay.x, count, rng)[:, self.assay.index], rng)


@dataclass(frozen=True, eq=False)
class DispersedFit(CountFit):
    """The curve is checked by `binomial`, since wide enough dispersion would excuse any misfit."""

    binomial: BinomialFit
    background: Any
    mixture: dispersion.Mixture

    @classmethod
    def after(cls, binomial: BinomialFit, rng: Seed) -> Self:
        assay, settings, model = binomial.assay, binomial.settings, Model()
        background = model.param("background", Beta(*PRIOR)) if assay.has_control else 0.0
        curve = Curve.added_to(model, assay, _rough_shares(assay), settings)
        spared = (1 - background) * curve.spared(assay.x, assay.has_control)
        mixture = dispersion.Mixture.added_to(model, assay, spared)
        return cls(assay, settings, fit(model, rng=rng), curve, binomial, background, mixture)

    def spared(self, x: Floats, count: int, rng: "np.random.Generator") -> Floats:
        return self.posterior[self._spared(x)].draws(count, rng)

    def other_quantities(self) -> list[Quantity]:
        if not self.assay.has_control:
            return []
        return [Quantity("background", self.posterior[self.background])]

    def checks(self) -> list[Check]:
        share = float(average(self.posterior, self.mixture.share)[0][0])
        return [*self.binomial.curve_checks(), dispersion.check(self.assay, share)]

    def replicates(self, count: int) -> Floats:
        rng = np.random.default_rng(_CHECK_SEED)
        spared = self._spared(self.assay.x)[self.assay.index]
        chances = self.mixture.vessel_chances(self.posterior, spared, count, rng)
        return self._proportions(chances, rng)

    def _spared(self, x: Floats) -> Any:
        return (1 - self.background) * self.curve.spared(x, self.assay.has_control)


def fit_counts(assay: Assay, settings: Settings, rng: Seed) -> CountFit:
    """Fit binomial counts, and then a mixture with the beta-binomial if the data favour that."""
    if settings.flat:
        _refuse_improper(assay)
    binomial = BinomialFit.of(assay, settings, rng)
    if settings.flat or not dispersion.favoured(assay, binomial.at_doses):
        return binomial
    return DispersedFit.after(binomial, rng)


def _rough_shares(assay: Assay) -> Floats:
    """The share responding at each treated dose, less what the background could explain."""
    shares = assay.means[assay.treated]
    if not assay.has_control:
        return shares
    background = (assay.totals[0] + PRIOR[0]) / (assay.sizes[0] + sum(PRIOR))
    noise = 2 * np.sqrt(background / assay.sizes[assay.treated])
    explained = (shares <= background + noise) & (shares < 1)
    return np.where(explained, 0.0, (shares - background) / (1 - background))


def _refuse_improper(assay: Assay) -> None:
    if assay.has_control and assay.totals[0]:
        cause = "controls responded, so a background alone could explain every count"
    elif not checks.overlapping(assay):
        cause = "the doses with and without a response do not overlap, so nothing bounds the curve"
    else:
        return
    raise ImproperPosteriorError(
        assay.about(f"The posterior under --prior flat is improper: {cause}. Leave out --prior.")
    )
