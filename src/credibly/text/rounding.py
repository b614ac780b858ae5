"""Numbers printed to the digits that their uncertainty supports."""

import math
from collections.abc import Sequence
from decimal import Context, Decimal

# With no uncertainty to go by, a float's 15 faithful digits are all shown, less trailing zeros.
_FAITHFUL_DIGITS = 15
# Past this many zeros that only hold a place, an exponent is easier to read.
_MOST_PADDING_ZEROS = 4
# A probability is computed to about 0.001, and a small one to a tenth of itself down to here.
_SMALLEST_PROBABILITY = 1e-6
# Our own context, since the caller's may have been changed; wide enough for any row of floats.
_CONTEXT = Context(prec=700)


def rounded(value: float, uncertainty: float) -> str:
    """Print a value, letting two digits of its uncertainty set the last place.

    An uncertainty that is zero or not finite sets no place, and the value prints in full.

    Examples
    --------
    >>> rounded(101.5432, 0.34), rounded(1e8 + 0.2, 0.011), rounded(101.5432e-9, 0.34e-9)
    ('101.54', '100000000.200', '1.0154e-7')
    """
    return rounded_row([value], uncertainty)[0]


def rounded_row(values: Sequence[float], uncertainty: float) -> list[str]:
    """Print values as `rounded` does, all to the same place and with the same exponent.

    If the values lie on one side of zero, any that would print as zero keeps its first digit.

    Examples
    --------
    >>> rounded_row([9.71e-9, 1.032e-8], 3.1e-10)
    ['0.971e-8', '1.032e-8']
    >>> rounded_row([0.312, 0.00041, 0.958], 0.31)
    ['0.31', '0.0004', '0.96']
    """
    uncertainty = abs(uncertainty)
    if not 0 < uncertainty < math.inf:
        return [_in_full(value) for value in values]
    largest = max([uncertainty, *(abs(value) for value in values if math.isfinite(value))])
    first = int(f"{largest:e}".partition("e")[2])
    last = max(int(f"{uncertainty:.1e}".partition("e")[2]) - 1, first - _FAITHFUL_DIGITS)
    plain = -_MOST_PADDING_ZEROS <= first <= _FAITHFUL_DIGITS and last <= _MOST_PADDING_ZEROS
    row = [_to_place(value, last, 0 if plain else first) for value in values]
    if len(values) < 2 or min(values) <= 0 <= max(values):
        return row
    return [
        text if float(text) else _in_full(float(f"{value:.0e}"))
        for value, text in zip(values, row, strict=True)
    ]


def probability(p: float) -> str:
    """Print a probability, never as a bare 0 or 1.

    Examples
    --------
    >>> [probability(p) for p in (0.97228, 1.0, 0.00042, 0.0)]
    ['0.972', '> 0.999', '0.0004', '< 0.000001']
    """
    if p > 0.999:
        return "> 0.999"
    if p < _SMALLEST_PROBABILITY:
        return f"< {_SMALLEST_PROBABILITY:f}"
    if p < 0.001:
        return f"{Decimal(f'{p:.0e}'):f}"
    return f"{p:.3f}"


def percent(level: float) -> str:
    """Print the level of an interval.

    Examples
    --------
    >>> percent(0.95), percent(0.9973)
    ('95%', '99.73%')
    """
    return f"{100 * level:.10g}%"


def _in_full(value: float) -> str:
    # Adding zero turns -0.0 into 0.0.
    digits, _, exponent = f"{value + 0.0:.{_FAITHFUL_DIGITS}g}".partition("e")
    return f"{digits}e{int(exponent)}" if exponent else digits


def _to_place(value: float, last: int, exponent: int) -> str:
    if not math.isfinite(value):
        return _in_full(value)
    number = Decimal(float(value)).quantize(Decimal(f"1e{last}"), context=_CONTEXT)
    digits = f"{number.scaleb(-exponent, _CONTEXT):zf}"
    return f"{digits}e{exponent}" if exponent else digits
