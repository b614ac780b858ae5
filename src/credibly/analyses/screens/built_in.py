"""What the ready-made analyses decide once for the whole table, so that groups cannot differ."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from credibly.errors import DataError
from credibly.tables import Labels, Table

Options = dict[str, Any]
# Options whose answers are not estimates. They cost time, so they come back only when asked for.
_QUESTIONS = ("classical", "lower", "rope", "threshold", "tolerance", "upper")


@dataclass(frozen=True)
class Plan:
    """The function to call on each group of `table`. `details` keeps each result's extra JSON."""

    function: partial[Any]
    table: Table
    details: bool = False


def plan(function: Callable[..., Any], options: Options, table: Table, by: Labels) -> Plan:
    """Bind the options. For a ready-made analysis, also settle its columns and its reference."""
    if not callable(function):
        raise TypeError(f"cb.each needs a function, such as cb.dose, not {function!r}.")
    if isinstance(function, partial) and not function.args:
        options, function = function.keywords | options, function.func
    ours = str(getattr(function, "__module__", "")).startswith("credibly.analyses.")
    settle = _SETTLE.get(getattr(function, "__name__", "")) if ours else None
    if settle is None:
        inspect.signature(function).bind_partial(table, **options)
        return Plan(partial(function, **options), table)
    for role, value in options.items():
        names = value if isinstance(value, list | tuple) else [value]
        if role in _COLUMNS and any(_is_by(name, table, by) for name in names):
            raise DataError(f"{by.name!r} cannot serve for both --by and --{role}.")
    table = table.drop(by.name)
    if not table.names:
        raise DataError(f"{by.name!r} (--by) is the only column, which leaves nothing to analyse.")
    asked = [*_QUESTIONS, "reference"] if settle is _mean else _QUESTIONS
    details = any(options.get(name) is not None and options[name] is not False for name in asked)
    function, options = settle(table, options)
    inspect.signature(function).bind_partial(table, **options)
    if settle is not _mean and options.get("group"):
        options["reference"] = _reference(table.labels(options["group"]), by, options)
    return Plan(partial(function, **options), table, details)


def _is_by(name: Any, table: Table, by: Labels) -> bool:
    return isinstance(name, str) and name in table and table.find(name) == by.name


def _mean(table: Table, options: Options) -> tuple[Callable[..., Any], Options]:
    from credibly.analyses.measurements import mean, selection

    return mean, options | {"column": selection.value_column(table, options.get("column"))}


def _compare(table: Table, options: Options) -> tuple[Callable[..., Any], Options]:
    from credibly.analyses.measurements import compare, selection

    column, group = options.get("column"), options.get("group")
    asked = [*([column] if column else []), *(options.get("columns") or ())]
    named = [table.find(name, "--column") for name in asked]
    groups = [table.find(group, "--group")] if group else selection.grouping_columns(table, named)
    # `from_table` reads every cell, and one that is not a number should cost only its own group.
    if len(named) > 1:
        found = {"columns": named}
    elif len(groups) == 1:
        header = selection.value_column(table, next(iter(named), None), groups[0])
        options, found = options | {"group": groups[0]}, {"columns": [header]}
    else:
        found = {"columns": list(selection.from_table(table, named, None).columns.values())}
    return compare, options | found | {"column": None}


def _dose(table: Table, options: Options) -> tuple[Callable[..., Any], Options]:
    from credibly.analyses.dose_response import dose, dose_of_table
    from credibly.analyses.dose_response.columns import choose_columns

    inspect.signature(dose).bind_partial(**options)
    return dose_of_table, options | choose_columns(table, options, options.get("log_dose", False))


def _reference(arms: Labels, by: Labels, options: Options) -> Any:
    """The table's first label, unless the groups share none: a difference keeps its direction."""
    if options.get("reference") is not None:
        return options["reference"]
    return arms.levels[0] if len(np.unique(by.codes[arms.codes == 0])) > 1 else None


_COLUMNS = ("column", "columns", "dose", "group", "n", "responded", "response", "unaffected")
_SETTLE = {"mean": _mean, "compare": _compare, "dose": _dose, "dose_of_table": _dose}
