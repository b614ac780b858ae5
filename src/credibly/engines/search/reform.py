"""New coordinates for a hierarchical model, made to suit the draws of a run that failed."""

import numpy as np

from credibly._types import Floats
from credibly.engines.search.centring import diagonal_curvature
from credibly.engines.search.survey import Survey
from credibly.expr import Expr
from credibly.expr.traversal import inputs_of
from credibly.model import Definition
from credibly.model.target import Density, Target, hierarchical
from credibly.model.transforms import NonCentred, Pull, Stretched, Transform


@np.errstate(all="ignore")
def reformed(survey: Survey, points: Floats, slow: bool) -> Survey:
    """Partly centre the group effects. A random walk changes form if the chains were ``slow``."""
    old = survey.target
    effects = {p.name for p in old.definition.parameters if hierarchical(p)}
    if not effects:
        return survey
    pulls = _pulls(old, points)
    walks = effects - pulls.keys()
    target = Target(old.definition, walks - old.centred if slow else walks & old.centred, pulls)
    middle, spread = _bulk(target.unconstrain(points))
    usable = (spread > 0).all() and np.isfinite(target.density(middle[:, None])[0])
    return Survey(target, [], middle, spread) if usable else survey


def _bulk(draws: Floats) -> tuple[Floats, Floats]:
    low, middle, high = np.quantile(draws, [0.16, 0.5, 0.84], axis=1)
    return middle, (high - low) / 2


def _pulls(target: Target, points: Floats) -> dict[str, Pull]:
    definition, found, bulk = target.definition, {}, _bulk(points)
    for parameter in filter(hierarchical, definition.parameters):
        form = NonCentred.of(parameter.prior)
        if form is None or form.kind == "walk":
            continue
        rest = target.without_prior(parameter)
        pull = _pull(definition, rest, parameter.node, *bulk)
        if form.kind == "log":
            place = pull.place
            pull = Pull(np.log(place), place * pull.slope, place**2 * pull.curvature)
        found[parameter.name] = pull
        if pull.curvature.any() and _stretchable(target, form):
            found[form.location.attr.name] = _pull(definition, rest, form.location, *bulk)
    return found


def _pull(
    definition: Definition, rest: Density, node: Expr, middle: Floats, spread: Floats
) -> Pull:
    rows, nudged = definition.rows[node], np.zeros(len(middle))
    nudged[rows] = spread[rows]
    slope, curvature = (x[rows] for x in diagonal_curvature(rest, middle, nudged))
    informed = np.isfinite(slope + curvature) & (curvature > 0)
    parts = middle[rows], np.where(informed, slope, 0.0), np.where(informed, curvature, 0.0)
    return Pull(*(x.reshape(node.shape) for x in parts))


def _stretchable(target: Target, form: NonCentred) -> bool:
    """Whether the location is one free number, and has a plain prior, as its scale does."""
    location, scales = form.location, inputs_of(form.scale)
    if location.shape or type(target.transforms.get(location)) not in (Transform, Stretched):
        return False
    priors = [p.prior for p in target.definition.parameters if p.node in {location, *scales}]
    bounded = all(target.bounded[target.rows[node]].all() for node in scales)
    return bounded and not any(inputs_of(*p.parameters.values()) for p in priors)
