"""Each elementwise primitive, on scalars or vectors, with NumPy's results at the edges."""

import ctypes
import math
from collections.abc import Callable
from functools import cache, partial

from credibly.backends.llvm import elementary, gamma
from credibly.backends.llvm.ir import DOUBLE, Type, Value, Variable, out_of_line
from credibly.backends.llvm.vectors import any_lane

_Writer = Callable[..., Value]


def _contracted(instruction: str) -> _Writer:
    return lambda a, b: a.code.binary(f"{instruction} contract", a, b)


def _multiply_or_zero(a: Value, b: Value) -> Value:
    return (a.equals(0) | b.equals(0)).select(0, a * b)


_INSTRUCTIONS: dict[str, _Writer] = {
    "add": _contracted("fadd"),
    "sub": _contracted("fsub"),
    "mul": _contracted("fmul"),
    "mulz": _multiply_or_zero,
    "div": lambda a, b: a / b,
    "neg": lambda a: -a,
    "abs": abs,
    "sqrt": lambda a: a.intrinsic("sqrt"),
    "floor": lambda a: a.intrinsic("floor"),
    "maximum": lambda a, b: ((a > b) | a.differs(a)).select(a, b),
    "minimum": lambda a, b: ((a < b) | a.differs(a)).select(a, b),
    "lt": lambda a, b: (a < b).select(1, 0),
    "le": lambda a, b: (a <= b).select(1, 0),
    "eq": lambda a, b: a.equals(b).select(1, 0),
    "where": lambda test, a, b: test.differs(0).select(a, b),
}


def _lane_by_lane(name: str, scalar: _Writer, *args: Value) -> Value:
    def write(*vectors: Value) -> Value:
        code, result = vectors[0].code, vectors[0]
        for lane in range(result.type.lanes):
            one = scalar(
                *[code.pure(DOUBLE, f"extractelement {v}, i32 {lane}", v) for v in vectors]
            )
            result = code.effect(result.type, f"insertelement {result}, {one}, i32 {lane}")
        return result

    return scalar(*args) if args[0].type == DOUBLE else out_of_line(f"each.{name}", write, *args)


def _libm(name: str, *args: Value) -> Value:
    return _lane_by_lane(name, lambda *x: x[0].code.call(name, DOUBLE, *x, pure=True), *args)


@cache
def _scipy_address(name: str, arity: int) -> int:
    """Where SciPy keeps the version of a special function that takes doubles."""
    from scipy.special import cython_special

    signature = f"double ({'double, ' * arity}int __pyx_skip_dispatch)".encode()
    is_valid, pointer = (
        ctypes.PYFUNCTYPE(result, ctypes.py_object, ctypes.c_char_p)((symbol, ctypes.pythonapi))
        for symbol, result in (
            ("PyCapsule_IsValid", ctypes.c_int),
            ("PyCapsule_GetPointer", ctypes.c_void_p),
        )
    )
    (capsule,) = (
        capsule
        for key, capsule in cython_special.__pyx_capi__.items()
        if key.removeprefix("__pyx_fuse_").lstrip("0123456789_") == name
        and is_valid(capsule, signature)
    )
    return int(pointer(capsule, signature))


def _scipy(name: str, *args: Value) -> Value:
    def scalar(*numbers: Value) -> Value:
        code = numbers[0].code
        address = code.constant(Type("i64"), _scipy_address(name, len(numbers)))
        target = address.cast("inttoptr", "ptr")
        text = f"call double {target.text}({', '.join(map(str, numbers))}, i32 0)"
        return code.pure(DOUBLE, text, target, *numbers)

    return _lane_by_lane(name, scalar, *args)


def _patched(usual: Value, result: Value, rare: Callable[[], Value]) -> Value:
    """``result`` where ``usual``, and elsewhere what ``rare`` writes, run only if it is needed."""
    patched = Variable(result)
    with result.code.when(any_lane(~usual)):
        patched.set(usual.select(result, rare()))
    return patched.get()


def _power(x: Value, y: Value) -> Value:
    usual = elementary.is_positive_and_finite(x) & (abs(y) < math.inf)
    return _patched(usual, elementary.power_of_positive(x, y), lambda: _libm("pow", x, y))


def _mirrored(x: Value) -> Value:
    return (x < 0).select(1 - x, x)


def _gammaln(x: Value) -> Value:
    def rare() -> Value:
        return (abs(x) < math.inf).select(_libm("lgamma", x), x)

    # Mirrored only so that it shares its work with digamma.
    positive = gamma.gammaln_of_positive(_mirrored(x))
    return _patched(elementary.is_positive_and_finite(x), positive, rare)


def _digamma(x: Value) -> Value:
    # The reflection formula (DLMF 5.5.4) serves negative arguments.
    positive = gamma.digamma_of_positive(_mirrored(x))

    def rare() -> Value:
        fraction = x - x.intrinsic("rint")
        reflected = positive - math.pi / _libm("tan", math.pi * fraction)
        negative = fraction.equals(0).select(math.nan, reflected)
        return x.equals(0).select(-1 / x, (x > 0).select(x, negative))

    return _patched(elementary.is_positive_and_finite(x), positive, rare)


_POLYNOMIALS: dict[str, _Writer] = {
    "exp": elementary.exp,
    "expm1": elementary.expm1,
    "log": elementary.log,
    "log1p": elementary.log1p,
    "log1p_in_range": elementary.log1p_in_range,
    "pow": _power,
    "gammaln": _gammaln,
    "digamma": _digamma,
}
# On one number the C library is as fast as a polynomial, and needs no compiling.
_SCALAR_LIBM = {name: name for name in ("exp", "expm1", "log", "log1p", "pow")}
_SCALAR_LIBM["log1p_in_range"] = "log1p"
_CALLS: dict[str, _Writer] = {
    "sin": partial(_libm, "sin"),
    "cos": partial(_libm, "cos"),
    "arctan": partial(_libm, "atan"),
    **{n: partial(_scipy, n) for n in ("log_ndtr", "ndtri", "betainc", "gammainc", "gammaincc")},
}

LONG = frozenset({*_POLYNOMIALS, "softplus", "expit"})
"""Primitives that take dozens of instructions when written in line."""
SLOW_AT_EDGES = frozenset({"pow", "gammaln", "digamma", *_CALLS})
"""Primitives that may be slow on whatever the unused lanes of a vector hold."""


def write(op: str, args: list[Value], in_line: bool) -> Value:
    """The primitive ``op`` on arguments of one type."""
    x = args[0]
    if op in _INSTRUCTIONS:
        return _INSTRUCTIONS[op](*args)
    if op in _CALLS:
        return _CALLS[op](*args)
    if op in ("softplus", "expit"):
        decay = write("exp", [-abs(x)], in_line)
        if op == "expit":
            return (x < 0).select(decay, 1) / (decay + 1)
        return (x > 0).select(x, 0) + write("log1p_in_range", [decay], in_line)
    if x.type == DOUBLE and op in _SCALAR_LIBM:
        return _libm(_SCALAR_LIBM[op], *args)
    return _POLYNOMIALS[op](*args) if in_line else out_of_line(op, _POLYNOMIALS[op], *args)
