"""The models in PyMC. Each function runs inside a ``pm.Model``."""

import pymc as pm
import pytensor.tensor as pt


def normal(d):
    pm.Normal("y", pm.Normal("mu", 120, 50), pm.HalfNormal("sigma", 50), observed=d["y"])


def newcomb_t(d):
    mu, sigma = pm.Flat("mu"), pm.HalfFlat("sigma")
    pm.Potential("prior", -pt.log(sigma))
    pm.StudentT("y", nu=5, mu=mu, sigma=sigma, observed=d["y"])


def bioassay(d):
    logit = pm.Flat("alpha") + pm.Flat("beta") * d["x"]
    pm.Binomial("y", d["animals"], logit_p=logit, observed=d["y"])


def two_groups(d):
    nu = pm.Gamma("nu", 2, 0.1)
    mu, sigma = pm.Normal("mu", 100, 50, shape=2), pm.HalfNormal("sigma", 10, shape=2)
    pm.StudentT("a", nu=nu, mu=mu[0], sigma=sigma[0], observed=d["a"])
    pm.StudentT("b", nu=nu, mu=mu[1], sigma=sigma[1], observed=d["b"])


def schools(d):
    theta = pm.Normal("mu", 0, 5) + pm.HalfCauchy("tau", 5) * pm.Normal("z", shape=8)
    pm.Normal("y", theta, d["sigma"], observed=d["y"])
    return theta


def logistic(d):
    logit = pm.Normal("alpha", 0, 10) + d["x"] @ pm.Normal("beta", 0, 10, shape=d["k"])
    pm.Bernoulli("y", logit_p=logit, observed=d["y"])


def volatility(d):
    sigma, nu = pm.Exponential("sigma", 10), pm.Exponential("nu", 0.1)
    scale = pt.exp(sigma * pt.cumsum(pm.Normal("z", shape=d["n"])))
    pm.StudentT("y", nu=nu, mu=0, sigma=scale, observed=d["y"])


def eight_schools(d):
    pm.Deterministic("theta", schools(d))


def _regress(d, slopes, sigma, intercept=0):
    pm.Normal("y", intercept + d["design"] @ slopes, sigma, observed=d["response"])


def flat_regression(d):
    _regress(d, pm.Flat("beta", shape=d["k"]), pm.HalfFlat("sigma"))


def kidiq(d):
    _regress(d, pm.Flat("beta", shape=d["k"]), pm.HalfCauchy("sigma", 2.5))


def sblrc(d):
    _regress(d, pm.Normal("beta", 0, 10, shape=d["k"]), pm.HalfNormal("sigma", 10))


def arK(d):
    alpha, beta = pm.Normal("alpha", 0, 10), pm.Normal("beta", 0, 10, shape=d["k"])
    _regress(d, beta, pm.HalfCauchy("sigma", 2.5), alpha)


def low_dim_gauss_mix(d):
    ordered = pm.distributions.transforms.ordered
    mu = pm.Normal("mu", 0, 2, shape=2, transform=ordered, initval=[-1, 1])
    sigma, theta = pm.HalfNormal("sigma", 2, shape=2), pm.Beta("theta", 5, 5)
    pm.NormalMixture("y", w=pt.stack([theta, 1 - theta]), mu=mu, sigma=sigma, observed=d["y"])


def diamonds(d):
    intercept = pm.StudentT("Intercept", nu=3, mu=8, sigma=10)
    _regress(d, pm.Normal("b", shape=d["k"]), pm.HalfStudentT("sigma", nu=3, sigma=10), intercept)


MODELS = {
    build.__name__: build
    for build in (
        *(normal, newcomb_t, bioassay, two_groups, schools, logistic, volatility),
        *(eight_schools, kidiq, sblrc, arK, low_dim_gauss_mix, diamonds),
    )
} | dict.fromkeys(("earnings", "mesquite", "nes1972"), flat_regression)
