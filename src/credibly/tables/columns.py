"""Checked columns of numbers and of labels."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credibly._types import Bools, Floats, Ints
from credibly.errors import DataError
from credibly.tables.cells import NUMBER, TEXT, Cells
from credibly.tables.names import excerpt, has_unit, split_unit
from credibly.tables.notation import spell_number, stands_for_value

_DECIMAL = re.compile(r"-?[0-9]+\.[0-9]+")
_NOT_A_NUMBER, _INFINITE, _DOUBTFUL, _OTHER_MARK, _STRAY_PERCENT = range(1, 6)
_COMPLAINTS = {
    _NOT_A_NUMBER: "is not a number. Correct it, or leave it empty if there is no value. "
    "Write a value beyond a limit as <0.5 or >100.",
    _INFINITE: "is infinite. Correct it, or leave it empty if there is no value.",
    _DOUBTFUL: "could have a decimal mark or a thousands separator. Say which mark is the "
    "decimal one, with --decimal point or --decimal comma.",
    _OTHER_MARK: "does not have the decimal mark that the column is read with. Correct it, or "
    "choose the mark with --decimal point or --decimal comma.",
    _STRAY_PERCENT: "is in a column where only some cells have a % sign. Write them all alike.",
}
_UNIT_IN_CELL = "has a unit. Leave only the number, and put the unit in the header, as in Mass (g)."


def _place(origin: str | None, row: int) -> str:
    return f"{origin} row {row}" if origin else f"row {row}"


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column of numbers, each of which knows its row.

    Attributes
    ----------
    name : str
        The header, without its unit.
    unit : str or None
        From the header, or ``"%"`` if the cells carry that sign (``12%`` has the value 12).
    values : ndarray of float64
        NaN where the cell is empty or says ``NA``; otherwise finite.
    censored : ndarray of int8
        -1 for a cell such as ``<0.5``, +1 for ``>100``, else 0. The value is the limit.
    rows : ndarray of int64
        Row numbers as a spreadsheet shows them. Lists and data frames count from 1.
    origin : str or None
        The file's name.

    Examples
    --------
    >>> from credibly.tables import as_numbers
    >>> lead = as_numbers([1.5, None, "<0.5"], "Lead (µg/L)")
    >>> lead.name, lead.unit, lead.values.tolist(), lead.censored.tolist(), lead.where(2)
    ('Lead', 'µg/L', [1.5, nan, 0.5], [0, 0, -1], 'row 3')
    """

    name: str
    unit: str | None
    values: Floats
    censored: NDArray[np.int8]
    rows: Ints
    origin: str | None = None

    def __len__(self) -> int:
        return len(self.values)

    def where(self, index: int) -> str:
        """Where the user will find a value, such as ``assay.csv row 7``."""
        return _place(self.origin, self.rows[index])

    def take(self, rows: Ints | Bools | slice) -> "Numbers":
        """The values at some positions, or under a mask, with their row numbers."""
        return replace(
            self, values=self.values[rows], censored=self.censored[rows], rows=self.rows[rows]
        )


@dataclass(frozen=True, eq=False)
class Labels:
    """A column that puts each row in a group.

    Attributes
    ----------
    name : str
        The header.
    codes : ndarray of int64
        Each row's index into `levels`.
    levels : tuple of str
        The groups, in order of first appearance.

    Examples
    --------
    >>> from credibly.tables import as_labels
    >>> site = as_labels(["NA", 1.0, "NA"], "site")
    >>> site.levels, site.codes.tolist()
    (('NA', '1'), [0, 1, 0])
    """

    name: str
    codes: Ints
    levels: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Ints | Bools | slice) -> "Labels":
        """The labels at some positions, or under a mask. Groups left with no row are dropped."""
        present, codes = _by_first_appearance(self.codes[rows])
        return Labels(self.name, codes, tuple(self.levels[code] for code in present))


def _by_first_appearance(keys: NDArray[Any]) -> tuple[list[int], Ints]:
    """The distinct keys in order of first appearance, and each key's index among them."""
    distinct, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    order = np.argsort(first)
    return distinct[order].tolist(), np.argsort(order)[inverse].astype(np.int64)


