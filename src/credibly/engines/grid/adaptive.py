"""The grid engine: it places and refines its own lattice, and states its error."""

import numpy as np

from credibly._types import Floats
from credibly.engines.grid.lattice import MAX_DIMENSION, Lattice, mesh, roughness
from credibly.engines.grid.placement import (
    FIRST_STEP,
    Frame,
    first_box,
    fitted_box,
    marginals,
    node_count,
    unbounded,
)
from credibly.engines.grid.solution import MOST_NODES, GridSolution
from credibly.engines.numerical import TRY_AUTO, Unconverged
from credibly.engines.search import Survey
from credibly.errors import ModelError

MEAN_TOLERANCE = 1e-3
"""The promised accuracy of a parameter's mean, in sds."""
_FINER = 0.65  # a smooth integrand's error falls steeply, so a small refinement often does
_ROUNDS = 40


@np.errstate(all="ignore")
def solve(survey: Survey) -> GridSolution:
    target = survey.target
    if target.dimension > MAX_DIMENSION:
        raise ModelError(
            f"A grid takes at most {MAX_DIMENSION} parameters, and this model has "
            f"{target.dimension}. {TRY_AUTO}"
        )
    frame, widths = Frame.around(*survey.straightened)
    steps = np.minimum(FIRST_STEP[target.dimension - 1], FIRST_STEP[-1] * widths)
    box = first_box(frame, len(survey.modes) > 1)
    solution, factor = None, _FINER
    for _ in range(_ROUNDS):
        lattice = frame.lattice(box, steps) if node_count(box, steps) <= MOST_NODES else None
        if lattice is None:
            break
        if unbounded(lattice):
            raise Unconverged(
                "the grid found no end to the posterior's tails, which may be improper",
                "Give every parameter a proper prior.",
            )
        fitted, reached = fitted_box(lattice)
        if not reached:
            box = np.column_stack([np.minimum(box, fitted)[:, 0], np.maximum(box, fitted)[:, 1]])
            continue
        solution = GridSolution(survey, frame, lattice, box, steps)
        errors = _errors_by_axis(lattice)
        if errors.sum() <= MEAN_TOLERANCE:
            return solution
        steps = np.where(errors > MEAN_TOLERANCE / (2 * len(steps)), factor * steps, steps)
        factor = 0.5
    raise Unconverged(
        f"the grid did not settle within {MOST_NODES:,} nodes: the posterior has a cliff, a "
        "narrow ridge or narrow modes far apart",
        TRY_AUTO,
        solution,
    )


def _errors_by_axis(lattice: Lattice) -> Floats:
    """How much halving each axis moves the mass or any parameter's mean, in sds."""
    weights = lattice.weights.ravel()
    # The lattice's own coordinates have moments even where the parameters have none.
    values = np.concatenate([mesh(lattice.axes), lattice.points])
    values = np.where(weights > 1e-16, values - values[:, [np.argmax(weights)]], 0.0)
    values -= (values @ weights)[:, None]
    values /= np.sqrt((values * values) @ weights)[:, None]
    errors = np.fmax.reduce(
        roughness(np.vstack([values * weights, weights]), lattice.halving.waves)
    )
    # A peak on one node passes no test by right.
    sharp = [masses.max() > 0.3 for masses in marginals(lattice)]
    return np.where(sharp, 1.0, errors)
