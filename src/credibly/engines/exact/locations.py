"""Integrating the locations out of normal rows, by least squares.

Locations that share no row, such as group means, are solved all at once. Each cluster of the
others is a regression.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from credibly._types import Bools, Floats, Ints
from credibly.engines.exact.blocks import EPSILON, LOCATION, Blocks, Cluster
from credibly.engines.exact.forms import NONE, Linear, grouped, require
from credibly.errors import ImproperPosteriorError
from credibly.expr.affine import MAX_COEFFICIENTS
from credibly.model.likelihood import least_squares

# Factoring a wider cluster takes many seconds, and a sampler can use its sparsity.
_WIDEST = 2_000
# Residuals within this many units in the last place of their terms are rounding, not spread.
_ROUNDING_ULPS = 2
# A smaller share of the largest entry of a direction is noise, and is left out of its name.
_NEGLIGIBLE_ENTRY = 1e-6
_MOST_NAMED = 6
# The squared deviations of smaller values underflow.
_SMALLEST_DATA = 1e-140
_LOG_TWO_PI = math.log(2 * math.pi)


class NormalRows(NamedTuple):
    """``data`` is normal about ``mean``, with sd ``factor / sqrt(t)`` for the column ``scale``."""

    mean: Linear
    data: Floats
    scale: Ints
    factor: Floats
    prior: bool


class _Squares(NamedTuple):
    """Sums of squares, each with the column of its scale and what rounding alone could give."""

    scale: Ints
    residual: Floats
    rounding: Floats


@np.errstate(over="ignore", invalid="ignore")
def integrate_locations(
    blocks: Blocks, parts: Sequence[NormalRows], labels: Callable[[], list[str]]
) -> list[float]:
    """Fill in the locations, update their scales, and give terms of the log evidence."""
    size = len(blocks.kind)
    if not parts:
        _require_informed(blocks, np.zeros(size, np.int64), labels)
        return []
    mean, scale, factor = _joined(parts)
    require(not 0 < np.abs(mean.offset / factor).max() < _SMALLEST_DATA)
    # NONE indexes a last, spare entry, which gathers the rows that have no location or no scale.
    columns = np.where(mean.weights != 0, mean.columns, NONE)
    leader = _leaders(columns, size)
    lead = leader[columns.max(axis=1)]
    scale_of = np.full(size + 1, NONE)
    scale_of[lead] = scale
    require((scale_of[lead] == scale) | (lead == size))
    blocks.scale = scale_of[leader[:size]]
    alone = (np.bincount(leader)[lead] == 1) | (lead == size)
    _require_informed(blocks, np.bincount(lead, minlength=size + 1)[leader[:size]], labels)

    single = slice(None) if alone.all() else alone
    slope = mean.weights[single].sum(axis=1)
    rows = (lead[single], slope, -mean.offset[single], factor[single], scale[single])
    squares = [_solve_singles(blocks, *rows, labels)]
    log_roots = [float(np.log(blocks.root[blocks.root > 0]).sum())]
    if not alone.all():
        prior = np.concatenate([np.full(len(part.data), part.prior) for part in parts])
        for at in grouped(np.flatnonzero(~alone), lead):
            form = mean.rows(at).times(1 / factor[at])
            fit, log_root = _solve_cluster(blocks, form, prior[at], scale[at[:1]], labels)
            squares.append(fit)
            log_roots.append(log_root)
    known = _update_scales(blocks, scale, squares)
    spare_rows = len(scale) - int((blocks.kind == LOCATION).sum())
    return [*log_roots, -known, -float(np.log(factor).sum()), -spare_rows * _LOG_TWO_PI / 2]


def _joined(parts: Sequence[NormalRows]) -> tuple[Linear, Ints, Floats]:
    """All rows as (mean - data), with their scales and factors."""
    width = max(1, *(part.mean.columns.shape[1] for part in parts))
    ends = np.cumsum([len(part.data) for part in parts])
    require(ends[-1] * width <= MAX_COEFFICIENTS)
    columns, weights = np.zeros((ends[-1], width), np.int64), np.zeros((ends[-1], width))
    for part, end in zip(parts, ends, strict=True):
        at = (slice(end - len(part.data), end), slice(part.mean.columns.shape[1]))
        columns[at], weights[at] = part.mean.columns, part.mean.weights
    offset = np.concatenate([part.mean.offset - part.data for part in parts])
    scale = np.concatenate([part.scale for part in parts])
    return Linear(columns, weights, offset), scale, np.concatenate([p.factor for p in parts])


def _leaders(columns: Ints, size: int) -> Ints:
    """For each column, the lowest that it is linked to through shared rows."""
    leader = np.arange(size + 1)
    if columns.shape[1] == 1:
        return leader
    columns = np.where(columns == NONE, columns.max(axis=1, keepdims=True), columns)
    while True:
        leads = leader[columns]
        lowest = np.broadcast_to(leads.min(axis=1, keepdims=True), leads.shape)
        apart = leads != lowest
        if not apart.any():
            return leader
        np.minimum.at(leader, leads[apart], lowest[apart])
        while (leader[leader] != leader).any():
            leader = leader[leader]


def _require_informed(
    blocks: Blocks, information: Floats | Ints, labels: Callable[[], list[str]]
) -> None:
    idle = (blocks.kind == LOCATION) & (information == 0)
    if idle.any():
        name = labels()[int(np.argmax(idle))]
        raise ImproperPosteriorError(
            f"The posterior of {name} is improper: its prior is flat, and no observed value "
            f"depends on it. Add data, remove {name}, or give it a proper prior such as cb.Normal."
        )


def _solve_singles(
    blocks: Blocks,
    column: Ints,
    slope: Floats,
    data: Floats,
    factor: Floats,
    scale: Ints,
    labels: Callable[[], list[str]],
) -> _Squares:
    size = len(blocks.kind)
    lever = slope / factor
    information = np.bincount(column, lever * lever, size + 1).astype(np.float64)
    present = np.bincount(column, minlength=size + 1)[:size] > 0
    _require_informed(
        blocks, np.bincount(column, np.abs(slope), size + 1)[:size] + ~present, labels
    )
    information[:size][~present] = information[size] = np.inf
    require(np.isfinite(information[:size][present]) & (information[:size][present] > 0))
    centre, residual = np.zeros(size + 1), data
    for _ in range(2):  # the second pass recovers the digits that an offset took from the first
        step = np.bincount(column, lever * (residual / factor), size + 1) / information
        centre += step
        residual = residual - slope * step[column]
    blocks.centre, blocks.root = centre[:size], information[:size] ** -0.5
    rounding = _ROUNDING_ULPS * np.spacing(data) / factor
    return _Squares(scale, (residual / factor) ** 2, rounding * rounding)


def _solve_cluster(
    blocks: Blocks,
    form: Linear,
    prior: Bools,
    scale: Ints,
    labels: Callable[[], list[str]],
) -> tuple[_Squares, float]:
    """Solve one regression. Also gives the log determinant of its root."""
    columns, design = form.dense()
    count, width = design.shape
    require(width <= _WIDEST)
    padding = (0, max(width - count, 0))
    data = np.pad(-form.offset, padding) if count < width else -form.offset
    design = np.pad(design, (padding, (0, 0))) if count < width else design
    require(np.isfinite((design * design).sum() + data @ data))
    fit = least_squares(design, data)
    norms = np.sqrt((fit.factor**2).sum(axis=0))
    norms[norms == 0] = 1.0
    _, singular, directions = np.linalg.svd(fit.factor / norms)
    noise = 2 * EPSILON * (width + math.sqrt(count)) * singular[0]
    if singular[-1] <= noise:
        direction = np.where(np.abs(directions[-1]) > _NEGLIGIBLE_ENTRY, directions[-1], 0) / norms
        # A proper prior rules the direction out, however weakly: the fault is then rounding's.
        held = design[:count][prior]
        require(np.abs(held @ direction) <= _NEGLIGIBLE_ENTRY * (np.abs(held) @ np.abs(direction)))
        names = labels()
        raise _unidentified([names[column] for column in columns], direction)
    root = np.asarray(np.linalg.inv(fit.factor), np.float64)
    blocks.centre[columns] = centre = fit.best + root @ fit.leftover
    blocks.cluster[columns] = len(blocks.clusters)
    blocks.clusters.append(Cluster(columns, root))
    blocks.doubt[columns] = noise / singular[-1]
    terms = _ROUNDING_ULPS * EPSILON * (np.abs(design) @ np.abs(centre))
    squares = _Squares(scale, np.array([fit.residual]), np.array([terms @ terms]))
    return squares, -float(np.log(np.abs(np.diag(fit.factor))).sum())


def _unidentified(names: list[str], direction: Floats) -> ImproperPosteriorError:
    moved = np.flatnonzero(direction)
    steps = [f"{names[i]} by {direction[i] / direction[moved[0]]:.6g}" for i in moved[:_MOST_NAMED]]
    rest = f" and {len(moved) - _MOST_NAMED} more" * (len(moved) > _MOST_NAMED)
    return ImproperPosteriorError(
        "The posterior is improper: the data cannot tell these parameters apart. The fit is the "
        f"same all along the direction that changes {', '.join(steps)}{rest}. Remove one of them, "
        "add data that separate them, or give them proper priors such as cb.Normal."
    )


def _update_scales(blocks: Blocks, scale: Ints, squares: list[_Squares]) -> float:
    """Add the rows to their scales' gamma laws. Gives half the squares of those that have none."""
    bins = len(blocks.kind) + 1
    owner, *sums = (np.concatenate(arrays) for arrays in zip(*squares, strict=True))
    residual, rounding = (np.bincount(owner + 1, values, bins) for values in sums)
    require(np.isfinite(residual))
    rows = np.bincount(scale + 1, minlength=bins)
    blocks.a += (rows - np.bincount(blocks.scale + 1, minlength=bins))[1:] / 2
    blocks.b += np.where(residual > rounding, residual, 0.0)[1:] / 2
    # Each row's rounding moves the fit by about its own size over the rows' sd.
    squares_seen = np.concatenate([rows[:1], 2 * blocks.b])
    share = np.sqrt(rounding / np.where(squares_seen > 0, squares_seen, np.inf))
    scales = np.flatnonzero(rows[1:])
    blocks.doubt[scales] += share[scales + 1] + EPSILON * rows[scales + 1]
    located = blocks.kind == LOCATION
    blocks.doubt[located] += (share + EPSILON * rows)[blocks.scale[located] + 1]
    return float(residual[0] / 2)
