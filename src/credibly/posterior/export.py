"""A posterior as the xarray ``DataTree`` that ArviZ reads."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from credibly._types import Floats
from credibly._version import __version__
from credibly.errors import MissingExtraError, ModelError
from credibly.expr import Expr
from credibly.model.definition import Definition, Observation
from credibly.posterior.replication import MOST_VALUES, simulated
from credibly.posterior.sample import Sample
from credibly.posterior.solution import Solution

if TYPE_CHECKING:
    import xarray

_SAMPLE_DIMENSIONS = ("chain", "draw")


def to_arviz(
    solution: Solution, condition: Expr | None, rng: "np.random.Generator"
) -> "xarray.DataTree":
    try:
        import xarray
    except ImportError as error:
        raise MissingExtraError.for_extra("to_arviz", "arviz") from error

    definition, sample = solution.definition, Sample.of(solution, condition, rng)
    points, observed = sample.points, definition.observations
    _check_exportable(definition, points.shape[1])
    drawn = {
        "posterior": definition.named(points),
        "log_likelihood": {
            name: _by_row(definition.evaluate(seen.log_likelihood, points))
            for name, seen in observed.items()
        },
        "posterior_predictive": {
            name: _typed(seen, _by_row(simulated(definition, seen, points, rng)))
            for name, seen in observed.items()
        },
        "sample_stats": _statistics(solution, sample),
    }
    attributes = {
        "inference_library": "credibly",
        "inference_library_version": __version__,
        "engine": solution.diagnostics.method,
    } | ({} if condition is None else {"given": str(condition)})
    groups = {
        group: _dataset(
            {
                name: v.reshape(sample.chains, len(v) // sample.chains, *v.shape[1:])
                for name, v in arrays.items()
            },
            _SAMPLE_DIMENSIONS,
        )
        for group, arrays in drawn.items()
    }
    data = {name: _typed(seen, np.array(seen.data, ndmin=1)) for name, seen in observed.items()}
    groups["observed_data"] = _dataset(data, ())
    filled = {name: group.assign_attrs(attributes) for name, group in groups.items() if group}
    return xarray.DataTree.from_dict(filled)


def _check_exportable(definition: Definition, count: int) -> None:
    for name in [*definition.quantities, *definition.observations]:
        if "/" in name or name in _SAMPLE_DIMENSIONS:
            raise ModelError(
                f"ArviZ cannot hold a variable called '{name}': 'chain', 'draw' and names with a "
                "slash are reserved. Rename it in the model."
            )
    values = 2 * count * sum(seen.data.size for seen in definition.observations.values())
    if values > MOST_VALUES:
        raise ModelError(
            f"The log likelihood and replicates would be {values:,} values, past the limit of "
            f"{MOST_VALUES:,}. Use post.draws(), post.loo() and post.check(), which keep neither."
        )


def _statistics(solution: Solution, sample: Sample) -> dict[str, Any]:
    if sample.markov:
        return {name: v.flatten() for name, v in solution.sampler_statistics().items()}
    return {"diverging": np.zeros(sample.points.shape[1], bool)}


def _by_row(draws: Floats) -> Floats:
    """ArviZ takes a single observed number as a vector of one."""
    return draws if draws.ndim > 1 else draws[:, None]


def _typed(seen: Observation, values: Floats) -> Any:
    """ArviZ tells counts from measurements by their type."""
    counts = seen.distribution.support.kind == "integer" and (np.abs(values) < 2.0**63).all()
    return values.astype(np.int64) if counts else values


def _dataset(arrays: Mapping[str, Any], leading: tuple[str, ...]) -> "xarray.Dataset":
    import xarray

    dataset = xarray.Dataset(
        {
            name: ([*leading, *(f"{name}_dim_{i}" for i in range(v.ndim - len(leading)))], v)
            for name, v in arrays.items()
        }
    )
    return dataset.assign_coords({name: np.arange(size) for name, size in dataset.sizes.items()})
