"""Charts of posteriors, read back from the numbers that they hand to Vega."""

from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013
from scipy import stats

import credibly as cb
from credibly import datasets, plot
from credibly.plot.saving import svg
from credibly.plot.traces import _extremes
from tests.chapter import bioassay, nodes, normal

TEXTBOOK = {"alpha": (-4, 8), "beta": (-10, 40)}
TEN = datasets.ten_values()


def rows(chart, mark):
    """The columns of each layer that draws `mark`."""
    spec = chart.to_dict(validate=False)
    tables = [
        spec["datasets"][(layer.get("data") or panel.get("data") or spec["data"])["name"]]
        for panel in spec.get("vconcat", [spec])
        for layer in panel["layer"]
        if layer["mark"]["type"] == mark
    ]
    return [{key: np.array([row[key] for row in t]) for key in t[0]} for t in tables if t]


def texts(chart):
    return [text.strip() for text in ElementTree.fromstring(svg(chart)).itertext()]


@pytest.fixture(scope="module")
def ten():
    return cb.fit(normal(TEN))


@pytest.mark.parametrize("method", ["exact", "grid", "importance", "smc", "nuts", "laplace"])
def test_every_engine_draws_only_what_is_given(method):
    model = normal(TEN)
    mu, sigma = nodes(model)
    post = cb.fit(model, method=method).given(mu > 120)
    assert rows(plot.joint(post, mu - 120, "sigma", n=200), "circle")[0]["x"].min() > 0
    assert rows(plot.marginal(post, "mu"), "line")[0]["x"].min() > 120
    assert rows(plot.histogram(post, mu), "rect")[0]["x2"].min() > 120
    assert rows(plot.intervals(post, "mu"), "rule")[0]["x"] > 120
    assert rows(plot.predictive(post, cb.Normal(mu, sigma)), "rule")[0]["x"] > 122
    assert rows(plot.replicates(post, "y"), "line")[1]["x"][1:].tolist() == sorted(TEN)


def test_joint_draws_are_paired_and_repeatable(ten):
    mu, _ = ten.solution.definition.nodes
    (dots,) = rows(plot.joint(ten, "mu", 2 * mu), "circle")
    assert dots["y"] == approx(2 * dots["x"])
    assert svg(plot.joint(ten, "mu", "sigma", n=50)) == svg(plot.joint(ten, "mu", "sigma", n=50))


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1e-3)])
def test_density_and_interval_are_students_t(offset, unit):
    chart = plot.marginal(cb.fit(normal(offset + unit * TEN)), "mu", level=0.9)
    law = stats.t(9, offset + 118 * unit, unit * stats.sem(TEN))
    (line,), (shade,) = rows(chart, "line"), rows(chart, "area")
    assert line["y"] == approx(law.pdf(line["x"]), rel=0.005)
    assert law.cdf(shade["x"][[0, -1]]) == approx([0.05, 0.95], abs=1e-4)


def test_a_discrete_prediction_has_beta_binomial_bars():
    m = cb.Model()
    p = m.param("p", cb.Beta(1, 1))
    m.observe("y", cb.Binomial(10, p), 3)
    chart = plot.predictive(cb.fit(m), cb.Binomial(8, p), observed=[2, 2, 2, 5])
    dark, pale = rows(chart, "bar")
    law = stats.betabinom(8, 4, 8)
    for bars in (dark, pale):
        assert bars["y"] == approx(law.pmf(bars["x"]), abs=1e-4)
    assert dark["x"][[0, -1]].tolist() == list(law.interval(0.95))
    assert rows(chart, "point")[0]["y"].tolist() == [0.75, 0.25]


@pytest.mark.parametrize("bounds", [None, {"a": (-4, 6), "b": (-10, 10)}])
def test_bands_have_the_areas_of_a_normals_ellipses(bounds):
    m = cb.Model()
    m.param("b", cb.Normal(m.param("a", cb.Normal(1, 1)) - 1, 2))
    (cells,) = rows(plot.grid(cb.fit(m, method="grid", bounds=bounds)), "rect")
    areas = np.bincount(
        cells["band"].astype(int), (cells["x2"] - cells["x"]) * (cells["y2"] - cells["y"])
    )
    ellipses = 2 * np.pi * stats.chi2(2).ppf([0.2, 0.4, 0.6, 0.8, 0.95, 0.99])
    assert areas.cumsum() == approx(ellipses, rel=0.05)


@pytest.mark.parametrize("bounds", [None, TEXTBOOK])
def test_a_heat_map_respects_a_condition(bounds):
    model = bioassay()
    post = cb.fit(model, method="grid", bounds=bounds).given(nodes(model)[0] > 1)
    assert rows(plot.grid(post), "rect")[0]["x2"].min() > 1


