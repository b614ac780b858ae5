"""A plan as LLVM IR: what the two layouts share."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from credibly.backends.llvm import elementwise, vectors
from credibly.backends.llvm.binding import Request
from credibly.backends.llvm.ir import DOUBLE, INTEGER, POINTER, Function, Type, Value, Variable
from credibly.backends.llvm.nodes import Node, Role, Structure, translate
from credibly.backends.llvm.plan import Loop, plan
from credibly.expr.primitives import ELEMENTWISE

ENTRY = "evaluate"
# Long primitives written in line in one program. Each costs a millisecond or more to compile, and
# a call to a shared copy is only a little slower.
_MOST_IN_LINE = 16


@dataclass(frozen=True)
class Cursor:
    """Where a loop has got to. ``mask`` marks the lanes in use, if some may not be."""

    index: Value
    mask: Value | None


class Emitter(ABC):
    """Writes one program. ``requests`` then lists the words that its context must hold.

    The last two parameters of the function are the context and the scratch array.
    """

    across_points: ClassVar[bool]
    signature: ClassVar[Sequence[Type]]

    def __init__(self, structure: Structure, width: int) -> None:
        self.width = width
        self.vector = Type("double", width)
        self.scalar = self.vector if self.across_points else DOUBLE
        self.code = Function({}, ENTRY, self.signature)
        self.requests: list[Request] = []
        self.values: dict[Node, Value] = {}
        self._words: dict[Hashable, int] = {}
        self._nodes = translate(structure, self.across_points)
        self._plan = plan(self._nodes)
        self._in_line_left = _MOST_IN_LINE
        *_, self._context, scratch = self.code.parameters
        misalignment = (0 - scratch.cast("ptrtoint", "i64") >> 3) & (width - 1)
        self.scratch = scratch.at(misalignment)
        self.code.finish(self.write_function())
        self.text = "\n".join(self.code.module.values())

    @abstractmethod
    def write_function(self) -> Value | None:
        """Write the body around ``write_plan``, and give the result."""

    @abstractmethod
    def input_address(self, offset: Value) -> Value: ...

    @abstractmethod
    def cursor(self, index: Value, size: Value) -> Cursor: ...

    @abstractmethod
    def write_array(self, node: Node) -> None: ...

    @abstractmethod
    def write_stream(self, node: Node, cursor: Cursor) -> Value:
        """An element of a ``const``, ``take`` or ``matvec``."""

    @abstractmethod
    def write_sink(self, node: Node, value: Value, cursor: Cursor | None) -> None:
        """Pass on an element, or a scalar if there is no cursor."""

    def word(self, kind: str, slot: int, type: Type = INTEGER, owner: Node | None = None) -> Value:
        """A word of the context. ``binding`` says what each kind holds."""
        position = self._words.setdefault((kind, owner or slot), len(self.requests))
        if position == len(self.requests):
            self.requests.append(Request(kind, slot))
        place = self._context.at(position)
        return self.code.pure(type, f"load {type}, {place}, align 8", place)

    def size(self, node: Node) -> Value:
        return self.word("size", node.slot)

    def address(self, node: Node, index: Value | None = None) -> Value:
        if node.op == "input":
            start = self.input_address(self.word("offset", node.slot))
        else:
            start = self.scratch.at(self.word("buffer", node.slot, owner=node))
        return start if index is None else start.at(index * self.scalar.lanes)

    def value(self, node: Node) -> Value:
        """A scalar. Leaves are read where they are first used, to spare registers."""
        if node.op == "literal":
            return self.code.constant(self.scalar, node.detail)
        if node.op == "const":
            return self.word("number", node.slot, DOUBLE).spread(self.scalar.lanes)
        if node.op == "input" and node not in self.values:
            self.values[node] = self.address(node).load(self.scalar)
        return self.values[node]

    def write_plan(self) -> None:
        for node in self._nodes:
            if node.op == "total":
                with self.code.loop(0, self.size(node) * self.scalar.lanes, self.width) as index:
                    self.address(node).at(index).store(vectors.zeros(self.code, self.width))
        for work in self._plan.work:
            if isinstance(work, Loop):
                self._write_loop(work)
            elif work.args and work.role is Role.SCALAR:
                self._write_scalar(work)
            elif work.args and work.op != "total":
                self.write_array(work)

    def _write_scalar(self, node: Node) -> None:
        source = node.args[0]
        if node.op == "take":
            place = self.address(source, self.word("first", node.slot))
            self.values[node] = place.load(self.scalar)
        elif node.target:
            place = self.address(node.target, self.word("first", node.slot))
            vectors.add_to(place, self.value(source))
        elif node.op == "output":
            self.write_sink(node, self.value(source), None)
        else:
            args = [self.value(arg) for arg in node.args]
            self.values[node] = elementwise.write(node.op, args, in_line=False)

    def _write_loop(self, loop: Loop) -> None:
        elements = {
            arg: self.value(arg).spread(self.width)
            for node in loop.streams
            for arg in node.args
            if arg.is_scalar
        }
        zero = vectors.zeros(self.code, self.width)
        sums = {sink: Variable(zero) for sink in loop.sinks if sink.op == "sum"}
        size = self.size(loop.sinks[0].args[0])
        with self.code.loop(0, size, self.width // self.scalar.lanes) as index:
            cursor = self.cursor(index, size)
            for node in loop.streams:
                elements[node] = self._write_element(node, elements, cursor)
                if node in self._plan.kept:
                    self.address(node, index).store(elements[node])
            for sink in loop.sinks:
                value = self._element(sink.args[0], elements, cursor)
                if sink in sums:
                    total = sums[sink].get()
                    more = elementwise.write("add", [total, value], in_line=True)
                    sums[sink].set(cursor.mask.select(more, total) if cursor.mask else more)
                elif sink.op == "store":
                    self.address(sink, index).store(value)
                else:
                    self.write_sink(sink, value, cursor)
        for sink, variable in sums.items():
            total = variable.get()
            self.values[sink] = total if self.across_points else vectors.sum_of_lanes(total)

    def _element(self, node: Node, elements: dict[Node, Value], cursor: Cursor) -> Value:
        if node not in elements:
            place = self.address(node, cursor.index)
            # The caller's point has no padding to read past its end.
            mask = cursor.mask if node.op == "input" else None
            elements[node] = vectors.masked_load(place, mask) if mask else place.load(self.vector)
        return elements[node]

    def _write_element(self, node: Node, elements: dict[Node, Value], cursor: Cursor) -> Value:
        if node.op == "fill":
            return elements[node.args[0]]
        if node.op not in ELEMENTWISE:
            return self.write_stream(node, cursor)
        args = [self._element(arg, elements, cursor) for arg in node.args]
        if cursor.mask and node.op in elementwise.SLOW_AT_EDGES:
            args = [cursor.mask.select(arg, 1) for arg in args]
        self._in_line_left -= node.op in elementwise.LONG
        return elementwise.write(node.op, args, in_line=self._in_line_left >= 0)

    def array(self, kind: str, node: Node) -> Value:
        return self.word(kind, node.slot, POINTER)
