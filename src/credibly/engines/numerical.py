"""What the numerical engines' solutions share."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from credibly._types import Floats
from credibly.engines.search import Mode, Survey
from credibly.engines.search.centring import non_centred, partly_centred
from credibly.engines.search.newton import climb
from credibly.engines.search.reform import reformed
from credibly.engines.search.tails import far_tails
from credibly.errors import ConvergenceError, ModelError
from credibly.expr import Expr
from credibly.expr.traversal import inputs_of
from credibly.model.target import Target, hierarchical
from credibly.posterior.cloud import Cloud
from credibly.posterior.diagnostics import Diagnostics, Evidence
from credibly.posterior.posterior import Posterior
from credibly.posterior.solution import Question, Solution

_LARGEST_CLIMB = 2000  # a Newton step then takes seconds
_TOLERANCE = 1e-13
_NOTICEABLE = 10.0  # in log mass: one draw in 20,000
_LARGEST_PROFILED = 40  # each tail costs two climbs
_POWER_SLACK = 0.02  # a power of exactly 1 or 2 may be measured this much too high


def heavy_modes(survey: Survey) -> list[Mode]:
    """The modes that hold enough mass for a sampler to notice."""
    return [m for m in survey.modes if m.log_mass > survey.modes[0].log_mass - _NOTICEABLE]


class NumericalSolution(Solution):
    """A solution that starts from a survey, and finds its mode by climbing."""

    def __init__(
        self, survey: Survey, diagnostics: Diagnostics, evidence: tuple[float, float] | None
    ) -> None:
        definition = survey.target.definition
        found = None if evidence is None else Evidence(*evidence, definition.normalised)
        super().__init__(definition, diagnostics, found)
        self.survey = survey
        self.target = survey.target

    def mode(self, condition: Expr | None) -> Floats:
        target, survey = self.target, self.survey
        if target.dimension > _LARGEST_CLIMB:
            raise ModelError(f"mode() is limited to {_LARGEST_CLIMB:,} parameters. Use the means.")
        starts = np.column_stack([m.position for m in survey.modes] or [survey.position])
        frame = survey.modes[0].frame if survey.modes else np.diag(survey.scale)
        peaks = climb(target.without_jacobian(), starts, frame, _TOLERANCE)
        points = target.constrain(np.column_stack([peak.position for peak in peaks]))
        heights = np.array([peak.height for peak in peaks])
        if condition is not None:
            heights[self.definition.evaluate(condition, points) == 0] = -np.inf
        best = int(np.argmax(heights))
        if not peaks[best].regular and any(map(hierarchical, self.definition.parameters)):
            raise ModelError(
                "This posterior has no mode: its density grows without limit as a group-level "
                "scale shrinks to 0. Use the means or medians."
            )
        return points[:, best]


class SampledSolution(NumericalSolution):
    """A posterior that is one cloud of points."""

    def __init__(
        self,
        survey: Survey,
        diagnostics: Diagnostics,
        evidence: tuple[float, float] | None,
        cloud: Cloud,
    ) -> None:
        super().__init__(survey, diagnostics, evidence)
        self.cloud = cloud

    def clouds(self, question: Question) -> Iterator[Cloud]:
        yield self.cloud

    def draws(self, count: int, rng: "np.random.Generator") -> Floats:
        return self.cloud.resample(count, rng)

    @cached_property
    def _peak(self) -> tuple[Target, Mode] | None:
        """A smooth peak from which to follow the tails, in coordinates that have no funnel."""
        if self.target.dimension > _LARGEST_PROFILED:
            return None
        survey = reformed(self.survey, self.cloud.points, slow=False)
        target, modes = survey.target, survey.modes
        if target.chosen:
            modes = climb(target.density, survey.position[:, None], np.diag(survey.scale))
        plain = list(non_centred(target)) == partly_centred(target)
        return (target, modes[0]) if plain and modes and modes[0].regular else None

    @np.errstate(all="ignore")
    def tail_power(self, subject: Expr, condition: Expr | None) -> Floats:
        """Draws seldom reach far enough to tell, so this is read from the density itself."""
        power = np.full(subject.size, np.inf)
        if self._peak is None:
            return power
        target, mode = self._peak
        coordinates = np.r_[tuple(target.rows[node] for node in inputs_of(subject))]
        evaluate = self.definition.evaluate
        centre = evaluate(subject, target.constrain(mode.position[:, None]))
        for points, fall in far_tails(target, mode, coordinates):
            if condition is None or evaluate(condition, points).all():
                near, beyond = np.log(np.abs(evaluate(subject, points) - centre)).reshape(2, -1)
                found = fall / (beyond - near) - _POWER_SLACK
                power = np.where(beyond > near + 1, np.fmin(power, found), power)
        return power


class Unconverged(ConvergenceError):
    """One engine's failure, with its cause kept apart so that ``auto`` can list it."""

    def __init__(self, cause: str, remedy: str = "", solution: Solution | None = None) -> None:
        unfinished = None if solution is None else Posterior(solution)
        super().__init__(f"{cause[0].upper()}{cause[1:]}. {remedy}".strip(), unfinished)
        self.cause, self.remedy = cause, remedy

    def __reduce__(self) -> tuple[type[ConvergenceError], tuple[str, object]]:
        return ConvergenceError, (str(self), self.posterior)


TRY_AUTO = 'Fit with method="auto", which moves on to an engine that suits the model.'
