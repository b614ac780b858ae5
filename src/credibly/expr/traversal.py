"""Walking a graph and rewriting it, with no recursion: users build long chains in loops."""

from collections.abc import Iterable, Mapping, Sequence

from credibly.expr import ops, structure
from credibly.expr.graph import Expr
from credibly.expr.primitives import ELEMENTWISE


def ordered(outputs: Iterable[Expr]) -> list[Expr]:
    """Every node under ``outputs``, each after its arguments."""
    order: list[Expr] = []
    seen: set[Expr] = set()
    for output in outputs:
        if output in seen:
            continue
        seen.add(output)
        stack = [(output, iter(output.args))]
        while stack:
            node, pending = stack[-1]
            for arg in pending:
                if arg not in seen:
                    seen.add(arg)
                    if arg.args:
                        stack.append((arg, iter(arg.args)))
                        break
                    order.append(arg)
            else:
                order.append(node)
                stack.pop()
    return order


def inputs_of(*outputs: Expr) -> dict[Expr, None]:
    """The inputs that ``outputs`` depend on, as an ordered set."""
    return {node: None for node in ordered(outputs) if node.op == "input"}


def substitute(outputs: Sequence[Expr], replacements: Mapping[Expr, Expr]) -> list[Expr]:
    """``outputs`` with some nodes replaced by others of the same shape, simplified again."""
    new = dict(replacements)
    for node in ordered(outputs):
        if node in new or not any(arg in new for arg in node.args):
            continue
        args = [new.get(arg, arg) for arg in node.args]
        if node.op in ELEMENTWISE:
            new[node] = structure.broadcast(ops.build(node.op, *args), node.shape)
        else:
            new[node] = structure.rebuild(node, args[0])
    return [new.get(output, output) for output in outputs]
