"""CSV in which a label cannot run as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

from credibly.text.layout import printable

_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def csv_bytes(header: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    """Rows as UTF-8 CSV at full precision, with an apostrophe before text that starts a formula.

    Examples
    --------
    >>> csv_bytes(["group", "median"], [{"group": "=A1", "median": -0.1}]).split()
    [b'group,median', b"'=A1,-0.1"]
    """
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_inert, header))
    writer.writerows([_inert(row.get(key)) for key in header] for row in rows)
    text = stream.getvalue()
    # Without a byte-order mark, Excel shows µg as Âµg.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    starts_formula = text.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{text}" if starts_formula and not _NEGATIVE_NUMBER.fullmatch(text) else text