@dataclass(frozen=True, eq=False)
class Column:
    """Cells read both as numbers and as labels. A fault is raised only when its row is used."""

    header: str
    percent: bool
    numeric: bool
    values: Floats
    censored: NDArray[np.int8]
    faults: NDArray[np.int8]
    codes: NDArray[np.int32]
    texts: Sequence[str]

    def take(self, rows: Ints | Bools | slice) -> "Column":
        """Some of the rows. The texts are shared, not copied."""
        arrays = self.values[rows], self.censored[rows], self.faults[rows], self.codes[rows]
        return Column(self.header, self.percent, self.numeric, *arrays, self.texts)

    def with_zeros(self, words: Collection[str]) -> "Column":
        """With 0 for each cell that is one of these lower-case words, in any letter case."""
        if not words or not self.faults.any():
            return self
        faulty = np.unique(self.codes[self.faults == _NOT_A_NUMBER]).tolist()
        zero = np.isin(self.codes, [code for code in faulty if self.texts[code].lower() in words])
        return replace(self, values=np.where(zero, 0.0, self.values), faults=self.faults * ~zero)

    def __getstate__(self) -> dict[str, Any]:
        # A piece that is sent to a worker leaves the other pieces' texts behind.
        used = np.union1d(self.codes, [0])
        codes = np.searchsorted(used, self.codes).astype(np.int32)
        return vars(self) | {"codes": codes, "texts": [self.texts[code] for code in used]}

    def numbers(self, rows: Ints, origin: str | None) -> Numbers:
        """The column as numbers, or an error that names the first cell that is not one."""
        if self.faults.any():
            first, *others = np.flatnonzero(self.faults)
            text = self.texts[self.codes[first]] or spell_number(self.values[first])
            more = f" Cells further down that cannot be read: {len(others):,}." if others else ""
            complaint = _UNIT_IN_CELL if has_unit(text) else _COMPLAINTS[self.faults[first]]
            raise DataError(f"{self._cell(origin, rows[first])}: {excerpt(text)} {complaint}{more}")
        name, unit = split_unit(self.header)
        unit = "%" if self.percent else unit
        return Numbers(name, unit, self.values.copy(), self.censored.copy(), rows.copy(), origin)

    def labels(self, rows: Ints, origin: str | None) -> Labels:
        """The column as labels, or an error that names the first row without one."""
        keys, spelled = self.codes.astype(np.int64), []
        if (untyped := keys == 0).any():
            numbers, inverse = np.unique(self.values[untyped] + 0.0, return_inverse=True)
            spelled = ["" if np.isnan(number) else spell_number(number) for number in numbers]
            keys[untyped] = -1 - inverse
        present, codes = _by_first_appearance(keys)
        levels: dict[str, int] = {}
        texts = (self.texts[key] if key > 0 else spelled[-1 - key] for key in present)
        merged = np.array([levels.setdefault(text, len(levels)) for text in texts], np.int64)
        codes = merged[codes]
        if "" in levels:
            raise DataError(
                f"{self._cell(origin, rows[np.argmax(codes == levels[''])])}: the cell is empty, "
                "so the row is in no group. Give every row its label, or delete the row."
            )
        return Labels(self.header, codes, tuple(levels))

    def _cell(self, origin: str | None, row: int) -> str:
        return f"{_place(origin, row)}, column {self.header!r}"


def interpret(header: str, cells: Cells, mark: str | None) -> Column:
    """Read the cells with this decimal mark. With None, read those on which both marks agree."""
    point, comma, censored, percent, kind = cells.readings
    doubtful = np.abs(point - comma) > 0 if mark is None else np.zeros(len(kind), bool)
    reading = np.fmax(point, comma) if mark is None else {"point": point, "comma": comma}[mark]
    fault = np.select(
        [kind == TEXT, doubtful, (kind == NUMBER) & np.isnan(reading)],
        [_NOT_A_NUMBER, _DOUBTFUL, _OTHER_MARK],
    )

    values = cells.numbers.copy()
    limits, faults = np.zeros((2, len(values)), np.int8)
    typed = np.flatnonzero(np.isnan(values))
    codes = cells.codes[typed]
    values[typed], limits[typed], faults[typed] = reading[codes], censored[codes], fault[codes]
    faults[np.isinf(values)] = _INFINITE
    has_percent = bool(percent[codes].any())
    if has_percent and split_unit(header)[1] != "%":
        faults[_strays(percent[cells.codes], values)] = _STRAY_PERCENT

    words = codes[kind[codes] == TEXT]
    numbers = len(values) - len(typed) + np.count_nonzero(kind[codes] == NUMBER)
    texts = _respelled(cells) if len(typed) < len(values) else cells.texts
    numeric = _mostly_numbers(int(numbers), words, cells.texts)
    return Column(header, has_percent, numeric, values, limits, faults, cells.codes, texts)


def _mostly_numbers(numbers: int, words: NDArray[np.int32], texts: Sequence[str]) -> bool:
    """Cells such as ``ND`` do not count against a column: they are errors in it."""
    if not numbers or numbers >= len(words):
        return numbers > 0
    counts = Counter(words.tolist())
    return numbers >= sum(n for code, n in counts.items() if not stands_for_value(texts[code]))


def _strays(has_sign: Bools, values: Floats) -> Bools:
    """The rarer of the cells with and without a % sign. Zero needs none."""
    bare = ~has_sign & (np.abs(values) > 0)
    return bare if bare.sum() <= has_sign.sum() else has_sign


def _respelled(cells: Cells) -> list[str]:
    """Texts such as 0.50 spelled as the column's true numbers are, so both make one group."""
    return [spell_number(float(text)) if _DECIMAL.fullmatch(text) else text for text in cells.texts]
