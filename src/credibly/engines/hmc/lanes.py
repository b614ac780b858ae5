"""Four doubles as one value in compiled code, with ``+``, ``-`` and ``*``.

LLVM vectorises a plain loop only behind checks of length and overlap, and leaves short vectors to
scalar code. Most models have short vectors, so rows are padded with zeros to whole lanes instead.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from credibly._types import Floats

LANES = 4  # One AVX register. LLVM splits it on narrower machines.
CACHE_LINE = 8  # Doubles.
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def padded_rows(count: int, size: int) -> Floats:
    """Zeroed rows of at least ``size`` values, aligned, on cache lines of their own."""
    width = -(-size // LANES) * LANES
    memory = np.zeros(count * width + 2 * CACHE_LINE)
    start = -(memory.ctypes.data // memory.itemsize) % CACHE_LINE
    return memory[start : start + count * width].reshape(count, width)


class LanesType(types.Type):  # type: ignore[misc]
    """Numba's name for the vector."""


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


register_model(LanesType)(_LanesModel)
_TYPE = LanesType("Lanes")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    rows = context.make_array(signature.args[0])(context, builder, arguments[0])
    start = builder.mul(arguments[1], builder.extract_value(rows.shape, 1))
    element = builder.gep(builder.gep(rows.data, [start]), [arguments[2]])
    return builder.bitcast(element, _VECTOR.as_pointer())


def _load(_: Any, rows: Any, row: Any, column: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _TYPE(rows, types.intp, types.intp), generate


def _store(_: Any, rows: Any, row: Any, column: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=8)

    return types.void(rows, types.intp, types.intp, _TYPE), generate


def _spread(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _VECTOR(ir.Undefined)
        for lane in range(LANES):
            vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
        return vector

    return _TYPE(types.float64), generate


def _total(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, b, c, d = (builder.extract_element(arguments[0], ir.IntType(32)(i)) for i in range(4))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return types.float64(_TYPE), generate


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    def lower(_: Any, left: Any, right: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=["contract"])

        return _TYPE(_TYPE, _TYPE), generate

    apply = intrinsic(lower)

    def choose(left, right):  # type: ignore[no-untyped-def]  # Numba compares the signatures.
        return (lambda left, right: apply(left, right)) if left == right == _TYPE else None

    overload(operation)(choose)


load = intrinsic(_load)  # load(rows, row, column), of a C-contiguous array
store = intrinsic(_store)  # store(rows, row, column, lanes)
spread = intrinsic(_spread)  # One number in every lane
total = intrinsic(_total)  # The sum of the lanes
_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
