"""Events that compare one quantity with numbers, such as ``abs(d) < 1``: sums of its intervals."""

import sys
from dataclasses import dataclass

import numpy as np

from credibly._types import Bools, Floats
from credibly.expr import Expr, constant
from credibly.expr.traversal import ordered, substitute
from credibly.posterior.law import Event, Figure, Law


@dataclass(frozen=True)
class Intervals:
    """``inside`` says whether the event holds before, between and after the sorted ``cuts``."""

    quantity: Expr
    cuts: Floats
    inside: Bools


def intervals(event: Expr) -> Intervals | None:
    compared, cuts, pending = [], [], [event]
    while pending:
        node = pending.pop()
        varying = [arg for arg in node.args if not arg.is_constant]
        if node.shape:
            return None
        if node.op in ("minimum", "maximum") or (node.op == "eq" and _is_negation(node)):
            pending += varying
        elif node.op in ("lt", "le") and len(varying) == 1:
            cut = next(float(arg.value) for arg in node.args if arg.is_constant)
            folded = varying[0].op == "abs"
            compared.append(varying[0].args[0] if folded else varying[0])
            cuts += [cut, -cut] if folded else [cut]
        else:
            return None
    if not (compared and all(_same(compared[0], x) for x in compared)):
        return None
    edges = np.unique([cut for cut in cuts if np.isfinite(cut)] or [0.0])
    probes = [-sys.float_info.max, *(edges[1:] + edges[:-1]) / 2, sys.float_info.max]
    holds = [substitute([event], dict.fromkeys(compared, constant(x)))[0].value for x in probes]
    return Intervals(compared[0], edges, np.array(holds) != 0)


def _is_negation(node: Expr) -> bool:
    return node.args[1].is_constant and node.args[0].op in ("lt", "le", "eq", "minimum", "maximum")


def _same(a: Expr, b: Expr) -> bool:
    """Whether two expressions were written alike."""
    left, right = ordered([a]), ordered([b])
    twins = dict(zip(left, right, strict=False))
    return len(left) == len(right) and all(
        x is y
        or (
            (x.op, x.shape, len(x.args)) == (y.op, y.shape, len(y.args))
            and x.op not in ("input", "matvec")
            and all(twins[p] is q for p, q in zip(x.args, y.args, strict=True))
            and np.array_equal(x.attr, y.attr)
        )
        for x, y in twins.items()
    )


class IntervalLaw(Event):
    """Whether a continuous quantity with the law ``margin`` lies in some intervals: 1 or 0."""

    def __init__(self, law: Law, event: Intervals) -> None:
        super().__init__(law, 1, True)
        cuts = event.cuts[:, None]
        below, above = law.tail(cuts, upper=False), law.tail(cuts, upper=True)
        # Each interval is measured in its nearer tail, where small numbers keep their digits.
        from_below = np.diff(below.value[:, 0], prepend=0, append=1)
        from_above = -np.diff(above.value[:, 0], prepend=1, append=0)
        high = np.concatenate([[False], below.value[:-1, 0] > 0.5, [True]])
        total = np.where(high, from_above, from_below)[event.inside].sum(keepdims=True)
        error = np.maximum(below.error, above.error).sum(axis=0)
        self._probability = Figure(np.clip(total, 0.0, 1.0), 2 * error)
