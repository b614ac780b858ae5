import hashlib
import io
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from credibly.errors import DataError
from credibly.tables import limits, read_table

PLAIN = "batch,conc\nA,1.5\nA,-2\nB,1234.25\n"
SAVED_AS = {
    "plain": PLAIN,
    "windows": PLAIN.replace("\n", "\r\n"),
    "old mac": PLAIN.replace("\n", "\r"),
    "bom": PLAIN.encode("utf-8-sig"),
    "utf-16": PLAIN.replace(",", "\t").encode("utf-16"),
    "no last newline": PLAIN.strip(),
    "bars": PLAIN.replace(",", "|"),
    "spaces": PLAIN.replace(",", "   "),
    "spaces, numpy header": "# " + PLAIN.replace(",", " "),
    "spaces, title and note": "Run 3 of the assay\n\n" + PLAIN.replace(",", " ") + "Done on day 3",
    "spaces, decimal commas": PLAIN.replace(",", " ").replace(".", ","),
    "space after comma": PLAIN.replace(",", ", "),
    "trailing comma": PLAIN.replace("\n", ",\n"),
    "semicolons": "batch;conc\nA;1,5\nA;-2\nB;1.234,25\n",
    "quoted commas": 'batch,conc\nA,"1,5"\nA,-2\nB,"1 234,25"\n',
    "thousands": PLAIN.replace("1234.25", '"1,234.25"'),
    "swiss": PLAIN.replace("1234", "1'234"),
    "minus": PLAIN.replace("-", "\N{MINUS SIGN}"),
    "sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "title": "Lead in water, March\n" + PLAIN,
    "year as title": "2024\n" + PLAIN,
    "padded title": "Lead;\n;\n" + PLAIN.replace(",", ";"),
    "settings": "Operator,AB\nTemperature,25\n\n" + PLAIN,
    "comments": "# Run 5, 2020\n# T=20\n" + PLAIN,
    "comment last": "# Lead\n# Run 5, 2020\n" + PLAIN,
    "from B3": ",,\n,,\n" + "".join(f",{line}\n" for line in PLAIN.split()),
    "empty column": PLAIN.replace(",", ",,"),
    "empty rows": PLAIN.replace("\nB", "\n,\n \nB") + ",\n\n",
    "units": PLAIN.replace("conc\n", "conc\n,mg/L\n"),
    "no units": PLAIN.replace("conc\n", "conc\n,-\n"),
    "footnotes": PLAIN + "\nSee the log, page two\n* below the range,\n",
    "code fence": f"```csv\n{PLAIN}```\n",
    "summaries": PLAIN + "Mean,411.25\nSD,712.7\nn,3\n",
    "total after gap": PLAIN + "\nTotal:,1233.75\n",
    "unlabelled total": PLAIN + ",1233.75\n",
    "subtotal": PLAIN.replace("\nB", "\nA mean,-0.25\nB"),
}


@pytest.mark.parametrize("kind", SAVED_AS)
def test_every_way_of_saving_gives_the_same_table(read, kind):
    table = read(SAVED_AS[kind])
    assert len(table.names) == 2
    assert table["batch"].tolist() == ["A", "A", "B"]
    assert table["conc"].tolist() == [1.5, -2, 1234.25]


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1.5\n2\n", [1.5, 2]),
        ("7", [7]),
        ("1,5\n2,25\n3\n", [1.5, 2.25, 3]),
        ("y\n1,5\n2,25\n", [1.5, 2.25]),
        ("Conc, mg/L\n1,5\n2,25\n", [1.5, 2.25]),
        ("Body weight\n1 200\n980\n", [1200, 980]),
        ("y\n1,234.5\n2,000\n", [1234.5, 2000]),
        ("y\n1.234\n2.345\n", [1.234, 2.345]),
        ("y\n0,125\n1,250\n0,5\n", [0.125, 1.25, 0.5]),
        ("Run 3, March\n\ny\n1\n2\n", [1, 2]),
        ("y\nNA\n1\n\n2\n\n", [np.nan, 1, np.nan, 2]),
        ("NA\n1\n2\n", [np.nan, 1, 2]),
        ("y\nmg/L\n1\n2\n", [1, 2]),
        ("y\n1\n2\nMeasured by the night shift\n", [1, 2]),
        ("y\n1\n2\n4\n\n7\n", [1, 2, 4]),
        (",y\n,1\n,2\nMean,1.5\n", [1, 2]),
        ("y,\n1,\n2,\n1.5,mean\n0.7,sd\n", [1, 2]),
    ],
)
def test_single_column(read, text, values):
    table = read(text)
    (name,) = table.names
    assert_array_equal(table[name], values)


