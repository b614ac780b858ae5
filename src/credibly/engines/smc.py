"""Sequential Monte Carlo: temper from a wide, proper start to the posterior, without gradients.

The start is a mixture of Student-t distributions round the modes, not the prior, so improper priors
are no obstacle. Runs that share nothing but a schedule go side by side, and must agree.
"""

import math
from dataclasses import dataclass

import numpy as np

from credibly._types import Floats
from credibly.engines.numerical import SampledSolution, Unconverged
from credibly.engines.search import Survey
from credibly.engines.search.group_scales import missed_scale
from credibly.posterior.cloud import Cloud, Replicates, normalise, systematic
from credibly.posterior.diagnostics import Diagnostics
from credibly.text.progress import Update, progress_bar

MAX_DIMENSION = 40
"""Past this, random-walk moves are too slow to be worth a try."""

_RUNS = 16
_PARTICLES = (512, 2048)  # in each run, at each attempt
_FREEDOM = 4.0
_WIDTH = 1.5  # of each mode's component, in its own sds
_WIDE_SHARE, _WIDE_WIDTH = 0.2, 6.0  # a component that reaches modes which the search missed
_KEPT = 0.6  # of the effective size, at each step in temperature
_MOST_STAGES = 100
# Moves go on until each particle has, on average, travelled this many variances of the population
# in each coordinate, or the limit per dimension is reached.
_TRAVEL, _MOST_MOVES = 2.5, 40
_JUMP_SHARE = 0.1  # full-length differences, which carry a particle from one mode to another
_LEAST_EFFECTIVE_SIZE = 1000
_EVIDENCE_ERROR = 0.1
_REMEDY = "Tighten the priors, or remove a symmetry (ordered=True for a mixture's components)."


@dataclass(frozen=True, eq=False)
class _Start:
    """A mixture of multivariate Student-t distributions."""

    centres: list[Floats]
    frames: list[Floats]
    shares: Floats

    @classmethod
    def of(cls, survey: Survey) -> "_Start":
        peaks = np.array([mode.position for mode in survey.modes])
        spread = np.max([mode.spread for mode in survey.modes], axis=0) * _WIDE_WIDTH
        centres = [*peaks, peaks.mean(axis=0)]
        frames = [_WIDTH * m.frame for m in survey.modes] + [np.diag(spread + peaks.std(axis=0))]
        shares = np.append(np.full(len(peaks), (1 - _WIDE_SHARE) / len(peaks)), _WIDE_SHARE)
        return cls(centres, frames, shares)

    def draw(self, count: int, rng: "np.random.Generator") -> Floats:
        x = rng.standard_normal((len(self.centres[0]), count))
        x /= np.sqrt(rng.chisquare(_FREEDOM, count) / _FREEDOM)
        component = rng.choice(len(self.shares), count, p=self.shares)
        for i, (centre, frame) in enumerate(zip(self.centres, self.frames, strict=True)):
            x[:, component == i] = centre[:, None] + frame @ x[:, component == i]
        return x

    def log_density(self, x: Floats) -> Floats:
        power = (_FREEDOM + len(x)) / 2
        constant = math.lgamma(power) - math.lgamma(_FREEDOM / 2)
        constant -= len(x) / 2 * math.log(_FREEDOM * math.pi)
        terms = np.empty((len(self.shares), x.shape[1]))
        for i, (centre, frame) in enumerate(zip(self.centres, self.frames, strict=True)):
            z = np.linalg.inv(frame) @ (x - centre[:, None])
            terms[i] = math.log(self.shares[i]) - np.linalg.slogdet(frame)[1]
            terms[i] -= power * np.log1p(np.einsum("ij,ij->j", z, z) / _FREEDOM)
        top = terms.max(axis=0)
        return np.asarray(constant + top + np.log(np.exp(terms - top).sum(axis=0)))


