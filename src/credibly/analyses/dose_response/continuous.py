"""The four-parameter logistic, for a continuous response."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from credibly._types import Floats
from credibly.analyses.dose_response import checks
from credibly.analyses.dose_response.assay import Assay
from credibly.analyses.dose_response.asymptotes import Moments, Responses
from credibly.analyses.dose_response.curve import Curve, describe_priors
from credibly.analyses.dose_response.fitted import Fit
from credibly.analyses.dose_response.marginals import Drawn, Mixed, Quantity, average
from credibly.analyses.dose_response.settings import Settings
from credibly.analyses.dose_response.summing import Interpolated, summed
from credibly.analyses.result import Check
from credibly.engines.choice import fit
from credibly.errors import DataError
from credibly.model import Model
from credibly.posterior.solution import Question

# Four parameters need four doses, the control included, and the noise needs one value more.
_FEWEST_DOSES, _FEWEST_VALUES = 4, 5
_CHECK_DRAWS = 1000
# Curves drawn to find which of the variance's nodes hold any mass.
_SCOUTS = 256
# Of a grid's nodes times the variance's. More would cost as much as more draws do.
_MOST_NORMALS = 2_000_000
# A change "from control" means nothing unless the control is this surely above zero.
_SURELY = 0.999
# Responses this near an asymptote, as a share of the change, are taken to be on it.
_NEAR = 0.03
# A curve that makes less than this share of its change by the top dose shows no plateau.
_LEVELLED = 0.85


class _Sample(NamedTuple):
    """Joint draws, with the responses in the user's units."""

    midpoint: Floats
    slope: Floats
    start: Floats
    change: Floats
    sd: Floats


@dataclass(frozen=True, eq=False)
class ContinuousFit(Fit):
    data: Responses
    moments: Moments
    seed: int
    unit: str | None

    @cached_property
    def sample(self) -> _Sample:
        rng, curve = np.random.default_rng(self.seed), self.curve
        wanted = np.stack([curve.x_at(50), np.exp(curve.log_slope), *self.moments])
        midpoint, slope, *drawn = self.posterior[wanted].draws(self.draws, rng).T
        return _Sample(midpoint, slope, *self.data.draw(Moments(*drawn), rng))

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
        data = self.data
        shares = summed(data.log_terms(self.moments))[1]
        log_variance = Interpolated(data.log_variances, *average(self.posterior, shares))
        return [
            self._asymptote("baseline", 0.0),
            self._asymptote("plateau", 1.0),
            self.quantity("sd", log_variance, self._sd_at, self.unit),
        ]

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
        return [describe_priors(self.assay.scale, self.settings), self.data.priors()]

    def responses(self, x: Floats, count: int) -> Floats:
        midpoint, slope, start, change, _ = (each[:count, None] for each in self.sample)
        shares = self.curve.link.spared(slope * (midpoint - x))
        return np.asarray(start + change * np.pad(shares, [(0, 0), (self.assay.treated.start, 0)]))

    def replicates(self, rows: Assay, count: int) -> Floats:
        means = self.responses(rows.x, count)[:, rows.index]
        return np.random.default_rng(0).normal(means, self.sample.sd[:count, None])

    def _asymptote(self, name: str, share: float) -> Quantity:
        """From the draws, or from a grid's first two lattices if its tails are too long."""
        drawn = self._drawn(self.sample.start + share * self.sample.change)
        rough = self.quantity(name, drawn, unit=self.unit)
        if self.sampled or not rough.vague:
            return rough
        moments: Any = np.stack(self.moments)
        solution = self.posterior.solution
        for cloud in islice(solution.smooth_clouds(Question(moments)), 2):
            if len(cloud.weights) * len(self.data.log_variances) > _MOST_NORMALS:
                break
            at_nodes = Moments(*solution.definition.evaluate(moments, cloud.points).T)
            found = replace(
                rough, marginal=Mixed(cloud, *self.data.normals(at_nodes, share), drawn)
            )
            if np.isfinite(found.figures).all() and not found.vague:
                return found
        return rough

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

    def _sd_at(self, log_variance: Any) -> Any:
        return self.data.range * np.exp(log_variance / 2)

    def _drawn(self, values: Floats) -> Drawn:
        return Drawn(values, self.worth(self.draws))

    @np.errstate(divide="ignore", invalid="ignore")
    def _from_control(self, percent: float) -> Quantity:
        """Infinite where the whole change is less than this percentage of the control."""
        sample, name = self.sample, self.settings.name(percent)
        share = np.abs(percent / 100 * sample.start / sample.change)
        x = sample.midpoint + np.log(share / (1 - share)) / sample.slope
        drawn = self._drawn(np.where(share < 1, x, np.inf))
        quantity = self.dose_quantity(f"{name}_from_control", drawn)
        return replace(quantity, label=f"{name} (from control)", optional=True)


def fit_continuous(
    assay: Assay, settings: Settings, rng: "np.random.Generator", unit: str | None
) -> ContinuousFit:
    _refuse_too_little(assay)
    data, model = Responses.of(assay), Model()
    curve = Curve.added_to(model, assay, _rough_shares(assay), settings)
    moments = data.moments(1 - curve.spared(assay.x, assay.has_control))
    model.factor("response", data.log_likelihood(moments))
    posterior = fit(model, rng=rng)
    data = data.near(Moments(*posterior[np.stack(moments)].draws(_SCOUTS, rng).T))
    seed = int(rng.integers(2**63))
    return ContinuousFit(assay, settings, posterior, curve, data, moments, seed, unit)


def _rough_shares(assay: Assay) -> Floats:
    """The share of the change from the first dose to the last that each treated dose has made."""
    moved = assay.means - assay.means[0]
    shares = moved[assay.treated] / (moved[-1] or math.inf)
    return np.select([shares < _NEAR, shares > 1 - _NEAR], [0.0, 1.0], shares)


def _refuse_too_little(assay: Assay) -> None:
    if len(assay.doses) < _FEWEST_DOSES or assay.rows < _FEWEST_VALUES:
        raise DataError(
            assay.about(
                f"The four-parameter logistic needs {_FEWEST_VALUES} values at {_FEWEST_DOSES} "
                f"doses, but there are {assay.rows} at {len(assay.doses)}. To compare a few "
                "doses with the control, use credibly compare."
            )
        )
    if not np.ptp(assay.y):
        raise DataError(
            assay.about(f"Every response is {assay.y[0]:.15g}, so there is no curve to fit.")
        )