def test_everything_set_aside_is_named(read):
    table = read("Lead\ng,y\nA,1\n\nA,2\nMean,1.5\nNote: rerun\n")
    assert table.rows.tolist() == [3, 5]
    for part in ["row 1 ('Lead')", "row 4", "row 6 ('Mean 1.5')", "row 7 ('Note: rerun')"]:
        assert part in " ".join(table.notes)


@pytest.mark.parametrize("label", ["SD", "Total", "N", "NA", "None", "Mean"])
def test_a_group_with_an_unlucky_name_is_a_group(read, label):
    table = read(f"g,y\nA,1\nA,3\n{label},4\n{label},2\n")
    assert table.labels("g").levels == ("A", label)
    assert len(table) == 4


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("name,y\nAnn,1\nBo,3\nMax,3\n", 3),
        ("g,y\nA,NA\nA,1\nB,2\nB,\n", 4),
        ("g,y\nSite A,1\nSite A,2\nSite B,3\nSite B,\n", 4),
        ("g,y\nTotal,1\nFree,2\nTotal,5\nFree,3\nTotal,7\n", 5),
        ("g,y,,\nA,1,,\nA,3,Mean,2\n", 2),
    ],
)
def test_rows_of_data_are_kept(read, text, count):
    assert len(read(text)) == count


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("dose,n\n1,20\n2,200\n", ("dose", "n")),
        ("1,20,3\n2,20,5\n", ("column A", "column B", "column C")),
        ("Control,10,20\n1.5,2,3\n2.5,3,4\n", ("Control", "10", "20")),
        ("sample,1,2\na,1.5,2.5\nb,2.5,3.5\nc,1.1,2.1\n", ("sample", "1", "2")),
        (",y\n0,1.5\n1,2.5\n", ("column A", "y")),
        ("# Source: lab\nppm\n1\n2\n", ("ppm",)),
        ("y,y\n1,2\n", ("y #1", "y #2")),
        ("Design,Counts,\ndose,n,y\n1,5,2\n", ("dose", "n", "y")),
        ('"Conc\n(mg/L)",n\n1,2\n', ("Conc (mg/L)", "n")),
        ("Dose (mg/L) n\n1 20\n2 20\n", ("Dose (mg/L)", "n")),
        ("group,y\nBatch 1,5\nBatch 2,6\n", ("group", "y")),
        ("g,y,remark\nA,1,late; 3\nA,2,late; 4\n", ("g", "y", "remark")),
    ],
)
def test_headers(read, text, names):
    assert read(text).names == names


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize(("name", "unit"), [("Conc", "µg/L"), ("Température", "°C")])
def test_units_survive_the_encoding(read, encoding, name, unit):
    numbers = read(f"{name} ({unit})\n1\n2\n".encode(encoding)).numbers(name.upper())
    assert (numbers.name, numbers.unit) == (name, unit)


@pytest.mark.parametrize(
    ("header", "name", "unit"),
    [
        ("Dose \uff08mg/L\uff09", "Dose", "mg/L"),
        ("Mass\uff3bg\uff3d", "Mass", "g"),
        ("CHANGE (MG)", "CHANGE", "MG"),
        ("Mass (µg)".upper(), "MASS", "µg".upper()),
        ("Yield (NEW)", "Yield (NEW)", None),
    ],
)
def test_units_in_capitals_or_full_width_brackets(read, header, name, unit):
    numbers = read(f"{header}\n1\n2\n").numbers(header)
    assert (numbers.name, numbers.unit) == (name, unit)


