"""From files to printed answer, the same way for every analysis."""

import os
import shlex
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace

from credibly.analyses.estimate import check_level
from credibly.analyses.result import Provenance, Result
from credibly.cli.options import Shared
from credibly.cli.outputs import check_outputs, emit, refuse_copies
from credibly.errors import DataError
from credibly.tables import Table, read_table

_SOME_FAILED = 1


def run(analyse: Callable[..., Result], files: Sequence[str], shared: Shared) -> None:
    """Read the files, analyse them, then write and print what the options ask for.

    `analyse` is called as ``analyse(*tables, level=..., rng=...)``, with one table for each file.
    It must be picklable: a module's function, or a `functools.partial` of one.

    The result gains the tables' notes and its provenance here.
    """
    check_level(shared.level)
    if list(files).count("-") > 1:
        raise DataError("Standard input can be read only once. Give the other file by name.")
    if shared.by is None and shared.scheduler is not None:
        raise DataError("--scheduler shares out the fits of --by. Add --by, or leave it out.")
    if shared.by is not None and len(files) != 1:
        raise DataError("--by splits the rows of one file. Give one file that holds every group.")
    check_outputs(shared, files)
    tables = [
        read_table(file, sheet=shared.sheet, encoding=shared.encoding, decimal=shared.decimal)
        for file in files
    ]
    sources = tuple(table.source for table in tables if table.source)
    refuse_copies(shared, sources)
    result = _analysed(analyse, tables, shared)
    result = replace(
        result,
        notes=(*result.notes, *(note for note in _notes(tables) if note not in result.notes)),
        provenance=Provenance(shared.seed, _command(), sources),
    )
    emit(result, shared)
    if result.failures:
        sys.exit(_SOME_FAILED)


def _analysed(analyse: Callable[..., Result], tables: Sequence[Table], shared: Shared) -> Result:
    if shared.by is None:
        return analyse(*tables, level=shared.level, rng=shared.seed)
    from credibly.cli.screening import screen

    return screen(analyse, tables[0], shared.by, shared)


def _notes(tables: Sequence[Table]) -> list[str]:
    return [
        f"{table.source.name}: {note}" if table.source and len(tables) > 1 else note
        for table in tables
        for note in table.notes
    ]


def _command() -> str:
    """The command as typed, less the folders of absolute paths, since a report is sent out."""
    return shlex.join(["credibly", *map(_without_folder, sys.argv[1:])])


def _without_folder(word: str) -> str:
    flag, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
    is_path = os.path.isabs(value) and os.path.isdir(os.path.dirname(value))
    return flag + equals + (os.path.basename(value) if is_path else value)
