"""The ways in which people write one number."""

import math
import re
import unicodedata
from typing import NamedTuple

MISSING_WORDS = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "missing", "-", "--", "."}
)

_PLAIN = re.compile(r"[-+]?[0-9]+([.,][0-9]*)?")
_SYMBOLS = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{EM DASH}": "-", "\N{ZERO WIDTH SPACE}": None}
    | {"\N{RIGHT SINGLE QUOTATION MARK}": "'", "≤": "<", "≥": ">"}
    | {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # full-width forms
    | dict.fromkeys("\xa0\u202f\u2009", " ")
)
_PARTS = re.compile(r"(?:([<>])=? *)?([-+]?)([0-9.,][0-9.,' ]*?)([eE][-+]?[0-9]+)? *(%?)")
_STANDS_FOR_VALUE = re.compile(
    r"n\.?d\.?|n\.?q\.?|bdl|bql|blq|lo[dq]|tntc|err(?:or)?|-?inf(?:inity)?|[<>~?].*|#[A-Z/0]+[!?]"
    r"|[-+(]?[\d.,]+\W*|(?:.*\s)?[-+]?\d+[.,]\d+\S*(?:\s.*)?|(?:approx|about|ca)\.? ?[\d.,]+",
    re.IGNORECASE,
)


def _digits_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}([{thousands}' ])[0-9]{{3}}(?:\1[0-9]{{3}})*"
    return re.compile(rf"(?:{whole})(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+")


_DIGITS = {".": _digits_pattern(".", ","), ",": _digits_pattern(",", ".")}
# With the mark this far from the end, as in 1,234, it may separate thousands.
_THOUSANDS_TAIL = 4


class Reading(NamedTuple):
    """A cell's value with a decimal point and with a decimal comma; NaN where it has none."""

    point: float
    comma: float
    censored: int = 0
    percent: bool = False


NO_NUMBER = Reading(math.nan, math.nan)


def is_missing(text: str) -> bool:
    """Whether the text is one of the usual ways to say that there is no value."""
    return text.translate(_SYMBOLS).lower() in MISSING_WORDS


def is_number(text: str) -> bool:
    """Whether the text is a number under either decimal mark."""
    return read_number(text) is not NO_NUMBER


def stands_for_value(text: str) -> bool:
    """Whether text such as ``ND`` or ``about 1.5`` is a cell of data, though not a number."""
    return _STANDS_FOR_VALUE.fullmatch(text) is not None


def read_number(text: str) -> Reading:
    """Read stripped text under both decimal marks."""
    plain = _PLAIN.fullmatch(text)
    if plain and len(plain[1] or "") != _THOUSANDS_TAIL:
        value = float(text.replace(",", "."))
        reading = Reading(math.nan if "," in text else value, math.nan if "." in text else value)
    elif parts := _PARTS.fullmatch(text if text.isascii() else text.translate(_SYMBOLS)):
        limit, sign, digits, exponent, percent = parts.groups("")
        point, comma = (_value(sign, digits, exponent, mark) for mark in ".,")
        reading = Reading(point, comma, {"<": -1, "": 0, ">": 1}[limit], bool(percent))
    else:
        return NO_NUMBER
    return reading if math.isfinite(reading.point) or math.isfinite(reading.comma) else NO_NUMBER


def _value(sign: str, digits: str, exponent: str, mark: str) -> float:
    match = _DIGITS[mark].fullmatch(digits)
    if match is None or (match[1] and exponent):
        return math.nan
    if match[1]:
        digits = digits.replace(match[1], "")
    return float(sign + digits.replace(",", ".") + exponent)


def spell_number(value: float) -> str:
    """The shortest text for a number, as a spreadsheet shows it: 1.0 is "1"."""
    return repr(float(value)).removesuffix(".0")


def tidy(text: str) -> str:
    """Text without the differences that a person cannot see."""
    return unicodedata.normalize("NFC", " ".join(text.split()))
