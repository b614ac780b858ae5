"""Posteriors that do not exist, moments that do not exist, and fits that cannot be vouched for."""

import contextlib

import numpy as np
import pytest
from scipy import stats

import credibly as cb
from tests.chapter import bioassay, normal, student

NUMERICAL = ["grid", "importance", "smc", "nuts", "laplace"]
every_engine = pytest.mark.parametrize("method", ["auto", *NUMERICAL])


@every_engine
@pytest.mark.parametrize("y", [[], [4.2], [5, 5, 5], [5e9 + 0.1] * 7])
def test_too_little_data(y, method):
    with pytest.raises(cb.ImproperPosteriorError, match="prior"):
        cb.fit(normal(y), method)


@every_engine
def test_two_values_are_too_few_under_a_flat_prior_on_sigma(method):
    m = cb.Model()
    m.observe("y", cb.Normal(m.param("mu", cb.Flat()), m.param("sigma", cb.Flat(lower=0))), [1, 2])
    with pytest.raises(cb.ImproperPosteriorError):
        cb.fit(m, method)


@every_engine
def test_a_perfect_fit(method):
    m = cb.Model()
    a, b, x = m.param("a", cb.Normal(0, 9)), m.param("b", cb.Normal(0, 9)), np.arange(6.0)
    m.observe("y", cb.Normal(a + b * x, m.param("sigma", cb.HalfNormal(1))), 0.1 + 0.3 * x)
    with pytest.raises(cb.ImproperPosteriorError, match="'sigma' goes to 0"):
        cb.fit(m, method)


@every_engine
@pytest.mark.parametrize(
    ("x", "y", "direction"),
    [
        ([1, 2, 3, 4], [0, 0, 5, 5], "'beta' rising"),
        ([1, 2, 3, 4, 5], [0, 0, 2, 5, 5], "'beta' rising"),
        ([1e3, 2e3, 3e3], [5, 0, 0], "'beta' falling"),
    ],
)
def test_separation(x, y, direction, method):
    with pytest.raises(cb.ImproperPosteriorError, match=direction):
        cb.fit(bioassay((np.array(x), 5, y)), method)


@every_engine
@pytest.mark.parametrize(
    "mean",
    [lambda a, b: a + b, lambda a, b: 1e3 * a - 0.3 * b + 5e6, lambda a, b: a, lambda a, b: a * b],
)
def test_not_identified(mean, method):
    m = cb.Model()
    m.observe("y", cb.Normal(mean(m.param("a", cb.Flat()), m.param("b", cb.Flat())), 1), [7, 8, 9])
    with pytest.raises(cb.ImproperPosteriorError, match=r"\b[ab]\b"):
        cb.fit(m, method)


@pytest.mark.parametrize("method", ["auto", "nuts"])
def test_a_group_with_no_data_under_a_flat_prior(method):
    m = cb.Model()
    rate = m.param("log_rate", cb.Flat(), 5)
    m.observe("y", cb.Poisson(np.exp(rate[[0, 1, 2, 4]])), [3, 4, 5, 6])
    with pytest.raises(cb.ImproperPosteriorError, match=r"log_rate\[3\]"):
        cb.fit(m, method)


@pytest.mark.parametrize("groups", [8, 400])
def test_a_group_scale_under_the_reciprocal_prior(groups):
    m = cb.Model()
    theta = m.param("theta", cb.Normal(0, m.param("tau", cb.LogFlat())), groups)
    m.observe("y", cb.Normal(theta, 1), np.linspace(-5, 5, groups))
    with pytest.raises(cb.ImproperPosteriorError, match="'tau' goes to 0"):
        cb.fit(m)


def test_flat_degrees_of_freedom():
    m = cb.Model()
    m.observe("y", cb.StudentT(m.param("nu", cb.Flat(lower=1)), 0, 1), [0.3, -1, 2, 0.5, 6])
    with pytest.raises(cb.ImproperPosteriorError, match="'nu' rising"):
        cb.fit(m)


@every_engine
@pytest.mark.parametrize(("nu", "y"), [(1, [5, 5, 5, 4, 7]), (2, [1.5] * 9 + [1, 2, 3, 4])])
def test_ties(nu, y, method):
    with pytest.raises(cb.ImproperPosteriorError, match="Rounded"):
        cb.fit(student(y, nu), method)


def test_fewer_ties_are_fitted():
    # Symmetric data, so the median is known.
    post = cb.fit(student([5, 5, 5, 4, 6, 3, 7], 2))
    assert post["mu"].median() == pytest.approx(5, abs=0.005)


@pytest.mark.parametrize("method", ["exact", "grid"])
@pytest.mark.parametrize("y", [[1.0, 2.0], [1.0, 2.0, 4.0]])
def test_moments_that_do_not_exist(y, method):
    mu = cb.fit(normal(y), method)["mu"]
    law = stats.t(len(y) - 1, np.mean(y), stats.sem(y))
    assert mu.interval() == pytest.approx(law.interval(0.95), abs=0.01 * stats.sem(y))
    assert not np.isfinite(mu.std())
    assert np.isfinite(mu.mean()) == (len(y) == 3)


