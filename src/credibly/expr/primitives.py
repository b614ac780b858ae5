"""What each primitive computes, on NumPy arrays. Comparisons give 0.0 or 1.0."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from credibly._types import Floats

# Up to this many values, the standard library's lgamma costs less than importing SciPy's.
_FEW_VALUES = 64


def _special(name: str) -> Callable[..., Any]:
    def call(*args: Floats) -> Any:
        import scipy.special

        return getattr(scipy.special, name)(*args)

    return call


def _gammaln(x: Floats) -> Any:
    if x.size <= _FEW_VALUES and all(0 < value < 1e300 for value in x.flat):
        return np.array([math.lgamma(value) for value in x.flat]).reshape(x.shape)
    return _special("gammaln")(x)


def _softplus(x: Floats) -> Any:
    # Several times faster than np.logaddexp, whose loop is not vectorised.
    return np.maximum(x, 0.0) + np.log1p(np.exp(-np.abs(x)))


def _multiply_or_zero(a: Floats, b: Floats) -> Any:
    product = a * b
    return np.where((a == 0) | (b == 0), 0.0, product) if np.isnan(product).any() else product


ELEMENTWISE: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "mulz": _multiply_or_zero,  # zero if either side is, even when the other is infinite or NaN
    "div": np.divide,
    "neg": np.negative,
    "pow": np.power,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "floor": np.floor,
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "softplus": _softplus,
    "expit": lambda x: 1.0 / (1.0 + np.exp(-x)),
    "sin": np.sin,
    "cos": np.cos,
    "arctan": np.arctan,
    "gammaln": _gammaln,
    "digamma": _special("psi"),
    "log_ndtr": _special("log_ndtr"),
    "ndtri": _special("ndtri"),
    "betainc": _special("betainc"),
    "gammainc": _special("gammainc"),
    "gammaincc": _special("gammaincc"),
    "maximum": np.maximum,
    "minimum": np.minimum,
    "lt": lambda a, b: np.less(a, b).astype(np.float64),
    "le": lambda a, b: np.less_equal(a, b).astype(np.float64),
    "eq": lambda a, b: np.equal(a, b).astype(np.float64),
    "where": lambda test, a, b: np.where(test != 0, a, b),
}


def move_rows(op: str, attr: Any, size: int, rows: Floats) -> Floats:
    """A primitive of ``structure`` on each column of ``rows``, giving ``size`` rows."""
    result: Floats = rows
    if op == "sum":
        result = rows.sum(axis=0, keepdims=True)
    elif op == "take":
        result = rows.take(attr, axis=0)
    elif op == "matvec":
        result = (attr[0].T if attr[1] else attr[0]) @ rows
    elif op == "cumsum":
        result = rows[::-1].cumsum(axis=0)[::-1] if attr else rows.cumsum(axis=0)
    elif op == "fill":
        result = np.broadcast_to(rows, (size, rows.shape[1]))
    elif op == "scatter":
        columns = rows.shape[1]
        places = (attr[:, None] * columns + np.arange(columns)).ravel()
        sums = np.bincount(places, rows.ravel(), size * columns)
        result = sums.reshape(size, columns).astype(np.float64, copy=False)
    return result
