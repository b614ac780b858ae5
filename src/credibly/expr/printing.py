"""An expression as a short formula, for messages and axis titles."""

import numpy as np

from credibly.expr.graph import Expr

_INFIX = {
    "lt": ("<", 0),
    "le": ("<=", 0),
    "eq": ("==", 0),
    "add": ("+", 1),
    "sub": ("-", 1),
    "mul": ("*", 2),
    "mulz": ("*", 2),
    "div": ("/", 2),
    "pow": ("**", 4),
}
_NEGATION = 2
_DEPTH = 5  # deeper terms print as an ellipsis


def formula(node: Expr, depth: int = _DEPTH, binding: int = 0) -> str:
    """``node`` as text, in brackets if it binds less tightly than ``binding``."""
    if node.op == "input":
        return str(node.attr.name)
    if node.is_constant:
        return f"{node.attr.item():g}" if node.size == 1 else "data"
    if not depth:
        return "..."
    if node.op in ("reshape", "fill"):
        return formula(node.args[0], depth, binding)
    if node.op == "take":
        source = node.args[0]
        index = np.unravel_index(node.attr[0], source.shape) if node.size == 1 else ("...",)
        return f"{formula(source, depth - 1, 5)}[{', '.join(map(str, index))}]"
    if node.op == "neg":
        text, strength = "-" + formula(node.args[0], depth - 1, _NEGATION), _NEGATION
    elif node.op in _INFIX:
        symbol, strength = _INFIX[node.op]
        left = formula(node.args[0], depth - 1, strength)
        text = f"{left} {symbol} {formula(node.args[1], depth - 1, strength + 1)}"
    else:
        return f"{node.op}({', '.join(formula(arg, depth - 1) for arg in node.args)})"
    return f"({text})" if strength < binding else text
