"""The NUTS engine: run the compiled sampler, check its chains, and try harder before giving up."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from credibly._types import Floats
from credibly.engines.numerical import SampledSolution, Unconverged, heavy_modes
from credibly.engines.search import Survey
from credibly.engines.search.centring import non_centred, partly_centred
from credibly.engines.search.reform import reformed
from credibly.errors import ModelError
from credibly.expr.traversal import inputs_of
from credibly.model.likelihood import is_generalised_linear
from credibly.model.target import hierarchical
from credibly.posterior.cloud import Chains, Cloud
from credibly.posterior.diagnostics import Attempt, Diagnostics
from credibly.text.progress import progress_bar

if TYPE_CHECKING:
    from credibly.engines.hmc import Run

MAX_RHAT = 1.01
LEAST_ESS = 400
# After two divergent tries, or in a known funnel, a short clean run may only have missed the neck.
_WARY_ESS = 2000

# Acceptance rates to tune for, in turn. At the usual 0.8, a third of the runs of even a normal
# model have a divergence, and starting again costs more than the smaller steps do.
_ACCEPTANCES = (0.86, 0.94, 0.98, 0.995)
# A scale whose logarithm has a larger sd than this nearly always needs the second of them.
_LOOSE_SCALE = 0.8
# The chains may grow to this many draws in all, or the user's own number if that is more.
_MOST_DRAWS = 128_000
_MOST_VALUES = 250_000_000  # 2 GB of draws
_THINNED_PAST = 20_000_000
# Chains this far apart will not be mended by running on.
_HOPELESS_RHAT = 1.3
_START_TRIES = 12


@dataclass(frozen=True)
class Settings:
    chains: int = 4
    draws: int = 1000
    warmup: int | None = None
    metric: Literal["auto", "diagonal", "dense"] = "auto"
    threads: int | None = None

    def __post_init__(self) -> None:
        for name, least in (("chains", 2), ("draws", 10), ("warmup", 0), ("threads", 1)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, (int, np.integer)) and value >= least):
                raise ModelError(f"{name} must be a whole number, {least} or more, not {value!r}.")


class NutsSolution(SampledSolution):
    def __init__(self, survey: Survey, run: "Run", least_ess: float) -> None:
        from credibly.posterior.convergence import diagnose

        chains, draws, dimension = run.positions.shape
        points = survey.target.constrain(run.positions.reshape(-1, dimension).T)
        noise = Chains(chains)
        checks = diagnose(noise.by_chain(points))
        self.run, self._least_ess = run, least_ess
        self.rhat = np.nan_to_num(checks.rhat, nan=np.inf)
        self.ess = np.nan_to_num(np.minimum(checks.ess_bulk, checks.ess_tail))
        partly = tuple(partly_centred(survey.target))
        figures = {
            "rhat": float(self.rhat.max()),
            "ess_bulk": float(checks.ess_bulk.min()),
            "ess_tail": float(checks.ess_tail.min()),
            "divergences": int(run.diverging.sum()),
            "chains": chains,
            "draws": draws,
            "warmup": run.warmup,
            "metric": run.metric,
            "step_size": float(np.median(run.step_size)),
            "gradients": run.gradients,
            "non_centred": tuple(n for n in non_centred(survey.target) if n not in partly),
            "partly_centred": partly,
        }
        description = (
            f"{chains} chains of {draws:,}, R-hat at most {self.rhat.max():.3f}, ESS at least "
            f"{self.ess.min():,.0f}; errors are standard errors"
        )
        diagnostics = Diagnostics("nuts", description, figures)
        super().__init__(survey, diagnostics, None, Cloud.of_draws(points, noise))

    @property
    def mixed(self) -> bool:
        return bool(self.rhat.max() < MAX_RHAT and self.ess.min() >= self._least_ess)

    def label(self) -> str:
        """What sets this run apart from other tries."""
        figures = self.diagnostics
        forms = [f", {name} non-centred" for name in figures["non_centred"]]
        forms += [f", {name} partly centred" for name in figures["partly_centred"]]
        return f"nuts with steps of {figures['step_size']:.2g}{''.join(forms)}"

    def fault(self) -> str | None:
        """Why the draws cannot be trusted, if they cannot."""
        if divergences := self.diagnostics["divergences"]:
            return (
                f"paths met a cliff or a funnel that they could not follow ({divergences} of them)"
            )
        if self.mixed:
            return None
        worst = int(np.argmax(self.rhat) if self.rhat.max() >= MAX_RHAT else np.argmin(self.ess))
        return (
            f"the chains disagree on '{self.definition.labels()[worst]}' "
            f"(R-hat {self.rhat[worst]:.3f}, ESS {self.ess[worst]:,.0f})"
        )

    def chains(self) -> Floats:
        return self.cloud.points.reshape(-1, *self.run.energy.shape)

    def sampler_statistics(self) -> dict[str, Floats]:
        run = self.run
        names = {"lp": "log_density", "acceptance_rate": "acceptance"}
        names |= {name: name for name in ("energy", "diverging", "tree_depth", "n_steps")}
        step_size = np.broadcast_to(run.step_size[:, None], run.energy.shape)
        return {theirs: getattr(run, ours) for theirs, ours in names.items()} | {
            "step_size": step_size
        }


@np.errstate(all="ignore")
def solve(survey: Survey, rng: "np.random.Generator", settings: Settings) -> NutsSolution:
    values = settings.chains * settings.draws * survey.target.dimension
    if values > _MOST_VALUES:
        raise ModelError(
            f"That is {values:,} values, past the limit of {_MOST_VALUES:,}. Ask for fewer draws."
        )
    tried: list[Attempt] = []
    form, hopeless = survey, 0
    for acceptance in _ACCEPTANCES:
        least_ess = _WARY_ESS if len(tried) >= 2 or _keeps_a_funnel(form) else LEAST_ESS
        solution = _sample(form, rng, settings, acceptance, least_ess)
        solution.diagnostics = replace(solution.diagnostics, tried=tuple(tried))
        fault = solution.fault()
        if fault is None:
            return solution
        tried.append(Attempt(solution.label(), fault))
        # Smaller steps mend divergences only.
        hopeless += not solution.diagnostics["divergences"] or solution.rhat.max() > _HOPELESS_RHAT
        if hopeless == 2:
            break
        if len(heavy_modes(survey)) < 2:
            form = reformed(form, solution.cloud.points, slow=not solution.mixed)
    remedy = (
        "Tighten vague priors, above all on scales; make sure that the data determine every "
        "parameter; give hard limits to the priors; use ordered=True for a mixture's components."
    )
    if len(heavy_modes(survey)) > 1:
        remedy = 'The posterior has several modes: fit with method="smc".'
    raise Unconverged(tried[-1].reason, remedy, solution)


def _keeps_a_funnel(survey: Survey) -> bool:
    """Whether there are group effects that cannot be non-centred, such as beta or gamma ones."""
    return any(
        p.node.size > 1 and inputs_of(*p.prior.parameters.values()) and not hierarchical(p)
        for p in survey.target.definition.parameters
    )


def _sample(
    survey: Survey,
    rng: "np.random.Generator",
    settings: Settings,
    acceptance: float,
    least_ess: float,
) -> NutsSolution:
    from credibly.engines.hmc import Sampler

    target = survey.target
    peaked = bool(survey.modes) and survey.modes[0].regular and not non_centred(target)
    most = _MOST_DRAWS // settings.chains
    with progress_bar("NUTS") as update:
        sampler = Sampler(
            target.density.native(),
            _starts(survey, settings.chains, rng).T,
            np.random.SeedSequence(rng.integers(2**63, size=2).tolist()),
            scale=survey.modes[0].frame if peaked else survey.scale,
            metric=settings.metric,
            target_accept=acceptance,
            threads=settings.threads,
            progress=update,
            gradient_cost=2.0 * target.density.cost,
        )
        sampler.warm_up(settings.warmup)
        funnelled = not is_generalised_linear(target.definition) or bool(non_centred(target))
        loose = funnelled and (sampler.spread[target.bounded] > _LOOSE_SCALE).any()
        if loose and settings.warmup is None and acceptance < _ACCEPTANCES[1]:
            sampler.retune(_ACCEPTANCES[1])
        run, draws, stride = sampler.sample(settings.draws), settings.draws, 1
        while True:
            solution = NutsSolution(survey, run, least_ess)
            stuck = solution.rhat.max() > _HOPELESS_RHAT and draws >= Settings.draws
            if solution.mixed or run.diverging.any() or stuck or 2 * draws > most:
                return solution
            del solution
            # The chains double in length. A large model is thinned, so that its memory does not.
            kept = run.energy.shape[1]
            if 2 * run.positions.size > _THINNED_PAST:
                run, stride = run.thinned(2), 2 * stride
            for _ in range(draws // kept):
                run = run.join(sampler.sample(kept).thinned(stride))
            draws *= 2


def _starts(survey: Survey, chains: int, rng: "np.random.Generator") -> Floats:
    """Dispersed positions of finite density, shared among the modes so that R-hat can see them."""
    centres = [mode.position for mode in heavy_modes(survey)] or [survey.position]
    frames = [mode.frame for mode in heavy_modes(survey)]
    base = np.column_stack([centres[i % len(centres)] for i in range(chains)])
    noise = rng.standard_normal(base.shape)
    for i in range(chains):
        noise[:, i] = (
            frames[i % len(frames)] @ noise[:, i] if frames else survey.scale * noise[:, i]
        )
    heights = survey.target.density(base)
    for _ in range(_START_TRIES):
        fallen = heights - survey.target.density(base + noise)
        # A typical point lies half the dimension below the peak.
        wild = ~(fallen < 20 + 2 * len(base))
        if not wild.any():
            break
        noise[:, wild] /= 3
    return np.asarray(base + noise * ~wild)
