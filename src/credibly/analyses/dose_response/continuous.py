"""The four-parameter logistic, for a continuous response.

The response is linear in its two asymptotes, which are integrated out by formula. That leaves
three parameters, which fit on a grid even when the curve shows no plateau.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response import checks
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.curve import Curve, describe_priors
from credibly.analyses.dose_response.fitted import Fit
from credibly.analyses.dose_response.marginals import DRAWS, Drawn, Quantity
from credibly.analyses.dose_response.settings import Settings
from credibly.analyses.result import Check
from credibly.distributions import ScaledInvChi2
from credibly.engines.choice import fit
from credibly.errors import DataError
from credibly.model import Model

# Priors, in ranges of the observed responses. The plateau may lie well past the last of them.
_LEVEL_SD = 3.0
# A fifth of an observation: close to 1/variance, but a curve through every point stays proper.
_NOISE_DEGREES, _NOISE_SD = 0.2, 0.01
# Four parameters need four doses, the control included, and the noise needs one value more.
_FEWEST_DOSES, _FEWEST_VALUES = 4, 5
_CHECK_DRAWS = 1000
# A change "from control" means nothing unless the control is this surely above zero.
_SURELY = 0.999
# Responses this near an asymptote, as a share of the change, are taken to be on it.
_NEAR = 0.03
# A curve that makes less than this share of its change by the top dose shows no plateau.
_LEVELLED = 0.85


class _Levels(NamedTuple):
    """The normal posterior of the start and the change, given the curve and the variance."""

    change: Any
    change_precision: Any
    start_precision: Any
    pull: Any
    """How far the start falls for each unit of change."""
    log_likelihood: Any


class _Sample(NamedTuple):
    """Joint draws, with the responses in the user's units."""

    midpoint: Floats
    slope: Floats
    start: Floats
    change: Floats
    sd: Floats


@dataclass(frozen=True, eq=False)
class _Standardised:
    """Responses less their mean, over their range."""

    centre: float
    range: float
    sizes: Floats
    means: Floats
    within: float
    """The sum of squares between replicates."""

    @classmethod
    def of(cls, assay: Assay) -> Self:
        centre, spread = float(assay.y.mean()), float(np.ptp(assay.y))
        values = (assay.y - centre) / spread
        means = np.bincount(assay.index, values) / assay.sizes
        within = float(((values - means[assay.index]) ** 2).sum())
        return cls(centre, spread, assay.sizes, means, within)

    def levels(self, shares: Any, variance: Any) -> _Levels:
        """Integrate out the asymptotes, given the share of the change made at each dose."""
        count, ridge = self.sizes.sum(), variance / _LEVEL_SD**2
        average = (shares * self.sizes).sum() / count
        centred = shares - average
        pull = average * count / (count + ridge)
        squares = (centred * centred * self.sizes).sum() + ridge * (1 + average * pull)
        change = (centred * (self.sizes * self.means)).sum() / squares
        residuals = self.means - change * (shares - pull)
        misfit = self.within + (residuals * residuals * self.sizes).sum()
        misfit += ridge * change * change * (1 + pull * pull)
        volume = (count - 2) * np.log(variance) + np.log(squares * (count + ridge))
        log_likelihood = -(volume + misfit / variance) / 2
        return _Levels(change, squares / variance, (count + ridge) / variance, pull, log_likelihood)


