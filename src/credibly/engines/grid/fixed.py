"""The textbook's grid: equally spaced nodes between bounds that the user gives."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from credibly._types import Floats
from credibly.engines.grid import adaptive
from credibly.engines.grid.lattice import Lattice, mesh
from credibly.engines.grid.node_law import NodeLaw
from credibly.engines.grid.solution import GridSolution
from credibly.engines.search import Survey
from credibly.errors import ModelError
from credibly.expr import Expr, as_expr
from credibly.model import Definition
from credibly.model.likelihood import total_log_likelihood
from credibly.posterior.cloud import Cloud, normalise
from credibly.posterior.cloud_law import CloudLaw
from credibly.posterior.diagnostics import Diagnostics, Evidence
from credibly.posterior.law import Figure, Law
from credibly.posterior.solution import Question, Solution

_MOST_NODES = 10_000_000
_GAUSS_ORDERS, _GAUSS_TOLERANCE = (64, 96, 144), 1e-6


def solve_fixed(survey: Survey, bounds: Mapping[str, tuple[float, float]], points: int) -> Solution:
    definition = survey.target.definition
    reference = adaptive.solve(survey)
    limits = _checked(definition, bounds, points)
    axes = [np.linspace(low, high, points) for low, high in limits]
    log_density = _log_joint(definition, mesh(axes))
    if log_density.max() == -np.inf:
        raise ModelError("The posterior is zero on every node. Move the bounds, or leave them out.")
    weights, log_sum = normalise(log_density)
    log_total = log_sum + float(sum(np.log(axis[1] - axis[0]) for axis in axes))
    lattice = Lattice(axes, weights.reshape([points] * len(axes)), lambda u: u, log_total)
    return FixedSolution(lattice, reference, _cut_off(reference, limits))


def _checked(
    definition: Definition, bounds: Mapping[str, tuple[float, float]], points: int
) -> Floats:
    names = [parameter.name for parameter in definition.parameters]
    if any(node.size > 1 for node in definition.nodes):
        raise ModelError("A fixed grid needs scalar parameters. Leave out bounds= for a vector.")
    try:
        limits = np.array([bounds[name] for name in names], dtype=np.float64).reshape(len(names), 2)
    except (KeyError, TypeError, ValueError):
        limits = np.zeros((1, 2))
    if len(bounds) != len(names) or not (np.isfinite(limits).all() and (np.diff(limits) > 0).all()):
        raise ModelError(
            f"bounds must give a finite (low, high) for each of {', '.join(names)}, not {bounds!r}."
        )
    if (
        not isinstance(points, (int, np.integer))
        or points < 2
        or int(points) ** len(names) > _MOST_NODES
    ):
        raise ModelError(
            f"points must be a whole number from 2 up, for at most {_MOST_NODES:,} nodes in all, "
            f"not {points!r}."
        )
    return limits


def _log_joint(definition: Definition, points: Floats) -> Floats:
    terms = [p.prior.log_density(p.node) for p in definition.parameters]
    terms += [total_log_likelihood(seen) for seen in definition.observations.values()]
    joint = sum((term.sum() for term in [*terms, *definition.factors.values()]), as_expr(0))
    values = definition.evaluate(joint, points)
    return np.where(values < np.inf, values, -np.inf)


def _cut_off(reference: GridSolution, limits: Floats) -> float:
    """The mass outside: by Gauss's rule inside if that settles, else by quasi-random points."""
    definition, half = reference.definition, np.diff(limits)[:, 0] / 2
    inside = [np.nan]
    for order in _GAUSS_ORDERS[: 2 if len(half) == 3 else None]:
        x, w = np.polynomial.legendre.leggauss(order)
        points = mesh([low + h * (x + 1) for low, h in zip(limits[:, 0], half, strict=True)])
        density = np.exp(_log_joint(definition, points) - reference.lattice.log_total)
        inside.append(float(density @ mesh([h * w for h in half]).prod(axis=0)))
        if abs(inside[-1] - inside[-2]) < _GAUSS_TOLERANCE * inside[-1]:
            return max(round(1 - inside[-1], 6), 0.0)
    sides = [(x < a) | (x > b) for x, (a, b) in zip(definition.nodes, limits, strict=True)]
    return float(reference.law(Question(reduce(Expr.__or__, sides).sum() > 0)).mean().value[0])


