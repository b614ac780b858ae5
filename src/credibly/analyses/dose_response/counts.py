"""The model for counts of responders."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from credibly._types import Floats, Seed
from credibly.analyses.dose_response import checks, dispersion
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.background import MOST_SUMMED, PRIOR, Free, Summed
from credibly.analyses.dose_response.curve import Curve, describe_priors
from credibly.analyses.dose_response.fitted import Fit
from credibly.analyses.dose_response.marginals import Quantity
from credibly.analyses.dose_response.settings import Settings
from credibly.analyses.result import Check
from credibly.distributions import Binomial
from credibly.engines.choice import fit
from credibly.errors import ImproperPosteriorError
from credibly.model import Model

# Enough draws of the curve to tell a tail of 0.001 from one of 0.01, or a Bayes factor of 1 from 2.
# Their seed is fixed, so that the user's seed cannot change which model is fitted.
_CHECK_DRAWS, _CHECK_SEED = 128, 0


@dataclass(frozen=True, eq=False)
class CountFit(Fit):
    """What the two models of counts share."""

    background: Free | Summed

    @property
    def watched(self) -> list[Any]:
        return super().watched + self.background.parameters

    def spared(self, x: Floats, count: int, rng: "np.random.Generator") -> Floats:
        """Draws of the chance of no response, laid out as in `responses`."""
        spared = self.curve.spared(x, self.assay.has_control)
        return self.background.with_curve(self.posterior, spared, count, rng)

    def other_quantities(self) -> list[Quantity]:
        return self.background.quantities(self.posterior, self.settings.level)

    def responses(self, x: Floats, count: int) -> Floats:
        return 1 - self.spared(x, count, np.random.default_rng(_CHECK_SEED))

    def priors(self) -> list[str]:
        curve = describe_priors(self.assay.scale, self.settings)
        if self.settings.flat:
            return [curve]
        background = f"background ~ Beta{PRIOR}; " if self.assay.has_control else ""
        return [curve, background + dispersion.describe_prior(self.assay)]


@dataclass(frozen=True, eq=False)
class BinomialFit(CountFit):
    @classmethod
    def of(cls, assay: Assay, settings: Settings, rng: Seed) -> Self:
        """Replicates are added up, which changes nothing while they are binomial."""
        model, controlled = Model(), assay.has_control and not settings.flat
        curve = Curve.added_to(model, assay, _rough_shares(assay), settings)
        background: Free | Summed
        if controlled and assay.sizes.sum() <= MOST_SUMMED:
            background = Summed.added_to(model, assay, curve.spared(assay.x))
        else:
            background = Free.added_to(model, controlled)
            used = slice(None) if controlled else assay.treated
            n, y = assay.sizes[used], assay.totals[used]
            spared = background.leaving(curve.spared(assay.x, controlled))
            model.observe("unaffected", Binomial(n, spared), n - y)
        return cls(assay, settings, fit(model, rng=rng), curve, background)

    @cached_property
    def at_doses(self) -> Floats:
        """A few draws of `spared` at the tested doses."""
        return self.spared(self.assay.x, _CHECK_DRAWS, np.random.default_rng(_CHECK_SEED))

    def curve_checks(self) -> list[Check]:
        tails = checks.count_tails(self.assay, self.at_doses)
        return [checks.misfit(self.assay, tails), checks.count_effect(self.assay)]

    def checks(self) -> list[Check]:
        tested = [] if self.settings.flat else [dispersion.check(self.assay, None)]
        return self.curve_checks() + tested

    def replicates(self, rows: Assay, count: int) -> Floats:
        rng = np.random.default_rng(_CHECK_SEED)
        return _proportions(rows.n, self.spared(rows.x, count, rng)[:, rows.index], rng)


@dataclass(frozen=True, eq=False)
class DispersedFit(CountFit):
    """The curve is checked by `binomial`, since wide enough dispersion would excuse any misfit."""

    background: Free
    binomial: BinomialFit
    mixture: dispersion.Mixture

    @classmethod
    def after(cls, binomial: BinomialFit, vessels: dispersion.Vessels, rng: Seed) -> Self:
        assay, settings, model = binomial.assay, binomial.settings, Model()
        background = Free.added_to(model, assay.has_control)
        curve = Curve.added_to(model, assay, _rough_shares(assay), settings)
        spared = background.leaving(curve.spared(assay.x, assay.has_control))
        mixture = dispersion.Mixture.added_to(model, vessels, spared)
        return cls(assay, settings, fit(model, rng=rng), curve, background, binomial, mixture)

    def checks(self) -> list[Check]:
        share = self.mixture.probability(self.posterior)
        return [*self.binomial.curve_checks(), dispersion.check(self.assay, share)]

    def replicates(self, rows: Assay, count: int) -> Floats:
        rng = np.random.default_rng(_CHECK_SEED)
        spared = self.background.leaving(self.curve.spared(rows.x, rows.has_control))[rows.index]
        chances = self.mixture.vessel_chances(self.posterior, spared, count, rng)
        return _proportions(rows.n, chances, rng)


def fit_counts(assay: Assay, settings: Settings, rng: Seed) -> CountFit:
    """Fit binomial counts, and then a mixture with the beta-binomial if the data favour that."""
    binomial = BinomialFit.of(assay, settings, rng)
    if settings.flat or (assay.n == 1).all():  # a single animal has the same law under both
        return binomial
    vessels = dispersion.Vessels.of(assay)
    if not vessels.favoured(binomial.at_doses):
        return binomial
    return DispersedFit.after(binomial, vessels, rng)


def _proportions(n: Floats, spared: Floats, rng: "np.random.Generator") -> Floats:
    """The proportion that responds in each row, given its chance of no response."""
    return np.asarray((n - rng.binomial(n.astype(np.int64), spared)) / n)


def _rough_shares(assay: Assay) -> Floats:
    """The share responding at each treated dose, less what the background could explain."""
    shares = assay.means[assay.treated]
    if not assay.has_control:
        return shares
    background = (assay.totals[0] + PRIOR[0]) / (assay.sizes[0] + sum(PRIOR))
    noise = 2 * np.sqrt(background / assay.sizes[assay.treated])
    explained = (shares <= background + noise) & (shares < 1)
    return np.where(explained, 0.0, (shares - background) / (1 - background))


def refuse_improper(assay: Assay) -> None:
    """Under flat priors."""
    if assay.has_control and assay.totals[0]:
        cause = "controls responded, so a background alone could explain every count"
    elif not checks.overlapping(assay):
        cause = "the doses with and without a response do not overlap, so nothing bounds the curve"
    else:
        return
    raise ImproperPosteriorError(
        assay.about(f"The posterior under --prior flat is improper: {cause}. Leave out --prior.")
    )
