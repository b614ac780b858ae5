import numpy as np

from credibly.engines.hmc.integrator import System, leapfrog
from credibly.engines.hmc.lanes import padded_rows
from credibly.engines.hmc.metric import Metric


def test_a_step_is_the_textbook_leapfrog_and_can_be_undone(densities, correlated):
    rng, step = np.random.default_rng(0), 0.1
    metric = Metric(rng.uniform(1, 2, 7), correlated(np.ones(7))[:5], rng.uniform(0.2, 3, 5))
    stretched = metric.directions.T * (metric.stretches - 1) @ metric.directions
    factor = metric.scales[:, None] * (np.eye(7) + stretched)
    density = densities.normal(np.eye(7))
    system = System((density.address, density.context, 0), 7, metric.packed)
    x, p = rng.normal(size=(2, 7))
    work = padded_rows(7, 7)
    work[:4, :7] = x, -x, -x @ factor, p
    start = work.copy()

    half = p - step / 2 * x @ factor
    new_x = x + step * factor @ half
    new_p = half - step / 2 * new_x @ factor
    _, energy = leapfrog(system, work, 0, 3, 5, step)
    np.testing.assert_allclose(work[[0, 5, 6], :7], [new_x, new_p, (p + new_p) / 2])
    np.testing.assert_allclose(energy, (new_x @ new_x + new_p @ new_p) / 2)

    leapfrog(system, work, 0, 5, 3, -step)
    np.testing.assert_allclose(work[:5], start[:5], atol=1e-12)
