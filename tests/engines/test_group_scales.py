"""The scale of group effects under a flat or vague prior, as in chapter 5 of the textbook."""

import numpy as np
import pytest

import credibly as cb
from tests.chapter import Q

Y, SD = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18])
either_form = pytest.mark.parametrize("centred", [True, False])


def schools(count, centred):
    m = cb.Model()
    mu, tau = m.param("mu", cb.Flat()), m.param("tau", cb.Flat(lower=0))
    if centred:
        effects = m.param("theta", cb.Normal(mu, tau), count)
    else:
        effects = mu + tau * m.param("z", cb.Normal(0, 1), count)
    m.observe("y", cb.Normal(effects, SD[:count]), Y[:count])
    return m


def scale_quantiles(count):
    """With the effects and their mean integrated out, the scale is left alone."""
    tau, y = np.geomspace(1e-4, 1e7, 100_000), Y[:count]
    precision = 1 / (tau[:, None] ** 2 + SD[:count] ** 2)
    total = precision.sum(axis=1)
    misfit = precision @ y**2 - (precision @ y) ** 2 / total
    weights = tau * np.sqrt(precision.prod(axis=1) / total) * np.exp(-misfit / 2)
    return np.interp(Q, weights.cumsum() / weights.sum(), tau)


def error_ratio(scales, count):
    """The largest over quantiles of the real error over the stated, as root mean squares."""
    real = [tau.quantile(Q) - scale_quantiles(count) for tau in scales]
    stated = [tau.error(Q) for tau in scales]
    return np.sqrt(np.square(real).sum(axis=0) / np.square(stated).sum(axis=0)).max()


@either_form
def test_eight_groups_are_enough_for_a_flat_prior(centred):
    scales = [cb.fit(schools(8, centred), rng=seed)["tau"] for seed in range(30)]
    assert error_ratio(scales, 8) <= 1.5


@either_form
def test_two_are_too_few(centred):
    with pytest.raises(cb.ImproperPosteriorError, match="'tau' rising"):
        cb.fit(schools(2, centred))


@either_form
def test_smc_reaches_the_long_tail_of_four_or_refuses(centred):
    for seed in range(3):
        try:
            tau = cb.fit(schools(4, centred), "smc", rng=seed)["tau"]
        except cb.ConvergenceError:
            continue
        assert error_ratio([tau], 4) < 4