@pytest.mark.parametrize("cell", ["1.5 mg", "-1.5mg", "<0.5 µg/L", "37 °C"])
def test_a_unit_in_a_cell_is_named_as_the_fault(read, cell):
    with pytest.raises(DataError, match=r"row 3, column 'y'.* put the unit in the header"):
        read(f"g,y\nA,1\nA,{cell}\nB,2\n").numbers("y")


def test_encoding_can_be_named(read):
    assert read("доза\n1\n".encode("cp1251"), encoding="cp1251").names == ("доза",)
    with pytest.raises(DataError, match="--encoding"):
        read(PLAIN, encoding="klingon")


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [("y\n1,234\n", 1234, 1.234), ("g;y\nA;1.234\n", 1.234, 1234), ("y\n1,234\n5\n", 1234, 1.234)],
)
def test_a_doubtful_mark_needs_the_flag(read, text, point, comma):
    with pytest.raises(DataError, match=r"assay.csv row 2, column 'y'.*--decimal"):
        read(text).numbers("y")
    assert read(text, decimal="point")["y"][0] == point
    assert read(text, decimal="comma")["y"][0] == comma


def test_another_column_settles_the_mark(read):
    assert read("x;y\n0,5;1,234\n")["y"].tolist() == [1.234]
    assert read("x\ty\n0.5\t1,234\n")["y"].tolist() == [1234]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g,y\nA,1\nA,oops\nA,3\n", "row 3, column 'y': 'oops'"),
        ("g,y\nA,ND\nA,1\nA,3\n", "row 2, column 'y': 'ND'"),
        ("g,y\nA,oops\nA,1\nB,3\nB,4\n", "row 2, column 'y': 'oops'"),
        ("g,y\nA,1\nA,3\nB,not measured\n", "row 4, column 'y'"),
        ("y\nabout 1.5\n1\n2\n", "row 2, column 'y'"),
        ("y\n1\n2\n4\nMean\n2.33\n", "row 5, column 'y': 'Mean'"),
        ("y\n1\n2\nND\n", "row 4, column 'y'"),
        ("y\n1\n2\n#DIV/0!\n", "row 4, column 'y'"),
        ("y\n1\ninf\n2\n", "row 3, column 'y'"),
        ("y\n1\n1e999\n2\n", "row 3, column 'y'"),
        ("y\n1.5\n2,5\n3.5\n", "row 3.*--decimal"),
        ("y\n101.234\n102.345\n1,5\n", "--decimal"),
        ("x;y\n0,5;1.234\n1,5;2.345\n", "--decimal"),
        ("x, y\n1,5\n2,5\n", "--decimal"),
        ("y\n10%\n0.3\n50%\n", "row 3.*% sign"),
        ("g,y\nA,1\nA,1,5\nA,2\n", "row 3 has a different number"),
        ("x y z\n1 2 3\n4 6\n7 8 9\n", "row 3 has a different number"),
        ('g,y\nA,1\n"A,2\nB,3\n', "row 3: a quote"),
        ('g,y\nA,1\n",2\n",3\n', "row 3: a quote"),
        ("", "empty"),
        ("\n ,\n", "empty"),
        ("g,y\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n\x00\x00\x00\x81", "neither a workbook nor text"),
    ],
)
def test_faults_are_named(read, text, message):
    with pytest.raises(DataError, match=message):
        read(text).numbers("y")


def test_odd_values_do_not_hide_a_column_of_numbers(read):
    assert read("x,y\n1,0.7\n2,(1.6)\n3,ND\n").numeric_names() == ("x", "y")


def test_limits_and_percentages(read):
    table = read("a,b\n<0.5,10%\n≥ 100,0\n2,12.5 %\n")
    assert table.numbers("a").values.tolist() == [0.5, 100, 2]
    assert table.numbers("a").censored.tolist() == [-1, 1, 0]
    assert (table.numbers("b").unit, table["b"].tolist()) == ("%", [10, 0, 12.5])


def test_standard_input_and_source(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"1\n2\n")))
    source = read_table("-").source
    assert (source.name, source.sha256) == ("standard input", hashlib.sha256(b"1\n2\n").hexdigest())


