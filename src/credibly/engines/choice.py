"""``fit``, and the rule that chooses an engine: the cheapest that passes its own checks."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from credibly._types import Seed
from credibly.backends.cores import one_thread_of_blas
from credibly.engines import exact, grid, importance, laplace, nuts, smc
from credibly.engines.numerical import Unconverged, heavy_modes
from credibly.engines.search import Survey, survey
from credibly.errors import ConvergenceError, ModelError
from credibly.model import Definition, Model
from credibly.model.seeds import seeded
from credibly.posterior.diagnostics import Attempt
from credibly.posterior.posterior import Posterior
from credibly.posterior.solution import Solution

Method: TypeAlias = Literal["auto", "exact", "grid", "importance", "smc", "nuts", "laplace"]

_TEXTBOOK_POINTS = 100


@one_thread_of_blas
def fit(
    model: Model,
    method: Method = "auto",
    *,
    rng: Seed = 0,
    bounds: Mapping[str, tuple[float, float]] | None = None,
    points: int | None = None,
    chains: int | None = None,
    draws: int | None = None,
    warmup: int | None = None,
    metric: Literal["auto", "diagonal", "dense"] | None = None,
    threads: int | None = None,
) -> Posterior:
    """Solve a model, check the answer, and return it or raise.

    Parameters
    ----------
    model : Model
    method : {"auto", "exact", "grid", "importance", "smc", "nuts", "laplace"}
        By default, the cheapest engine that passes its own checks.
    rng : int, Generator, SeedSequence or None
        The same seed gives the same answer. None takes a fresh one.
    bounds, points : dict of (low, high), int
        With ``method="grid"``: the textbook's fixed grid, of ``points`` (100) nodes an axis,
        ends included.
    chains, draws, warmup, metric, threads
        With ``method="nuts"``: 4 chains of 1,000 draws or as many more as the checks need, a
        warm-up that ends once it has settled, the metric that pays best, and a thread a core.

    Raises
    ------
    ImproperPosteriorError
        If the posterior has infinite mass.
    ConvergenceError
        If no engine can vouch for its answer. The unfinished fit is its ``posterior``.

    Examples
    --------
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> alpha, beta = m.param("alpha", cb.Flat()), m.param("beta", cb.Flat())
    >>> x = np.array([-0.86, -0.30, -0.05, 0.73])
    >>> m.observe("deaths", cb.Binomial(5, logit=alpha + beta * x), [0, 1, 3, 5])
    >>> post = cb.fit(m)
    >>> post.method, round(post["beta"].mean(), 2)
    ('grid', 11.64)
    """
    if not isinstance(model, Model):
        raise ModelError(f"fit needs a cb.Model, not {type(model).__name__}.")
    if method not in get_args(Method):
        raise ModelError(f"method must be one of {', '.join(get_args(Method))}, not {method!r}.")
    options = {
        "chains": chains,
        "draws": draws,
        "warmup": warmup,
        "metric": metric,
        "threads": threads,
    }
    given = {name: value for name, value in options.items() if value is not None}
    if given and method != "nuts":
        raise ModelError(f'{", ".join(given)} can be set only with method="nuts".')
    if (bounds is not None and method != "grid") or (bounds is None and points is not None):
        raise ModelError('A fixed grid needs both method="grid" and bounds={name: (low, high)}.')
    settings = nuts.Settings(**given)  # type: ignore[arg-type]
    definition = model.definition()
    if bounds is not None:
        count = _TEXTBOOK_POINTS if points is None else points
        return _posterior(grid.solve_fixed(survey(definition), bounds, count))
    if method in ("auto", "exact") and (solution := exact.solve(definition)) is not None:
        return _posterior(solution)
    if method == "exact":
        raise ModelError('This model has no closed form that credibly knows. Use method="auto".')
    if method == "auto":
        return _posterior(_first_to_pass(definition, seeded(rng)))
    return _posterior(_run(method, survey(definition), seeded(rng), settings))


def _posterior(solution: Solution) -> Posterior:
    solution.refit = _refit
    return Posterior(solution)


def _refit(definition: Definition, rng: "np.random.Generator") -> Solution:
    return exact.solve(definition) or _first_to_pass(definition, rng)


def _run(
    method: str, found: Survey, rng: "np.random.Generator", settings: nuts.Settings
) -> Solution:
    if method == "grid":
        return grid.solve(found)
    if method == "nuts":
        return nuts.solve(found, rng, settings)
    solvers = {"importance": importance.solve, "smc": smc.solve, "laplace": laplace.solve}
    return solvers[method](found, rng)


def _reason_to_skip(method: str, found: Survey) -> str | None:
    limits = {
        "grid": grid.MAX_DIMENSION,
        "importance": importance.MAX_DIMENSION,
        "smc": smc.MAX_DIMENSION,
    }
    dimension, modes = found.target.dimension, len(heavy_modes(found))
    if dimension > limits.get(method, dimension):
        return f"{dimension} parameters are more than {limits[method]}"
    if modes > 1 and method in ("importance", "nuts"):
        return f"the posterior has {modes} modes"
    return None


def _first_to_pass(definition: Definition, rng: "np.random.Generator") -> Solution:
    found = survey(definition)
    tried = [Attempt("exact", "the model has no closed form")]
    failures: list[Unconverged] = []
    for method in ("grid", "importance", "nuts", "smc"):
        reason = _reason_to_skip(method, found)
        if reason is None:
            try:
                return _noting(tried, _run(method, found, rng, nuts.Settings()))
            except Unconverged as failure:
                failures.append(failure)
                reason = failure.cause
        tried.append(Attempt(method, reason))
    unfinished = next((f.posterior for f in reversed(failures) if f.posterior is not None), None)
    if unfinished is not None:
        _noting(tried, unfinished.solution)
    advice = [f.remedy for f in failures if "method=" not in f.remedy][:1]
    if not definition.normalised:
        advice.append("With improper priors the posterior may be improper too: make them proper.")
    causes = "".join(f"\n  {attempt.method}: {attempt.reason}" for attempt in tried[1:])
    raise ConvergenceError(
        f"No engine could vouch for an answer.{causes}\n{' '.join(advice)}", unfinished
    )


def _noting(tried: list[Attempt], solution: Solution) -> Solution:
    diagnostics = solution.diagnostics
    solution.diagnostics = replace(diagnostics, tried=(*tried, *diagnostics.tried))
    return solution
