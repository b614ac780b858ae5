"""``--by``: one analysis for each group, and what Ctrl-C leaves."""

import itertools
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from credibly.analyses.result import Result
from credibly.analyses.screens import Interrupted, Screen, each
from credibly.cli.options import Shared
from credibly.tables import Table
from credibly.text.layout import printable
from credibly.text.spreadsheet import csv_bytes


def screen(analyse: Callable[..., Result], table: Table, by: str, shared: Shared) -> Screen:
    """Analyse each group. On Ctrl-C, save the groups that have finished before stopping."""
    try:
        return each(
            table, by, analyse, rng=shared.seed, level=shared.level, scheduler=shared.scheduler
        )
    except Interrupted as stop:
        # A second Ctrl-C must not cut the file short.
        previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            print(printable(_save(stop.partial, _beside(table, shared))), file=sys.stderr)
        finally:
            signal.signal(signal.SIGINT, previous)
        raise


def _beside(table: Table, shared: Shared) -> Path:
    """What the partial file is named after: an output, or else the input, in this folder."""
    name = table.source.name if table.source else "screen"
    return Path(shared.out or shared.report or shared.plot or name.replace(" ", "-")).expanduser()


def _save(partial: Screen, beside: Path) -> str:
    if not partial.finished:
        return "Interrupted before any group had finished. No file was written."
    share = f"{partial.finished} of {partial.total} groups"
    failed = [{"by": each.by, "failure": each.message} for each in partial.failures]
    rows = [{"partial": share} | row for row in [*partial.rows(), *failed]]
    content = csv_bytes(list(dict.fromkeys(key for row in rows for key in row)), rows)
    for number in itertools.count(1):
        path = beside.with_name(f"{beside.stem}.partial{f'-{number}' if number > 1 else ''}.csv")
        try:
            with open(path, "xb") as stream:
                stream.write(content)
        except FileExistsError:
            continue
        break
    return f"Interrupted. Partial results, for {share}, are in {path}"
