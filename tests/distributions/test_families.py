import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import credibly.distributions as d
from tests.distributions.families import (
    FAMILIES,
    assert_follows,
    assert_gradient,
    at,
    draws,
    log_density_of,
)

each_family = pytest.mark.parametrize("name", FAMILIES)
LEVELS = [0.001, 0.1, 0.45, 0.8, 0.999]


def drawn_case(name, data):
    ours, theirs, strategies = FAMILIES[name]
    values = data.draw(st.tuples(*strategies))
    return ours, theirs(*values), values


@each_family
@settings(max_examples=10)
@given(data=st.data())
def test_density_and_tails_match_scipy(name, data):
    ours, twin, values = drawn_case(name, data)
    x = np.r_[twin.ppf(LEVELS), -7.5, 2.5, 13]
    edges = np.r_[x, 0, -np.inf, np.inf]
    with np.errstate(all="ignore"):
        density, cdf, sf = log_density_of(twin, x), twin.cdf(edges), twin.sf(np.floor(edges))
        sf = sf if hasattr(twin, "pmf") else twin.sf(edges)
    for found in (
        ours(*values).log_density(x).value,
        at(lambda *v: ours(*v).log_density(x), *values),
        at(lambda y, *v: ours(*v).log_density(y), x, *values),
    ):
        possible = density > -np.inf
        assert_allclose(found[possible], density[possible], rtol=1e-9, atol=1e-10)
        assert not (found[~possible] > -700).any()
    assert_allclose(np.exp(ours(*values).log_cdf(edges).value), cdf, rtol=1e-8, atol=1e-14)
    assert_allclose(np.exp(at(lambda *v: ours(*v).log_sf(edges), *values)), sf, 1e-8, 1e-14)


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "HalfStudentT"])
@settings(max_examples=10)
@given(data=st.data())
def test_moments_match_scipy(name, data):
    ours, twin, values = drawn_case(name, data)
    for found, expected in zip(ours(*values).moments(), twin.stats(), strict=True):
        if np.isfinite(expected):
            assert_allclose(found.value, expected, rtol=1e-8, atol=1e-12)
        else:
            assert not np.isfinite(found.value)
    centre, spread = ours(*values).location_scale()
    assert np.isfinite(centre.value)
    assert 0 < spread.value < np.inf


def test_half_student_t_moments():
    mean = 2 * stats.t(5, 0, 3).expect(lambda x: x, lb=0)
    found = [moment.value for moment in d.HalfStudentT(5, 3).moments()]
    assert_allclose(found, [mean, stats.t(5, 0, 3).var() - mean**2])


@each_family
@settings(max_examples=3)
@given(data=st.data())
def test_gradients_match_differences(name, data):
    ours, twin, values = drawn_case(name, data)
    x = twin.ppf(LEVELS[1:-1])
    assert_gradient(lambda *v: ours(*v).log_density(x), *values)
    if name.startswith("Bernoulli") or "Binomial" in name:
        x = np.zeros(2) if name.startswith("Bernoulli") else np.minimum(x, 11)
    assert_gradient(lambda *v: ours(*v).log_cdf(np.r_[x, np.inf]), *values)
    assert_gradient(lambda *v: ours(*v).log_sf(np.r_[x, -np.inf]), *values)


@each_family
@settings(max_examples=3)
@given(data=st.data())
def test_sampler_follows_the_cdf(name, data):
    ours, twin, values = drawn_case(name, data)
    assert_follows(draws(ours(*values), (20_000,)), twin.cdf)


def test_the_sampler_check_rejects_a_wrong_scale():
    with pytest.raises(AssertionError):
        assert_follows(draws(d.Normal(0, 1.15), (20_000,)), stats.norm.cdf)


@each_family
@settings(max_examples=2)
@given(data=st.data())
def test_a_parameter_out_of_range_never_gives_a_finite_answer(name, data):
    ours, twin, values = drawn_case(name, data)
    x = np.r_[twin.ppf(LEVELS), 0.0]
    for which, parameter in enumerate(p for p in ours(*values).parameters if p != "n"):
        if parameter in ("logit", "lower") or (parameter == "mu" and "Neg" not in name):
            continue
        for wrong in {"p": (-0.3, 1.3), "upper": (-6,)}.get(parameter, (-0.3, -2.5)):
            moved = [*values[:which], wrong, *values[which + 1 :]]
            assert not (at(lambda *v: ours(*v).log_density(x), *moved) > -np.inf).any()
            assert not (at(lambda *v: ours(*v).log_cdf(x), *moved) > -np.inf).any()
