"""The node of the expression graph, and its leaves.

A node's elements are stored flat, in C order, and its shape is only a label. Broadcasting, indexing
and sums along an axis all become ``take`` and ``scatter`` with an index array, so a back end sees
nothing but scalars and vectors.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from credibly._types import Floats, Shape
from credibly.errors import DataError, ModelError

Operand: TypeAlias = "Expr | ArrayLike | list[Any] | tuple[Any, ...]"


@dataclass(frozen=True)
class Variable:
    """What is known of an input: its name, and limits that every element respects."""

    name: str
    low: float = -math.inf
    high: float = math.inf


class Expr:
    """A quantity that depends on a model's parameters.

    Build one with arithmetic, comparisons, indexing and NumPy's own functions.

    Examples
    --------
    >>> x = variable("x", (3,))
    >>> np.exp(2 * x)[1:].shape
    (2,)
    """

    __slots__ = ("args", "attr", "is_constant", "op", "shape", "size")
    __pandas_priority__ = 5000  # above DataFrame's, so that ``series * expr`` comes here

    def __init__(self, op: str, args: tuple[Expr, ...], shape: Shape, attr: Any = None) -> None:
        self.op = op
        self.args = args
        self.shape = shape
        self.attr = attr
        self.size = math.prod(shape)
        self.is_constant = op == "const" or op == "literal"

    @property
    def value(self) -> Floats:
        """The numbers in a constant."""
        if not self.is_constant:
            raise ModelError(f"{self} depends on parameters. Fit the model and ask post[...].")
        return np.asarray(self.attr)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def T(self) -> Expr:
        return structure.rearrange(self, np.transpose)

    def sum(self, axis: int | None = None, *, keepdims: bool = False) -> Expr:
        return structure.sum_along(self, axis, keepdims=keepdims)

    def mean(self, axis: int | None = None, *, keepdims: bool = False) -> Expr:
        count = self.size if axis is None else self.shape[axis]
        return self.sum(axis, keepdims=keepdims) / constant(count)

    def cumsum(self, axis: int | None = None) -> Expr:
        return structure.cumsum_along(self, axis)

    def reshape(self, *shape: Any) -> Expr:
        return structure.rearrange(self, lambda index: index.reshape(*shape))

    def __add__(self, other: Operand) -> Expr:
        return ops.add(self, as_expr(other))

    def __radd__(self, other: Operand) -> Expr:
        return ops.add(as_expr(other), self)

    def __sub__(self, other: Operand) -> Expr:
        return ops.subtract(self, as_expr(other))

    def __rsub__(self, other: Operand) -> Expr:
        return ops.subtract(as_expr(other), self)

    def __mul__(self, other: Operand) -> Expr:
        return ops.multiply(self, as_expr(other))

    def __rmul__(self, other: Operand) -> Expr:
        return ops.multiply(as_expr(other), self)

    def __truediv__(self, other: Operand) -> Expr:
        return ops.divide(self, as_expr(other))

    def __rtruediv__(self, other: Operand) -> Expr:
        return ops.divide(as_expr(other), self)

    def __pow__(self, other: Operand) -> Expr:
        return ops.power(self, as_expr(other))

    def __rpow__(self, other: Operand) -> Expr:
        return ops.power(as_expr(other), self)

    def __matmul__(self, other: Operand) -> Expr:
        return structure.matmul(self, as_expr(other))

    def __rmatmul__(self, other: Operand) -> Expr:
        return structure.matmul(as_expr(other), self)

    def __neg__(self) -> Expr:
        return ops.negative(self)

    def __pos__(self) -> Expr:
        return self

    def __abs__(self) -> Expr:
        return ops.apply("abs", self)

    def __lt__(self, other: Operand) -> Expr:
        return ops.apply("lt", self, as_expr(other))

    def __le__(self, other: Operand) -> Expr:
        return ops.apply("le", self, as_expr(other))

    def __gt__(self, other: Operand) -> Expr:
        return ops.apply("lt", as_expr(other), self)

    def __ge__(self, other: Operand) -> Expr:
        return ops.apply("le", as_expr(other), self)

    def __eq__(self, other: Operand) -> Expr:  # type: ignore[override]
        return ops.apply("eq", self, as_expr(other))

    def __ne__(self, other: Operand) -> Expr:  # type: ignore[override]
        return ~(self == other)

    def __and__(self, other: Operand) -> Expr:
        return ops.logical("minimum", self, as_expr(other))

    def __or__(self, other: Operand) -> Expr:
        return ops.logical("maximum", self, as_expr(other))

    __rand__ = __and__
    __ror__ = __or__

    def __invert__(self) -> Expr:
        return ops.apply("eq", self, ZERO)

    def __getitem__(self, key: Any) -> Expr:
        return structure.rearrange(self, lambda index: index[key])

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError(f"{self} is a single number and has no length.")
        return self.shape[0]

    def __iter__(self) -> Iterator[Expr]:
        return (self[i] for i in range(len(self)))

    __hash__ = object.__hash__

    def __bool__(self) -> NoReturn:
        raise ModelError(
            f"{self} has no single truth value. Write np.where(test, a, b) for `if`; "
            "(a < x) & (x < b) for a < x < b; &, | and ~ for and, or and not; "
            "np.maximum and np.minimum for max and min."
        )

    def __float__(self) -> NoReturn:
        raise ModelError(
            f"{self} is not a number yet. Use NumPy's functions (np.exp, not math.exp); "
            "after fitting, ask post[...] for its value."
        )

    def __array__(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise ModelError(
            f"{self} cannot become a NumPy array or an index. To collect expressions, write "
            "np.stack([a, b]); to choose between values, np.where(test, a, b); to multiply by "
            "a data frame, frame.to_numpy() @ b."
        )

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **kwargs: Any) -> Expr:
        return numpy_api.call_ufunc(ufunc, method, args, kwargs)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return numpy_api.call_function(function, args, kwargs)

    def __repr__(self) -> str:
        return printing.formula(self)


# Only these numbers are part of a graph's structure, where they simplify and compile in. All
# others are data, so changing them never recompiles.
LITERALS = {x: Expr("literal", (), (), np.float64(x)) for x in (0.0, 1.0, -1.0, 2.0, 0.5, -0.5)}
ZERO, ONE = LITERALS[0.0], LITERALS[1.0]


def variable(name: str, shape: Shape = (), low: float = -math.inf, high: float = math.inf) -> Expr:
    """An input of the graph."""
    return Expr("input", (), shape, Variable(name, low, high))


def constant(value: ArrayLike) -> Expr:
    """Wrap numbers that nobody else will change, with no copy and no check."""
    array = np.asarray(value, dtype=np.float64)
    return Expr("const", (), array.shape, array)


def as_expr(value: Operand) -> Expr:
    """Turn a user's number, array or list of expressions into an expression."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, (int, float)) and value == value:
        literal = LITERALS.get(value) if type(value) in (int, float) else None
        return constant(value) if literal is None else literal
    if isinstance(value, (list, tuple)) and _holds_expression(value):
        return structure.join(np.stack, [as_expr(item) for item in value])
    return constant(as_floats(value, "an array in the model"))


