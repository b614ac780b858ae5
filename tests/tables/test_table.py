import pickle

import numpy as np
import pytest

from credibly.errors import DataError
from credibly.tables import as_table
from credibly.tables.names import split_unit


@pytest.mark.parametrize(
    ("header", "parts"),
    [
        ("Conc (µg/L)", ("Conc", "µg/L")),
        ("w[kg]", ("w", "kg")),
        ("Dose, mg/kg", ("Dose", "mg/kg")),
        ("Mortality %", ("Mortality", "%")),
        ("% dead", ("% dead", "%")),
        ("Weight (before)", ("Weight (before)", None)),
        ("log(dose)", ("log(dose)", None)),
    ],
)
def test_units_in_headers(header, parts):
    assert split_unit(header) == parts


def test_find_and_recognise():
    table = as_table({"Conc (µg/L)": [1], "No. dead": [2], "Total": [3], "N": [3]})
    assert {table.find(name, "--dose") for name in ("CONC", "conc (µg/l)")} == {"Conc (µg/L)"}
    assert table.recognise(["dead", "no_dead"], "--responded") == "No. dead"
    assert table.recognise(["group"], "--group") is None
    with pytest.raises(DataError, match=r"--dose.*'Conc \(µg/L\)', 'No. dead'"):
        table.find("dose", "--dose")
    with pytest.raises(DataError, match=r"'Total', 'N'.*--n"):
        table.recognise(["n", "total"], "--n")


def test_a_repeated_header_is_a_doubt(read):
    table = read("y,y\n1,2\n")
    with pytest.raises(DataError, match="more than one"):
        table.find("y", "--column")
    assert table["y #2"].tolist() == [2]


def test_a_bad_cell_fails_only_its_piece(read):
    table = read("g;y\nb;0,5\na;oops\nc;1,234\nb;2\n")
    pieces = pickle.loads(pickle.dumps(table.split("g")))
    assert list(pieces) == ["b", "a", "c"]
    assert pieces["b"].numbers("y").where(1) == "assay.csv row 5"
    assert pieces["c"]["y"].tolist() == [1.234]
    assert pieces["a"].numeric_names() == ("y",)
    assert pieces["a"].drop("g").names == ("y",)
    with pytest.raises(DataError, match=r"assay.csv row 3, column 'y': 'oops'"):
        pieces["a"].numbers("y")


def test_a_piece_pickles_without_the_rest():
    table = as_table({"g": [f"compound {i // 5}" for i in range(10_000)], "y": np.arange(1e4)})
    sent = pickle.dumps(table.split("g")["compound 77"])
    assert len(sent) < 2000
    assert pickle.loads(sent).labels("g").levels == ("compound 77",)


def test_a_row_without_a_label_is_an_error(read):
    with pytest.raises(DataError, match=r"row 3, column 'g'.*no group"):
        read("g,y\nA,1\n,2\nB,5\n").split("g")


def test_a_plain_array_never_hides_a_limit():
    with pytest.raises(DataError, match=r"row 2.*limit"):
        as_table({"y": [1, "<0.5"]})["y"]


def test_taking_rows():
    table = as_table({"g": ["a", "b", "c"], "y": [1, 2, 3]})
    mask = np.array([False, True, True])
    assert table.take(mask).rows.tolist() == table.numbers("y").take(mask).rows.tolist() == [2, 3]
    assert table.labels("g").take(mask).levels == ("b", "c")
    assert table.take(np.zeros(3, bool)).split("g") == {}
