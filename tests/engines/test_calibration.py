import pytest

from benchmarks.calibration import CASES, calibrate, robust
from credibly.expr.graph import ZERO
from credibly.model.transforms import Bounded

SIMULATIONS = 120
FALSE_ALARM = 0.001


@pytest.mark.parametrize(("model", "method"), CASES)
def test_ranks_are_uniform(model, method):
    p_value, refused = calibrate(model, method, SIMULATIONS)
    assert p_value > FALSE_ALARM
    # A forced engine may refuse a posterior that does not suit it, but rarely these.
    assert refused <= 0.1 * SIMULATIONS


@pytest.mark.parametrize("method", ["grid", "nuts"])
def test_a_missing_jacobian_is_caught(monkeypatch, method):
    constrain = Bounded.constrain
    monkeypatch.setattr(Bounded, "constrain", lambda self, free: (constrain(self, free)[0], ZERO))
    assert calibrate(robust, method, SIMULATIONS)[0] < FALSE_ALARM
