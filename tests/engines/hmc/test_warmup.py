import numpy as np

from credibly.engines.hmc.warmup import SETTLED_DRIFT, drift


def test_drift_tells_steady_chains_from_a_climbing_or_stuck_one():
    steady = np.random.default_rng(0).normal(size=(4, 25))
    climbing, stuck = steady.copy(), steady.copy()
    climbing[0] += np.linspace(-20, 0, 25)
    stuck[0] = -20
    assert drift(steady) < SETTLED_DRIFT < min(drift(climbing), drift(stuck))
