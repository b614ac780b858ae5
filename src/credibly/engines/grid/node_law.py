"""The law of a smooth quantity on a lattice: moments from its nodes, the rest from its lines."""

from functools import cached_property

import numpy as np

from credibly._types import Bools, Floats
from credibly.engines.grid.lattice import Lattice
from credibly.engines.grid.lines import Lines
from credibly.expr import Expr
from credibly.expr.traversal import ordered
from credibly.model import Definition
from credibly.posterior.cloud_law import CloudLaw
from credibly.posterior.law import LANDMARKS, Figure, Law, side_by_side
from credibly.posterior.moments import Tails, far_tail_dominates, is_bounded
from credibly.posterior.solution import Question

_NOT_SMOOTH = frozenset({"lt", "le", "eq", "where", "floor", "abs", "maximum", "minimum"})
# Lines serve if no more probability than this is where they turn, or is outside the condition.
_LITTLE = 1e-4


class _Trapezoid(CloudLaw):
    def _dominated(self, sizes: Floats) -> Bools:
        return far_tail_dominates(sizes, self.cloud.weights) & (self._tails != "bounded")


class NodeLaw(Law):
    """``values`` has a row for each element, and the nodes ``outside`` hold ``excluded``."""

    def __init__(
        self,
        lattice: Lattice,
        subject: Expr,
        values: Floats,
        outside: Bools | None,
        excluded: float,
    ) -> None:
        self._lattice, self._subject, self._values = lattice, subject, values
        self._outside, self._excluded = outside, excluded

    @classmethod
    def of(cls, definition: Definition, lattice: Lattice, question: Question) -> "NodeLaw | None":
        """None unless the question is smooth."""
        subject = question.subject
        if not isinstance(subject, Expr) or any(n.op in _NOT_SMOOTH for n in ordered([subject])):
            return None
        values = definition.evaluate(subject, lattice.points).reshape(-1, subject.size).T
        outside, excluded = None, 0.0
        if question.condition is not None:
            outside = definition.evaluate(question.condition, lattice.points) == 0
            # The nodes' share is a rough measure of what is excluded, hence the margin.
            excluded = 4 * float(lattice.weights.ravel() @ outside)
            if excluded > _LITTLE or not np.isfinite(values[:, outside]).all():
                return None
        law = cls(lattice, subject, values, outside, excluded)
        if np.isnan(values).any():
            law.mean()  # refuses a quantity that is undefined where it matters
        return law

    @cached_property
    def _moments(self) -> CloudLaw:
        cloud, kept = self._lattice.cloud, self._lattice.kept
        if self._outside is not None:
            cloud = cloud.reweighted(cloud.weights * ~self._outside[kept])
        tails: Tails = "bounded" if is_bounded(self._subject) else "unknown"
        return _Trapezoid(self._values[:, kept], cloud, str(self._subject), tails=tails)

    @cached_property
    def _lines(self) -> list[Lines]:
        return [Lines(self._lattice, row, self._excluded) for row in self._values]

    @property
    def turns(self) -> bool:
        """Whether the quantity turns back along its lines, which no finer lattice would mend."""
        return any(lines.turning > _LITTLE for lines in self._lines)

    def mean(self) -> Figure:
        return self._moments.mean()

    def std(self) -> Floats:
        return self._moments.std()

    def landmarks(self) -> Floats:
        return np.column_stack([lines.roughly(LANDMARKS) for lines in self._lines])

    def quantile(self, q: Floats) -> Figure:
        return side_by_side([lines.quantile(q) for lines in self._lines])

    def tail(self, x: Floats, upper: bool) -> Figure:
        return side_by_side([lines.tail(x[:, [i]], upper) for i, lines in enumerate(self._lines)])

    @cached_property
    def spread(self) -> Floats:
        return np.concatenate([lines.spread for lines in self._lines])
