"""Rows under the header that are not data: footnotes and summaries."""

import re
from itertools import pairwise

import numpy as np

from credibly._types import Bools, Floats, Ints
from credibly.tables.cells import EMPTY, NUMBER, TEXT, Cells, Grid
from credibly.tables.header import Top
from credibly.tables.notation import spell_number, stands_for_value

_NOTE_START = re.compile(
    r"```|[*†‡]+ ?[^\W\d]|# |(?:foot)?notes?\b|sources?:|comments?:|[^\W\d][\w ]*:(?: |$)",
    re.IGNORECASE,
)
_CENTRE = (
    "mean|average|avg|median|(?:grand |sub-?)?totals?|sum|mittelwert|summe|gesamt|moyenne|somme"
    "|promedio"
)
_SPREAD = (
    r"s\.?d|s\.?e\.?m|st(?:d|andard)?\.? ?(?:dev(?:iation)?|err(?:or)?)(?:\.[sp])?|std|variance"
    r"|%? ?(?:cv|rsd) ?%?|count|minimum|maximum|range|95 ?% ?ci"
)
# These are as likely to be somebody's name, an element or a compass point.
_SHORT = "n|se|min|max|var"
_SUMMARY = re.compile(
    rf"(?:(?P<centre>(?:\S+ )?(?:{_CENTRE})(?: .{{1,20}})?)|{_SPREAD}|(?P<short>{_SHORT}))"
    r"(?: ?\(.*\))?[ .:=]*",
    re.IGNORECASE,
)
_EXACT_CENTRE = re.compile(rf"(?:overall |group )?(?:{_CENTRE})(?: ?\(.*\))?[ .:=]*", re.IGNORECASE)
# A footer is a few lines. The cap keeps the row-by-row search short in a long file.
_MOST_FOOTER_ROWS = 200
# Mean, sd, sem, n, min, max and a few more.
_LONGEST_SUMMARY = 10
# The mean of fewer values equals the next value too often by chance.
_FEWEST_SUMMARISED = 3


def find_footnotes(grid: Grid, top: Top, rows: Ints) -> Ints:
    """The rows of text at the end of `rows`."""
    end = len(rows)
    while end > max(1, len(rows) - _MOST_FOOTER_ROWS) and _is_footnote(grid, top, rows[:end]):
        end -= 1
    return rows[end:]


def _is_footnote(grid: Grid, top: Top, rows: Ints) -> bool:
    row = int(rows[-1])
    kinds, line = grid.kinds(row), grid.line(row)
    words, numbers = np.count_nonzero(kinds == TEXT), np.count_nonzero(kinds == NUMBER)
    if not words or not top.numeric.any() or grid.has_shared_label(row):
        return False
    if grid.spaced and words > np.count_nonzero(~top.numeric[grid.kinds(rows[0]) != EMPTY]) + 1:
        return True
    if _NOTE_START.match(line):
        return not numbers or _is_apart(grid, rows)
    if numbers or (stands_for_value(line) and len(line.split()) < 4):
        return False
    alone = np.count_nonzero(kinds != EMPTY) == 1
    first = next(filter(None, grid.texts(row)))
    in_values = bool((top.numeric & (kinds == TEXT)).any())
    is_sentence = len(first.split()) >= 3 or (alone and not in_values and " " in first)
    return is_sentence or _is_apart(grid, rows)


def _is_apart(grid: Grid, rows: Ints) -> bool:
    """Whether the last row is in a block of its own, with none of the numbers' bulk in it."""
    tail = rows[-_MOST_FOOTER_ROWS:]
    for row in tail[:0:-1].tolist():
        if (grid.kinds(row) == NUMBER).any() and not _NOTE_START.match(grid.line(row)):
            return False
        if grid.follows_gap(row):
            return True
    return False


def find_summaries(grid: Grid, top: Top, rows: Ints) -> tuple[Ints, Ints]:
    """The rows that summarise others, and those that are labelled so but are kept as data.

    A label is not proof: ``SD`` is a strain of rat, and ``Total`` a kind of sample. It has to
    come once and at the end, or stand where a number should, or the arithmetic has to agree.
    """
    aside, labelled, suspect = np.zeros((3, len(grid.filled)), bool)
    beside = _labels_workings(grid, top, rows)
    words = {
        index: {} if beside[index] else _summary_words(column)
        for index, column in enumerate(grid.columns)
    }
    for index, found in words.items():
        if found:
            labelled[rows] |= np.isin(grid.columns[index].codes[rows], list(found))
    if labelled.any():
        aside[_trailing(grid, top, rows, labelled, words)] = True
        confirmed = _confirmed(grid, top, rows, labelled)
        for index, found in words.items():
            cells = grid.columns[index]
            for code in found:
                places = rows[cells.codes[rows] == code]
                if confirmed[places].all() or (top.numeric[index] and _is_first(grid, index, rows)):
                    aside[places] = True
                elif _EXACT_CENTRE.fullmatch(cells.texts[code]) and len(places) == 1:
                    suspect[places] = True
    if not aside.any():
        aside[_unlabelled(grid, top, rows, beside)] = True
    return np.flatnonzero(aside), np.flatnonzero(suspect & ~aside)


