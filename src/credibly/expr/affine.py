"""Recognising an expression that is linear in the inputs, plus a constant."""

from dataclasses import dataclass

import numpy as np

from credibly._types import Floats
from credibly.expr.graph import Expr
from credibly.expr.primitives import move_rows
from credibly.expr.traversal import ordered

# The coefficients are dense, so past this many the form costs more than it can save.
MAX_COEFFICIENTS = 50_000_000
_LINEAR = frozenset(
    {"input", "const", "literal", "add", "sub", "neg", "mul", "div"}
    | {"reshape", "fill", "sum", "take", "scatter", "cumsum", "matvec"}
)


@dataclass(frozen=True)
class Affine:
    """``offset + matrix @ x``, where x is the elements of ``inputs`` laid end to end."""

    inputs: tuple[Expr, ...]
    matrix: Floats
    offset: Floats


def affine(expression: Expr) -> Affine | None:
    """The affine form of ``expression``, a row for each element, or None if it has none.

    Examples
    --------
    >>> from credibly.expr import variable
    >>> affine(3 + variable("b") * [1, 2]).matrix
    array([[1.],
           [2.]])
    """
    nodes = ordered([expression])
    if not all(map(is_linear, nodes)):
        return None
    inputs = tuple(node for node in nodes if node.op == "input")
    width = sum(node.size for node in inputs)
    if width * max(node.size for node in nodes) > MAX_COEFFICIENTS:
        return None
    # A row for each element; the last column is the constant term.
    rows: dict[Expr, Floats] = {}
    column = 0
    for node in nodes:
        if node.op == "input":
            rows[node] = np.eye(node.size, width + 1, column)
            column += node.size
        elif not node.is_constant:
            rows[node] = _rows(node, rows, width)
    result = _rows_of(expression, rows, width)
    return Affine(inputs, result[:, :-1], result[:, -1]) if np.isfinite(result).all() else None


def is_affine(expression: Expr) -> bool:
    return all(map(is_linear, ordered([expression])))


def is_linear(node: Expr) -> bool:
    if node.op == "mul":
        return node.args[0].is_constant or node.args[1].is_constant
    return node.args[1].is_constant if node.op == "div" else node.op in _LINEAR


def _rows_of(node: Expr, rows: dict[Expr, Floats], width: int) -> Floats:
    if not node.is_constant:
        return rows[node]
    result = np.zeros((node.size, width + 1))
    result[:, -1] = node.attr.ravel()
    return result


@np.errstate(all="ignore")
def _rows(node: Expr, rows: dict[Expr, Floats], width: int) -> Floats:
    op = node.op
    if op in ("mul", "div"):
        varying, fixed = node.args if node.args[1].is_constant else node.args[::-1]
        factor: Floats = fixed.attr.reshape(-1, 1)
        return rows[varying] * factor if op == "mul" else rows[varying] / factor
    a = _rows_of(node.args[0], rows, width)
    if op in ("add", "sub"):
        b = _rows_of(node.args[1], rows, width)
        return a + b if op == "add" else a - b
    return -a if op == "neg" else move_rows(op, node.attr, node.size, a)
