"""Calling a `NativeDensity`, from compiled code and from Python."""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from credibly._types import Floats
from credibly.backends.native import NativeDensity

_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_double, *[ctypes.c_void_p] * 4)


def _call(_: Any, function: Any, position: Any, gradient: Any) -> Any:
    """Call the density. ``function`` holds the addresses of its code, context and scratch."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = ir.DoubleType().as_pointer()
        prototype = ir.FunctionType(ir.DoubleType(), [pointer] * 4)
        code, *rest = (builder.extract_value(arguments[0], index) for index in range(3))
        arrays = [
            context.make_array(kind)(context, builder, value).data
            for kind, value in zip(signature.args[1:], arguments[1:], strict=True)
        ]
        addresses = [builder.inttoptr(address, pointer) for address in rest]
        return builder.call(builder.inttoptr(code, prototype.as_pointer()), arrays + addresses)

    return types.float64(function, position, gradient), generate


call_density = intrinsic(_call)


def evaluate(density: NativeDensity, positions: Floats) -> tuple[Floats, Floats]:
    """The log density and its gradient at each row of a contiguous array."""
    function = _PROTOTYPE(density.address)
    gradients, scratch = np.zeros_like(positions), np.zeros(density.scratch_size)
    values = [
        function(position.ctypes.data, gradient.ctypes.data, density.context, scratch.ctypes.data)
        for position, gradient in zip(positions, gradients, strict=True)
    ]
    return np.array(values), gradients
