"""Measure a zipped workbook before it is loaded.

The reader allocates the whole rectangle round a sheet's cells, so a tiny file with one far cell
would exhaust memory. Streaming through the XML first costs next to none.
"""

import io
import re
import zipfile
from xml.parsers import expat

from credibly.errors import DataError
from credibly.tables.limits import MOST_UNPACKED_BYTES, check_extent

_ADDRESS = re.compile(r"([A-Za-z]+)([0-9]+)")


def check_archive(data: bytes, name: str) -> None:
    """Refuse an xlsx or ods file that is past the limits once unpacked."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MOST_UNPACKED_BYTES:
            raise DataError(
                f"{name} unpacks to {size / 1e6:,.0f} MB; the limit is "
                f"{MOST_UNPACKED_BYTES / 1e6:,.0f} MB. Save the sheet with the data as CSV."
            )
        if "xl/workbook.bin" in archive.namelist():
            raise DataError(f"{name} is a binary workbook (xlsb). Save it as xlsx or CSV.")
        for member in archive.infolist():
            if member.filename == "content.xml" or re.search(r"sheet[^/]*\.xml$", member.filename):
                parser = expat.ParserCreate()
                extent = _OdsExtent if member.filename == "content.xml" else _XlsxExtent
                parser.StartElementHandler = extent(name).start
                with archive.open(member) as stream:
                    parser.ParseFile(stream)


class _Extent:
    """The last row and column that hold a value. Cells with only a format do not count."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._row = self._column = self._height = self._width = 0

    def _mark_value(self) -> None:
        if self._row > self._height or self._column > self._width:
            self._height, self._width = max(self._height, self._row), max(self._width, self._column)
            check_extent(self._name, self._height, self._width)


class _XlsxExtent(_Extent):
    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "c":
            self._column += 1
            if address := _ADDRESS.fullmatch(attributes.get("r", "")):
                self._row, self._column = int(address[2]), 0
                for letter in address[1].upper():
                    self._column = 26 * self._column + ord(letter) - ord("A") + 1
        elif tag in ("v", "is"):
            self._mark_value()


class _OdsExtent(_Extent):
    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self._row = self._height = self._width = 0
        elif tag == "table:table-row":
            self._row += int(attributes.get("table:number-rows-repeated", 1))
            self._column = 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self._column += int(attributes.get("table:number-columns-repeated", 1))
            if any(key.startswith("office:") or key == "table:formula" for key in attributes):
                self._mark_value()
