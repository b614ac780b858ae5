"""The normal and the Student-t model of one sample."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from credibly._types import Floats, Seed
from credibly.analyses.estimate import interval_points
from credibly.analyses.measurements.compression import compressed
from credibly.analyses.measurements.priors import FADING_SCALE, NU_ABOVE_ONE, Priors
from credibly.analyses.measurements.sample import Sample
from credibly.distributions import Distribution, Flat, LogFlat, Normal, StudentT
from credibly.engines.choice import fit
from credibly.expr import Expr, as_expr
from credibly.model import Model
from credibly.posterior.marginal import Marginal
from credibly.posterior.posterior import Posterior

# Further than this many steps from the middle, a density is nearly straight across one step, and
# stands for the cell's probability at a twentieth of the cost.
NEAR_STEPS = 6.25
# With few values, the location's range grows with the scale: a funnel, which takes a fine grid.
# Counting the location in scales straightens it. This keeps that unit from shrinking to nothing.
_NECK = 0.5
USUAL_POINTS = interval_points(0.95)
"""A marginal keeps the quantiles that it has found, so asking for the same ones costs nothing."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A posterior, with its quantities as expressions in the units of the fitted values.

    Attributes
    ----------
    posterior : Posterior
    location, scale : Expr
        The mean and sd of the normal model, or the location and scale of Student's t.
    nu : Expr or None
        None for the normal model.
    names : tuple of str
        What the posterior calls the location and the scale.
    """

    posterior: Posterior
    location: Expr
    scale: Expr
    nu: Expr | None
    names: tuple[str, str]

    @property
    def law(self) -> Distribution:
        """The distribution of one value, for ``posterior.predict``."""
        if self.nu is None:
            return Normal(self.location, self.scale)
        return StudentT(self.nu, self.location, self.scale)

    @property
    def location_marginal(self) -> Marginal:
        return self.posterior[self.names[0]]

    @property
    def in_powers_of_ten(self) -> Marginal:
        """The location of a fit to natural logarithms, for a log axis."""
        return self.posterior[self.location / np.log(10)]

    @cached_property
    def log_scale_marginal(self) -> Marginal:
        """A scale's logarithm is nearly symmetric, so a grid resolves it with fewer nodes."""
        return self.posterior[np.log(self.scale)]

    @cached_property
    def medians(self) -> Floats:
        """The posterior medians of the parameters of `law`, in its order."""
        location, log_scale = (
            marginal.quantile(USUAL_POINTS)[0]
            for marginal in (self.location_marginal, self.log_scale_marginal)
        )
        found = [location, np.exp(log_scale)]
        if self.nu is None:
            return np.array(found)
        if self.nu.is_constant:
            return np.array([self.nu.value, *found])
        return np.array([np.exp(self.posterior[np.log(self.nu)].median()), *found])

    def draws(self, count: int, rng: Seed) -> tuple[Floats, Floats, Floats]:
        """Draws of the location, the scale and nu, which is infinite for the normal model."""
        draws = self.posterior.draws(count, rng)
        location, scale = (draws[name] for name in self.names)
        return location, scale, draws.get("nu", np.full(count, np.inf))


def fit_normal(sample: Sample, priors: Priors, rng: Seed) -> Fit:
    """The normal model. Rounding is left in the sd, as every textbook formula leaves it."""
    model = Model()
    closed = priors.conjugate and not sample.censored
    names = ("mean", "sd")
    mean, sd, standard = _location_and_scale(model, names, sample, priors, not closed)
    law = Normal(*standard)
    values = _standard_values(sample)
    if closed:
        model.observe("values", law, values)
    elif len(values):
        # Two points with the values' mean and variance give a normal likelihood exactly.
        pair = values.mean() + values.std() * np.array([-1.0, 1.0])
        model.factor("values", len(values) / 2 * law.log_density(pair))
    _add_limits(model, law, sample)
    return Fit(fit(model, rng=rng), mean, sd, None, names)


