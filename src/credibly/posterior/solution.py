"""The protocol through which an engine answers questions, and refines its answers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from credibly._types import Floats, Shape
from credibly.distributions.base import Distribution
from credibly.errors import ConvergenceError, ModelError
from credibly.expr import Expr, ops
from credibly.model import Definition
from credibly.posterior.cloud import BOUND, Cloud, Replicates
from credibly.posterior.cloud_law import CloudLaw
from credibly.posterior.diagnostics import Diagnostics, Evidence
from credibly.posterior.law import Event, Law
from credibly.posterior.moments import tails_of
from credibly.posterior.predictive import PredictiveLaw
from credibly.posterior.refinement import Refined

# Fewer points than this inside a condition say nothing, not even how wrong they are.
_FEWEST_POINTS = 30
# A sampling engine predicts longer arrays than this by simulation, which is far cheaper.
_LARGEST_AVERAGED = 8
# Simulated values that put a mean's error bound within 0.01 sd, and the memory allowed for them.
_SIMULATIONS, _SIMULATED_VALUES = 2**20, 2**25
_RUNS = 16
_LARGEST_BATCH = 2**22


@dataclass(frozen=True, eq=False)
class Question:
    """What is asked about: an expression or a new observation, perhaps given an event."""

    subject: Expr | Distribution
    condition: Expr | None = None
    threshold: bool = False
    """Whether all that is wanted is the probability that the subject is above zero."""

    @property
    def shape(self) -> Shape:
        return self.subject.shape

    @property
    def expressions(self) -> list[Expr]:
        """All that the answer depends on."""
        subject = self.subject
        found = [subject] if isinstance(subject, Expr) else list(subject.parameters.values())
        return found if self.condition is None else [*found, self.condition]


class Solution(ABC):
    """What an engine found. ``Posterior`` is the same shell around each."""

    deterministic = False
    """Whether errors are bounds, held to the tolerances in ``refinement``."""
    on_nodes = False
    """Whether the posterior is taken to be its nodes, so that every moment exists."""
    refit: "Callable[[Definition, np.random.Generator], Solution] | None" = None
    """Solves a changed model. ``fit`` sets it, since this layer knows of no engine."""

    def __init__(
        self, definition: Definition, diagnostics: Diagnostics, evidence: Evidence | None = None
    ) -> None:
        self.definition = definition
        self.diagnostics = diagnostics
        self.evidence = evidence

    @abstractmethod
    def clouds(self, question: Question) -> Iterator[Cloud]:
        """Ever better clouds for the question, not yet conditioned. A sampler has just one."""

    @abstractmethod
    def draws(self, count: int, rng: "np.random.Generator") -> Floats:
        """Equally weighted points, in random order."""

    @abstractmethod
    def mode(self, condition: Expr | None) -> Floats:
        """The point of highest density."""

    def smooth_clouds(self, question: Question) -> Iterator[Cloud]:
        """Like ``clouds``, for averaging smooth functions only."""
        return self.clouds(question)

    def shortcuts(self, question: Question) -> Iterator[Law]:
        """Laws to try before any cloud, such as closed forms."""
        return iter(())

    def tail_power(self, subject: Expr, condition: Expr | None) -> Floats:
        """For each element, the lowest order of moment that is known not to exist."""
        return np.full(subject.size, np.inf)

    def chains(self) -> Floats:
        """Points shaped (row, chain, draw)."""
        raise ModelError(
            f"The {self.diagnostics.method} engine has no chains. "
            'Use post.draws(), or fit with method="nuts".'
        )

    def sampler_statistics(self) -> dict[str, Floats]:
        """Arrays shaped (chain, draw), under ArviZ's names."""
        return {}

    def law(self, question: Question) -> Law:
        """The answer, refined as far as each figure asked of it needs."""
        subject = question.subject
        if isinstance(subject, Expr) and not question.threshold and ops.is_event(subject):
            margin, upper = _margin(subject)
            return Event(self.law(Question(margin, question.condition, True)), subject.size, upper)
        laws = self._laws(question)
        law = Refined(laws, str(subject)) if self.deterministic else next(laws, None)
        if law is None:
            raise too_rare(question.condition)
        return law

    def _laws(self, question: Question) -> Iterator[Law]:
        if isinstance(question.subject, Distribution):
            question = replace(question, subject=question.subject.elementwise())
        yield from self.shortcuts(question)
        subject = question.subject
        if isinstance(subject, Expr):
            tails = tails_of(subject, self.definition)
            power = partial(self.tail_power, subject, question.condition)
            for cloud in self.conditioned(self.clouds(question), question.condition):
                values = self.definition.evaluate(subject, cloud.points)
                rows = values.reshape(len(values), -1).T
                yield CloudLaw(rows, cloud, str(subject), tails=tails, tail_power=power)
            return
        large = math.prod(subject.shape) > _LARGEST_AVERAGED and not self.deterministic
        if subject.event_ndim or large:
            yield self._simulated(subject, question)
            return
        for cloud in self.conditioned(self.smooth_clouds(question), question.condition):
            yield PredictiveLaw(
                self.definition,
                subject,
                cloud,
                lambda expression: self.law(replace(question, subject=expression)),
                lambda: self._simulated(subject, question),
            )

    def conditioned(self, clouds: Iterator[Cloud], condition: Expr | None) -> Iterator[Cloud]:
        """The clouds restricted to ``condition``, but for those with too few points left."""
        for cloud in clouds:
            if condition is None:
                yield cloud
                continue
            weights = cloud.weights * self.definition.evaluate(condition, cloud.points).ravel()
            if weights.sum() > 0 and (kept := cloud.reweighted(weights)).effective_size >= (
                min(_FEWEST_POINTS, cloud.effective_size / 2)
            ):
                yield kept

    def draws_given(self, condition: Expr | None, count: int, rng: "np.random.Generator") -> Floats:
        """``draws``, restricted to an event."""
        if condition is None:
            return self.draws(count, rng)
        if self.deterministic:
            # Rejection gives independent draws, if the event is not too rare for it.
            kept, batch = [], 2 * count
            while batch <= max(_LARGEST_BATCH // len(self.definition.labels()), 2 * count):
                points = self.draws(batch, rng)
                kept.append(points[:, self.definition.evaluate(condition, points).ravel() != 0])
                if sum(part.shape[1] for part in kept) >= count:
                    return np.concatenate(kept, axis=1)[:, :count]
                batch *= 4
        best = None
        for best in self.conditioned(self.clouds(Question(condition, condition)), condition):
            if best.effective_size >= count:
                break
        if best is None:
            raise too_rare(condition)
        return best.resample(count, rng)

    def _simulated(self, distribution: Distribution, question: Question) -> Law:
        rng = np.random.default_rng(0)
        if self.deterministic:
            count = min(_SIMULATIONS, _SIMULATED_VALUES // math.prod(distribution.shape))
            points = self.draws_given(question.condition, _RUNS * max(count // _RUNS, 1), rng)
            cloud: Cloud | None = Cloud.of_draws(points, Replicates(_RUNS, BOUND))
        else:
            cloud = next(self.conditioned(self.clouds(question), question.condition), None)
        if cloud is None:
            raise too_rare(question.condition)
        draws = self.definition.simulate(distribution, distribution.shape, cloud.points, rng)
        discrete = distribution.support.kind == "integer"
        return CloudLaw(draws.reshape(len(draws), -1).T, cloud, str(distribution), discrete)


def _margin(event: Expr) -> tuple[Expr, bool]:
    """A quantity that is above zero just when the event holds (True) or just when it fails."""
    if event.op == "lt":
        return event.args[1] - event.args[0], True
    if event.op == "le":
        return event.args[0] - event.args[1], False
    return event, True


def too_rare(condition: Expr | None) -> ConvergenceError:
    return ConvergenceError(
        f"Too little of the posterior has {condition} to say anything given it. Build the "
        "condition into the priors, with cb.Truncated or cb.Flat(lower=...), and fit again."
    )
