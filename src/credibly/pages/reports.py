"""The report of an analysis."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from credibly.analyses import display
from credibly.analyses.result import Provenance, Result
from credibly.errors import ModelError
from credibly.pages.page import Facts, Part, Picture, Section, write_page
from credibly.plot import draw
from credibly.tables import Labels, Numbers
from credibly.text.files import PathName
from credibly.text.layout import TextTable
from credibly.text.rounding import rounded

# No one reads a longer table, and the cap keeps the page small enough to send by email.
_MOST_ROWS = 1000
# Characters of a label in the table of data.
_LONGEST_LABEL = 100


def report(result: Result, path: PathName) -> None:
    """Write a result as one HTML page that opens offline and prints well.

    Parameters
    ----------
    result : Result
        From any analysis.
    path : str or path
        Must end in ``.html`` or ``.htm``. The file is written whole or not at all.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> result = Result(analysis="mean", n=5, level=0.95, answer="It is 3.", estimates=[])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     report(result, page := pathlib.Path(folder, "report.html"))
    ...     "It is 3." in page.read_text(encoding="utf-8")
    True
    """
    if not isinstance(result, Result):
        raise ModelError(
            f"A report needs the result of an analysis, such as cb.mean's, not a "
            f"{type(result).__name__}. For your own model, print the posterior and save its "
            "charts, as in cb.plot.save(cb.plot.marginal(post, name), 'chart.png')."
        )
    names = " and ".join(source.name for source in result.provenance.inputs)
    title = f"{result.title}: {names}" if names else result.title
    sections = [
        Section("Estimates", _estimates(result)),
        *(Section(name.rstrip(":"), [table]) for name, table in result.extra_tables().items()),
        Section("Groups that could not be fitted", _failures(result)),
        Section("Notes", result.notes),
        Section("Charts", [Picture(draw(each), each.caption) for each in result.figures()]),
        Section("Checks", _checks(result)),
        Section("Priors", result.priors),
        Section("Methods", [result.methods] if result.methods else []),
        Section("To repeat this analysis", [_provenance(result.provenance)]),
        Section("Data", [display.data_sentence(result), *_data(result.data)]),
    ]
    write_page(path, title, result.answer, sections)


def _estimates(result: Result) -> list[Part]:
    if not result.estimates:
        return []
    return [
        display.estimate_table(result.estimates[:_MOST_ROWS], result.level),
        *display.omitted_estimates(result, _MOST_ROWS),
        f"Posterior medians with equal-tailed intervals. Engine: {display.engine_sentence(result)}",
    ]


def _failures(result: Result) -> list[Part]:
    rows = [(each.by, each.message) for each in result.failures[:_MOST_ROWS]]
    if not rows:
        return []
    return [TextTable(["group", "reason"], rows), *display.omitted_failures(result, _MOST_ROWS)]


def _checks(result: Result) -> list[Part]:
    failed_first = sorted(result.checks, key=lambda check: check.passed)[:_MOST_ROWS]
    items = [("Passed" if each.passed else "Not passed", each.message) for each in failed_first]
    cut = display.omitted(_MOST_ROWS, len(result.checks), "checks", "--json gives them all.")
    return [Facts(items), *cut] if items else []


def _provenance(provenance: Provenance) -> Facts:
    items = [("Version", f"credibly {provenance.version}")]
    if provenance.command is not None:
        items.append(("Command", provenance.command))
    if provenance.seed is not None:
        items.append(("Seed", str(provenance.seed)))
    for source in provenance.inputs:
        sheet = f", sheet {source.sheet}" if source.sheet else ""
        items += [("Input", source.name + sheet), ("SHA-256", source.sha256)]
    return Facts(items)


def _data(data: Sequence[Numbers | Labels]) -> list[Part]:
    if not data:
        return []
    header = [_header(column) for column in data]
    columns = [_cells(column) for column in data]
    numbered = [column.rows for column in data if isinstance(column, Numbers)]
    if numbered and all(np.array_equal(rows, numbered[0]) for rows in numbered):
        header.insert(0, "row")
        columns.insert(0, [str(row) for row in numbered[0][:_MOST_ROWS]])
    table = TextTable(header, list(itertools.zip_longest(*columns, fillvalue="")))
    return [*display.omitted(_MOST_ROWS, max(map(len, data)), "rows", "All were used."), table]


def _header(column: Numbers | Labels) -> str:
    unit = column.unit if isinstance(column, Numbers) else None
    return f"{column.name} ({unit})" if unit else column.name


def _cells(column: Numbers | Labels) -> list[str]:
    if isinstance(column, Labels):
        labels = (column.levels[code] for code in column.codes[:_MOST_ROWS])
        return [
            label if len(label) <= _LONGEST_LABEL else label[:_LONGEST_LABEL] + "…"
            for label in labels
        ]
    sides = {-1: "< ", 0: "", 1: "> "}
    return [
        "" if math.isnan(value) else sides[side] + rounded(value, 0)
        for value, side in zip(
            column.values[:_MOST_ROWS].tolist(), column.censored[:_MOST_ROWS].tolist(), strict=True
        )
    ]
