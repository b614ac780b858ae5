import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import credibly as cb

STEP = 1.01


def expected_response(law):
    """By the paper's definition, from ``law(power)``, a scipy distribution."""
    base, doublings = law(1), 2 * np.log2(STEP)
    x = np.linspace(*base.ppf([1 / 4000, 1 - 1 / 4000]), 2001)

    def distance(p, q):
        middle = (p + q) / 2
        return np.sqrt((p * np.log2(p / middle) + q * np.log2(q / middle)).sum() / (p + q).sum())

    moved = [law(STEP), law(1 / STEP)]
    total = sum(max(distance(base.cdf(x), m.cdf(x)), distance(base.sf(x), m.sf(x))) for m in moved)
    q, spread = [0.025, 0.5, 0.975], np.ptp(base.ppf([0.1587, 0.8413])) / 2
    return total / doublings, (moved[0].ppf(q) - moved[1].ppf(q)) / doublings / spread


def assert_matches(response, law, share=0.06):
    sensitivity, shifts = expected_response(law)
    assert response.sensitivity == pytest.approx(sensitivity, rel=share)
    np.testing.assert_allclose(response[1:], shifts, atol=share * np.abs(shifts).max())


def normal(centre, sd, y, method="auto"):
    m = cb.Model()
    mu = m.param("mu", cb.Normal(centre, sd))
    m.observe("y", cb.Normal(mu, 1), y)
    return cb.fit(m, method), mu


def normal_law(prior, likelihood):
    """With the prior Normal(0, 1) and the data 2 and 3."""
    precision = prior + 2 * likelihood
    return stats.norm(5 * likelihood / precision, precision**-0.5)


@pytest.mark.parametrize(
    ("method", "share"), [("exact", 0.06), ("grid", 0.06), ("importance", 0.06), ("nuts", 0.2)]
)
def test_a_normal_mean(method, share):
    row = normal(0, 1, [2.0, 3.0], method)[0].sensitivity()["mu"]
    assert_matches(row.prior, lambda power: normal_law(power, 1), share)
    assert_matches(row.likelihood, lambda power: normal_law(1, power), share)


@pytest.mark.parametrize("method", ["exact", "grid"])
def test_a_skewed_rate(method):
    m = cb.Model()
    m.observe("y", cb.Poisson(m.param("rate", cb.Gamma(3, 4))), [1, 4])
    row = cb.fit(m, method).sensitivity("rate")["rate"]
    assert_matches(row.prior, lambda a: stats.gamma(2 * a + 6, scale=1 / (4 * a + 2)))
    assert_matches(row.likelihood, lambda a: stats.gamma(3 + 5 * a, scale=1 / (4 + 2 * a)))


@pytest.mark.parametrize("method", ["auto", "grid"])
def test_an_expression_and_a_subset_of_the_priors(method):
    m = cb.Model()
    a, b = m.param("a", cb.Normal(0, 1)), m.param("b", cb.Normal(0, 1))
    m.observe("ya", cb.Normal(a, 1), [2.0, 3.0])
    m.observe("yb", cb.Normal(b, 1), [2.0, 3.0])
    found = cb.fit(m, method).sensitivity({"gap": a - b, "b": "b"}, priors=["a"])

    def gap(power):
        first, second = normal_law(power, 1), normal_law(1, 1)
        return stats.norm(first.mean() - second.mean(), np.hypot(first.std(), second.std()))

    assert_matches(found["gap"].prior, gap)
    assert found.leaning == ["gap"]


def test_a_condition_is_respected():
    post, mu = normal(0, 1, [2.0, 3.0])

    def above(power):
        law = normal_law(power, 1)
        return stats.truncnorm((1.5 - law.mean()) / law.std(), np.inf, law.mean(), law.std())

    assert_matches(post.given(mu > 1.5).sensitivity()["mu"].prior, above)


@pytest.mark.parametrize(
    ("sd", "y", "diagnosis"),
    [(100, [2.0, 3.0], ""), (0.1, [0.1], "leans on the prior"), (1, [5, 6], "prior-data conflict")],
)
def test_diagnoses(sd, y, diagnosis):
    found = normal(0, sd, y)[0].sensitivity()
    assert found["mu"].diagnosis == diagnosis
    assert diagnosis in repr(found)
    assert "<table" in found._repr_html_()


@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e3))
def test_units_do_not_matter(offset, scale):
    post, mu = normal(0, 1, [2.0, 3.0])
    found = post.sensitivity({"mu": mu, "other": offset - scale * mu})
    sensitivity, low, median, high = found["mu"].prior
    assert found["other"].prior == pytest.approx((sensitivity, -high, -median, -low), rel=0.02)


def test_a_flat_prior_has_no_pull():
    m = cb.Model()
    mu = m.param("mu", cb.Flat())
    m.derive("positive", mu > 0)
    m.observe("y", cb.StudentT(4, mu, 1), [1.0, 2.0])
    found = cb.fit(m).sensitivity()
    assert list(found) == ["mu"]
    assert found["mu"].prior == (0, 0, 0, 0)


@pytest.mark.parametrize("centred", [True, False])
def test_group_effects_are_not_scaled(centred):
    m = cb.Model()
    mu, tau = m.param("mu", cb.Normal(0, 5)), m.param("tau", cb.HalfNormal(5))
    effects = m.param("effects", cb.Normal(mu, tau) if centred else cb.Normal(0, 1), 4)
    m.observe("y", cb.Normal(effects if centred else mu + tau * effects, 10), [28, 8, -3, 7])
    assert cb.fit(m).sensitivity().priors == ("mu", "tau")


def test_bad_requests():
    post, mu = normal(0, 1, [0.0])
    for arguments, message in [
        ({"quantities": "nu"}, "no quantity 'nu'"),
        ({"priors": "nu"}, "among mu"),
        ({"quantities": {"up": mu > 0}}, "is an event"),
        ({"quantities": {"log": np.log(mu)}}, "not a finite number"),
    ]:
        with pytest.raises(cb.ModelError, match=message):
            post.sensitivity(**arguments)
