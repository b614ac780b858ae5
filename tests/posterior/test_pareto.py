import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from credibly.posterior import pareto
from credibly.posterior.cloud import normalise


@pytest.mark.parametrize("efficiency", [0.25, 1.0])
# These give tails of whole length. Otherwise arviz-stats rounds down, and we round up.
@pytest.mark.parametrize("count", [100, 3600])
@pytest.mark.parametrize("k", [-0.2, 0.2, 0.7, 1.3])
def test_smoothing_agrees_with_arviz(k, count, efficiency):
    oracle = pytest.importorskip("arviz_stats.base").array_stats
    log_ratios = np.log(stats.genpareto(k).rvs(count, random_state=0))
    # ArviZ takes log likelihoods, and negates them.
    expected, expected_k = oracle.psislw(-log_ratios, r_eff=efficiency)
    smoothed, found_k = pareto.smooth(log_ratios, efficiency)
    assert found_k == pytest.approx(float(expected_k), abs=1e-6)
    np.testing.assert_allclose(normalise(smoothed)[0], np.exp(expected), rtol=1e-6)


@pytest.mark.parametrize("k", [0.1, 0.5, 1.0])
def test_the_tail_index_of_a_known_tail(k):
    quantiles = stats.genpareto(k).ppf((np.arange(100_000) + 0.5) / 100_000)
    assert pareto.tail_index(quantiles) == pytest.approx(k, abs=0.02)


def test_equal_ratios_have_no_tail():
    smoothed, k = pareto.smooth(np.full(500, 3.0))
    assert k == -np.inf
    assert (smoothed == 3.0).all()


def test_one_overwhelming_ratio_is_unreliable():
    assert pareto.smooth(np.append(np.zeros(499), 2000.0))[1] > pareto.RELIABLE_K


@given(st.integers(0, 1000), st.floats(0.1, 5), st.floats(-1e4, 1e4))
def test_smoothing_keeps_the_order_and_the_maximum_at_any_offset(seed, spread, offset):
    log_ratios = np.sort(np.random.default_rng(seed).normal(0, spread, 400))
    smoothed, k = pareto.smooth(log_ratios + offset)
    assert (np.diff(smoothed) >= 0).all()
    assert smoothed.max() <= log_ratios.max() + offset
    assert k == pytest.approx(pareto.smooth(log_ratios)[1], abs=1e-6)