@dataclass(frozen=True, eq=False)
class ContinuousFit(Fit):
    sample: _Sample
    unit: str | None

    @cached_property
    def effective_doses(self) -> list[Quantity]:
        between = [
            replace(each, label=f"{each.name} (between asymptotes)")
            for each in super().effective_doses
        ]
        if not self.assay.has_control or np.mean(self.sample.start > 0) < _SURELY:
            return between
        return between + [self._from_control(each) for each in self.settings.percents]

    def other_quantities(self) -> list[Quantity]:
        start, change, sd = self.sample.start, self.sample.change, self.sample.sd
        named = {"baseline": start, "plateau": start + change, "sd": sd}
        return [Quantity(name, self._drawn(each), unit=self.unit) for name, each in named.items()]

    def direction(self) -> str:
        rising = float(np.mean(self.sample.change > 0))
        if checks.TAIL < rising < 1 - checks.TAIL:
            return "neither clearly rises nor falls"
        return "rises" if rising > 0.5 else "falls"

    def checks(self) -> list[Check]:
        from scipy.special import ndtr

        assay = self.assay
        gaps = assay.means - self.responses(assay.x, _CHECK_DRAWS)
        below = ndtr(gaps * np.sqrt(assay.sizes) / self.sample.sd[:_CHECK_DRAWS, None]).mean(axis=0)
        return [
            checks.misfit(assay, np.minimum(below, 1 - below)),
            checks.effect(assay, self.direction() in ("rises", "falls")),
            self._plateau(),
        ]

    def priors(self) -> list[str]:
        data = _Standardised.of(self.assay)
        sd = _LEVEL_SD * data.range
        return [
            describe_priors(self.assay.scale, self.settings),
            f"baseline ~ Normal({data.centre:.4g}, {sd:.3g}); "
            f"plateau ~ Normal(baseline, {sd:.3g}); "
            f"variance ~ ScaledInvChi2({_NOISE_DEGREES}, {_NOISE_SD * data.range:.3g}^2)",
        ]

    def responses(self, x: Floats, count: int) -> Floats:
        midpoint, slope, start, change, _ = (each[:count, None] for each in self.sample)
        shares = self.curve.link.spared(slope * (midpoint - x))
        return np.asarray(start + change * np.pad(shares, [(0, 0), (self.assay.treated.start, 0)]))

    def replicates(self, count: int) -> Floats:
        means = self.responses(self.assay.x, count)[:, self.assay.index]
        return np.random.default_rng(0).normal(means, self.sample.sd[:count, None])

    def _plateau(self) -> Check:
        sample = self.sample
        made = self.curve.link.spared(sample.slope * (sample.midpoint - self.assay.x[-1]))
        if np.median(made) > _LEVELLED:
            return Check("plateau", True, self.assay.about("The curve levels off."))
        message = (
            "The curve does not level off within the tested doses, so the plateau, and any ECx "
            "between asymptotes, lean on the prior."
        )
        return Check("plateau", False, self.assay.about(message))

    def _drawn(self, values: Floats) -> Drawn:
        return Drawn(values, self.worth)

    @np.errstate(divide="ignore", invalid="ignore")
    def _from_control(self, percent: float) -> Quantity:
        """Infinite where the whole change is less than this percentage of the control."""
        sample, name = self.sample, self.settings.name(percent)
        share = np.abs(percent / 100 * sample.start / sample.change)
        x = sample.midpoint + np.log(share / (1 - share)) / sample.slope
        drawn = self._drawn(np.where(share < 1, x, np.inf))
        quantity = self.dose_quantity(f"{name}_from_control", drawn)
        return replace(quantity, label=f"{name} (from control)")


def fit_continuous(
    assay: Assay, settings: Settings, rng: "np.random.Generator", unit: str | None
) -> ContinuousFit:
    _refuse_too_little(assay)
    data, model = _Standardised.of(assay), Model()
    variance = model.param("relative_variance", ScaledInvChi2(_NOISE_DEGREES, _NOISE_SD**2))
    curve = Curve.added_to(model, assay, _rough_shares(assay), settings)
    levels = data.levels(1 - curve.spared(assay.x, assay.has_control), variance)
    model.factor("response", levels.log_likelihood)
    posterior = fit(model, rng=rng)
    wanted = np.stack([curve.x_at(50), np.exp(curve.log_slope), variance, *levels[:-1]])
    midpoint, slope, noise, change, of_change, of_start, pull = (
        posterior[wanted].draws(DRAWS, rng).T
    )
    change = rng.normal(change, of_change**-0.5)
    start = data.centre + data.range * rng.normal(-pull * change, of_start**-0.5)
    sample = _Sample(midpoint, slope, start, data.range * change, data.range * np.sqrt(noise))
    return ContinuousFit(assay, settings, posterior, curve, sample, unit)


def _rough_shares(assay: Assay) -> Floats:
    """The share of the change from the first dose to the last that each treated dose has made."""
    moved = assay.means - assay.means[0]
    shares = moved[assay.treated] / (moved[-1] or math.inf)
    return np.select([shares < _NEAR, shares > 1 - _NEAR], [0.0, 1.0], shares)


def _refuse_too_little(assay: Assay) -> None:
    if len(assay.doses) < _FEWEST_DOSES or len(assay.y) < _FEWEST_VALUES:
        raise DataError(
            assay.about(
                f"The four-parameter logistic needs {_FEWEST_VALUES} values at {_FEWEST_DOSES} "
                f"doses, but there are {len(assay.y)} at {len(assay.doses)}. To compare a few "
                "doses with the control, use credibly compare."
            )
        )
    if not np.ptp(assay.y):
        raise DataError(
            assay.about(f"Every response is {assay.y[0]:.15g}, so there is no curve to fit.")
        )
