import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from credibly.posterior.convergence import diagnose, mcse_mean, mcse_quantile


def varied(chains, count, seed=0):
    """Independent, sticky, antithetic, tied, 0/1, heavy-tailed, shifted and unequal draws."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(chains, count))
    sticky, antithetic = (signal.lfilter([1], [1, -phi], noise) for phi in (0.95, -0.6))
    chain = np.arange(chains)[:, None]
    columns = [noise, sticky, antithetic, sticky.round(), noise > 1, sticky > 0]
    columns += [rng.standard_cauchy((chains, count)), noise + chain, noise * (1 + chain)]
    return np.stack(columns, axis=-1).astype(float)


def oracle(name, draws, **options):
    with np.errstate(all="ignore"):
        return getattr(array_stats, name)(draws, chain_axis=0, draw_axis=1, **options)


def assert_agrees(draws):
    found = diagnose(draws)
    close = np.testing.assert_allclose
    close(found.rhat, oracle("rhat", draws), rtol=1e-9)
    close(found.ess_bulk, oracle("ess", draws, method="bulk"), rtol=1e-9)
    close(found.ess_tail, oracle("ess", draws, method="tail", prob=0.05), rtol=1e-9)
    close(mcse_mean(draws), oracle("mcse", draws, method="mean"), rtol=1e-9)


@pytest.mark.parametrize("shape", [(4, 1000), (4, 333), (1, 500), (1, 51), (3, 64)])
def test_agrees_with_arviz(shape):
    assert_agrees(varied(*shape))


@given(st.integers(1, 5), st.integers(4, 60), st.integers(0, 1000))
def test_agrees_with_arviz_on_short_chains(chains, count, seed):
    assert_agrees(varied(chains, count, seed)[:, :, [0, 1, 2, 6, 7, 8]])


@pytest.mark.parametrize("q", [0.025, 0.5, 0.9])
@pytest.mark.parametrize("shape", [(4, 1000), (1, 333)])
def test_quantile_error_agrees_with_arviz(shape, q):
    draws = varied(*shape)
    expected = oracle("mcse", draws, method="quantile", prob=q)
    np.testing.assert_allclose(mcse_quantile(draws, q), expected)


def test_a_constant_has_no_error_and_no_rhat():
    draws = np.full((4, 100, 1), 0.1)
    found = diagnose(draws)
    assert np.isnan(found.rhat[0])
    assert found.ess_bulk == found.ess_tail == oracle("ess", draws) == 400
    assert mcse_mean(draws) == mcse_quantile(draws, 0.3) == 0


def test_chains_stuck_at_different_points_fail():
    assert diagnose(np.arange(4.0).repeat(100).reshape(4, 100, 1)).rhat > 100


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_draw_that_is_not_finite_spoils_only_its_quantity(bad):
    draws = varied(4, 100)[:, :, :2]
    expected = diagnose(draws).ess_bulk[1]
    draws[0, 0, 0] = bad
    np.testing.assert_equal(diagnose(draws).ess_bulk, [np.nan, expected])
    assert np.isnan(mcse_quantile(draws, 0.5)).tolist() == [True, False]


def test_too_few_draws_give_nan():
    assert np.isnan(diagnose(varied(4, 3)).ess_bulk).all()


@pytest.mark.parametrize(("offset", "scale"), [(5e9, 0.07), (0.0, 1e-20)])
def test_offset_and_scale_do_not_matter(offset, scale):
    draws = offset + scale * varied(4, 500)[:, :, :3]
    moved, plain = diagnose(draws), diagnose((draws - offset) / scale)
    np.testing.assert_allclose(moved.ess_bulk, plain.ess_bulk)
    np.testing.assert_allclose(mcse_mean(draws) / scale, mcse_mean((draws - offset) / scale))


def test_many_quantities_match_one_at_a_time():
    draws = np.random.default_rng(0).normal(size=(4, 1000, 70))
    singly = [diagnose(draws[:, :, [k]]).ess_tail[0] for k in range(70)]
    np.testing.assert_allclose(diagnose(draws).ess_tail, singly)
