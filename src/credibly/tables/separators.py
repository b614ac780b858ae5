"""What separates the fields in a text file."""

import csv
import re
from collections.abc import Sequence

from credibly.errors import DataError
from credibly.tables.limits import MOST_LINE_CHARACTERS
from credibly.tables.names import excerpt, is_unit
from credibly.tables.notation import is_missing, is_number

SPACES = " "
# A file of one column is read as if split at a character that text never holds.
NOTHING = "\x00"
# The first three are rare inside a cell, so they come before the two that numbers also contain.
_CLEAR, _UNCLEAR = ("\t", ";", "|"), (",", SPACES)
# A word or a quoted text. A limit keeps its sign, a header its unit, a percentage its mark.
_SPACED_FIELD = re.compile(
    r'"([^"]*)"|((?:[<>]=? +)?[^ \t]+(?: +(?:[(\[][^()\[\]]*[)\]]|%)(?![^ \t]))?)'
)
# Two fields could be the halves of one number, as in 1,5 or 1 200.
_FEWEST_LISTED = 3


def listed_values(text: str) -> list[str] | None:
    """The values in a text that is one line of numbers and nothing else."""
    line = text.rstrip()
    if len(line) > MOST_LINE_CHARACTERS or "\n" in line or "\r" in line:
        return None
    for separator, stray in (("; *", " "), (", +", ", "), (",", " "), (r"[ \t]+", "")):
        fields = re.split(separator, line.lstrip())
        plain = not any(field.endswith(",") or set(field) & set(stray) for field in fields)
        enough = plain and sum(map(is_number, fields)) >= _FEWEST_LISTED
        if enough and all(is_number(field) or is_missing(field) for field in fields):
            return fields
    return None


def split_at_spaces(line: str) -> list[str]:
    """The fields on a line where blanks separate them."""
    return [quoted or word for quoted, word in _SPACED_FIELD.findall(line.removeprefix("# "))]


def _fields(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return split_at_spaces(line)
    if separator == NOTHING and line.count('"') % 2:
        return [line]
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [field.strip() for field in fields]


class _Trial:
    """The first lines of a file, split one way."""

    def __init__(self, lines: Sequence[str], separator: str) -> None:
        self.separator = separator
        rows = [_fields(line, separator) for line in lines]
        numbers = [[field for field in row if is_number(field)] for row in rows]
        least = 1 if separator == NOTHING else 2
        self.data = [i for i, row in enumerate(rows) if numbers[i] and len(row) >= least]
        self.split_lines = sum(len(row) > 1 for row in rows)
        self.digits = sum(len(field) for i in self.data for field in numbers[i])
        above = self.data[0] - 1 if self.data else -1
        self.header = rows[above] if above >= 0 else None
        self.header_line = lines[above] if above >= 0 else ""
        self.header_fits = self.header is not None and any(
            len(rows[i]) == len(self.header) for i in self.data
        )


def find_separator(lines: Sequence[str], name: str, decimal: str | None) -> str:
    """The separator that turns most of the first lines into rows with numbers in them."""
    lines = [line for line in lines if line.strip()]
    trials = {mark: _Trial(lines, mark) for mark in (*_CLEAR, *_UNCLEAR, NOTHING)}
    most = max(len(trial.data) for trial in trials.values())
    good = [mark for mark, trial in trials.items() if 2 * len(trial.data) > most]
    if good and good[0] in _CLEAR and (trials[good[0]].header_fits or not trials[","].header_fits):
        return good[0]
    if NOTHING in good:
        return _one_column_or_more(trials, name, decimal)
    if good in ([], [SPACES]) and not trials[SPACES].header_fits:
        # Nothing reads as a number, except perhaps a word in a label or a title.
        widest = max((*_CLEAR, ","), key=lambda mark: trials[mark].split_lines)
        if 2 * trials[widest].split_lines > len(lines):
            return widest
    if "," in good and trials[","].header_fits:
        return ","
    return max(good, key=lambda mark: trials[mark].digits, default=NOTHING)


def _one_column_or_more(trials: dict[str, _Trial], name: str, decimal: str | None) -> str:
    """Lines such as ``1,5`` and ``1 200`` are one number or two; the header tells which."""
    single, commas, spaces = trials[NOTHING], trials[","], trials[SPACES]
    if spaces.header_fits and set(single.data) <= set(spaces.data):
        return SPACES
    if not commas.data or commas.data[-1] < single.data[0]:
        return NOTHING
    if commas.header is None:
        return NOTHING if set(commas.data) <= set(single.data) else ","
    if not commas.header_fits or is_number(commas.header_line.strip()):
        return NOTHING
    if ", " not in commas.header_line or not set(commas.data) <= set(single.data):
        return ","
    if decimal is None and not is_unit(commas.header[-1]):
        raise DataError(
            f"{name}: the lines under {excerpt(commas.header_line)} could be two columns, or one "
            "with decimal commas. Use --decimal point for two, or --decimal comma for one."
        )
    return "," if decimal == "point" else NOTHING
