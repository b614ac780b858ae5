"""A file, or standard input, into a table."""

import hashlib
import os
import sys

from credibly.errors import DataError
from credibly.tables.decimals import check_decimal
from credibly.tables.delimited import read_grid
from credibly.tables.layout import table_from_grid
from credibly.tables.limits import MOST_FILE_BYTES
from credibly.tables.separators import listed_values
from credibly.tables.table import Source, Table

# The first bytes of a zip archive (xlsx, ods) and of an OLE file (xls).
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# What spreadsheets write, in order of preference: bytes are seldom valid UTF-8 by chance.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read delimited text or a workbook, as people save them.

    Parameters
    ----------
    path : str or path
        The file, or ``"-"`` for standard input. Its content decides the format, not its name.
    sheet : str or int, optional
        A workbook's sheet, by name or counting from 1. Needed if several hold numbers.
    encoding : str, optional
        The encoding of text that is not UTF-8, UTF-16 or Windows-1252.
    decimal : {"point", "comma"}, optional
        The decimal mark. Needed if nothing in the file says what ``1,234`` means.

    Returns
    -------
    Table
        Its `notes` name the titles, summaries and footnotes that were set aside.

    Raises
    ------
    DataError
        If the file cannot be read, is too large, or could be read in more than one way.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "lead.csv")
    ...     _ = path.write_text("Site;Lead (mg/L)\\nA;1,5\\nB;2,5\\nMean;2,0\\n")
    ...     table = read_table(path)
    >>> table["lead"].tolist(), table.notes
    ([1.5, 2.5], ("Set aside as a summary of other rows: row 4 ('Mean 2,0').",))
    """
    check_decimal(decimal)
    name = "standard input" if path == "-" else os.path.basename(path)
    data = _read_bytes(path, name)
    digest = hashlib.sha256(data).hexdigest()
    if data.startswith(_WORKBOOK_STARTS):
        from credibly.tables.workbook import read_sheet

        grid, title, notes = read_sheet(data, name, sheet)
        return table_from_grid(grid, Source(name, digest, title), decimal, notes=notes)
    if sheet is not None:
        raise DataError(f"{name} is text, which has no sheets. Leave out --sheet.")
    text, notes = _decode(data, name, encoding), []
    if values := listed_values(text):
        text = "\n".join(values)
        notes = [f"The one line was read as a column of {len(values):,} values."]
    grid, separator = read_grid(text, name, decimal)
    source = Source(name, digest)
    return table_from_grid(grid, source, decimal, semicolons=separator == ";", notes=notes)


def _read_bytes(path: str | os.PathLike[str], name: str) -> bytes:
    if path == "-" and not hasattr(sys.stdin, "buffer"):
        raise DataError("There is no standard input to read. Give the file by name.")
    try:
        if path == "-":
            data = sys.stdin.buffer.read(MOST_FILE_BYTES + 1)
        else:
            _check_size(os.path.getsize(path), name)
            with open(path, "rb") as stream:
                data = stream.read(MOST_FILE_BYTES + 1)  # a pipe has no size until it is read
    except OSError as error:
        raise DataError(
            f"Cannot read {os.fspath(path)}: {error.strerror}. Check the file's name and folder."
        ) from None
    _check_size(len(data), name)
    return data


def _check_size(size: int, name: str) -> None:
    if size > MOST_FILE_BYTES:
        raise DataError(
            f"{name} is larger than {MOST_FILE_BYTES / 1e6:,.0f} MB, which is the limit. "
            "Split it, or delete the columns that you do not need."
        )


def _decode(data: bytes, name: str, encoding: str | None) -> str:
    if encoding is None:
        from charset_normalizer import from_bytes

        # Tables are mostly digits and punctuation, which the default threshold takes for noise.
        matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=10.0)
        match = min(matches, key=lambda each: _ENCODINGS.index(each.encoding), default=None)
        text = None if match is None else str(match)
    else:
        try:
            text = data.decode(encoding)
        except (LookupError, UnicodeError) as error:
            raise DataError(f"Cannot read {name} with --encoding {encoding}: {error}.") from None
    if text is None or "\x00" in text:
        raise DataError(
            f"{name} is neither a workbook nor text in a usual encoding. Save it as CSV or xlsx, "
            "or name its encoding with --encoding."
        )
    return text.removeprefix("\N{BYTE ORDER MARK}")
