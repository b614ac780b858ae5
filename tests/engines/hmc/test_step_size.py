import numpy as np
import pytest

from credibly.engines.hmc.step_size import adjust, settle


@pytest.mark.parametrize("step", [1e-2, 1.0, 1e3])
def test_the_step_converges_from_far_away(step):
    crossings = error = 0.0
    for _ in range(30):
        step, crossings, error = adjust(step, crossings, error, np.exp(-(step**2)), 0.8)
    assert step == pytest.approx(np.sqrt(-np.log(0.8)), rel=0.01)


def test_only_chains_that_agree_share_a_step():
    history = np.array([0.8, 1.0, 1.25, 0.01])[:, None].repeat(9, axis=1)
    np.testing.assert_allclose(settle(history), [1, 1, 1, 0.01])
