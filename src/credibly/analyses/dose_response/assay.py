"""One group's rows, in a fixed order, and the scale on which their doses are modelled."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from credibly._types import Floats, Ints
from credibly.errors import DataError

# With one tested dose the design gives no span, and a factor of ten stands in for it.
_LONE_SPAN = 1.0
# Heavy tails can pass what a float holds.
_LARGEST_EXPONENT = 300
_GOLDEN = (5**0.5 - 1) / 2


def merged(columns: list[Floats], copies: Floats) -> list[Floats]:
    """The distinct rows in order, as columns, and then the copies of each."""
    order = np.lexsort(columns[::-1])
    rows = np.array(columns)[:, order]
    starts = np.flatnonzero(np.append(True, (rows[:, 1:] != rows[:, :-1]).any(axis=0)))
    return [*rows[:, starts], np.add.reduceat(copies[order], starts)]


def spoken(group: str | None) -> str:
    """A group's label in a sentence, where a bare number would be taken for a figure."""
    return f"group {group}" if group and group[-1].isdigit() and group[0].isdigit() else group or ""


@dataclass(frozen=True)
class DoseScale:
    """Doses as `x`, which runs from -1/2 to 1/2 over the tested log doses and has no unit."""

    lowest: float
    highest: float
    logged: bool
    """Whether the user's doses are already logarithms."""

    def log(self, dose: Any) -> Any:
        return dose if self.logged else np.log10(dose)

    def unlog(self, value: Any) -> Any:
        if self.logged:
            return value
        power = 10.0 ** np.clip(value, -_LARGEST_EXPONENT, _LARGEST_EXPONENT)
        return np.where(value == np.inf, np.inf, power)

    @cached_property
    def middle(self) -> float:
        return float(self.log(self.lowest) + self.log(self.highest)) / 2

    @cached_property
    def span(self) -> float:
        return float(self.log(self.highest) - self.log(self.lowest)) or _LONE_SPAN

    def x(self, dose: Any) -> Any:
        return (self.log(dose) - self.middle) / self.span

    def log_dose(self, x: Any) -> Any:
        return self.middle + self.span * x

    def dose(self, x: Any) -> Any:
        return self.unlog(self.log_dose(x))

    def slope(self, log_rise: Any) -> Any:
        """Per unit of log dose, from the logarithm of the predictor's rise per unit of `x`."""
        return np.exp(log_rise) / self.span

    @property
    def contrast(self) -> str:
        """How two doses are compared."""
        return "difference" if self.logged else "ratio"

    @property
    def per(self) -> str:
        """The unit of a slope."""
        return "per unit of log dose" if self.logged else "per log10 dose"


@dataclass(frozen=True, eq=False)
class Assay:
    """Rows sorted by dose: `y` responded of `n`, or a continuous response `y` with `n` of 1.

    Identical rows are kept once, with the number of their `copies`.
    """

    group: str | None
    scale: DoseScale
    dose: Floats
    n: Floats
    y: Floats
    copies: Floats

    @classmethod
    def of(cls, group: str | None, dose: Floats, n: Floats, y: Floats, logged: bool) -> Self:
        treated = dose if logged else dose[dose > 0]
        if not len(treated):
            subject = "The table" if group is None else f"Group {group!r}"
            raise DataError(f"{subject} has only controls. Add the rows with a dose above 0.")
        scale = DoseScale(float(treated.min()), float(treated.max()), logged)
        return cls(group, scale, *merged([dose, n, y], np.ones(len(dose))))

    def pooled(self, edges: Floats) -> "Assay":
        """With the treated rows between each two `edges` moved to their animals' mean `x`."""
        cells = np.unique(np.searchsorted(edges, self.x), return_inverse=True)[1]
        sizes = self.sizes[self.treated]
        x = np.bincount(cells, sizes * self.x) / np.bincount(cells, sizes)
        doses = self.doses.copy()
        doses[self.treated] = self.scale.dose(x)[cells]
        rows = merged([doses[self.index], self.n, self.y], self.copies)
        return Assay(self.group, self.scale, *rows)

    def thinned(self, most: int) -> Self:
        """At most this many of the rows, each copy apart, and evenly spread over them."""
        count = min(self.rows, most)
        if count < self.rows:  # even steps could fall in step with the replicates of each dose
            offsets = np.arange(count) * _GOLDEN % 1
            places = (np.arange(count) + offsets) * (self.rows / count)
        else:
            places = np.arange(count, dtype=float)
        kept = np.searchsorted(self.copies.cumsum(), places, side="right")
        return replace(
            self, dose=self.dose[kept], n=self.n[kept], y=self.y[kept], copies=np.ones(count)
        )

    @cached_property
    def rows(self) -> int:
        return int(self.copies.sum())

    @cached_property
    def doses(self) -> Floats:
        """The distinct doses, the control first."""
        return np.unique(self.dose)

    @cached_property
    def index(self) -> Ints:
        """Each row's place among `doses`."""
        return np.searchsorted(self.doses, self.dose)

    @cached_property
    def sizes(self) -> Floats:
        """The sum of `n` at each dose."""
        return np.bincount(self.index, self.n * self.copies).astype(float)

    @cached_property
    def totals(self) -> Floats:
        """The sum of `y` at each dose."""
        return np.bincount(self.index, self.y * self.copies).astype(float)

    @property
    def means(self) -> Floats:
        return self.totals / self.sizes

    @property
    def has_control(self) -> bool:
        return bool(not self.scale.logged and self.dose[0] == 0)

    @property
    def treated(self) -> slice:
        """The part of `doses` that leaves out the control."""
        return slice(int(self.has_control), None)

    @property
    def row_x(self) -> Floats:
        """Each row's dose on the model's scale, with 0 standing in for a control's."""
        return np.asarray(np.append(np.zeros(self.treated.start), self.x)[self.index])

    @cached_property
    def x(self) -> Floats:
        """The treated doses on the model's scale."""
        return np.asarray(self.scale.x(self.doses[self.treated]))

    def about(self, sentence: str) -> str:
        """A sentence, led by the group's name if there is one."""
        return sentence if self.group is None else f"{spoken(self.group)}: {sentence}"