def _labels_workings(grid: Grid, top: Top, rows: Ints) -> Bools:
    """The columns with no header and numbers on both sides: their words are not about the row."""
    unnamed = grid.kinds(rows[0] if top.header is None else top.header) == EMPTY
    reached = np.cumsum(top.numeric)
    return np.asarray(unnamed & (reached > top.numeric) & (reached < reached[-1]))


def _is_first(grid: Grid, index: int, rows: Ints) -> bool:
    """Whether a column is the leftmost of several, which is where people label a summary."""
    filled = np.flatnonzero(grid.kinds(rows[0]) != EMPTY)
    return len(filled) > 1 and index == filled[0]


def _summary_words(cells: Cells) -> dict[int, re.Match[str]]:
    codes = np.flatnonzero(cells.readings.kind == TEXT).tolist()
    return {code: match for code in codes if (match := _SUMMARY.fullmatch(cells.texts[code]))}


def _trailing(
    grid: Grid, top: Top, rows: Ints, labelled: Bools, words: dict[int, dict[int, re.Match[str]]]
) -> list[int]:
    """The last rows, if each has a summary's label that no other row has."""
    last_used = np.flatnonzero(grid.kinds(rows[0] if top.header is None else top.header))[-1]
    run: list[int] = []
    convincing = False
    for row in rows[:0:-1][:_MOST_FOOTER_ROWS].tolist():
        matches = [
            match
            for index, cells in enumerate(grid.columns[: last_used + 1])
            if labelled[row]
            and (match := words[index].get(int(cells.codes[row])))
            and np.count_nonzero(cells.codes[rows] == cells.codes[row]) == 1
        ]
        if not matches:
            break
        run.append(row)
        match = matches[0]
        is_plain = _EXACT_CENTRE.fullmatch(match[0]) if match["centre"] else not match["short"]
        convincing |= bool(is_plain) or grid.follows_gap(row)
    return run if convincing else []


def _values(grid: Grid, top: Top) -> list[Floats]:
    """The numeric columns, read well enough to check a sum."""
    columns = [grid.columns[index] for index in np.flatnonzero(top.numeric).tolist()]
    smaller = [np.fmin(cells.readings.point, cells.readings.comma) for cells in columns]
    return [
        np.fmin(cells.numbers, reading[cells.codes])
        for cells, reading in zip(columns, smaller, strict=True)
    ]


def _confirmed(grid: Grid, top: Top, rows: Ints, labelled: Bools) -> Bools:
    """The runs of labelled rows that hold the sum or mean of the rows just above."""
    confirmed = np.zeros(len(labelled), bool)
    columns = _values(grid, top)
    names = [grid.columns[index] for index in np.flatnonzero(~top.numeric).tolist()]
    runs = np.split(rows, np.flatnonzero(np.diff(labelled[rows])) + 1)
    for above, run in pairwise(runs):
        labels = {tuple(int(cells.codes[row]) for cells in names) for row in run[:_LONGEST_SUMMARY]}
        # Rows that share a label are a group, and one of them may equal a mean by chance.
        if labelled[run[0]] and len(labels) == len(run):
            confirmed[run] = any(
                _summarises(values[row], values[above], _half_last_digit(values[row]))
                for values in columns
                for row in run
                if _is_centre(grid, row)
            )
    return confirmed


def _is_centre(grid: Grid, row: int) -> bool:
    return any(match and match["centre"] for match in map(_SUMMARY.fullmatch, grid.texts(row)))


def _unlabelled(grid: Grid, top: Top, rows: Ints, beside: Bools) -> Ints:
    """A last row that stands apart, or lacks the others' label, and is exactly a sum or mean."""
    last, above = rows[-1], rows[:-1]
    if len(above) < _FEWEST_SUMMARISED:
        return rows[:0]
    lacks_label = ((grid.kinds(last) == EMPTY) & (grid.kinds(above[-1]) == TEXT) & ~beside).any()
    if not (lacks_label or grid.follows_gap(last)) or grid.has_shared_label(last):
        return rows[:0]
    columns = [values for values in _values(grid, top) if not np.isnan(values[last])]
    # Spreadsheets export about ten significant digits.
    agree = [_summarises(each[last], each[above], 1e-9 * abs(each[last])) for each in columns]
    return rows[-1:] if agree and all(agree) else rows[:0]


def _half_last_digit(value: float) -> float:
    return float(0.5001 * 10.0 ** -len(spell_number(value).partition(".")[2]))


def _summarises(value: float, others: Floats, tolerance: float) -> bool:
    others = others[np.isfinite(others)]
    if len(others) < 2 or others.min() == others.max():
        return False
    return any(abs(statistic(others) - value) <= tolerance for statistic in (np.sum, np.mean))