@pytest.mark.parametrize("method", ["importance", "smc", "nuts"])
@pytest.mark.parametrize("y", [[1.0, 2.0], [1.0, 2.0, 4.0]])
def test_draws_do_not_invent_a_moment(y, method):
    found = []
    for seed in range(8):
        with contextlib.suppress(cb.ConvergenceError):
            mu = cb.fit(normal(y), method, rng=seed)["mu"]
            found.append([mu.std(), mu.mean() if len(y) == 2 else np.nan])
    assert not np.isfinite(found).any()


@pytest.mark.parametrize("method", ["auto", "grid", "importance", "smc", "nuts"])
@pytest.mark.parametrize("centre", [0.5, 2.5])
def test_a_ratio_has_no_mean(centre, method):
    m = cb.Model()
    a, b = m.param("a", cb.Normal(1, 1)), m.param("b", cb.Normal(centre, 1))
    ratio = cb.fit(m, method)[a / b]
    assert np.isnan(ratio.mean())
    assert np.isnan(ratio.std())
    # P(a / b <= x) by quadrature over b.
    grid = centre + np.linspace(-9, 9, 200_001)
    weights = stats.norm.pdf(grid, centre) * (grid[1] - grid[0])
    for q in (0.025, 0.5, 0.975):
        x, error = ratio.quantile(q), ratio.error(q)
        low, high = (
            weights @ stats.norm.cdf(np.sign(grid) * (t * grid - 1))
            for t in (x - 4 * error, x + 4 * error)
        )
        assert low - 1e-5 <= q <= high + 1e-5


def test_a_removable_singularity_keeps_its_mean():
    m = cb.Model()
    k = m.param("k", cb.Normal(0.1, 0.5))
    # The mean of (exp(k) - 1) / k is the integral of the moment generating function from 0 to 1.
    t = np.linspace(0, 1, 2001)
    expected = np.trapezoid(np.exp(0.1 * t + 0.125 * t * t), t)
    assert cb.fit(m, "grid")[np.expm1(k) / k].mean() == pytest.approx(expected, abs=1e-4)


def test_an_impossible_model_names_the_variable():
    m = cb.Model()
    m.observe("y", cb.Normal(0, -np.exp(m.param("s", cb.Normal(0, 1)))), [1.0, 2.0])
    with pytest.raises(cb.ModelError, match="'y'"):
        cb.fit(m)


def test_a_forced_engine_that_fails_hands_back_its_fit():
    m = cb.Model()
    m.observe("y", cb.Normal(abs(m.param("x", cb.Normal(0, 10))), 0.1), [5.0])
    with pytest.raises(cb.ConvergenceError, match="several modes") as caught:
        cb.fit(m, "nuts")
    assert caught.value.posterior.diagnostics["rhat"] > 1.1
    with pytest.raises(cb.ConvergenceError, match="several modes"):
        cb.fit(m, "laplace")


def test_importance_sampling_refuses_a_funnel_that_its_weights_would_hide():
    m = cb.Model()
    mu, tau = m.param("mu", cb.Normal(0, 5)), m.param("tau", cb.HalfCauchy(5))
    z = m.param("z", cb.Normal(0, 1), 8)
    sd, y = [15, 10, 16, 11, 9, 11, 10, 18], [28, 8, -3, 7, -1, 1, 18, 12]
    m.observe("y", cb.Normal(mu + tau * z, sd), y)
    for seed in range(10):
        with pytest.raises(cb.ConvergenceError, match="funnel"):
            cb.fit(m, "importance", rng=seed)
    post = cb.fit(m)
    assert post.method == "nuts"
    assert "not importance: group effects and their scale" in str(post.diagnostics)


@pytest.mark.parametrize("count", [2, 3, 4, 6])
def test_importance_sampling_is_right_about_a_flaring_tail_or_refuses(count):
    y = np.arange(count)
    expected = stats.t(count - 1, y.mean(), stats.sem(y)).ppf([0.025, 0.975])
    for seed in range(40):
        try:
            mu = cb.fit(normal(y), "importance", rng=seed)["mu"]
        except cb.ConvergenceError:
            continue
        assert (np.abs(mu.interval() - expected) < 5 * mu.error([0.025, 0.975])).all()


@pytest.mark.parametrize(
    "options",
    [
        {"method": "gibbs"},
        {"method": "exact"},
        {"draws": 100},
        {"points": 50},
        {"rng": -1},
        {"rng": "seed"},
        {"method": "nuts", "chains": 1},
        {"method": "nuts", "metric": "full"},
        {"method": "nuts", "draws": 10**9},
        {"method": "grid", "bounds": {"alpha": (0, 1)}},
        {"method": "grid", "bounds": {"alpha": (0, 1), "beta": (3, 2)}},
        {"method": "grid", "bounds": {"alpha": (0, 1), "beta": (2, 3)}, "points": 10**6},
    ],
)
def test_bad_options(options):
    with pytest.raises(cb.ModelError):
        cb.fit(bioassay(), **options)
