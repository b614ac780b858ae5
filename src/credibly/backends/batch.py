"""The NumPy back end: a program over a batch of points at once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from credibly._types import Floats
from credibly.expr.primitives import ELEMENTWISE, move_rows
from credibly.expr.program import Program, Step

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
                if len(args) == 2:  # the usual cases, spared a list
                    values[slot] = function(values[args[0]], values[args[1]])
                elif len(args) == 1:
                    values[slot] = function(values[args[0]])
                else:
                    values[slot] = function(*[values[arg] for arg in args])
                for arg in spent:
                    values[arg] = None
            for result, slot in zip(results, self.program.outputs, strict=True):
                result[:, block] = values[slot]
        return results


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
    moving = _regular(step) if step.op in ("take", "scatter") and step.attr.size else None
    return moving or partial(move_rows, step.op, step.attr, step.size), step.args


def _regular(step: Step) -> Callable[[Floats], Floats] | None:
    """A faster way, if the index is a range or marks off equal runs of rows."""
    index, size = step.attr, step.size
    first, count = int(index[0]), index.size
    if index[-1] == first + count - 1 and (count < 3 or (index[1:] > index[:-1]).all()):
        places = slice(first, first + count)
        if step.op == "take":
            return lambda rows: rows[places]

        def placed(rows: Floats) -> Floats:
            result = np.zeros((size, rows.shape[1]))
            result[places] = rows
            return result

        return placed
    runs = step.op == "scatter" and count % size == 0
    if runs and (index.reshape(size, -1) == np.arange(size)[:, None]).all():
        return lambda rows: rows.reshape(size, -1, rows.shape[1]).sum(axis=1)
    return None
