"""Leave-one-out cross-validation, by Pareto smoothed importance sampling.

From Vehtari, Gelman and Gabry, "Practical Bayesian model evaluation using leave-one-out
cross-validation and WAIC" (2017). A row that the weights cannot reach is refitted.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from credibly._types import Bools, Floats
from credibly.errors import ConvergenceError, ModelError
from credibly.expr import Expr
from credibly.model.definition import Definition, Observation
from credibly.model.rows import distinct_rows, on_rows
from credibly.posterior import pareto
from credibly.posterior.cloud import normalise
from credibly.posterior.printing import Printed
from credibly.posterior.refitting import Refitter, row_name
from credibly.posterior.sample import Sample
from credibly.posterior.solution import Solution
from credibly.text.layout import TextTable
from credibly.text.progress import progress_bar
from credibly.text.rounding import rounded, rounded_row

# Past this many refits, the model is too flexible for leaving one row out to be a small change.
MOST_REFITS = 20
_BLOCK_VALUES = 2**21  # log likelihoods held at a time: 16 MB


@dataclass(frozen=True, repr=False, eq=False)
class Loo(Printed):
    """How well a model predicts each row from all the others.

    Attributes
    ----------
    pointwise : ndarray
        The log predictive density of each row: the observed variables, flattened, end to end.
    pareto_k : ndarray
        The tail index of each row's weights, before any refit.
    p_loo : float
        The effective number of parameters. Far more than the real number means a misfit.
    error : float
        The Monte Carlo standard error of ``elpd``.
    refitted : tuple of str
        The rows that were left out by fitting again.
    """

    pointwise: Floats
    pareto_k: Floats
    p_loo: float
    error: float
    refitted: tuple[str, ...]

    @property
    def elpd(self) -> float:
        """The expected log predictive density. Higher is better."""
        return float(self.pointwise.sum())

    @property
    def se(self) -> float:
        """The standard error of ``elpd`` from having only these rows."""
        return standard_error(self.pointwise)

    def _table(self) -> TextTable:
        figures = [*rounded_row([self.elpd, self.se], self.se), rounded(self.p_loo, 1.0)]
        cells = [*figures, f"{len(self.pointwise):,}", f"{self.error:.1g}"]
        return TextTable(["elpd", "se", "p_loo", "rows", "error"], [cells])

    def _notes(self) -> list[str]:
        if not self.refitted:
            return [f"Every Pareto k is at most {pareto.RELIABLE_K}."]
        return [f"Left out by fitting again, as too influential: {', '.join(self.refitted)}."]


def standard_error(pointwise: Floats) -> float:
    """Of a sum over rows; NaN for a single row."""
    return math.sqrt(len(pointwise) * pointwise.var(ddof=1)) if len(pointwise) > 1 else math.nan


@dataclass(frozen=True, eq=False)
class _Rows:
    """The estimates for one observed variable."""

    seen: Observation
    left_out: Floats
    fitted: Floats
    pareto_k: Floats
    doubtful: Bools
    influence: Floats
    """Each draw's share of the Monte Carlo error, over the rows that are not doubtful."""


def loo(
    solution: Solution, condition: Expr | None, names: Sequence[str], rng: "np.random.Generator"
) -> Loo:
    definition = solution.definition
    observed = [seen for seen in map(definition.observation, names) if seen.data.size]
    if not observed:
        raise ModelError("There are no rows to leave out. Add data with m.observe.")
    sample = Sample.of(solution, condition, rng)
    efficiency = sample.efficiency()
    parts = [_smoothed(definition, seen, sample.points, efficiency) for seen in observed]
    influence = np.sum([part.influence for part in parts], axis=0)
    variance = float(influence @ influence) / efficiency
    doubtful = [(part, int(row)) for part in parts for row in np.flatnonzero(part.doubtful)]
    if len(doubtful) > MOST_REFITS:
        raise ConvergenceError(
            f"{len(doubtful):,} rows, starting with {row_name(doubtful[0][0].seen, doubtful[0][1])}"
            f", each move the posterior too far to be left out by reweighting, and at most "
            f"{MOST_REFITS} are refitted. That happens with a parameter for each row, or with "
            "outliers: integrate such parameters out, or try a likelihood with heavier tails."
        )
    refitter = Refitter(solution, condition, sample.points, rng)
    for part, row in doubtful:
        part.left_out[row], error = refitter.log_predictive(part.seen, row)
        variance += error**2
    pointwise = np.concatenate([part.left_out for part in parts])
    return Loo(
        pointwise,
        np.concatenate([part.pareto_k for part in parts]),
        float(sum(part.fitted.sum() for part in parts) - pointwise.sum()),
        math.sqrt(variance),
        tuple(row_name(part.seen, row) for part, row in doubtful),
    )


def _smoothed(
    definition: Definition, seen: Observation, points: Floats, efficiency: float
) -> _Rows:
    terms, count = seen.log_likelihood.reshape(-1), points.shape[1]
    group = np.arange(terms.size)
    if terms.size > 1 and (distinct := distinct_rows([terms], terms.size)) is not None:
        terms, group = distinct.expressions[0].reshape(-1), distinct.group
    bounding = _bounding(seen)
    trusted = np.bincount(group, ~bounding)
    figures, influence = np.empty((3, terms.size)), np.zeros(count)
    for row, values in enumerate(_each_row(definition, terms, points)):
        left_out, k, shares = _one_row(values, efficiency)
        figures[:, row] = left_out, normalise(values)[1] - math.log(count), k
        if k <= pareto.RELIABLE_K:
            influence += trusted[row] * shares
    left, fitted, tails = figures[:, group]
    return _Rows(seen, left, fitted, tails, bounding | (tails > pareto.RELIABLE_K), influence)


def _each_row(definition: Definition, terms: Expr, points: Floats) -> Iterator[Floats]:
    """The value of each term at every point, computed a block of terms at a time."""
    count = points.shape[1]
    step = max(1, _BLOCK_VALUES // count)
    with progress_bar("Leaving rows out") as update:
        for start in range(0, terms.size, step):
            rows = np.arange(start, min(start + step, terms.size))
            yield from definition.evaluate(on_rows(terms, rows), points).reshape(count, -1).T
            update(start, terms.size)


def _one_row(log_likelihood: Floats, efficiency: float) -> tuple[float, float, Floats]:
    """The log predictive density, Pareto k, and each draw's share of the error."""
    if not np.isfinite(log_likelihood).all():
        return math.nan, math.inf, log_likelihood
    log_weights, k = pareto.smooth(-log_likelihood, efficiency)
    weights, log_total = normalise(log_weights)
    products, log_sum = normalise(log_weights + log_likelihood)
    return log_sum - log_total, k, products - weights


def _bounding(seen: Observation) -> Bools:
    """The rows that may limit a parameter's range, as the largest does under Uniform(0, top).

    Without one the posterior reaches where no draw has been, and Pareto k cannot tell.
    """
    flags = np.zeros(seen.log_likelihood.size, bool)
    support = seen.distribution.support
    for limit, nearest in ((support.lower, np.argmin), (support.upper, np.argmax)):
        if limit is not None and not limit.is_constant:
            flags[nearest(seen.data) if limit.size == 1 else slice(None)] = True
    return flags
