"""The options that every analysis takes, declared once."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import click
from click import Option

_FILE = "FILE is CSV or other text, a workbook, or - for standard input."


@dataclass(frozen=True, kw_only=True)
class Shared:
    """The values of the shared options."""

    by: str | None
    scheduler: str | None
    level: float
    seed: int
    sheet: str | None
    encoding: str | None
    decimal: str | None
    json: bool
    out: str | None
    plot: str | None
    report: str | None


_SHARED = [
    Option(["--by"], metavar="C", help="Analyse each value of this column on its own."),
    Option(["--scheduler"], metavar="ADDRESS", help="Run the fits of --by on a Dask cluster."),
    Option(["--level"], default=0.95, metavar="P", help="Probability of each interval (0.95)."),
    Option(["--seed"], type=click.IntRange(0), default=0, metavar="N", help="Seed of any draws."),
    Option(["--sheet"], metavar="NAME", help="Sheet of a workbook, by name or number."),
    Option(["--encoding"], metavar="NAME", help="Encoding of a text file, such as cp1250."),
    Option(["--decimal"], metavar="point|comma", help="Decimal mark, if the file leaves a doubt."),
    Option(["--json"], is_flag=True, help="Print JSON, at full precision."),
    Option(["--out"], metavar="T.csv", help="Write the estimates as CSV."),
    Option(["--plot"], metavar="F.png", help="Write the main chart as PNG, SVG or PDF."),
    Option(["--report"], metavar="R.html", help="Write a report that opens offline."),
]


def analysis(function: Callable[..., None]) -> click.Command:
    """Make a command that has the shared options too, and gets their values as ``shared``."""

    @functools.wraps(function)
    def gathered(**values: Any) -> None:
        shared = Shared(**{each.name: values.pop(each.name) for each in fields(Shared)})
        function(shared=shared, **values)

    command = click.command(epilog=_FILE)(gathered)
    command.params += _SHARED
    return command
