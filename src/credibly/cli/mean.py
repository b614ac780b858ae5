"""``credibly mean``."""

from functools import partial
from typing import Annotated

from typer import Argument, Option

from credibly.cli.options import Shared

Log = Annotated[bool, Option("--log", help="Fit the logarithms, for skewed positive values.")]
Nu = Annotated[
    float | None, Option(metavar="X", help="Fix the robust model's degrees of freedom, 1 or more.")
]


def mean(
    file: Annotated[
        str | None,
        Argument(metavar="FILE", help="CSV or other text, a workbook, or - for standard input."),
    ] = None,
    column: Annotated[str | None, Option(metavar="C", help="The column of values.")] = None,
    log: Log = False,
    reference: Annotated[
        float | None, Option(metavar="X", help="Give the probability that the mean is above X.")
    ] = None,
    lower: Annotated[
        float | None, Option(metavar="X", help="Give the probability of a next value above X.")
    ] = None,
    upper: Annotated[
        float | None, Option(metavar="X", help="The same, below X; with --lower, between the two.")
    ] = None,
    tolerance: Annotated[
        float | None,
        Option(metavar="P", help="Give limits that hold this share of the population."),
    ] = None,
    nu: Nu = None,
    n: Annotated[
        int | None, Option("--n", metavar="N", help="With no FILE: the number of values.")
    ] = None,
    average: Annotated[
        float | None, Option("--mean", metavar="X", help="With no FILE: their mean.")
    ] = None,
    sd: Annotated[float | None, Option(metavar="X", help="With no FILE: their sd.")] = None,
    *,
    shared: Shared,
) -> None:
    """Estimate the mean, sd and next value of a column.

    A robust fit stands beside the normal one, and leads if there are outliers. A cell such as
    <0.5 is fitted as censored.

    \b
    Examples:
      credibly mean masses.csv --column Mass --reference 100
      credibly mean --n 43 --mean 10.2 --sd 0.4 --tolerance 0.9 --level 0.99
    """
    from credibly.analyses import measurements
    from credibly.cli.runner import run

    analyse = partial(
        measurements.mean,
        column=column,
        n=n,
        mean=average,
        sd=sd,
        log=log,
        nu=nu,
        reference=reference,
        lower=lower,
        upper=upper,
        tolerance=tolerance,
    )
    run(analyse, [] if file is None else [file], shared)
