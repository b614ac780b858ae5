"""The model for counts of responders."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from credibly._types import Floats, Seed
from credibly.analyses.dose_response import checks, dispersion
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.curve import Curve, describe_priors
from credibly.analyses.dose_response.fitted import Fit
from credibly.analyses.dose_response.marginals import Quantity
from credibly.analyses.dose_response.settings import Settings
from credibly.analyses.result import Check
from credibly.distributions import Beta, Binomial
from credibly.engines.choice import fit
from credibly.errors import ImproperPosteriorError
from credibly.expr import Expr
from credibly.model import Model

# A mean of 10%, the usual limit for a valid test, with the weight of five animals.
_BACKGROUND = (0.5, 4.5)
# Enough draws of the curve to tell a tail of 0.001 from one of 0.01, or a Bayes factor from 1.
# Their seed is fixed, so that the user's seed cannot change which model is fitted.
_CHECK_DRAWS, _CHECK_SEED = 128, 0


@dataclass(frozen=True, eq=False)
class CountFit(Fit):
    background: Expr | None
    mixture: dispersion.Mixture | None
    tails: Floats
    """For each dose, the predictive probability of a count as far out as the one seen."""

    def other_quantities(self) -> list[Quantity]:
        if self.background is None:
            return []
        return [Quantity("background", self.posterior[self.background])]

    def checks(self) -> list[Check]:
        found = [checks.misfit(self.assay, self.tails), checks.count_effect(self.assay)]
        if self.settings.flat:
            return found
        return [*found, dispersion.check(self.assay, self.posterior, self.mixture)]

    def priors(self) -> str:
        parts = [describe_priors(self.assay.scale, self.settings)]
        if self.background is not None:
            parts.append(f"background ~ Beta{_BACKGROUND}")
        if self.mixture is not None:
            parts.append(dispersion.PRIOR)
        return "; ".join(parts) + "."

    def responses(self, x: Floats, count: int) -> Floats:
        spared = _spared(self.curve, self.background, x, self.assay.has_control)
        return 1 - self.posterior[spared].draws(count, _CHECK_SEED)

    def replicates(self, count: int) -> Floats:
        assay, rng = self.assay, np.random.default_rng(_CHECK_SEED)
        spared = _spared(self.curve, self.background, assay.x, assay.has_control)[assay.index]
        if self.mixture is None:
            chances = self.posterior[spared].draws(count, rng)
        else:
            chances = self.mixture.vessel_chances(self.posterior, spared, count, rng)
        return np.asarray((assay.n - rng.binomial(assay.n.astype(np.int64), chances)) / assay.n)


def fit_counts(assay: Assay, settings: Settings, rng: Seed) -> CountFit:
    """Fit binomial counts, and then a mixture with the beta-binomial if the data favour that."""
    if settings.flat:
        _refuse_improper(assay)
    model, curve, background = _curve_model(assay, settings)
    _observe_binomial(model, assay, curve, background)
    posterior = fit(model, rng=rng)
    spared = _spared(curve, background, assay.x, assay.has_control)
    draws = posterior[spared].draws(_CHECK_DRAWS, _CHECK_SEED)
    tails = checks.count_tails(assay, draws)
    if settings.flat or not dispersion.favoured(assay, draws):
        return CountFit(assay, settings, posterior, curve, background, None, tails)
    model, curve, background = _curve_model(assay, settings)
    spared = _spared(curve, background, assay.x, assay.has_control)
    mixture = dispersion.Mixture.added_to(model, assay, spared)
    return CountFit(assay, settings, fit(model, rng=rng), curve, background, mixture, tails)


def _curve_model(assay: Assay, settings: Settings) -> tuple[Model, Curve, Expr | None]:
    model = Model()
    curve = Curve.added_to(model, assay, _rough_shares(assay), settings)
    if settings.flat or not assay.has_control:
        return model, curve, None
    return model, curve, model.param("background", Beta(*_BACKGROUND))


def _observe_binomial(model: Model, assay: Assay, curve: Curve, background: Expr | None) -> None:
    """Replicates are added up, which changes nothing while they are binomial."""
    n, y = assay.sizes[assay.treated], assay.totals[assay.treated]
    if background is None and curve.link.name == "logit":
        law = Binomial(n, logit=-curve.predictor(assay.x))
    else:
        law = Binomial(n, _spared(curve, background, assay.x, False))
    model.observe("unaffected", law, n - y)
    if background is not None:
        model.observe("control", Binomial(assay.sizes[0], background), assay.totals[0])


def _spared(curve: Curve, background: Expr | None, x: Floats, control: bool) -> Any:
    """The chance of no response at each `x`, after that of the control if asked (Abbott 1925)."""
    spared = curve.link.spared(curve.predictor(x))
    if control:
        spared = np.concatenate([np.ones(1), spared])
    return spared if background is None else (1 - background) * spared


def _rough_shares(assay: Assay) -> Floats:
    """The share responding at each treated dose, less what the background could explain."""
    shares = assay.means[assay.treated]
    if not assay.has_control:
        return shares
    background = (assay.totals[0] + _BACKGROUND[0]) / (assay.sizes[0] + sum(_BACKGROUND))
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
