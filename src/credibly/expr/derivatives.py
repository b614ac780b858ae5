"""Reverse-mode derivatives, from graph to graph."""

import math
from collections.abc import Callable, Sequence

from credibly.expr import ops, structure
from credibly.expr.graph import ONE, ZERO, Expr
from credibly.expr.primitives import ELEMENTWISE
from credibly.expr.traversal import ordered

_LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)
_DIFFERENCE_STEP = 1e-5  # near the cube root of machine epsilon, best for a central difference


def _by_difference(node: Expr, which: int) -> Expr:
    """The slope in an argument for which there is no closed form, such as a shape."""
    x = node.args[which]
    step = _DIFFERENCE_STEP * x
    above, below = (
        ops.apply(node.op, *node.args[:which], moved, *node.args[which + 1 :])
        for moved in (x + step, x - step)
    )
    return (above - below) / (2 * step)


def _beta_density(a: Expr, b: Expr, x: Expr) -> Expr:
    log_beta = ops.gammaln(a) + ops.gammaln(b) - ops.gammaln(a + b)
    return ops.exp((a - 1) * ops.log(x) + (b - 1) * ops.log1p(-x) - log_beta)


def _gamma_density(a: Expr, x: Expr) -> Expr:
    return ops.exp((a - 1) * ops.log(x) - x - ops.gammaln(a))


# For each primitive, the slope of its result y in each argument. Steps have none.
_SLOPES: dict[str, tuple[Callable[..., Expr] | None, ...]] = {
    "add": (lambda y, a, b: ONE, lambda y, a, b: ONE),
    "sub": (lambda y, a, b: ONE, lambda y, a, b: -ONE),
    "mul": (lambda y, a, b: b, lambda y, a, b: a),
    "mulz": (lambda y, a, b: b, lambda y, a, b: a),
    "div": (lambda y, a, b: 1 / b, lambda y, a, b: -(y * (1 / b))),
    "neg": (lambda y, a: -ONE,),
    "pow": (
        lambda y, a, b: b * a ** (b - 1),
        lambda y, a, b: ops.multiply_or_zero(y, ops.log(a)),
    ),
    "sqrt": (lambda y, a: 0.5 / y,),
    "abs": (lambda y, a: (a > 0) - (a < 0),),
    "floor": (None,),
    "exp": (lambda y, a: y,),
    "expm1": (lambda y, a: ops.exp(a),),
    "log": (lambda y, a: 1 / a,),
    "log1p": (lambda y, a: 1 / (1 + a),),
    "softplus": (lambda y, a: ops.expit(a),),
    "expit": (lambda y, a: y * (1 - y),),
    "sin": (lambda y, a: ops.apply("cos", a),),
    "cos": (lambda y, a: -ops.apply("sin", a),),
    "arctan": (lambda y, a: 1 / (1 + a * a),),
    "gammaln": (lambda y, a: ops.apply("digamma", a),),
    "digamma": (lambda y, a: _by_difference(y, 0),),
    "log_ndtr": (lambda y, a: ops.exp(-0.5 * (a * a) - _LOG_ROOT_2PI - y),),
    "ndtri": (lambda y, a: ops.exp(0.5 * (y * y) + _LOG_ROOT_2PI),),
    "betainc": (
        lambda y, a, b, x: _by_difference(y, 0),
        lambda y, a, b, x: _by_difference(y, 1),
        lambda y, a, b, x: _beta_density(a, b, x),
    ),
    "gammainc": (lambda y, a, x: _by_difference(y, 0), lambda y, a, x: _gamma_density(a, x)),
    "gammaincc": (lambda y, a, x: _by_difference(y, 0), lambda y, a, x: -_gamma_density(a, x)),
    "maximum": (lambda y, a, b: b <= a, lambda y, a, b: a < b),
    "minimum": (lambda y, a, b: a <= b, lambda y, a, b: b < a),
    "lt": (None, None),
    "le": (None, None),
    "eq": (None, None),
    "where": (None, lambda y, t, a, b: ~~t, lambda y, t, a, b: ~t),
}

# Below these, an adjoint of zero may meet an infinite or NaN slope (in the branch not taken, say),
# or the reverse. The product must then be zero.
_GUARDING = frozenset({"where", "mulz", "pow", "maximum", "minimum"})


def gradient(output: Expr, inputs: Sequence[Expr]) -> list[Expr]:
    """The derivative of the scalar ``output`` in each of ``inputs``.

    Examples
    --------
    >>> from credibly.expr import variable
    >>> x = variable("x")
    >>> gradient(ops.log(x), [x])
    [1 / x]
    """
    # An adjoint is a scalar where it is the same for every element.
    adjoints = {output: ONE}
    guarded: set[Expr] = set()
    for node in reversed(ordered([output])):
        if node not in adjoints or not node.args:
            continue
        guard = node in guarded or node.op in _GUARDING
        if guard:
            guarded.update(node.args)
        for which, arg in enumerate(node.args):
            if arg.is_constant:
                continue
            if node.op in ELEMENTWISE:
                term = _through_elementwise(node, which, adjoints[node], guard)
            else:
                term = _through_structure(node, adjoints[node])
            if term is not None:
                adjoints[arg] = adjoints.get(arg, ZERO) + term
    return [structure.broadcast(adjoints.get(x, ZERO), x.shape) for x in inputs]


def _through_elementwise(node: Expr, which: int, adjoint: Expr, guard: bool) -> Expr | None:
    rule = _SLOPES[node.op][which]
    if rule is None:
        return None
    arg, slope = node.args[which], rule(node, *node.args)
    if node.op == "mul" and node.args[0] is node.args[1]:
        if which:
            return None
        adjoint = 2 * adjoint
    term = ops.multiply_or_zero(adjoint, slope) if guard else adjoint * slope
    if arg.size != node.size:
        return structure.total(structure.broadcast(term, node.shape))
    return structure.reshape(term, () if term.size == 1 else arg.shape)


def _through_structure(node: Expr, adjoint: Expr) -> Expr:
    arg = node.args[0]
    if node.op == "sum" or (adjoint.size == 1 and node.op in ("reshape", "scatter")):
        return structure.reshape(adjoint, ())
    adjoint = structure.broadcast(adjoint, node.shape)
    if node.op == "fill":
        return structure.total(adjoint)
    if node.op == "take":
        return structure.scatter(adjoint, node.attr, arg.shape)
    if node.op == "scatter":
        return structure.take(adjoint, node.attr, arg.shape)
    if node.op == "cumsum":
        adjoint = structure.cumsum(adjoint, not node.attr)
    elif node.op == "matvec":
        adjoint = structure.matvec(node.attr[0], not node.attr[1], adjoint)
    return structure.reshape(adjoint, arg.shape)
