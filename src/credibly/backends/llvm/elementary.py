"""Exponentials and logarithms as straight-line vector code, good to a few ulp."""

import math
import struct
from collections.abc import Sequence

from credibly.backends.llvm.ir import Operand, Value

# log 2 in two parts. The first has 21 trailing zero bits, so its product with an exponent is exact.
_LOG2_HIGH = float.fromhex("0x1.62e42fee00000p-1")
_LOG2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
_MANTISSA_BITS, _BIAS = 52, 1023
# Adding this rounds to an integer, and leaves that integer plus twice the bias in the low bits.
_ROUNDER = 1.5 * 2.0**_MANTISSA_BITS + 2 * _BIAS
# Beyond these, exp is zero or infinite, and expm1 is -1.
_EXP_LOWEST, _EXP_HIGHEST, _EXPM1_LOWEST = -746.0, 710.0, -40.0
_SMALLEST_NORMAL = 2.0**-1022
# Taylor series, cut where the next term is below rounding on the reduced range.
_EXP_SERIES = [1 / math.factorial(n) for n in range(2, 14)]
_ATANH_SERIES = [2 / n for n in range(3, 27, 2)]
_ATANH_TERMS_FOR_LOG = 10  # pow needs them all, since it magnifies the error of its logarithm
_TWO_THIRDS_LOW = 2.0**-53 / 3  # what rounding takes from 2 / 3


def _bits(number: float) -> int:
    return int.from_bytes(struct.pack(">d", number))


def multiply_add(a: Value, b: Operand, c: Operand) -> Value:
    return a.intrinsic("fmuladd", b, c)


def polynomial(x: Value, coefficients: Sequence[float]) -> Value:
    """Lowest power first. Estrin's scheme gives shorter chains of dependence than Horner's."""
    terms = [x.like(coefficient) for coefficient in coefficients]
    while len(terms) > 1:
        pairs = zip(terms[::2], terms[1::2], strict=False)
        terms = [multiply_add(x, high, low) for low, high in pairs] + terms[len(terms) & ~1 :]
        x = x * x
    return terms[0]


def _power_of_two(biased: Value) -> Value:
    return (biased << _MANTISSA_BITS).cast("bitcast", "double")


def _reduce_exp(x: Value, lowest: float, low: Value | None = None) -> tuple[Value, Value]:
    """``q``, and ``k`` plus twice the bias, such that exp(x + low) = (1 + q) 2^k."""
    x = (x < lowest).select(lowest, x)
    x = (x > _EXP_HIGHEST).select(_EXP_HIGHEST, x)
    rounded = multiply_add(x, 1 / math.log(2), _ROUNDER)
    k = rounded - _ROUNDER
    r = multiply_add(k, -_LOG2_LOW, multiply_add(k, -_LOG2_HIGH, x))
    r = r if low is None else r + low
    return multiply_add(r * r, polynomial(r, _EXP_SERIES), r), rounded.cast("bitcast", "i64")


def exp(x: Value, low: Value | None = None) -> Value:
    q, k = _reduce_exp(x, _EXP_LOWEST, low)
    # Two factors reach the subnormal numbers and infinity, which one cannot.
    first, second = _power_of_two(k >> 1), _power_of_two(k - (k >> 1))
    return multiply_add(q, first, first) * second


def expm1(x: Value) -> Value:
    q, k = _reduce_exp(x, _EXPM1_LOWEST)
    half = _power_of_two(k - (_BIAS + 1))
    return half.equals(0.5).select(q, multiply_add(q, half, half - 0.5) * 2)


