from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from credibly.errors import DataError
from credibly.tables import as_labels, as_numbers, as_table


@pytest.mark.parametrize(
    "values",
    [
        [1, None, 3],
        ("1", "NA", Decimal(3)),
        [1, pd.NA, 3],
        np.array([1, np.nan, 3], np.float32),
        np.array([1, None, "3"], object),
        np.ma.masked_array([1, 2, 3], [False, True, False]),
        pd.Series([1, None, 3], index=[5, 3, 1]),
        pd.Series([1, None, 3], dtype="Int64"),
        pd.Series(["1", None, 3]),
        pl.Series([1, None, 3]),
        pa.array([1, None, 3]),
        pa.chunked_array([[1], [None, 3]]),
    ],
    ids=lambda values: type(values).__name__,
)
def test_numbers_from_any_column(values):
    numbers = as_numbers(values, "y")
    assert_array_equal(numbers.values, [1, np.nan, 3])
    assert (numbers.name, numbers.where(2)) == ("y", "row 3")
    assert as_numbers(numbers, "other") is numbers


@pytest.mark.parametrize(
    "values",
    [
        *([1, np.inf], np.array([-np.inf]), np.ones((2, 2)), [[1, 2], [3, 4]], [1, "x"], [1j]),
        *("123", 5, None, {1: 2}, pd.DataFrame({"y": [1]}), np.array(["2024-01-01"], "M8[D]")),
    ],
)
def test_what_is_not_a_column_of_numbers(values):
    with pytest.raises(DataError):
        as_numbers(values, "y")


def test_other_iterables():
    assert as_numbers(x for x in range(3)).values.tolist() == [0, 1, 2]
    assert as_numbers([True, False]).values.tolist() == [1, 0]
    assert len(as_numbers([])) == 0


def test_labels():
    assert as_labels([2.0, "None", 2, "2", 0.5]).levels == ("2", "None", "0.5")
    assert as_labels(pd.Series(["b", "a"], dtype="category")).levels == ("b", "a")
    assert len(as_labels(np.array([2**60, 2**60 + 1])).levels) == 2
    assert as_labels(["1.10", "1.1"]).levels == ("1.10", "1.1")
    with pytest.raises(DataError, match="row 2"):
        as_labels(["a", None])


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_tables_from_frames(make):
    table = as_table(make({"g": ["NA", "b"], "y (mg)": [1.5, None]}))
    assert (table.source, table.numeric_names()) == (None, ("y (mg)",))
    assert table.labels("g").levels == ("NA", "b")
    assert_array_equal(table["y"], [1.5, np.nan])
    assert as_table(table) is table


@pytest.mark.parametrize("data", [{}, {"a": [1], "b": [1, 2]}, [1, 2], pl.LazyFrame({"a": [1]})])
def test_what_is_not_a_table(data):
    with pytest.raises(DataError):
        as_table(data)
