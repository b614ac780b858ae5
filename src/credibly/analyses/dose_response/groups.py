"""Groups against a reference: ratios of effective doses, and whether one slope serves all.

With a slope each, the groups' posteriors are independent, so each keeps its own small grid. Their
posterior under a common slope is the same one restricted to equal slopes, which draws give too.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from credibly._types import Floats, Ints
from credibly.analyses.dose_response.curve import SLOPE_SPREAD, typical_slope
from credibly.analyses.dose_response.fitted import DRAWS, Fit
from credibly.analyses.dose_response.marginals import Drawn, Quantity
from credibly.analyses.dose_response.precision import out_of_reach, refuse_vague, worth_more_effort
from credibly.analyses.estimate import Estimate

# Slopes in one bin count as equal. A bin is about a fiftieth of the sharpest posterior's sd.
_BINS = 400
# Below this probability a common slope is not worth figures of its own.
_PLAUSIBLE = 0.05
# Nor is it if the draws at equal slopes are worth fewer than this many.
_FEWEST_EFFECTIVE = 1000
# Of all groups together: 500 MB.
_MOST_DRAWS = 2**25


@dataclass(frozen=True)
class Comparison:
    estimates: list[Estimate]
    notes: list[str]
    p_common_slope: float | None


@dataclass(frozen=True, eq=False)
class _Draws:
    """Joint draws of a group's headline log dose and log slope, in the user's scale."""

    fit: Fit
    log_dose: Floats
    log_slope: Floats
    error: float
    """Of the posterior's own quantiles of `log_dose`."""


class _Figure(NamedTuple):
    quantity: Quantity
    estimate: Estimate


def compare(fits: Sequence[Fit], base: int, rng: "np.random.Generator") -> Comparison:
    """Compare each group with the one at `base`, with as much effort as the figures need."""
    effort = 0
    while True:
        groups = [_draw(fit, effort, len(fits), rng) for fit in fits]
        figures = _contrasts(groups, base, len(groups[0].log_dose), common=False)
        # Improper priors give no Bayes factor.
        chance, common = (None, []) if fits[0].settings.flat else _common(groups, base, rng)
        hopeful = [] if any(out_of_reach(each.quantity, effort) for each in common) else common
        if not worth_more_effort([each.quantity for each in figures + hopeful], effort):
            break
        effort += 1
        fits = [fit.with_more_effort(rng) if fit.effort < effort else fit for fit in fits]
    refuse_vague([each.quantity for each in figures], "The")
    if any(each.quantity.vague for each in common):
        common = []
    estimates = [each.estimate for each in figures + common]
    return Comparison(estimates, [] if chance is None else _notes(chance, bool(common)), chance)


def _notes(chance: float, figured: bool) -> list[str]:
    spoken = "< 0.01" if chance < 0.01 else "> 0.99" if chance > 0.99 else f"about {chance:.2f}"
    notes = [f"The groups share one slope with probability {spoken}, from even odds."]
    if chance >= _PLAUSIBLE and not figured:
        notes.append("The figures for that case are left out, as they cannot be made precise.")
    return notes


def _common(
    groups: list[_Draws], base: int, rng: "np.random.Generator"
) -> tuple[float, list[_Figure]]:
    """The probability of a common slope, and the figures under it if they are worth having."""
    fits, draws = [each.fit for each in groups], len(groups[0].log_dose)
    edges, bins = _binned(groups)
    counts = np.array([np.bincount(each, minlength=_BINS + 2)[1:-1] for each in bins])
    masses = _common_masses(fits, edges, counts / draws)
    chance = float(masses.sum() / (1 + masses.sum()))
    if chance < _PLAUSIBLE:
        return chance, []
    shares = masses / masses.sum()
    # Every group's counts add their noise to the shares, and the last draw adds its own.
    noise = (shares**2 / np.maximum(counts, 1)).sum(axis=1) @ [draws / f.worth(draws) for f in fits]
    effective = 1 / float(noise + 1 / draws)
    if effective < _FEWEST_EFFECTIVE:
        return chance, []
    matched = _at_common_slope(groups, bins, counts, shares, rng)
    return chance, [_slope(matched, effective), *_contrasts(matched, base, effective, True)]


