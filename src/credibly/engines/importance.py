"""Adaptive importance sampling on quasi-random points, checked by its weights' Pareto tail."""

import math
from dataclasses import dataclass, replace

import numpy as np

from credibly._types import Floats
from credibly.engines import quasi
from credibly.engines.numerical import TRY_AUTO, SampledSolution, Unconverged, heavy_modes
from credibly.engines.proposal import Proposal
from credibly.engines.search import Survey
from credibly.engines.search.centring import non_centred
from credibly.engines.search.flare import Straightened
from credibly.engines.search.group_scales import group_scales
from credibly.model.likelihood import is_generalised_linear
from credibly.posterior import pareto
from credibly.posterior.cloud import Cloud, Replicates, normalise
from credibly.posterior.diagnostics import Diagnostics

EFFECTIVE_SIZE = 4000
MAX_DIMENSION = 30
"""Past this, an elliptical proposal rarely fits and NUTS is the better bet."""

_PILOT_ROUNDS = 8
_GOOD_EFFICIENCY = 0.5  # more adapting would cost more than it saves
_HOPEFUL = 0.15  # the last refit has not been tried, and may be much the best
_LEAST_EFFICIENCY = 0.03
_FINAL_ROUNDS = 3
_MARGIN = 1.1
# Up to here the weights have a variance, so the stated error can be trusted. Up to RELIABLE_K
# passes only with heavier tails and more points.
_FINITE_VARIANCE_K = 0.5
# A peak further than this from the bulk, in sds, marks a funnel. A proposal fitted to the bulk
# then misses the neck so completely that no weight gives it away.
_FUNNEL_DISTANCE = 2.0
# In the proposal's sds: where a tail is inspected, the step across it, and the widest it may be.
_TAIL_PLACE, _ACROSS, _WIDEST_MOUTH = 2.5, 5.0, 3.0
_OUT_OF_REACH = 30.0
# A tail index means little when the largest weight is only this many times the average.
_TAME_WEIGHT = 8.0


@dataclass(frozen=True, eq=False)
class _Sample:
    positions: Floats
    log_ratios: Floats

    @classmethod
    def of(
        cls, target: Straightened, proposal: Proposal, level: int, rng: "np.random.Generator"
    ) -> "_Sample":
        positions, log_proposal = proposal.transport(
            quasi.normals(len(proposal.centre), level, rng)
        )
        log_ratios = target.density(positions) - log_proposal
        lost = ~np.isfinite(log_ratios)
        if lost.all():
            raise Unconverged("no proposed point had any density", TRY_AUTO)
        positions[:, lost], log_ratios[lost] = proposal.centre, -np.inf
        return cls(positions, log_ratios)

    def tempered(self, effective: float) -> Floats:
        """Weights, flattened until enough points count to fit a proposal to."""
        for power in 0.7 ** np.arange(30):
            weights, _ = normalise(power * self.log_ratios)
            if effective * (weights @ weights) <= 1:
                break
        return weights


def _tame(weights: Floats) -> bool:
    return bool(weights.max() * len(weights) < _TAME_WEIGHT)


def _efficiency(weights: Floats) -> float:
    return float(1 / (len(weights) * (weights @ weights)))


@np.errstate(all="ignore")
def solve(survey: Survey, rng: "np.random.Generator") -> SampledSolution:
    if not survey.modes:
        raise Unconverged("there are too many parameters for importance sampling", TRY_AUTO)
    if len(heavy_modes(survey)) > 1:
        raise Unconverged("the posterior has several modes, and the proposal one", TRY_AUTO)
    if non_centred(survey.target) or group_scales(survey.target).any():
        # The weights can look healthy while every point misses the funnel's far end.
        raise Unconverged("group effects and their scale make a funnel", TRY_AUTO)
    try:
        return _solve(survey, rng)
    except np.linalg.LinAlgError:
        raise Unconverged("the weights fell on too few points to adapt to", TRY_AUTO) from None


