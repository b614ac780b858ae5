"""Extra-binomial variation between vessels: the beta-binomial, weighed by its evidence."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from credibly._types import Floats, Ints
from credibly.analyses.dose_response.assay import Assay, merged
from credibly.analyses.dose_response.marginals import average
from credibly.analyses.result import Check
from credibly.distributions import Normal
from credibly.errors import DataError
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
_TINY, _LEAST_SHAPE = 1e-15, 1e-300
# Odds 15 sds below the prior's centre. Any smaller, and the differences of gammaln lose digits.
_LEAST_ODDS = 1e-9
# Draws times terms in weighing the evidence. So many terms leave the draws all but equal.
_MOST_WEIGHED = 2**18
# Each term costs a gammaln at every node of the fit.
_MOST_TERMS = 50_000
_SHARE_DRAWS = 4096  # for a standard error below 0.008

METHOD = (
    "Binomial and beta-binomial models were averaged by their evidence, unless the odds of the "
    f"latter were below {_WORTH_FITTING:.2f}, when the binomial alone was used."
)


def prior_odds(assay: Assay) -> float:
    replicated = assay.copies @ (assay.index >= assay.treated.start) > len(assay.x)
    return _ODDS_WITH_REPLICATES if replicated else _ODDS


def describe_prior(assay: Assay) -> str:
    return (
        f"overdispersion at odds of 1 to {1 / prior_odds(assay):g}, with the logit of its "
        f"correlation ~ Normal(log {_TYPICAL_ODDS}, {_SPREAD})"
    )


@dataclass(frozen=True, eq=False)
class _Tally:
    """How many vessels had each count above 0, of one kind of animal, at each dose."""

    index: Ints
    counts: Floats
    copies: Floats
    doses: Ints
    vessels: Floats
    animals: Floats
    """The last three have an element for each dose that has any such vessel."""

    @classmethod
    def of(cls, index: Ints, counts: Floats, copies: Floats) -> Self | None:
        if not (kept := counts > 0).any():
            return None
        places, counts, copies = merged([index[kept].astype(float), counts[kept]], copies[kept])
        doses, index = np.unique(places.astype(np.int64), return_inverse=True)
        sums = (np.bincount(index, each).astype(float) for each in (copies, copies * counts))
        return cls(index, counts, copies, doses, *sums)

    def log_powers(self, chances: Any) -> Any:
        """The sum of log(chance^count) over the vessels."""
        return (np.log(chances[..., self.doses]) * self.animals).sum(axis=-1)

    def log_rising(self, shapes: Any) -> Any:
        """The sum of log(Gamma(shape + count) / Gamma(shape)) over the vessels."""
        from scipy.special import gammaln

        shape = shapes[..., self.doses] + _LEAST_SHAPE
        tops = (gammaln(shape[..., self.index] + self.counts) * self.copies).sum(axis=-1)
        return tops - (gammaln(shape) * self.vessels).sum(axis=-1)


@dataclass(frozen=True, eq=False)
class Vessels:
    """All that the binomial and the beta-binomial need of the rows."""

    assay: Assay
    responded: _Tally | None
    spared: _Tally | None
    tested: _Tally

    @classmethod
    def of(cls, assay: Assay) -> Self:
        tested = _Tally.of(0 * assay.index, assay.n, assay.copies)
        assert tested is not None
        kinds = (_Tally.of(assay.index, y, assay.copies) for y in (assay.y, assay.n - assay.y))
        return cls(assay, next(kinds), next(kinds), tested)

    @property
    def terms(self) -> int:
        return sum(len(each.counts) for each in (self.responded, self.spared, self.tested) if each)

    def log_likelihoods(self, spared: Any, total: Any) -> tuple[Any, Any]:
        """The binomial's, and the beta-binomial's times its prior odds, less a shared constant.

        They take arrays or expressions. `spared` has the doses on its last axis. `total`, the sum
        of the beta law's two shapes, has a last axis of one.
        """
        plain, dispersed = 0.0, math.log(prior_odds(self.assay)) - self.tested.log_rising(total)
        for tally, chances in ((self.responded, 1 - spared), (self.spared, spared)):
            if tally is not None:
                plain = plain + tally.log_powers(chances)
                dispersed = dispersed + tally.log_rising(total * chances)
        return plain, dispersed

    def favoured(self, spared: Floats) -> bool:
        """Whether the beta-binomial is likely enough to matter.

        Its Bayes factor is the mean likelihood ratio over `spared`, draws of the binomial fit at
        each dose. That errs low where the posteriors differ much, but it is then large anyway.
        """
        spared = np.clip(spared[: max(_MOST_WEIGHED // self.terms, 1)], _TINY, 1 - _TINY)
        total = np.exp(-_SPREAD * _SCORES)[:, None, None] / _TYPICAL_ODDS
        weights = np.exp(-(_SCORES**2) / 2)
        plain, dispersed = self.log_likelihoods(spared, total)
        with np.errstate(over="ignore"):
            odds = weights @ np.exp(dispersed - plain).mean(axis=1) / weights.sum()
        return bool(odds > _WORTH_FITTING)


@dataclass(frozen=True, eq=False)
class Mixture:
    """The likelihood that is binomial or beta-binomial, with the choice summed out."""

    log_odds: Expr
    """Of the correlation between animals in a vessel."""
    share: Expr
    """The probability of the beta-binomial, given the parameters."""

    @classmethod
    def added_to(cls, model: Model, vessels: Vessels, spared: Expr) -> Self:
        assay = vessels.assay
        if vessels.terms > _MOST_TERMS:
            raise DataError(
                assay.about(
                    f"The counts are overdispersed, and take {vessels.terms:,} distinct values "
                    f"among their doses, past the limit of {_MOST_TERMS:,}. Fit a sample of the "
                    "rows, or their proportions with --response."
                )
            )
        log_odds = model.param("log_odds_of_correlation", Normal(math.log(_TYPICAL_ODDS), _SPREAD))
        total = np.ones(1) / (np.exp(log_odds) + _LEAST_ODDS)
        plain, dispersed = vessels.log_likelihoods(spared, total)
        either: Any = np.logaddexp(plain, dispersed)
        model.factor("unaffected", either - math.log1p(prior_odds(assay)))
        return cls(log_odds, np.exp(dispersed - either))

    def probability(self, posterior: Posterior) -> float:
        """Of the beta-binomial."""
        return float(average(posterior, self.share, _SHARE_DRAWS)[0][0])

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
