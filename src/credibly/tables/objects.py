"""Lists, arrays and data frames into tables and columns."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from credibly._types import Ints
from credibly.errors import DataError
from credibly.tables.cells import cells_of
from credibly.tables.columns import Column, Labels, Numbers, interpret
from credibly.tables.decimals import decimal_marks
from credibly.tables.names import distinct
from credibly.tables.reading import read_table
from credibly.tables.table import Table


def is_table(data: Any) -> bool:
    """Whether this is for `as_table`, rather than one column."""
    return isinstance(data, Table | str | os.PathLike | Mapping) or "columns" in dir(type(data))


def as_table(data: Any) -> Table:
    """Make a table from whatever holds the user's columns.

    Parameters
    ----------
    data : Table, path, dict of columns, or a pandas, Polars or Arrow frame
        A pandas index is not read: call ``reset_index()`` to make it a column.

    Examples
    --------
    >>> as_table({"dose": [1, 2, 4], "dead": [0, 3, 5]})
    <Table of 3 rows: 'dose', 'dead'>
    """
    if isinstance(data, Table):
        return data
    if isinstance(data, str | os.PathLike):
        return read_table(data)
    named = data if isinstance(data, Mapping) else _frame_columns(data)
    headers = distinct([str(name) for name in named])
    columns = list(map(_column, named.values(), headers))
    lengths = {column.header: len(column.values) for column in columns}
    if len(set(lengths.values())) != 1:
        raise DataError(f"A table needs columns of one length, but the lengths are {lengths}.")
    return Table(columns, _rows(columns[0]))


def as_numbers(values: Any, name: str = "values", zeros: Collection[str] = ()) -> Numbers:
    """Check one column of numbers.

    Parameters
    ----------
    values : Numbers, list, array, or a pandas, Polars or Arrow column
        None, NaN and masked entries are missing. Text is read as it is in a file.
    name : str
        What to call the column, unless it has a name of its own.
    zeros : collection of str
        Lower-case words that stand for 0.

    Raises
    ------
    DataError
        If a value is infinite or not a number, or the input is not one-dimensional.

    Examples
    --------
    >>> as_numbers([1, "2.5", None]).values.tolist()
    [1.0, 2.5, nan]
    """
    if isinstance(values, Numbers):
        return values
    column = _column(values, _own_name(values) or name)
    return column.with_zeros(zeros).numbers(_rows(column), None)


def as_labels(values: Any, name: str = "group") -> Labels:
    """Check one column of group labels.

    Parameters
    ----------
    values : Labels, list, array, or a pandas, Polars or Arrow column
        The texts ``"NA"`` and ``"None"`` are labels. None and NaN are errors.
    name : str
        What to call the column, unless it has a name of its own.

    Examples
    --------
    >>> as_labels(["b", "a", "b"]).levels
    ('b', 'a')
    """
    if isinstance(values, Labels):
        return values
    column = _column(values, _own_name(values) or name)
    return column.labels(_rows(column), None)


def _own_name(values: Any) -> str | None:
    name = getattr(values, "name", None)
    return name if isinstance(name, str) else None


def _rows(column: Column) -> Ints:
    return np.arange(1, len(column.values) + 1, dtype=np.int64)


def _column(values: Any, name: str) -> Column:
    cells = cells_of(_entries(values, name))
    return interpret(name, cells, decimal_marks([cells])[0])


def _entries(values: Any, name: str) -> Sequence[object] | NDArray[Any]:
    """The values as a flat list or array, with None or NaN for those that are missing."""
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        raise DataError(f"{name} must be a list, array or column, not {type(values).__name__}.")
    if len(shape := getattr(values, "shape", (0,))) != 1:
        raise DataError(f"{name} must be one column, but its shape is {shape}. Pick a column.")
    if isinstance(values, np.ndarray) and hasattr(values, "mask"):
        return list(values.tolist())
    if isinstance(values, np.ndarray) and values.dtype != object:
        return values
    if not isinstance(values, Sequence | np.ndarray):
        values = _series_entries(values)
        if isinstance(values, np.ndarray):
            return values
    entries = list(values)
    if any(isinstance(entry, list | tuple | np.ndarray) and np.ndim(entry) for entry in entries):
        raise DataError(f"{name} must be one column, but it holds lists. Pick a column.")
    return entries


def _series_entries(values: Any) -> Any:
    import narwhals as nw

    if hasattr(values, "to_pylist"):  # Narwhals takes Arrow's chunked arrays but not plain ones
        return values.to_pylist()
    series = nw.from_native(values, series_only=True, pass_through=True)
    if not isinstance(series, nw.Series):
        return values
    missing = series.is_null().to_numpy()
    if series.dtype.is_numeric() and not missing.any():
        return series.to_numpy()
    return [None if gap else entry for entry, gap in zip(series.to_list(), missing, strict=True)]


def _frame_columns(data: Any) -> dict[Any, Any]:
    import narwhals as nw

    try:
        frame = nw.from_native(data, eager_only=True)
    except TypeError:
        raise DataError(
            f"Cannot make a table from {type(data).__name__}. Give a path, a dict of columns, "
            "or a pandas, Polars or Arrow frame (call collect() on a lazy one)."
        ) from None
    except nw.exceptions.DuplicateError:
        raise DataError("Two of the frame's columns have the same name. Rename one.") from None
    return {series.name: series.to_native() for series in frame.iter_columns()}
