"""Every family of single values beside its twin in scipy.stats, and ways to evaluate them."""

import numpy as np
from hypothesis import strategies as st
from scipy import special, stats

import credibly.distributions as d
from credibly.backends.choice import evaluate
from credibly.expr import variable
from credibly.expr.derivatives import gradient

REAL, POSITIVE, UNIT = st.floats(-5, 5), st.floats(0.3, 20), st.floats(0.02, 0.98)
SPREAD = st.floats(0.2, 2)


class Folded:
    """The absolute value of a symmetric scipy distribution."""

    def __init__(self, whole):
        self.whole = whole

    def logpdf(self, x):
        return np.where(x < 0, -np.inf, self.whole.logpdf(x) + np.log(2))

    def cdf(self, x):
        return 1 - self.sf(x)

    def sf(self, x):
        return np.minimum(2 * self.whole.sf(x), 1)

    def ppf(self, q):
        return self.whole.ppf(0.5 + np.asarray(q) / 2)


FAMILIES = {
    "Normal": (d.Normal, stats.norm, [REAL, POSITIVE]),
    "StudentT": (d.StudentT, stats.t, [POSITIVE, REAL, POSITIVE]),
    "Cauchy": (d.Cauchy, stats.cauchy, [REAL, POSITIVE]),
    "Laplace": (d.Laplace, stats.laplace, [REAL, POSITIVE]),
    "HalfNormal": (d.HalfNormal, lambda s: stats.halfnorm(0, s), [POSITIVE]),
    "HalfCauchy": (d.HalfCauchy, lambda s: stats.halfcauchy(0, s), [POSITIVE]),
    "HalfStudentT": (d.HalfStudentT, lambda n, s: Folded(stats.t(n, 0, s)), [POSITIVE] * 2),
    "LogNormal": (d.LogNormal, lambda m, s: stats.lognorm(s, 0, np.exp(m)), [REAL, SPREAD]),
    "Exponential": (d.Exponential, lambda r: stats.expon(0, 1 / r), [POSITIVE]),
    "Gamma": (d.Gamma, lambda a, r: stats.gamma(a, 0, 1 / r), [POSITIVE] * 2),
    "InverseGamma": (d.InverseGamma, lambda a, s: stats.invgamma(a, 0, s), [POSITIVE] * 2),
    "ScaledInvChi2": (
        d.ScaledInvChi2,
        lambda n, s: stats.invgamma(n / 2, 0, n * s / 2),
        [POSITIVE] * 2,
    ),
    "Weibull": (d.Weibull, lambda k, s: stats.weibull_min(k, 0, s), [POSITIVE] * 2),
    "Beta": (d.Beta, stats.beta, [POSITIVE, st.floats(0.8, 20)]),
    "Uniform": (d.Uniform, lambda a, b: stats.uniform(a, b - a), [REAL, st.floats(6, 9)]),
    "Bernoulli": (d.Bernoulli, stats.bernoulli, [UNIT]),
    "Bernoulli logit": (
        lambda x: d.Bernoulli(logit=x),
        lambda x: stats.bernoulli(special.expit(x)),
        [REAL],
    ),
    "Binomial": (lambda p: d.Binomial(12, p), lambda p: stats.binom(12, p), [UNIT]),
    "Binomial logit": (
        lambda x: d.Binomial(12, logit=x),
        lambda x: stats.binom(12, special.expit(x)),
        [REAL],
    ),
    "BetaBinomial": (
        lambda a, b: d.BetaBinomial(12, a, b),
        lambda a, b: stats.betabinom(12, a, b),
        [POSITIVE] * 2,
    ),
    "Poisson": (d.Poisson, stats.poisson, [POSITIVE]),
    "NegativeBinomial": (
        d.NegativeBinomial,
        lambda m, f: stats.nbinom(f, f / (f + m)),
        [POSITIVE] * 2,
    ),
}


def log_density_of(twin, x):
    return twin.logpmf(x) if hasattr(twin, "logpmf") else twin.logpdf(x)


def at(build, *values):
    """The value of ``build`` on unbounded variables, which keeps it from folding to a constant."""
    inputs = [variable(f"v{i}", np.shape(x)) for i, x in enumerate(values)]
    point = np.concatenate([np.ravel(x) for x in values]).astype(float)
    return evaluate(inputs, [build(*inputs)], point[:, None])[0][0]


def assert_gradient(build, *values, step=1e-6):
    """Compare the gradient of a sum, in scalar variables, with central differences."""
    inputs = [variable(f"v{i}") for i in range(len(values))]
    total, point = build(*inputs).sum(), np.array(values, dtype=float)[:, None]
    slopes = np.ravel(evaluate(inputs, gradient(total, inputs), point))
    steps = step * np.maximum(np.abs(point.ravel()), 1)
    above, below = (evaluate(inputs, [total], point + s * np.diag(steps))[0] for s in (1, -1))
    assert np.isfinite(slopes).all()
    np.testing.assert_allclose(slopes, (above - below) / (2 * steps), rtol=1e-4, atol=1e-5)


def draws(dist, size, seed=0):
    """Draws from a distribution whose parameters are constants."""
    return dist.sample(None, size, np.random.default_rng(seed))


def assert_follows(sample, cdf):
    """A false alarm has probability under 1e-6, by the Dvoretzky-Kiefer-Wolfowitz inequality."""
    points = np.quantile(sample, np.linspace(0.01, 0.99, 50), method="inverted_cdf")
    seen = (sample[:, None] <= points).mean(axis=0)
    assert np.abs(seen - cdf(points)).max() < np.sqrt(np.log(2e6) / (2 * len(sample)))
