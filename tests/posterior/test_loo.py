import tracemalloc

import numpy as np
import pytest
from scipy import stats

import credibly as cb
from credibly.posterior import loo
from credibly.posterior.refitting import bridge


def left_out_t(y):
    """Each value's log density given the others, under the normal model with a 1/sigma prior."""
    rests = np.array([np.delete(y, i) for i in range(len(y))])
    scale = rests.std(axis=1, ddof=1) * np.sqrt(len(y) / (len(y) - 1))
    return stats.t(len(y) - 2, rests.mean(axis=1), scale).logpdf(y)


@pytest.mark.parametrize("method", ["exact", "grid", "importance", "nuts"])
def test_newcombs_outlier_is_refitted(newcomb, passage_times, method):
    found, expected = newcomb(None, method).loo(), left_out_t(passage_times)
    assert found.refitted == ("y[5]",)
    assert found.pareto_k[5] > 0.7
    assert abs(found.elpd - expected.sum()) < 4 * found.error < 0.5
    np.testing.assert_allclose(found.pointwise, expected, atol=0.1)
    assert "y[5]" in repr(found)


def test_a_regression_in_blocks(monkeypatch):
    monkeypatch.setattr(loo, "_BLOCK_VALUES", 4000 * 7)
    rng = np.random.default_rng(0)
    design = rng.normal(size=(29, 2))
    design[3] = 15, 0
    y = design @ [1, 2] + rng.normal(size=29)
    m = cb.Model()
    m.observe("y", cb.Normal(design @ m.param("b", cb.Flat(), 2), 1), y)
    hat = design @ np.linalg.pinv(design)
    slack = 1 - hat.diagonal()
    expected = stats.norm(0, slack**-0.5).logpdf((y - hat @ y) / slack)
    found = cb.fit(m).loo()
    assert "y[3]" in found.refitted
    np.testing.assert_allclose(found.pointwise, expected, atol=0.08)


def test_a_row_that_bounds_a_parameter_is_refitted():
    y = np.array([0.3, 1.0, 2.0, 0.7, 1.2, 0.1, 0.5, 0.9])
    m = cb.Model()
    m.observe("y", cb.Uniform(0, m.param("top", cb.LogFlat())), y)
    # The evidence of n values is 1 / (n max^n).
    expected = np.log(7 * 1.2**7 / (8 * 2.0**8))
    assert cb.fit(m).loo().pointwise[2] == pytest.approx(expected, abs=0.01)


def test_several_variables_and_a_condition():
    a, b = np.array([0.2, -0.4, 0.1, 0.9]), np.array([[0.3, 0.3], [-0.6, 25.0]])
    m = cb.Model()
    mu = m.param("mu", cb.Flat())
    m.observe("a", cb.Normal(mu, 1), a)
    m.observe("b", cb.Normal(mu, 1), b)
    post = cb.fit(m).given(mu < 3.5)
    y = np.append(a, b)
    rest = (y.sum() - y) / 7
    kept = stats.norm.logcdf(3.5, y.mean(), 8**-0.5) - stats.norm.logcdf(3.5, rest, 7**-0.5)
    expected = stats.norm.logpdf(y, rest, (8 / 7) ** 0.5) + kept
    found = post.loo()
    assert "b[1, 1]" in found.refitted
    np.testing.assert_allclose(found.pointwise, expected, atol=4 * found.error)
    np.testing.assert_allclose(post.loo("a").pointwise, found.pointwise[:4], atol=1e-3)


def test_eight_schools_against_integrating_the_effects_out():
    y, sd = np.array([28, 8, -3, 7, -1, 1, 18, 12.0]), np.array([15, 10, 16, 11, 9, 11, 10, 18.0])
    m = cb.Model()
    mu, tau = m.param("mu", cb.Normal(0, 5)), m.param("tau", cb.HalfCauchy(5))
    m.observe("y", cb.Normal(m.param("theta", cb.Normal(mu, tau), 8), sd), y)
    mus, taus = np.meshgrid(np.linspace(-25, 25, 101), np.arange(0.05, 100, 0.1))
    rows = stats.norm.pdf(y, mus[..., None], np.hypot(taus[..., None], sd))
    joint = stats.norm.pdf(mus, 0, 5) * stats.cauchy.pdf(taus, 0, 5) * rows.prod(axis=2)
    expected = np.log(joint.sum() / (joint[..., None] / rows).sum(axis=(0, 1)))
    np.testing.assert_allclose(cb.fit(m, "nuts").loo().pointwise, expected, atol=0.15)


def test_the_bridge_between_two_normals():
    rng = np.random.default_rng(0)
    inside, outside = rng.normal(2, 1, 3000), rng.normal(0, 1, 5000)
    value, overlap = bridge(2 * inside, 2 * outside)  # E exp(2 x) = exp(2)
    assert abs(value - 2) < 4 / overlap**0.5 < 0.15


def test_refits_without_an_evidence_use_the_bridge(monkeypatch):
    y = np.array([0.2, -0.4, 0.1, 0.9, 7.0])
    m = cb.Model()
    m.observe("y", cb.Normal(m.param("mu", cb.Flat()), [1, 1, 1, 1, 0.3]), y / 3)
    monkeypatch.setattr("credibly.posterior.refitting.Refitter._log_mass", lambda *_: None)
    found = cb.fit(m).loo()
    expected = stats.norm.logpdf(7 / 3, y[:4].mean() / 3, np.hypot(0.5, 0.3))
    assert found.refitted == ("y[4]",)
    assert abs(found.pointwise[4] - expected) < 4 * found.error < 0.6


def test_too_many_influential_rows_are_refused():
    m = cb.Model()
    m.observe("y", cb.Normal(m.param("each", cb.Normal(0, 100), 60), 1), np.arange(60.0))
    with pytest.raises(cb.ConvergenceError, match="at most 20 are refitted"):
        cb.fit(m).loo()


def test_a_row_that_alone_makes_the_posterior_proper():
    m = cb.Model()
    m.observe("y", cb.Normal(m.param("mu", cb.Flat()), 1), 3.0)
    with pytest.raises(cb.ImproperPosteriorError, match="Without y the"):
        cb.fit(m).loo()


def test_many_rows_need_little_memory():
    y = np.random.default_rng(0).poisson(3, 300_000)
    m = cb.Model()
    m.observe("y", cb.Poisson(m.param("rate", cb.Gamma(1, 1))), y)
    post = cb.fit(m)
    tracemalloc.start()
    found = post.loo()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    expected = stats.nbinom.logpmf(y, 1 + y.sum() - y, len(y) / (len(y) + 1))
    assert abs(found.elpd - expected.sum()) < 4 * found.error
    assert peak < 100e6


def test_joint_rows_are_left_out_whole():
    y = np.array([[0.1, 0.5], [-0.3, 1.0], [1.0, 0.2], [9.0, 9.0]])
    m = cb.Model()
    m.observe("y", cb.MvNormal(m.param("mu", cb.Flat(), 2), np.eye(2)), y)
    found = cb.fit(m).loo()
    expected = stats.norm.logpdf(y, (y.sum(axis=0) - y) / 3, (4 / 3) ** 0.5).sum(axis=1)
    assert "y[3]" in found.refitted
    assert found.pointwise[3] == pytest.approx(expected[3], abs=0.01)
    assert len(found.pointwise) == 4
