"""Reading an expression as a sparse linear form, or as a power of one parameter an element.

A *column* is a parameter element's place in a point. Both forms take room in proportion to the
expression, however many groups it indexes.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from credibly._types import Floats, Ints
from credibly.expr import Expr
from credibly.expr.affine import MAX_COEFFICIENTS, is_linear
from credibly.expr.primitives import move_rows
from credibly.expr.traversal import ordered

NONE = -1
"""In place of a column: no parameter."""
_POWER_OPS = frozenset(
    {"input", "const", "literal", "reshape", "fill", "take", "scatter"}
    | {"add", "mul", "div", "sqrt", "pow"}
)


class NoClosedFormError(Exception):
    """What was given does not have the form that was tried. It never leaves this engine."""


def require(holds: object) -> None:
    if not (holds.all() if isinstance(holds, np.ndarray) else holds):
        raise NoClosedFormError


class Linear(NamedTuple):
    """Each row is ``offset + sum(weights * point[columns])``. A column may be repeated."""

    columns: Ints
    weights: Floats
    offset: Floats

    def rows(self, index: Ints) -> "Linear":
        return Linear(self.columns[index], self.weights[index], self.offset[index])

    def stretched(self, size: int) -> "Linear":
        return self if len(self.offset) == size else self.rows(np.zeros(size, np.int64))

    def times(self, factor: Floats) -> "Linear":
        return Linear(self.columns, self.weights * factor.reshape(-1, 1), self.offset * factor)

    def dense(self) -> tuple[Ints, Floats]:
        """The distinct columns in use, and the matrix over them."""
        used = self.weights != 0
        columns, place = np.unique(self.columns[used], return_inverse=True)
        shape = (len(self.offset), len(columns))
        require(shape[0] * shape[1] <= MAX_COEFFICIENTS)
        cells = np.nonzero(used)[0] * shape[1] + place
        matrix = np.bincount(cells, self.weights[used], shape[0] * shape[1])
        return columns, matrix.reshape(shape).astype(np.float64, copy=False)


class Power(NamedTuple):
    """Each element is ``factor * point[column] ** power``, or ``factor`` if the column is NONE."""

    column: Ints
    power: Floats
    factor: Floats

    def rows(self, index: Ints) -> "Power":
        return Power(self.column[index], self.power[index], self.factor[index])

    def stretched(self, size: int) -> "Power":
        return self if len(self.column) == size else self.rows(np.zeros(size, np.int64))

    def raised(self, exponent: Floats | float) -> "Power":
        return Power(self.column, self.power * exponent, self.factor**exponent)


def columns_of(place: slice) -> Ints:
    return np.arange(place.start, place.stop)


@np.errstate(all="ignore")
def linear(expression: Expr, places: Mapping[Expr, slice]) -> Linear:
    nodes = ordered([expression])
    require(all(map(is_linear, nodes)))
    forms: dict[Expr, Linear] = {}
    for node in nodes:
        if node.op == "input":
            columns = columns_of(places[node])[:, None]
            forms[node] = Linear(columns, np.ones(columns.shape), np.zeros(node.size))
        elif node.is_constant:
            empty = (node.size, 0)
            forms[node] = Linear(np.empty(empty, np.int64), np.empty(empty), node.attr.ravel())
        else:
            forms[node] = _linear_step(node, [forms[arg] for arg in node.args])
    form = forms[expression]
    require(np.isfinite(form.weights.sum() + form.offset.sum()))
    return form


def _linear_step(node: Expr, args: list[Linear]) -> Linear:
    op, a = node.op, args[0]
    if op == "take":
        require(node.size * a.columns.shape[1] <= MAX_COEFFICIENTS)
        return a.rows(node.attr)
    if op in ("reshape", "fill"):
        return a.stretched(node.size)
    if op == "neg":
        return a.times(-np.ones(1))
    if len(args) == 1:
        columns, matrix = a.dense()
        require(node.size * len(columns) <= MAX_COEFFICIENTS)
        moved = move_rows(op, node.attr, node.size, np.column_stack([matrix, a.offset]))
        return _of_matrix(columns, moved[:, :-1], moved[:, -1])
    a, b = (form.stretched(node.size) for form in args)
    if op == "div":
        return a.times(1 / b.offset)
    if op == "mul":
        return a.times(b.offset) if node.args[1].is_constant else b.times(a.offset)
    return added(a, b if op == "add" else b.times(-np.ones(1)))


def added(a: Linear, b: Linear) -> Linear:
    require(a.weights.size + b.weights.size <= MAX_COEFFICIENTS)
    columns = np.concatenate([a.columns, b.columns], axis=1)
    form = Linear(columns, np.concatenate([a.weights, b.weights], axis=1), a.offset + b.offset)
    # Without merging repeats, a recurrence written as a loop would double in width at each step.
    if columns.size and columns.shape[1] > np.ptp(columns) + 1:
        return _of_matrix(*form.dense(), form.offset)
    return form


def _of_matrix(columns: Ints, matrix: Floats, offset: Floats) -> Linear:
    return Linear(np.broadcast_to(columns, matrix.shape), matrix, offset)


@np.errstate(all="ignore")
def power(expression: Expr, places: Mapping[Expr, slice]) -> Power:
    """The form of a positive quantity, given that the parameters in it are positive."""
    nodes = ordered([expression])
    require(all(node.op in _POWER_OPS for node in nodes))
    forms: dict[Expr, Power] = {}
    for node in nodes:
        if node.op == "input":
            forms[node] = Power(columns_of(places[node]), np.ones(node.size), np.ones(node.size))
        elif node.is_constant:
            forms[node] = Power(np.full(node.size, NONE), np.zeros(node.size), node.attr.ravel())
        else:
            forms[node] = _power_step(node, [forms[arg] for arg in node.args])
    form = forms[expression]
    require(np.isfinite(form.factor + form.power) & (form.factor >= 0))
    return form


def _power_step(node: Expr, args: list[Power]) -> Power:
    op = node.op
    if op == "take":
        return args[0].rows(node.attr)
    if op == "scatter":
        require(np.bincount(node.attr) <= 1)
        form = Power(np.full(node.size, NONE), np.zeros(node.size), np.zeros(node.size))
        for target, source in zip(form, args[0], strict=True):
            target[node.attr] = source
        return form
    a, b = args[0].stretched(node.size), args[-1].stretched(node.size)
    if len(args) == 1:
        return a.raised(0.5) if op == "sqrt" else a
    if op == "pow":
        require(b.column == NONE)
        return a.raised(b.factor)
    if op == "add":  # as np.stack builds it: each element comes from one side
        left = b.factor == 0
        require(left | (a.factor == 0))
        column = np.where(left, a.column, b.column)
        return Power(column, np.where(left, a.power, b.power), a.factor + b.factor)
    require((a.column == b.column) | (np.minimum(a.column, b.column) == NONE))
    b = b if op == "mul" else b.raised(-1.0)
    return Power(np.maximum(a.column, b.column), a.power + b.power, a.factor * b.factor)


def grouped(index: Ints, labels: Ints) -> list[Ints]:
    """The entries of ``index``, in order, split by their labels."""
    index = index[np.argsort(labels[index], kind="stable")]
    return np.split(index, np.flatnonzero(np.diff(labels[index])) + 1) if len(index) else []
