"""Cells as they were found, before anything is decided about them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from credibly._types import Bools, Floats, Ints
from credibly.tables.notation import is_missing, read_number, spell_number, tidy

EMPTY, MISSING, NUMBER, TEXT = range(4)
# Beyond this a float cannot hold every whole number, so two identifiers could become one.
LARGEST_EXACT = 2**53


class Readings(NamedTuple):
    """The fields of `notation.Reading` and the kind of cell, for each distinct text."""

    point: Floats
    comma: Floats
    censored: NDArray[np.int8]
    percent: Bools
    kind: NDArray[np.int8]


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. Each distinct text is kept, and so parsed, only once.

    `numbers` holds what arrived as a number, and NaN elsewhere. `codes` index `texts`, whose
    first entry is always the empty text.
    """

    numbers: Floats
    codes: NDArray[np.int32]
    texts: Sequence[str]
    readings: Readings

    @cached_property
    def kinds(self) -> NDArray[np.int8]:
        """EMPTY, MISSING, NUMBER or TEXT, for each row."""
        kinds = self.readings.kind.take(self.codes)
        kinds[~np.isnan(self.numbers)] = NUMBER
        return kinds

    def text(self, row: int) -> str:
        """One cell as the user sees it."""
        if self.codes[row] or np.isnan(self.numbers[row]):
            return self.texts[int(self.codes[row])]
        return spell_number(self.numbers[row])

    def take(self, rows: Ints | slice) -> "Cells":
        """The cells in some rows."""
        return Cells(self.numbers[rows], self.codes[rows], self.texts, self.readings)


class CellsBuilder:
    """Collects one column, a block of rows at a time."""

    def __init__(self) -> None:
        self._code_of: defaultdict[str, int] = defaultdict(count(1).__next__, {"": 0})
        self._numbers: list[Floats] = [np.empty(0)]
        self._codes: list[NDArray[np.int32]] = [np.empty(0, np.int32)]

    def add_numbers(self, numbers: NDArray[Any]) -> None:
        """Append numbers, with NaN for an empty cell."""
        self._numbers.append(numbers.astype(np.float64))
        self._codes.append(np.zeros(len(numbers), np.int32))

    def add_texts(self, texts: Collection[str], numbers: Floats | None = None) -> None:
        """Append texts, along with the numbers of those cells that already have one."""
        self._numbers.append(np.full(len(texts), np.nan) if numbers is None else numbers)
        self._codes.append(np.fromiter(map(self._code_of.__getitem__, texts), np.int32, len(texts)))

    def build(self) -> Cells:
        """The finished column."""
        texts = [tidy(text) for text in self._code_of]
        numbers, codes = np.concatenate(self._numbers), np.concatenate(self._codes)
        return Cells(numbers, codes, texts, _read_all(texts))


def _read_all(texts: Sequence[str]) -> Readings:
    fields = np.fromiter(chain.from_iterable(map(read_number, texts)), np.float64)
    point, comma, censored, percent = fields.reshape(len(texts), -1).T
    kind = np.full(len(texts), NUMBER, np.int8)
    others = np.flatnonzero(np.isnan(point) & np.isnan(comma))
    kind[others] = [_kind_of_other(texts[index]) for index in others.tolist()]
    return Readings(point, comma, censored.astype(np.int8), percent.astype(bool), kind)


def _kind_of_other(text: str) -> int:
    if not text:
        return EMPTY
    return MISSING if is_missing(text) else TEXT


def cells_of(values: Sequence[object] | NDArray[Any]) -> Cells:
    """Cells from an array or from Python objects."""
    builder = CellsBuilder()
    if isinstance(values, np.ndarray) and _floats_suffice(values):
        builder.add_numbers(values)
    else:
        pairs = [_text_and_number(value) for value in values]
        builder.add_texts([pair[0] for pair in pairs], np.array([pair[1] for pair in pairs]))
    return builder.build()


def _floats_suffice(values: NDArray[Any]) -> bool:
    if values.dtype.kind in "iu":
        return bool(np.all(np.abs(values) < LARGEST_EXACT))
    return values.dtype.kind == "f"


def _text_and_number(value: Any) -> tuple[str, float]:
    if isinstance(value, float | np.floating):
        return "", float(value)
    if isinstance(value, bool | np.bool_):
        return str(value), float(value)
    if isinstance(value, np.timedelta64):  # NumPy counts it as an integer
        return str(value), np.nan
    if isinstance(value, int | np.integer) and abs(int(value)) < LARGEST_EXACT:
        return "", float(value)
    if value is None:
        return "", np.nan
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value), np.nan


@dataclass(frozen=True, eq=False)
class Grid:
    """A whole file or sheet, titles and footnotes included. Index 0 is row 1.

    `widths` counts the fields on each line of a text file. Where `spaced`, blanks separate the
    fields, so an empty cell leaves no trace.
    """

    columns: Sequence[Cells]
    widths: Ints | None = None
    spaced: bool = False

    def count(self, *kinds: int) -> NDArray[np.int16]:
        """How many cells of these kinds each row has."""
        total = np.zeros(len(self.columns[0].codes) if self.columns else 0, np.int16)
        for column in self.columns:
            for kind in kinds:
                total += column.kinds == kind
        return total

    @cached_property
    def filled(self) -> Bools:
        """Which rows are not blank."""
        return self.count(EMPTY) < len(self.columns)

    def texts(self, row: int) -> list[str]:
        """One row as the user sees it."""
        return [column.text(row) for column in self.columns]

    def kinds(self, row: int) -> NDArray[np.int8]:
        """The kind of each cell in one row."""
        return np.array([column.kinds[row] for column in self.columns])

    def line(self, row: int) -> str:
        """One row's filled cells, as a line of text."""
        return " ".join(filter(None, self.texts(row)))

    def follows_gap(self, row: int) -> bool:
        """Whether the row above is blank."""
        return row > 0 and not self.filled[row - 1]

    def has_shared_label(self, row: int) -> bool:
        """Whether a text in this row comes up again in its column, as a group's name does."""
        return any(
            column.kinds[row] == TEXT and np.count_nonzero(column.codes == column.codes[row]) > 1
            for column in self.columns
        )