def test_a_ridge_thinner_than_a_cell_is_not_lost():
    m = cb.Model()
    m.param("b", cb.Normal(np.sqrt(2) * m.param("a", cb.Normal(0, 1)), 1e-5))
    (cells,) = rows(plot.grid(cb.fit(m, method="grid")), "rect")
    assert np.ptp(cells["x"]) > 5
    assert cells["y"] == approx(np.sqrt(2) * cells["x"], abs=0.2)


def test_intervals_compare_models_and_elements(ten):
    m = cb.Model()
    m.param("mu", cb.Normal(np.array([0.0, 10.0]), 1))
    chart = plot.intervals({"data": ten, "prior": cb.fit(m)})
    assert {"data", "prior [0]", "prior [1]", "mu", "sigma"} <= set(texts(chart))
    thin, _, elements, *_ = rows(chart, "rule")
    assert [thin["x"][0], thin["x2"][0]] == approx([105.288010, 130.711990])
    assert elements["x2"] == approx([1.96, 11.96], abs=0.01)


@given(st.integers(1, 5000), st.integers(0, 100))
def test_a_reduced_chain_keeps_its_extremes(length, seed):
    chain = np.random.default_rng(seed).standard_cauchy(length)
    kept = _extremes(chain)
    assert len(kept) <= 250
    assert {chain.argmin(), chain.argmax()} <= set(kept)


def test_names_stay_text():
    names = ("a.b", "w[kg]<script>'\"")
    m = cb.Model()
    a, b = (m.param(name, cb.Normal(0, 1)) for name in names)
    m.observe("constructor", cb.Normal(a + b, 1), [0.1, 0.4])
    post, sampled = cb.fit(m, method="grid"), cb.fit(m, method="nuts")
    both = dict.fromkeys(names, post)
    for chart in (
        plot.joint(post, *names, n=10),
        plot.grid(post),
        plot.trace(sampled),
        plot.intervals(both),
        plot.marginal(both, "a.b"),
        plot.beside(plot.marginal(post, names[0]), plot.histogram(post, names[1])),
    ):
        assert set(names) <= set(texts(chart))
    assert "constructor" in texts(plot.replicates(post, "constructor"))
    assert "min(constructor)" in texts(plot.check(post.check("constructor", np.min)))
    assert min(line["y"].min() for line in rows(plot.trace(sampled.given(a > 0), a), "line")) > 0


def independent(count):
    m = cb.Model()
    m.param("v", cb.Normal(0, 1), shape=count)
    return cb.fit(m, method="grid")


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (plot.grid, 'method="grid"'),
        (lambda _: plot.grid(independent(1)), "cb.plot.marginal"),
        (lambda _: plot.grid(independent(3)), "cb.plot.joint"),
        (lambda _: plot.marginal(independent(2), "v"), "cb.plot.intervals"),
        (plot.trace, "no chains"),
        (plot.marginal, "one of mu, sigma"),
        (plot.predictive, "a posterior and a distribution"),
        (plot.check, "post.check"),
        (lambda post: plot.joint(post, "mu", "tau"), "no quantity 'tau'"),
        (lambda post: plot.joint(post["mu"], "mu", "mu"), "result of cb.fit"),
        (lambda post: plot.marginal(post, "mu", level=95), "0.95"),
        (lambda post: plot.predictive(post["mu"], observed=[1, np.nan]), "missing"),
        (lambda _: plot.intervals({}), "empty"),
    ],
)
def test_refusals_name_the_remedy(ten, draw, message):
    with pytest.raises(cb.CrediblyError, match=message):
        draw(ten)


def test_a_curve_has_the_band_of_its_closed_form(ten):
    mu, _ = ten.solution.definition.nodes
    x = np.array([1.0, 2.0, 4.0])
    chart = plot.curve(ten, x, mu * x, observed=([1, 3], [100, 900]), labels=("Time (h)", "Mass"))
    law = stats.t(9, np.mean(TEN), stats.sem(TEN))
    # Four standard errors of a quantile of 4,000 draws.
    slack = 4 * (0.025 * 0.975 / 4000) ** 0.5 / law.pdf(law.ppf(0.025))
    (band,), (line,), (dots,) = (rows(chart, mark) for mark in ("area", "line", "point"))
    for drawn, q in ((band["y"], 0.025), (line["y"], 0.5), (band["y2"], 0.975)):
        assert drawn / x == approx(law.ppf(q), abs=slack)
    assert dict(zip(dots["x"], dots["y"], strict=True)) == {1: 100, 3: 900}
    assert {"Time (h)", "Mass"} <= set(texts(chart))
    assert "Fitted curve" in texts(plot.curve(ten, x, mu * x))
    with pytest.raises(cb.ModelError, match="same x"):
        plot.curve(ten, x[:2], mu * x)
    with pytest.raises(cb.DataError, match="in pairs"):
        plot.curve(ten, x, mu * x, observed=([1, 2], [3]))
