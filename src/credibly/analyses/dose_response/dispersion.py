"""Extra-binomial variation between vessels: the beta-binomial, weighed by its evidence."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.result import Check
from credibly.distributions import BetaBinomial, Binomial, Normal
from credibly.expr import Expr
from credibly.model import Model
from credibly.posterior.posterior import Posterior
from credibly.text.rounding import probability

# Prior odds of the beta-binomial. With one vessel a dose the data can hardly rule it out, and even
# odds would widen the intervals of well-behaved data by more than a quarter. Replicates can.
_ODDS, _ODDS_WITH_REPLICATES = 1 / 9, 1 / 2
# The posterior odds from which it is fitted. Doses at which none or all respond raise the odds a
# little, though they show no scatter, so this is twice the smaller prior odds.
_WORTH_FITTING = 2 / 9
# The log odds of the correlation within a vessel: 95% of this prior lies from 0.01 to 0.54.
_TYPICAL_ODDS, _SPREAD = 0.1, 1.25
_SCORES = np.linspace(-4, 3, 11)  # nodes over that prior, in sds
# Keeps logarithms finite where a drawn chance has rounded to 0 or 1.
_TINY = 1e-15

METHOD = (
    "Binomial and beta-binomial models were averaged by their evidence, unless the odds of the "
    f"latter were below {_WORTH_FITTING:.2f}, when the binomial alone was used."
)


def prior_odds(assay: Assay) -> float:
    replicated = np.count_nonzero(assay.index >= assay.treated.start) > len(assay.x)
    return _ODDS_WITH_REPLICATES if replicated else _ODDS


def describe_prior(assay: Assay) -> str:
    return (
        f"overdispersion at odds of 1 to {1 / prior_odds(assay):g}, with the logit of its "
        f"correlation ~ Normal(log {_TYPICAL_ODDS}, {_SPREAD})"
    )


def favoured(assay: Assay, spared: Floats) -> bool:
    """Whether the beta-binomial is likely enough to matter.

    Its Bayes factor is the mean likelihood ratio over `spared`, draws of the binomial fit at each
    dose. That errs low where the two posteriors differ much, but it is then large all the same.
    """
    from scipy.special import gammaln

    def excess(shape: Any, count: Floats) -> Any:
        return (gammaln(shape + count) - gammaln(shape) - count * np.log(shape)).sum(axis=-1)

    several = assay.n > 1  # a single animal has the same law under both
    n, y = assay.n[several], assay.y[several]
    q = np.clip(spared[:, assay.index[several]], _TINY, 1 - _TINY)
    total = np.exp(-_SPREAD * _SCORES)[:, None, None] / _TYPICAL_ODDS
    log_ratios = excess(total * (1 - q), y) + excess(total * q, n - y) - excess(total, n)
    weights = np.exp(-(_SCORES**2) / 2)
    with np.errstate(over="ignore"):
        factor = weights @ np.exp(log_ratios).mean(axis=1) / weights.sum()
    return bool(several.any() and factor * prior_odds(assay) > _WORTH_FITTING)


@dataclass(frozen=True, eq=False)
class Mixture:
    """The likelihood that is binomial or beta-binomial, with the choice summed out."""

    log_odds: Expr
    """Of the correlation between animals in a vessel."""
    share: Expr
    """The probability of the beta-binomial, given the parameters."""

    @classmethod
    def added_to(cls, model: Model, assay: Assay, spared: Expr) -> Self:
        log_odds = model.param("log_odds_of_correlation", Normal(math.log(_TYPICAL_ODDS), _SPREAD))
        total, q, unaffected = np.exp(-log_odds), spared[assay.index], assay.n - assay.y
        plain = Binomial(assay.n, q).log_density(unaffected).sum()
        law = BetaBinomial(assay.n, total * q, total * (1 - q))
        dispersed = law.log_density(unaffected).sum() + math.log(prior_odds(assay))
        either: Any = np.logaddexp(plain, dispersed)
        model.factor("unaffected", either - math.log1p(prior_odds(assay)))
        return cls(log_odds, np.exp(dispersed - either))

    def vessel_chances(
        self, posterior: Posterior, spared: Expr, count: int, rng: "np.random.Generator"
    ) -> Floats:
        """Draws of each vessel's own chance, given the mean chances `spared`."""
        own = np.stack([self.share, np.exp(-self.log_odds)])
        draws = posterior[np.concatenate([own, spared])].draws(count, rng)
        share, total, q = draws[:, :1], draws[:, 1:2], np.clip(draws[:, 2:], _TINY, 1 - _TINY)
        return np.where(rng.random((count, 1)) < share, rng.beta(total * q, total * (1 - q)), q)


def check(assay: Assay, share: float | None) -> Check:
    """`share` is the probability of the beta-binomial, or None if it was not fitted."""
    if share is None:
        message = "The counts show no clear overdispersion."
        return Check("dispersion", True, assay.about(message))
    message = (
        f"The counts vary more than binomial ones, with probability {probability(share)}. "
        "The intervals allow for that."
    )
    return Check("dispersion", share < 0.5, assay.about(message))
