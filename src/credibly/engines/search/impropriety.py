"""Improper posteriors that can be read off the model, with no search."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from credibly._types import Floats, Ints
from credibly.backends.choice import evaluate
from credibly.distributions import Cauchy, StudentT
from credibly.errors import ImproperPosteriorError
from credibly.expr import Expr, variable
from credibly.expr.ranges import value_range
from credibly.expr.traversal import inputs_of
from credibly.model import Definition, Observation, Parameter
from credibly.model.definition import element_names
from credibly.model.transforms import NonCentred


def check_structure(definition: Definition) -> None:
    """Raise ImproperPosteriorError for an unused flat prior, a collapsing scale, or ties."""
    observed = [seen for seen in definition.observations.values() if seen.data.size]
    parts: list[tuple[object, list[Expr]]] = [(p, _arguments(p)) for p in definition.parameters]
    parts += [(seen, list(seen.distribution.parameters.values())) for seen in observed]
    parts += [(None, [factor]) for factor in definition.factors.values()]
    users = defaultdict(list)
    for part, expressions in parts:
        for node in inputs_of(*expressions):
            users[node].append(part)
    for parameter in definition.parameters:
        using = users[parameter.node]
        if not using and not parameter.prior.proper:
            raise ImproperPosteriorError(
                f"'{parameter.name}' has the improper prior {parameter.prior}, and no data depend "
                "on it. Observe data that use it, give it a proper prior, or remove it."
            )
        if using and all(_group_scale(part, parameter.node) for part in using):
            _check_group_scale(parameter)
        elif using and all(_heavy_tailed_scale(part, parameter.node) for part in using):
            _check_ties(parameter, [part for part in using if isinstance(part, Observation)])
        elif not parameter.prior.proper:
            _check_vanishing_scale(parameter, using)


def _arguments(parameter: Parameter) -> list[Expr]:
    return list(parameter.prior.parameters.values())


def _power_at_zero(parameter: Parameter) -> float:
    """a, where the prior probability below a small s goes as s**a; inf if it stays off zero."""
    prior = parameter.prior
    if parameter.node.attr.low != 0 or inputs_of(*_arguments(parameter)):
        return np.inf
    x = variable("x")
    log_density = evaluate([x], [prior.log_density(x)], np.exp([[-201.0, -200.0]]))[0]
    with np.errstate(invalid="ignore"):
        power = 1 + (log_density[1] - log_density[0]).min()
    return round(float(power), 9) if np.isfinite(power) else np.inf


def _effects(part: object) -> NonCentred | None:
    return NonCentred.of(part.prior) if isinstance(part, Parameter) and not part.ordered else None


def _group_scale(part: object, node: Expr) -> bool:
    if (form := _effects(part)) is None:
        return False
    scale = form.scale
    return scale is node or (scale.op == "sqrt" and scale.args[0] is node)


def _check_group_scale(parameter: Parameter) -> None:
    if not parameter.prior.proper and _power_at_zero(parameter) <= 0:
        raise ImproperPosteriorError(
            f"The posterior piles up without limit as '{parameter.name}' goes to 0: data can "
            f"never rule out that groups are the same, and {parameter.prior} has infinite mass "
            "there. Give it a proper prior, such as cb.HalfNormal."
        )


def _check_vanishing_scale(parameter: Parameter, using: list[object]) -> None:
    """The same for a scale's logarithm or a precision, which make it 0 at an infinite end."""
    node, forms = parameter.node, [form for form in map(_effects, using) if form is not None]
    scales = [form.scale for form in forms if node not in inputs_of(form.location)]
    if len(scales) < len(using) or inputs_of(*scales).keys() != {node}:
        return
    for end, way in ((node.attr.low, "falls"), (node.attr.high, "rises")):
        place = np.full((node.size, 1), end)
        if np.isinf(end) and not np.concatenate(evaluate([node], scales, place)).any():
            raise ImproperPosteriorError(
                f"The posterior does not fall off as '{parameter.name}' {way}: data can never "
                f"rule out that groups are the same, and {parameter.prior} has infinite mass "
                "there. Give it a proper prior."
            )


def _elements(expression: Expr, seen: Observation) -> tuple[Expr, Ints] | None:
    """The parameter that ``expression`` picks from, and its element for each observed value."""
    node = expression.args[0] if expression.op == "take" else expression
    if node.op != "input":
        return None
    index = expression.attr if expression.op == "take" else np.arange(node.size)
    return node, np.broadcast_to(index.reshape(expression.shape), seen.data.shape).ravel()


def _heavy_tailed_scale(part: object, node: Expr) -> bool:
    if not isinstance(part, Observation) or type(part.distribution) not in (StudentT, Cauchy):
        return False
    location, scale = (_elements(part.distribution.parameters[k], part) for k in ("mu", "sigma"))
    return location is not None and scale is not None and scale[0] is node


def _groups(seen: Observation) -> Iterator[tuple[int, tuple[Expr, int], Floats]]:
    """Scale element, location element and data of each group."""
    found = [_elements(seen.distribution.parameters[k], seen) for k in ("mu", "sigma")]
    (node, location), (_, scale) = (pair for pair in found if pair is not None)
    key = scale * node.size + location
    order = np.argsort(key, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(key[order])) + 1):
        yield int(scale[rows[0]]), (node, int(location[rows[0]])), seen.data.ravel()[rows]


def _check_ties(parameter: Parameter, observations: list[Observation]) -> None:
    """With the location on k equal values of n, mass goes as scale**(nu (n - k) - (k - 1))."""
    freedom = [seen.distribution.parameters.get("nu") for seen in observations]
    nu = max(1.0 if x is None else value_range(x)[x.is_constant] for x in freedom)
    estimated = any(x is not None and not x.is_constant for x in freedom)
    data = defaultdict(list)
    for seen in observations:
        for scale, location, values in _groups(seen):
            data[scale, id(location[0]), location[1]].append(values)
    power: dict[int, float] = defaultdict(float)
    worst: dict[int, tuple[int, int, float]] = {}
    for (scale, *_), arrays in data.items():
        values = np.sort(np.concatenate(arrays))
        ends = np.flatnonzero(np.append(values[1:] != values[:-1], True))
        counts = np.diff(ends, prepend=-1)
        tied = int(counts.max())
        power[scale] += nu * (len(values) - tied) - (tied - 1)
        found = (tied, len(values), float(values[ends[counts.argmax()]]))
        worst[scale] = max(worst.get(scale, found), found)
    for scale, exponent in power.items():
        tied, count, value = worst[scale]
        if exponent > 0 or tied < 2:
            continue
        exponent += _power_at_zero(parameter)
        if exponent < 0 or (exponent == 0 and not estimated):
            name = element_names(parameter.name, parameter.node.shape)[scale]
            raise ImproperPosteriorError(
                f"{tied} of {count} values equal {value:g}, so with nu as low as {nu:g} the "
                f"posterior piles up without limit as '{name}' goes to 0. If the values were "
                "rounded, say so with cb.Rounded(dist, step); otherwise keep nu higher, or give "
                f"'{name}' a prior that stays off 0, such as cb.LogNormal."
            )
