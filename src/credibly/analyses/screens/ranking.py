"""Which quantity a screen is ranked by, and its charts."""

import math
from collections import Counter
from collections.abc import Sequence

from credibly.analyses.estimate import Estimate
from credibly.analyses.figures import Axis, RankedFigure
from credibly.text.rounding import percent

# What each ready-made analysis opens its answer with. Otherwise the model's first quantity leads.
_HEADLINES = ("LD50", "EC50", "ratio", "difference", "geometric_mean", "mean")
# A report's charts: a model may have hundreds of quantities.
_MOST_CHARTS = 4
# Positive intervals that span this factor between them are read as ratios.
_LOG_SPAN = 20


def quantities(estimates: Sequence[Estimate]) -> list[str]:
    """The quantities' names, the headline first."""
    counts = Counter(each.quantity for each in estimates)
    leading = [name for name in _HEADLINES if name in counts][:1]
    return list(dict.fromkeys([*leading, *(name for name, _ in counts.most_common())]))


def ranked(estimates: Sequence[Estimate], quantity: str | None = None) -> list[Estimate]:
    """One quantity's estimates by rising median: by default, the headline's."""
    quantity = quantity or next(iter(quantities(estimates)), None)
    chosen = (each for each in estimates if each.quantity == quantity)
    return sorted(chosen, key=lambda each: (each.median, each.by or ""))


def figure(estimate: Estimate) -> str:
    """The median as it is printed, with its unit."""
    return " ".join(filter(None, [estimate.printed()[0], estimate.unit]))


def charts(estimates: Sequence[Estimate], level: float) -> list[RankedFigure]:
    """A ranked chart for each of the first few quantities."""
    drawable = [each for each in estimates if all(map(math.isfinite, _drawn(each)))]
    return [_chart(ranked(drawable, name), level) for name in quantities(drawable)[:_MOST_CHARTS]]


def _drawn(estimate: Estimate) -> tuple[float, ...]:
    if estimate.limit is None:
        return estimate.median, estimate.low, estimate.high
    return (estimate.limit,)


def _chart(estimates: Sequence[Estimate], level: float) -> RankedFigure:
    first, drawn = estimates[0], [x for each in estimates for x in _drawn(each)]
    positive = min(drawn) > 0
    log = positive and max(drawn) > _LOG_SPAN * min(drawn)
    reference = None if first.versus is None else 1.0 if "ratio" in first.quantity else 0.0
    return RankedFigure(
        title=f"{first.name}, ranked",
        caption=f"Each group's {first.name}: the median and its {percent(level)} interval.",
        x=Axis(first.name, first.unit, log=log and reference != 0),
        estimates=estimates,
        reference=reference if first.p_positive is not None or positive else None,
    )
