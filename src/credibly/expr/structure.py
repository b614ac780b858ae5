"""Operations that move or add up elements.

Seven primitives serve them all:

==========  ========================  ======================================================
primitive   ``attr``                  result
==========  ========================  ======================================================
reshape                               the same elements under another shape
fill                                  a scalar repeated
sum                                   the sum of all elements
take        flat int64 index          ``a[index]``
scatter     flat int64 index          zeros, with ``a[i]`` added at ``index[i]``
cumsum      reversed?                 running sums of a vector, from its start or its end
matvec      (matrix, transposed?)     a constant matrix, or its transpose, times a vector
==========  ========================  ======================================================
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from credibly._types import Floats, Ints, Shape
from credibly.errors import ModelError
from credibly.expr.graph import ZERO, Expr, constant
from credibly.expr.primitives import move_rows

# How far a sum is pushed into its terms. Shared terms are visited once for each use.
_SUM_DEPTH = 8


def common_shape(*shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        listed = " and ".join(str(shape) for shape in shapes if shape)
        raise ModelError(f"Shapes {listed} do not fit together.") from None


def reshape(a: Expr, shape: Shape) -> Expr:
    if a.shape == shape:
        return a
    if a.is_constant:
        return constant(a.attr.reshape(shape))
    return reshape(a.args[0], shape) if a.op == "reshape" else Expr("reshape", (a,), shape)


def broadcast(a: Expr, shape: Shape) -> Expr:
    if a.shape == shape:
        return a
    if a.is_constant:
        return constant(np.broadcast_to(a.attr, shape))
    return rearrange(a, lambda index: np.broadcast_to(index, shape))


def rearrange(a: Expr, move: Callable[[Ints], Any]) -> Expr:
    """Move the elements of ``a`` as ``move`` moves those of an array of its shape."""
    try:
        index = np.asarray(move(np.arange(a.size).reshape(a.shape)))
    except (IndexError, ValueError) as error:
        raise ModelError(f"Cannot take that from {a}, of shape {a.shape}: {error}") from None
    flat = index.ravel()
    if flat.size == a.size and index.flags.c_contiguous and (flat == np.arange(a.size)).all():
        return reshape(a, index.shape)
    return take(a, flat, index.shape)


def take(a: Expr, index: Ints, shape: Shape) -> Expr:
    if a.is_constant:
        return constant(a.attr.ravel()[index].reshape(shape))
    if a.size == 1:
        return reshape(a, shape) if index.size == 1 else Expr("fill", (a,), shape)
    if a.op == "take":
        return take(a.args[0], a.attr[index], shape)
    if a.op in ("reshape", "fill"):
        return take(a.args[0], index, shape)
    return Expr("take", (a,), shape, index)


def scatter(a: Expr, index: Ints, shape: Shape) -> Expr:
    size = int(np.prod(shape))
    if a.is_constant:
        return constant(np.bincount(index, a.attr.ravel(), size).reshape(shape))
    return reshape(total(a), shape) if size == 1 else Expr("scatter", (a,), shape, index)


def total(a: Expr, weights: Floats | None = None, depth: int = _SUM_DEPTH) -> Expr:
    """The sum of all elements, with scalars and data hoisted out of the loop."""
    if a.is_constant:
        return a if not a.shape and weights is None else constant(_weighted(a, weights).attr.sum())
    if a.size == 1:
        return reshape(_weighted(a, weights), ())

    def inner(term: Expr, weights: Floats | None) -> Expr:
        if term.size == 1:
            return reshape(term, ()) * constant(a.size if weights is None else weights.sum())
        return total(term, weights, depth - 1)

    if depth and a.op in ("reshape", "fill", "neg"):
        result = inner(a.args[0], weights)
        return -result if a.op == "neg" else result
    if depth and a.op in ("add", "sub"):
        left, right = (inner(arg, weights) for arg in a.args)
        return left + right if a.op == "add" else left - right
    if a.op == "scatter":
        return total(a.args[0], None if weights is None else weights[a.attr], max(depth - 1, 0))
    if a.op == "mulz" and weights is None and (hoisted := _total_of_counts(a)) is not None:
        return hoisted
    if a.op == "mul" and (squares := _total_of_squares(a, weights)) is not None:
        return squares
    if depth and a.op == "mul":
        for factor, other in (a.args, a.args[::-1]):
            if factor.size == 1:
                return reshape(factor, ()) * inner(other, weights)
            if factor.is_constant and np.isfinite(factor.attr).all():
                return inner(other, _weighted(factor, weights).attr.ravel())
    if depth and a.op == "matvec" and not a.attr[1]:
        return total(a.args[0], a.attr[0].sum(0) if weights is None else weights @ a.attr[0], 0)
    return Expr("sum", (_weighted(a, weights),), ())


def _total_of_counts(a: Expr) -> Expr | None:
    """The sum of counts times one scalar, such as log p, which may be infinite."""
    counts, scalar = a.args
    if not (counts.is_constant and scalar.size == 1 and (counts.attr >= 0).all()):
        return None
    return Expr("mulz", (constant(counts.attr.sum()), reshape(scalar, ())), ())


def _total_of_squares(a: Expr, weights: Floats | None) -> Expr | None:
    """The sum of squares of data about a scalar, from sums about the data's own centre."""
    deviation = a.args[0]
    if deviation is not a.args[1] or deviation.op != "sub":
        return None
    data, scalar = deviation.args if deviation.args[0].is_constant else deviation.args[::-1]
    if not (data.is_constant and scalar.size == 1 and np.isfinite(data.attr).all()):
        return None
    weights = np.ones(a.size) if weights is None else weights
    if not (mass := np.abs(weights).sum()):
        return None
    centre = np.abs(weights) @ data.attr.ravel() / mass
    residuals = data.attr.ravel() - centre
    shift = constant(centre) - reshape(scalar, ())
    # The cross term makes up for the rounding of the centre, which matters at a large offset.
    slope = constant(weights.sum()) * shift + constant(2 * (weights @ residuals))
    return slope * shift + constant(weights @ (residuals * residuals))


