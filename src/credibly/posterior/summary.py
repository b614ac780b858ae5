"""The table that sums up a posterior."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from credibly.errors import ModelError
from credibly.model.definition import element_names
from credibly.text.layout import TextTable, escaped, printable
from credibly.text.rounding import rounded_row

if TYPE_CHECKING:
    from credibly.posterior.marginal import Marginal

_MOST_ROWS = 40  # printed; all can be looked up


class Row(NamedTuple):
    """The figures for one number. ``error`` is the largest numerical error among them."""

    mean: float
    sd: float
    low: float
    median: float
    high: float
    error: float


@dataclass(frozen=True, repr=False)
class Summary(Mapping[str, Row]):
    """A ``Row`` for each element of each quantity, under names such as ``theta[0]``."""

    rows: Mapping[str, Row]
    level: float
    footer: str = ""

    @classmethod
    def of(cls, marginals: Sequence["Marginal"], level: float, footer: str = "") -> "Summary":
        q = [(1 - checked_level(level)) / 2, 0.5, (1 + level) / 2]
        rows: dict[str, Row] = {}
        for marginal in marginals:
            quantiles = marginal.quantile(q).reshape(3, -1)
            error = np.fmax(np.ravel(marginal.error()), marginal.error(q).reshape(3, -1).max(0))
            table = np.array(
                [np.ravel(marginal.mean()), np.ravel(marginal.std()), *quantiles, error]
            )
            names = element_names(marginal.name, marginal.shape)
            rows.update(zip(names, map(Row._make, table.T.tolist()), strict=True))
        return cls(rows, level, footer)

    def __getitem__(self, name: str) -> Row:
        return self.rows[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def _table(self) -> TextTable:
        tail = 50 * (1 - self.level)
        header = ("", "mean", "sd", f"{tail:.4g}%", "median", f"{100 - tail:.6g}%", "error")
        names = list(self.rows)
        if len(names) <= _MOST_ROWS:
            return TextTable(header, [_cells(name, self.rows[name]) for name in names])
        first, last = (
            [_cells(name, self.rows[name]) for name in part]
            for part in (names[: _MOST_ROWS // 2], names[-_MOST_ROWS // 2 :])
        )
        return TextTable(header, [*first, (f"({len(names) - _MOST_ROWS} more)", *[""] * 6), *last])

    def _notes(self) -> list[str]:
        notes = [self.footer] if self.footer else []
        if not all(math.isfinite(row.sd) for row in self.rows.values()):
            notes.append("A dash: there is no such moment, or the far tail dominates it.")
        return notes

    def __repr__(self) -> str:
        return "\n".join([str(self._table()), *map(printable, self._notes())])

    def _repr_html_(self) -> str:
        return self._table().html() + "".join(f"<p>{escaped(n)}</p>" for n in self._notes())


def checked_level(level: float) -> float:
    if not (isinstance(level, (float, np.floating)) and 0 < level < 1):
        raise ModelError(f"The level must lie between 0 and 1, such as 0.95, not {level!r}.")
    return level


def _cells(name: str, row: Row) -> tuple[str, ...]:
    uncertainty = row.sd if math.isfinite(row.sd) else (row.high - row.low) / 4
    printed = iter(rounded_row([x for x in row[:5] if math.isfinite(x)], uncertainty))
    figures = [next(printed) if math.isfinite(x) else "-" for x in row[:5]]
    return (name, *figures, "unknown" if math.isnan(row.error) else f"{row.error:.1g}")
