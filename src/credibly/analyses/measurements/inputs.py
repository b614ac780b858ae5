"""The many ways of giving `compare` its groups, brought to one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from credibly.analyses.measurements import selection
from credibly.analyses.measurements.selection import Selection
from credibly.errors import DataError
from credibly.tables import Numbers, as_labels, as_numbers, as_table, is_table
from credibly.tables.names import listing

# Several seconds' work, and far more rows than anyone reads. Beyond it the labels are likely to
# be the values, or the names of the rows.
MOST_GROUPS = 200


def gather(
    data: Sequence[Any], column: str | None, columns: Sequence[str] | None, group: Any
) -> tuple[Selection, list[str]]:
    """The groups, in one unit, and the notes of any table that was read."""
    if isinstance(columns, str) or (column is not None and columns):
        raise DataError("Give one header as --column, or a list of them as --columns.")
    headers = list(columns or ()) if column is None else [column]
    notes: list[str] = []
    if len(data) == 1 and isinstance(data[0], Mapping) and not headers and group is None:
        found = Selection({str(key): as_numbers(each, str(key)) for key, each in data[0].items()})
    elif data and all(map(is_table, data)):
        tables = [as_table(each) for each in data]
        if group is not None and (len(tables) > 1 or not isinstance(group, str)):
            raise DataError(
                "--group must name a column of one table. Each of two files is a group."
            )
        if len(tables) > 1:
            found = selection.from_tables(tables, headers)
        else:
            found, notes = selection.from_table(tables[0], headers, group), list(tables[0].notes)
    elif headers or isinstance(group, str):
        raise DataError("column=, columns= and a name for group= need a table, not bare values.")
    else:
        found = Selection(_from_values(data, group))
    _check_count(found.groups)
    return replace(found, groups=_in_one_unit(found.groups)), notes


def reference_of(groups: Mapping[str, Numbers], asked: str | None) -> str:
    """The label that was asked for, in any letter case, or else the first."""
    if asked is None or str(asked) in groups:
        return next(iter(groups)) if asked is None else str(asked)
    matches = [label for label in groups if label.casefold() == str(asked).casefold()]
    if len(matches) != 1:
        raise DataError(
            f"There is no group {asked!r} (--reference). The groups are {listing(list(groups))}."
        )
    return matches[0]


def _from_values(data: Sequence[Any], group: Any) -> dict[str, Numbers]:
    if group is not None:
        if len(data) != 1:
            raise DataError("With group=, give all the values as one column.")
        return selection.from_labels(as_numbers(data[0]), as_labels(group))
    columns = [as_numbers(each, selection.letter(index)) for index, each in enumerate(data)]
    labels = selection.distinct_labels([column.name for column in columns])
    return dict(zip(labels, columns, strict=True))


def _check_count(groups: Mapping[str, Numbers]) -> None:
    if len(groups) < 2:
        found = f"only {next(iter(groups))!r}" if groups else "none"
        raise DataError(
            f"A comparison needs two groups or more, but there is {found}. For one, use mean."
        )
    if len(groups) > MOST_GROUPS:
        raise DataError(
            f"There are {len(groups):,} groups, past the limit of {MOST_GROUPS}. Check --group, "
            "or use mean with --by to estimate each."
        )


def _in_one_unit(groups: Mapping[str, Numbers]) -> dict[str, Numbers]:
    units = sorted({column.unit for column in groups.values() if column.unit})
    if len(units) > 1:
        raise DataError(
            f"The groups are in different units: {listing(units)}. Convert them to one."
        )
    return {label: replace(each, unit=next(iter(units), None)) for label, each in groups.items()}