def _weighted(a: Expr, weights: Floats | None) -> Expr:
    return a if weights is None else constant(weights.reshape(a.shape)) * a


def sum_along(a: Expr, axis: int | None = None, *, keepdims: bool = False) -> Expr:
    if axis is None:
        return reshape(total(a), (1,) * a.ndim if keepdims else ())
    axis = _checked_axis(a, axis)
    kept = (*a.shape[:axis], 1, *a.shape[axis + 1 :])
    index = np.broadcast_to(np.arange(int(np.prod(kept))).reshape(kept), a.shape)
    return scatter(a, index.ravel(), kept if keepdims else kept[:axis] + kept[axis + 1 :])


def cumsum(a: Expr, reverse: bool = False) -> Expr:
    if a.is_constant:
        return constant(move_rows("cumsum", reverse, a.size, a.attr.ravel()))
    return reshape(a, (1,)) if a.size == 1 else Expr("cumsum", (a,), (a.size,), reverse)


def cumsum_along(a: Expr, axis: int | None = None) -> Expr:
    if axis is None or a.ndim == 1:
        return cumsum(a)
    axis = _checked_axis(a, axis)
    if not a.size:
        return a
    lines = rearrange(a, lambda index: np.moveaxis(index, axis, -1))
    summed = join(np.stack, [cumsum(line) for line in lines.reshape(-1, a.shape[axis])])
    return rearrange(reshape(summed, lines.shape), lambda index: np.moveaxis(index, -1, axis))


def matvec(matrix: Floats, transposed: bool, a: Expr) -> Expr:
    applied = matrix.T if transposed else matrix
    if a.is_constant:
        return constant(applied @ a.attr.ravel())
    if a.size == 1:
        return constant(applied[:, 0]) * reshape(a, ())
    if len(applied) == 1:
        return reshape(total(a, applied[0]), (1,))
    return Expr("matvec", (a,), (len(applied),), (matrix, transposed))


def matmul(a: Expr, b: Expr) -> Expr:
    if not (1 <= a.ndim <= 2 and 1 <= b.ndim <= 2) or a.shape[-1] != b.shape[0]:
        raise ModelError(f"@ cannot multiply shapes {a.shape} and {b.shape}.")
    if a.is_constant and (a.ndim, b.ndim) == (2, 1):
        return matvec(a.attr, False, b)
    if b.is_constant and (a.ndim, b.ndim) == (1, 2):
        return matvec(b.attr.T, False, a)
    return sum_along(a * b, -1) if b.ndim == 1 else sum_along(a[..., None] * b, -2)


def join(combine: Callable[..., Any], parts: Sequence[Expr], **options: Any) -> Expr:
    """Lay out ``parts`` as ``combine``, such as ``np.stack``, lays out arrays."""
    starts = np.cumsum([0] + [part.size for part in parts])
    labels = [s + np.arange(p.size).reshape(p.shape) for s, p in zip(starts, parts, strict=False)]
    try:
        layout = combine(labels, **options)
    except ValueError as error:
        raise ModelError(f"Cannot join shapes {[p.shape for p in parts]}: {error}") from None
    places = np.argsort(layout, axis=None)
    joined = ZERO
    for part, label in zip(parts, labels, strict=True):
        joined = joined + scatter(part, places[label.ravel()], layout.shape)
    return joined


def _checked_axis(a: Expr, axis: int) -> int:
    if not isinstance(axis, (int, np.integer)) or not -a.ndim <= axis < a.ndim:
        raise ModelError(f"{a} has shape {a.shape}, so it has no axis {axis}. Name one axis.")
    return axis % a.ndim


def rebuild(node: Expr, a: Expr) -> Expr:
    """The primitive of ``node`` on a new argument."""
    if node.op == "take":
        return take(a, node.attr, node.shape)
    if node.op == "scatter":
        return scatter(a, node.attr, node.shape)
    if node.op == "cumsum":
        return cumsum(a, node.attr)
    if node.op == "matvec":
        return matvec(node.attr[0], node.attr[1], a)
    if node.op == "fill":
        return broadcast(reshape(a, ()), node.shape)
    return total(a) if node.op == "sum" else reshape(a, node.shape)
