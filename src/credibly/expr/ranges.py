"""Limits on the values that an expression can take, by interval arithmetic."""

import math

import numpy as np

from credibly.expr.graph import Expr
from credibly.expr.primitives import ELEMENTWISE
from credibly.expr.traversal import ordered

Range = tuple[float, float]

_ANYTHING = (-math.inf, math.inf)
_INCREASING = frozenset(
    {"add", "sqrt", "floor", "exp", "expm1", "log", "log1p", "softplus", "expit", "arctan"}
    | {"maximum", "minimum", "log_ndtr"}
)
_UNIT = frozenset({"lt", "le", "eq", "betainc", "gammainc", "gammaincc"})
_KEEPS_FINITE = frozenset(
    {"input", "literal", "add", "sub", "neg", "mul", "abs", "softplus", "expit", "log_ndtr"}
    | {"reshape", "fill", "sum", "take", "scatter", "cumsum", "floor"}
)


def is_finite(expression: Expr) -> bool:
    """Whether finite inputs are sure to give finite values, short of overflow in a product."""
    return all(
        np.isfinite(node.attr).all() if node.op == "const" else _keeps_finite(node)
        for node in ordered([expression])
    )


def _keeps_finite(node: Expr) -> bool:
    if node.op == "matvec":
        return bool(np.isfinite(node.attr[0]).all())
    if node.op == "div":
        return node.args[1].is_constant and bool(node.args[1].attr.all())
    return node.op in _KEEPS_FINITE


def value_range(expression: Expr) -> Range:
    """Limits that hold for every element, though they may be loose.

    Examples
    --------
    >>> from credibly.expr import variable
    >>> value_range(1 + np.exp(variable("x")))
    (1.0, inf)
    """
    if expression.op == "input":
        return expression.attr.low, expression.attr.high
    ranges: dict[Expr, Range] = {}
    with np.errstate(all="ignore"):
        for node in ordered([expression]):
            low, high = _range(node, [ranges[arg] for arg in node.args])
            ranges[node] = (float(low), float(high)) if low <= high else _ANYTHING
    return ranges[expression]


def _range(node: Expr, args: list[Range]) -> Range:
    op = node.op
    if op == "input":
        return node.attr.low, node.attr.high
    if node.is_constant:
        return (node.attr.min(), node.attr.max()) if node.size else _ANYTHING
    low, high = args[0]
    if op in _INCREASING:
        function = ELEMENTWISE[op]
        return function(*(a[0] for a in args)), function(*(a[1] for a in args))
    if op in ("reshape", "fill", "take"):
        return low, high
    if op in _UNIT:
        return 0.0, 1.0
    if op == "neg":
        return -high, -low
    if op == "sub":
        return low - args[1][1], high - args[1][0]
    if op == "abs" or (op == "mul" and node.args[0] is node.args[1]):
        size = max(low, -high, 0.0), max(-low, high)
        return size if op == "abs" else _product(size, size)
    if op in ("mul", "mulz"):
        return _product(args[0], args[1])
    if op == "div" and args[1][0] >= 0:
        return _product(args[0], (np.divide(1, args[1][1]), np.divide(1, abs(args[1][0]))))
    if op == "where":
        return min(args[1][0], args[2][0]), max(args[1][1], args[2][1])
    if op in ("pow", "sum", "scatter", "cumsum") and low >= 0:
        return 0.0, math.inf
    return _ANYTHING


def _product(a: Range, b: Range) -> Range:
    corners = [x * y if x and y else 0.0 for x in a for y in b]
    return min(corners), max(corners)
