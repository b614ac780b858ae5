"""Where to start: guesses from the data and the priors, so that the user need give none."""

from dataclasses import dataclass, field

import numpy as np

from credibly._types import Floats
from credibly.distributions import Mixture
from credibly.distributions.base import Distribution
from credibly.errors import ModelError
from credibly.expr import Expr
from credibly.model import Definition, Observation
from credibly.model.definition import layout
from credibly.model.likelihood import linear_fit
from credibly.model.target import Target

_RESCUE_POINTS = 4096
_RESCUE_ELEMENTS = 4_000_000
_INVERSES = {"sqrt": np.square, "exp": np.log}


@dataclass
class Hints:
    """By parameter: a guess, its rough uncertainty, and the data if it is their location."""

    guess: dict[Expr, Floats] = field(default_factory=dict)
    width: dict[Expr, Floats] = field(default_factory=dict)
    data: dict[Expr, Floats] = field(default_factory=dict)

    def suggest(self, expression: Expr, values: Floats, width: float) -> None:
        """Note that ``expression``, if it is more or less a parameter, lies amid ``values``."""
        while expression.op in ("reshape", "fill", *_INVERSES):
            if expression.op in _INVERSES:
                inverse = _INVERSES[expression.op]
                width = float(np.median(np.abs(inverse(values + width) - inverse(values))))
                values = inverse(values)
            expression = expression.args[0]
        node = expression.args[0] if expression.op == "take" else expression
        if node.op != "input" or node in self.guess or not np.isfinite(values).all():
            return
        guess = np.full(node.size, _middle(values))
        if expression.size == values.size > 1:
            index = expression.attr if expression.op == "take" else np.arange(node.size)
            counts = np.bincount(index, minlength=node.size)
            guess += np.bincount(index, values - guess[0], node.size) / np.maximum(counts, 1)
        self.guess[node], self.width[node], self.data[node] = guess, np.array(width), values


def _middle(values: Floats) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


@np.errstate(all="ignore")
def hints(definition: Definition) -> Hints:
    found = Hints()
    for seen in definition.observations.values():
        if seen.data.size:
            _from_data(found, seen, seen.distribution)
    for parameter in reversed(definition.parameters):
        pair = parameter.prior.location_scale() if parameter.node in found.guess else None
        if pair is not None and not (pair[0].is_constant and pair[1].is_constant):
            guess = found.guess[parameter.node]
            spread = max(float(guess.std()), float(found.width[parameter.node].max()))
            found.suggest(pair[0], guess, spread)
            found.suggest(pair[1], np.array([spread]), spread)
    return found


def _from_data(found: Hints, seen: Observation, distribution: Distribution) -> None:
    if isinstance(distribution, Mixture):
        for component in distribution.components:
            _from_data(found, seen, component)
        return
    pair = distribution.location_scale()
    if pair is None:
        return
    data = seen.data.ravel()
    deviations = np.abs(data - _middle(data))
    spread = 1.5 * _middle(deviations) or float(deviations.mean()) or 1.0
    regression = linear_fit(seen, pair[0])
    if regression is None:
        found.suggest(pair[0], data, spread / np.sqrt(data.size))
    else:
        form, fit = regression
        spread = float(np.sqrt(fit.residual / data.size)) or spread
        widths = spread / np.sqrt((fit.factor**2).sum(axis=0))
        for node, columns in layout(form.inputs).items():
            found.guess.setdefault(node, fit.best[columns])
            found.width.setdefault(node, widths[columns])
    found.suggest(pair[1], np.array([spread]), spread / np.sqrt(data.size))


@np.errstate(all="ignore")
def start(target: Target, found: Hints) -> tuple[Floats, Floats]:
    """A position of finite density, and a rough scale for each coordinate."""
    definition = target.definition
    # Columns: by the data, one width from there, by the priors, one width from there.
    points = np.full((sum(node.size for node in definition.nodes), 4), np.nan)
    for parameter in definition.parameters:
        node, pair = parameter.node, parameter.prior.location_scale()
        rows = points[definition.rows[node]]
        if pair is not None and pair[0].is_constant and pair[1].is_constant:
            rows[:, 2] = np.broadcast_to(pair[0].attr, node.shape).ravel()
            rows[:, 3] = rows[:, 2] + np.broadcast_to(pair[1].attr, node.shape).ravel()
        rows[:, :2] = rows[:, 2:]
        if node in found.guess:
            rows[:, 0] = found.guess[node]
            if parameter.ordered and node in found.data:
                rows[:, 0] = np.quantile(found.data[node], (np.arange(node.size) + 0.5) / node.size)
            rows[:, 1] = rows[:, 0] + found.width[node]
    positions = target.unconstrain(points)
    scale = np.abs(positions[:, 1] - positions[:, 0])
    scale[~((scale > 0) & (scale < np.inf))] = 1.0
    positions[:, 3] = 0.0
    positions[~np.isfinite(positions)] = 0.0
    heights = target.density(positions)
    # The data's guess is kept unless it is hopeless: the others rarely lead anywhere better.
    best = 0 if np.isfinite(heights[0]) else int(np.argmax(heights))
    if np.isfinite(heights[best]):
        return positions[:, best], scale
    return _rescue(target, positions[:, 0]), scale


def scatter_widely(centre: Floats, count: int) -> Floats:
    """Positions round ``centre``, each coordinate at its own order of magnitude."""
    rng = np.random.default_rng(0)
    shape = (len(centre), count)
    orders = rng.standard_normal(shape) * np.linspace(0, 5, count)
    return np.asarray(centre[:, None] + rng.standard_normal(shape) * 10.0**orders)


def _rescue(target: Target, centre: Floats) -> Floats:
    count = max(16, min(_RESCUE_POINTS, _RESCUE_ELEMENTS // target.dimension))
    positions = scatter_widely(centre, count)
    heights = target.density(positions)
    if np.isfinite(heights).any():
        return positions[:, np.argmax(heights)]
    definition = target.definition
    terms = {p.name: p.log_prior for p in definition.parameters} | dict(definition.factors)
    terms |= {name: seen.log_likelihood for name, seen in definition.observations.items()}
    point = target.constrain(centre[:, None])
    names = [
        n for n, term in terms.items() if not np.isfinite(definition.evaluate(term, point)).all()
    ]
    raise ModelError(
        f"The density of {', '.join(map(repr, names)) or 'the model'} is zero or undefined "
        "wherever it was tried. Check that scales stay positive, that probabilities stay between "
        "0 and 1, and that the priors allow the data."
    )
