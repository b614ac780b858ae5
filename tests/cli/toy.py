"""The command line with one made-up analysis. Run as a script, it lists its imports at exit."""

import atexit
import sys
from functools import partial

import click

from credibly.cli import app
from credibly.cli.options import analysis


def analyse(table, *, label, level, rng):
    from credibly.analyses.estimate import Estimate
    from credibly.analyses.result import Failure, Result

    if label == "interrupt":
        raise KeyboardInterrupt
    values = table["mass"]
    figures = values.mean(), values.min(), values.max()
    return Result(
        analysis="toy",
        n=len(values),
        level=level,
        answer=f"Seed {rng}.",
        estimates=[Estimate("mean", *figures, engine="exact", error=0.0, group=label)],
        failures=[Failure("B", "Too few values.")] if label == "fail" else [],
    )


@analysis
@click.argument("file")
@click.option("--label")
def toy(file, label, shared):
    """Average a column.

    \b
    Example:
      credibly toy masses.csv
    """
    from credibly.cli.runner import run

    run(partial(analyse, label=label), [file], shared)


if __name__ == "__main__":
    atexit.register(lambda: print(*sys.modules, file=sys.stderr))
    app.COMMANDS.append(toy)
    app.main()
