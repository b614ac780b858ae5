"""The ``demo`` command."""

import sys

import click

from credibly.text.files import PAGE_SUFFIXES, check_writable
from credibly.text.layout import paragraph, printable

_COMPILING = "Once after each install, NUTS takes several seconds to compile."


@click.command
@click.option("--report", metavar="OUT.html", help="Also write the lesson with its charts.")
def demo(report: str | None) -> None:
    """Work through a textbook chapter and its six exercises.

    The chapter is the third of Bayesian Data Analysis (Gelman et al.). Its data are built in.

    \b
    Example:
      credibly demo --report lesson.html
    """
    from credibly.lesson import steps
    from credibly.lesson.chapter import Chapter

    if report is not None:
        check_writable(report, PAGE_SUFFIXES)
    chapter, answers = Chapter(), {}
    # With a report, the text waits for the file: a reader who closes the pipe must not lose it.
    waiting = [f"{steps.TITLE}\n\n{paragraph(steps.LEAD)}"]
    for step in steps.STEPS:
        if step is steps.FIRST_SAMPLED and sys.stderr.isatty():
            print(f"\n{paragraph(_COMPILING)}", file=sys.stderr, flush=True)
        answers[step] = step.solve(chapter)
        waiting.append(f"\n{step.heading}\n{'-' * len(step.heading)}\n{answers[step]}")
        if report is None:
            print(*waiting, sep="\n", flush=True)
            waiting.clear()
    if report is None:
        print("\nFor the same lesson with charts, run: credibly demo --report lesson.html")
        return
    from credibly.lesson.page import write_lesson

    write_lesson(report, chapter, answers)
    print(*waiting, f"\nThe lesson with its charts is in {printable(report)}", sep="\n", flush=True)
