"""Where a result goes, and the checks that keep it from replacing an input."""

import hashlib
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from credibly.analyses.estimate import JSON_KEYS
from credibly.analyses.result import Result
from credibly.cli.options import Shared
from credibly.errors import DataError
from credibly.tables import Source
from credibly.text.files import (
    CHART_SUFFIXES,
    CSV_SUFFIXES,
    PAGE_SUFFIXES,
    check_writable,
    write_atomically,
)


def check_outputs(shared: Shared, inputs: Sequence[str]) -> None:
    """Refuse an output that cannot be written, or is an input or another output by any name."""
    taken = {f"the input {name}": Path(os.path.realpath(name)) for name in inputs if name != "-"}
    for option, target in _targets(shared).items():
        for role, other in taken.items():
            if target == other or (target.exists() and other.exists() and target.samefile(other)):
                raise DataError(f"{option} would write over {role}. Choose another name.")
        taken[option] = target


def refuse_copies(shared: Shared, sources: Sequence[Source]) -> None:
    """Refuse an output that holds the bytes just read: a pipe does not say which file fed it."""
    for option, target in _targets(shared).items():
        if target.exists() and os.access(target, os.R_OK):
            with target.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            if any(digest == source.sha256 for source in sources):
                raise DataError(f"{option} would write over the input's data. Choose another name.")


def emit(result: Result, shared: Shared) -> None:
    """Write the files and then print, so that a reader who closes the pipe loses no file."""
    if shared.out is not None:
        from credibly.text.spreadsheet import csv_bytes

        rows = result.rows()
        header = list(dict.fromkeys(key for row in rows for key in row)) or JSON_KEYS
        write_atomically(check_writable(shared.out, CSV_SUFFIXES), csv_bytes(header, rows))
    if shared.report is not None:
        from credibly.pages import report

        report(result, shared.report)
    if shared.plot is not None:
        _plot(result, shared.plot)
    print(json.dumps(result.to_dict(), allow_nan=False) if shared.json else result, flush=True)


def _plot(result: Result, path: str) -> None:
    from credibly import plot

    if figures := result.figures():
        plot.save(plot.draw(figures[0]), path)
    else:
        print("There is nothing to draw, so --plot wrote no file.", file=sys.stderr)


def _targets(shared: Shared) -> dict[str, Path]:
    asked = (
        ("--out", shared.out, CSV_SUFFIXES),
        ("--plot", shared.plot, CHART_SUFFIXES),
        ("--report", shared.report, PAGE_SUFFIXES),
    )
    return {
        f"{flag} {path}": check_writable(path, suffixes)
        for flag, path, suffixes in asked
        if path is not None
    }
