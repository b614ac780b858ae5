"""Deciding from its graph whether a model is conjugate, and updating its priors by its data."""

import math

import numpy as np

from credibly import distributions as families
from credibly._types import Floats, Ints, Shape
from credibly.distributions.base import Distribution
from credibly.engines.exact import forms
from credibly.engines.exact.blocks import EPSILON, LOCATION, POSITIVE, PROPORTION, Blocks
from credibly.engines.exact.forms import NONE, Linear, NoClosedFormError, Power, require
from credibly.engines.exact.locations import NormalRows, integrate_locations
from credibly.errors import ImproperPosteriorError
from credibly.expr import Expr
from credibly.expr.primitives import ELEMENTWISE
from credibly.expr.structure import broadcast
from credibly.model import Definition
from credibly.model.definition import Observation, Parameter
from credibly.posterior.diagnostics import Diagnostics, Evidence

_PRIORS: dict[type, int] = {
    families.Flat: LOCATION,
    families.Normal: LOCATION,
    families.LogFlat: POSITIVE,
    families.Gamma: POSITIVE,
    families.Exponential: POSITIVE,
    families.InverseGamma: POSITIVE,
    families.ScaledInvChi2: POSITIVE,
    families.Beta: PROPORTION,
    families.Uniform: PROPORTION,
}
# Each likelihood's name, and the argument that it must be written with.
_LIKELIHOODS: dict[type, tuple[str, str]] = {
    families.Normal: ("normal model", "mu"),
    families.Poisson: ("gamma-Poisson", "rate"),
    families.Binomial: ("beta-binomial", "p"),
    families.Bernoulli: ("beta-binomial", "p"),
}
# Units in the last place that each term of the evidence may lose.
_TERM_ULPS = 16
_gammaln = ELEMENTWISE["gammaln"]


def recognise(definition: Definition) -> tuple[Blocks, Diagnostics, Evidence] | None:
    if not _has_conjugate_families(definition):
        return None
    try:
        update = _Update(definition)
        for seen in definition.observations.values():
            update.observe(seen)
        for parameter in definition.parameters:
            if type(parameter.prior) is families.Normal:
                update.normal_prior(parameter)
        evidence = update.finish()
    except NoClosedFormError:
        return None
    names = {_LIKELIHOODS[type(s.distribution)][0]: 0 for s in definition.observations.values()}
    description = f"{' and '.join(names) or 'the prior'} in closed form"
    return update.blocks, Diagnostics("exact", description), evidence


def _has_conjugate_families(definition: Definition) -> bool:
    for seen in definition.observations.values():
        known = _LIKELIHOODS.get(type(seen.distribution))
        if known is None or known[1] not in seen.distribution.parameters:
            return False
    priors = all(type(p.prior) in _PRIORS and not p.ordered for p in definition.parameters)
    return priors and not definition.factors


