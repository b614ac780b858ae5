"""``credibly dose``."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from click import argument, option

from credibly.cli.options import Shared, analysis


@analysis
@argument("file")
@option("--dose", metavar="C", help="Column of doses; 0 is a control.")
@option("--n", metavar="C", help="Column of animals tested, if not one a row.")
@option("--responded", metavar="C", help="Column of counts that rise with dose: the dead.")
@option("--unaffected", metavar="C", help="Column of counts that fall with dose: survivors.")
@option("--response", metavar="C", help="Column of a continuous response, such as growth.")
@option("--group", metavar="C", help="Column of groups to fit and compare.")
@option("--reference", metavar="G", help="Group to compare with; by default the first.")
@option("--log-dose", is_flag=True, help="The doses are already logarithms.")
@option("--link", default="logit", metavar="logit|probit|cloglog", help="The curve for counts.")
@option("--ld", multiple=True, metavar="10,50,90", help="Percentages of effect to report.")
@option("--prior", default="default", metavar="default|flat", help="flat is the textbook's model.")
@option("--threshold", type=float, metavar="D", help="Give the probability that LDx is below D.")
@option("--classical", is_flag=True, help="Add maximum likelihood, with Fieller limits.")
@option("--sensitivity/--no-sensitivity", default=True, help="Say what leans on the prior.")
def dose(file: str, ld: Sequence[str], shared: Shared, **options: Any) -> None:
    """Estimate an LD50, LC50 or EC50.

    Columns with usual names, such as dose, n and dead, are recognised.

    \b
    Example:
      credibly dose assay.csv --ld 10,50 --plot curve.png
    """
    from credibly.analyses.dose_response import dose_of_table
    from credibly.cli.runner import run

    run(partial(dose_of_table, ld=",".join(ld) if ld else None, **options), [file], shared)
