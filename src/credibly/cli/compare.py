"""``credibly compare``."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from click import argument, option

from credibly.cli.mean import log, nu, number
from credibly.cli.options import Shared, analysis


@analysis
@argument("file")
@argument("file2", required=False)
@option(
    "--column",
    multiple=True,
    metavar="C",
    help="The column of values. Repeat it for groups side by side.",
)
@option("--group", metavar="C", help="The column of group labels.")
@option("--columns", nargs=2, metavar="A B", help="Two columns that hold a group each.")
@option("--reference", metavar="G", help="The group to subtract. By default, the first.")
@option("--paired", is_flag=True, help="Analyse differences within pairs.")
@log
@number(
    "--rope",
    help="Give the probability of a difference within X either way; with --log, of a ratio "
    "within a factor of X.",
)
@nu
def compare(
    file: str,
    file2: str | None,
    column: Sequence[str],
    columns: Sequence[str] | None,
    shared: Shared,
    **options: Any,
) -> None:
    """Compare the means of two or more groups.

    Each difference is a group minus the reference. Groups need not have the same spread. With
    FILE2, each file holds one group.

    \b
    Examples:
      credibly compare trial.csv --column IQ --group Treatment --reference placebo
      credibly compare sleep.csv --columns Before After --paired --rope 0.5
      credibly compare line1.csv line2.csv
    """
    from credibly.analyses import measurements
    from credibly.cli.runner import run

    analyse = partial(measurements.compare, columns=[*(columns or ()), *column], **options)
    run(analyse, [file] if file2 is None else [file, file2], shared)
