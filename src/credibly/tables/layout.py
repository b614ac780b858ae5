"""A grid of cells into a table, with a note for everything that is set aside."""

from collections.abc import Sequence

import numpy as np

from credibly._types import Ints
from credibly.errors import DataError
from credibly.tables.cells import EMPTY, TEXT, Grid
from credibly.tables.columns import interpret
from credibly.tables.decimals import decimal_marks
from credibly.tables.footer import find_footnotes, find_summaries
from credibly.tables.header import Top, find_top
from credibly.tables.names import column_letter, distinct, excerpt, split_unit, unit_in_cell
from credibly.tables.table import Source, Table

# A note names this many rows and counts the rest.
_MOST_NAMED = 4


def table_from_grid(
    grid: Grid,
    source: Source,
    decimal: str | None,
    *,
    semicolons: bool = False,
    notes: Sequence[str] = (),
) -> Table:
    """Find the table in a grid and read its columns."""
    if not grid.filled.any():
        raise DataError(f"{source.name} is empty. Check that the data were saved in it.")
    top = find_top(grid)
    rows, set_aside = _data_rows(grid, top, source.name)
    _check_widths(grid, top, rows, source.name)
    headers = _headers(grid, top, rows)
    if len(headers) == 1:
        # In a single column a blank row is an empty cell, which may be half of a pair.
        keep = ~grid.filled
        keep[rows] = True
        rows = rows[0] + np.flatnonzero(keep[rows[0] : rows[-1] + 1])
    elif blank := np.flatnonzero(~grid.filled[rows[0] : rows[-1]]).tolist():
        set_aside.append(f"Skipped as blank: {_name_rows(np.array(blank) + rows[0])}.")

    cells = [grid.columns[index].take(_as_slice(rows)) for index in headers]
    marks = [decimal] * len(cells) if decimal else decimal_marks(cells, semicolons=semicolons)
    columns = map(interpret, distinct(list(headers.values())), cells, marks)
    return Table(columns, rows + 1, source, [*notes, *set_aside])


def _as_slice(rows: Ints) -> Ints | slice:
    """Rows that follow one another as a slice, which copies nothing."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows


def _data_rows(grid: Grid, top: Top, name: str) -> tuple[Ints, list[str]]:
    """The rows of data, and notes on the other rows."""
    rows = top.data + np.flatnonzero(grid.filled[top.data :])
    if not len(rows):
        raise DataError(
            f"{name} has no rows of data under {excerpt(grid.line(top.header or 0))}. "
            "Put each value on a row of its own, below the header."
        )
    titles = np.flatnonzero(grid.filled[: top.data if top.header is None else top.header])
    footnotes = find_footnotes(grid, top, rows)
    rows = rows[: len(rows) - len(footnotes)]
    summaries, suspects = find_summaries(grid, top, rows)
    if len(summaries):
        rows = np.setdiff1d(rows, summaries, assume_unique=True)
    if not len(rows):
        raise DataError(f"{name} holds only summaries, such as means. Give the values themselves.")

    found = {
        "Set aside as text above the table": titles,
        "Read as units": np.array([] if top.units is None else [top.units], np.int64),
        "Set aside as a summary of other rows": summaries,
        "Labelled like a summary, but read as data": suspects,
        "Set aside as text below the table": footnotes,
    }
    notes = [f"{what}: {_name_rows(where, grid)}." for what, where in found.items() if len(where)]
    if top.header is None:
        notes.append(f"There is no header, so {_name_rows(rows[:1], grid)} was read as data.")
    return rows, notes


def _name_rows(rows: Ints, grid: Grid | None = None) -> str:
    named = ", ".join(
        f"row {row + 1}" + (f" ({excerpt(grid.line(row))})" if grid else "")
        for row in rows[:_MOST_NAMED].tolist()
    )
    return f"{named} and {len(rows) - _MOST_NAMED:,} more" if len(rows) > _MOST_NAMED else named


def _check_widths(grid: Grid, top: Top, rows: Ints, name: str) -> None:
    """Refuse a line whose cells may have slipped into the wrong columns."""
    if grid.widths is None:
        return
    model = rows[0] if top.header is None else top.header
    width = grid.widths[model]
    if grid.spaced:
        slipped = grid.widths[rows] != width
        advice = "Write NA for a missing value and quote text with spaces, or save it as CSV."
    else:
        slipped = np.zeros(len(rows), bool)
        for cells in grid.columns[width:]:
            slipped |= cells.kinds[rows] != EMPTY
        advice = "Put quotes round a cell that holds the separator, or give each column a header."
    if slipped.any():
        row = rows[np.argmax(slipped)]
        raise DataError(
            f"{name} row {row + 1} has a different number of cells ({grid.widths[row]}) from "
            f"row {model + 1} ({width}). {advice}"
        )


def _headers(grid: Grid, top: Top, rows: Ints) -> dict[int, str]:
    """The name of each column that has a header or any data, by its index."""
    headers = {}
    for index, cells in enumerate(grid.columns):
        header = "" if top.header is None else cells.text(top.header)
        if not header and (cells.kinds[rows] == EMPTY).all():
            continue
        header = header or f"column {column_letter(index)}"
        if top.units is not None and cells.kinds[top.units] == TEXT and top.numeric[index]:
            text = cells.text(top.units)
            header += "" if split_unit(header)[1] else f" ({unit_in_cell(text) or text})"
        headers[index] = header
    return headers
