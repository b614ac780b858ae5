import numpy as np
import pytest
from scipy import stats

from credibly.engines.hmc import Sampler
from credibly.errors import ConvergenceError, ModelError
from credibly.posterior.convergence import diagnose, mcse_mean

LEVELS = np.array([0.02, 0.16, 0.5, 0.84, 0.98])
LIMIT = 4.5  # Standard errors: one false alarm in 150,000 comparisons, of which there are 300.


def tuned(density, starts=None, steps=None, **options):
    if starts is None:
        starts = np.random.default_rng(0).uniform(-1, 1, (4, density.dimension))
    sampler = Sampler(density, starts, np.random.SeedSequence(0), **options)
    sampler.warm_up(steps)
    return sampler


def worst_error(draws, law):
    """The largest error of the empirical CDF, in Monte Carlo standard errors."""
    below = (draws[..., None] < law.ppf(LEVELS)).astype(float)
    errors = mcse_mean(below.reshape(*draws.shape[:2], -1)).reshape(-1, len(LEVELS))
    return np.abs((below.mean(axis=(0, 1)) - LEVELS) / errors).max()


@pytest.mark.parametrize("metric", ["auto", "diagonal", "dense"])
def test_draws_follow_a_correlated_normal(densities, correlated, metric):
    factor = correlated([0.3, 0.5, 1, 2, 3])
    run = tuned(densities.normal(factor), metric=metric).sample(10_000)
    white = run.positions @ np.linalg.inv(factor).T
    assert worst_error(white, stats.norm) < LIMIT
    assert worst_error(white * 1.05, stats.norm) > LIMIT
    np.testing.assert_allclose(run.log_density, -(white**2).sum(axis=2) / 2)
    kinetic = run.energy + run.log_density
    assert worst_error(kinetic[..., None], stats.gamma(5 / 2)) < LIMIT
    assert (run.metric == "diagonal") == (metric == "diagonal")


@pytest.mark.parametrize("options", [{}, {"target_accept": 0.6}, {"max_depth": 2}])
def test_draws_follow_a_skewed_density(densities, options):
    draws = tuned(densities.log_gamma(3, 2.0), **options).sample(50_000).positions
    assert worst_error(draws, stats.loggamma(2.0)) < LIMIT
    assert worst_error(draws, stats.loggamma(2.04)) > LIMIT


@pytest.mark.parametrize("beyond", [np.nan, np.inf, -np.inf])
def test_a_density_that_is_not_finite_is_a_divergence(densities, beyond):
    run = tuned(densities.walled(beyond)).sample(10_000)
    assert run.diverging.any()
    assert run.positions.min() > -1
    assert worst_error(run.positions, stats.truncnorm(-1, np.inf)) < LIMIT


@pytest.mark.parametrize("scale", [None, [1.0, 1.0], [0.07, 1e-9], [np.nan, 0], np.ones((2, 2))])
def test_offset_and_scale_do_not_matter(densities, scale):
    mean, sds = np.array([5e9, 0.0]), np.array([0.07, 1e-9])
    starts = mean + sds * np.random.default_rng(0).normal(size=(4, 2))
    run = tuned(densities.normal(np.diag(sds), mean), starts, scale=scale).sample(2000)
    assert worst_error((run.positions - mean) / sds, stats.norm) < LIMIT
    assert run.n_steps.mean() < 5


@pytest.mark.parametrize("chains", [1, 3])
def test_chains_find_a_distant_mode_from_one_point(densities, chains):
    density = densities.normal(np.eye(2), [1e4, -300])
    run = tuned(density, np.zeros((chains, 2))).sample(2000)
    assert worst_error(run.positions - [1e4, -300], stats.norm) < LIMIT


@pytest.mark.parametrize("target", [0.6, 0.8, 0.95])
def test_acceptance_reaches_its_target(densities, target):
    run = tuned(densities.normal(np.eye(10)), target_accept=target).sample(500)
    assert 1 - run.acceptance.mean() == pytest.approx(1 - target, rel=0.3)


def test_a_good_guess_shortens_warm_up(densities, correlated):
    factor = correlated(np.logspace(-2, 1, 40))
    starts = np.random.default_rng(0).normal(size=(4, 40)) @ factor.T
    guessed, blind = (
        tuned(densities.normal(factor), starts, scale=scale).sample(100) for scale in (factor, None)
    )
    assert guessed.warmup < blind.warmup < 400
    assert max(guessed.n_steps.mean(), blind.n_steps.mean()) < 16


@pytest.mark.parametrize("sd", [0.01, 30.0])
def test_one_extreme_direction_among_many_is_found(densities, correlated, sd):
    run = tuned(densities.normal(correlated([sd] + [1.0] * 79))).sample(250)
    assert run.metric == "low-rank"
    assert diagnose(run.positions).ess_bulk.min() > 500
    assert run.n_steps.mean() < 16


@pytest.mark.parametrize("steps", [0, 1, 7, 40, 333])
def test_warm_up_of_a_fixed_length(densities, steps):
    run = tuned(densities.normal(np.eye(2)), steps=steps).sample(10)
    assert run.warmup == steps
    assert run.gradients >= run.n_steps.sum() + 4 * steps


def test_runs_continue_and_join(densities):
    density = densities.log_gamma(3, 2.0)
    whole, sampler = tuned(density).sample(50), tuned(density)
    np.testing.assert_equal(vars(sampler.sample(20).join(sampler.sample(30))), vars(whole))


@pytest.mark.parametrize("slope", [0.0, 1.0])
def test_an_improper_density_ends_and_does_not_look_converged(densities, slope):
    run = tuned(densities.sloped(slope), max_depth=5).sample(200)
    assert run.warmup == 1000
    assert not diagnose(run.positions).rhat[0] < 1.1


def test_an_impossible_start_is_named(densities):
    with pytest.raises(ConvergenceError, match="chain 2"):
        tuned(densities.walled(-np.inf), np.array([[0.0], [-2.0]]))


@pytest.mark.parametrize(
    "option",
    [
        {"starts": np.zeros((4, 3))},
        {"scale": np.ones(3)},
        {"metric": "unit"},
        {"target_accept": 1.0},
        {"max_depth": 0},
        {"threads": 0},
    ],
)
def test_bad_settings_are_refused(densities, option):
    with pytest.raises(ModelError, match=next(iter(option))):
        tuned(densities.normal(np.eye(2)), **option)
