import re

import numpy as np
import pytest

import credibly.distributions as d
from credibly.errors import DataError, ModelError
from credibly.expr import variable
from tests.distributions.families import draws

NORMAL, THETA = d.Normal(0, 1), variable("theta")


def draw_with_negative_theta(dist):
    return dist.sample(lambda e: np.full(3, -1.0), (3,), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (lambda: d.Normal(0, [1, 2, 0]), "Normal's sigma[2] is 0"),
        (lambda: d.Normal(np.inf, 1), "mu is inf"),
        (lambda: d.Normal([1, 2], [1, 2, 3]), "do not fit"),
        (lambda: d.Binomial(5, 1.2), "p is 1.2"),
        (lambda: d.Binomial([5, 2.5], 0.5), "n[1] is 2.5"),
        (lambda: d.Binomial(5), "neither"),
        (lambda: d.Bernoulli(0.5, logit=0), "both"),
        (lambda: d.Uniform(2, 1), "lower is 2"),
        (lambda: d.Censored(NORMAL, [0, 3], 2), "lower[1] is 3"),
        (lambda: d.Truncated(d.Beta(1, 1), 2), "lower limit must be below"),
        (lambda: d.Truncated(d.Normal, 0), "needs a distribution"),
        (lambda: d.Rounded(d.Poisson(1), 1), "continuous"),
        (lambda: d.Rounded(NORMAL, 0), "step is 0"),
        (lambda: d.Censored(d.Flat(), 0), "infinite mass"),
        (lambda: d.Mixture([0.5, 0.6], [NORMAL, NORMAL]), "add up to 1.1"),
        (lambda: d.Mixture(THETA, [NORMAL, NORMAL]), "[w, 1 - w]"),
        (lambda: d.Mixture([0.5, 0.5], [NORMAL, d.Poisson(1)]), "counts"),
        (lambda: d.MvNormal(0, THETA * np.eye(2)), "constant covariance"),
        (lambda: d.MvNormal(0, [[1, 2], [2, 1]]), "positive definite"),
        (lambda: d.MvNormal(0, [[1, 0], [0.5, 1]]), "symmetric"),
        (lambda: d.Dirichlet(1), "two or more"),
        (lambda: d.Dirichlet([1, 1]).log_cdf([0.5, 0.5]), "no cumulative"),
        (lambda: d.GaussianRandomWalk(1).log_density(THETA), "Give its length"),
        (lambda: draws(d.Flat(lower=0), (3,)), "Flat(lower=0) is improper"),
        (lambda: draws(d.Truncated(d.LogFlat(), 1), (3,)), "improper"),
        (lambda: draw_with_negative_theta(d.Normal(0, THETA)), "one draw of it is -1"),
        (lambda: draw_with_negative_theta(d.Truncated(NORMAL, 0, THETA)), "nothing lies between"),
    ],
)
def test_a_bad_model_is_named(action, words):
    with pytest.raises(ModelError, match=re.escape(words)):
        action()


def test_a_missing_parameter_is_named():
    with pytest.raises(DataError, match=re.escape("Normal's mu[1] is missing")):
        d.Normal([0, np.nan], 1)


@pytest.mark.parametrize(
    ("dist", "good", "bad"),
    [
        (d.Binomial([9, 5], 0.5), 6, 6),
        (d.Poisson(THETA), 0, 2.5),
        (d.Bernoulli(logit=THETA), 1, 2),
        (d.LogNormal(0, 1), 1, 0),
        (d.Gamma(THETA, 1), 1, 0),
        (d.Beta(1, 2), 0, 1),
        (d.Uniform(0, THETA), 1e9, -1),
        (d.Truncated(NORMAL, 0), 0, -1),
        (d.Censored(d.LogNormal(0, 1), 0.5), 0.5, 0.4),
        (d.Censored(d.LogNormal(0, 1), 0), 0.5, 0),
        (d.Rounded(d.LogNormal(0, 1), 1), 0, -1),
        (d.Mixture([0.5, 0.5], [d.Uniform(0, 1), d.Uniform(2, 3)]), 2.5, 1.5),
        (d.Dirichlet([1, 1]), 0.5, -0.5),
    ],
    ids=str,
)
def test_impossible_data_are_named(dist, good, bad):
    with pytest.raises(DataError, match=re.escape(f"y[1] is {bad}.")):
        dist.check_data("y", np.array([good, bad], dtype=float))


def test_narrow_integers_behave_as_floats():
    narrow = d.Beta(np.int8(100), np.int8(100))
    assert narrow.log_density(0.4).value == d.Beta(100.0, 100.0).log_density(0.4).value


def test_repr():
    dist = d.Truncated(d.Binomial(5, logit=THETA), upper=3)
    assert repr(dist) == "Truncated(Binomial(n=5, logit=theta), upper=3)"
