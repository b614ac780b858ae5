import sys
import warnings

import numpy as np
import pytest
from scipy import stats

import credibly as cb

xarray = pytest.importorskip("xarray")
GROUPS = {"posterior", "log_likelihood", "posterior_predictive", "observed_data", "sample_stats"}


@pytest.fixture(scope="module")
def arviz():
    pytest.importorskip("matplotlib").use("agg")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # 0.23 announces 1.0
        return pytest.importorskip("arviz")


def readable(arviz, tree):
    return arviz.from_datatree(tree) if arviz.__version__.startswith("0.") else tree


@pytest.mark.parametrize("method", ["exact", "grid", "importance", "smc", "nuts", "laplace"])
def test_every_engine_round_trips_through_netcdf(newcomb, passage_times, method, tmp_path):
    tree = newcomb(None, method).to_arviz()
    assert set(tree.children) == GROUPS
    mu, sigma = (tree["posterior"][name].values[..., None] for name in ("mu", "sigma"))
    expected = stats.norm.logpdf(passage_times, mu, sigma)
    np.testing.assert_allclose(tree["log_likelihood"]["y"], expected)
    scores = (tree["posterior_predictive"]["y"].values - mu) / sigma
    assert scores.std() == pytest.approx(1, abs=0.005)
    tree.to_netcdf(tmp_path / "fit.nc", engine="h5netcdf")
    with xarray.open_datatree(tmp_path / "fit.nc", engine="h5netcdf") as back:
        xarray.testing.assert_identical(back.load(), tree)
        assert back["sample_stats"]["diverging"].dtype == bool


@pytest.mark.parametrize("method", ["grid", "nuts"])
def test_arviz_agrees_on_the_same_draws(arviz, newcomb, method):
    post = newcomb(5, method)
    data, ours = readable(arviz, post.to_arviz()), post.loo()
    old = arviz.__version__.startswith("0.")
    independent = 1.0 if old else 0.99  # 1.x rounds the tail's length down: this gives our 190
    theirs = arviz.loo(data, pointwise=True, reff=independent if method == "grid" else None)
    elpd, p_loo = (theirs.elpd_loo, theirs.p_loo) if old else (theirs.elpd, theirs.p)
    se = theirs.se * (66 / 65) ** 0.5 if old else theirs.se  # 0.23 divides by n, not n - 1
    assert (ours.elpd, ours.se, ours.p_loo) == pytest.approx((elpd, se, p_loo), abs=1e-3)
    np.testing.assert_allclose(
        ours.pareto_k, theirs.pareto_k, atol=1e-6 if method == "grid" else 0.02
    )
    assert float(arviz.summary(data).loc["mu", "mean"]) == pytest.approx(27.4997, abs=0.06)


@pytest.mark.filterwarnings("ignore::DeprecationWarning:arviz")
def test_the_trace_plot_draws_the_chains(arviz, newcomb):
    from matplotlib import pyplot

    post = newcomb(5, "nuts")
    arviz.plot_trace(readable(arviz, post.to_arviz()))
    lines = [line.get_ydata() for axes in pyplot.gcf().axes for line in axes.lines]
    pyplot.close("all")
    assert any(np.array_equal(line, post.chains()["mu"][2]) for line in lines)


@pytest.mark.parametrize("method", ["exact", "nuts"])
def test_counts_and_a_condition(method):
    m = cb.Model()
    p = m.param("p", cb.Beta(1, 1))
    m.observe("y", cb.Binomial(10, p), 3)
    tree = cb.fit(m, method).given(p > 0.3).to_arviz()
    assert tree["posterior"]["p"].min() > 0.3
    assert tree["posterior_predictive"]["y"].shape == (4, 1000, 1)
    assert tree["posterior_predictive"]["y"].dtype == tree["observed_data"]["y"].dtype == np.int64


@pytest.mark.parametrize("name", ["mg/L", "draw"])
def test_reserved_names(name):
    m = cb.Model()
    m.observe("y", cb.Normal(m.param(name, cb.Flat()), 1), [1.0, 2.0])
    with pytest.raises(cb.ModelError, match="Rename"):
        cb.fit(m).to_arviz()


def test_the_missing_extra_is_named(newcomb, monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(cb.CrediblyError, match="'arviz' extra"):
        newcomb().to_arviz()
