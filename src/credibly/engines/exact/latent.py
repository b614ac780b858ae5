"""The part of a posterior that a question needs, as a function of independent normal scores."""

from collections.abc import Mapping, Sequence

import numpy as np

from credibly._types import Floats, Ints
from credibly.backends.choice import evaluate
from credibly.engines.exact.blocks import LOCATION, POSITIVE, PROPORTION, Blocks
from credibly.engines.exact.forms import NONE, columns_of, grouped
from credibly.engines.exact.variates import TINY, beta, gamma, student
from credibly.expr import Expr, ops, variable
from credibly.expr.primitives import ELEMENTWISE
from credibly.expr.structure import take, total
from credibly.expr.traversal import inputs_of, ordered, substitute


class Latent:
    """Some columns and their scales. Its points have a row for each of ``columns``.

    A scale that is not wanted itself and serves one location only is integrated out, which makes
    that location Student-t and saves a dimension.
    """

    def __init__(self, blocks: Blocks, places: Mapping[Expr, slice], wanted: Ints) -> None:
        self._blocks, self._places = blocks, places
        scales, uses = np.unique(blocks.scale[wanted], return_counts=True)
        self.columns = columns = np.union1d(wanted, scales[(scales != NONE) & (uses > 1)])
        self.dimension = len(columns)
        self.kind = blocks.kind[columns]
        self.doubt = float(blocks.doubt[columns].max())
        self._scaled = np.isin(blocks.scale[columns], columns)
        self._student = (blocks.scale[columns] != NONE) & ~self._scaled
        self._variable = variable("point", (self.dimension,))
        self._roots = []
        cluster = blocks.cluster[columns]
        for at in grouped(np.flatnonzero(cluster != NONE), cluster):
            members, root = blocks.clusters[cluster[at[0]]]
            part = root[np.searchsorted(members, columns[at])]
            self._roots.append((at, np.transpose(np.linalg.qr(part.T, mode="r"))))

    def compact(self, expression: Expr) -> Expr:
        """The expression as a function of these points alone."""
        replacements = {}
        for node in inputs_of(expression):
            rows = np.searchsorted(self.columns, columns_of(self._places[node]))
            index = np.minimum(rows, self.dimension - 1)  # the rest are never looked at
            replacements[node] = take(self._variable, index, node.shape)
        return substitute([expression], replacements)[0]

    def evaluate(self, scalars: Sequence[Expr], points: Floats) -> list[Floats]:
        """The value of each single number at each point."""
        compact = [self.compact(scalar) for scalar in scalars]
        return [values.ravel() for values in evaluate([self._variable], compact, points)]

    def points(self, scores: Floats) -> Floats:
        """The points with these normal scores."""
        return self.assembled(self.variates(scores))

    def variates(self, scores: Floats) -> Floats:
        """Independent normal, Student-t, unit gamma and beta variates with these normal scores."""
        variates = scores.copy()
        blocks = self._blocks
        for row in np.flatnonzero((self.kind != LOCATION) | self._student):
            column = blocks.scale[self.columns[row]] if self._student[row] else self.columns[row]
            a, b = float(blocks.a[column]), float(blocks.b[column])
            if self._student[row]:
                variates[row] = student(2 * a, scores[row]) * np.sqrt(b / a)
            elif self.kind[row] == POSITIVE:
                variates[row] = gamma(a, scores[row])
            else:
                variates[row] = beta(a, b, scores[row])
        return variates

    def draws(self, count: int, rng: "np.random.Generator") -> Floats:
        """Independent points. Every scale must be among the columns."""
        variates = np.empty((self.dimension, count))
        a, b = self._blocks.a[self.columns, None], self._blocks.b[self.columns, None]
        normal, positive, share = (self.kind == kind for kind in (LOCATION, POSITIVE, PROPORTION))
        variates[normal] = rng.standard_normal((normal.sum(), count))
        variates[positive] = rng.standard_gamma(a[positive], (positive.sum(), count))
        variates[share] = rng.beta(a[share], b[share], (share.sum(), count))
        return self.assembled(variates)

    @np.errstate(over="ignore")
    def assembled(self, variates: Floats) -> Floats:
        """Turn independent variates into points, in place."""
        blocks, columns = self._blocks, self.columns
        positive = self.kind == POSITIVE
        variates[positive] = np.maximum(
            variates[positive] / blocks.b[columns[positive], None], TINY
        )
        for at, root in self._roots:
            variates[at] = root @ variates[at]
        alone = (self.kind == LOCATION) & (blocks.cluster[columns] == NONE)
        variates[alone] *= blocks.root[columns[alone], None]
        scale_rows = np.searchsorted(columns, blocks.scale[columns[self._scaled]])
        variates[self._scaled] /= np.sqrt(variates[scale_rows])
        variates[positive] **= blocks.exponent[columns[positive], None]
        variates += blocks.centre[columns, None]
        return variates


def needed(places: Mapping[Expr, slice], expressions: Sequence[Expr]) -> Ints:
    """The columns that ``expressions`` depend on; for constants, the first."""
    wanted = [columns_of(places[e]) for e in expressions if e.op == "input"]
    for node in ordered(expressions):
        for arg in node.args:
            if arg.op == "input":
                place = places[arg]
                wanted.append(place.start + node.attr if node.op == "take" else columns_of(place))
    return np.unique(np.concatenate(wanted or [np.zeros(1, np.int64)]))


def element(expression: Expr, index: int) -> Expr:
    """One element, with the indexing moved inwards so that it names only what it needs."""
    wanted: dict[Expr, set[int]] = {expression: {index}}
    nodes = ordered([expression])
    for node in reversed(nodes):
        for i in wanted.get(node, ()):
            for arg, at in _sources(node, i):
                wanted.setdefault(arg, set()).add(at)
    built: dict[tuple[Expr, int], Expr] = {}
    for node in nodes:
        for i in wanted.get(node, ()):
            parts = [built[source] for source in _sources(node, i)]
            if node.op in ELEMENTWISE:
                built[node, i] = ops.apply(node.op, *parts)
            elif node.op == "matvec":
                matrix = node.attr[0].T if node.attr[1] else node.attr[0]
                built[node, i] = total(node.args[0].reshape(-1), matrix[i], 0)
            else:
                built[node, i] = parts[0] if parts else take(node, np.array([i]), ())
    return built[expression, index]


def _sources(node: Expr, index: int) -> list[tuple[Expr, int]]:
    if node.op == "take":
        return [(node.args[0], int(node.attr[index]))]
    if node.op in ELEMENTWISE or node.op in ("reshape", "fill"):
        return [(arg, index if arg.size > 1 else 0) for arg in node.args]
    return []