class _Population:
    """The particles of all runs, run after run."""

    def __init__(self, survey: Survey, size: int, rng: "np.random.Generator") -> None:
        self._density, self._start = survey.target.density, _Start.of(survey)
        self._size, self._rng = size, rng
        self.x = self._start.draw(_RUNS * size, rng)
        self._log_start, self._log_ratio = self._evaluate(self.x)
        self._gain = 2.38 / math.sqrt(2 * len(self.x))  # ter Braak's, for a normal posterior
        self.power = 0.0
        self.log_evidence = np.zeros(_RUNS)

    def _evaluate(self, x: Floats) -> tuple[Floats, Floats]:
        log_start = self._start.log_density(x)
        return log_start, self._density(x) - log_start

    def heat(self) -> None:
        """Raise the posterior's power as far as the weights allow, and resample each run."""
        by_run = self._log_ratio.reshape(_RUNS, -1)
        if not np.isfinite(by_run.max(axis=1)).all():
            raise Unconverged("a run had no particle with any density", _REMEDY)
        alive = self._log_ratio[np.isfinite(self._log_ratio)]
        step = 1 - self.power
        while (w := normalise(step * alive)[0]) @ w * _KEPT * len(alive) > 1:
            step *= 0.8
        self.power = 1.0 if step == 1 - self.power else self.power + step
        chosen = []
        for run, log_ratio in enumerate(by_run):
            weights, log_sum = normalise(step * log_ratio)
            self.log_evidence[run] += log_sum - math.log(self._size)
            picks = self._rng.permutation(systematic(weights, self._size, self._rng))
            chosen.append(run * self._size + picks)
        index = np.concatenate(chosen)
        self.x, self._log_start = self.x[:, index], self._log_start[index]
        self._log_ratio = self._log_ratio[index]

    def move(self) -> None:
        """Metropolis steps along differences between other particles of the same run."""
        rng, count = self._rng, self.x.shape[1]
        partners = self.x.copy()
        low, high = np.quantile(partners[:, :: max(count // 1024, 1)], [0.16, 0.84], axis=1)
        spread = (high - low)[:, None] / 2
        first = np.repeat(np.arange(_RUNS) * self._size, self._size)
        travelled = np.zeros(len(self.x))
        for _ in range(_MOST_MOVES * len(self.x)):
            a, b = first + rng.integers(self._size, size=(2, count))
            gain = self._gain * np.exp(rng.uniform(-1.5, 0.5, count))
            step = np.where(rng.random(count) < _JUMP_SHARE, 1.0, gain) * (
                partners[:, a] - partners[:, b]
            )
            proposed = self.x + step
            log_start, log_ratio = self._evaluate(proposed)
            change = log_start - self._log_start + self.power * (log_ratio - self._log_ratio)
            accepted = -rng.standard_exponential(count) < change
            for old, new in (
                (self.x, proposed),
                (self._log_start, log_start),
                (self._log_ratio, log_ratio),
            ):
                np.copyto(old, new, where=accepted)
            self._gain *= math.exp(accepted.mean() - 0.3)
            travelled += np.minimum((step / spread) ** 2, 4.0) @ accepted / count
            if travelled.min() > _TRAVEL:
                break


@np.errstate(all="ignore")
def solve(survey: Survey, rng: "np.random.Generator") -> SampledSolution:
    if not survey.modes:
        raise Unconverged("there are too many parameters for SMC", 'Fit with method="nuts".')
    for size in _PARTICLES:
        with progress_bar("SMC") as update:
            solution = _run(survey, size, rng, update)
        effective, evidence = solution.diagnostics["effective_size"], solution.evidence
        if effective < _LEAST_EFFECTIVE_SIZE or not (evidence and evidence.error < _EVIDENCE_ERROR):
            cause, remedy = f"independent runs disagree (effective size {effective:,.0f})", _REMEDY
        elif name := missed_scale(survey.target, solution.cloud.points, solution.cloud.weights):
            cause = f"the draws miss the upper tail of '{name}'"
            remedy = f"Give '{name}' a prior with a lighter tail, such as cb.HalfNormal."
        else:
            return solution
    raise Unconverged(cause, remedy, solution)


def _run(survey: Survey, size: int, rng: "np.random.Generator", update: Update) -> SampledSolution:
    population = _Population(survey, size, rng)
    stages = 0
    while population.power < 1:
        if stages == _MOST_STAGES:
            raise Unconverged(
                "tempering never reached the posterior, which may be improper", _REMEDY
            )
        population.heat()
        population.move()
        stages += 1
        update(int(100 * population.power), 100)
    # Weighing each run by its evidence removes the bias of its finite size.
    shares, log_sum = normalise(population.log_evidence)
    noise = Replicates(_RUNS)
    cloud = Cloud(survey.target.constrain(population.x), np.repeat(shares / size, size), noise)
    effective = _effective_size(population.x, cloud)
    diagnostics = Diagnostics(
        "smc",
        f"{_RUNS} independent runs, effective size {effective:,.0f}; errors are standard errors",
        {
            "particles": _RUNS * size,
            "stages": stages,
            "effective_size": effective,
            "modes": len(survey.modes),
        },
    )
    evidence = log_sum - math.log(_RUNS), float(noise.error(shares[None] - 1 / _RUNS)[0])
    return SampledSolution(survey, diagnostics, evidence, cloud)


def _effective_size(x: Floats, cloud: Cloud) -> float:
    """The smallest over coordinates, from how well the runs agree on the bulk and both tails."""
    levels = np.array([0.05, 0.4, 0.6, 0.95])
    below = x[None] <= np.quantile(x, levels, axis=1)[:, :, None]
    share, error = cloud.average(below.reshape(-1, x.shape[1]).astype(np.float64))
    return float(np.nanmin(np.append(share * (1 - share) / error**2, cloud.effective_size)))
