"""``credibly mean``."""

from functools import partial
from typing import Any

from click import argument, option

from credibly.cli.options import Shared, analysis

log = option("--log", is_flag=True, help="Fit the logarithms, for skewed positive values.")
nu = option("--nu", type=float, metavar="X", help="Fix the robust model's degrees of freedom.")
number = partial(option, type=float, metavar="X")


@analysis
@argument("file", required=False)
@option("--column", metavar="C", help="The column of values.")
@log
@number("--reference", help="Give the probability that the mean is above X.")
@number("--lower", help="Give the probability of a next value above X.")
@number("--upper", help="The same, below X; with --lower, between the two.")
@number("--tolerance", metavar="P", help="Give limits that hold this share of the population.")
@nu
@option("--n", type=int, metavar="N", help="With no FILE: the number of values.")
@number("--mean", help="With no FILE: their mean.")
@number("--sd", help="With no FILE: their sd.")
def mean(file: str | None, shared: Shared, **options: Any) -> None:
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

    run(partial(measurements.mean, **options), [] if file is None else [file], shared)
