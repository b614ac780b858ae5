"""A table of named columns that remembers where each row came from."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credibly._types import Bools, Ints
from credibly.errors import DataError
from credibly.tables.columns import Column, Labels, Numbers
from credibly.tables.names import best_matching, listing, loosely_matching


@dataclass(frozen=True)
class Source:
    """The file that a table was read from.

    Attributes
    ----------
    name : str
        The file's name without its folder, or ``"standard input"``.
    sha256 : str
        The hash of its bytes, in hexadecimal.
    sheet : str or None
        The sheet, for a workbook.
    """

    name: str
    sha256: str
    sheet: str | None = None


class Table:
    """Named columns of equal length, from `read_table` or `as_table`.

    Every method that takes a column's name matches it as `find` does.

    Attributes
    ----------
    names : tuple of str
        The headers, with their units.
    rows : ndarray of int64
        Row numbers as a spreadsheet shows them.
    source : Source or None
        The file, if there was one.
    notes : tuple of str
        Sentences on what was set aside while reading.

    Examples
    --------
    >>> from credibly.tables import as_table
    >>> table = as_table({"Batch": ["b", "a", "b"], "Mass (g)": [1.5, 2.5, 3.5]})
    >>> table.numeric_names(), table.numbers("mass").unit
    (('Mass (g)',), 'g')
    >>> {label: piece["mass"].tolist() for label, piece in table.split("batch").items()}
    {'b': [1.5, 3.5], 'a': [2.5]}
    """

    def __init__(
        self,
        columns: Iterable[Column],
        rows: Ints,
        source: Source | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self._columns = {column.header: column for column in columns}
        self.names = tuple(self._columns)
        self.rows = rows
        self.source = source
        self.notes = tuple(notes)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Table of {len(self):,} rows: {listing(self.names)}>"

    def __contains__(self, name: str) -> bool:
        return bool(best_matching(name, self.names))

    def __getitem__(self, name: str) -> NDArray[Any]:
        """A column as a plain array: floats if it is mostly numbers, else strings."""
        if not self._column(name).numeric:
            labels = self.labels(name)
            return np.array(labels.levels, dtype=str)[labels.codes]
        numbers = self.numbers(name)
        if numbers.censored.any():
            raise DataError(
                f"{numbers.where(int(np.argmax(numbers.censored != 0)))}, column {name!r}: the "
                f"cell is a limit, which a plain array cannot show. Use table.numbers({name!r}), "
                "which has .values and .censored."
            )
        return numbers.values

    def numbers(self, name: str, zeros: Collection[str] = ()) -> Numbers:
        """A column as numbers. A cell that is neither a number nor empty is a `DataError`.

        `zeros` are lower-case words that stand for 0.
        """
        return self._column(name).with_zeros(zeros).numbers(self.rows, self._origin)

    def labels(self, name: str) -> Labels:
        """A column as labels. An empty cell is a `DataError`."""
        return self._column(name).labels(self.rows, self._origin)

    def numeric_names(self) -> tuple[str, ...]:
        """The columns that are mostly numbers. A piece answers as its whole table does."""
        return tuple(name for name, column in self._columns.items() if column.numeric)

    def find(self, name: str, flag: str | None = None) -> str:
        """The header that `name` means, in any letter case and with or without its unit.

        `flag` is the option that the name came from, for the error message.
        """
        matches = best_matching(str(name), self.names)
        if len(matches) == 1:
            return matches[0]
        asked = f"{name!r} ({flag})" if flag else repr(name)
        if matches:
            raise DataError(
                f"{self._title} has more than one column that could be {asked}: "
                f"{listing(matches)}. Give one of these in full."
            )
        raise DataError(
            f"{self._title} has no column {asked}. Its columns are {listing(self.names)}."
        )

    def recognise(self, usual_names: Iterable[str], flag: str) -> str | None:
        """The one header among `usual_names`, or None. Several are an error that names `flag`."""
        matches = loosely_matching(usual_names, self.names)
        if len(matches) > 1:
            raise DataError(
                f"{self._title} has more than one column that could be meant: "
                f"{listing(matches)}. Choose one with {flag}."
            )
        return matches[0] if matches else None

    def take(self, rows: Ints | Bools | slice) -> "Table":
        """The rows at some positions, or under a mask. They keep their row numbers."""
        columns = (column.take(rows) for column in self._columns.values())
        return Table(columns, self.rows[rows], self.source, self.notes)

    def drop(self, name: str) -> "Table":
        """The table without one column."""
        dropped = self._column(name)
        kept = (column for column in self._columns.values() if column is not dropped)
        return Table(kept, self.rows, self.source, self.notes)

    def split(self, name: str) -> dict[str, "Table"]:
        """One table for each label in a column, in order of first appearance.

        The notes describe the whole file, so the pieces have none.
        """
        labels = self.labels(name)
        grouped = self.take(np.argsort(labels.codes, kind="stable"))
        grouped.notes = ()
        edges = [0, *np.cumsum(np.bincount(labels.codes)).tolist()]
        return {
            label: grouped.take(slice(edges[code], edges[code + 1]))
            for code, label in enumerate(labels.levels)
        }

    def _column(self, name: str) -> Column:
        return self._columns[self.find(name)]

    @property
    def _origin(self) -> str | None:
        return self.source.name if self.source else None

    @property
    def _title(self) -> str:
        return self._origin or "The table"
