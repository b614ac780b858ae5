"""The limits of each parameter: its prior's, tightened by what the data rule out."""

import numpy as np

from credibly.errors import DataError, ModelError
from credibly.expr import Expr, constant, ops
from credibly.expr.affine import affine
from credibly.expr.structure import broadcast
from credibly.model.definition import Definition, Parameter
from credibly.model.transforms import Bounded


def limits(definition: Definition) -> dict[Expr, Bounded]:
    """Limits by parameter.

    Data from Uniform(0, theta) put a cliff in the density at their maximum. Making that the limit
    of theta leaves a smooth density, which every engine handles better.
    """
    found = {
        p.node: [_finite(p, p.prior.support.lower), _finite(p, p.prior.support.upper)]
        for p in definition.parameters
    }
    for seen in definition.observations.values():
        support = seen.distribution.support
        for edge, sign in ((support.lower, -1), (support.upper, 1)):
            if edge is None or edge.is_constant or not seen.data.size:
                continue
            form = affine(broadcast(edge, seen.data.shape))
            if form is None or form.matrix.shape[1] != 1:
                continue
            # sign * (slope * parameter + offset - data) >= 0 on every row
            node, slope = form.inputs[0], form.matrix[:, 0]
            for side, (op, pick) in enumerate((("maximum", np.max), ("minimum", np.min))):
                rows = sign * slope < 0 if side else sign * slope > 0
                if rows.any():
                    cut = constant(pick((seen.data.ravel() - form.offset)[rows] / slope[rows]))
                    known = found[node][side]
                    found[node][side] = cut if known is None else ops.apply(op, known, cut)
            _check_room(seen.name, node, *found[node])
    return {node: Bounded(*pair) for node, pair in found.items()}


def _finite(parameter: Parameter, limit: Expr | None) -> Expr | None:
    if limit is None or not limit.is_constant or np.isfinite(limit.attr).all():
        return limit
    if np.isfinite(limit.attr).any():
        raise ModelError(
            f"Some limits of '{parameter.name}' are finite and others are not. "
            "Make it two parameters."
        )
    return None


def _check_room(name: str, node: Expr, lower: Expr | None, upper: Expr | None) -> None:
    if lower is None or upper is None or not (lower.is_constant and upper.is_constant):
        return
    if (lower.value >= upper.value).any():
        raise DataError(
            f"No value of '{node}' allows all of '{name}': it would have to lie above {lower} "
            f"and below {upper}. Check the data, or widen the prior."
        )
