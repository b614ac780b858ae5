"""The model that a user writes."""

import math

import numpy as np
from numpy.typing import ArrayLike

from credibly._types import Floats, Seed, Shape
from credibly.distributions.base import Distribution
from credibly.errors import DataError, ModelError
from credibly.expr import Expr, Operand, as_expr, variable
from credibly.expr.graph import as_floats, position
from credibly.expr.program import check_inputs
from credibly.expr.ranges import value_range
from credibly.model.definition import Definition, Observation, Parameter
from credibly.model.prior import prior_points
from credibly.model.seeds import seeded

# A hundred times the largest model that is benchmarked; 4,000 draws of it fill 32 GB.
MAX_PARAMETERS = 1_000_000


class Model:
    """Parameters with their priors, and data with their likelihood.

    Examples
    --------
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> rate = m.param("rate", cb.Gamma(2, 1))
    >>> m.observe("counts", cb.Poisson(rate), [3, 1, 4])
    >>> m
    rate ~ Gamma(shape=2, rate=1)
    counts ~ Poisson(rate=rate), 3 observed
    """

    def __init__(self) -> None:
        self._parameters: dict[str, Parameter] = {}
        self._observations: dict[str, Observation] = {}
        self._derived: dict[str, Expr] = {}
        self._factors: dict[str, Expr] = {}

    def param(
        self, name: str, dist: Distribution, shape: int | Shape = (), ordered: bool = False
    ) -> Expr:
        """Add an unknown quantity with the prior ``dist``, and return it as an expression.

        Parameters
        ----------
        name : str
        dist : Distribution
            Its parameters and limits may depend on earlier parameters.
        shape : int or tuple of int
            By default, the shape of ``dist``.
        ordered : bool
            Keep the elements of a vector in increasing order.
        """
        self._check_distribution(name, dist)
        if dist.support.kind == "integer" or dist.coarsened:
            raise ModelError(
                f"'{name}' needs a continuous prior, and {dist} is not one. "
                "Sum a discrete unknown out, with cb.Mixture or np.logaddexp."
            )
        shape = _parameter_shape(name, dist, shape)
        lower, upper = dist.support.lower, dist.support.upper
        varying_limits = any(x is not None and x.size > 1 for x in (lower, upper))
        if ordered and (len(shape) != 1 or dist.event_ndim or varying_limits):
            raise ModelError(
                f"To be ordered, '{name}' must be a vector (shape=k) of independent values "
                "that share their limits."
            )
        low = -math.inf if lower is None else value_range(lower)[0]
        high = math.inf if upper is None else value_range(upper)[1]
        node = variable(name, shape, low, high)
        self._parameters[name] = Parameter(name, node, dist, ordered)
        return node

    def observe(self, name: str, dist: Distribution, data: ArrayLike) -> None:
        """Add ``data``, which are checked and copied now, as draws from ``dist``."""
        self._check_distribution(name, dist)
        if not dist.proper:
            raise ModelError(
                f"{dist} is improper, so it can be a prior but not the law of '{name}'."
            )
        values = as_floats(data, name)
        if not _fits(dist.shape, values.shape):
            raise DataError(
                f"'{name}' has shape {values.shape}, but its distribution has shape {dist.shape}. "
                "Give each value its own entry, or all of them one; .ravel() flattens a column."
            )
        infinite = np.isinf(values)
        if infinite.any():
            raise DataError(f"{name}{position(infinite)} is infinite. Correct it or leave it out.")
        dist.check_data(name, values)
        values.flags.writeable = False
        self._observations[name] = Observation(name, dist, values)

    def derive(self, name: str, expr: Operand) -> Expr:
        """Name a function of the parameters, so that summaries and draws include it."""
        self._derived[name] = expression = self._checked(name, as_expr(expr))
        return expression

    def factor(self, name: str, expr: Operand) -> None:
        """Add the sum of ``expr`` to the log density."""
        self._factors[name] = self._checked(name, as_expr(expr))

    def prior_predictive(self, n: int = 4000, rng: Seed = None) -> dict[str, Floats]:
        """Draw parameters from their priors, then data from the model, ``n`` times.

        Returns
        -------
        dict of arrays
            Every parameter, derived quantity and observed variable, with draws on the first axis.
        """
        definition = self.definition()
        if definition.factors:
            raise ModelError("A model with a factor has no prior that can be drawn from directly.")
        generator = seeded(rng)
        points = prior_points(definition, n, generator)
        return definition.named(points) | {
            name: definition.simulate(seen.distribution, seen.data.shape, points, generator)
            for name, seen in definition.observations.items()
        }

    def definition(self) -> Definition:
        """The model as it stands now."""
        if not self._parameters:
            raise ModelError("The model has no parameters. Add one with m.param(name, prior).")
        return Definition(
            tuple(self._parameters.values()),
            dict(self._observations),
            dict(self._derived),
            dict(self._factors),
        )

    def __repr__(self) -> str:
        lines = [f"{name} ~ {p.prior}" for name, p in self._parameters.items()]
        lines += [f"{name} = {expression}" for name, expression in self._derived.items()]
        lines += [
            f"{name} ~ {seen.distribution}, {seen.data.size} observed"
            for name, seen in self._observations.items()
        ]
        lines += [f"{name}: log density += {term}" for name, term in self._factors.items()]
        return "\n".join(lines) or "an empty model"

    def _check_distribution(self, name: str, dist: Distribution) -> None:
        if not isinstance(dist, Distribution):
            raise ModelError(
                f"'{name}' needs one of credibly's distributions, such as cb.Normal(0, 1), "
                f"but was given {dist!r}."
            )
        self._check_addition(name, list(dist.parameters.values()))

    def _checked(self, name: str, expression: Expr) -> Expr:
        self._check_addition(name, [expression])
        return expression

    def _check_addition(self, name: str, expressions: list[Expr]) -> None:
        if not isinstance(name, str) or not name:
            raise ModelError(f"A name comes first and must be text, but {name!r} was given.")
        parts = (self._parameters, self._observations, self._derived, self._factors)
        if any(name in part for part in parts):
            raise ModelError(f"The model already has something called '{name}'. Use another name.")
        check_inputs({p.node for p in self._parameters.values()}, expressions)


def _fits(inner: Shape, outer: Shape) -> bool:
    """Whether ``inner`` broadcasts to ``outer`` without enlarging it."""
    pairs = zip(inner[::-1], outer[::-1], strict=False)
    return len(inner) <= len(outer) and all(a in (1, b) for a, b in pairs)


def _parameter_shape(name: str, dist: Distribution, given: int | Shape) -> Shape:
    sizes = tuple(given) if isinstance(given, (tuple, list)) else (given,)
    if not all(isinstance(size, (int, np.integer)) and size > 0 for size in sizes):
        raise ModelError(f"The shape of '{name}' must be positive whole numbers, not {given!r}.")
    shape = tuple(map(int, sizes)) or dist.shape
    if not _fits(dist.shape, shape):
        raise ModelError(f"'{name}' has shape {shape}, but its prior has shape {dist.shape}.")
    if len(shape) < dist.event_ndim:
        raise ModelError(f"'{name}' is a vector: give its length, as in shape=10.")
    if math.prod(shape) > MAX_PARAMETERS:
        raise ModelError(
            f"'{name}' has shape {shape}, past the limit of {MAX_PARAMETERS:,} values."
        )
    return shape
