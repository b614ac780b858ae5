"""Group effects that the user has non-centred by hand, as in ``mu + tau * z``."""

from typing import NamedTuple

import numpy as np

from credibly.expr import Expr
from credibly.expr.graph import ZERO
from credibly.expr.traversal import ordered
from credibly.model import Definition


class Product(NamedTuple):
    """``location`` is zero unless one parameter is added to the product directly."""

    effects: Expr
    scale: Expr
    location: Expr


def products(definition: Definition) -> list[Product]:
    """Each place in the likelihood where something multiplies an unbounded vector parameter."""
    effects = {
        p.node
        for p in definition.parameters
        if p.node.size > 1 and p.prior.proper and p.node.attr.low == -np.inf
    }
    if not effects:
        return []
    laws = [seen.distribution for seen in definition.observations.values()]
    nodes = ordered(x for law in laws for x in law.parameters.values())
    added = {_source(b): a for _, a, b in _operands(nodes, "add") if a.op == "input"}
    return [
        Product(_source(b), a, added.get(node, ZERO))
        for node, a, b in _operands(nodes, "mul")
        if _source(b) in effects
    ]


def _operands(nodes: list[Expr], op: str) -> list[tuple[Expr, ...]]:
    """Each such node with its two arguments, both ways round."""
    return [(n, *args) for n in nodes if n.op == op for args in (n.args, n.args[::-1])]


def _source(expression: Expr) -> Expr:
    """What ``expression`` indexes or repeats."""
    while expression.op in ("take", "reshape", "broadcast"):
        expression = expression.args[0]
    return expression
