"""Limits that hold a stated share of the population, with a stated probability."""

import math
from dataclasses import dataclass

import numpy as np

from credibly._types import Floats, Seed
from credibly.analyses.measurements.estimates import DRAWS, Draws
from credibly.analyses.measurements.models import Fit
from credibly.analyses.measurements.sample import Sample
from credibly.posterior.roots import invert_cdf

# Of Gauss-Hermite quadrature over the mean. Even two values then give seven digits.
_NODES = 96
# Student's t is the normal to eight digits here.
_LARGEST_NU = 1e9


@dataclass(frozen=True)
class Tolerance:
    """Tolerance limits, in the recorded unit.

    Attributes
    ----------
    share, probability : float
        At least this share of the population is held, with this probability.
    lower, upper : float
        One-sided: the share lies above `lower`. Separately, it lies below `upper`.
    low, high : float
        Two-sided: the share lies between them.
    one_sided_factor, two_sided_factor : float or None
        k in mean ± k sd, where the normal model has its closed form.
    error : float
        The largest standard error of a limit found from draws, otherwise 0.
    """

    share: float
    probability: float
    lower: float
    upper: float
    low: float
    high: float
    one_sided_factor: float | None
    two_sided_factor: float | None
    error: float


def tolerance_of(
    fit: Fit, sample: Sample, share: float, probability: float, exact: bool, rng: Seed
) -> Tolerance:
    """The limits by formula if `exact`, otherwise from draws."""
    one = two = None
    if exact:
        one, two = factors(len(sample), share, probability)
        sd = sample.values.std(ddof=1)
        limits, errors = sample.values.mean() + sd * np.array([-one, one, -two, two]), np.zeros(4)
    else:
        limits, errors = _from_draws(fit, share, probability, rng)
    if sample.log:
        with np.errstate(over="ignore", invalid="ignore"):
            limits = np.exp(limits)
            errors = errors * limits
    lower, upper, low, high = limits.tolist()
    return Tolerance(share, probability, lower, upper, low, high, one, two, float(errors.max()))


def factors(n: int, share: float, probability: float) -> tuple[float, float]:
    """The one- and two-sided factors of the normal model, which are also the classical ones.

    Examples
    --------
    >>> round(factors(43, 0.9, 0.99)[0], 6)
    1.873954
    """
    from scipy import special

    root = math.sqrt(n)
    one_sided = special.nctdtrit(n - 1, special.ndtri(share) * root, probability) / root
    offsets, weights = special.roots_hermitenorm(_NODES)
    # The squared half-width, in sds, that holds the share when the centre is off by each offset.
    needed = special.chndtrix(share, 1, offsets * offsets / n)

    def held(log_k: Floats) -> Floats:
        enough = special.chdtrc(n - 1, (n - 1) * needed * np.exp(-2 * log_k[:, None]))
        return np.asarray(enough @ weights / weights.sum())

    log_k = invert_cdf(held, np.array([probability]), np.ones(1), np.ones(1))
    return float(one_sided), math.exp(log_k[0])


def _from_draws(fit: Fit, share: float, probability: float, rng: Seed) -> tuple[Floats, Floats]:
    from scipy.special import stdtr, stdtrit

    location, scale, nu = fit.draws(DRAWS, rng)
    nu, centre = np.minimum(nu, _LARGEST_NU), float(fit.location_marginal.median())
    offset, point = (location - centre) / scale, stdtrit(nu, share)

    def held(reach: Floats) -> Floats:
        return np.asarray(stdtr(nu, reach - offset) - stdtr(nu, -reach - offset))

    guess = np.hypot(stdtrit(nu, (1 + share) / 2), offset)
    both = invert_cdf(held, np.array(share), guess, guess / 4)
    reaches = [Draws(scale * reach) for reach in (point - offset, point + offset, both, both)]
    limits = np.array([reach.quantile(probability) for reach in reaches])
    errors = np.array([reach.error(probability) for reach in reaches])
    return centre + limits * [-1, 1, -1, 1], errors
