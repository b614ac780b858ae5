"""Whether an answer leans on the prior, by power scaling.

From Kallioinen, Paananen, Bürkner and Vehtari, "Detecting and diagnosing prior and likelihood
sensitivity with power-scaling" (2023).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import TypeAlias

import numpy as np

from credibly._types import Floats
from credibly.backends.choice import evaluate
from credibly.distributions import Normal
from credibly.errors import ModelError
from credibly.expr import Expr, Operand, ops
from credibly.expr.graph import ZERO
from credibly.expr.traversal import inputs_of, ordered
from credibly.model.definition import Definition, Parameter, element_names
from credibly.model.likelihood import total_log_likelihood
from credibly.posterior.cloud import Cloud
from credibly.posterior.printing import PrintedRows
from credibly.posterior.scaling import Response, responses
from credibly.posterior.solution import Question, Solution, too_rare
from credibly.text.layout import TextTable

Quantities: TypeAlias = "str | Sequence[str] | Mapping[str, str | Operand] | None"

THRESHOLD = 0.05
"""The paper's: a normal quantity has it when doubling the power moves it by about 0.23 sd."""

# Inside a condition, finer clouds are tried until one has this many effective points.
_ENOUGH_POINTS = 1000
# A million points this light would hold too little to matter.
_NEGLIGIBLE_WEIGHT = 1e-12
_MOST_ROWS = 40  # printed; all can be looked up


@dataclass(frozen=True, repr=False, eq=False)
class Leaning:
    """One quantity's response to the prior and to the likelihood."""

    prior: Response
    _find_likelihood: Callable[[], Response]
    _believed: bool
    """Whether any of the priors is proper. An improper one has no opinion to conflict with."""

    @cached_property
    def likelihood(self) -> Response:
        """Found on first use, since it costs a pass over the data at every point."""
        return self._find_likelihood()

    def __repr__(self) -> str:
        return f"Leaning(prior={self.prior}, likelihood={self.likelihood})"

    @property
    def leans_on_prior(self) -> bool:
        return self.prior.sensitivity >= THRESHOLD

    @property
    def conflict(self) -> bool:
        """Whether it answers to both, as when the prior and the data pull against each other."""
        return self._believed and self.leans_on_prior and self.likelihood.sensitivity >= THRESHOLD

    @property
    def diagnosis(self) -> str:
        """Empty if the prior hardly matters."""
        if self.conflict:
            return "prior-data conflict"
        return "leans on the prior" if self.leans_on_prior else ""


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity(PrintedRows[Leaning]):
    """A ``Leaning`` for each element of each quantity. ``priors`` names those that were scaled."""

    priors: tuple[str, ...]

    @property
    def leaning(self) -> list[str]:
        """The quantities that are sensitive to the prior, in conflict with the data or not."""
        return [name for name, row in self.rows.items() if row.leans_on_prior]

    def _table(self) -> TextTable:
        shown = list(self.rows.items())
        if len(shown) > _MOST_ROWS:
            shown = sorted(shown, key=lambda item: -item[1].prior.sensitivity)[:_MOST_ROWS]
        cells = [
            [
                name,
                *(f"{response.sensitivity:.3f}" for response in (row.prior, row.likelihood)),
                *(f"{shift:+z.2f}" for shift in row.prior[1:]),
                row.diagnosis,
            ]
            for name, row in shown
        ]
        return TextTable(["", "prior", "likelihood", "2.5%", "median", "97.5%", "diagnosis"], cells)

    def _notes(self) -> list[str]:
        cut = f" Shown: the {_MOST_ROWS} most sensitive of {len(self):,}."
        return [
            f"A sensitivity of {THRESHOLD} or more matters. The three points move by the spreads "
            f"shown for each doubling of the prior's weight. Priors scaled: "
            f"{', '.join(self.priors) or 'none'}.{cut * (len(self) > _MOST_ROWS)}"
        ]


