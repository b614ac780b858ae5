"""Elementwise operations, simplified as they are built.

Whatever depends on data alone is computed here, once, and never reaches a back end.
"""

from collections.abc import Callable

import numpy as np

from credibly.errors import ModelError
from credibly.expr import structure
from credibly.expr.graph import LITERALS, ONE, ZERO, Expr, constant
from credibly.expr.primitives import ELEMENTWISE

_LOG_EPSILON = -37.0  # below this, 1 - exp(-exp(x)) is exp(x) to rounding error


def apply(op: str, *args: Expr) -> Expr:
    """The primitive ``op`` on ``args``, broadcast together, with no rewriting."""
    shape = args[0].shape
    folds = True
    for arg in args:
        folds = folds and arg.is_constant
        if arg.shape != shape and arg.shape:
            shape = structure.common_shape(shape, arg.shape) if shape else arg.shape
    if folds:
        return _fold(op, args)
    if shape:
        args = tuple(a if a.size == 1 else structure.broadcast(a, shape) for a in args)
    return Expr(op, args, shape)


@np.errstate(all="ignore")
def _fold(op: str, args: tuple[Expr, ...]) -> Expr:
    value = ELEMENTWISE[op](*[arg.attr for arg in args])
    if all(arg.op == "literal" for arg in args) and float(value) in LITERALS:
        return LITERALS[float(value)]
    return Expr("const", (), value.shape, value)


def add(a: Expr, b: Expr) -> Expr:
    if a is ZERO or b is ZERO:
        return b if a is ZERO else a
    if b.op == "neg":
        return apply("sub", a, b.args[0])
    return apply("sub", b, a.args[0]) if a.op == "neg" else apply("add", a, b)


def subtract(a: Expr, b: Expr) -> Expr:
    if b is ZERO:
        return a
    if a is ZERO:
        return negative(b)
    return apply("add", a, b.args[0]) if b.op == "neg" else apply("sub", a, b)


def negative(a: Expr) -> Expr:
    return a.args[0] if a.op == "neg" else apply("neg", a)


def multiply(a: Expr, b: Expr, op: str = "mul") -> Expr:
    if b.op == "literal":
        a, b = b, a
    if a is ONE:
        return b
    if a is ZERO:
        return structure.broadcast(ZERO, b.shape)
    if a is LITERALS[-1.0]:
        return negative(b)
    if a.op == "neg":
        return negative(multiply(a.args[0], b, op))
    if b.op == "neg":
        return negative(multiply(a, b.args[0], op))
    return apply(op, a, b)


def multiply_or_zero(a: Expr, b: Expr) -> Expr:
    """A product that is zero if either side is, as 0 log 0 must be."""
    return multiply(a, b, "mul" if "literal" in (a.op, b.op) else "mulz")


def divide(a: Expr, b: Expr) -> Expr:
    if b is ONE:
        return a
    if b.size == 1 and a.size > 1 and not a.is_constant:
        return multiply(a, apply("div", ONE, b))  # one division, not one an element
    return apply("div", a, b)


def power(a: Expr, b: Expr) -> Expr:
    if b.is_constant and not b.shape and not a.is_constant:
        exponent = float(b.attr)
        if exponent == 0.5:
            return sqrt(a)
        if exponent in (-0.5, -1, -2):
            return divide(ONE, power(a, negative(b)))
        if exponent in (1, 2, 3, 4):
            return a if exponent == 1 else multiply(a, a ** (exponent - 1))
    if a.is_constant and not b.is_constant and not a.shape and 0 < a.attr < np.inf:
        return exp(b * log(a))
    return apply("pow", a, b)


def exp(a: Expr) -> Expr:
    return apply("exp", a)


def sqrt(a: Expr) -> Expr:
    return apply("sqrt", a)


def log(a: Expr) -> Expr:
    """The logarithm, undoing a link function where it can, for speed and for the far tails."""
    if a.op == "exp":
        return a.args[0]
    if a.op == "expit":
        return -softplus(-a.args[0])
    if a.op == "sub" and a.args[0] is ONE:
        return log1p(-a.args[1])
    if a.op == "neg" and a.args[0].op == "expm1" and (hazard := _log_hazard(a.args[0])) is not None:
        return where(hazard < _LOG_EPSILON, hazard, apply("log", a))
    if a.op == "take" and a.size > a.args[0].size:
        return structure.take(log(a.args[0]), a.attr, a.shape)
    return apply("log", a)


def _log_hazard(a: Expr) -> Expr | None:
    """x, if the argument of ``a`` is -exp(x), as in the complementary log-log link."""
    inner = a.args[0]
    return inner.args[0].args[0] if inner.op == "neg" and inner.args[0].op == "exp" else None


def _log_complement(p: Expr) -> Expr:
    """log(1 - p)."""
    if p.op == "expit":
        return -softplus(p.args[0])
    if p.op == "exp" and p.args[0].op == "log_ndtr":
        return apply("log_ndtr", -p.args[0].args[0])
    if p.op == "exp":
        return log(-apply("expm1", p.args[0]))
    if p.op == "sub" and p.args[0] is ONE:
        return log(p.args[1])
    if p.op == "take" and p.size > p.args[0].size:
        return structure.take(_log_complement(p.args[0]), p.attr, p.shape)
    return apply("log1p", -p)


def log1p(a: Expr) -> Expr:
    if a.op == "exp":
        return softplus(a.args[0])
    if a.op == "neg":
        return _log_complement(a.args[0])
    if a.op == "expm1":
        return a.args[0]
    return apply("log1p", a)


def softplus(a: Expr) -> Expr:
    """log(1 + exp(a))."""
    return apply("softplus", a)


def expit(a: Expr) -> Expr:
    return apply("expit", a)


def gammaln(a: Expr) -> Expr:
    return apply("gammaln", a)


def logaddexp(a: Expr, b: Expr) -> Expr:
    high, low = apply("maximum", a, b), apply("minimum", b, a)  # a tie gives one to each
    # The floor keeps -inf minus -inf, which is NaN, out of the sum of two zeros.
    floored = apply("maximum", high, constant(np.finfo(np.float64).min))
    return high + softplus(low - floored)


def where(test: Expr, a: Expr, b: Expr) -> Expr:
    if test.op == "literal":
        shape = structure.common_shape(a.shape, b.shape)
        return structure.broadcast(a if test.attr else b, shape)
    return apply("where", test, a, b)


def logical(op: str, a: Expr, b: Expr) -> Expr:
    """And (``minimum``) or or (``maximum``) of two events."""
    for side in (a, b):
        if not is_event(side):
            raise ModelError(
                f"& and | join comparisons, and {side} is not one. "
                "Put each comparison in brackets: (a > 0) & (b > 0)."
            )
    return apply(op, a, b)


def is_event(a: Expr) -> bool:
    """Whether ``a`` is true or false by construction."""
    if a.is_constant:
        return bool(((a.attr == 0) | (a.attr == 1)).all())
    if a.op in ("minimum", "maximum", "take", "reshape", "fill"):
        return all(map(is_event, a.args))
    return a.op in ("lt", "le", "eq")


_SIMPLIFYING: dict[str, Callable[..., Expr]] = {
    "add": add,
    "sub": subtract,
    "neg": negative,
    "mul": multiply,
    "mulz": multiply_or_zero,
    "div": divide,
    "log": log,
    "log1p": log1p,
    "where": where,
}


def build(op: str, *args: Expr) -> Expr:
    """The primitive ``op`` on ``args``, simplified."""
    rule = _SIMPLIFYING.get(op)
    return apply(op, *args) if rule is None else rule(*args)
