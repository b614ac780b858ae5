"""An observation's total log likelihood, in as little arithmetic as its structure allows."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from credibly._types import Floats
from credibly.distributions import Mixture, Normal
from credibly.expr import Expr, constant, ops
from credibly.expr.affine import Affine, affine, is_affine
from credibly.expr.graph import ZERO
from credibly.expr.structure import broadcast, matvec, total
from credibly.expr.traversal import ordered, substitute
from credibly.model.definition import Definition, Observation, layout
from credibly.model.rows import distinct_rows

# Past this many coefficients, the triangular factor is rarely much smaller than the data.
_MAX_COEFFICIENTS = 300
# Residuals within this many units in the last place of the data are rounding, not spread.
_ROUNDING_ULPS = 2


def total_log_likelihood(seen: Observation) -> Expr:
    if not seen.data.size:
        return ZERO
    if type(seen.distribution) is Normal and seen.data.size > 1:
        reduced = _normal(seen)
        if reduced is not None:
            return reduced
    terms = seen.log_likelihood
    rows = distinct_rows([terms], terms.size) if terms.size > 1 else None
    return total(terms) if rows is None else total(rows.expressions[0], rows.counts)


def _normal(seen: Observation) -> Expr | None:
    """Reduce normal data to sufficient statistics."""
    mu, sigma = (
        x.reshape(()) if x.size == 1 else broadcast(x, seen.data.shape)
        for x in (seen.distribution.parameters[name] for name in ("mu", "sigma"))
    )
    data = seen.data.ravel()
    if sigma.size == 1 and (regression := linear_fit(seen, seen.distribution.parameters["mu"])):
        return _from_squares(constant(data.size), _squares(*regression), sigma)
    rows = distinct_rows([mu, sigma], data.size)
    if rows is None:
        return None
    mu, sigma = rows.expressions
    # Each group is measured from one of its own values, so a large offset costs no digits.
    anchor = np.empty(len(rows.counts))
    anchor[rows.group] = data
    near = data - anchor[rows.group]
    shift = np.bincount(rows.group, near) / rows.counts
    within = np.bincount(rows.group, (near - shift[rows.group]) ** 2)
    gap = (mu - constant(anchor)) - constant(shift)
    counts = constant(rows.counts)
    return total(_from_squares(counts, constant(within) + counts * (gap * gap), sigma))


def _from_squares(count: Expr, squares: Expr, sigma: Expr) -> Expr:
    peak = Normal(0, sigma).log_density(ZERO, in_support=True)
    precision = 1 / sigma
    return count * peak - 0.5 * (squares * precision * precision)


@dataclass(frozen=True)
class LeastSquares:
    """The sum of squares at b is ``residual + |factor @ (b - best) - leftover|**2``."""

    best: Floats
    factor: Floats
    leftover: Floats
    residual: float


def triangular_factor(matrix: Floats) -> Floats:
    """R of the QR decomposition."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def least_squares(design: Floats, data: Floats) -> LeastSquares:
    """Reduce a regression by QR, which does not square the design's condition number."""
    width = design.shape[1]
    factor = triangular_factor(np.column_stack([design, data]))[:width]
    norms = np.sqrt((factor[:, :width] ** 2).sum(axis=0))
    norms[norms == 0] = 1.0
    best = np.linalg.lstsq(factor[:, :width] / norms, factor[:, width])[0] / norms
    # A second pass on the residuals recovers the digits that an offset took from the first.
    factor = triangular_factor(np.column_stack([design, data - design @ best]))
    residual = float((factor[width:, width] ** 2).sum())
    if residual <= ((_ROUNDING_ULPS * np.spacing(data)) ** 2).sum():
        residual = 0.0
    return LeastSquares(best, factor[:width, :width], factor[:width, width], residual)


_FITS: WeakKeyDictionary[Observation, tuple[Expr, tuple[Affine, LeastSquares]]] = (
    WeakKeyDictionary()
)


def linear_fit(seen: Observation, location: Expr) -> tuple[Affine, LeastSquares] | None:
    """The least-squares fit of ``location`` to the data, if it is linear in a few parameters.

    The likelihood and the search for a start both need it, so it is kept while ``seen`` lives.
    """
    kept = _FITS.get(seen)
    if kept is not None and kept[0] is location:
        return kept[1]
    if location.size == 1 or location.op == "input":
        return None
    nodes = ordered([location])
    indexed = any(node.op in ("take", "cumsum") and node.size == location.size for node in nodes)
    width = sum(node.size for node in nodes if node.op == "input")
    if indexed or not 0 < width <= _MAX_COEFFICIENTS:
        return None
    form = affine(broadcast(location, seen.data.shape))
    if form is None:
        return None
    _FITS[seen] = location, (form, least_squares(form.matrix, seen.data.ravel() - form.offset))
    return _FITS[seen][1]


def _squares(form: Affine, fit: LeastSquares) -> Expr:
    """The sum of squared residuals."""
    gaps = constant(-fit.leftover)
    for node, columns in layout(form.inputs).items():
        away = node.reshape(-1) - constant(fit.best[columns])
        gaps = ops.add(gaps, matvec(fit.factor[:, columns], False, away))
    return constant(fit.residual) + total(gaps * gaps)


def is_generalised_linear(definition: Definition, scaled_effects: bool = False) -> bool:
    """Whether this is a generalised linear model, give or take its priors.

    With ``scaled_effects``, a positive scalar times a vector parameter counts as linear too.
    """

    def linked(expression: Expr) -> bool:
        if scaled_effects:
            expression = substitute([expression], _scaled_effects(expression))[0]
        while expression.op in ("exp", "expit", "sqrt", "take", "fill"):
            expression = expression.args[0]
        return is_affine(expression)

    distributions = [seen.distribution for seen in definition.observations.values()]
    return not definition.factors and all(
        not isinstance(d, Mixture) and all(map(linked, d.parameters.values()))
        for d in distributions
    )


def _scaled_effects(expression: Expr) -> dict[Expr, Expr]:
    """Each product such as ``tau * z``, with its ``z``."""
    return {
        node: effects
        for node in ordered([expression])
        if node.op == "mul" and all(arg.op == "input" for arg in node.args)
        for scale, effects in (node.args, node.args[::-1])
        if scale.size == 1 and scale.attr.low >= 0 and effects.shape == node.shape != ()
    }
