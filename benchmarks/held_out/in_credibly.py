"""The held-out models in credibly."""

import numpy as np

import credibly as cb


def _linear(m, d):
    return m.param("alpha", cb.Normal(0, 5)) + d["x"] @ m.param("beta", cb.Normal(0, 2), d["k"])


def survival(d):
    m = cb.Model()
    time = cb.Weibull(m.param("shape", cb.Gamma(2, 1)), np.exp(_linear(m, d)))
    m.observe("y", cb.Censored(time, None, d["limit"]), d["y"])
    return m


def counts(d):
    m = cb.Model()
    phi = m.param("phi", cb.Gamma(2, 0.5))
    m.observe("y", cb.NegativeBinomial(np.exp(_linear(m, d) + d["exposure"]), phi), d["y"])
    return m


def grouped(d):
    m = cb.Model()
    mu, tau = m.param("mu", cb.Normal(0, 2)), m.param("tau", cb.HalfNormal(1))
    z, beta = m.param("z", cb.Normal(0, 1), d["groups"]), m.param("beta", cb.Normal(0, 2), d["k"])
    m.observe("y", cb.Bernoulli(logit=(mu + tau * z)[d["group"]] + d["x"] @ beta), d["y"])
    return m


def nonlinear(d):
    m = cb.Model()
    plateau, rate = m.param("plateau", cb.LogNormal(2, 1)), m.param("rate", cb.LogNormal(-1, 1))
    middle, sigma = m.param("middle", cb.Normal(5, 5)), m.param("sigma", cb.HalfNormal(2))
    m.observe("y", cb.Normal(plateau * np.exp(-np.exp(rate * (middle - d["t"]))), sigma), d["y"])
    return m


def mixture(d):
    m = cb.Model()
    alpha = m.param("alpha", cb.Normal(1, 2), 2, ordered=True)
    beta, weight = m.param("beta", cb.Normal(0, 1)), m.param("weight", cb.Beta(4, 4))
    components = [cb.Poisson(np.exp(alpha[k] + beta * d["x"])) for k in range(2)]
    m.observe("y", cb.Mixture([weight, 1 - weight], components), d["y"])
    return m


MODELS = {build.__name__: build for build in (survival, counts, grouped, nonlinear, mixture)}
