"""The shape of a scalar law: its density for a chart, and where that density is highest."""

import numpy as np

from credibly._types import Floats
from credibly.posterior.law import Law

_CELLS = 500  # of equal probability
_ENDS = 1e-7  # stands for a probability of 0 or 1
# Sampling noise is smoothed over this many cells, and a piece or a gap must outlast it.
_NOISE_CELLS = 15
# A valley separates two modes if its density is below this share of the threshold.
_NOISY_VALLEY = 0.6
# Separate values are listed, but for this share of what the region leaves out, if they are so few.
_UNLISTED, _MOST_LISTED = 0.01, 2000
_MOST_TURNS = 9  # five modes
_KERNEL_WIDTH = 0.13  # of the spread: Silverman's rule at about 10,000 draws


def density(law: Law, points: int) -> tuple[Floats, Floats]:
    """Places and the density there; for a discrete law, values and their probabilities."""
    far_low, low, high, far_high = law.quantile_values(np.array([5e-4, 0.025, 0.975, 0.9995]))[:, 0]
    # Heavy tails would squeeze the bulk into a corner of the chart.
    start, stop = max(far_low, low - (high - low)), min(far_high, high + (high - low))
    if start == stop and not law.discrete:
        return np.array([start]), np.ones(1)
    if law.discrete:
        x = np.unique(np.round(np.linspace(start, stop, points))).astype(np.float64)
        at, below = (law.tail(ends[:, None], upper=False).value[:, 0] for ends in (x, x - 1))
        return x, at - below
    edges = np.linspace(start, stop, points + 1)
    if law.smooth:
        cdf = law.tail(edges[:, None], upper=False).value[:, 0]
        heights = np.diff(cdf) / np.diff(edges)
        # A narrow distribution averaged over a cloud of points is as lumpy as the cloud.
        turns = np.count_nonzero(np.diff(np.sign(np.diff(heights[heights > 0.05 * heights.max()]))))
        if turns > _MOST_TURNS:
            heights = _smoothed(heights, _KERNEL_WIDTH * law.spread[0] / (edges[1] - edges[0]))
    else:
        q = (np.arange(20 * points) + 0.5) / (20 * points)
        values = law.quantile_values(q)[:, 0]
        # The shortest quarter keeps the kernel narrow when there are several modes.
        quarter = (values[len(q) // 4 :] - values[: -(len(q) // 4)]).min()
        width = _KERNEL_WIDTH * min(float(law.spread[0]), 2 * quarter) / (edges[1] - edges[0])
        counts = np.histogram(values, edges)[0] / len(q)
        heights = _smoothed(counts / np.diff(edges), max(width, 0.5))
    return (edges[1:] + edges[:-1]) / 2, np.maximum(heights, 0.0)


def _smoothed(values: Floats, width: float) -> Floats:
    reach = min(int(3 * width) + 1, len(values) - 1)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return np.convolve(np.pad(values, reach, "symmetric"), kernel / kernel.sum(), "valid")


def highest_density(law: Law, level: float, step: float) -> list[tuple[float, float]]:
    """The shortest set of intervals that holds probability ``level``.

    The values are multiples of ``step``, unless that is 0.
    """
    if step:
        outside = _UNLISTED * (1 - level)
        first, last = np.round(law.quantile_values(np.array([outside, 1 - outside]))[:, 0] / step)
        if last - first < _MOST_LISTED:
            return _likeliest(law, level, np.arange(first, last + 1) * step, step)
        pieces = []
    else:
        q = np.linspace(0, 1, _CELLS + 1)
        x = law.quantile_values(np.clip(q, _ENDS, 1 - _ENDS))[:, 0]
        pieces = _pieces(np.diff(x), level, law.smooth)
    if len(pieces) > 1:
        ends = law.quantile_values(np.clip(np.ravel(pieces), _ENDS, 1 - _ENDS))[:, 0]
        return [(float(a), float(b)) for a, b in ends.reshape(-1, 2)]
    starts = np.linspace(0, 1 - level, _CELLS // 5 + 1)
    low, high = (
        law.quantile_values(np.clip(p, _ENDS, 1 - _ENDS))[:, 0] for p in (starts, starts + level)
    )
    best = int(np.argmin(high - low))
    return [(float(low[best]), float(high[best]))]


def _likeliest(law: Law, level: float, values: Floats, step: float) -> list[tuple[float, float]]:
    """Runs of the fewest ``values`` that hold ``level`` between them."""
    edges = np.append(values[0] - step, values) + step / 2
    chances = np.diff(law.tail(edges[:, None], upper=False).value[:, 0])
    # Rounded, so that equal chances are taken in order and stay in one run.
    order = np.argsort(-chances.round(12), kind="stable")
    kept = np.sort(order[: np.searchsorted(chances[order].cumsum(), level) + 1])
    runs = np.split(values[kept] + 0.0, np.flatnonzero(np.diff(kept) > 1) + 1)
    return [(float(run[0]), float(run[-1])) for run in runs]


def _pieces(widths: Floats, level: float, smooth: bool) -> list[tuple[float, float]]:
    """Ranges of probability on which the cells are narrowest."""
    log_widths = np.log(np.maximum(widths, np.finfo(float).tiny))
    if not smooth:
        log_widths = np.log(_smoothed(np.exp(log_widths), _NOISE_CELLS / 6))
    q = np.linspace(0, 1, 40 * _CELLS + 1)
    centres = (q[1:] + q[:-1]) / 2
    fine = np.interp(centres, (np.arange(_CELLS) + 0.5) / _CELLS, log_widths)
    # The outermost cells reach further than their centres show.
    fine += 1e-9 * np.abs(centres - 0.5)
    threshold = np.quantile(fine, level)
    changes = np.flatnonzero(np.diff(np.concatenate([[0], fine <= threshold, [0]])))
    depth = 0.01 if smooth else -np.log(_NOISY_VALLEY)
    pieces = [list(changes[:2])]
    for start, stop in changes[2:].reshape(-1, 2):
        if fine[pieces[-1][1] : start].max() < threshold + depth:
            pieces[-1][1] = stop
        else:
            pieces.append([start, stop])
    return [(q[start], q[stop]) for start, stop in pieces]
