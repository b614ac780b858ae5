"""The held-out models in NumPyro."""

import jax.numpy as jnp
import numpyro.distributions as dist
from numpyro import factor, sample

from benchmarks.models.in_numpyro import normals, ordered_pair


def _linear(d):
    return sample("alpha", dist.Normal(0, 5)) + jnp.dot(d["x"], normals("beta", 0, 2, d["k"]))


def survival(d):
    shape = sample("shape", dist.Gamma(2, 1))
    log_hazard_sum = shape * (jnp.log(d["y"]) - _linear(d))
    died = d["y"] < d["limit"]
    factor("y", (died * (jnp.log(shape) + log_hazard_sum) - jnp.exp(log_hazard_sum)).sum())


def counts(d):
    mean = jnp.exp(_linear(d) + d["exposure"])
    sample("y", dist.NegativeBinomial2(mean, sample("phi", dist.Gamma(2, 0.5))), obs=d["y"])


def grouped(d):
    mu, tau = sample("mu", dist.Normal(0, 2)), sample("tau", dist.HalfNormal(1))
    alpha = mu + tau * normals("z", 0, 1, d["groups"])
    logit = alpha[d["group"]] + jnp.dot(d["x"], normals("beta", 0, 2, d["k"]))
    sample("y", dist.Bernoulli(logits=logit), obs=d["y"])


def nonlinear(d):
    plateau, rate = sample("plateau", dist.LogNormal(2, 1)), sample("rate", dist.LogNormal(-1, 1))
    curve = plateau * jnp.exp(-jnp.exp(rate * (sample("middle", dist.Normal(5, 5)) - d["t"])))
    sample("y", dist.Normal(curve, sample("sigma", dist.HalfNormal(2))), obs=d["y"])


def mixture(d):
    alpha, beta = ordered_pair("alpha", dist.Normal(1, 2)), sample("beta", dist.Normal(0, 1))
    weight = sample("weight", dist.Beta(4, 4))
    first, second = (d["y"] * x - jnp.exp(x) for x in (alpha[k] + beta * d["x"] for k in range(2)))
    factor("y", jnp.logaddexp(jnp.log(weight) + first, jnp.log1p(-weight) + second).sum())


MODELS = {build.__name__: build for build in (survival, counts, grouped, nonlinear, mixture)}
