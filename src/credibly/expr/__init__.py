"""The expression graph: primitives, shapes, simplification and derivatives."""

from credibly.expr.graph import Expr, Operand, Variable, as_expr, constant, variable

__all__ = ["Expr", "Operand", "Variable", "as_expr", "constant", "variable"]
