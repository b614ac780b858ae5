"""Draws from a model's prior."""

import numpy as np

from credibly._types import Floats
from credibly.errors import ModelError
from credibly.model.definition import Definition, Parameter

# Rounds of rejection for an ordered parameter whose elements have different priors.
_ROUNDS = 2000


def prior_points(definition: Definition, count: int, rng: "np.random.Generator") -> Floats:
    """Points drawn from the priors, which must all be proper."""
    points = np.zeros((sum(node.size for node in definition.nodes), count))
    for parameter in definition.parameters:
        if not parameter.prior.proper:
            raise ModelError(
                f"'{parameter.name}' has the improper prior {parameter.prior}, which cannot be "
                "drawn from. Give it a proper one."
            )
        points[definition.rows[parameter.node]] = _draw(definition, parameter, points, rng)
    return points


def _draw(
    definition: Definition, parameter: Parameter, points: Floats, rng: "np.random.Generator"
) -> Floats:
    values = np.empty((points.shape[1], parameter.node.size))
    pending = np.arange(len(values))
    for _ in range(_ROUNDS):
        drawn = definition.simulate(parameter.prior, parameter.node.shape, points[:, pending], rng)
        values[pending] = drawn.reshape(len(pending), parameter.node.size)
        if not parameter.ordered:
            return values.T
        if parameter.exchangeable:
            return np.sort(values).T
        pending = np.flatnonzero((np.diff(values) < 0).any(axis=1))
        if not pending.size:
            return values.T
    raise ModelError(f"The priors of '{parameter.name}' almost never come out in order.")