def fit_robust(sample: Sample, priors: Priors, rng: Seed) -> Fit:
    """Student's t, with coarsely rounded values taken as the intervals that they stand for."""
    model = Model()
    names = ("location", "scale")
    location, scale, standard = _location_and_scale(model, names, sample, priors, untangled=True)
    nu = _nu(model, priors)
    law = StudentT(nu, *standard)
    distinct, counts = sample.tally
    wide = np.zeros(len(distinct), bool)
    if sample.step is not None:
        near = np.abs(distinct - sample.middle) < NEAR_STEPS * sample.step
        wide = near | sample.crowded
        model.factor("rounded", counts[wide] * _log_cells(law, sample, distinct[wide], sample.step))
        if priors.sd is None:
            model.factor("fading", -((FADING_SCALE * sample.step / sample.slope / scale) ** 2))
    if not wide.all():
        points, weights = compressed(sample.standard(distinct[~wide]), counts[~wide])
        model.factor("values", weights * law.log_density(points))
    _add_limits(model, law, sample)
    return Fit(fit(model, rng=rng), location, scale, nu, names)


def fit_together(samples: Mapping[str, Sample]) -> dict[str, Fit]:
    """Every group's normal model under the default priors, as one exact posterior."""
    model, parts = Model(), {}
    for label, sample in samples.items():
        names = (f"mean[{label}]", f"sd[{label}]")
        mean, sd, standard = _location_and_scale(model, names, sample, Priors(), untangled=False)
        model.observe(f"values[{label}]", Normal(*standard), _standard_values(sample))
        parts[label] = (mean, sd, None, names)
    posterior = fit(model)
    return {label: Fit(posterior, *part) for label, part in parts.items()}


def _standard_values(sample: Sample) -> Floats:
    # Sorted, so that row order cannot reach even the last digit.
    return np.sort(sample.standard(sample.column.values[sample.measured]))


def _location_and_scale(
    model: Model, names: tuple[str, str], sample: Sample, priors: Priors, untangled: bool
) -> tuple[Expr, Expr, tuple[Expr, Expr]]:
    """Both in the values' unit, then both without it. The defaults are the same either way."""
    centre, spread = sample.centre, sample.spread
    if priors.sd is None:
        stretch = model.param(f"standard_{names[1]}", LogFlat())
        scale = model.derive(names[1], spread * stretch)
    else:
        scale = model.param(names[1], priors.sd)
        stretch = scale / spread
    if priors.mean is not None:
        location = model.param(names[0], priors.mean)
        return location, scale, ((location - centre) / spread, stretch)
    shift = model.param(f"standard_{names[0]}", Flat())
    if untangled:
        width = (stretch * stretch + _NECK) ** 0.5
        model.factor("jacobian", np.log(width))
        shift = shift * width
    return model.derive(names[0], centre + spread * shift), scale, (shift, stretch)


def _nu(model: Model, priors: Priors) -> Expr:
    if priors.fixed_nu is not None:
        return model.derive("nu", as_expr(priors.fixed_nu))
    if priors.nu is not None:
        return model.param("nu", priors.nu)
    return model.derive("nu", 1 + model.param("nu_above_one", NU_ABOVE_ONE))


def _log_cells(law: Distribution, sample: Sample, values: Floats, step: float) -> Any:
    """The log probability of each value's cell. Neighbours share an edge, which halves the cost."""
    steps = np.round((values - values[0]) / step, 1)
    places, index = np.unique([steps - 0.5, steps + 0.5], return_inverse=True)
    edges = values[0] + step * places
    if sample.log:
        edges[0] = max(edges[0], values[0] / 2)
    log_cdf = law.log_cdf(sample.standard(edges))
    lower, upper = (log_cdf[side] for side in index.reshape(2, -1))
    return upper + np.log(-np.expm1(lower - upper))


def _add_limits(model: Model, law: Distribution, sample: Sample) -> None:
    column = sample.column
    for side, name, log_tail in ((-1, "below", law.log_cdf), (1, "above", law.log_sf)):
        limits, counts = np.unique(column.values[column.censored == side], return_counts=True)
        if len(limits):
            points, weights = compressed(sample.standard(limits), counts.astype(np.float64))
            model.factor(f"{name} a limit", weights * log_tail(points))
