"""Finding the rows of a likelihood that are the same, so that each is computed once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from credibly._types import Floats, Ints
from credibly.expr import Expr, ops
from credibly.expr.primitives import ELEMENTWISE
from credibly.expr.structure import matvec, take
from credibly.expr.traversal import ordered


@dataclass(frozen=True)
class DistinctRows:
    expressions: list[Expr]
    """Each expression on the distinct rows only, in order of first appearance."""
    group: Ints
    """For each original row, which distinct row it is."""
    counts: Floats


def distinct_rows(expressions: Sequence[Expr], size: int) -> DistinctRows | None:
    """Merge the rows on which all ``expressions``, scalars or of ``size`` elements, agree.

    None if some part, such as a running sum, differs by row whatever the data.
    """
    nodes = _row_nodes(expressions)
    if nodes is None:
        return None
    keys = [key for node in nodes if (key := _key(node)) is not None]
    first, group = _group(keys, size)
    kept = _restricted(nodes, first)
    merged = [kept[e] if e in kept else _flat(e) for e in expressions]
    return DistinctRows(merged, group, np.bincount(group).astype(np.float64))


def on_rows(vector: Expr, rows: Ints) -> Expr:
    """Some elements of ``vector``, in rising order, computing no others if that can be done."""
    nodes = _row_nodes([vector])
    return _restricted(nodes, rows)[vector] if nodes else take(vector, rows, rows.shape)


def _restricted(nodes: list[Expr], rows: Ints) -> dict[Expr, Expr]:
    kept: dict[Expr, Expr] = {}
    for node in nodes:
        kept[node] = _on_rows(node, rows, [kept[a] if a in kept else _flat(a) for a in node.args])
    return kept


def _flat(node: Expr) -> Expr:
    return node.reshape(()) if node.size == 1 and node.shape else node


def _row_nodes(expressions: Sequence[Expr]) -> list[Expr] | None:
    """The nodes that have an element for each row, each after its arguments."""
    wanted = {expression for expression in expressions if expression.size > 1}
    nodes = []
    for node in reversed(ordered(expressions)):
        if node not in wanted:
            continue
        if node.op in ELEMENTWISE or node.op == "reshape":
            wanted.update(arg for arg in node.args if arg.size > 1)
        elif node.op not in ("const", "take", "fill", "matvec"):
            return None
        nodes.append(node)
    return nodes[::-1]


def _key(node: Expr) -> Floats | None:
    """The columns of data that make this node differ from row to row."""
    if node.op == "matvec":
        return np.asarray(node.attr[0].T if node.attr[1] else node.attr[0])
    return node.attr.reshape(-1, 1) if node.op in ("const", "take") else None


def _group(keys: list[Floats], size: int) -> tuple[Ints, Ints]:
    """The first row of each kind, and each row's kind."""
    if not keys:
        return np.zeros(1, np.int64), np.zeros(size, np.int64)
    table = np.ascontiguousarray(np.concatenate(keys, axis=1), dtype=np.float64)
    # Sorting one hash of the bits beats sorting rows. The check below catches a collision.
    bits = table.view(np.uint64)
    odd = np.cumprod(np.full(bits.shape[1], 0x9E3779B97F4A7C15, np.uint64))
    hashes = (bits ^ (bits >> np.uint64(32))) @ odd
    order = np.argsort(hashes)
    starts = np.concatenate([[True], hashes[order[1:]] != hashes[order[:-1]]])
    if not starts.all():
        leader = np.empty(size, np.int64)
        leader[order] = np.minimum.reduceat(order, np.flatnonzero(starts))[np.cumsum(starts) - 1]
        if (bits[leader] == bits).all():
            leads = leader == np.arange(size)
            return np.flatnonzero(leads), (np.cumsum(leads) - 1)[leader]
    return np.arange(size), np.arange(size)


def _on_rows(node: Expr, rows: Ints, args: list[Expr]) -> Expr:
    if len(rows) == node.size and node.ndim == 1:
        return node
    if node.op == "matvec":
        return matvec(_key(node)[rows], False, node.args[0])  # type: ignore[index]
    if node.op in ELEMENTWISE:
        return ops.apply(node.op, *args)
    return args[0] if node.op == "reshape" else take(node, rows, rows.shape)
