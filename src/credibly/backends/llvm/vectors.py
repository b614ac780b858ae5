"""Vector instructions that reach memory or cross lanes."""

from credibly.backends.llvm.ir import DOUBLE, VOID, Function, Type, Value, Variable


def lane_numbers(code: Function, lanes: int) -> Value:
    return Value(code, Type("i64", lanes), f"<{', '.join(f'i64 {i}' for i in range(lanes))}>")


def lanes_before(stop: Value, index: Value, lanes: int) -> Value:
    """Which lanes of the vector that starts at ``index`` come before ``stop``."""
    return lane_numbers(stop.code, lanes) < stop - index


def zeros(code: Function, lanes: int) -> Value:
    return code.constant(Type("double", lanes), 0)


def _alignment(code: Function) -> Value:
    return code.constant(Type("i32"), 8)


def _masked_read(kind: str, pointer: Value, mask: Value) -> Value:
    code = pointer.code
    rest = zeros(code, mask.type.lanes)
    name = f"llvm.masked.{kind}.{rest.type.suffix}.{pointer.type.suffix}"
    return code.call(name, rest.type, pointer, _alignment(code), mask, rest)


def masked_load(pointer: Value, mask: Value) -> Value:
    """The lanes in ``mask``, and zero for the others, whose memory is not touched."""
    return _masked_read("load", pointer, mask)


def masked_store(pointer: Value, value: Value, mask: Value) -> None:
    name = f"llvm.masked.store.{value.type.suffix}.p0"
    pointer.code.call(name, VOID, value, pointer, _alignment(pointer.code), mask)


def gather(source: Value, index: Value) -> Value:
    every = source.code.constant(Type("i1", index.type.lanes), 1)
    return _masked_read("gather", source.at(index), every)


def load_or_gather(
    in_order: Value, start: Value, source: Value, index: Value, mask: Value
) -> Value:
    """The lanes from ``start`` on if ``in_order``, and otherwise ``source[index]``."""
    code = source.code
    result = Variable(zeros(code, mask.type.lanes))
    with code.when(in_order):
        result.set(masked_load(start, mask))
    with code.when(~in_order):
        result.set(gather(source, index))
    return result.get()


def add_to(pointer: Value, value: Value) -> None:
    pointer.store(pointer.code.binary("fadd contract", pointer.load(value.type), value))


def sum_of_lanes(value: Value) -> Value:
    code = value.code
    name = f"llvm.vector.reduce.fadd.{value.type.suffix}"
    code.module[name] = f"declare double @{name}(double, {value.type})"
    return code.pure(DOUBLE, f"call reassoc double @{name}(double -0.0, {value})", value)


def any_lane(flags: Value) -> Value:
    if flags.type.lanes == 1:
        return flags
    name = f"llvm.vector.reduce.or.{flags.type.suffix}"
    return flags.code.call(name, Type("i1"), flags, pure=True)
