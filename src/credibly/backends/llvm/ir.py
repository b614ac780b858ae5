"""A small writer of LLVM IR as text.

It shares repeated work and lifts invariant work out of loops as it writes. LLVM's optimiser, which
would take most of the compile time, then has nothing left to do.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

Operand: TypeAlias = "Value | float"


class Type(NamedTuple):
    element: str
    lanes: int = 1

    def __str__(self) -> str:
        return self.element if self.lanes == 1 else f"<{self.lanes} x {self.element}>"

    @property
    def suffix(self) -> str:
        """The type as it is spelt in the name of an intrinsic."""
        element = {"double": "f64", "ptr": "p0"}.get(self.element, self.element)
        return element if self.lanes == 1 else f"v{self.lanes}{element}"


DOUBLE, INTEGER, POINTER, VOID = Type("double"), Type("i64"), Type("ptr"), Type("void")


def _operator(on_floats: str, on_integers: str) -> Callable[[Value, Operand], Value]:
    def method(self: Value, other: Operand) -> Value:
        return self.code.binary(
            on_floats if self.type.element == "double" else on_integers, self, other
        )

    return method


class Value:
    """A register or constant. Its operators round as written: they never fuse or reorder."""

    __slots__ = ("code", "depth", "negated", "text", "type")

    def __init__(self, code: Function, type: Type, text: str, depth: int = 0) -> None:
        self.code, self.type, self.text, self.depth = code, type, text, depth
        self.negated: Value | None = None

    def __str__(self) -> str:
        return f"{self.type} {self.text}"

    __add__ = __radd__ = _operator("fadd", "add")
    __mul__ = __rmul__ = _operator("fmul", "mul")
    __sub__ = _operator("fsub", "sub")
    __truediv__ = _operator("fdiv", "sdiv")
    __lt__ = _operator("fcmp olt", "icmp slt")
    __le__ = _operator("fcmp ole", "icmp sle")
    __gt__ = _operator("fcmp ogt", "icmp sgt")
    __ge__ = _operator("fcmp oge", "icmp sge")
    equals = _operator("fcmp oeq", "icmp eq")
    differs = _operator("fcmp une", "icmp ne")
    __and__ = _operator("and", "and")
    __or__ = _operator("or", "or")
    __lshift__ = _operator("shl", "shl")
    __rshift__ = _operator("lshr", "lshr")

    def __rsub__(self, other: float) -> Value:
        return self.like(other) - self

    def __rtruediv__(self, other: float) -> Value:
        return self.like(other) / self

    def __invert__(self) -> Value:
        return self.code.binary("xor", self, 1)

    def __neg__(self) -> Value:
        result = self.code.pure(self.type, f"fneg {self}", self)
        result.negated = self
        return result

    def __abs__(self) -> Value:
        # Looking through the sign lets softplus(-x) and expit(x) share an exponential.
        return (self.negated or self).intrinsic("fabs")

    def like(self, other: Operand) -> Value:
        """A number as a constant of this type, or a scalar repeated in as many lanes."""
        if isinstance(other, Value):
            return other.spread(self.type.lanes)
        return self.code.constant(self.type, other)

    def spread(self, lanes: int) -> Value:
        if self.type.lanes >= lanes:
            return self
        wide = Type(self.type.element, lanes)
        first = self.code.pure(wide, f"insertelement {wide} poison, {self}, i32 0", self)
        return first.shuffle([0] * lanes)

    def shuffle(self, order: Sequence[int]) -> Value:
        """The lanes in ``order``, with zero for the lane one past the last."""
        lanes = f"<{len(order)} x i32> <{', '.join(f'i32 {lane}' for lane in order)}>"
        text = f"shufflevector {self}, {self.type} zeroinitializer, {lanes}"
        return self.code.pure(self.type, text, self)

    def cast(self, how: str, element: str) -> Value:
        target = Type(element, self.type.lanes)
        return self.code.pure(target, f"{how} {self} to {target}", self)

    def intrinsic(self, name: str, *others: Operand) -> Value:
        args = [self, *map(self.like, others)]
        return self.code.call(f"llvm.{name}.{self.type.suffix}", self.type, *args, pure=True)

    def select(self, chosen: Operand, otherwise: Operand) -> Value:
        """``chosen`` where this flag is set. Two plain numbers are taken as floats."""
        given = [side for side in (chosen, otherwise) if isinstance(side, Value)]
        model = self.like(given[0] if given else self.code.constant(DOUBLE, 0))
        a, b = model.like(chosen), model.like(otherwise)
        return self.code.pure(a.type, f"select {self}, {a}, {b}", self, a, b)

    def at(self, offset: Operand) -> Value:
        """This pointer moved on by ``offset`` words of eight bytes."""
        index = offset if isinstance(offset, Value) else self.code.constant(INTEGER, offset)
        text = f"getelementptr double, {self}, {index}"
        return self.code.pure(Type("ptr", index.type.lanes), text, self, index)

    def load(self, type: Type) -> Value:
        return self.code.effect(type, f"load {type}, {self}, align 8")

    def store(self, value: Value) -> None:
        self.code.effect(VOID, f"store {value}, {self}, align 8")


class Variable:
    """A value that changes, which LLVM keeps in a register."""

    def __init__(self, initial: Value) -> None:
        self._type = initial.type
        self._place = initial.code.allocate(initial.type)
        self.set(initial)

    def get(self) -> Value:
        return self._place.load(self._type)

    def set(self, value: Value) -> None:
        self._place.store(value)


@dataclass
class _Scope:
    floor: int
    """The outermost scope to which work may be lifted from this one."""
    lines: list[str] = field(default_factory=list)
    known: dict[str, Value] = field(default_factory=dict)


class Function:
    """A function being written. ``module`` maps each symbol to its definition or declaration."""

    def __init__(self, module: dict[str, str], name: str, parameters: Sequence[Type]) -> None:
        self.module, self.name = module, name
        self.parameters = [Value(self, type, f"%p{i}") for i, type in enumerate(parameters)]
        self._scopes = [_Scope(0)]
        self._allocations: list[str] = []
        self._names = 0

    def finish(self, result: Value | None, linkage: str = "") -> None:
        parameters = ", ".join(
            f"ptr noalias {p.text}" if p.type == POINTER else str(p) for p in self.parameters
        )
        head = f"define {linkage} {result.type if result else VOID} @{self.name}({parameters})"
        body = [*self._allocations, *self._scopes[0].lines, f"ret {result or VOID}"]
        self.module[self.name] = "\n".join([head + " nounwind {", *body, "}"])

    def _name(self) -> str:
        self._names += 1
        return f"v{self._names}"

    def constant(self, type: Type, number: float) -> Value:
        is_float = type.element == "double"
        text = "0x" + struct.pack(">d", number).hex() if is_float else str(int(number))
        return Value(self, type, text if type.lanes == 1 else f"splat ({type.element} {text})")

    def allocate(self, type: Type) -> Value:
        place = Value(self, POINTER, "%" + self._name())
        self._allocations.append(f"{place.text} = alloca {type}")
        return place

    def _append(self, depth: int, type: Type, text: str) -> Value:
        value = Value(self, type, "%" + self._name(), depth)
        self._scopes[depth].lines.append(text if type == VOID else f"{value.text} = {text}")
        return value

    def effect(self, type: Type, text: str) -> Value:
        """An instruction that must run here."""
        return self._append(len(self._scopes) - 1, type, text)

    def pure(self, type: Type, text: str, *operands: Value) -> Value:
        """An instruction that depends on its operands alone: written once, as far out as can be."""
        depth = max([self._scopes[-1].floor, *[operand.depth for operand in operands]])
        known = self._scopes[depth].known
        if text not in known:
            known[text] = self._append(depth, type, text)
        return known[text]

    def binary(self, instruction: str, left: Value, right: Operand) -> Value:
        b = left.like(right)
        a = b.like(left)
        type = Type("i1", a.type.lanes) if "cmp" in instruction else a.type
        return self.pure(type, f"{instruction} {a}, {b.text}", a, b)

    def call(self, name: str, type: Type, *args: Value, pure: bool = False) -> Value:
        if name not in self.module:
            self.module[name] = f"declare {type} @{name}({', '.join(str(a.type) for a in args)})"
        text = f"call {type} @{name}({', '.join(map(str, args))})"
        return self.pure(type, text, *args) if pure else self.effect(type, text)

    @contextmanager
    def _scope(self, label: str, lift: bool) -> Iterator[list[str]]:
        """Write a block. Lines added to the yielded list go just before it, after lifted work."""
        floor = self._scopes[-1].floor if lift else len(self._scopes)
        self._scopes.append(_Scope(floor, [f"{label}:"]))
        entry: list[str] = []
        yield entry
        inner = self._scopes.pop()
        self._scopes[-1].lines += entry + inner.lines

    @contextmanager
    def when(self, test: Value) -> Iterator[None]:
        body, after = self._name(), self._name()
        with self._scope(body, lift=False) as entry:
            entry.append(f"br {test}, label %{body}, label %{after}")
            yield
            self.effect(VOID, f"br label %{after}\n{after}:")

    @contextmanager
    def loop(
        self, start: Operand, stop: Value, step: int = 1, lift: bool = True
    ) -> Iterator[Value]:
        """Run the block for each index in ``range(start, stop, step)``."""
        body, after = self._name(), self._name()
        counter, runs = Variable(stop.like(start)), stop > start
        with self._scope(body, lift) as entry:
            entry.append(f"br {runs}, label %{body}, label %{after}")
            index = counter.get()
            yield index
            counter.set(index + step)
            self.effect(VOID, f"br {index + step < stop}, label %{body}, label %{after}\n{after}:")


def out_of_line(name: str, write: Callable[..., Value | None], *args: Value) -> Value:
    """Call the code that ``write`` writes, which is compiled once however often it is used.

    Code on numbers returns the type of its first argument. Code whose first argument is a pointer
    returns nothing and writes through that pointer, which must overlap no other.
    """
    code = args[0].code
    name = f"{name}.{args[0].type.suffix}"
    if name not in code.module:
        function = Function(code.module, name, [arg.type for arg in args])
        function.finish(write(*function.parameters), "internal")
    if args[0].type == POINTER:
        return code.call(name, VOID, *args)
    return code.call(name, args[0].type, *args, pure=True)