def test_files_that_cannot_be_read(tmp_path, read):
    for path in (tmp_path, tmp_path / "absent.csv"):
        with pytest.raises(DataError, match="Cannot read"):
            read_table(path)
    with (tmp_path / "huge.csv").open("wb") as stream:
        stream.truncate(limits.MOST_FILE_BYTES + 1)
    with pytest.raises(DataError, match="250 MB"):
        read_table(tmp_path / "huge.csv")
    with pytest.raises(DataError, match="limit"):
        read("1," * 1_000_000)
    with pytest.raises(DataError, match="limit"):
        read("a,b\n" + "1,2\n" * 3000 + "," * 10_000)


def test_a_small_file_imports_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_text(PLAIN)
    script = (
        "import sys; from credibly.tables import as_table; as_table(sys.argv[1])['conc'];"
        "as_table({'y': [1]}); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.csv"], text=True)
    assert not {"narwhals", "python_calamine", "scipy", "pandas", "numpy.ma"} & set(loaded.split())


@given(
    st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=20),
    st.sampled_from([(",", "point"), ("\t", "point"), (" ", "point"), (";", "comma")]),
)
def test_numbers_come_back_exactly(read, values, style):
    separator, decimal = style
    cells = [repr(value).replace(".", "," if decimal == "comma" else ".") for value in values]
    text = f"g{separator}y\n" + "".join(f"A{separator}{cell}\n" for cell in cells)
    assert read(text, decimal=decimal)["y"].tolist() == values


PIECES = [*'10,;.\t "<%-#', "\n", "\n", "\n", "a", "NA", "Mean", "SD", "mg", "Note:", "sep="]


@pytest.mark.parametrize("seed", range(4))
def test_any_text_gives_a_table_or_a_data_error(read, seed):
    rng = np.random.default_rng(seed)
    for _ in range(100):
        try:
            table = read("".join(rng.choice(PIECES, rng.integers(1, 30))))
            columns = [table[name] for name in table.names]
        except DataError:
            continue
        assert {len(column) for column in columns} == {len(table)}


def test_public_data_sets_match_pandas(shared_data):
    import pandas as pd

    for path in sorted(shared_data.glob("*/*.csv")):
        table, frame = read_table(path), pd.read_csv(path)
        assert (table.names, table.notes) == (tuple(frame.columns), ())
        for name in table.names:
            assert table[name].tolist() == frame[name].tolist()


def test_rows_labelled_with_a_hash_are_data(read):
    assert read("# 1,4.5\n# 2,5.5\n# 3,7\n")["column B"].tolist() == [4.5, 5.5, 7]


def test_workings_beside_a_column_leave_its_header(read):
    table = read("Mass (g),,,\n1.5,,Mean,2\n2,,SD,0.5\n2.5,,,\n")
    assert (table.numbers("mass").unit, table["mass"].tolist()) == ("g", [1.5, 2, 2.5])


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("93 112 122 135\n", [93, 112, 122, 135]),
        ("93,112,122,135", [93, 112, 122, 135]),
        ("9.3, -11.2, NA, 13.5\r\n", [9.3, -11.2, np.nan, 13.5]),
        ("1,5 200,5 300,5", [1.5, 200.5, 300.5]),
        ("1,5; 2,5; 3", [1.5, 2.5, 3]),
        ("1\t2\t3", [1, 2, 3]),
    ],
)
def test_one_line_of_numbers_is_a_column(read, line, values):
    table = read(line)
    assert_array_equal(table["column A"], values)
    assert f"a column of {len(values)} values" in table.notes[0]


def test_a_stray_comma_in_a_list_is_no_decimal_mark(read):
    table = read("1, 2,3, 4")
    assert [table[name].tolist() for name in table.names] == [[1], [2], [3], [4]]


def test_closed_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(DataError, match="no standard input"):
        read_table("-")


@pytest.mark.parametrize("gap", ["", ","])
def test_workings_beside_the_data_take_no_rows_away(read, gap):
    text = f"id,y,,{gap}\na,1\nb,3\nc,2,{gap}Mean,2\nd,2,{gap}SD,0.7\ne,2\n"
    assert read(text)["y"].tolist() == [1, 3, 2, 2, 2]
