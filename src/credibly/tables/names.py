"""Column names, the units inside them, and matching what a user types to them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

_UNIT_WORD = (
    r"[fpnuµμmcdkMG]?(?:g|m|[lL]|M|mol|s|Hz|Pa|V|A|W|J|N|Gy|Sv|Bq|Da|U|IU|Ω|S|eq|cal|bar)"
    r"|K|C|F|h|d|(?i:pp[mbt]|mins?|minutes|secs?|seconds|hrs?|hours|days?|weeks|months|years?|yr"
    r"|grams|lbs?|oz|in|ft|psi|rpm|bpm|mmhg|cfu|pfu|rfu|rlu|ntu|cpm|db|od|au|a\.u\.|counts?"
    r"|percent|units?|points)"
    r"|[NUMK\u039c](?:G|L|M|MOL)"  # in a header of capitals, where micro becomes a Greek capital
)
_UNIT = re.compile(
    rf"(?:{_UNIT_WORD})(?:\^?-?[1-3²³])?(?:[ .·].{{1,12}})?|.{{0,16}}[/%‰°].{{0,16}}"
)
# East Asian keyboards type full-width brackets.
_BRACKETED = re.compile(r"(.*?)\s*[(\[\uff08\uff3b]([^()\[\]\uff08\uff09]*)[)\]\uff09\uff3d]")
_AFTER_MARK = re.compile(r"(.+?)(?:, | / | in |[ _](?=\S*[/%]))(.+)")
_QUANTITY = re.compile(r"[<>]? ?[-+]?[\d.,]*\d ?((?:[^\W\d]|°).*)")
_REPEAT = re.compile(r" #\d+$")
# Enough to choose from, and still one screen.
_MOST_LISTED = 30


def is_unit(text: str) -> bool:
    """Whether the text looks like a unit of measurement."""
    return _UNIT.fullmatch(text) is not None


def unit_in_cell(text: str) -> str | None:
    """The unit in a cell from a row of units."""
    bracketed = _BRACKETED.fullmatch(text)
    if bracketed and not bracketed[1]:
        return bracketed[2]
    return text if is_unit(text) and not text.startswith("#") else None


def has_unit(text: str) -> bool:
    """Whether a cell is a number with its unit, such as ``1.5 mg``."""
    match = _QUANTITY.fullmatch(text)
    return match is not None and is_unit(match[1])


def split_unit(header: str) -> tuple[str, str | None]:
    """The name and unit in a header such as ``Conc (µg/L)``."""
    match = _BRACKETED.fullmatch(header) or _AFTER_MARK.fullmatch(header)
    if match and match[1] and is_unit(match[2]):
        return match[1], match[2]
    return header, "%" if "%" in header else None


def column_letter(index: int) -> str:
    """A spreadsheet's name for the column at this index."""
    before, last = divmod(index, 26)
    return (column_letter(before - 1) if before else "") + chr(ord("A") + last)


def distinct(headers: Sequence[str]) -> list[str]:
    """The headers, with those that repeat numbered: ``y #1``, ``y #2``."""
    totals, taken = Counter(headers), set(headers)
    names = []
    for header in headers:
        name, number = header, 0
        while totals[header] > 1 and name in taken:
            number += 1
            name = f"{header} #{number}"
        taken.add(name)
        names.append(name)
    return names


def _key(name: str) -> str:
    return re.sub(r"[\s_.()\[\]-]", "", unicodedata.normalize("NFKC", name).casefold())


def _keys_without_unit(name: str) -> set[str]:
    name = _REPEAT.sub("", name)
    bracketed = _BRACKETED.fullmatch(name)
    stem = bracketed[1] if bracketed else split_unit(name)[0]
    return {_key(name), _key(stem)} - {""}


def loosely_matching(wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """The names that equal a wanted one, but for letter case, punctuation and unit."""
    keys = {_key(name) for name in wanted}
    return [name for name in names if keys & _keys_without_unit(name)]


def best_matching(wanted: str, names: Sequence[str]) -> list[str]:
    """The names that come closest to the wanted one."""
    if wanted in names:
        return [wanted]
    same = [name for name in names if _key(name) == _key(wanted)]
    return same or loosely_matching([wanted], names)


def listing(names: Sequence[str]) -> str:
    """Names for a message. Quoting also disarms any control characters in them."""
    shown = ", ".join(repr(name) for name in names[:_MOST_LISTED])
    extra = len(names) - _MOST_LISTED
    return f"{shown} and {extra:,} more" if extra > 0 else shown


def excerpt(text: str, length: int = 60) -> str:
    """The start of a user's text, quoted for a message."""
    return repr(text if len(text) <= length else text[: length - 3] + "...")
