"""Text into a grid of cells.

The text is read in blocks. The first goes through `csv`, and shows which columns hold plain
numbers. NumPy's C parser takes the later ones, and any that it cannot take goes through `csv` too.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credibly._types import Ints
from credibly.errors import DataError
from credibly.tables.cells import LARGEST_EXACT, CellsBuilder, Grid
from credibly.tables.limits import MOST_LINE_CHARACTERS, check_extent
from credibly.tables.notation import is_missing, is_number
from credibly.tables.separators import NOTHING, SPACES, find_separator, split_at_spaces

# Small enough that a block with an odd cell is cheap to read again, large enough to hide the
# cost of a call.
_BLOCK_CHARACTERS = 16_384
_GROWTH = 8  # of every block but the first, which alone is sure to be read slowly
# More than any run of title rows, and enough rows to show what a column holds.
_SAMPLE_LINES = 120
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)
_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]*)")
_DECIMAL = re.compile(_WHOLE.pattern + r"(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_END = "\x01"


def read_grid(text: str, name: str, decimal: str | None) -> tuple[Grid, str]:
    """The cells in the text, and the separator between them."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    check_extent(name, text.count("\n"), 1)
    try:
        if declared := _SEPARATOR_LINE.match(text):
            separator, text = declared[1], text[declared.end() - 1 :]
        else:
            start = next(_blocks(text.lstrip("\n"), name), "")
            separator = find_separator(start.split("\n")[:_SAMPLE_LINES], name, decimal)
        reader = _Reader(name, separator, decimal)
        for block in _blocks(text, name):
            reader.add(block)
    except csv.Error as error:
        raise DataError(
            f"{name} cannot be split into cells ({error}). Look for a quote that is never closed."
        ) from None
    return reader.grid(), separator


def _blocks(text: str, name: str) -> Iterator[str]:
    """Runs of whole lines that do not end inside quotes."""
    start = 0
    while start < len(text):
        size = _BLOCK_CHARACTERS * (_GROWTH if start else 1)
        end = _line_end(text, start + size)
        if end - start > MOST_LINE_CHARACTERS + size:
            raise DataError(
                f"{name} has a line of more than {MOST_LINE_CHARACTERS:,} characters, which is "
                "the limit. Put each row on a line of its own."
            )
        quotes = text.count('"', start, end) if text.find('"', start, end) >= 0 else 0
        while quotes % 2 and (quote := text.find('"', end, start + MOST_LINE_CHARACTERS)) >= 0:
            end, previous = _line_end(text, quote), end
            quotes += text.count('"', previous, end)
        yield text[start:end]
        start = end + 1


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", min(position, len(text) - 1))
    return len(text) if end < 0 else end


