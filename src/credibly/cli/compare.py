"""``credibly compare``."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from credibly.cli.mean import Log, Nu
from credibly.cli.options import File, Shared


def compare(
    file: File,
    other: Annotated[
        str | None, Argument(metavar="[FILE2]", help="A second file, if each holds one group.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="C", help="The column of values. Repeat it for groups side by side."),
    ] = None,
    group: Annotated[str | None, Option(metavar="C", help="The column of group labels.")] = None,
    columns: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Two columns that hold a group each.")
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="G", help="The group to subtract. By default, the first.")
    ] = None,
    paired: Annotated[bool, Option("--paired", help="Analyse differences within pairs.")] = False,
    log: Log = False,
    rope: Annotated[
        float | None,
        Option(
            metavar="X",
            help="Give the probability of a difference within X either way; with --log, of a "
            "ratio within a factor of X.",
        ),
    ] = None,
    nu: Nu = None,
    *,
    shared: Shared,
) -> None:
    """Compare the means of two or more groups.

    Each difference is a group minus the reference. Groups need not have the same spread.

    \b
    Examples:
      credibly compare trial.csv --column IQ --group Treatment --reference placebo
      credibly compare sleep.csv --columns Before After --paired --rope 0.5
      credibly compare line1.csv line2.csv
    """
    from credibly.analyses import measurements
    from credibly.cli.runner import run

    analyse = partial(
        measurements.compare,
        columns=[*(columns or ()), *(column or ())],
        group=group,
        reference=reference,
        paired=paired,
        log=log,
        nu=nu,
        rope=rope,
    )
    run(analyse, [file] if other is None else [file, other], shared)
