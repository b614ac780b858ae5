"""The NumPy back end: a program over a batch of points at once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from credibly._types import Floats
from credibly.expr import Expr
from credibly.expr.primitives import ELEMENTWISE, move_rows
from credibly.expr.program import Program, Step, schedule

# Elements in the widest temporary: 128 kB stays in cache, and below malloc's call to the system.
_BLOCK_ELEMENTS = 16_000
# NumPy's inner loop runs over the points, and is slower on fewer than these than on one at a time.
_FEWEST_POINTS = 24
_WIDEST_BLOCKED = 2_000


class BatchFunction:
    """Maps points, one a column, to an array of shape (size, points) for each output."""

    def __init__(self, program: Program) -> None:
        steps = program.steps
        self.program = program
        self._inputs = [
            (i, s.attr, s.attr + s.size) for i, s in enumerate(steps) if s.op == "input"
        ]
        self._initial = [_initial_value(step) for step in steps]
        self._operations = _operations(program)
        widest = max([step.size for step in steps] + [1])
        self._block = (
            1 if widest > _WIDEST_BLOCKED else max(_FEWEST_POINTS, _BLOCK_ELEMENTS // widest)
        )

    @np.errstate(all="ignore")
    def __call__(self, points: Floats) -> list[Floats]:
        count = points.shape[1]
        results = [np.empty((self.program.steps[i].size, count)) for i in self.program.outputs]
        for start in range(0, count, self._block):
            block = slice(start, start + self._block)
            values = self._initial.copy()
            for slot, first, last in self._inputs:
                values[slot] = points[first:last, block]
            for slot, function, args, spent in self._operations:
                values[slot] = function(*[values[arg] for arg in args])
                for arg in spent:
                    values[arg] = None
            for result, slot in zip(results, self.program.outputs, strict=True):
                result[:, block] = values[slot]
        return results


def evaluate(inputs: Sequence[Expr], outputs: Sequence[Expr], points: Floats) -> list[Floats]:
    """Each output at each column of ``points``, with the points on the first axis.

    Examples
    --------
    >>> from credibly.expr import variable
    >>> x = variable("x")
    >>> evaluate([x], [x * [1, 10]], np.array([[2.0, 3.0]]))[0]
    array([[ 2., 20.],
           [ 3., 30.]])
    """
    results = BatchFunction(schedule(inputs, outputs))(points)
    count = points.shape[1]
    return [r.T.reshape(count, *e.shape) for r, e in zip(results, outputs, strict=True)]


def _initial_value(step: Step) -> Any:
    if step.op not in ("const", "literal"):
        return None
    return step.attr.reshape(() if step.size == 1 else (-1, 1))


def _operations(program: Program) -> list[tuple[int, Callable[..., Any], Sequence[int], list[int]]]:
    """Slot, function, argument slots and the slots no longer needed, for each step with work."""
    needed = set(program.outputs)
    operations: list[tuple[int, Callable[..., Any], Sequence[int], list[int]]] = []
    for slot in reversed(range(len(program.steps))):
        step = program.steps[slot]
        if step.args and slot in needed:
            function, args = _function(step, program.steps)
            operations.append((slot, function, args, [a for a in args if a not in needed]))
            needed.update(args)
    return operations[::-1]


def _function(step: Step, steps: Sequence[Step]) -> tuple[Callable[..., Any], Sequence[int]]:
    if step.op in ELEMENTWISE:
        return ELEMENTWISE[step.op], step.args
    summed = steps[step.args[0]]
    if step.op == "sum" and summed.op == "mul":
        # A weighted sum is one pass as a matrix product.
        for weights, other in (summed.args, summed.args[::-1]):
            if steps[weights].op == "const" and steps[weights].size == steps[other].size:
                return partial(np.dot, steps[weights].attr.reshape(1, -1)), (other,)
    return partial(move_rows, step.op, step.attr, step.size), step.args
