"""The same questions, put to every engine."""

import pickle

import numpy as np
import pytest
from pytest import approx  # noqa: PT013
from scipy import optimize, special, stats

import credibly as cb
from tests.chapter import Q, nodes, normal

Y = np.array([4.1, 5.3, 3.8, 4.9, 5.6, 4.4, 6.1, 4.7, 5.0, 3.9, 4.6, 5.2])
MU = stats.t(len(Y) - 1, Y.mean(), stats.sem(Y))
NEW = stats.t(len(Y) - 1, Y.mean(), Y.std(ddof=1) * np.sqrt(1 + 1 / len(Y)))
PRECISION = stats.gamma((len(Y) - 1) / 2, scale=2 / (len(Y) * Y.var()))
MODEL = normal(Y)
mu, sigma = nodes(MODEL)


@pytest.fixture(scope="module", params=["exact", "grid", "importance", "smc", "nuts"])
def post(request):
    return cb.fit(MODEL, request.param)


def multiple(post):
    """Stated errors are bounds or standard errors."""
    return 1 if post.method in ("exact", "grid") else 4


def assert_quantiles(post, marginal, expected):
    assert (
        np.abs(marginal.quantile(Q) - expected) <= multiple(post) * marginal.error(Q) + 1e-9
    ).all()
    if multiple(post) == 1:
        assert marginal.quantile(Q) == approx(expected, abs=0.01 * np.ptp(expected) / 4)


def assert_probability(post, event, expected):
    assert abs(post.prob(event) - expected) <= multiple(post) * post[event].error() + 1e-12


def test_expressions(post):
    assert_quantiles(post, post[1 / sigma**2], PRECISION.ppf(Q))
    pivot = (mu - Y.mean()) / sigma * np.sqrt(len(Y))
    assert_quantiles(post, post[pivot], stats.norm.ppf(Q))
    assert_quantiles(post, post[pivot**2], stats.chi2(1).ppf(Q))
    assert_quantiles(post, post[np.maximum(mu, 4.7)], np.maximum(MU.ppf(Q), 4.7))


def test_events(post):
    assert_probability(post, (mu > 4.5) & ~(mu >= 5), MU.cdf(5) - MU.cdf(4.5))
    assert_probability(post, (mu < 4.5) | (mu > 5), MU.cdf(4.5) + MU.sf(5))
    assert_probability(post, np.maximum(mu, 4.7) > 4.7, MU.sf(4.7))
    assert post.prob(mu > [4.5, 5]) == approx(MU.sf([4.5, 5]), abs=0.03)
    assert post["mu"].cdf([4.5, 5]) == approx(MU.cdf([4.5, 5]), abs=0.03)


@pytest.mark.parametrize("method", ["exact", "grid"])
@pytest.mark.parametrize("p", [1e-3, 1e-6])
def test_small_tails(method, p):
    post = cb.fit(MODEL, method)
    pivot = (mu - Y.mean()) / sigma * np.sqrt(len(Y))
    assert post.prob(mu > MU.isf(p)) == approx(p, rel=0.1)
    assert post.prob(abs(pivot) > stats.norm.isf(p / 2)) == approx(p, rel=0.1)
    assert post.prob((pivot > 0) & (sigma**-2 < PRECISION.ppf(2 * p))) == approx(p, rel=0.1)
    assert post.predict(cb.Normal(mu, sigma)).cdf(NEW.ppf(p)) == approx(p, rel=0.1)


def test_given(post):
    high = post.given(mu > 4.9)
    assert_quantiles(post, high["mu"], MU.isf(MU.sf(4.9) * (1 - np.array(Q))))
    assert_probability(high, mu > 5, MU.sf(5) / MU.sf(4.9))
    draws = high.given(sigma < 1).draws(500, rng=0)
    assert draws["mu"].shape == (500,)
    assert draws["mu"].min() > 4.9
    assert draws["sigma"].max() < 1
    with pytest.raises(cb.ConvergenceError):
        post.given(sigma < 0)["mu"].mean()


def test_predictions(post):
    new = post.predict(cb.Normal(mu, sigma))
    assert_quantiles(post, new, NEW.ppf(Q))
    assert new.std() == approx(NEW.std(), rel=0.02)
    assert_quantiles(post, post.predict(cb.LogNormal(mu, sigma)), np.exp(NEW.ppf(Q)))
    many = post.predict(cb.Normal(mu + np.arange(12), sigma))
    assert many.median() == approx(Y.mean() + np.arange(12), abs=0.1)
    assert many.draws(5).shape == (5, 12)


@pytest.mark.parametrize("method", ["auto", "grid", "nuts"])
def test_a_count_is_predicted_in_whole_numbers(method):
    m = cb.Model()
    p = m.param("p", cb.Beta(2, 2))
    m.observe("y", cb.Binomial(10, p), 3)
    new, law = cb.fit(m, method).predict(cb.Binomial(20, p)), stats.betabinom(20, 5, 9)
    assert (np.abs(new.quantile(Q) - law.ppf(Q)) <= new.error(Q)).all()
    assert (new.mean(), new.std()) == approx((law.mean(), law.std()), rel=0.03)
    values, chances = new.density()
    assert chances == approx(law.pmf(values), abs=0.005)


def test_the_density_of_a_precise_new_reading_does_not_ripple(post):
    x, density = post.predict(cb.Normal(mu, 0.002)).density()
    assert density == approx(MU.pdf(x), abs=0.15 * MU.pdf(Y.mean()))


