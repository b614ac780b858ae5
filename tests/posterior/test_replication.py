import tracemalloc

import numpy as np
import pytest
from scipy import stats

import credibly as cb


def coin(method="auto", rng=0):
    m = cb.Model()
    p = m.param("p", cb.Beta(2, 3))
    m.observe("y", cb.Bernoulli(p), [1, 0, 1, 1, 0, 1, 1, 1])
    return cb.fit(m, method, rng=rng), p


HEADS = stats.betabinom(8, 8, 5)
HEADS_P_VALUE = HEADS.cdf(5) + HEADS.pmf(6) / 2


def test_prior_predictive_draws_have_the_right_joint_law():
    m = cb.Model()
    mu = m.param("mu", cb.Normal(3, 2))
    m.derive("twice", 2 * mu)
    m.observe("y", cb.Normal(mu, 1), [50.0, 60.0])
    draws = m.prior_predictive(20_000, rng=0)
    assert stats.kstest(draws["y"][:, 0], stats.norm(3, 5**0.5).cdf).pvalue > 1e-3
    assert stats.kstest(draws["y"][:, 1] - draws["mu"], stats.norm.cdf).pvalue > 1e-3
    np.testing.assert_allclose(draws["twice"], 2 * draws["mu"])


def test_an_improper_prior_cannot_be_drawn_from():
    m = cb.Model()
    m.param("mu", cb.Flat())
    with pytest.raises(cb.ModelError, match="improper"):
        m.prior_predictive()


def test_replicates_follow_the_predictive_t(newcomb, passage_times):
    draws = newcomb().replicates("y", rng=0)
    assert draws.shape == (4000, 66)
    law = stats.t(65, passage_times.mean(), passage_times.std(ddof=1) * (67 / 66) ** 0.5)
    assert stats.kstest(draws[:, 5], law.cdf).pvalue > 1e-3


@pytest.mark.parametrize("method", ["exact", "grid", "importance", "smc", "nuts"])
def test_ties_count_half(method):
    found = coin(method)[0].check("y", np.sum)
    assert found.observed == 6
    assert abs(found.p_value - HEADS_P_VALUE) < 4 * found.error < 0.06


def test_ties_survive_rounding():
    post = coin()[0]
    exact = post.check("y", lambda y: y.sum() * (8 - y.sum()))
    assert post.check("y", lambda y: np.var(y * 0.3)).p_value == exact.p_value


@pytest.mark.parametrize("method", ["exact", "nuts"])
def test_the_stated_error_is_the_real_one(method):
    found = [coin(method, seed)[0].check("y", np.sum, rng=seed) for seed in range(30)]
    real = np.sqrt(np.mean([(each.p_value - HEADS_P_VALUE) ** 2 for each in found]))
    assert 0.5 < real / np.mean([each.error for each in found]) < 1.5


def test_newcombs_minimum_rejects_the_normal_model(newcomb):
    found = newcomb().check("y", np.min)
    assert found.p_value < 0.001
    assert found.error > 0
    text = " ".join(repr(found).split())
    assert "None of 4,000 is as low: the probability of that is below 0.00075" in text
    assert "does not reproduce" in found._repr_html_()
    assert "reproduces" in repr(newcomb().check("y", np.mean))


def test_the_chance_of_newcombs_minimum_as_an_expression(passage_times):
    m = cb.Model()
    mu, sigma = m.param("mu", cb.Flat()), m.param("sigma", cb.LogFlat())
    m.observe("y", cb.Normal(mu, sigma), passage_times)
    chance = 1 - np.exp(66 * cb.Normal(mu, sigma).log_sf(-44))
    # So far out, two values in one replicate almost never both fall short.
    one = stats.t(65, passage_times.mean(), passage_times.std(ddof=1) * (67 / 66) ** 0.5).cdf(-44)
    post = cb.fit(m)
    assert 66 * post.predict(cb.Normal(mu, sigma)).cdf(-44) == pytest.approx(66 * one, rel=0.01)
    assert cb.fit(m, "grid")[chance].mean() == pytest.approx(66 * one, rel=0.1)
    assert 66 * one == pytest.approx(5e-7, rel=0.1)


def test_any_function_gives_what_the_vectorised_one_does(newcomb):
    def lowest(y, axis=None):
        y.sort()
        return y[0]

    post = newcomb(5)
    np.testing.assert_array_equal(
        post.check("y", lowest).replicated, post.check("y", np.min).replicated
    )


def test_a_condition_is_respected():
    post, p = coin()
    restricted = post.given(p < 0.4)
    mean = stats.beta(8, 5).expect(lambda x: x, ub=0.4, conditional=True)
    assert restricted.replicates("y", rng=0).mean() == pytest.approx(mean, abs=0.012)
    assert restricted.check("y", np.mean).replicated.mean() == pytest.approx(mean, abs=0.012)


def test_many_rows_need_little_memory():
    m = cb.Model()
    m.observe("y", cb.Normal(m.param("mu", cb.Flat()), 1), np.linspace(-1, 1, 1_000_000))
    post = cb.fit(m)
    tracemalloc.start()
    found = post.check("y", np.std, n=30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found.p_value == 0
    assert peak < 80e6
    with pytest.raises(cb.ModelError, match="Ask for fewer"):
        post.replicates("y")


@pytest.mark.parametrize(
    ("name", "statistic", "message"),
    [
        ("z", np.min, "observes y"),
        ("y", "min", "must be a function"),
        ("y", np.sort, "gave 8 values"),
        ("y", lambda y: None, "gave None"),
        ("y", lambda y: np.nan if y.all() else 1.0, "a replicate of 'y' is NaN"),
    ],
)
def test_bad_requests(name, statistic, message):
    with pytest.raises(cb.ModelError, match=message):
        coin()[0].check(name, statistic)
