"""The arguments that every analysis takes, declared once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

File = Annotated[
    str,
    Argument(metavar="FILE", help="CSV or other text, a workbook, or - for standard input."),
]


@dataclass(frozen=True, kw_only=True)
class Shared:
    """The shared options. A field added here becomes an option of every analysis."""

    by: Annotated[
        str | None, Option(metavar="C", help="Analyse each value of this column on its own.")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run the fits of --by on a Dask cluster.")
    ] = None
    level: Annotated[float, Option(metavar="P", help="Probability of each interval.")] = 0.95
    seed: Annotated[int, Option(metavar="N", min=0, help="Seed of any random draws.")] = 0
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="Sheet of a workbook, by name or number.")
    ] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Encoding of a text file, such as cp1250.")
    ] = None
    decimal: Annotated[
        str | None, Option(metavar="point|comma", help="Decimal mark, if the file leaves a doubt.")
    ] = None
    json: Annotated[bool, Option("--json", help="Print JSON, at full precision.")] = False
    out: Annotated[str | None, Option(metavar="T.csv", help="Write the estimates as CSV.")] = None
    plot: Annotated[
        str | None, Option(metavar="F.png", help="Write the main chart as PNG, SVG or PDF.")
    ] = None
    report: Annotated[
        str | None, Option(metavar="R.html", help="Write a report that opens offline.")
    ] = None


def with_shared_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of `Shared` in place of a command's ``shared`` parameter, if any."""
    own = dict(inspect.signature(command).parameters)
    if own.pop("shared", None) is None:
        return command
    fields = inspect.signature(Shared).parameters

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        shared = Shared(**{name: values.pop(name) for name in fields})
        command(**values, shared=shared)

    parameters = [*own.values(), *fields.values()]
    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {each.name: each.annotation for each in parameters}
    return expanded
