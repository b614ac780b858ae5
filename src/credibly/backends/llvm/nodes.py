"""A program's structure, and its translation into nodes that say how each step meets memory."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from credibly.expr.primitives import ELEMENTWISE
from credibly.expr.program import Program

_DETAILED = frozenset({"literal", "cumsum", "matvec"})


class Structure(NamedTuple):
    """All that machine code depends on. It holds no data and no sizes.

    A step is its primitive, its arguments, whether it is a vector, and a detail: the value of a
    literal, or whether a ``cumsum`` is reversed or a ``matvec`` transposed.
    """

    steps: tuple[tuple[str, tuple[int, ...], bool, float], ...]
    outputs: tuple[int, ...]


def structure_of(program: Program) -> Structure:
    steps = [
        (op, args, size != 1, float(attr[1] if op == "matvec" else attr) if op in _DETAILED else 0)
        for op, args, size, attr in program.steps
    ]
    return Structure(tuple(steps), program.outputs)


class Role(Enum):
    SCALAR = auto()  # runs between loops
    ARRAY = auto()  # runs between loops, and leaves a vector in memory
    STREAM = auto()  # gives an element at a time, inside whichever loop needs it
    SINK = auto()  # consumes a stream, and is complete when its loop ends


@dataclass(eq=False)
class Node:
    """A piece of work. ``slot`` is the step that holds its size and data.

    Besides the primitives there are ``store``, which writes a stream to memory; ``output``, whose
    ``detail`` is its position; ``add_rows``, a transposed ``matvec`` taken a row at a time; and
    ``total``, an array that starts at zero and that its arguments add into, as their ``target``.
    """

    op: str
    args: list["Node"]
    role: Role
    slot: int
    detail: float = 0
    target: "Node | None" = None

    @property
    def is_scalar(self) -> bool:
        return self.role is Role.SCALAR or self.op == "sum"

    @property
    def in_memory(self) -> bool:
        return self.role is Role.ARRAY or self.op == "store"


@dataclass
class _OpenSum:
    """A sum that holds scatters. They will share one array, in place of having one each."""

    rest: Node | None
    scattered: list[tuple[Node, int]] = field(default_factory=list)


class _Translation:
    def __init__(self, structure: Structure, across_points: bool) -> None:
        self.nodes: list[Node] = []
        self._across_points = across_points
        self._uses = Counter([a for step in structure.steps for a in step[1]])
        self._uses.update(structure.outputs)
        self._done: dict[int, Node] = {}
        self._open: dict[int, _OpenSum] = {}
        self._stored: dict[Node, Node] = {}
        for slot, step in enumerate(structure.steps):
            self._step(slot, *step)
        for position, slot in enumerate(structure.outputs):
            role = Role.SINK if structure.steps[slot][2] else Role.SCALAR
            self._add("output", [self._node(slot)], role, slot, position)

    def _add(self, op: str, args: list[Node], role: Role, slot: int, detail: float = 0) -> Node:
        self.nodes.append(Node(op, args, role, slot, detail))
        return self.nodes[-1]

    def _elementwise(self, op: str, args: list[Node], slot: int) -> Node:
        scalar = all(arg.is_scalar for arg in args)
        return self._add(op, args, Role.SCALAR if scalar else Role.STREAM, slot)

    def _in_memory(self, node: Node) -> Node:
        if not node.in_memory and node not in self._stored:
            self._stored[node] = self._add("store", [node], Role.SINK, node.slot)
        return self._stored.get(node, node)

    def _step(self, slot: int, op: str, args: tuple[int, ...], vector: bool, detail: float) -> None:
        if op == "scatter":
            self._open[slot] = _OpenSum(None, [(self._node(args[0]), slot)])
        elif op in ("add", "sub") and any(map(self._can_extend, args)):
            self._open[slot] = self._extend(op, slot, *map(self._as_sum, args))
        else:
            self._done[slot] = self._translate(op, [*map(self._node, args)], vector, slot, detail)

    def _translate(self, op: str, args: list[Node], vector: bool, slot: int, detail: float) -> Node:
        if op in ELEMENTWISE:
            return self._elementwise(op, args, slot)
        if op == "sum":
            return self._add(op, args, Role.SINK, slot)
        if op == "matvec" and self._across_points and detail:
            return self._total([self._add("add_rows", args, Role.SINK, slot)], slot)
        if op in ("take", "cumsum", "matvec"):
            args = [self._in_memory(args[0])]
        whole = op in ("input", "cumsum") or (op == "matvec" and not self._across_points)
        role = Role.SCALAR if not vector else Role.ARRAY if whole else Role.STREAM
        return self._add(op, args, role, slot, detail)

    def _can_extend(self, slot: int) -> bool:
        return slot in self._open and self._uses[slot] == 1

    def _as_sum(self, slot: int) -> _OpenSum:
        return self._open.pop(slot) if self._can_extend(slot) else _OpenSum(self._node(slot))

    def _extend(self, op: str, slot: int, left: _OpenSum, right: _OpenSum) -> _OpenSum:
        def signed(node: Node) -> Node:
            return node if op == "add" else self._elementwise("neg", [node], node.slot)

        left.scattered += [(signed(source), origin) for source, origin in right.scattered]
        if left.rest and right.rest:
            left.rest = self._elementwise(op, [left.rest, right.rest], slot)
        elif right.rest:
            left.rest = signed(right.rest)
        return left

    def _scatter(self, source: Node, slot: int) -> Node:
        if source.is_scalar:
            return self._add("scatter", [source], Role.SCALAR, slot)
        if self._across_points:
            return self._add("scatter", [source], Role.SINK, slot)
        return self._add("scatter", [self._in_memory(source)], Role.ARRAY, slot)

    def _total(self, parts: list[Node], slot: int) -> Node:
        total = self._add("total", parts, Role.ARRAY, slot)
        for part in parts:
            part.target = total
        return total

    def _node(self, slot: int) -> Node:
        if slot in self._open:
            terms = self._open.pop(slot)
            total = self._total([self._scatter(*part) for part in terms.scattered], slot)
            self._done[slot] = (
                self._elementwise("add", [terms.rest, total], slot) if terms.rest else total
            )
        return self._done[slot]


def translate(structure: Structure, across_points: bool) -> list[Node]:
    """The nodes of a program, each after its arguments."""
    return _Translation(structure, across_points).nodes
