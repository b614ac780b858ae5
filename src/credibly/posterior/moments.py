"""Telling when a mean or sd does not exist, although a finite sum gives a number for it."""

import math
from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np

from credibly._types import Bools, Floats
from credibly.expr import Expr
from credibly.expr.ranges import value_range
from credibly.expr.traversal import inputs_of, ordered
from credibly.model import Definition
from credibly.posterior.cloud import Cloud
from credibly.posterior.pareto import RELIABLE_K, tail_index

# A moment is withheld if the outermost so much probability holds more than such a share of it.
# That holds 3% of the variance of Student-t with 3 degrees of freedom, and half of what a grid sees
# with 2.
FAR_TAIL, DOMINANT_SHARE = 1e-5, 0.12

# A heavy tail shows as one point with this many times the average share of a moment.
_SUSPECT_MULTIPLE = 50
# With fewer draws' worth than this behind it, one point's share of a moment matters.
_SUSPECT_SHARE, _PLAIN_SHARE = 0.02, 0.15
# Draws may hide a tail with no variance if this share of theirs lies this many sds out. Student-t
# has 20% there with 3 degrees of freedom, and 4% with 5.
_OUTLYING_SHARE, _OUTLYING = 0.1, 5.0
# Poles that less probability than this lies beyond are too far out to matter.
_NEGLIGIBLE = 1e-9
_ZOOMS, _ZOOM_POINTS = 4, 64
_BLOWN_UP = 1e3
_MOST_POLES = 200


Tails: TypeAlias = Literal["bounded", "light", "unknown"]


def is_bounded(expression: Expr) -> bool:
    return all(map(math.isfinite, value_range(expression)))


def tails_of(expression: Expr, definition: Definition) -> Tails:
    """What the model alone says: it is bounded, or its parameters' priors have variances."""
    if is_bounded(expression):
        return "bounded"
    used = inputs_of(expression)
    light = all(p.has_variance for p in definition.parameters if p.node in used)
    return "light" if light else "unknown"


def tail_dominated(sizes: Floats, weights: Floats, tails: Tails) -> Bools:
    """For each row of absolute or squared deviations, whether its tail dominates its mean.

    A few thousand draws can make a skewed but light tail look heavy, so that needs more evidence.
    """
    if tails == "bounded":
        return np.zeros(len(sizes), bool)
    share, index = (_PLAIN_SHARE, 1.0) if tails == "light" else (_SUSPECT_SHARE, RELIABLE_K)
    terms = sizes * weights
    totals = terms.sum(axis=1)
    heavy = terms.max(axis=1) > max(share, _SUSPECT_MULTIPLE / len(weights)) * totals
    for row in np.flatnonzero(heavy):
        heavy[row] = tail_index(terms[row]) > index
    return np.asarray(heavy | far_tail_dominates(sizes, weights))


def outlying(squares: Floats, weights: Floats) -> bool:
    """Whether any row of squared deviations owes much of its mean to a few far points."""
    variance = squares @ weights
    far = squares > _OUTLYING**2 * variance[:, None]
    return bool(far.any() and ((squares * far) @ weights > _OUTLYING_SHARE * variance).any())


def far_tail_dominates(sizes: Floats, weights: Floats) -> Bools:
    """The same, for weighted points that reach far into the tails."""
    totals = sizes @ weights
    # Only points this far out can hold a dominant share in so little probability.
    far = sizes > (0.1 * DOMINANT_SHARE / FAR_TAIL) * totals[:, None]
    found = np.zeros(len(sizes), bool)
    for row in np.flatnonzero(far.any(axis=1)):
        outward = np.flatnonzero(far[row])
        if sizes[row, outward] @ weights[outward] <= DOMINANT_SHARE * totals[row]:
            continue
        outward = outward[np.argsort(-sizes[row, outward])]
        beyond = outward[np.cumsum(weights[outward]) <= FAR_TAIL]
        found[row] = sizes[row, beyond] @ weights[beyond] > DOMINANT_SHARE * totals[row]
    return found


def denominators(expression: Expr) -> list[Expr]:
    """What ``expression`` divides by that could change sign."""
    found = []
    for node in ordered([expression]):
        if node.op == "div" and not node.args[1].is_constant:
            low, high = value_range(node.args[1])
            if low < 0 < high:
                found.append(node.args[1])
    return found


def has_pole(
    expression: Expr,
    condition: Expr | None,
    cloud: Cloud,
    evaluate: Callable[[Expr, Floats], Floats],
    spread: Floats,
) -> Bools:
    """For each element, whether it is unbounded where a denominator passes through zero."""

    def rows(e: Expr, points: Floats) -> Floats:
        return evaluate(e, points).reshape(points.shape[1], -1).T

    found = np.zeros(expression.size, bool)
    for denominator in denominators(expression):
        signs = rows(denominator, cloud.points) > 0
        crossing = np.minimum(signs @ cloud.weights, ~signs @ cloud.weights) > _NEGLIGIBLE
        for element in np.flatnonzero(crossing)[:_MOST_POLES]:
            sides = [np.argmax(cloud.weights * side) for side in (signs[element], ~signs[element])]
            ends = far = cloud.points[:, sides]
            for _ in range(_ZOOMS):
                line = np.linspace(ends[:, 0], ends[:, 1], _ZOOM_POINTS, axis=1)
                change = max(int(np.argmin(rows(denominator, line)[element] > 0)), 1)
                ends = line[:, change - 1 : change + 1]
            allowed = True if condition is None else rows(condition, ends) != 0
            with np.errstate(invalid="ignore"):
                jump = np.abs(rows(expression, ends) - rows(expression, far))
            found |= ((jump > _BLOWN_UP * spread[:, None]) & allowed).any(axis=1)
    return found
