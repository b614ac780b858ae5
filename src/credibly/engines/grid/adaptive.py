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
# A smooth integrand's error falls as exp(-c / step), which says how much finer to go. If that has
# failed so many times, the integrand is not smooth, and the step is halved.
_SMOOTH_TRIES, _FINEST, _LEAST_FINER = 3, 0.5, 0.8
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
    solution, tries = None, 0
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
        wanted, tries = MEAN_TOLERANCE / (2 * len(steps)), tries + 1
        factor = np.clip(np.log(errors) / np.log(wanted), _FINEST, _LEAST_FINER)
        steps = steps * np.where(errors > wanted, factor if tries <= _SMOOTH_TRIES else _FINEST, 1)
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
