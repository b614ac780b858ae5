"""Answering questions from a lattice, with finer lattices and quasi-random points in reserve."""

from collections.abc import Iterator

import numpy as np

from credibly._types import Floats
from credibly.engines import quasi
from credibly.engines.grid.lattice import Lattice
from credibly.engines.grid.node_law import NodeLaw
from credibly.engines.grid.placement import Frame, marginals, node_count
from credibly.engines.numerical import NumericalSolution
from credibly.engines.search import Survey
from credibly.posterior.cloud import BOUND, Cloud, Replicates, normalise
from credibly.posterior.diagnostics import Diagnostics
from credibly.posterior.law import Law
from credibly.posterior.solution import Question

MOST_NODES = 1_500_000
_FINER = 0.6
_LINE_LEVELS = 4
_QUASI_LEVELS = (2, 4, 6, 8, 10)
# The logistic proposal's scale over the posterior's sd. The first puts one point in a hundred
# beyond the posterior's one in a million.
_WIDTH, _TAIL_WIDTH = 0.75, 1.3
# In average weights: what a rare event could hold and yet be missed by every copy.
_RESOLUTION = 0.05


class GridSolution(NumericalSolution):
    deterministic = True

    def __init__(
        self, survey: Survey, frame: Frame, lattice: Lattice, box: Floats, steps: Floats
    ) -> None:
        shape = lattice.weights.shape
        error = float(lattice.halving.error(lattice.weights.reshape(1, -1))[0]) + 1e-12
        diagnostics = Diagnostics(
            "grid",
            f"{' x '.join(map(str, shape))} nodes; errors are bounds",
            {"nodes": shape, "modes": len(survey.modes), "mass_error": error},
        )
        super().__init__(survey, diagnostics, (lattice.log_total, error))
        self.lattice = lattice
        self._frame, self._box, self._steps = frame, box, steps
        self._lattices = {0: lattice}
        self._clouds: dict[tuple[int, float], Cloud] = {}

    def lattices(self) -> Iterator[Lattice]:
        """The first lattice, then ever finer ones."""
        level = 0
        while node_count(self._box, steps := self._steps * _FINER**level) <= MOST_NODES:
            if level not in self._lattices:
                self._lattices[level] = self._frame.lattice(self._box, steps) or self.lattice
            yield self._lattices[level]
            level += 1

    def shortcuts(self, question: Question) -> Iterator[Law]:
        for _, lattice in zip(range(_LINE_LEVELS), self.lattices(), strict=False):
            law = NodeLaw.of(self.definition, lattice, question)
            if law is None:
                return
            yield law
            if law.turns:
                return

    def smooth_clouds(self, question: Question) -> Iterator[Cloud]:
        if question.condition is None:
            yield from (
                lattice.cloud for _, lattice in zip(range(2), self.lattices(), strict=False)
            )
        yield from self.clouds(question)

    def clouds(self, question: Question) -> Iterator[Cloud]:
        for level in _QUASI_LEVELS:
            # A probability that is still unsettled this late is a small one.
            key = (
                level,
                _TAIL_WIDTH if question.threshold and level >= _QUASI_LEVELS[-2] else _WIDTH,
            )
            if key not in self._clouds:
                self._clouds[key] = self._quasi_random(*key)
            yield self._clouds[key]

    @np.errstate(all="ignore")
    def _quasi_random(self, level: int, width: float) -> Cloud:
        """Importance sampling in the lattice's coordinates, where every tail is light."""
        pairs = list(zip(self.lattice.axes, marginals(self.lattice), strict=True))
        centre = np.array([[axis @ masses] for axis, masses in pairs])
        spread = np.sqrt(np.array([[axis**2 @ masses] for axis, masses in pairs]) - centre**2)
        p = quasi.uniforms(len(pairs), level, np.random.default_rng(level), fold=False)
        u = centre + width * spread * np.log(p / (1 - p))
        weights, _ = normalise(self._frame.log_density(u) - np.log((p * (1 - p)).prod(axis=0)))
        # Weightless points may have overflowed.
        u[:, weights == 0] = u[:, [np.argmax(weights)]]
        return Cloud(
            self._frame.points(u),
            weights,
            Replicates(quasi.COPIES, BOUND),
            _RESOLUTION / len(weights),
            BOUND * (len(u) == 1),
        )

    def draws(self, count: int, rng: "np.random.Generator") -> Floats:
        u = self.lattice.draw(count, rng, sloped=True)
        return self._frame.points(u)
