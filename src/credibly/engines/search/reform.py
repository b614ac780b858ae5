"""New coordinates for a hierarchical model, made to suit the draws of a run that failed."""

from dataclasses import dataclass, replace

import numpy as np

from credibly._types import Floats
from credibly.distributions import Normal
from credibly.engines.search.centring import diagonal_curvature
from credibly.engines.search.products import products
from credibly.engines.search.survey import Survey
from credibly.expr import Expr
from credibly.expr.graph import ZERO
from credibly.expr.traversal import inputs_of
from credibly.model.definition import Parameter
from credibly.model.target import Density, Target, hierarchical
from credibly.model.transforms import NonCentred, Pull, Transform


@np.errstate(all="ignore")
def reformed(survey: Survey, points: Floats, slow: bool) -> Survey:
    """Partly centre the group effects. A random walk changes form if the chains were ``slow``."""
    old, definition = survey.target, survey.target.definition
    chosen = _Gauge(Target(definition), *_bulk(points)).transforms()
    walks = {p.name for p in definition.parameters if hierarchical(p) and p.node not in chosen}
    if not chosen and not walks:
        return survey
    target = Target(definition, walks - old.centred if slow else walks & old.centred, chosen)
    middle, spread = _bulk(target.unconstrain(points))
    usable = (spread > 0).all() and np.isfinite(target.density(middle[:, None])[0])
    return Survey(target, [], middle, spread) if usable else survey


def _bulk(draws: Floats) -> tuple[Floats, Floats]:
    low, middle, high = np.quantile(draws, [0.16, 0.5, 0.84], axis=1)
    return middle, (high - low) / 2


@dataclass(frozen=True, eq=False)
class _Gauge:
    """Measures pulls at the point ``middle``. ``target`` has the usual transforms."""

    target: Target
    middle: Floats
    spread: Floats

    def transforms(self) -> dict[Expr, Transform]:
        """For each kind of effect, and for its location if that is one free number."""
        forms, roots = self._forms(), self._roots()
        scales = inputs_of(*(form.scale for form in forms.values()))
        plain = roots.keys() - {parameter.node for parameter in forms}
        found: dict[Expr, Transform] = {}
        for parameter, form in forms.items():
            rest = self.target.without_prior(parameter)
            pull = self._pull_on_effects(rest, parameter.node, form)
            found[parameter.node] = form = replace(form, pull=pull)
            location = roots.get(form.location)
            if location is None or location.node in scales or not pull.curvature.any():
                continue
            if self._free(location.node) and inputs_of(form.scale).keys() <= plain:
                if form.kind == "standard":  # the rest would count the effects' data again
                    rest = Density(self.target.definition.nodes, location.log_prior)
                found[location.node] = form.for_location(self._pull(rest, location.node))
        return found

    def _roots(self) -> dict[Expr, Parameter]:
        """The parameters whose priors depend on no other."""
        parameters = self.target.definition.parameters
        return {p.node: p for p in parameters if not inputs_of(*p.prior.parameters.values())}

    def _free(self, node: Expr) -> bool:
        return not node.shape and type(self.target.transforms[node]) is Transform

    def _forms(self) -> dict[Parameter, NonCentred]:
        definition, roots = self.target.definition, self._roots()
        forms = {
            p: form
            for p in definition.parameters
            if isinstance(form := self.target.transforms[p.node], NonCentred)
            and form.kind != "walk"
        }
        written = products(definition)
        # No transform may depend on another's effects, so there can be no cycle.
        usable = roots.keys() - {each.effects for each in written}
        for effects, scale, location in written:
            parameter = roots.get(effects)
            if parameter is None or parameter.ordered or type(parameter.prior) is not Normal:
                continue
            if scale.size == 1 and inputs_of(scale) and inputs_of(scale).keys() <= usable:
                shift = location if location in usable and self._free(location) else ZERO
                forms[parameter] = NonCentred(shift, scale.reshape(()), parameter.prior, "standard")
        return forms

    def _pull_on_effects(self, rest: Density, node: Expr, form: NonCentred) -> Pull:
        """In the units of the form's location."""
        pull = self._pull(rest, node)
        place, slope, curvature = pull.place, pull.slope, pull.curvature
        if form.kind == "log":
            return Pull(np.log(place), place * slope, place**2 * curvature)
        if form.kind == "standard":
            evaluate, point = self.target.definition.evaluate, self.middle[:, None]
            location, scale = (evaluate(each, point)[0] for each in (form.location, form.scale))
            return Pull(location + scale * place, slope / scale, curvature / scale**2)
        return pull

    def _pull(self, rest: Density, node: Expr) -> Pull:
        rows, nudged = self.target.definition.rows[node], np.zeros(len(self.middle))
        nudged[rows] = self.spread[rows]
        slope, curvature = (x[rows] for x in diagonal_curvature(rest, self.middle, nudged))
        informed = np.isfinite(slope + curvature) & (curvature > 0)
        parts = self.middle[rows], np.where(informed, slope, 0), np.where(informed, curvature, 0)
        return Pull(*(x.reshape(node.shape) for x in parts))
