"""A graph as a flat list of steps: all that a back end sees."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from credibly.errors import ModelError
from credibly.expr.graph import Expr
from credibly.expr.traversal import inputs_of, ordered


class Step(NamedTuple):
    """One primitive on earlier steps, giving ``size`` numbers. A step of size 1 is a scalar.

    ``attr`` is the offset into the point for ``input``, a number for ``literal``, an array of
    ``size`` elements for ``const``, and as ``structure`` describes for its primitives. Each
    argument of an elementwise step is a scalar or has the step's size.
    """

    op: str
    args: tuple[int, ...]
    size: int
    attr: Any


@dataclass(frozen=True)
class Program:
    """Steps that map a point, the inputs laid end to end, to some outputs."""

    steps: tuple[Step, ...]
    outputs: tuple[int, ...]
    dimension: int

    @property
    def cost(self) -> int:
        """Roughly the arithmetic in one evaluation, counted in elements."""
        return sum(
            step.size + (step.attr[0].size // _PRODUCTS_PER_ELEMENT if step.op == "matvec" else 0)
            for step in self.steps
            if step.args
        )


# A matrix product does about this many multiplications in the time of one elementwise operation.
_PRODUCTS_PER_ELEMENT = 8


def schedule(inputs: Sequence[Expr], outputs: Sequence[Expr]) -> Program:
    """Order the work for ``outputs``, doing repeated work once."""
    offsets: dict[Expr, int] = {}
    dimension = 0
    for node in inputs:
        offsets[node] = dimension
        dimension += node.size
    steps: list[Step] = []
    slot_of: dict[Expr, int] = {}
    known: dict[Hashable, int] = {}
    for node in ordered(outputs):
        op, attr = node.op, node.attr
        if op == "reshape":
            slot_of[node] = slot_of[node.args[0]]
            continue
        if op == "input":
            if node not in offsets:
                raise _stranger(node)
            attr = offsets[node]
        args = tuple(map(slot_of.__getitem__, node.args))
        # Data count as the same only if they are one object: equal values must not change steps.
        key = (op, args, node.size, attr if op == "input" else id(attr))
        slot_of[node] = slot = known.setdefault(key, len(steps))
        if slot == len(steps):
            steps.append(Step._make((op, args, node.size, attr)))
    return Program(tuple(steps), tuple(slot_of[node] for node in outputs), dimension)


def check_inputs(inputs: Collection[Expr], outputs: Sequence[Expr]) -> None:
    """Refuse outputs that depend on anything but ``inputs``, a set or a dict."""
    for node in inputs_of(*outputs):
        if node not in inputs:
            raise _stranger(node)


def _stranger(node: Expr) -> ModelError:
    return ModelError(
        f"'{node}' is not a parameter of this model. It belongs to another model, or was added "
        "after the fit. Use what this model's m.param returned."
    )
