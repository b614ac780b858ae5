"""The models in credibly."""

from functools import partial

import numpy as np

import credibly as cb
from benchmarks import posteriordb


def normal(d):
    m = cb.Model()
    mu, sigma = m.param("mu", cb.Normal(120, 50)), m.param("sigma", cb.HalfNormal(50))
    m.observe("y", cb.Normal(mu, sigma), d["y"])
    return m


def newcomb_t(d):
    m = cb.Model()
    mu, sigma = m.param("mu", cb.Flat()), m.param("sigma", cb.LogFlat())
    m.observe("y", cb.StudentT(5, mu, sigma), d["y"])
    return m


def bioassay(d):
    m = cb.Model()
    alpha, beta = m.param("alpha", cb.Flat()), m.param("beta", cb.Flat())
    m.observe("y", cb.Binomial(d["animals"], logit=alpha + beta * d["x"]), d["y"])
    return m


def two_groups(d):
    m = cb.Model()
    nu = m.param("nu", cb.Gamma(2, 0.1))
    mu, sigma = m.param("mu", cb.Normal(100, 50), 2), m.param("sigma", cb.HalfNormal(10), 2)
    m.observe("a", cb.StudentT(nu, mu[0], sigma[0]), d["a"])
    m.observe("b", cb.StudentT(nu, mu[1], sigma[1]), d["b"])
    return m


def schools(d):
    m = cb.Model()
    mu, tau = m.param("mu", cb.Normal(0, 5)), m.param("tau", cb.HalfCauchy(5))
    z = m.param("z", cb.Normal(0, 1), 8)
    m.observe("y", cb.Normal(mu + tau * z, d["sigma"]), d["y"])
    return m


def logistic(d):
    m = cb.Model()
    alpha, beta = m.param("alpha", cb.Normal(0, 10)), m.param("beta", cb.Normal(0, 10), d["k"])
    m.observe("y", cb.Bernoulli(logit=alpha + d["x"] @ beta), d["y"])
    return m


def volatility(d):
    m = cb.Model()
    sigma, nu = m.param("sigma", cb.Exponential(10)), m.param("nu", cb.Exponential(0.1))
    z = m.param("z", cb.Normal(0, 1), d["n"])
    m.observe("y", cb.StudentT(nu, 0, np.exp(sigma * np.cumsum(z))), d["y"])
    return m


MODELS = {
    build.__name__: build
    for build in (normal, newcomb_t, bioassay, two_groups, schools, logistic, volatility)
} | {name: partial(posteriordb.model, name) for name in posteriordb.NAMES}
