"""A conjugate posterior's answers: by formula, then by quadrature, then from weighted points."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain

import numpy as np

from credibly._types import Floats
from credibly.distributions import Normal
from credibly.engines import quasi
from credibly.engines.exact import proposals
from credibly.engines.exact.blocks import Blocks
from credibly.engines.exact.closed_forms import ClosedForms
from credibly.engines.exact.intervals import IntervalLaw, intervals
from credibly.engines.exact.latent import Latent, element, needed
from credibly.engines.exact.mixtures import mixtures
from credibly.engines.exact.sampled import Sampler, steered
from credibly.expr import Expr, ops
from credibly.expr.graph import ZERO
from credibly.expr.structure import broadcast
from credibly.model import Definition
from credibly.posterior.cloud import Cloud, Replicates
from credibly.posterior.cloud_law import CloudLaw
from credibly.posterior.diagnostics import Diagnostics, Evidence
from credibly.posterior.law import Event, Law, Stacked
from credibly.posterior.refinement import Refined
from credibly.posterior.solution import Question, Solution


class ExactSolution(Solution):
    deterministic = True

    def __init__(
        self, definition: Definition, blocks: Blocks, diagnostics: Diagnostics, evidence: Evidence
    ) -> None:
        super().__init__(definition, diagnostics, evidence)
        self._blocks = blocks
        self._closed_forms = ClosedForms(blocks, definition.rows)

    def law(self, question: Question) -> Law:
        subject = question.subject
        if not isinstance(subject, Expr):
            return super().law(question)
        if ops.is_event(subject) and not question.threshold:
            found = intervals(subject)
            if found is None or list(found.inside) in ([False, True], [True, False]):
                return super().law(question)
            return Event(self.law(replace(question, threshold=True)), 1, True)
        # A formula stands as it is: nothing can improve on its error, which is rounding's.
        closed = self._closed_forms.find(question)
        if closed is not None:
            return closed
        if subject.shape:
            # Each element needs fewer dimensions than the whole, and may have a formula of its own.
            parts = (replace(question, subject=element(subject, i)) for i in range(subject.size))
            laws = [self.law(part) for part in parts]
            return laws[0] if len(laws) == 1 else Stacked(laws)
        name = str(subject)
        if subject.is_constant:
            twice = np.full((1, 2), subject.value)
            return CloudLaw(twice, Cloud.of_draws(twice, Replicates(2)), name)
        sampler = Sampler(self._latent(question), subject, question.condition, name)
        smooth = self._mixtures(question, subject, ZERO)
        return Refined(chain(self._intervals(question, subject), smooth, sampler.laws()), name)

    def _intervals(self, question: Question, subject: Expr) -> Iterator[Law]:
        found = intervals(subject) if ops.is_event(subject) else None
        if found is not None:
            closed = self._closed_forms.find(Question(found.quantity, question.condition))
            laws = self._mixtures(question, found.quantity, ZERO) if closed is None else [closed]
            yield from (IntervalLaw(law, found) for law in laws)

    def shortcuts(self, question: Question) -> Iterator[Law]:
        closed = self._closed_forms.find(question)
        if closed is not None:
            yield closed
        elif type(question.subject) is Normal:
            shape, given = question.shape, question.subject.parameters
            mu, sigma = (broadcast(given[name], shape) for name in ("mu", "sigma"))
            each = [
                self._mixtures(question, element(mu, i), element(sigma, i))
                for i in range(math.prod(shape))
            ]
            yield from map(Stacked, zip(*each, strict=False))

    def _mixtures(self, question: Question, mean: Expr, noise: Expr) -> Iterator[Law]:
        if question.condition is None:
            yield from mixtures(self._blocks, self.definition.rows, mean, noise)

    def _latent(self, question: Question) -> Latent:
        places = self.definition.rows
        return Latent(self._blocks, places, needed(places, question.expressions))

    def clouds(self, question: Question) -> Iterator[Cloud]:
        """What the question does not need is held at its mode."""
        # A condition asked about by itself is a request for whole points inside it.
        whole = question.subject is question.condition
        latent, mode = self._everything if whole else self._latent(question), self._blocks.mode()
        mixture = proposals.broad(latent.dimension) + steered(latent, question.condition).proposals
        for level in range(quasi.LEVELS):
            if not proposals.fits(level, mixture, len(mode) + math.prod(question.shape)):
                return
            scores = proposals.scores_from(mixture, level)
            points = np.repeat(mode[:, None], len(scores.weights), axis=1)
            points[latent.columns] = latent.points(scores.points)
            yield replace(scores, points=points)

    def smooth_clouds(self, question: Question) -> Iterator[Cloud]:
        if question.condition is not None:
            return self.clouds(question)
        noise = proposals.LatticeNoise(jumps=False)
        return (replace(cloud, noise=noise) for cloud in self.clouds(question))

    def draws(self, count: int, rng: "np.random.Generator") -> Floats:
        return self._everything.draws(count, rng)

    @cached_property
    def _everything(self) -> Latent:
        return Latent(self._blocks, self.definition.rows, np.arange(len(self._blocks.kind)))

    def mode(self, condition: Expr | None) -> Floats:
        return self._blocks.mode()
