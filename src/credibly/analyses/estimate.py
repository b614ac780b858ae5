"""One quantity's median and interval."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal, Protocol, Self

from credibly._types import Floats
from credibly.errors import DataError
from credibly.text.rounding import percent, rounded, rounded_row

JSON_KEYS = (
    *("quantity", "by", "group", "versus", "median", "low", "high"),
    *("beyond", "p_positive", "engine", "error", "unit", "limit", "p_beyond"),
)
# An interval whose upper arm is this many times its lower one is read as a factor, not a margin.
_LOPSIDED = 5.0


class MarginalLike(Protocol):
    """What estimates and figures ask of a scalar `Marginal`."""

    def quantile(self, q: float, /) -> Any: ...
    def error(self, q: float, /) -> Any: ...
    def cdf(self, x: float, /) -> Any: ...
    def density(self) -> tuple[Floats, Floats]: ...


def check_level(level: float) -> None:
    """Refuse a level that is not a probability."""
    if not 0 < level < 1:
        raise DataError(f"The level is {level:g}, but must lie between 0 and 1. Write 95% as 0.95.")


def interval_points(level: float) -> tuple[float, float, float]:
    """The probabilities of the median and of an equal-tailed interval's low and high ends."""
    check_level(level)
    return 0.5, (1 - level) / 2, (1 + level) / 2


@dataclass(frozen=True)
class Estimate:
    """A quantity's posterior median and equal-tailed interval.

    Attributes
    ----------
    quantity : str
        Its name in JSON and in lookups, such as ``"robust_location"`` or ``"LD50"``.
    median, low, high : float
        In the user's units, at full precision.
    engine : str
        The method of the posterior.
    error : float
        The largest numerical error of the three figures.
    by, group, versus : str or None
        The independent fit, the group within it, and the group that it is compared with.
    beyond : {"above", "below"} or None
        Set when the median lies outside the tested range.
    limit, p_beyond : float or None
        With `beyond`: the end of the range that was passed, and the probability of lying past it.
    p_positive : float or None
        The probability that a difference is above zero.
    unit, label : str or None
        For display. Without a label, the quantity is shown with spaces for underscores.

    Examples
    --------
    >>> mass = Estimate("mean", 101.54, 101.2048, 101.8752, engine="exact", error=0.0, unit="g")
    >>> mass.phrase(0.95)
    '101.54 g (95% interval 101.20 to 101.88)'
    """

    quantity: str
    median: float
    low: float
    high: float
    _: KW_ONLY
    engine: str
    error: float
    by: str | None = None
    group: str | None = None
    versus: str | None = None
    beyond: Literal["above", "below"] | None = None
    limit: float | None = None
    p_beyond: float | None = None
    p_positive: float | None = None
    unit: str | None = None
    label: str | None = None

    def __post_init__(self) -> None:
        if not self.low <= self.median <= self.high:
            raise ValueError(f"Expected low <= median <= high, but found {self}.")
        if (self.beyond is None) != (self.limit is None):
            raise ValueError("Give beyond and limit together.")

    @classmethod
    def from_marginal(
        cls,
        quantity: str,
        marginal: MarginalLike,
        *,
        level: float,
        engine: str,
        signed: bool = False,
        tested: tuple[float, float] | None = None,
        group: str | None = None,
        versus: str | None = None,
        unit: str | None = None,
        label: str | None = None,
    ) -> Self:
        """Summarise a scalar marginal.

        `signed` fills in `p_positive`. `tested`, the lowest and highest dose, fills in `beyond`,
        `limit` and `p_beyond` if the median lies outside them.
        """
        points = interval_points(level)
        median, low, high = (float(marginal.quantile(q)) for q in points)
        estimate = cls(
            quantity,
            median,
            low,
            high,
            engine=engine,
            error=max(float(marginal.error(q)) for q in points),
            group=group,
            versus=versus,
            p_positive=1 - float(marginal.cdf(0.0)) if signed else None,
            unit=unit,
            label=label,
        )
        if tested is None or tested[0] <= median <= tested[1]:
            return estimate
        above = median > tested[1]
        limit = float(tested[1] if above else tested[0])
        below = float(marginal.cdf(limit))
        if above:
            return replace(estimate, beyond="above", limit=limit, p_beyond=1 - below)
        return replace(estimate, beyond="below", limit=limit, p_beyond=below)

    @property
    def name(self) -> str:
        """What the quantity is called in a table or a chart."""
        return self.label or self.quantity.replace("_", " ")

    def printed(self) -> tuple[str, str, str]:
        """The median, low and high as text. Under `beyond`, figures past the limit show as it."""
        values = (self.median, self.low, self.high)
        if self.limit is None:
            median, low, high = self._rounded()
        else:
            sign, mark = (1, ">") if self.beyond == "above" else (-1, "<")
            median, low, high = (
                f"{mark} {rounded(float(f'{self.limit:.6g}'), 0)}"
                if sign * (value - self.limit) > 0
                else rounded(value, min(abs(value - self.median), abs(value)))
                for value in values
            )
        return median, low, high

    def phrase(self, level: float) -> str:
        """The estimate as part of a sentence, with its unit and its interval."""
        median, low, high = self.printed()
        unit = f" {self.unit}" if self.unit else ""
        if self.beyond and low == high:
            return f"{median}{unit} (as is all of its {percent(level)} interval)"
        return f"{median}{unit} ({percent(level)} interval {low} to {high})"

    def to_dict(self) -> dict[str, Any]:
        """The fields that JSON and CSV carry."""
        return {key: getattr(self, key) for key in JSON_KEYS}

    def _rounded(self) -> list[str]:
        values = (self.median, self.low, self.high)
        down, up = self.median - self.low, self.high - self.median
        if self.low > 0 and _LOPSIDED * down < up < math.inf:
            # One last place for all three would print the low end as 0, or the high end as noise.
            arms = (down, min(down, self.low), up)
            return [rounded(value, arm) for value, arm in zip(values, arms, strict=True)]
        return rounded_row(values, min(down, up) or max(down, up))