def _draw(fit: Fit, effort: int, among: int, rng: "np.random.Generator") -> _Draws:
    scale, settings = fit.assay.scale, fit.settings
    pair = np.stack([fit.curve.x_at(settings.headline), fit.curve.log_slope])
    x, log_slope = fit.posterior[pair].draws(min(DRAWS[effort], _MOST_DRAWS // among), rng).T
    headline = fit.headline
    error = scale.span * float(np.max(headline.figures.error + fit.shifts.get(headline.name, 0.0)))
    return _Draws(fit, scale.log_dose(x), log_slope - math.log(scale.span), error)


def _contrasts(groups: list[_Draws], base: int, effective: float, common: bool) -> list[_Figure]:
    reference = groups[base]
    settings, scale = reference.fit.settings, reference.fit.assay.scale
    kind = scale.contrast
    name = f"{kind}_common_slope" if common else kind
    label = f"{settings.name(settings.headline)} {kind}{', common slope' * common}"
    found = []
    for group in groups[:base] + groups[base + 1 :]:
        gaps = Drawn(group.log_dose - reference.log_dose, effective, group.error + reference.error)
        quantity = group.fit.quantity(name, gaps, scale.unlog, label=label, optional=common)
        estimate = quantity.estimate(
            _engine([group, reference]),
            group=group.fit.assay.group,
            versus=reference.fit.assay.group,
            p_positive=1 - gaps.cdf(0.0) if scale.logged else None,
        )
        found.append(_Figure(quantity, estimate))
    return found


def _engine(groups: Sequence[_Draws]) -> str:
    """The least exact engine behind a figure."""
    engines = (each.fit.posterior.method for each in groups)
    return next((engine for engine in engines if engine != "grid"), "grid")


def _binned(groups: Sequence[_Draws]) -> tuple[Floats, list[Any]]:
    """Bins over the sharpest posterior of the slope. Bin 0 and the last hold what is outside."""
    sharpest = min((each.log_slope for each in groups), key=np.std)
    edges = np.linspace(sharpest.min(), sharpest.max(), _BINS + 1)
    # As 16-bit integers, which NumPy sorts in linear time.
    return edges, [np.searchsorted(edges, each.log_slope).astype(np.int16) for each in groups]


@np.errstate(divide="ignore")
def _common_masses(fits: Sequence[Fit], edges: Floats, shares: Floats) -> Floats:
    """The common slope's prior times each group's likelihood, in each bin.

    A group's posterior over its prior is its likelihood over its evidence, so these add up to the
    Bayes factor of a common slope against separate ones.
    """
    middles, width = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
    centres = np.log([[typical_slope(fit.curve.link) / fit.assay.scale.span] for fit in fits])

    def log_prior(centre: Any) -> Any:
        scores = (middles - centre) / SLOPE_SPREAD
        return np.log(width / (SLOPE_SPREAD * math.sqrt(2 * math.pi))) - scores**2 / 2

    likelihoods = np.log(shares) - log_prior(centres)
    return np.asarray(np.exp(log_prior(centres.mean()) + likelihoods.sum(axis=0)))


def _at_common_slope(
    groups: list[_Draws], bins: list[Ints], counts: Ints, shares: Floats, rng: "np.random.Generator"
) -> list[_Draws]:
    """Draw a bin of the common slope, and then one of each group's draws from that bin."""
    chosen = rng.choice(_BINS, len(bins[0]), p=shares)
    matched = []
    for group, own, sizes in zip(groups, bins, counts, strict=True):
        starts = np.cumsum(sizes) - sizes + np.count_nonzero(own == 0)
        picks = np.argsort(own, kind="stable")[starts[chosen] + rng.integers(sizes[chosen])]
        matched.append(
            replace(group, log_dose=group.log_dose[picks], log_slope=group.log_slope[picks])
        )
    return matched


def _slope(matched: Sequence[_Draws], effective: float) -> _Figure:
    fit, slopes = matched[0].fit, Drawn(matched[0].log_slope, effective)
    slope = fit.quantity("common_slope", slopes, np.exp, fit.assay.scale.per, optional=True)
    return _Figure(slope, slope.estimate(_engine(matched)))