@dataclass
class _Compared(Law):
    """A fixed grid's figures, with their distance from the self-placed grid's as the error."""

    own: Law
    reference: Law

    def __post_init__(self) -> None:
        self.smooth, self.discrete = self.own.smooth, self.own.discrete

    @staticmethod
    def _compare(own: Figure, reference: Figure) -> Figure:
        return Figure(own.value, np.abs(own.value - reference.value) + reference.error)

    def mean(self) -> Figure:
        return self._compare(self.own.mean(), self.reference.mean())

    def std(self) -> Floats:
        return self.own.std()

    def quantile(self, q: Floats) -> Figure:
        return self._compare(self.own.quantile(q), self.reference.quantile(q))

    def tail(self, x: Floats, upper: bool) -> Figure:
        return self._compare(self.own.tail(x, upper), self.reference.tail(x, upper))

    def settled(self) -> Law:
        return self.own


class _OnNodes(CloudLaw):
    """Sums over the nodes as in the textbook, with quantiles interpolated if they can be."""

    lines: Law | None = None

    def quantile_values(self, q: Floats) -> Floats:
        return super().quantile_values(q) if self.lines is None else self.lines.quantile_values(q)

    def tail(self, x: Floats, upper: bool) -> Figure:
        return super().tail(x, upper) if self.lines is None else self.lines.tail(x, upper)


class FixedSolution(Solution):
    on_nodes = True

    def __init__(self, lattice: Lattice, reference: GridSolution, cut_off: float) -> None:
        shape = lattice.weights.shape
        diagnostics = Diagnostics(
            "grid",
            f"{' x '.join(map(str, shape))} fixed nodes, whose bounds cut off {cut_off:.2g} of "
            "the mass; errors include that",
            {"nodes": shape, "mass_outside": cut_off},
        )
        error = abs(lattice.log_total - reference.lattice.log_total)
        evidence = Evidence(lattice.log_total, error, reference.definition.normalised)
        super().__init__(reference.definition, diagnostics, evidence)
        self.lattice = lattice
        self._reference = reference

    @cached_property
    def _limits(self) -> Floats:
        return np.array([axis[[0, -1]] for axis in self.lattice.axes])

    def law(self, question: Question) -> Law:
        own = super().law(question)
        return own if question.threshold else _Compared(own, self._reference.law(question))

    def shortcuts(self, question: Question) -> Iterator[Law]:
        subject = question.subject
        if isinstance(subject, Expr):
            for cloud in self.conditioned(self.clouds(question), question.condition):
                values = self.definition.evaluate(subject, cloud.points)
                law = _OnNodes(
                    values.reshape(len(values), -1).T, cloud, str(subject), tails="bounded"
                )
                lines = NodeLaw.of(self.definition, self.lattice, question)
                if lines is not None and not lines.turns:
                    law.lines, law.smooth = lines, True
                yield law

    def clouds(self, question: Question) -> Iterator[Cloud]:
        yield self.lattice.cloud

    def draws(self, count: int, rng: "np.random.Generator") -> Floats:
        points = self.lattice.draw(count, rng, sloped=False)
        # The end cells' outer halves are folded back inside the bounds.
        low, high = self._limits[:, :1], self._limits[:, 1:]
        return np.where(points < low, 2 * low - points, np.minimum(points, 2 * high - points))

    def mode(self, condition: Expr | None) -> Floats:
        cloud = self.lattice.cloud
        allowed = 1.0 if condition is None else self.definition.evaluate(condition, cloud.points)
        return cloud.points[:, np.argmax(cloud.weights * allowed)]
