"""Which decimal mark each column uses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from credibly.errors import DataError
from credibly.tables.cells import NUMBER, TEXT, Cells

MARKS = ("point", "comma")
_OTHER = {"point": "comma", "comma": "point"}


def check_decimal(decimal: str | None) -> None:
    """Refuse anything but the two marks, or None."""
    if decimal is not None and decimal not in MARKS:
        raise DataError(f"--decimal takes point or comma, not {decimal!r}.")


@dataclass(frozen=True)
class _Evidence:
    """What one column's cells show."""

    votes: dict[str, int]  # cells that can be read with this decimal mark only
    doubtful: str | None  # the mark in cells such as 1,234, if there are any
    mostly_doubtful: bool
    shows_thousands: bool  # a cell such as 1,234.5

    @property
    def mark(self) -> str | None:
        if self.votes["point"] == self.votes["comma"]:
            return None
        return max(MARKS, key=self.votes.__getitem__)


def _evidence(cells: Cells) -> _Evidence:
    point, comma, _, _, kind = cells.readings
    counts = np.bincount(cells.codes[cells.codes > 0], minlength=len(kind))
    numbers = int(counts[kind == NUMBER].sum())
    only = {
        "point": np.isnan(comma) & (kind == NUMBER),
        "comma": np.isnan(point) & (kind == NUMBER),
    }
    doubts = {
        "point": int(counts[np.abs(point) < np.abs(comma)].sum()),
        "comma": int(counts[np.abs(comma) < np.abs(point)].sum()),
    }
    is_labels = counts[kind == TEXT].sum() > numbers + np.count_nonzero(cells.codes == 0)
    large = np.flatnonzero((only["point"] | only["comma"]) & (np.abs(np.fmax(point, comma)) >= 1e3))
    return _Evidence(
        {mark: 0 if is_labels else int(counts[only[mark]].sum()) for mark in MARKS},
        max(reversed(MARKS), key=doubts.__getitem__) if any(doubts.values()) else None,
        2 * sum(doubts.values()) > numbers,
        any(
            sum(map(cells.texts[index].count, ".,")) > 1
            for index in large.tolist()
            if counts[index]
        ),
    )


def decimal_marks(columns: Sequence[Cells], *, semicolons: bool = False) -> list[str | None]:
    """Each column's decimal mark, from its own cells or else the others'; None if in doubt."""
    evidence = [_evidence(cells) for cells in columns]
    return [_mark(own, evidence, semicolons) for own in evidence]


def _mark(own: _Evidence, everything: Sequence[_Evidence], semicolons: bool) -> str | None:
    shown = {each.mark for each in everything} - {None}
    mark = own.mark or (next(iter(shown)) if len(shown) == 1 else None)
    if own.doubtful is None:
        return mark or "point"
    if mark is None:
        # Semicolons come from countries where 1.234 may well be a thousand and more.
        return "point" if own.doubtful == "point" and not (semicolons or shown) else None
    if mark == _OTHER[own.doubtful] and own.mostly_doubtful:
        # One slip of the finger, or a column pasted from an instrument that writes points, must
        # not multiply a whole column by 1,000.
        settled_elsewhere = mark == "point" and any(
            each.mark for each in everything if each is not own
        )
        if not (settled_elsewhere or any(each.shows_thousands for each in everything)):
            return None
    return mark