def sensitivity(
    solution: Solution,
    condition: Expr | None,
    quantities: Quantities,
    priors: str | Sequence[str] | None,
) -> Sensitivity:
    definition = solution.definition
    asked, scaled = _asked(definition, quantities), _scaled(definition, priors)
    cloud = _cloud(solution, condition)
    kept = cloud.weights > _NEGLIGIBLE_WEIGHT
    points, weights = cloud.points[:, kept], cloud.weights[kept] / cloud.weights[kept].sum()

    def scores(log_factor: Floats) -> Floats:
        # Measured from one point, so that a constant factor scores exactly zero.
        return np.asarray(_finite("The log density", log_factor) - log_factor[np.argmax(weights)])[
            None
        ]

    @cache
    def likelihood_scores() -> Floats:
        terms = [total_log_likelihood(seen) for seen in definition.observations.values()]
        terms += [factor.sum() for factor in definition.factors.values()]
        return scores(definition.evaluate(sum(terms, ZERO), points))

    def likelihood_response(element: Floats) -> Response:
        return responses(element, weights, likelihood_scores())[0]

    log_prior = sum((p.log_prior for p in scaled), ZERO)
    prior, *found = evaluate(definition.nodes, [log_prior, *asked.values()], points)
    rows, believed = {}, any(p.prior.proper for p in scaled)
    for name, values in zip(asked, found, strict=True):
        elements = _finite(f"'{name}'", values).reshape(len(weights), -1).T
        for label, element in zip(element_names(name, asked[name].shape), elements, strict=True):
            response = responses(element, weights, scores(prior))[0]
            rows[label] = Leaning(response, partial(likelihood_response, element), believed)
    return Sensitivity(rows, tuple(p.name for p in scaled))


def _finite(what: str, values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise ModelError(
            f"{what} is not a finite number over part of the posterior. "
            "Keep to where it is, with post.given(...)."
        )
    return values


def _asked(definition: Definition, quantities: Quantities) -> dict[str, Expr]:
    if quantities is None:
        return {name: e for name, e in definition.quantities.items() if not ops.is_event(e)}
    if not isinstance(quantities, Mapping):
        listed = quantities if isinstance(quantities, (list, tuple)) else [quantities]
        quantities = {str(quantity): quantity for quantity in listed}
    asked = {str(name): definition.resolve(quantity) for name, quantity in quantities.items()}
    for name, expression in asked.items():
        if ops.is_event(expression):
            raise ModelError(f"'{name}' is an event. Ask about the quantity that it compares.")
    return asked


def _scaled(definition: Definition, names: str | Sequence[str] | None) -> list[Parameter]:
    if names is None:
        return [p for p in definition.parameters if _top_level(definition, p)]
    known = {p.name: p for p in definition.parameters}
    listed = names if isinstance(names, (list, tuple)) else [names]
    for name in listed:
        if not isinstance(name, str) or name not in known:
            raise ModelError(f"priors takes names among {', '.join(known)}, not {name!r}.")
    return [p for name, p in known.items() if name in listed]


def _top_level(definition: Definition, parameter: Parameter) -> bool:
    """False for group effects, whose distribution is the model's structure and not a belief."""
    given = parameter.prior.parameters
    if not all(x.is_constant for x in given.values()):
        return False
    if type(parameter.prior) is not Normal or parameter.node.size == 1:
        return True
    standard = not given["mu"].value.any() and (given["sigma"].value == 1).all()
    return not (standard and _multiplied(definition, parameter.node))


def _multiplied(definition: Definition, node: Expr) -> bool:
    """Whether other parameters scale ``node``, as ``tau`` does ``z`` in ``mu + tau * z``."""
    laws = [seen.distribution for seen in definition.observations.values()]
    for product in ordered(x for law in laws for x in law.parameters.values()):
        if product.op == "mul":
            left, right = (inputs_of(side).keys() for side in product.args)
            for own, other in ((left, right), (right, left)):
                if own == {node} and other and node not in other:
                    return True
    return False


def _cloud(solution: Solution, condition: Expr | None) -> Cloud:
    everything = sum((node.sum() for node in solution.definition.nodes), ZERO)
    clouds = solution.smooth_clouds(Question(everything, condition))
    cloud = None
    for cloud in solution.conditioned(clouds, condition):
        if condition is None or cloud.effective_size >= _ENOUGH_POINTS:
            break
    if cloud is None:
        raise too_rare(condition)
    return cloud
