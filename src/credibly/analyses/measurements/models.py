"""The normal and the Student-t model of one sample."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from credibly._types import Floats, Seed
from credibly.analyses.measurements.compression import compressed
from credibly.analyses.measurements.priors import NU_ABOVE_ONE, Priors
from credibly.analyses.measurements.sample import Sample
from credibly.distributions import Distribution, Flat, LogFlat, Normal, StudentT
from credibly.engines.choice import fit
from credibly.expr import Expr, as_expr
from credibly.model import Model
from credibly.posterior.posterior import Posterior

# Further than this many steps from the middle, a density is nearly straight across one step, and
# stands for the cell's probability at a twentieth of the cost.
_NEAR_STEPS = 6.25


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
    """

    posterior: Posterior
    location: Expr
    scale: Expr
    nu: Expr | None = None

    @property
    def law(self) -> Distribution:
        """The distribution of one value, for ``posterior.predict``."""
        if self.nu is None:
            return Normal(self.location, self.scale)
        return StudentT(self.nu, self.location, self.scale)

    @property
    def names(self) -> tuple[str, str]:
        """What the posterior calls `location` and `scale`."""
        return ("mean", "sd") if self.nu is None else ("location", "scale")

    def draws(self, count: int, rng: Seed) -> tuple[Floats, Floats, Floats]:
        """Draws of the location, the scale and nu, which is infinite for the normal model."""
        draws = self.posterior.draws(count, rng)
        location, scale = (draws[name] for name in self.names)
        return location, scale, draws.get("nu", np.full(count, np.inf))


def fit_normal(sample: Sample, priors: Priors, rng: Seed) -> Fit:
    """The normal model. Rounding is left in the sd, as every textbook formula leaves it."""
    model = Model()
    mean, sd, standard = _location_and_scale(model, ("mean", "sd"), sample, priors)
    law = Normal(*standard)
    values = np.sort(sample.standard(sample.column.values[sample.measured]))
    if priors.conjugate and not sample.censored:
        model.observe("values", law, values)
    elif len(values):
        # Two points with the values' mean and variance give a normal likelihood exactly.
        pair = values.mean() + values.std() * np.array([-1.0, 1.0])
        model.factor("values", len(values) / 2 * law.log_density(pair))
    _add_limits(model, law, sample)
    return Fit(fit(model, rng=rng), mean, sd)


def fit_robust(sample: Sample, priors: Priors, rng: Seed) -> Fit:
    """Student's t, with coarsely rounded values taken as the intervals that they stand for."""
    model = Model()
    location, scale, standard = _location_and_scale(model, ("location", "scale"), sample, priors)
    nu = _nu(model, priors)
    law = StudentT(nu, *standard)
    distinct, counts = sample.tally
    wide = np.zeros(len(distinct), bool)
    if sample.step is not None:
        near = np.abs(distinct - sample.middle) < _NEAR_STEPS * sample.step
        wide = near | sample.crowded
        model.factor("rounded", counts[wide] * _log_cells(law, sample, distinct[wide], sample.step))
    if not wide.all():
        points, weights = compressed(sample.standard(distinct[~wide]), counts[~wide])
        model.factor("values", weights * law.log_density(points))
    _add_limits(model, law, sample)
    return Fit(fit(model, rng=rng), location, scale, nu)


def _location_and_scale(
    model: Model, names: tuple[str, str], sample: Sample, priors: Priors
) -> tuple[Expr, Expr, tuple[Expr, Expr]]:
    """Both in the values' unit, then both without it. The defaults are the same either way."""
    centre, spread = sample.centre, sample.spread
    if priors.mean is None:
        shift = model.param(f"standard_{names[0]}", Flat())
        location = model.derive(names[0], centre + spread * shift)
    else:
        location = model.param(names[0], priors.mean)
        shift = (location - centre) / spread
    if priors.sd is None:
        stretch = model.param(f"standard_{names[1]}", LogFlat())
        scale = model.derive(names[1], spread * stretch)
    else:
        scale = model.param(names[1], priors.sd)
        stretch = scale / spread
    return location, scale, (shift, stretch)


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