def _solve(survey: Survey, rng: "np.random.Generator") -> SampledSolution:
    target = survey.straightened[0]
    proposal, efficiency = _adapt(survey, rng)
    solution, cause = None, "no proposal came near the posterior's shape"
    level = 0
    for attempt in range(_FINAL_ROUNDS):
        if efficiency < _LEAST_EFFICIENCY:
            break
        wanted = _MARGIN * EFFECTIVE_SIZE / (efficiency if level else max(efficiency, _HOPEFUL))
        # A second try takes more points, so that it cannot pass by luck alone.
        level = next(i for i in range(level + 1, quasi.LEVELS) if quasi.size(i) >= wanted)
        if _flares(target, proposal):
            cause = "the posterior is funnel-shaped, far wider in one tail than in its bulk"
            break
        sample = _Sample.of(target, proposal, level, rng)
        solution = _solution(survey, sample)
        weights, k = solution.cloud.weights, solution.diagnostics["pareto_k"]
        efficiency = _efficiency(weights)
        reliable = k <= (pareto.RELIABLE_K if attempt else _FINITE_VARIANCE_K) or _tame(weights)
        if reliable and solution.cloud.effective_size >= EFFECTIVE_SIZE:
            return solution
        cause = f"Pareto k was {k:.2f} and the effective size {solution.cloud.effective_size:,.0f}"
        refitted = proposal.refitted(sample.positions, weights)
        heavier = max(refitted.tail, proposal.tail) + (0 if reliable else 0.25)
        proposal = replace(refitted, tail=heavier)
        efficiency *= 0.9
    raise Unconverged(cause, TRY_AUTO, solution)


def _adapt(survey: Survey, rng: "np.random.Generator") -> tuple[Proposal, float]:
    """Refit the proposal to its own weighted points while that helps."""
    target, (mode, *_) = survey.straightened
    proposal = Proposal.around(mode.position, mode.frame)
    best = 0.0
    for _ in range(_PILOT_ROUNDS):
        sample = _Sample.of(target, proposal, 0, rng)
        efficiency = _efficiency(normalise(sample.log_ratios)[0])
        enough = 50 + 8 * survey.target.dimension
        proposal = proposal.refitted(sample.positions, sample.tempered(enough))
        if proposal.distance(mode.position) > _FUNNEL_DISTANCE:
            raise Unconverged(
                "the posterior is funnel-shaped, with its peak far from its bulk", TRY_AUTO
            )
        settled = efficiency > _LEAST_EFFICIENCY and efficiency < 1.5 * best
        best = max(best, efficiency)
        if efficiency > _GOOD_EFFICIENCY / 2 or settled:
            break
    return proposal, max(best, min(2 * best, 0.55)) if best > _GOOD_EFFICIENCY / 2 else best


def _flares(target: Straightened, proposal: Proposal) -> bool:
    """Whether the posterior opens out, in some tail, beyond the proposal's reach.

    Points in such a mouth get small weights and none land beside it, so the weights look healthy.
    """
    plain = target.target
    suspects = np.flatnonzero(plain.bounded | (not is_generalised_linear(plain.definition)))
    if not suspects.size or plain.dimension == 1:
        return False
    probes = proposal.cross_sections(suspects, _TAIL_PLACE, _ACROSS)
    heights = target.density(probes.reshape(len(probes), -1)).reshape(probes.shape[1:])
    drops = heights[:, :1] - heights[:, 1:].reshape(len(heights), 2, -1).mean(axis=1)
    # A place that the posterior itself never reaches does not matter.
    reached = heights[:, :1] > heights.max() - _OUT_OF_REACH
    return bool((reached & (drops < 0.5 * (_ACROSS / _WIDEST_MOUTH) ** 2)).any())


def _solution(survey: Survey, sample: _Sample) -> SampledSolution:
    log_weights, k = pareto.smooth(sample.log_ratios)
    weights, log_sum = normalise(sample.log_ratios)
    if not _tame(weights):  # smoothing has a bias, which would show beside quasi-random accuracy
        weights, _ = normalise(log_weights)
    count = len(weights)
    noise = Replicates(quasi.COPIES)
    cloud = Cloud(
        survey.straightened[0].constrain(sample.positions),
        weights,
        noise,
        grain=float(survey.target.dimension == 1),
    )
    diagnostics = Diagnostics(
        "importance",
        f"effective size {cloud.effective_size:,.0f}, Pareto k {k:.2f}; errors are standard errors",
        {"points": count, "effective_size": cloud.effective_size, "pareto_k": k},
    )
    evidence = log_sum - math.log(count), float(noise.error(weights[None] - 1 / count)[0])
    return SampledSolution(survey, diagnostics, evidence, cloud)
