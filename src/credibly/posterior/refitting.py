"""The predictive density of one row, by fitting the model again without it.

That density is the evidence with the row over the evidence without it. Averaging the row's
likelihood over the second fit would not do: for an outlier, the average lies in the far tail.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from credibly._types import Floats
from credibly.errors import ConvergenceError, ImproperPosteriorError, ModelError
from credibly.expr import Expr
from credibly.expr.structure import broadcast
from credibly.model.definition import Definition, Observation
from credibly.model.rows import on_rows
from credibly.posterior.sample import Sample
from credibly.posterior.solution import Question, Solution

# Two fits must share this many draws' worth of ground for a bridge good to about 0.3.
_LEAST_OVERLAP = 10.0
_BISECTIONS = 60


def row_name(seen: Observation, row: int) -> str:
    index = np.unravel_index(row, seen.log_likelihood.shape)
    return f"{seen.name}[{', '.join(map(str, index))}]" if index else seen.name


@dataclass(frozen=True, eq=False)
class Refitter:
    """Leaves rows out of ``solution``, of which ``points`` are draws."""

    solution: Solution
    condition: Expr | None
    points: Floats
    rng: "np.random.Generator"

    def log_predictive(self, seen: Observation, row: int) -> tuple[float, float]:
        """The log density of a row given all the others, and its error."""
        definition, name = self.solution.definition, row_name(seen, row)
        try:
            reduced = self._fit(_without(definition, seen, row))
        except ImproperPosteriorError as error:
            raise ImproperPosteriorError(
                f"Without {name} the posterior is improper, so the other rows cannot predict it. "
                "Give every parameter a proper prior."
            ) from error
        except ConvergenceError as error:
            raise ConvergenceError(f"The fit without {name} failed. {error}") from error
        if (without := self._log_mass(reduced)) and (whole := self._whole_mass):
            return whole[0] - without[0], math.hypot(whole[1], without[1])
        term = on_rows(seen.log_likelihood.reshape(-1), np.array([row]))
        others = Sample.of(reduced, self.condition, self.rng).points
        inside, outside = (definition.evaluate(term, p).ravel() for p in (self.points, others))
        value, overlap = bridge(inside, np.where(np.isnan(outside), -np.inf, outside))
        if overlap < _LEAST_OVERLAP:
            raise ConvergenceError(
                f"The fits with and without {name} have too little in common to say how well the "
                "other rows predict it. Check that value, or try a likelihood with heavier tails."
            )
        return value, 1 / math.sqrt(overlap)

    def _fit(self, definition: Definition) -> Solution:
        if self.solution.refit is None:
            raise ModelError("Leaving a row out needs a posterior that cb.fit returned.")
        return self.solution.refit(definition, self.rng)

    @cached_property
    def _whole_mass(self) -> tuple[float, float] | None:
        return self._log_mass(self.solution) or self._log_mass(self._fit(self.solution.definition))

    def _log_mass(self, solution: Solution) -> tuple[float, float] | None:
        """The log evidence inside the condition and its error, if the engine vouches for one."""
        evidence = solution.evidence
        if evidence is None or math.isnan(evidence.error) or solution.on_nodes:
            return None
        if self.condition is None:
            return float(evidence), evidence.error
        share, error = (x.item() for x in solution.law(Question(self.condition)).mean())
        if not share > error:
            return None
        return evidence + math.log(share), math.hypot(evidence.error, error / share)


def _without(definition: Definition, seen: Observation, row: int) -> Definition:
    if seen.distribution.event_ndim:  # its parameters cannot be picked by row
        factor = {f"without {row_name(seen, row)}": -seen.log_likelihood.reshape(-1)[row]}
        return replace(definition, factors={**definition.factors, **factor})
    kept = np.delete(np.arange(seen.data.size), row)
    observations = dict(definition.observations)

    def pick(x: Expr) -> Expr:
        return x.reshape(()) if x.size == 1 else broadcast(x, seen.data.shape).reshape(-1)[kept]

    if kept.size:
        distribution = seen.distribution.select(pick)
        observations[seen.name] = Observation(seen.name, distribution, seen.data.ravel()[kept])
    else:
        del observations[seen.name]
    return replace(definition, observations=observations)


def bridge(inside: Floats, outside: Floats) -> tuple[float, float]:
    """The log ratio of two normalising constants, and how many draws' worth the samples overlap.

    The arguments are the log ratio of the two densities, at draws from the numerator and from
    the denominator. This is the optimal bridge of Meng and Wong (1996).
    """
    pooled = np.concatenate([inside, outside])
    odds = math.log(len(inside) / len(outside))
    finite = pooled[np.isfinite(pooled)]
    margin = math.log(len(pooled)) + 1
    low, high = float(finite.min()) - margin, float(finite.max()) + margin
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        chances = 0.5 + 0.5 * np.tanh((pooled + odds - middle) / 2)
        low, high = (middle, high) if chances.sum() > len(inside) else (low, middle)
    return middle, float(chances @ (1 - chances))
