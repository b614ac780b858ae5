import io
import zipfile

import openpyxl
import pytest
import xlwt

from credibly.errors import DataError
from credibly.tables import archive

ROWS = [["Assay"], [], [None, "Tank", "Conc (mg/L)"], [None, 1.0, 1.234], [None, 2, "<0.5"]]


def saved(book):
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


def xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return saved(book)


def xls(**sheets):
    book = xlwt.Workbook()
    for title, rows in sheets.items():
        sheet = book.add_sheet(title)
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                sheet.write(i, j, cell)
    return saved(book)


def ods_cell(value, repeat=1):
    start = f'<table:table-cell table:number-columns-repeated="{repeat}"'
    if value is None:
        return f"{start}/>"
    if isinstance(value, str):
        text = f"<text:p>{value.replace('<', '&lt;')}</text:p>"
        return f'{start} office:value-type="string">{text}</table:table-cell>'
    return f'{start} office:value-type="float" office:value="{value}"/>'


def ods_row(cells, repeat=1):
    return f'<table:table-row table:number-rows-repeated="{repeat}">{cells}</table:table-row>'


def ods_from_xml(**sheets):
    tables = "".join(f'<table:table table:name="{k}">{v}</table:table>' for k, v in sheets.items())
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{prefix}:1.0"'
        for prefix in ("office", "table", "text")
    )
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>{tables}"
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return stream.getvalue()


def ods(**sheets):
    # LibreOffice pads a formatted sheet with empty cells to its full size.
    padding = ods_row(ods_cell(None, 16_384), 1_048_000)
    return ods_from_xml(
        **{
            title: "".join(ods_row("".join(map(ods_cell, row or [None]))) for row in rows) + padding
            for title, rows in sheets.items()
        }
    )


@pytest.mark.parametrize("save", [xlsx, xls, ods])
def test_the_sheet_with_the_data_is_found(read, save):
    table = read(save(About=[["Version", 2]], Data=ROWS, Blank=[]))
    conc = table.numbers("conc")
    assert (conc.values.tolist(), conc.censored.tolist()) == ([1.234, 0.5], [0, -1])
    assert (conc.unit, conc.rows.tolist()) == ("mg/L", [4, 5])
    assert table.labels("tank").levels == ("1", "2")
    assert table.source.sheet == "Data"
    assert "'About'" in table.notes[0]


@pytest.mark.parametrize("save", [xlsx, xls, ods])
def test_two_sheets_of_data_need_the_flag(read, save):
    book = save(May=ROWS, June=[["y"], [1], [2]])
    with pytest.raises(DataError, match=r"'May', 'June'.*--sheet"):
        read(book)
    assert read(book, sheet="JUNE").names == read(book, sheet="2").names == ("y",)
    with pytest.raises(DataError, match="no sheet 'July'"):
        read(book, sheet="July")


def test_an_error_cell_is_not_a_gap(read):
    with pytest.raises(DataError, match="row 3, column 'y': '#DIV/0!'"):
        read(xlsx(Data=[["y"], [1], ["#DIV/0!"], [2]])).numbers("y")


def test_a_far_cell_is_refused_but_a_far_format_is_not(read):
    book = openpyxl.Workbook()
    book.active["A1"] = 1
    book.active["XFD1048576"].number_format = "0.00"
    assert len(read(saved(book))) == 1
    book.active["XFD1048576"] = 2
    with pytest.raises(DataError, match="row 1,048,576 and column 16,384"):
        read(saved(book))


def test_repeated_rows_are_read_up_to_the_limit(read):
    assert read(ods_from_xml(Data=ods_row(ods_cell(7), 3)))["column A"].tolist() == [7, 7, 7]
    with pytest.raises(DataError, match="limit"):
        read(ods_from_xml(Data=ods_row(ods_cell(7, 1000), 1_000_000)))


def test_unpacked_size_is_limited(read, monkeypatch):
    monkeypatch.setattr(archive, "MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(DataError, match="unpacks to"):
        read(xlsx(Data=ROWS))


@pytest.mark.parametrize("save", [xlsx, xls, ods])
def test_damaged_and_empty_workbooks(read, save):
    with pytest.raises(DataError, match="damaged"):
        read(save(Data=ROWS)[:700])
    with pytest.raises(DataError, match="empty"):
        read(save(Data=[]))


def test_a_merged_label_spans_its_rows_and_a_merged_number_counts_once(read):
    book = openpyxl.Workbook()
    rows = [["Batch", "Mass", "Blank"], [None, "g"], ["A", 1.5, 0.2], [None, "<1"], ["B", 3, 0.1]]
    for row in [*rows, [None, 4]]:
        book.active.append(row)
    for cells in ("A1:A2", "A3:A4", "A5:A9", "C3:C4"):
        book.active.merge_cells(cells)
    table = read(saved(book))
    assert table["batch"].tolist() == ["A", "A", "B", "B"]
    assert table.numbers("mass").unit == "g"
    assert table.numbers("blank").values[:2] == pytest.approx([0.2, float("nan")], nan_ok=True)