def as_floats(value: Any, name: str) -> Floats:
    """A private float64 copy of ``value``, refusing what is missing or not a number."""
    try:
        given = np.asarray(value)
        if given.dtype.kind in "cmM":
            raise TypeError(f"its values are of type {given.dtype}")
        array = np.array(given, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise DataError(f"Cannot read {name} as numbers: {error}.") from None
    missing = np.isnan(array)
    if hasattr(value, "filled"):
        missing |= np.ma.getmaskarray(value)
    if missing.any():
        raise DataError(
            f"{name}{position(missing)} is missing (nan). Leave that row out, or fill it in."
        )
    return array


def position(flags: ArrayLike) -> str:
    """The first true element, as the user would index it: ``[2]``, or nothing for a scalar."""
    flags = np.asarray(flags)
    index = np.unravel_index(int(np.argmax(flags)), flags.shape)
    return f"[{', '.join(str(i) for i in index)}]" if index else ""


def _holds_expression(items: list[Any] | tuple[Any, ...]) -> bool:
    kinds = set(map(type, items))
    nested = (item for item in items if isinstance(item, (list, tuple)))
    return Expr in kinds or (bool(kinds & {list, tuple}) and any(map(_holds_expression, nested)))


# The operators are defined with these modules, which build on the class above.
from credibly.expr import numpy_api, ops, printing, structure  # noqa: E402
