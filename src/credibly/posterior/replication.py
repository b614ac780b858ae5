"""Posterior predictive checks: does the model make data like those that were seen?"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from credibly._types import Floats
from credibly.errors import ModelError
from credibly.expr import Expr
from credibly.model.definition import Definition, Observation
from credibly.posterior.cloud import Cloud
from credibly.posterior.printing import Printed
from credibly.posterior.solution import Question, Solution
from credibly.text.rounding import probability, rounded_row

Statistic: TypeAlias = Callable[[Floats], Any]

MOST_VALUES = 250_000_000
"""The most numbers that are handed back at once: 2 GB."""

_BLOCK_VALUES = 2**20  # simulated at a time: 8 MB
# By default, a large data set gets fewer replicates, to keep within this many simulated values.
_REPLICATES, _FEWEST_REPLICATES, _BUDGET = 4000, 200, 200_000_000
# Only these are known to mean the same with ``axis=``. Another function's may mean anything.
_REDUCTIONS = (np.min, np.max, np.amin, np.amax, np.mean, np.median, np.std, np.var, np.sum, np.ptp)
# The same counts in another order can give a statistic that differs by this much rounding.
_TIE_ULPS = 16
# A tail smaller than this, on either side, is called a misfit.
_SURPRISING = 0.01
# If none of n replicates is in a tail, the tail is below this over n with 95% confidence.
_RULE_OF_THREE = 3


@dataclass(frozen=True, repr=False, eq=False)
class Check(Printed):
    """A statistic of the data, set against the same statistic of data from the fitted model.

    Attributes
    ----------
    label : str
        Such as ``min(y)``.
    observed : float
    replicated : ndarray
        The statistic of each replicate.
    p_value : float
        P(replicate < observed), with ties counting half. Near 0 or 1, the model fails.
    error : float
        The Monte Carlo standard error of ``p_value``.
    """

    label: str
    observed: float
    replicated: Floats
    p_value: float
    error: float

    def _notes(self) -> list[str]:
        low, high = np.quantile(self.replicated, [0.025, 0.975], method="inverted_cdf").tolist()
        seen, start, end = rounded_row([self.observed, low, high], (high - low) / 4)
        verdict = "reproduces" if low <= self.observed <= high else "seldom reproduces"
        if 0.5 - abs(self.p_value - 0.5) < _SURPRISING:
            verdict = "does not reproduce"
        return [
            f"{self.label} is {seen}, and 95% of replicates have {start} to {end}. {self._tail()} "
            f"The model {verdict} this feature of the data."
        ]

    def _tail(self) -> str:
        count = len(self.replicated)
        if 0 < self.p_value < 1:
            return (
                f"A replicate is lower with probability {probability(self.p_value)} "
                f"(Monte Carlo error {self.error:.1g})."
            )
        side = "low" if self.p_value == 0 else "high"
        bound = _RULE_OF_THREE / (count + _RULE_OF_THREE)
        return f"None of {count:,} is as {side}: the probability of that is below {bound:.2g}."


def replicates(
    solution: Solution, condition: Expr | None, name: str, count: int, rng: "np.random.Generator"
) -> Floats:
    definition = solution.definition
    seen = definition.observation(name)
    if count * seen.data.size > MOST_VALUES:
        raise ModelError(
            f"{count:,} replicates of '{name}' are {count * seen.data.size:,} values, past the "
            f"limit of {MOST_VALUES:,}. Ask for fewer, or use check(), which keeps none."
        )
    return simulated(definition, seen, solution.draws_given(condition, count, rng), rng)


def simulated(
    definition: Definition, seen: Observation, points: Floats, rng: "np.random.Generator"
) -> Floats:
    """A replicate of the data at each point."""
    return np.concatenate(list(_blocks(definition, seen, points, rng)))


def check(
    solution: Solution,
    condition: Expr | None,
    name: str,
    statistic: Statistic,
    count: int | None,
    rng: "np.random.Generator",
) -> Check:
    seen = solution.definition.observation(name)
    if not callable(statistic):
        raise ModelError(f"The statistic must be a function, such as np.min, not {statistic!r}.")
    if not seen.data.size:
        raise ModelError(f"'{name}' has no values to check.")
    if count is None:
        count = min(_REPLICATES, max(_FEWEST_REPLICATES, _BUDGET // seen.data.size))
    observed = float(_apply(statistic, seen.data[None].copy(), f"'{name}'")[0])
    if math.isinf(observed):
        raise ModelError(f"The statistic of '{name}' is infinite. Choose one that is finite.")
    if (cloud := _sampled_cloud(solution, condition)) is None:
        points = solution.draws_given(condition, count, rng)
    else:
        picks = cloud.picks(count, rng)
        points = cloud.points[:, picks]
    blocks = _blocks(solution.definition, seen, points, rng)
    replicated = np.concatenate([_apply(statistic, b, f"a replicate of '{name}'") for b in blocks])
    tied = np.abs(replicated - observed) <= _TIE_ULPS * np.spacing(abs(observed))
    scores = np.where(tied, 0.5, replicated < observed)
    called = getattr(statistic, "__name__", "")
    label = f"{called}({name})" if called.isidentifier() else f"The statistic of {name}"
    # One more score on each side keeps the error above zero when every replicate agrees.
    error = math.sqrt(np.append(scores, [0.0, 1.0]).var() / count)
    if cloud is not None:
        influence = np.bincount(picks, (scores - scores.mean()) / count, len(cloud.weights))
        error = float(np.fmax(error, cloud.noise.error(influence[None].astype(float))[0]))
    return Check(label, observed, replicated, float(scores.mean()), error)


def _blocks(
    definition: Definition, seen: Observation, points: Floats, rng: "np.random.Generator"
) -> Iterator[Floats]:
    step = max(1, _BLOCK_VALUES // max(seen.data.size, 1))
    for start in range(0, points.shape[1], step):
        block = points[:, start : start + step]
        yield definition.simulate(seen.distribution, seen.data.shape, block, rng)


def _sampled_cloud(solution: Solution, condition: Expr | None) -> Cloud | None:
    """A sampler's points, whose own noise is part of the error. None if fresh ones can be had."""
    if solution.deterministic or solution.on_nodes:
        return None
    clouds = solution.clouds(Question(solution.definition.nodes[0], condition))
    return next(solution.conditioned(clouds, condition), None)


def _apply(statistic: Statistic, data_sets: Floats, where: str) -> Floats:
    if any(statistic is known for known in _REDUCTIONS):
        values = statistic(data_sets.reshape(len(data_sets), -1), axis=1)  # type: ignore[call-arg]
    else:
        values = [_one_number(statistic(data), where) for data in data_sets]
    result = np.asarray(values, dtype=np.float64)
    if np.isnan(result).any():
        raise ModelError(f"The statistic of {where} is NaN. Define it for every possible data set.")
    return result


def _one_number(value: Any, where: str) -> float:
    array = np.asarray(value)
    if array.size != 1 or array.dtype.kind not in "biuf":
        found = f"{array.size} values" if array.size != 1 else repr(value)
        raise ModelError(f"The statistic of {where} must be one number, but it gave {found}.")
    return float(array.item())
