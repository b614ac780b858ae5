"""Axes whose ticks read correctly at any offset and scale.

Vega's own labels keep too few digits at 1e8 + 0.2, so ticks are chosen and written here.
"""

import math
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

from credibly._types import Floats
from credibly.analyses.figures import Axis
from credibly.plot.theme import label_of, wrapped
from credibly.text.rounding import rounded, rounded_row

# The share of the range left clear at each end, so that no mark sits on the frame.
_MARGIN = 0.04
_MOST_TICKS = 7
# The characters of tick labels, gaps included, that fit along an axis.
_ROOM = 50
# The powers of ten that a float can hold, with room to spare for margins.
_MOST_DECADES = 300


@dataclass(frozen=True)
class Scale:
    """An axis with its range and ticks. Every layer of a chart encodes through the same one."""

    axis: Axis
    low: float
    high: float
    ticks: dict[float, str]

    @classmethod
    def covering(cls, axis: Axis, *values: ArrayLike | None, from_zero: bool = False) -> Self:
        """Span the values that can be drawn: finite ones, and on a log axis positive ones."""
        flat = np.concatenate(
            [np.ravel(each) for each in (*values, axis.include) if each is not None]
        )
        flat = flat[np.isfinite(flat) & ((flat > 0) | (not axis.log))]
        flat = np.log10(flat) if axis.log else flat
        low, high = (float(flat.min()), float(flat.max())) if len(flat) else (0.0, 0.0)
        low = 0.0 if from_zero else low
        margin = _MARGIN * (high - low) or (0.5 if axis.log else abs(low) / 10 or 1.0)
        margin = max(margin, 8 * math.ulp(high))
        low, high = 0.0 if from_zero else low - margin, high + margin
        if not axis.log:
            return cls(axis, low, high, _linear_ticks(low, high))
        low, high = max(low, -_MOST_DECADES), min(high, _MOST_DECADES)
        return cls(axis, 10**low, 10**high, _log_ticks(low, high))

    def x(self, field: str = "x") -> alt.X:
        """A field on this scale, across the chart."""
        return alt.X(field, **self._encoding(title_width=56))

    def y(self, field: str = "y") -> alt.Y:
        """A field on this scale, up the chart."""
        return alt.Y(field, **self._encoding(title_width=38))

    def clamp(self, values: ArrayLike) -> Floats:
        """Move values that lie past an end onto it."""
        return np.asarray(np.clip(values, self.low, self.high), dtype=float)

    def _encoding(self, title_width: int) -> dict[str, Any]:
        title = self.axis.label + (f" ({self.axis.unit})" if self.axis.unit else "")
        return {
            "type": "quantitative",
            "scale": {
                "type": "log" if self.axis.log else "linear",
                "domain": [self.low, self.high],
                "nice": False,
                "zero": False,
            },
            "axis": {
                "title": wrapped(title, title_width) or None,
                "values": list(self.ticks),
                "labelExpr": label_of(list(self.ticks), list(self.ticks.values())),
                "labelFlush": False,
                "labelOverlap": False,
                "labelLimit": 150,
            },
        }


def _linear_ticks(low: float, high: float) -> dict[float, str]:
    """The finest ticks at 1, 2 or 5 times a power of ten whose labels fit."""
    power = math.floor(math.log10((high - low) / _MOST_TICKS))
    ticks: dict[float, str] = {}
    for digit, place in ((1, power), (2, power), (5, power), (1, power + 1), (2, power + 1)):
        step = Decimal(digit).scaleb(place)
        first, last = math.ceil(Decimal(low) / step), math.floor(Decimal(high) / step)
        values = [float(count * step) for count in range(first, last + 1)]
        if ticks and len(values) < 2:
            break
        # An uncertainty of ten steps puts the last digit printed at the step's own place.
        labels = rounded_row(values, float(Decimal(1).scaleb(place + 1)))
        ticks = {
            value: label.replace("-", "\N{MINUS SIGN}") if value else "0"
            for value, label in zip(values, labels, strict=True)
        }
        if _fit(ticks):
            break
    return ticks


def _log_ticks(low: float, high: float) -> dict[float, str]:
    """Ticks between two powers of ten: at 1, 2 and 5 if they fit, else at fewer and fewer."""
    if high - low < 1:
        return _linear_ticks(10**low, 10**high)
    stride = math.ceil((high - low) / _MOST_TICKS)
    for digits, every in (((1, 2, 5), 1), ((1, 3), 1), ((1,), stride), ((1,), 2 * stride)):
        powers = [power for power in range(math.floor(low), math.ceil(high)) if power % every == 0]
        values = [float(f"{digit}e{power}") for power in powers for digit in digits]
        values = [value for value in values if low <= math.log10(value) <= high]
        plain = all(1e-4 <= value < 1e6 for value in values)
        ticks = {value: rounded(value, 0) if plain else _with_exponent(value) for value in values}
        if _fit(ticks):
            break
    return ticks


def _with_exponent(value: float) -> str:
    digit, _, power = f"{value:.0e}".partition("e")
    return f"{digit}e{int(power)}".removesuffix("e0").replace("-", "\N{MINUS SIGN}")


def _fit(ticks: dict[float, str]) -> bool:
    widest = max(map(len, ticks.values()), default=0) + 2
    return len(ticks) <= _MOST_TICKS and len(ticks) * widest <= _ROOM
