"""Two uses of a vector's lanes: for the elements of one point's arrays, or for several points."""

from functools import partial

from credibly.backends.llvm import kernels, vectors
from credibly.backends.llvm.elementary import multiply_add
from credibly.backends.llvm.emit import Cursor, Emitter
from credibly.backends.llvm.ir import DOUBLE, INTEGER, POINTER, Type, Value, Variable, out_of_line
from credibly.backends.llvm.nodes import Node


class AcrossElements(Emitter):
    """One point, with the signature that ``NativeDensity`` describes."""

    across_points = False
    signature = (POINTER,) * 4

    def write_function(self) -> Value:
        self.write_plan()
        return self._density

    def input_address(self, offset: Value) -> Value:
        return self.code.parameters[0].at(offset)

    def cursor(self, index: Value, size: Value) -> Cursor:
        return Cursor(index, vectors.lanes_before(size, index, self.width))

    def write_array(self, node: Node) -> None:
        source, count = self.address(node.args[0]), self.size(node.args[0])
        result, name = self.address(node.target or node), f"{node.op}{node.detail:.0f}"
        if node.op == "cumsum":
            kernel = partial(kernels.cumsum, self.width, bool(node.detail))
            args = [source, count]
        elif node.op == "matvec":
            kernel = partial(
                kernels.transposed_matvec if node.detail else kernels.matvec, self.width
            )
            shape = (count, self.size(node)) if node.detail else (self.size(node), count)
            args = [self.array("by_column", node), source, *shape]
        else:
            kernel = partial(kernels.scatter, self.width)
            args = [source, count, self.array("index", node)]
            args += [self.word("start", node.slot), self.word("groups", node.slot)]
            args += [self.array("edges", node), self.array("order", node)]
            args += [self.word("is_sorted", node.slot)]
        out_of_line(name, kernel, result, *args)

    def write_stream(self, node: Node, cursor: Cursor) -> Value:
        index, mask = cursor.index, cursor.mask
        assert mask
        if node.op == "const":
            return self.array("numbers", node).at(index).load(self.vector)
        source, start = self.address(node.args[0]), self.word("start", node.slot)
        places = self.array("index", node).at(index).load(Type("i64", self.width))
        return vectors.load_or_gather(start >= 0, source.at(start).at(index), source, places, mask)

    def write_sink(self, node: Node, value: Value, cursor: Cursor | None) -> None:
        if not node.detail:
            self._density = value
            return
        # The density is the first row of output, and has no place in the gradient.
        place = self.code.parameters[1].at(self.word("row", int(node.detail))).at(-1)
        if cursor and cursor.mask:
            vectors.masked_store(place.at(cursor.index), value, cursor.mask)
        else:
            place.store(value)


class AcrossPoints(Emitter):
    """The points from ``first`` to ``stop`` of a batch, one in each lane.

    No lane depends on another, so a point's result does not depend on its place in the batch. The
    parameters are the points, their strides between rows and between columns in words, their
    dimension, ``first``, ``stop``, the results and the length of a row of results.
    """

    across_points = True
    signature = (POINTER, *(INTEGER,) * 5, POINTER, INTEGER, POINTER, POINTER)

    def write_function(self) -> None:
        code, width = self.code, self.width
        points, row_stride, column_stride, dimension, first, stop, results = code.parameters[:7]
        self._row_length = code.parameters[7]
        with code.loop(first, stop, width, lift=False) as column:
            self._results = results.at(column)
            self._in_batch = vectors.lanes_before(stop, column, width)
            # Lanes past the end repeat the last point.
            columns = (vectors.lane_numbers(code, width) + column).intrinsic("smin", stop - 1)
            places, adjacent = (
                columns * column_stride,
                column_stride.equals(1) & (column + width <= stop),
            )
            with code.loop(0, dimension) as row:
                source = points.at(row * row_stride)
                self.input_address(row).store(
                    vectors.load_or_gather(
                        adjacent, source.at(column), source, places, self._in_batch
                    )
                )
            self.write_plan()

    def input_address(self, offset: Value) -> Value:
        return self.scratch.at(offset * self.width)

    def cursor(self, index: Value, size: Value) -> Cursor:
        return Cursor(index, None)

    def write_array(self, node: Node) -> None:
        size, total = self.size(node), Variable(vectors.zeros(self.code, self.width))
        with self.code.loop(0, size) as step:
            index = size - 1 - step if node.detail else step
            total.set(total.get() + self.address(node.args[0], index).load(self.vector))
            self.address(node, index).store(total.get())

    def _entry(self, node: Node, row: Value, column: Value, columns: Value) -> Value:
        entry = self.array("by_row", node).at(row * columns).at(column)
        return entry.load(DOUBLE).spread(self.width)

    def _place(self, node: Node, cursor: Cursor) -> Value:
        return self.array("index", node).at(cursor.index).load(INTEGER)

    def write_stream(self, node: Node, cursor: Cursor) -> Value:
        if node.op == "const":
            return self.array("numbers", node).at(cursor.index).load(DOUBLE).spread(self.width)
        source = node.args[0]
        if node.op == "take":
            return self.address(source, self._place(node, cursor)).load(self.vector)
        return self._row_product(node, cursor.index)

    def _row_product(self, node: Node, row: Value) -> Value:
        source, columns = node.args[0], self.size(node.args[0])
        sums = [Variable(vectors.zeros(self.code, self.width)) for _ in range(kernels.SUMS)]

        def add_term(total: Variable, column: Value) -> None:
            factor = self.address(source, column).load(self.vector)
            total.set(multiply_add(self._entry(node, row, column, columns), factor, total.get()))

        in_blocks = columns / len(sums) * len(sums)
        with self.code.loop(0, in_blocks, len(sums)) as column:
            for i, total in enumerate(sums):
                add_term(total, column + i)
        with self.code.loop(in_blocks, columns) as column:
            add_term(sums[0], column)
        return sum((total.get() for total in sums[1:]), sums[0].get())

    def write_sink(self, node: Node, value: Value, cursor: Cursor | None) -> None:
        if not (node.target and cursor):
            row = self.word("row", int(node.detail))
            row = row + cursor.index if cursor else row
            vectors.masked_store(self._results.at(row * self._row_length), value, self._in_batch)
        elif node.op == "scatter":
            vectors.add_to(self.address(node.target, self._place(node, cursor)), value)
        else:
            columns = self.size(node)
            with self.code.loop(0, columns) as column:
                place = self.address(node.target, column)
                entry = self._entry(node, cursor.index, column, columns)
                place.store(multiply_add(entry, value, place.load(self.vector)))
