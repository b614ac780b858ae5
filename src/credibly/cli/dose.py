"""The dose command."""

from functools import partial
from typing import Annotated

from typer import Option

from credibly.cli.options import File, Shared


def dose(
    file: File,
    *,
    dose: Annotated[
        str | None, Option("--dose", metavar="C", help="Column of doses; 0 is a control.")
    ] = None,
    n: Annotated[
        str | None, Option("--n", metavar="C", help="Column of animals tested, if not one a row.")
    ] = None,
    responded: Annotated[
        str | None, Option(metavar="C", help="Column of counts that rise with dose: the dead.")
    ] = None,
    unaffected: Annotated[
        str | None, Option(metavar="C", help="Column of counts that fall with dose: survivors.")
    ] = None,
    response: Annotated[
        str | None, Option(metavar="C", help="Column of a continuous response, such as growth.")
    ] = None,
    group: Annotated[
        str | None, Option(metavar="C", help="Column of groups to fit and compare.")
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="G", help="Group to compare with; by default the first.")
    ] = None,
    log_dose: Annotated[
        bool, Option("--log-dose", help="The doses are already logarithms.")
    ] = False,
    link: Annotated[
        str, Option(metavar="logit|probit|cloglog", help="Shape of the curve for counts.")
    ] = "logit",
    ld: Annotated[
        str | None, Option("--ld", metavar="10,50,90", help="Percentages of effect to report.")
    ] = None,
    prior: Annotated[
        str, Option(metavar="default|flat", help="flat is the textbook's model.")
    ] = "default",
    threshold: Annotated[
        float | None, Option(metavar="DOSE", help="Give the probability that LDx is below this.")
    ] = None,
    classical: Annotated[
        bool, Option("--classical", help="Add maximum likelihood, with Fieller limits.")
    ] = False,
    sensitivity: Annotated[
        bool, Option(help="Say which figures lean on the prior.", show_default=False)
    ] = True,
    shared: Shared,
) -> None:
    """Estimate an LD50, LC50 or EC50.

    Columns with usual names, such as dose, n and dead, are recognised.

    \b
    Example:
      credibly dose assay.csv --ld 10,50 --plot curve.png
    """
    from credibly.analyses.dose_response import dose_of_table
    from credibly.cli.runner import run

    analyse = partial(
        dose_of_table,
        dose=dose,
        n=n,
        responded=responded,
        unaffected=unaffected,
        response=response,
        group=group,
        reference=reference,
        log_dose=log_dose,
        link=link,
        ld=ld,
        prior=prior,
        threshold=threshold,
        classical=classical,
        sensitivity=sensitivity,
    )
    run(analyse, [file], shared)
