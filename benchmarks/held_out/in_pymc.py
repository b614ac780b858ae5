"""The held-out models in PyMC."""

import pymc as pm
import pytensor.tensor as pt


def _linear(d):
    return pm.Normal("alpha", 0, 5) + d["x"] @ pm.Normal("beta", 0, 2, shape=d["k"])


def survival(d):
    time = pm.Weibull.dist(pm.Gamma("shape", 2, 1), pt.exp(_linear(d)))
    pm.Censored("y", time, lower=None, upper=d["limit"], observed=d["y"])


def counts(d):
    mean = pt.exp(_linear(d) + d["exposure"])
    pm.NegativeBinomial("y", mu=mean, alpha=pm.Gamma("phi", 2, 0.5), observed=d["y"])


def grouped(d):
    alpha = pm.Normal("mu", 0, 2) + pm.HalfNormal("tau", 1) * pm.Normal("z", shape=d["groups"])
    logit = alpha[d["group"]] + d["x"] @ pm.Normal("beta", 0, 2, shape=d["k"])
    pm.Bernoulli("y", logit_p=logit, observed=d["y"])


def nonlinear(d):
    plateau, rate = pm.LogNormal("plateau", 2, 1), pm.LogNormal("rate", -1, 1)
    curve = plateau * pt.exp(-pt.exp(rate * (pm.Normal("middle", 5, 5) - d["t"])))
    pm.Normal("y", curve, pm.HalfNormal("sigma", 2), observed=d["y"])


def mixture(d):
    ordered = pm.distributions.transforms.ordered
    alpha = pm.Normal("alpha", 1, 2, shape=2, transform=ordered, initval=[0, 2])
    beta, weight = pm.Normal("beta"), pm.Beta("weight", 4, 4)
    components = [pm.Poisson.dist(pt.exp(alpha[k] + beta * d["x"])) for k in range(2)]
    pm.Mixture("y", pt.stack([weight, 1 - weight]), components, observed=d["y"])


MODELS = {build.__name__: build for build in (survival, counts, grouped, nonlinear, mixture)}
