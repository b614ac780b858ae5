"""Where the table starts: its header, among titles, export details and units."""

from dataclasses import dataclass

import numpy as np

from credibly._types import Bools
from credibly.tables.cells import EMPTY, NUMBER, TEXT, Grid
from credibly.tables.names import unit_in_cell
from credibly.tables.notation import stands_for_value

# Instruments write up to a few dozen lines of settings above their results.
_TOP_ROWS = 100
_COMMENT = ("# ", "```")


@dataclass(frozen=True)
class Top:
    """Indices of the header, the row of units and the first row of data."""

    header: int | None
    units: int | None
    data: int
    numeric: Bools  # which columns are mostly numbers


def find_top(grid: Grid) -> Top:
    """Find the header of a grid that is not blank."""
    rows: list[int] = np.flatnonzero(grid.filled)[:_TOP_ROWS].tolist()
    kinds = np.array([column.kinds[rows] for column in grid.columns]).T
    has_number = (kinds == NUMBER).any(axis=1)
    if not has_number.any():
        widest = rows[int(np.argmax((kinds != EMPTY).sum(axis=1)))]
        return Top(widest, None, widest + 1, np.zeros(len(grid.columns), bool))

    start = max(_after_settings(grid, rows, kinds), _after_comments(grid, rows, has_number))
    first = start + int(np.argmax(has_number[start:]))
    while start < first - 1 and grid.line(rows[start]).startswith(_COMMENT):
        start += 1
    numeric = _mostly_numbers(kinds[first:])
    named = ((kinds == TEXT) & numeric).sum(axis=1)
    if named[first] and named[start:first].max(initial=0) < _filled(kinds[first] * numeric):
        return Top(rows[first], None, rows[first] + 1, numeric)  # some headers are numbers

    last = first - 1
    while last > start and named[last] <= named[start:last].max():
        if not (_is_data(grid, rows[last], numeric) or _is_units(grid, rows[last], numeric)):
            break
        last -= 1
    best = max(range(start, last + 1), key=lambda index: (named[index], index), default=None)
    if best is None or _is_title(kinds[best], kinds[first:]):
        if _numbers_the_columns(grid, rows[first:], numeric):
            return Top(rows[first], None, rows[first] + 1, numeric)
        return Top(None, None, rows[first], numeric)
    if not named[best] and numeric.any():
        return Top(None, None, rows[start], numeric)  # the first rows of data have no values
    header, below = rows[best], rows[best + 1]
    if best + 1 < first and _is_units(grid, below, numeric):
        return Top(header, below, below + 1, numeric)
    return Top(header, None, header + 1, numeric)


def _filled(kinds: np.ndarray) -> int:
    return int(np.count_nonzero(kinds != EMPTY))


def _mostly_numbers(kinds: np.ndarray) -> Bools:
    numbers = (kinds == NUMBER).sum(axis=0)
    return np.asarray((numbers > 0) & (numbers >= (kinds == TEXT).sum(axis=0)))


def _numbers_the_columns(grid: Grid, rows: list[int], numeric: Bools) -> bool:
    """Whether the first row is like ``sample,1,2``: a word, then whole numbers over fractions."""
    if len(rows) < 3 or numeric.sum() < 2 or TEXT not in grid.kinds(rows[0]):
        return False
    columns = [grid.columns[index] for index in np.flatnonzero(numeric).tolist()]
    whole = np.array([[cells.text(row).isdecimal() for cells in columns] for row in rows])
    return bool(whole[0].all() and whole[1:].mean() < 0.5 and not grid.has_shared_label(rows[0]))


def _is_title(kinds: np.ndarray, data: np.ndarray) -> bool:
    """Whether a row is one cell over many. Workings past an empty column do not count."""
    used, place = (data != EMPTY).any(axis=0), np.argmax(kinds != EMPTY)
    blocks = np.cumsum(~used)
    below = data[0, blocks == blocks[place]] if used[place] else data[0]
    return _filled(kinds) == 1 and _filled(below) > 2


def _after_comments(grid: Grid, rows: list[int], has_number: Bools) -> int:
    """Skip lines such as ``# Run 5, 2020``, if a plain header follows them."""
    after = 0
    for index, row in enumerate(rows):
        if not grid.line(row).startswith(_COMMENT):
            break
        after = index + 1 if has_number[index] else after
    return after if has_number[after:].any() and not has_number[after] else 0


def _after_settings(grid: Grid, rows: list[int], kinds: np.ndarray) -> int:
    """Skip lines such as ``Temperature,25``, if a plain header follows them."""
    has_number = (kinds == NUMBER).any(axis=1)
    words, filled = (kinds == TEXT).sum(axis=1), (kinds != EMPTY).sum(axis=1)
    leading = kinds[np.arange(len(rows)), (kinds != EMPTY).argmax(axis=1)]
    for index in range(int(np.argmax(has_number)) + 1, len(rows) - 1):
        if has_number[index] or not has_number[index + 1 : index + 3].any():
            continue
        wider = words[index] > filled[:index].max() and filled[index + 1] > filled[:index].max()
        # Split at blanks, a title has any number of fields.
        apart = (grid.spaced or grid.follows_gap(rows[index])) and words[index] > 1
        keyed = (leading[:index] == TEXT).all() and not any(
            map(grid.has_shared_label, rows[: index + 1])
        )
        looks_like_data = any(map(stands_for_value, grid.texts(rows[index])))
        outnumbered = has_number[:index].sum() < has_number[index:].sum()
        repeats = grid.line(rows[index]) in map(grid.line, rows[:index])
        if wider or (apart and keyed and outnumbered and not (looks_like_data or repeats)):
            return index
    return 0


def _is_data(grid: Grid, row: int, numeric: Bools) -> bool:
    """Whether a row without numbers belongs with those below it."""
    values = [grid.columns[index].text(row) for index in np.flatnonzero(numeric).tolist()]
    return grid.has_shared_label(row) or any(map(stands_for_value, values))


def _is_units(grid: Grid, row: int, numeric: Bools) -> bool:
    texts, is_text = grid.texts(row), grid.kinds(row) == TEXT
    if grid.follows_gap(row) or grid.has_shared_label(row):
        return False
    if not is_text.any():
        return "-" in texts and len(texts) > 1
    units = np.array([unit_in_cell(text) is not None for text in texts]) & is_text
    return bool(
        (units & numeric).any() and 2 * (units & numeric).sum() >= (is_text & numeric).sum()
    )
