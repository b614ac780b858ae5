"""The normal approximation at the mode, on the unconstrained scale. It claims no accuracy."""

import math

import numpy as np

from credibly._types import Floats
from credibly.engines import quasi
from credibly.engines.numerical import TRY_AUTO, SampledSolution, Unconverged, heavy_modes
from credibly.engines.search import Survey
from credibly.engines.search.newton import climb
from credibly.posterior import pareto
from credibly.posterior.cloud import Cloud, Unstated
from credibly.posterior.diagnostics import Diagnostics

_LEVEL = 2  # 8,000 points, and their mirror images


class LaplaceSolution(SampledSolution):
    centre: Floats
    frame: Floats

    def draws(self, count: int, rng: "np.random.Generator") -> Floats:
        normal = rng.standard_normal((len(self.centre), count))
        return self.target.constrain(self.centre[:, None] + self.frame @ normal)


def solve(survey: Survey, rng: "np.random.Generator") -> LaplaceSolution:
    target, dimension = survey.target, survey.target.dimension
    if not survey.modes or not survey.modes[0].regular:
        cause = "has no smooth peak" if survey.modes else "has too many parameters"
        raise Unconverged(f"the posterior {cause} for a normal approximation", TRY_AUTO)
    if len(heavy_modes(survey)) > 1:
        raise Unconverged("the posterior has several modes, and a normal has one", TRY_AUTO)
    first = survey.modes[0]
    (mode,) = climb(target.density, first.position[:, None], first.frame, 1e-12, step=1e-3)
    half = quasi.normals(dimension, _LEVEL, rng)
    # Mirrored and whitened, the points have exactly the normal's mean and covariance.
    white = np.linalg.solve(np.linalg.cholesky(half @ half.T / half.shape[1]), half)
    normal = np.concatenate([white, -white], axis=1)
    positions = mode.position[:, None] + mode.frame @ normal
    _, k = pareto.smooth(target.density(positions) + 0.5 * (normal * normal).sum(axis=0))
    verdict = "close" if k <= pareto.RELIABLE_K else "a poor match"
    diagnostics = Diagnostics(
        "laplace",
        f"a normal approximation of unknown error, {verdict} by Pareto k ({k:.2f})",
        {"pareto_k": k, "modes": len(survey.modes)},
    )
    evidence = mode.log_mass + 0.5 * dimension * math.log(2 * math.pi), math.nan
    cloud = Cloud.of_draws(target.constrain(positions), Unstated())
    solution = LaplaceSolution(survey, diagnostics, evidence, cloud)
    solution.centre, solution.frame = mode.position, mode.frame
    return solution
