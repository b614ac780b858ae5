"""One group's measurements, checked and put on a scale that has no unit."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from credibly._types import Bools, Floats
from credibly.analyses.measurements.resolution import rounding_step
from credibly.errors import DataError
from credibly.tables import Numbers

_MAD_TO_SD = 1.4826
# Values this many floats apart are one value that arithmetic has blurred.
_BLUR = 8
# Outside these sizes, squares overflow or vanish.
_SMALLEST, _LARGEST = 1e-140, 1e140
# A finer step than this share of the spread adds under 2% to a fitted scale.
_COARSE = 0.6
# Student's t collapses onto a value that half the rows share, and leans towards it before that.
_CROWDED = 0.35
# Steps. Past this, the scale has one mode inside the crowded value's step and one far outside it.
_ISOLATED = 6.5


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that have a value. Build it with `Sample.of`.

    Attributes
    ----------
    column : Numbers
        As recorded.
    log : bool
        Whether the models see natural logarithms.
    blur : float
        Recorded values closer than this count as equal.
    loggable : bool
        False for differences, whose logarithms mean nothing.
    """

    column: Numbers
    log: bool
    blur: float
    loggable: bool = True

    @classmethod
    def of(cls, column: Numbers, log: bool = False) -> "Sample":
        """Leave out the missing values, and refuse those that cannot be fitted."""
        column = column.take(~np.isnan(column.values))
        if log and (column.values <= 0).any():
            first = int(np.argmax(column.values <= 0))
            raise DataError(
                f"{column.where(first)}: {column.values[first]:g} has no logarithm. Leave out "
                "--log, or write a value under a detection limit as <0.5."
            )
        largest = float(np.abs(column.values).max(initial=0))
        if largest and not _SMALLEST < largest < _LARGEST:
            raise DataError(
                f"{column.name!r} reaches {largest:g}, outside the sizes from {_SMALLEST:g} to "
                f"{_LARGEST:g} that can be fitted. Change its unit."
            )
        return cls(column, log, _BLUR * float(np.spacing(largest)))

    def __len__(self) -> int:
        return len(self.column)

    @cached_property
    def values(self) -> Floats:
        """What the models see, in row order."""
        return np.log(self.column.values) if self.log else self.column.values

    @cached_property
    def measured(self) -> Bools:
        """The rows that hold a value and not a limit."""
        return np.asarray(self.column.censored == 0)

    @property
    def censored(self) -> int:
        return len(self) - int(self.measured.sum())

    @property
    def unit(self) -> str | None:
        """The unit of `values`."""
        return f"ln {self.column.unit or 'units'}" if self.log else self.column.unit

    @cached_property
    def tally(self) -> tuple[Floats, Floats]:
        """The distinct measured values as recorded, rising, and how often each occurs."""
        rising = np.sort(self.column.values[self.measured])
        starts = np.flatnonzero(np.diff(rising, prepend=-np.inf) > self.blur)
        return rising[starts], np.diff(starts, append=len(rising)).astype(np.float64)

    @property
    def varies(self) -> bool:
        return len(self.tally[0]) > 1

    @cached_property
    def centre(self) -> float:
        return float(np.median(self.values[self.measured] if self.varies else self.values))

    @cached_property
    def spread(self) -> float:
        """A rough sd that wild values do not move, and that is never zero."""
        if not self.varies:
            return abs(self.centre) or 1.0
        distances = np.abs(self.values[self.measured] - self.centre)
        apart = distances[np.abs(self.column.values[self.measured] - self.middle) > self.blur]
        return _MAD_TO_SD * max(float(np.median(distances)), float(apart.min()) / 2)

    @cached_property
    def step(self) -> float | None:
        """What the values were rounded to, if that is coarse enough to matter."""
        distinct, counts = self.tally
        if not self.varies or counts.max() == 1:
            return None
        step = rounding_step(distinct, counts)
        coarse = step / self.slope > _COARSE * self.spread
        return step if coarse or self.crowded.any() else None

    @property
    def crowded(self) -> Bools:
        """Which distinct values are shared by so many rows that they need a width."""
        return self.tally[1] > max(_CROWDED * len(self), 1)

    @property
    def collapses(self) -> bool:
        """Whether most rows share a value so far from the rest that Student's t shrinks onto it."""
        distinct, counts = self.tally
        if self.step is None or 2 * counts.max() <= len(self):
            return False
        distances = np.abs(distinct - distinct[np.argmax(counts)])
        return bool(distances[distances > 0].min() > _ISOLATED * self.step)

    @property
    def slope(self) -> float:
        """Recorded units for each unit of `values`, at the centre."""
        return self.middle if self.log else 1.0

    def untied(self) -> Floats:
        """`values`, with those that rounding made equal spread evenly across their step."""
        if self.step is None:
            return self.values
        distinct, counts = self.tally
        sizes, recorded = counts.astype(np.intp), self.column.values.copy()
        ranks = np.arange(sizes.sum()) + 0.5 - np.repeat(counts.cumsum() - counts / 2, sizes)
        widths = np.minimum(self.step, distinct) if self.log else self.step
        shifts = ranks * np.repeat(widths / counts, sizes)
        rows = np.flatnonzero(self.measured)
        recorded[rows[np.argsort(recorded[rows])]] += shifts
        return np.log(recorded) if self.log else recorded

    def standard(self, recorded: Floats) -> Floats:
        """Recorded values, on the scale without a unit."""
        return ((np.log(recorded) if self.log else recorded) - self.centre) / self.spread

    @cached_property
    def middle(self) -> float:
        """The centre, as it would be recorded."""
        return float(np.exp(self.centre)) if self.log else self.centre


def differences(first: Numbers, second: Numbers, log: bool) -> Sample:
    """Each pair's second value minus its first. A pair that lacks either is left out."""
    if len(first) != len(second):
        raise DataError(
            f"Pairs need as many rows on each side, but {first.name!r} has {len(first):,} and "
            f"{second.name!r} has {len(second):,}. Leave a missing value's cell empty."
        )
    whole = ~np.isnan(first.values + second.values)
    a, b = (Sample.of(column.take(whole), log) for column in (first, second))
    unknown = (a.column.censored == b.column.censored) & ~a.measured
    if unknown.any():
        raise DataError(
            f"{b.column.where(int(np.argmax(unknown)))}: both values of the pair are past a limit, "
            "so their difference is unknown. Compare without --paired, which fits such values."
        )
    column = replace(
        b.column,
        name=f"{second.name} minus {first.name}",
        unit=b.unit,
        values=b.values - a.values,
        censored=np.sign(b.column.censored - a.column.censored),
    )
    largest = float(np.abs([a.values, b.values]).max(initial=1.0 if log else 0.0))
    return Sample(column, False, _BLUR * float(np.spacing(largest)), loggable=False)