def _split(x: Value) -> tuple[Value, Value, Value]:
    """``f``, ``e`` and the biased ``e``, with x = (1 + f) 2^e and 1 + f within root 2 of 1."""
    lowest = _bits(math.sqrt(0.5))
    bits = x.cast("bitcast", "i64") + (_bits(1.0) - lowest)
    mantissa = ((bits & (2**_MANTISSA_BITS - 1)) + lowest).cast("bitcast", "double")
    biased = bits >> _MANTISSA_BITS
    # AVX2 cannot convert 64-bit integers, so the exponent is set into the mantissa of 2^52.
    offset = 2.0**_MANTISSA_BITS
    return (
        mantissa - 1,
        (biased | _bits(offset)).cast("bitcast", "double") - (offset + _BIAS),
        biased,
    )


def _split_positive(x: Value) -> tuple[Value, Value]:
    subnormal = x < _SMALLEST_NORMAL
    f, e, _ = _split(subnormal.select(x * 2.0**_MANTISSA_BITS, x))
    return f, subnormal.select(e - _MANTISSA_BITS, e)


def _log_of_parts(f: Value, e: Value) -> Value:
    # log(1 + f) = 2 atanh(s), and 2 s = f - s f keeps the leading term exact.
    s = f / (f + 2)
    series = polynomial(s * s, _ATANH_SERIES[:_ATANH_TERMS_FOR_LOG])
    rest = multiply_add(s, multiply_add(s * s, series, -f), e * _LOG2_LOW)
    return multiply_add(e, _LOG2_HIGH, f + rest)


def is_positive_and_finite(x: Value) -> Value:
    return (x > 0) & (x < math.inf)


def _with_edges(x: Value, logarithm: Value) -> Value:
    edge = x.equals(0).select(-math.inf, (x < 0).select(math.nan, x))
    return is_positive_and_finite(x).select(logarithm, edge)


def log_of_positive(x: Value) -> Value:
    return _log_of_parts(*_split_positive(x))


def log(x: Value) -> Value:
    return _with_edges(x, log_of_positive(x))


def log1p_in_range(x: Value) -> Value:
    """log(1 + x) for finite x above -1, or NaN."""
    f, e, biased = _split(x + 1)
    lost = x - (x + 1 - 1)
    # Twice 2^-e, since 2^-e itself has no biased exponent for the largest x.
    return _log_of_parts(multiply_add(lost * _power_of_two(2 * _BIAS + 1 - biased), 0.5, f), e)


def log1p(x: Value) -> Value:
    return _with_edges(x + 1, log1p_in_range(x))


def _exact_product(a: Value, b: Operand) -> tuple[Value, Value]:
    return a * b, a.intrinsic("fma", b, -(a * b))


def _exact_sum(larger: Value, smaller: Value) -> tuple[Value, Value]:
    return larger + smaller, smaller - (larger + smaller - larger)


def _long_log(x: Value) -> tuple[Value, Value]:
    """The logarithm as a sum of two numbers, good to about 65 bits (Dekker 1971)."""
    f, e = _split_positive(x)
    divisor, divisor_low = _exact_sum(f.like(2), f)
    inverse = 1 / divisor
    s = f * inverse
    s_low = multiply_add(-s, divisor_low, (-s).intrinsic("fma", divisor, f)) * inverse
    square, square_low = _exact_product(s, s)
    cube, cube_low = _exact_product(square, s)
    third, third_low = _exact_product(cube, _ATANH_SERIES[0])
    third_low += multiply_add(square_low, s, cube_low) * _ATANH_SERIES[0] + cube * _TWO_THIRDS_LOW
    rest = cube * square * polynomial(square, _ATANH_SERIES[1:])
    rest += 2 * s_low * multiply_add(square, square + 1, 1) + third_low
    high, first_low = _exact_sum(e * _LOG2_HIGH, 2 * s)
    high, second_low = _exact_sum(high, third)
    return _exact_sum(high, first_low + second_low + multiply_add(e, _LOG2_LOW, rest))


def power_of_positive(x: Value, y: Value) -> Value:
    """x^y for finite y and finite, positive x."""
    high, low = _long_log(x)
    product, product_low = _exact_product(high, y)
    in_range = abs(product) < -_EXP_LOWEST
    return exp(product, in_range.select(multiply_add(low, y, product_low), 0))