class _Update:
    """Blocks that start as the priors, and the terms of the log evidence so far."""

    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self.blocks = Blocks(sum(node.size for node in definition.nodes))
        self._terms: list[float] = []
        self._normal: list[NormalRows] = []
        self._counted: list[tuple[Ints, Floats]] = []
        for parameter in definition.parameters:
            self._prior(parameter)

    def _add(self, *terms: Floats) -> None:
        self._terms.extend(float(term.sum()) for term in terms)

    def _prior(self, parameter: Parameter) -> None:
        """A positive element's ``a`` starts as e in the density x ** (e - 1)."""
        prior, blocks, at = parameter.prior, self.blocks, self._definition.rows[parameter.node]
        family, kind = type(prior), _PRIORS[type(prior)]
        if family in (families.Flat, families.Uniform):
            lower, upper = prior.support.lower, prior.support.upper
            if lower is not None or upper is not None:
                require(_equals(lower, 0) and (upper is None or _equals(upper, 1)))
                kind = POSITIVE if upper is None else PROPORTION
                blocks.a[at], blocks.b[at] = 1, kind == PROPORTION
        elif family not in (families.Normal, families.LogFlat):
            a, b = _hyperparameters(prior, parameter.node.shape)
            if kind == PROPORTION:
                self._add(_gammaln(a + b), -_gammaln(a), -_gammaln(b))
            else:
                inverse = family in (families.InverseGamma, families.ScaledInvChi2)
                blocks.exponent[at] = -1 if inverse else 1
                self._add(a * np.log(b), -_gammaln(a))
                a = -a if inverse else a
            blocks.a[at], blocks.b[at] = a, b
        blocks.kind[at] = kind

    def observe(self, seen: Observation) -> None:
        if not seen.data.size:
            return
        given, shape, data = seen.distribution.parameters, seen.data.shape, seen.data.ravel()
        if type(seen.distribution) is families.Normal:
            mean = self._linear(given["mu"], shape)
            self._normal_rows(mean, data, given["sigma"], shape, prior=False)
        elif type(seen.distribution) is families.Poisson:
            self._counts(self._power(given["rate"], shape), data)
        else:
            trials = _numbers(given["n"], shape) if "n" in given else np.ones(len(data))
            self._successes(self._power(given["p"], shape), trials, data)

    def normal_prior(self, parameter: Parameter) -> None:
        """A normal prior is one more row of data: zero, with mean (its mean - the parameter)."""
        node, given = parameter.node, parameter.prior.parameters
        gap = self._linear(given["mu"] - node, node.shape)
        self._normal_rows(gap, np.zeros(node.size), given["sigma"], node.shape, prior=True)

    def _normal_rows(
        self, mean: Linear, data: Floats, sigma: Expr, shape: Shape, prior: bool
    ) -> None:
        scale = self._power(sigma, shape)
        require((self.blocks.kind[mean.columns] == LOCATION) & (scale.factor > 0)[:, None])
        unknown = scale.column != NONE
        self._claim(scale.column[unknown], -2 * scale.power[unknown])
        self._normal.append(NormalRows(mean, data, scale.column, scale.factor, prior))

    def _counts(self, rate: Power, counts: Floats) -> None:
        require((rate.column != NONE) & ((rate.factor > 0) | (counts == 0)))
        self._claim(rate.column, rate.power)
        self._counted.append((rate.column, counts))
        self.blocks.b += np.bincount(rate.column, rate.factor, len(self.blocks.b))
        self._add(counts * np.log(np.where(counts > 0, rate.factor, 1)), -_gammaln(counts + 1))

    def _successes(self, p: Power, trials: Floats, counts: Floats) -> None:
        blocks = self.blocks
        require((p.power == 1) & (p.factor == 1) & (blocks.kind[p.column] == PROPORTION))
        blocks.a += np.bincount(p.column, counts, len(blocks.a))
        blocks.b += np.bincount(p.column, trials - counts, len(blocks.b))
        self._add(_gammaln(trials + 1), -_gammaln(counts + 1), -_gammaln(trials - counts + 1))

    def _claim(self, columns: Ints, power: Floats) -> None:
        """Require each ``x ** power`` to be the one function of x that has a gamma law."""
        exponent = self.blocks.exponent
        require((self.blocks.kind[columns] == POSITIVE) & (power != 0))
        free = exponent[columns] == 0
        exponent[columns[free]] = 1 / power[free]
        require(exponent[columns] == 1 / power)

    def _linear(self, expression: Expr, shape: Shape) -> Linear:
        form = forms.linear(spread_over(expression, shape), self._definition.rows)
        return form.stretched(math.prod(shape))

    def _power(self, expression: Expr, shape: Shape) -> Power:
        form = forms.power(spread_over(expression, shape), self._definition.rows)
        return form.stretched(math.prod(shape))

    def finish(self) -> Evidence:
        blocks = self.blocks
        positive, proportion = blocks.kind == POSITIVE, blocks.kind == PROPORTION
        blocks.exponent[positive & (blocks.exponent == 0)] = 1
        blocks.a[positive] *= blocks.exponent[positive]
        for columns, counts in self._counted:
            blocks.a += np.bincount(columns, counts, len(blocks.a))
        self._terms += integrate_locations(blocks, self._normal, self._definition.labels)
        a, b = blocks.a[positive], blocks.b[positive]
        if not ((a > 0) & (b > 0)).all():
            raise self._improper(int(np.argmax(positive & ~((blocks.a > 0) & (blocks.b > 0)))))
        require(np.isfinite(b))
        self._add(np.log(np.abs(blocks.exponent[positive])), _gammaln(a), -a * np.log(b))
        if proportion.any():
            a, b = blocks.a[proportion], blocks.b[proportion]
            self._add(_gammaln(a), _gammaln(b), -_gammaln(a + b))
        error = _TERM_ULPS * EPSILON * sum(map(abs, self._terms))
        error += float(blocks.doubt @ (1 + np.sqrt(blocks.a)))
        return Evidence(math.fsum(self._terms), error, self._definition.normalised)

    def _improper(self, column: int) -> ImproperPosteriorError:
        name = self._definition.labels()[column]
        values = sum(int((rows.scale == column).sum()) for rows in self._normal if not rows.prior)
        remedy, prior = "Add data", "cb.HalfNormal(s), with s a generous guess at its size"
        if not values:
            counted = any((columns == column).any() for columns, _ in self._counted)
            cause = "too few events were counted" if counted else "no observed value depends on it"
        elif self.blocks.a[column] <= 0:
            few = "one value is" if values == 1 else f"{values} values are"
            cause = f"{few} too few to measure a spread under these priors"
        else:
            cause = (
                f"the {values} values are all equal, or the model fits them perfectly, "
                "so nothing keeps it from zero"
            )
            remedy = "If the values were rounded, say so with cb.Rounded. Otherwise add data"
        return ImproperPosteriorError(
            f"The posterior of {name} is improper: {cause}. "
            f"{remedy}, or give {name} a proper prior, such as {prior}."
        )


def spread_over(expression: Expr, shape: Shape) -> Expr:
    """The expression broadcast to ``shape``, unless it is a single number."""
    return expression if expression.size == 1 else broadcast(expression, shape)


def _equals(limit: Expr | None, value: float) -> bool:
    return limit is not None and limit.is_constant and bool((limit.attr == value).all())


def _numbers(expression: Expr, shape: Shape) -> Floats:
    require(expression.is_constant)
    return np.broadcast_to(expression.value, shape).ravel()


def _hyperparameters(prior: Distribution, shape: Shape) -> tuple[Floats, Floats]:
    """A beta's two shapes, or the shape and the rate of a gamma law."""
    given = {name: _numbers(value, shape) for name, value in prior.parameters.items()}
    if type(prior) is families.Beta:
        return given["a"], given["b"]
    if type(prior) is families.ScaledInvChi2:
        return given["nu"] / 2, given["nu"] * given["s2"] / 2
    rate = given["scale" if type(prior) is families.InverseGamma else "rate"]
    return given.get("shape", np.ones(len(rate))), rate
