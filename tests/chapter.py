"""The models of chapter 3 of Bayesian Data Analysis, with answers from quadrature in SciPy."""

import credibly as cb
from credibly import datasets

Q = [0.025, 0.5, 0.975]
ROUNDING = 5e-7  # the answers have six decimals


def normal(y):
    m = cb.Model()
    m.observe("y", cb.Normal(m.param("mu", cb.Flat()), m.param("sigma", cb.LogFlat())), y)
    return m


def student(y=None, nu=5):
    m = cb.Model()
    mu, sigma = m.param("mu", cb.Flat()), m.param("sigma", cb.LogFlat())
    m.observe("y", cb.StudentT(nu, mu, sigma), datasets.newcomb() if y is None else y)
    return m


def weak_priors():
    m = cb.Model()
    mu, sigma = m.param("mu", cb.Normal(120, 50)), m.param("sigma", cb.HalfNormal(50))
    m.observe("y", cb.Normal(mu, sigma), datasets.ten_values())
    return m


def bioassay(data=None):
    x, n, deaths = datasets.bioassay() if data is None else data
    m = cb.Model()
    alpha, beta = m.param("alpha", cb.Flat()), m.param("beta", cb.Flat())
    m.observe("deaths", cb.Binomial(n, logit=alpha + beta * x), deaths)
    return m


def nodes(model):
    return model.definition().nodes


# By model and parameter: the mean, the 2.5%, 50% and 97.5% points, and the sd.
ANSWERS = {
    student: {
        "mu": (27.499722, 26.161032, 27.498944, 28.842610, 0.681806),
        "sigma": (4.857485, 3.861768, 4.815546, 6.092599, None),
    },
    weak_priors: {
        "mu": (118.035311, 104.773612, 118.030865, 131.323595, 6.643697),
        "sigma": (20.489311, 12.658514, 19.410050, 34.619965, 5.719055),
    },
    bioassay: {
        "alpha": (1.314707, -0.585766, 1.222854, 3.739652, 1.102076),
        "beta": (11.635556, 3.449128, 10.657927, 25.414413, 5.773096),
    },
}
LOG_EVIDENCE = {weak_priors: -46.430806, bioassay: 1.183239}
