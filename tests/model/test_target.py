"""Transforms and reductions change the coordinates and the cost, never the density."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats

import credibly as cb
from credibly.model.target import Target
from credibly.model.transforms import NonCentred, Pull

SEEDS = st.integers(0, 2**32 - 1)


def everything(rng):
    """A model with each kind of transform and each kind of reduction."""
    n = int(rng.integers(2, 30))
    group, design = rng.integers(3, size=n), rng.integers(2, size=(n, 3))
    m = cb.Model()
    low, scale = m.param("low", cb.Normal(0, 1)), m.param("scale", cb.HalfNormal(1))
    m.param("between", cb.Uniform(low, low + scale), 2)
    m.param("below", cb.Truncated(cb.Normal(0, 1), None, low))
    cuts = m.param("cuts", cb.Gamma(2, 1), 3, ordered=True)
    effects = m.param("effects", cb.Normal(low, scale), 3)
    m.param("ratios", cb.LogNormal(low, scale), 2)
    m.param("wild", cb.StudentT(cuts[0], low, scale), 2)
    walk = m.param("walk", cb.GaussianRandomWalk(scale), n)
    m.observe("grouped", cb.Normal(effects[group], cuts[group]), rng.normal(size=n))
    m.observe("regression", cb.Normal(low + design @ effects + 3, scale), rng.normal(size=n))
    m.observe("table", cb.Normal(effects, scale), rng.normal(size=(n, 3)))
    m.observe("same", cb.Normal(low, scale), rng.normal(size=n))
    m.observe("series", cb.Normal(walk, scale), rng.normal(size=n))
    m.observe("tied", cb.StudentT(3, low, scale), rng.integers(3, size=n))
    m.observe("flags", cb.Bernoulli(logit=design @ effects), rng.integers(2, size=n))
    m.observe("counts", cb.Poisson(cuts[group]), rng.integers(2, size=n))
    m.param("z", cb.Normal(0, 1), 2)
    middle, spread = m.param("middle", cb.Normal(0, 1)), m.param("spread", cb.HalfNormal(1))
    m.param("batches", cb.Normal(middle, spread), 2)
    return m.definition()


def pulled_transforms(definition, rng):
    nodes, usual = definition.quantities, Target(definition).transforms
    usual[nodes["z"]] = NonCentred(nodes["middle"], nodes["spread"], cb.Normal(0, 1), "standard")

    def pull(name):
        return Pull(*rng.uniform(0, 2, (3, *nodes[name].shape)))

    names = ("effects", "ratios", "wild", "batches", "z")
    found = {nodes[name]: replace(usual[nodes[name]], pull=pull(name)) for name in names}
    return found | {nodes["middle"]: found[nodes["batches"]].for_location(pull("middle"))}


def jacobian(function, x, step=1e-6):
    moves = step * np.eye(len(x))
    return (function(x[:, None] + moves) - function(x[:, None] - moves)) / (2 * step)


@given(SEEDS, st.booleans(), st.booleans())
def test_the_target_is_the_plain_density_times_the_jacobian(seed, centred, pulled):
    rng = np.random.default_rng(seed)
    definition = everything(rng)
    chosen = pulled_transforms(definition, rng) if pulled else None
    target = Target(definition, ["effects", "walk"] * centred, chosen)
    position = rng.normal(0, 0.5, target.dimension)
    point = target.constrain(position[:, None])
    terms = [p.log_prior for p in definition.parameters]
    terms += [seen.log_likelihood for seen in definition.observations.values()]
    plain = sum(definition.evaluate(term, point).sum() for term in terms)
    log_jacobian = np.linalg.slogdet(jacobian(target.constrain, position))[1]
    assert target.density(position[:, None])[0] == approx(plain + log_jacobian, abs=1e-6)
    assert target.without_jacobian()(position[:, None])[0] == approx(plain)
    assert target.unconstrain(point)[:, 0] == approx(position)
    slope = target.density.with_gradient(position[:, None])[1][:, 0]
    assert slope == approx(jacobian(target.density, position), rel=1e-5, abs=1e-5)


@pytest.mark.parametrize("method", ["grid", "nuts"])
def test_shares_that_sum_to_one(method):
    m = cb.Model()
    shares = m.param("shares", cb.Dirichlet([1, 2, 3]))
    m.factor("counts", np.array([4, 0, 1]) * np.log(shares))
    marginal = cb.fit(m, method)["shares"]
    assert (
        np.abs(marginal.mean() - np.array([5, 2, 4]) / 11) <= 4 * marginal.error() + 1e-12
    ).all()


def test_ordered_values_are_order_statistics_and_keep_their_mass():
    m = cb.Model()
    m.param("x", cb.Uniform(0, 1), 3, ordered=True)
    post = cb.fit(m)
    assert post["x"].median() == approx(stats.beta([1, 2, 3], [3, 2, 1]).median(), abs=0.002)
    assert post.log_evidence == approx(0, abs=1e-3)
    assert m.prior_predictive(20_000, rng=0)["x"].mean(axis=0) == approx(
        [0.25, 0.5, 0.75], abs=0.01
    )


def test_a_limit_that_depends_on_another_parameter():
    m = cb.Model()
    m.param("part", cb.Uniform(0, m.param("whole", cb.Gamma(2, 1))))
    # A uniform share of a Gamma(2, 1) is exponential.
    assert cb.fit(m)["part"].quantile([0.1, 0.9]) == approx(stats.expon.ppf([0.1, 0.9]), abs=0.01)


def test_data_that_no_parameter_allows():
    m = cb.Model()
    centre = m.param("centre", cb.Flat())
    m.observe("y", cb.Uniform(centre - 1, centre + 1), [0, 3])
    with pytest.raises(cb.DataError, match="No value of 'centre'"):
        cb.fit(m)
