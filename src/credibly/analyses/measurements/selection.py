"""Which columns of a table hold the measurements, and which the groups."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath

import numpy as np

from credibly.errors import DataError
from credibly.tables import Labels, Numbers, Table
from credibly.tables.names import listing, loosely_matching

_GROUP_NAMES = (
    *("group", "treatment", "condition", "batch", "lot", "arm", "line"),
    *("instrument", "machine", "operator", "method", "site", "lab"),
)
_ROW_NAMES = (
    *("id", "no", "index", "row", "run", "rep", "replicate", "obs"),
    *("sample", "specimen", "subject", "patient", "animal", "pair"),
)
# A column of whole numbers, each repeated at least this often on average, may be group codes.
_REPEATS = 3


@dataclass(frozen=True)
class Selection:
    """The groups' values, with how they were found.

    Attributes
    ----------
    groups : dict of str to Numbers
    columns : dict of str to str
        The header used for each role.
    pieces : dict of str to Table
        Each group's other columns, if the groups are in different rows. They may name the pairs.
    """

    groups: dict[str, Numbers]
    columns: dict[str, str] = field(default_factory=dict)
    pieces: dict[str, Table] = field(default_factory=dict)


def value_column(table: Table, column: str | None, besides: str | None = None) -> str:
    """The header that was asked for, or else the only one that holds measurements."""
    if column is not None:
        return table.find(column, "--column")
    candidates = _measurements(table, besides)
    if len(candidates) == 1:
        return candidates[0]
    if candidates:
        raise DataError(
            f"{_title(table)} has more than one column of numbers: {listing(candidates)}. "
            "Choose one with --column."
        )
    raise DataError(
        f"{_title(table)} has no column of measurements among {listing(table.names)}. Its cells "
        "must be plain numbers, with any unit in the header. Name it with --column to be told "
        "which cell is not."
    )


def grouping_columns(table: Table, besides: Sequence[str]) -> list[str]:
    """The columns that put the rows in groups: those named like one, or else those of text."""
    others = [name for name in table.names if name not in besides]
    text = [name for name in others if name not in table.numeric_names()]
    usual = [name for name in loosely_matching(_GROUP_NAMES, others) if _repeats(table, name)]
    return usual or [name for name in text if _repeats(table, name)]


def from_table(table: Table, columns: Sequence[str], group: str | None) -> Selection:
    """Groups from a group column, or from columns side by side."""
    named = [table.find(column, "--column") for column in columns]
    if len(named) > 1:
        if group is not None:
            raise DataError("Give --group with one column of values, or else several columns.")
        return _side_by_side(table, named)
    found = grouping_columns(table, named) if group is None else [table.find(group, "--group")]
    if len(found) > 1:
        raise DataError(
            f"{_title(table)} has more than one column that could hold the groups: "
            f"{listing(found)}. Choose one with --group."
        )
    if found:
        return _stacked(table, value_column(table, next(iter(named), None), found[0]), found[0])
    candidates = _measurements(table, None)
    if named or len(candidates) < 2 or len({_codes(table, name) for name in candidates}) > 1:
        raise DataError(
            f"Cannot tell which groups to compare in {_title(table)}, whose columns are "
            f"{listing(table.names)}. Name the column of labels with --group, or two columns of "
            "values with --columns, or give a second file."
        )
    return _side_by_side(table, candidates)


def from_tables(tables: Sequence[Table], columns: Sequence[str]) -> Selection:
    """One group from each table, named after its file."""
    if len(columns) not in (0, 1, len(tables)):
        raise DataError("Name one column for all the files, or one for each.")
    asked = list(columns) if len(columns) > 1 else [next(iter(columns), None)] * len(tables)
    labels = distinct_labels([PurePath(t.source.name).stem if t.source else "" for t in tables])
    selection = Selection({})
    for label, table, column in zip(labels, tables, asked, strict=True):
        header = value_column(table, column)
        selection.groups[label] = table.numbers(header)
        selection.columns[label] = header
        selection.pieces[label] = table.drop(header)
    return selection


def from_labels(values: Numbers, labels: Labels) -> dict[str, Numbers]:
    """The values under each label."""
    if len(values) != len(labels):
        raise DataError(
            f"There are {len(values):,} values but {len(labels):,} labels. Give each value one."
        )
    order = np.argsort(labels.codes, kind="stable")
    pieces = np.split(order, np.cumsum(np.bincount(labels.codes))[:-1])
    return {label: values.take(rows) for label, rows in zip(labels.levels, pieces, strict=False)}


def distinct_labels(names: Sequence[str]) -> list[str]:
    """The names if they tell the groups apart, otherwise a, b, c and so on."""
    if all(names) and len(set(names)) == len(names):
        return list(names)
    return [letter(index) for index in range(len(names))]


def letter(index: int) -> str:
    return chr(ord("a") + index) if index < 26 else f"group {index + 1}"


def paired_up(selection: Selection) -> tuple[dict[str, Numbers], str | None]:
    """The groups aligned by the column that names each pair, if there is one, and its header."""
    pieces = list(selection.pieces.values())
    shared = [name for name in (pieces[0].names if pieces else ()) if _names_pairs(pieces, name)]
    shared = loosely_matching(_ROW_NAMES, shared) or shared
    if not shared:
        return selection.groups, None
    keys = [piece.labels(shared[0]).levels for piece in pieces]
    every = dict.fromkeys(key for levels in keys for key in levels)
    aligned = {}
    for (label, column), levels in zip(selection.groups.items(), keys, strict=True):
        place = {key: index for index, key in enumerate(levels)}
        rows = np.array([place.get(key, -1) for key in every])
        taken = column.take(rows)
        aligned[label] = replace(taken, values=np.where(rows < 0, np.nan, taken.values))
    return aligned, shared[0]


def _stacked(table: Table, column: str, group: str) -> Selection:
    if column == group:
        raise DataError(f"{column!r} cannot hold both the values and the groups. Name two columns.")
    groups = from_labels(table.numbers(column), table.labels(group))
    return Selection(groups, {"values": column, "groups": group}, table.drop(column).split(group))


def _side_by_side(table: Table, headers: Sequence[str]) -> Selection:
    if len(set(headers)) < len(headers):
        raise DataError(f"A column is named twice among {listing(headers)}. Name each once.")
    columns = [table.numbers(header) for header in headers]
    names = [column.name for column in columns]
    labels = names if len(set(names)) == len(names) else headers
    return Selection(
        dict(zip(labels, columns, strict=True)), dict(zip(labels, headers, strict=True))
    )


def _measurements(table: Table, besides: str | None) -> list[str]:
    """The columns of numbers, less those that only number the rows or the groups."""
    numeric = [name for name in table.numeric_names() if name != besides]
    named = loosely_matching([*_ROW_NAMES, *_GROUP_NAMES], numeric)
    kept = [name for name in numeric if not _numbering(table, name, name in named)]
    return kept or numeric


def _numbering(table: Table, name: str, named_so: bool) -> bool:
    with suppress(DataError):
        values = table.numbers(name).values
        if named_so:
            return bool((values == values.round()).all())
        return len(values) > _REPEATS and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
    return False


def _codes(table: Table, name: str) -> bool:
    values = table.numbers(name).values
    return bool((values == values.round()).all()) and len(np.unique(values)) * _REPEATS <= len(
        table
    )


def _repeats(table: Table, name: str) -> bool:
    """Whether a column has several labels, each on two rows or more on average."""
    with suppress(DataError):
        return 1 < len(table.labels(name).levels) <= len(table) / 2
    # A group column with an empty cell is still the group column, and its error names the row.
    return bool(loosely_matching(_GROUP_NAMES, [name]))


def _names_pairs(pieces: Sequence[Table], name: str) -> bool:
    """Whether a column's labels occur once in a group, and mostly in every group."""
    with suppress(DataError):
        keys = [set(piece.labels(name).levels) for piece in pieces]
        once = all(len(own) == len(piece) for own, piece in zip(keys, pieces, strict=True))
        return once and 2 * len(set.intersection(*keys)) > min(map(len, keys))
    return False


def _title(table: Table) -> str:
    return table.source.name if table.source else "The table"
