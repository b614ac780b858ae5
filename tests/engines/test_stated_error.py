"""One harness for every engine: on known posteriors, the real error is within the stated one."""

import numpy as np
import pytest
from scipy import stats

import credibly as cb
from tests.chapter import ANSWERS, LOG_EVIDENCE, Q

SEEDS = 200


def figures(marginal):
    """The mean and three quantiles, and their stated errors."""
    return (
        np.array([marginal.mean(), *marginal.quantile(Q)]),
        np.array([marginal.error(), *marginal.error(Q)]),
    )


def error_ratios(values, errors, truth):
    """For each figure, the real error over the stated error, as root mean squares."""
    return np.sqrt(np.mean((np.array(values) - truth) ** 2, 0) / np.mean(np.square(errors), 0))


@pytest.mark.parametrize("method", ["importance", "smc", "nuts"])
@pytest.mark.parametrize("model", ANSWERS)
def test_samplers(model, method):
    found = {name: [] for name in ANSWERS[model]}
    evidence = []
    for seed in range(SEEDS):
        post = cb.fit(model(), method, rng=seed)
        evidence.append(post.log_evidence)
        for name, runs in found.items():
            runs.append(figures(post[name]))
            # An effective size of 4,000, or of 400 for Markov chains.
            assert post[name].error() < post[name].std() / np.sqrt(
                400 if method != "importance" else 4000
            )
    for name, runs in found.items():
        values, errors = np.swapaxes(runs, 0, 1)
        truth = np.array(ANSWERS[model][name][:4])
        assert error_ratios(values, errors, truth).max() <= 1.5
        # The control: an answer that is off by a twentieth of an sd must be rejected.
        assert error_ratios(values + 0.05 * post[name].std(), errors, truth).max() > 1.5
    if model in LOG_EVIDENCE and method != "nuts":
        assert error_ratios(evidence, [e.error for e in evidence], LOG_EVIDENCE[model]) <= 1.5


def normal(rng):
    n = int(rng.integers(5, 60))
    y = rng.normal(rng.normal() * 10.0 ** rng.integers(4), 10.0 ** rng.uniform(-3, 3), n)
    m = cb.Model()
    mu, variance = m.param("mu", cb.Flat()), m.param("variance", cb.LogFlat())
    m.observe("y", cb.Normal(mu, np.sqrt(variance)), y)
    t = stats.t(n - 1, y.mean(), stats.sem(y))
    new = stats.t(n - 1, y.mean(), y.std(ddof=1) * np.sqrt(1 + 1 / n))
    known = [(mu, t), (cb.Normal(mu, np.sqrt(variance)), new)]
    inverse_gamma = stats.invgamma((n - 1) / 2, scale=y.var() * n / 2)
    return m, [*known, (variance, inverse_gamma)] if n > 8 else known


def proportion(rng):
    n = int(rng.integers(1, 200))
    k = int(rng.integers(n + 1))
    m = cb.Model()
    p = m.param("p", cb.Beta(1, 1))
    m.observe("k", cb.Binomial(n, p), k)
    return m, [(p, stats.beta(1 + k, 1 + n - k)), (1 - p, stats.beta(1 + n - k, 1 + k))]


def line(rng):
    n = int(rng.integers(8, 40))
    x = rng.normal(rng.normal(0, 5), 1, n)
    y = 1 + 2 * x + rng.normal(size=n)
    m = cb.Model()
    a, b = m.param("a", cb.Flat()), m.param("b", cb.Flat())
    m.observe("y", cb.Normal(a + b * x, m.param("sigma", cb.LogFlat())), y)
    fit = stats.linregress(x, y)
    middle = stats.t(n - 2, y.mean(), fit.stderr * x.std())
    return m, [(b, stats.t(n - 2, fit.slope, fit.stderr)), (a + b * x.mean(), middle)]


@pytest.mark.parametrize("method", ["exact", "grid"])
@pytest.mark.parametrize("problem", [normal, proportion, line])
def test_deterministic_engines(problem, method):
    for seed in range(SEEDS):
        model, known = problem(np.random.default_rng(seed))
        post = cb.fit(model, method)
        for question, law in known:
            marginal = post[question] if isinstance(question, cb.Expr) else post.predict(question)
            values, errors = figures(marginal)
            truth = np.array([law.mean(), *law.ppf(Q)])
            oracle = 1e-10 * law.std() + 8 * np.spacing(np.abs(truth))  # SciPy's own rounding
            assert (np.abs(values - truth) <= errors + oracle).all(), (seed, question)
            assert errors[0] <= 0.001 * law.std(), (seed, question)
            assert errors[1:].max() <= 0.01 * law.std(), (seed, question)
