"""Limits of size, set well above real use so that memory stays bounded."""

from credibly.errors import DataError

# A million rows of ten columns take about 80 MB as text, and 400 MB as a workbook's XML.
MOST_FILE_BYTES = 250_000_000
MOST_UNPACKED_BYTES = 500_000_000
# Rows times columns, counted from A1, because readers allocate the whole rectangle.
MOST_CELLS = 20_000_000
# As wide as an Excel sheet.
MOST_COLUMNS = 16_384
MOST_LINE_CHARACTERS = 1_000_000


def check_extent(name: str, rows: int, columns: int) -> None:
    """Refuse a rectangle of cells that is past the limits."""
    if rows * columns > MOST_CELLS or columns > MOST_COLUMNS:
        raise DataError(
            f"{name} reaches row {rows:,} and column {columns:,}; the limit is {MOST_CELLS:,} "
            f"cells and {MOST_COLUMNS:,} columns. Delete any stray cells far from the data, or "
            "split the file."
        )
