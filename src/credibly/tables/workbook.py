"""One sheet of an xlsx, xls or ods workbook into a grid of cells."""

import io
import zipfile
import zlib
from typing import Any
from xml.parsers.expat import ExpatError

import numpy as np
import python_calamine as calamine

from credibly.errors import DataError
from credibly.tables.archive import check_archive
from credibly.tables.cells import NUMBER, Grid, cells_of
from credibly.tables.limits import check_extent
from credibly.tables.names import best_matching, listing
from credibly.tables.notation import is_number, stands_for_value

_DAMAGE = (
    calamine.CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    ExpatError,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)
# A cover sheet may well have a year or a version on it; data have more rows than that.
_FEWEST_DATA_ROWS = 2


def read_sheet(data: bytes, name: str, sheet: str | int | None) -> tuple[Grid, str, list[str]]:
    """The chosen sheet's cells, its name, and a note if other sheets were passed over."""
    try:
        if data.startswith(b"PK"):
            check_archive(data, name)
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            if sheet is None:
                return _sheet_with_data(book, name)
            title = _named_sheet(book.sheet_names, str(sheet), name)
            return _grid(book, title, name), title, []
    except DataError:
        raise
    except calamine.PasswordError:
        raise DataError(f"{name} has a password. Save a copy without one.") from None
    except _DAMAGE as error:
        raise DataError(
            f"{name} is damaged, or is not a workbook ({error}). Save it again as xlsx or CSV."
        ) from None


def _named_sheet(titles: list[str], wanted: str, name: str) -> str:
    if len(matches := best_matching(wanted, titles)) == 1:
        return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(titles):
        return titles[int(wanted) - 1]
    raise DataError(f"{name} has no sheet {wanted!r} (--sheet). Its sheets are {listing(titles)}.")


def _sheet_with_data(book: calamine.CalamineWorkbook, name: str) -> tuple[Grid, str, list[str]]:
    data_rows: dict[str, int] = {}
    hidden = []
    best = Grid([]), "", -1
    for sheet in book.sheets_metadata:
        if sheet.visible != calamine.SheetVisibleEnum.Visible:
            hidden.append(sheet.name)
        elif sheet.typ == calamine.SheetTypeEnum.WorkSheet:
            grid = _grid(book, sheet.name, name)
            if grid.filled.any():
                data_rows[sheet.name] = int(np.count_nonzero(grid.count(NUMBER)))
                if data_rows[sheet.name] > best[2]:
                    best = grid, sheet.name, data_rows[sheet.name]
    grid, title, most = best
    rivals = [each for each, rows in data_rows.items() if rows >= min(most, _FEWEST_DATA_ROWS)]
    if len(rivals) > 1:
        raise DataError(
            f"{name} has more than one sheet that could be the data: {listing(rivals)}. "
            "Choose one with --sheet."
        )
    others = [each for each in (*data_rows, *hidden) if each != title]
    note = f"Read the sheet {title!r}, and not {listing(others)}; --sheet chooses another."
    return grid, title, [note] if others else []


def _grid(book: calamine.CalamineWorkbook, title: str, name: str) -> Grid:
    try:
        sheet = book.get_sheet_by_name(title, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except calamine.MergedCellsNotSupported:  # in ods
        sheet, merged = book.get_sheet_by_name(title, load_merged_cells=False), []
    if sheet.end is None:
        return Grid([])
    check_extent(name, sheet.end[0] + 1, sheet.end[1] + 1)
    # Left to itself, the reader would turn #DIV/0! into an empty cell.
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    _repeat_merged_labels(rows, merged)
    return Grid(
        [
            cells_of(
                [cell.value if isinstance(cell, calamine.CellError) else cell for cell in cells]
            )
            for cells in zip(*rows, strict=True)
        ]
    )


def _repeat_merged_labels(
    rows: list[list[Any]], ranges: list[tuple[tuple[int, int], tuple[int, int]]]
) -> None:
    """Give a label that is merged down a column to each row of numbers that it spans.

    A merged number stays in one row: repeating it could count one measurement several times.
    """
    for (top, left), (bottom, right) in ranges:
        if left != right or top >= len(rows) or left >= len(rows[top]):
            continue
        label = rows[top][left]
        if not isinstance(label, str) or not label or is_number(label) or stands_for_value(label):
            continue
        for index in range(top + 1, min(bottom + 1, len(rows))):
            row = rows[index]
            if row[left] != "" or not any(map(_holds_number, row)):
                break
            row[left] = label


def _holds_number(cell: object) -> bool:
    return is_number(cell) if isinstance(cell, str) else isinstance(cell, int | float)
