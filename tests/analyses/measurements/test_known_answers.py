"""Public data sets, against their certified or published figures."""

import numpy as np
import pytest

import credibly as cb


@pytest.fixture
def file(shared_data):
    return lambda name: shared_data / "measurements" / f"{name}.csv"


def ends(estimate):
    return [estimate.low, estimate.median, estimate.high]


def sample_sd(result, *labels):
    """The usual sd, from the width of the mean's interval."""
    from scipy import stats

    mean, n = result["mean", *labels], result.n // len(result.groups)
    return (mean.high - mean.low) / 2 / stats.t.ppf(0.975, n - 1) * n**0.5


def test_nist_certified_posterior(file):
    result = cb.mean(file("nist_mcmc01"))
    expected = [100000000.132819, 100000000.2, 100000000.267181]
    assert ends(result["mean"]) == pytest.approx(expected, abs=1e-6)
    assert ends(result["sd"]) == pytest.approx([0.069871704, 0.103462818, 0.175493355], rel=1e-7)


def test_michelson_drifts(file):
    result = cb.mean(file("nist_michelso"))
    assert result["mean"].median == pytest.approx(299.8524, abs=1e-10)
    assert sample_sd(result) == pytest.approx(0.0790105478190518, rel=1e-9)
    assert result.to_dict()["groups"][0]["autocorrelation"] == pytest.approx(0.535199668621283)
    assert "drift in row order" in str(result)


def test_numerical_accuracy(file):
    result = cb.mean(file("nist_numacc4"))
    assert result["mean"].median == pytest.approx(10000000.2, abs=1e-8)
    assert sample_sd(result) == pytest.approx(0.1, rel=1e-6)


def test_two_instruments(file):
    result = cb.compare(file("nist_atmwtag"))
    pooled = np.hypot(sample_sd(result, "1"), sample_sd(result, "2")) / 2**0.5
    assert pooled == pytest.approx(1.51048314446410e-5, rel=1e-7)
    assert 12 * (result["difference"].median / pooled) ** 2 == pytest.approx(15.9467335677930)


def test_kruschke(file):
    result = cb.compare(file("kruschke_smart_drug"), reference="placebo")
    assert result.leading == "robust"
    assert ends(result["robust_difference"]) == pytest.approx([0.20, 1.04, 1.89], abs=0.1)


def test_sleep(file):
    result = cb.compare(file("student_sleep"), paired=True)
    assert ends(result["difference"]) == pytest.approx([0.70011, 1.58, 2.45989], abs=1e-5)


def test_copper_in_flour(file):
    result = cb.mean(file("mass_chem"))
    assert result.estimates[0].median == pytest.approx(3.2067, abs=0.15)
    assert result["mean"].median == pytest.approx(4.2804, abs=1e-4)
    assert "28.95 (row 18)" in result.notes[0]