def test_a_bounded_quantity_always_has_a_mean():
    m = cb.Model()
    x = m.param("x", cb.Normal(0, 1))
    grid = np.linspace(-12, 12, 100_001)
    expected = np.trapezoid(stats.norm.pdf(grid) * special.expit(8 * (grid - 4.5)), grid)
    assert cb.fit(m, "grid")[special.expit(8 * (x - 4.5))].mean() == approx(expected, rel=0.01)


def test_draws_follow_the_posterior(post):
    count = 40_000 if multiple(post) == 1 else 500
    draws = post.draws(count, rng=0)
    # One false alarm in a thousand.
    assert stats.kstest(draws["mu"], MU.cdf).pvalue > 0.001
    assert stats.kstest(draws["sigma"] ** -2, PRECISION.cdf).pvalue > 0.001


def test_mode_has_no_jacobian(post):
    assert post.mode() == approx({"mu": Y.mean(), "sigma": np.sqrt(Y.var() * 12 / 13)})


def test_highest_density_and_the_density_itself(post):
    shortest = optimize.minimize_scalar(
        lambda p: np.ptp(PRECISION.ppf([p, p + 0.9])), bounds=(0, 0.1)
    )
    (found,) = post[sigma**-2].hdi(0.9)
    close = 0.01 if multiple(post) == 1 else 0.2
    assert found == approx(
        PRECISION.ppf([shortest.x, shortest.x + 0.9]), abs=close * PRECISION.std()
    )
    x, density = post["mu"].density()
    assert density == approx(MU.pdf(x), abs=close * MU.pdf(Y.mean()))


def test_the_likeliest_counts_come_in_runs():
    m = cb.Model()
    weight = m.param("weight", cb.Beta(50, 50))
    counts = cb.fit(m).predict(cb.Mixture([weight, 1 - weight], [cb.Poisson(3), cb.Poisson(40)]))
    chances = (stats.poisson.pmf(np.arange(100), 3) + stats.poisson.pmf(np.arange(100), 40)) / 2
    order = np.argsort(-chances)
    expected = np.sort(order[: np.searchsorted(chances[order].cumsum(), 0.9) + 1])
    found = np.concatenate([np.arange(low, high + 1) for low, high in counts.hdi(0.9)])
    assert found.tolist() == expected.tolist()


def test_an_impossible_condition(post):
    with pytest.raises(cb.ConvergenceError, match="oo little of the posterior"):
        post.given(sigma < 0)[mu].mean()


def test_an_improper_prior_is_in_conflict_with_nothing():
    assert cb.fit(normal(Y[:4])).sensitivity()["sigma"].diagnosis == "leans on the prior"


def test_mistakes(post):
    for ask in (
        lambda: post["nu"],
        lambda: post["y"],
        lambda: post.prob(mu),
        lambda: post.given(mu > [1, 2]),
        lambda: post.predict(mu),
        lambda: post["mu"].interval(95),
        lambda: post["mu"].quantile(-1),
        lambda: post["mu"].quantile("half"),
        lambda: post.summary(level=95),
        lambda: post.draws(0),
        lambda: post.draws(10**12),
        lambda: post.draws(rng=-1),
        lambda: post[np.log(mu - 4.8)].median(),
    ):
        with pytest.raises(cb.ModelError):
            ask()


@pytest.mark.parametrize(("unit", "printed"), [(1, "101.54"), (1e-9, "1.0154e-7")])
def test_two_digits_of_the_uncertainty_set_the_last_place(unit, printed):
    post = cb.fit(normal(unit * np.array([101.2, 101.9, 101.5, 101.4, 101.7])))
    assert str(post).splitlines()[1].split()[1] == printed


def test_names_stay_text():
    m = cb.Model()
    m.param("<b>\x1b[31m", cb.Normal(0, 1))
    post = cb.fit(m)
    assert "\x1b" not in str(post)
    assert "<b>" not in post._repr_html_()


def test_a_posterior_can_be_sent_to_another_process(post):
    summary = post.summary()
    assert pickle.loads(pickle.dumps(post)).summary() == summary


def test_each_element_of_a_joint_prediction(post):
    walk = post.predict(cb.GaussianRandomWalk(sigma * np.array([3, 4])))
    unit = stats.t(len(Y) - 1, 0, Y.std(ddof=1)).ppf(Q)
    expected = np.outer(unit, [3, 5])
    assert (np.abs(walk.quantile(Q) - expected) <= multiple(post) * walk.error(Q) + 1e-9).all()


@pytest.mark.parametrize("method", ["exact", "grid"])
def test_a_multivariate_normal_prediction(method):
    m = cb.Model()
    centre = m.param("centre", cb.Flat())
    m.observe("y", cb.Normal(centre, 1), [3.0])
    pair = cb.fit(m, method).predict(cb.MvNormal(centre * np.array([1, 2]), [[1, 1.2], [1.2, 2]]))
    expected = stats.norm([3, 6], np.sqrt([2, 6])).ppf(np.array(Q)[:, None])
    assert pair.quantile(Q) == approx(expected, abs=1e-4)
    # The covariance is 2 from the centre and 1.2 from the noise.
    assert np.corrcoef(pair.draws(20_000, 1).T)[0, 1] == approx(3.2 / np.sqrt(12), abs=0.005)


def test_a_dirichlet_prediction():
    m = cb.Model()
    size = m.param("size", cb.Gamma(4, 2))
    shares = cb.fit(m, "grid").predict(cb.Dirichlet(size * np.array([1, 2, 3])))
    for a, points in zip([1, 2, 3], shares.quantile(Q).T, strict=True):
        for point, q in zip(points, Q, strict=True):
            below = stats.gamma(4, scale=0.5).expect(
                lambda s, a=a, point=point: special.betainc(a * s, (6 - a) * s, point)
            )
            assert below == approx(q, abs=1e-3)
