"""Machine code bound to data, ready to call."""

import ctypes
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from credibly._types import Floats
from credibly.backends.cores import usable_cores
from credibly.backends.llvm.binding import Binding
from credibly.backends.llvm.layouts import AcrossElements, AcrossPoints
from credibly.backends.llvm.machine import machine_code
from credibly.backends.llvm.nodes import structure_of
from credibly.backends.native import NativeDensity
from credibly.expr.program import Program

# Elements of arithmetic in one task: about a millisecond, which repays handing it to a thread and
# lets Ctrl-C through.
_TASK_COST = 5_000_000
# Words of scratch for all threads together (512 MB). Fewer threads run if they would need more.
_MOST_SCRATCH = 2**26
_BATCH_SIGNATURE = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(AcrossPoints.signature))


def compile_density(program: Program) -> NativeDensity:
    """Compile a program whose outputs are a log density and then the pieces of its gradient.

    Examples
    --------
    >>> from credibly.expr import variable
    >>> from credibly.expr.program import schedule
    >>> x = variable("x", (3,))
    >>> compile_density(schedule([x], [-0.5 * (x * x).sum(), -x])).dimension
    3
    """
    sizes = [program.steps[slot].size for slot in program.outputs]
    if sizes[:1] != [1] or sum(sizes[1:]) != program.dimension:
        raise ValueError(
            f"Outputs of sizes {sizes} are not a density and {program.dimension} derivatives."
        )
    code = machine_code(structure_of(program), AcrossElements)
    data = Binding(program, code.requests, code.width, 1)
    return NativeDensity(
        code.address, data.address, program.dimension, data.scratch_size, (code, data)
    )


class CompiledBatch:
    """Maps points, one a column, to an array of shape (size, points) for each output.

    Examples
    --------
    >>> from credibly.expr import variable
    >>> from credibly.expr.program import schedule
    >>> x = variable("x")
    >>> CompiledBatch(schedule([x], [x * [1, 10]]))(np.array([[2.0, 3.0]]))[0]
    array([[ 2.,  3.],
           [20., 30.]])
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        self._code = code = machine_code(structure_of(program), AcrossPoints)
        self._data = Binding(program, code.requests, code.width, code.width)
        self._function = _BATCH_SIGNATURE(code.address)
        self._task = max(1, _TASK_COST // (max(1, program.cost) * code.width)) * code.width

    def __call__(self, points: Floats) -> list[Floats]:
        points = np.require(points, np.float64, "A")
        dimension, count = points.shape
        if dimension != self.program.dimension:
            raise ValueError(f"Points have {dimension} rows, not {self.program.dimension}.")
        data = self._data
        results = np.empty((data.rows[-1], count))
        source = (points.ctypes.data, *[s // points.itemsize for s in points.strides], dimension)
        target = (results.ctypes.data, count, data.address)

        tasks = range(0, count, self._task)
        threads = max(1, min(len(tasks), usable_cores(), _MOST_SCRATCH // data.scratch_size))
        spare = [np.empty(data.scratch_size) for _ in range(threads)]

        def run(first: int) -> None:
            scratch = spare.pop()
            stop = min(first + self._task, count)
            self._function(*source, first, stop, *target, scratch.ctypes.data)
            spare.append(scratch)

        if threads > 1:
            with ThreadPoolExecutor(threads) as pool:
                list(pool.map(run, tasks))
        else:
            for first in tasks:
                run(first)
        return [results[start:stop] for start, stop in pairwise(data.rows)]
