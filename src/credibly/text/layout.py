"""Tables and paragraphs in which a user's text stays text."""

import html
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

# Fits a default terminal, and is fixed so that the same input gives the same output anywhere.
_WIDTH = 80
# C0 and C1 controls, bidirectional controls, line separators, and what UTF-8 or XML cannot hold.
_HIDDEN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_FIGURE = re.compile(r"([<>] ?)?[-+]?(\.?\d[\d.,e+-]*%?|inf|nan)( to (> )?\S+)?|-")


def printable(text: str) -> str:
    r"""Spell out the control, escape and bidirectional codes in text, line breaks included.

    Examples
    --------
    >>> print(printable("\x1b[31mµg/L\u202e"))
    \x1b[31mµg/L\u202e
    """
    return _HIDDEN.sub(lambda match: ascii(match.group())[1:-1], text)


def paragraph(text: str, lead: str = "") -> str:
    """Wrap text for a terminal, made printable, with later lines indented to follow `lead`."""
    return textwrap.fill(
        printable(text),
        _WIDTH,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )


@dataclass(frozen=True)
class TextTable:
    """A small table of strings, for a terminal or a page. Columns of figures align right.

    Examples
    --------
    >>> print(TextTable(["quantity", "median"], [["mean", "101.54"], ["sd", "0.29"]]))
    quantity  median
    mean      101.54
    sd          0.29
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __post_init__(self) -> None:
        if any(len(row) != len(self.header) for row in self.rows):
            raise ValueError(f"Every row needs one cell for each of {list(self.header)}.")

    def __str__(self) -> str:
        columns = [
            _padded([printable(cell) for cell in column], right)
            for column, right in zip(
                zip(self.header, *self.rows, strict=True), self._numeric(), strict=True
            )
        ]
        return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))

    def html(self) -> str:
        """The table as HTML, with every cell escaped."""
        sides = ["right" if numeric else "left" for numeric in self._numeric()]

        def row(tag: str, cells: Sequence[str]) -> str:
            inner = "".join(
                f'<{tag} style="text-align:{side}">{escaped(cell)}</{tag}>'
                for cell, side in zip(cells, sides, strict=True)
            )
            return f"<tr>{inner}</tr>\n"

        body = "".join(row("td", cells) for cells in self.rows)
        # The classes stop Jupyter from reading a pair of dollar signs as mathematics.
        return (
            '<table class="tex2jax_ignore mathjax_ignore">\n'
            f"<thead>{row('th', self.header)}</thead>\n<tbody>{body}</tbody>\n</table>"
        )

    def _numeric(self) -> list[bool]:
        return [
            all(_FIGURE.fullmatch(row[column]) for row in self.rows if row[column])
            for column in range(len(self.header))
        ]


def escaped(text: str) -> str:
    """Text made printable and safe to place in HTML."""
    return html.escape(printable(text))


def _padded(cells: list[str], right: bool) -> list[str]:
    widths = [_cells_taken(cell) for cell in cells]
    widest = max(widths)
    gaps = (" " * (widest - width) for width in widths)
    return [gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)]


def _cells_taken(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in spacing)
