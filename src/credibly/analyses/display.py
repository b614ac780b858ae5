"""A result in words and tables, for the terminal, a notebook and the report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from credibly.analyses.estimate import Estimate
from credibly.text.layout import TextTable, escaped, paragraph
from credibly.text.rounding import percent, probability

if TYPE_CHECKING:
    from credibly.analyses.result import Result

# About a screenful. Files and JSON hold every row.
_MOST_ESTIMATES = 50
_MOST_FAILURES = 10
_MARGIN = len("Failed:  ")


def as_text(result: "Result") -> str:
    """The answer, the tables and the remarks, wrapped for a terminal."""
    parts = [paragraph(result.answer)]
    for heading, table in _tables(result):
        parts.append(f"{paragraph(heading)}\n{table}" if heading else str(table))
    lines = [
        paragraph(text, ("" if index else f"{kind}:").ljust(_MARGIN))
        for kind, texts in _remarks(result).items()
        for index, text in enumerate(texts)
    ]
    return "\n\n".join([*parts, "\n".join(lines)])


def as_html(result: "Result") -> str:
    """The same as `as_text`, for a notebook."""
    parts = [f"<p><strong>{escaped(result.answer)}</strong></p>"]
    for heading, table in _tables(result):
        parts.append(f"<p>{escaped(heading)}</p>{table.html()}" if heading else table.html())
    for kind, texts in _remarks(result).items():
        if texts:
            parts.append(f"<p><em>{kind}:</em> {'<br>'.join(map(escaped, texts))}</p>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def estimate_table(estimates: Sequence[Estimate], level: float) -> TextTable:
    """Rounded estimates, with only the columns that have something to say."""
    rows = [_cells(each, level) for each in estimates]
    header = [key for key in (rows[0] if rows else ()) if any(row[key] for row in rows)]
    return TextTable(header, [[row[key] for key in header] for row in rows])


def data_sentence(result: "Result") -> str:
    """How much was used, from which columns, and how much was left out."""
    parts = [f"n = {result.n:,}"]
    parts += [f'{role} from "{header}"' for role, header in result.columns.items()]
    if result.left_out:
        rows = "1 row" if result.left_out == 1 else f"{result.left_out:,} rows"
        parts.append(f"{rows} left out for a missing value")
    return "; ".join(parts) + "."


def engine_sentence(result: "Result") -> str:
    """The engines, each with its largest numerical error as a share of an interval's width."""
    shares: dict[str, float] = {}
    for each in result.estimates:
        share = each.error / (each.high - each.low) if each.high > each.low else 0.0
        shares[each.engine] = max(shares.get(each.engine, 0.0), share)
    return "; ".join(_with_error(engine, share) for engine, share in shares.items()) + "."


def omitted(shown: int, total: int, things: str, remedy: str) -> list[str]:
    """A sentence saying that a list was cut short, if it was."""
    if total <= shown:
        return []
    return [f"The first {shown:,} of {total:,} {things} are shown. {remedy}"]


def omitted_estimates(result: "Result", shown: int) -> list[str]:
    """`omitted`, for a table of estimates."""
    return omitted(shown, len(result.estimates), "estimates", "--out or .rows() gives them all.")


def omitted_failures(result: "Result", shown: int) -> list[str]:
    """`omitted`, for a list of failures."""
    return omitted(shown, len(result.failures), "failures", "--json or .failures gives them all.")


def _with_error(engine: str, share: float) -> str:
    if engine == "exact" and share < 1e-6:  # rounding error
        return engine
    size = "under 0.1%" if share < 0.001 else f"up to {percent(float(f'{share:.2g}'))}"
    return f"{engine}, with numerical error {size} of an interval's width"


def _cells(estimate: Estimate, level: float) -> dict[str, str]:
    median, low, high = estimate.printed()
    return {
        "by": estimate.by or "",
        "quantity": estimate.name,
        "group": estimate.group or "",
        "versus": estimate.versus or "",
        "median": median,
        f"{percent(level)} interval": low
        if estimate.beyond and low == high
        else f"{low} to {high}",
        "unit": estimate.unit or "",
        "P(> 0)": "" if estimate.p_positive is None else probability(estimate.p_positive),
        "P(beyond)": "" if estimate.p_beyond is None else probability(estimate.p_beyond),
    }


def _tables(result: "Result") -> list[tuple[str, TextTable]]:
    main = estimate_table(result.estimates[:_MOST_ESTIMATES], result.level)
    return [each for each in [("", main), *result.extra_tables().items()] if each[1].rows]


def _remarks(result: "Result") -> dict[str, Sequence[str]]:
    failed = [f"{each.by}: {each.message}" for each in result.failures[:_MOST_FAILURES]]
    return {
        "Table": omitted_estimates(result, _MOST_ESTIMATES),
        "Failed": failed + omitted_failures(result, _MOST_FAILURES),
        "Checks": [
            each.message
            for each in result.checks
            if not each.passed and each.message not in result.answer
        ],
        "Notes": result.notes,
        "Data": [data_sentence(result)],
        "Priors": result.priors,
        "Engine": [engine_sentence(result)] if result.estimates else [],
    }
