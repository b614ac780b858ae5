"""NumPy's and SciPy's own functions, applied to expressions."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from credibly.errors import ModelError
from credibly.expr import ops, structure
from credibly.expr.graph import Expr, as_expr


def _primitive(op: str) -> Callable[..., Expr]:
    return lambda *args: ops.build(op, *args)


def _ndtr(x: Expr) -> Expr:
    return ops.exp(ops.apply("log_ndtr", x))


def _tanh(x: Expr) -> Expr:
    shrunk = ops.apply("expm1", -2 * abs(x))
    # The series gives the slope at 0, where that of abs is taken to be 0.
    return ops.where(abs(x) < 1e-8, x, _sign(x) * -shrunk / (2 + shrunk))


def _sign(x: Expr) -> Expr:
    return (x > 0) - (x < 0)


_RENAMED = {"subtract": "sub", "multiply": "mul", "divide": "div", "negative": "neg"}
_RENAMED |= {"absolute": "abs", "fabs": "abs", "psi": "digamma"}
_SAME_NAME = (
    "add sqrt floor exp expm1 log log1p expit sin cos arctan gammaln log_ndtr ndtri betainc "
    "gammainc gammaincc maximum minimum"
)

_UFUNCS: dict[str, Callable[..., Expr]] = {
    **{name: _primitive(name) for name in _SAME_NAME.split()},
    **{name: _primitive(op) for name, op in _RENAMED.items()},
    "positive": lambda x: x,
    "power": lambda a, b: a**b,
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "hypot": lambda a, b: ops.sqrt(a * a + b * b),
    "exp2": lambda x: 2**x,
    "exp10": lambda x: 10**x,
    "log2": lambda x: ops.log(x) / math.log(2),
    "log10": lambda x: ops.log(x) / math.log(10),
    "logaddexp": lambda a, b: ops.logaddexp(a, b),
    "tan": lambda x: ops.apply("sin", x) / ops.apply("cos", x),
    "sinh": lambda x: 0.5 * (ops.apply("expm1", x) - ops.apply("expm1", -x)),
    "cosh": lambda x: 0.5 * (ops.exp(x) + ops.exp(-x)),
    "tanh": _tanh,
    "sign": _sign,
    "ceil": lambda x: -ops.apply("floor", -x),
    "logit": lambda p: ops.log(p) - ops.log1p(-p),
    "log_expit": lambda x: -ops.softplus(-x),
    "ndtr": _ndtr,
    "erf": lambda x: 2 * _ndtr(math.sqrt(2) * x) - 1,
    "erfc": lambda x: 2 * _ndtr(-math.sqrt(2) * x),
    "betaln": lambda a, b: ops.gammaln(a) + ops.gammaln(b) - ops.gammaln(a + b),
    "xlogy": lambda a, b: ops.multiply_or_zero(a, ops.log(b)),
    "xlog1py": lambda a, b: ops.multiply_or_zero(a, ops.log1p(b)),
    "less": lambda a, b: a < b,
    "less_equal": lambda a, b: a <= b,
    "greater": lambda a, b: a > b,
    "greater_equal": lambda a, b: a >= b,
    "equal": lambda a, b: a == b,
    "not_equal": lambda a, b: a != b,
    **dict.fromkeys(("logical_and", "bitwise_and"), lambda a, b: a & b),
    **dict.fromkeys(("logical_or", "bitwise_or"), lambda a, b: a | b),
    **dict.fromkeys(("logical_not", "invert"), lambda a: ~a),
    "matmul": lambda a, b: a @ b,
}


def _reduction(op: str) -> Callable[..., Expr]:
    def call(a: Any, axis: int | None = None) -> Expr:
        a = as_expr(a)
        rows = a.reshape(-1) if axis is None else _moving(np.moveaxis, a, axis, 0)
        return as_expr(reduce(_primitive(op), rows))

    return call


def _variance(a: Any, axis: int | None = None, *, ddof: int = 0) -> Expr:
    x = as_expr(a)
    count = x.size if axis is None else x.shape[axis]
    return ((x - x.mean(axis, keepdims=True)) ** 2).sum(axis) / (count - ddof)


def _clip(a: Any, low: Any, high: Any) -> Expr:
    clipped = as_expr(a) if low is None else ops.apply("maximum", as_expr(a), as_expr(low))
    return clipped if high is None else ops.apply("minimum", clipped, as_expr(high))


def _moving(function: Callable[..., Any], a: Any, *args: Any, **kwargs: Any) -> Expr:
    return structure.rearrange(as_expr(a), lambda index: function(index, *args, **kwargs))


def _joining(function: Callable[..., Any], parts: Any, *args: Any, **kwargs: Any) -> Expr:
    return structure.join(lambda x: function(x, *args, **kwargs), [as_expr(p) for p in parts])


_MOVING = "reshape ravel transpose moveaxis squeeze expand_dims broadcast_to repeat tile flip take"
_JOINING = "stack concatenate hstack vstack column_stack"

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: partial(_moving, getattr(np, name)) for name in _MOVING.split()},
    **{name: partial(_joining, getattr(np, name)) for name in _JOINING.split()},
    **dict.fromkeys(("max", "amax", "any"), _reduction("maximum")),
    **dict.fromkeys(("min", "amin", "all"), _reduction("minimum")),
    "prod": _reduction("mul"),
    "sum": lambda a, axis=None, *, keepdims=False: a.sum(axis, keepdims=keepdims),
    "mean": lambda a, axis=None, *, keepdims=False: a.mean(axis, keepdims=keepdims),
    "var": _variance,
    "std": lambda a, axis=None, *, ddof=0: ops.sqrt(_variance(a, axis, ddof=ddof)),
    "cumsum": lambda a, axis=None: a.cumsum(axis),
    "diff": lambda a: a[..., 1:] - a[..., :-1],
    "where": lambda test, a, b: ops.where(as_expr(test), as_expr(a), as_expr(b)),
    "clip": _clip,
    "dot": lambda a, b: as_expr(a) @ as_expr(b),
    "outer": lambda a, b: as_expr(a).reshape(-1, 1) * as_expr(b).reshape(-1),
    "shape": lambda a: a.shape,
    "ndim": lambda a: a.ndim,
    "size": lambda a: a.size,
}


def call_ufunc(ufunc: np.ufunc, method: str, args: Any, kwargs: Any) -> Expr:
    rule = _UFUNCS.get(ufunc.__name__)
    if "out" in kwargs:
        raise ModelError("An array cannot hold an expression. Write x = x + e, not x += e.")
    if rule is None or method != "__call__" or kwargs:
        raise _unsupported(ufunc.__name__ + ("" if method == "__call__" else f".{method}"))
    return rule(*map(as_expr, args))


def call_function(function: Any, args: Any, kwargs: Any) -> Any:
    rule = _FUNCTIONS.get(function.__name__)
    if rule is None:
        raise _unsupported(function.__name__)
    try:
        return rule(*args, **kwargs)
    except TypeError:
        raise _unsupported(f"{function.__name__} with these arguments") from None


def _unsupported(name: str) -> ModelError:
    return ModelError(
        f"{name} does not work on a model's expressions. Write it with arithmetic, indexing and "
        "functions such as np.exp, np.log, np.sqrt, np.where, np.sum, np.cumsum and np.stack, "
        "or apply it to the arrays of post.draws()."
    )
