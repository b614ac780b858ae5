"""The part of a posterior that a question needs, as a function of independent normal scores."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from credibly._types import Bools, Floats, Ints
from credibly.backends.batch import evaluate
from credibly.engines.exact.blocks import LOCATION, POSITIVE, PROPORTION, Blocks
from credibly.engines.exact.forms import NONE, columns_of, grouped
from credibly.engines.exact.laws import either, special
from credibly.expr import Expr, ops, variable
from credibly.expr.primitives import ELEMENTWISE
from credibly.expr.structure import take, total
from credibly.expr.traversal import inputs_of, ordered, substitute

# Inverting a gamma or beta CDF at every point is slow, so its log or logit is tabulated.
_TABLE_REACH, _TABLE_STEP = 12.0, 1 / 16
TABLE_ERROR = 1e-6
"""A bound on what interpolation costs, as a share of the spread."""
# Below this shape, the quantiles underflow inside the table's reach.
_SMALLEST_TABULATED = 0.25
_TINY = float(np.finfo(np.float64).tiny)


class Latent:
    """Some columns and their scales. Its points have a row for each of ``columns``."""

    def __init__(self, blocks: Blocks, places: Mapping[Expr, slice], wanted: Ints) -> None:
        self._blocks, self._places = blocks, places
        scales = blocks.scale[wanted]
        self.columns = columns = np.union1d(wanted, scales[scales != NONE])
        self.dimension = len(columns)
        self.kind = blocks.kind[columns]
        self.doubt = float(blocks.doubt[columns].max())
        self._variable = variable("point", (self.dimension,))
        self._roots = []
        cluster = blocks.cluster[columns]
        for at in grouped(np.flatnonzero(cluster != NONE), cluster):
            members, root = blocks.clusters[cluster[at[0]]]
            part = root[np.searchsorted(members, columns[at])]
            self._roots.append((at, np.linalg.qr(part.T, mode="r").T))

    @classmethod
    def of(
        cls, blocks: Blocks, places: Mapping[Expr, slice], expressions: Sequence[Expr]
    ) -> "Latent":
        """What ``expressions`` depend on; for constants, the first column."""
        wanted = [columns_of(places[e]) for e in expressions if e.op == "input"]
        for node in ordered(expressions):
            for arg in node.args:
                if arg.op == "input":
                    place = places[arg]
                    indexed = node.op == "take"
                    wanted.append(place.start + node.attr if indexed else columns_of(place))
        return cls(blocks, places, np.concatenate(wanted or [np.zeros(1, np.int64)]))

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
        """Independent normal, unit gamma and beta variates with these normal scores."""
        variates = scores.copy()
        for row in np.flatnonzero(self.kind != LOCATION):
            a, b = self._blocks.a[self.columns[row]], self._blocks.b[self.columns[row]]
            beta = self.kind[row] == PROPORTION
            linked = _linked(float(a), float(b) if beta else None, scores[row])
            variates[row] = special().expit(linked) if beta else np.exp(linked)
        return variates

    def draws(self, count: int, rng: "np.random.Generator") -> Floats:
        variates = np.empty((self.dimension, count))
        a, b = self._blocks.a[self.columns, None], self._blocks.b[self.columns, None]
        normal, gamma, beta = (self.kind == kind for kind in (LOCATION, POSITIVE, PROPORTION))
        variates[normal] = rng.standard_normal((normal.sum(), count))
        variates[gamma] = rng.standard_gamma(a[gamma], (gamma.sum(), count))
        variates[beta] = rng.beta(a[beta], b[beta], (beta.sum(), count))
        return self.assembled(variates)

    @np.errstate(over="ignore")
    def assembled(self, variates: Floats) -> Floats:
        """Turn independent variates into points, in place."""
        blocks, columns = self._blocks, self.columns
        positive = self.kind == POSITIVE
        variates[positive] = np.maximum(
            variates[positive] / blocks.b[columns[positive], None], _TINY
        )
        for at, root in self._roots:
            variates[at] = root @ variates[at]
        alone = (self.kind == LOCATION) & (blocks.cluster[columns] == NONE)
        variates[alone] *= blocks.root[columns[alone], None]
        scale = blocks.scale[columns]
        variates[scale != NONE] /= np.sqrt(variates[np.searchsorted(columns, scale[scale != NONE])])
        variates[positive] **= blocks.exponent[columns[positive], None]
        variates += blocks.centre[columns, None]
        return variates


def element(expression: Expr, index: int) -> Expr:
    """One element, with the indexing moved inwards so that it names only what it needs."""
    if not expression.shape:
        return expression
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


def _linked(a: float, b: float | None, scores: Floats) -> Floats:
    """The log of a unit gamma variate, or with ``b`` the logit of a beta one."""
    if min(a, b or a) < _SMALLEST_TABULATED:
        return _inverted(a, b, scores)
    cubics = _table(a, b)
    place = (np.clip(scores, -_TABLE_REACH, _TABLE_REACH) + _TABLE_REACH) / _TABLE_STEP
    cell = place.astype(np.intp)
    place -= cell
    result: Floats = cubics[0].take(cell)
    for coefficients in cubics[1:]:
        result *= place
        result += coefficients.take(cell)
    return result


@lru_cache(maxsize=256)
def _table(a: float, b: float | None) -> Floats:
    """For each cell, the cubic through its ends and their neighbours, highest power first."""
    steps = round(_TABLE_REACH / _TABLE_STEP)
    values = _inverted(a, b, np.arange(-steps - 1, steps + 3) * _TABLE_STEP)
    before, left, right, after = values[:-3], values[1:-2], values[2:-1], values[3:]
    square = (before + right) / 2 - left
    cube = (after - before) / 6 + (left - right) / 2
    return np.array([cube, square, right - left - square - cube, left])


def _inverted(a: float, b: float | None, scores: Floats) -> Floats:
    functions = special()
    p, upper = functions.ndtr(-np.abs(scores)), scores > 0

    def log(side: Bools, name: str, *shapes: float) -> Floats:
        inverses = getattr(functions, f"{name}cinv"), getattr(functions, f"{name}inv")
        return np.log(np.fmax(either(side, *inverses, *map(np.array, shapes), p), _TINY))

    if b is None:
        return log(upper, "gammainc", a)
    return log(upper, "betainc", a, b) - log(~upper, "betainc", b, a)
