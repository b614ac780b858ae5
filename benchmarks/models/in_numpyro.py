"""The models in NumPyro."""

import jax.numpy as jnp
import numpyro.distributions as dist
from numpyro import deterministic, factor, sample
from numpyro.distributions import constraints


def _flat(name, shape=(), support=constraints.real):
    return sample(name, dist.ImproperUniform(support, (), shape))


def normals(name, mu, sigma, size):
    return sample(name, dist.Normal(mu, sigma).expand([size]))


def ordered_pair(name, prior):
    pair = _flat(name, (2,), constraints.ordered_vector)
    factor(f"{name}_prior", prior.log_prob(pair).sum())
    return pair


def normal(d):
    mu, sigma = sample("mu", dist.Normal(120, 50)), sample("sigma", dist.HalfNormal(50))
    sample("y", dist.Normal(mu, sigma), obs=d["y"])


def newcomb_t(d):
    mu, sigma = _flat("mu"), _flat("sigma", support=constraints.positive)
    factor("prior", -jnp.log(sigma))
    sample("y", dist.StudentT(5, mu, sigma), obs=d["y"])


def bioassay(d):
    logit = _flat("alpha") + _flat("beta") * d["x"]
    sample("y", dist.Binomial(d["animals"], logits=logit), obs=d["y"])


def two_groups(d):
    nu, mu = sample("nu", dist.Gamma(2, 0.1)), normals("mu", 100, 50, 2)
    sigma = sample("sigma", dist.HalfNormal(10).expand([2]))
    sample("a", dist.StudentT(nu, mu[0], sigma[0]), obs=d["a"])
    sample("b", dist.StudentT(nu, mu[1], sigma[1]), obs=d["b"])


def schools(d):
    mu, tau = sample("mu", dist.Normal(0, 5)), sample("tau", dist.HalfCauchy(5))
    theta = mu + tau * normals("z", 0, 1, 8)
    sample("y", dist.Normal(theta, d["sigma"]), obs=d["y"])
    return theta


def logistic(d):
    logit = sample("alpha", dist.Normal(0, 10)) + jnp.dot(d["x"], normals("beta", 0, 10, d["k"]))
    sample("y", dist.Bernoulli(logits=logit), obs=d["y"])


def volatility(d):
    sigma, nu = sample("sigma", dist.Exponential(10)), sample("nu", dist.Exponential(0.1))
    scale = jnp.exp(sigma * jnp.cumsum(normals("z", 0, 1, d["n"])))
    sample("y", dist.StudentT(nu, 0, scale), obs=d["y"])


def eight_schools(d):
    deterministic("theta", schools(d))


def _regress(d, slopes, sigma, intercept=0):
    sample("y", dist.Normal(intercept + jnp.dot(d["design"], slopes), sigma), obs=d["response"])


def flat_regression(d):
    _regress(d, _flat("beta", (d["k"],)), _flat("sigma", support=constraints.positive))


def kidiq(d):
    _regress(d, _flat("beta", (d["k"],)), sample("sigma", dist.HalfCauchy(2.5)))


def sblrc(d):
    _regress(d, normals("beta", 0, 10, d["k"]), sample("sigma", dist.HalfNormal(10)))


def arK(d):
    alpha, beta = sample("alpha", dist.Normal(0, 10)), normals("beta", 0, 10, d["k"])
    _regress(d, beta, sample("sigma", dist.HalfCauchy(2.5)), alpha)


def low_dim_gauss_mix(d):
    mu, theta = ordered_pair("mu", dist.Normal(0, 2)), sample("theta", dist.Beta(5, 5))
    sigma = sample("sigma", dist.HalfNormal(2).expand([2]))
    first, second = (dist.Normal(mu[k], sigma[k]).log_prob(d["y"]) for k in range(2))
    factor("y", jnp.logaddexp(jnp.log(theta) + first, jnp.log1p(-theta) + second).sum())


def diamonds(d):
    intercept = sample("Intercept", dist.StudentT(3, 8, 10))
    sigma = sample("sigma", dist.FoldedDistribution(dist.StudentT(3, 0, 10)))
    _regress(d, normals("b", 0, 1, d["k"]), sigma, intercept)


MODELS = {
    build.__name__: build
    for build in (
        *(normal, newcomb_t, bioassay, two_groups, schools, logistic, volatility),
        *(eight_schools, kidiq, sblrc, arK, low_dim_gauss_mix, diamonds),
    )
} | dict.fromkeys(("earnings", "mesquite", "nes1972"), flat_regression)
