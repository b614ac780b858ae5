import numpy as np
from scipy import stats

from credibly.engines.hmc.streams import fill_normal, new_streams, uniform


def test_uniform_draws_are_numpys_sfc64():
    stream = new_streams(np.random.SeedSequence(0), 1)[0]
    bits = np.random.SFC64()
    bits.state = {**bits.state, "state": {"state": stream[:4].copy()}}
    assert [uniform(stream) for _ in range(100)] == np.random.Generator(bits).random(100).tolist()


def test_normal_draws_are_normal_and_unrelated():
    values = np.full((2, 100_001), np.nan)
    for stream, row in zip(new_streams(np.random.SeedSequence(0), 2), values, strict=True):
        fill_normal(stream, row)
    assert stats.kstest(values.ravel(), "norm").pvalue > 1e-3
    assert stats.pearsonr(*values).pvalue > 1e-3
    assert stats.pearsonr(values[0, 1:], values[0, :-1]).pvalue > 1e-3