class _Reader:
    """Gathers blocks of lines into columns."""

    def __init__(self, name: str, separator: str, decimal: str | None) -> None:
        self._name, self._separator, self._decimal = name, separator, decimal
        self._columns: list[CellsBuilder] = []
        self._widths: list[Ints] = [np.empty(0, np.int64)]
        self._length = 0
        self._types: list[str] = []

    def grid(self) -> Grid:
        columns = [column.build() for column in self._columns]
        return Grid(columns, np.concatenate(self._widths), self._separator == SPACES)

    def add(self, block: str) -> None:
        records = self._parse_in_c(block)
        if records is not None:
            columns = [records[field] for field in records.dtype.names or ()]
            self._append(columns, np.full(len(records), len(columns)))
            return
        rows = self._parse_in_python(block)
        widths = np.array([len(row) for row in rows], np.int64)
        check_extent(self._name, self._length + len(rows), int(widths.max()))
        self._append(list(zip_longest(*rows, fillvalue="")), widths)
        self._types = self._column_types(rows[len(rows) // 2 :][:_SAMPLE_LINES]) or self._types

    def _append(self, columns: Sequence[Any], widths: Ints) -> None:
        check_extent(self._name, self._length + len(widths), max(len(columns), len(self._columns)))
        while len(self._columns) < len(columns):
            self._columns.append(CellsBuilder())
            self._columns[-1].add_numbers(np.full(self._length, np.nan))
        for index, builder in enumerate(self._columns):
            cells = columns[index] if index < len(columns) else np.full(len(widths), np.nan)
            if not isinstance(cells, np.ndarray):
                builder.add_texts(cells)
            elif cells.dtype == object:
                builder.add_texts(cells.tolist())
            else:
                builder.add_numbers(cells)
        self._widths.append(widths)
        self._length += len(widths)

    def _parse_in_c(self, block: str) -> NDArray[Any] | None:
        """One record for each line, or None unless `csv` would have read the same."""
        spaced = self._separator == SPACES
        if not self._types or not block or block.isspace() or ' "' in block:
            return None
        if spaced and not (block.isascii() and not any(mark in block for mark in "<>([%#")):
            return None
        types = self._types
        if "i8" in types and _has_leading_zeros(block):
            types = ["O" if kind == "i8" else kind for kind in types]
        lines = block.split("\n")
        try:
            records = np.loadtxt(
                lines,
                dtype=[("", kind) for kind in types],
                delimiter=None if spaced else self._separator,
                comments=None,
                quotechar='"',
                ndmin=1,
            )
        except ValueError:
            return None
        exact = all(
            np.abs(records[f"f{index}"]).max() < (LARGEST_EXACT if kind == "i8" else np.inf)
            for index, kind in enumerate(types)
            if kind != "O"
        )
        return records if exact and len(records) == len(lines) else None

    def _parse_in_python(self, block: str) -> list[list[str]]:
        lines = block.split("\n")
        if self._separator == SPACES:
            return [split_at_spaces(line) for line in lines]
        # An open quote swallows all that follows it, and so the end marker too.
        ended = [f"{line}\n" for line in (*lines, _END)]
        rows = list(csv.reader(ended, delimiter=self._separator, skipinitialspace=True))
        if len(rows) < len(ended):
            for number, row in enumerate(rows, self._length + 1):
                if any(map(self._swallows_rows, row)):
                    raise DataError(
                        f'{self._name} row {number}: a quote (") opens a cell that runs on into '
                        "the rows below. Close the quote or delete it."
                    )
        return rows[:-1]

    def _swallows_rows(self, cell: str) -> bool:
        """Whether a quote was left open, or was closed by a ditto mark on a later line."""
        at_edge = cell.startswith(self._separator) or cell.endswith(self._separator)
        return "\n" in cell and (at_edge or _END in cell)

    def _column_types(self, rows: Sequence[Sequence[str]]) -> list[str]:
        """The NumPy type in which each column loses nothing, going by a sample of rows."""
        columns = [
            [cell.strip() for cell in column if not is_missing(cell.strip())]
            for column in zip_longest(*rows, fillvalue="")
        ]
        commas = any("," in cell and is_number(cell) for column in columns for cell in column)
        if self._decimal:
            points = self._decimal == "point"
        elif self._separator == ";":
            # Here 1.234 alone is in doubt, but a cell such as 1.5 settles it.
            points = not commas and any(
                len(cell.partition(".")[2]) not in (0, 3) and is_number(cell)
                for column in columns
                for cell in column
            )
        else:
            points = not commas
        return [_column_type(column, points, self._separator == NOTHING) for column in columns]


def _column_type(cells: Sequence[str], points: bool, alone: bool) -> str:
    if cells and all(map(_WHOLE.fullmatch, cells)):
        return "i8"
    if not (cells and points and all(map(_DECIMAL.fullmatch, cells))):
        return "O"
    # Labels such as 1.1 and 1.10 are equal as numbers.
    return "f8" if alone or len(set(cells)) == len(set(map(float, cells))) else "O"


def _has_leading_zeros(block: str) -> bool:
    """Whether a field starts as 007 does, which as a label differs from 7."""
    codes = np.frombuffer(f"\n{block}".encode(errors="replace"), np.uint8)
    digit = codes - np.uint8(ord("0")) < 10
    zeros = np.flatnonzero((codes[1:-1] == ord("0")) & digit[2:] & ~digit[:-2])
    return any(before in b'\n\t ,;|"' for before in set(codes[zeros].tobytes()))
