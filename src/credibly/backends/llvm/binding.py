"""A program's data and sizes, laid out as its machine code expects."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from credibly._types import Ints
from credibly.expr.program import Program

_WORD = 8
# Below this mean length, summing a group's lanes costs more than adding its terms one at a time.
_SHORTEST_GROUP = 16


class Request(NamedTuple):
    """A word of the context: ``kind`` names the method of ``Binding`` that makes it."""

    kind: str
    slot: int


class Binding:
    """The context at ``address``, and all that it points to.

    ``points`` is the number of points that one call works on at once: 1 or ``width``.
    """

    def __init__(
        self, program: Program, requests: Sequence[Request], width: int, points: int
    ) -> None:
        self._steps, self._width, self._points = program.steps, width, points
        self.rows = [0, *accumulate(program.steps[slot].size for slot in program.outputs)]
        self._arrays: list[NDArray[Any]] = []
        self._shared: dict[tuple[str, int], int] = {}
        # Several points are copied to the start of scratch. One is read where it is.
        self._used = 0 if points == 1 else program.dimension * points
        words = [getattr(self, kind)(slot) for kind, slot in requests]
        self.address = self._keep(np.array(words, dtype=np.int64))
        self.scratch_size = self._used + width  # room for the code to align it

    def _keep(self, array: NDArray[Any]) -> int:
        self._arrays.append(array)
        return array.ctypes.data

    def _whole_vectors(self, size: int) -> int:
        return -(-size // self._width) * self._width

    def _zeros(self, size: int, dtype: Any) -> tuple[NDArray[Any], int]:
        """An aligned array and its address, with a vector of zeros after it."""
        room = np.zeros(size + 2 * self._width, dtype)
        address = self._keep(room)
        skip = -address // _WORD % self._width
        return room[skip : skip + size], address + skip * _WORD

    def _padded(self, array: NDArray[Any], dtype: Any) -> int:
        copy, address = self._zeros(array.size, dtype)
        copy[:] = array.ravel()
        return address

    def _once(self, kind: str, source: NDArray[Any], make: Callable[[], int]) -> int:
        """A step and its derivative hold the same array, and share what is made from it."""
        if (kind, id(source)) not in self._shared:
            self._shared[kind, id(source)] = make()
        return self._shared[kind, id(source)]

    def size(self, slot: int) -> int:
        return self._steps[slot].size

    def offset(self, slot: int) -> int:
        return int(self._steps[slot].attr)

    def row(self, position: int) -> int:
        """Where an output starts, when they are laid end to end."""
        return self.rows[position]

    def buffer(self, slot: int) -> int:
        """The start of a new array in scratch, with a vector to spare."""
        start = self._used
        self._used += self._whole_vectors(self.size(slot) * self._points) + self._width
        return start

    def number(self, slot: int) -> int:
        return int(self._steps[slot].attr.view(np.int64).item())

    def numbers(self, slot: int) -> int:
        return self._padded(self._steps[slot].attr, np.float64)

    def by_row(self, slot: int) -> int:
        matrix = self._steps[slot].attr[0]
        return self._once("by_row", matrix, lambda: self._keep(np.ascontiguousarray(matrix)))

    def by_column(self, slot: int) -> int:
        matrix = self._steps[slot].attr[0]

        def copy() -> int:
            rows, columns = matrix.shape
            stride = self._whole_vectors(rows)
            array, address = self._zeros(columns * stride, np.float64)
            array.reshape(columns, stride)[:, :rows] = matrix.T
            return address

        return self._once("by_column", matrix, copy)

    def _index(self, slot: int) -> Ints:
        index: Ints = self._steps[slot].attr
        return index

    def index(self, slot: int) -> int:
        index = self._index(slot)
        return self._once("index", index, lambda: self._padded(index, np.int64))

    def first(self, slot: int) -> int:
        return int(self._index(slot)[0])

    def start(self, slot: int) -> int:
        """Where the index starts if it is a range, and otherwise -1."""
        index = self._index(slot)
        spans = index.size and index[-1] - index[0] == index.size - 1
        return int(index[0]) if spans and (index[1:] > index[:-1]).all() else -1

    def groups(self, slot: int) -> int:
        """The size of a scatter's result if its groups are long, and otherwise zero."""
        size = self.size(slot)
        return size if self._index(slot).size >= _SHORTEST_GROUP * size else 0

    def edges(self, slot: int) -> int:
        if not self.groups(slot):
            return 0
        counts = np.bincount(self._index(slot) + 1, minlength=self.size(slot) + 1)
        return self._padded(counts.cumsum(), np.int64)

    def order(self, slot: int) -> int:
        if not self.groups(slot):
            return 0
        return self._padded(self._index(slot).argsort(kind="stable"), np.int64)

    def is_sorted(self, slot: int) -> int:
        index = self._index(slot)
        return int(self.groups(slot) and (index[1:] >= index[:-1]).all())
