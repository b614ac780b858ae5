"""Files long enough for NumPy's parser, which must read what `csv` would."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from credibly.errors import DataError
from credibly.tables import delimited

COUNT = 1500
VALUES = np.random.default_rng(0).normal(100, 5, COUNT).round(4)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 1000)


def lines(separator=","):
    rows = [("g", "id", "y"), *((f"g{i % 3}", i % 7, y) for i, y in enumerate(VALUES))]
    return [separator.join(map(str, row)) for row in rows]


@pytest.mark.parametrize("separator", [",", "\t", ";", " "])
def test_only_the_ends_of_a_long_file_are_parsed_in_python(read, monkeypatch, separator):
    blocks, parse = [], delimited._Reader._parse_in_python
    monkeypatch.setattr(
        delimited._Reader, "_parse_in_python", lambda *args: blocks.append(1) or parse(*args)
    )
    table = read("\n".join(["Title", "", *lines(separator), "", "Note: the end"]))
    assert len(blocks) <= 3
    assert_array_equal(table["y"], VALUES)
    assert_array_equal(table.rows, np.arange(COUNT) + 4)
    assert table.labels("id").levels == tuple("0123456")


@pytest.mark.parametrize(
    "line",
    [
        *("g1,1,", "g1,1,NA", "g1,1,nan", "g1,1,<5", "g1,1,inf", "g1,1,1_0", "g1,1,0x10", "g1,1"),
        *("", "g1,1,2,3", "g1,007,2", "g1,1.5,2", "g1,9007199254740993,2", " g1 , 1 , 2 "),
        *('"g,1",1,2', '"g\n1",1,"2"', 'g1,1,"1,234.5"', '5" pipe,1,2', "é,1,2", '"g1,1,2'),
    ],
)
def test_an_odd_line_reads_the_same_on_both_paths(read, monkeypatch, line):
    text = "\n".join([*lines()[:900], line, *lines()[900:]])

    def outcome():
        try:
            table = read(text)
            y = table.numbers("y")
            labels = [table.labels(name) for name in ("g", "id")]
        except DataError as error:
            return str(error)
        return [y.values, y.censored, y.rows, [(each.levels, each.codes) for each in labels]]

    fast = outcome()
    monkeypatch.setattr(delimited._Reader, "_parse_in_c", lambda *_: None)
    np.testing.assert_equal(fast, outcome())


def test_one_long_column_with_a_gap(read):
    cells = list(map(str, VALUES))
    cells[1000] = ""
    assert_array_equal(
        read("\n".join(cells))["column A"], np.where(np.arange(COUNT) == 1000, np.nan, VALUES)
    )


def test_decimal_labels_make_one_group_each(read):
    assert len(read("dose,y\n" + "0.50,1\n1.00,2\n" * 500).labels("dose").levels) == 2
    assert read("plot,y\n" + "1.1,1\n1.10,2\n" * 500).labels("plot").levels == ("1.1", "1.10")


def test_late_thousands_point_is_not_read_as_a_decimal_point(read):
    assert read("x;n\n" + "0,5;20\n" * 500 + "0,5;1.200\n")["n"][-1] == 1200
