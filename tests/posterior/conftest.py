from functools import cache

import numpy as np
import pytest

import credibly as cb

_NEWCOMB = """
28 26 33 24 34 -44 27 16 40 -2 29 22 24 21 25 30 23 29 31 19 24 20 36 32 36 28 25 21 28 29 37 25 28
26 30 32 36 26 30 22 36 23 27 27 28 27 31 27 26 33 26 32 32 24 39 28 24 25 32 25 29 27 28 29 16 23
"""


@pytest.fixture(scope="session")
def passage_times():
    """Newcomb's measurements of 1882, from Stigler (1977)."""
    return np.array(_NEWCOMB.split(), float)


@pytest.fixture(scope="session")
def newcomb(passage_times):
    """Fits them as normal, or as Student-t if given nu."""

    @cache
    def fitted(nu=None, method="auto"):
        m = cb.Model()
        mu, sigma = m.param("mu", cb.Flat()), m.param("sigma", cb.LogFlat())
        law = cb.Normal(mu, sigma) if nu is None else cb.StudentT(nu, mu, sigma)
        m.observe("y", law, passage_times)
        return cb.fit(m, method)

    return fitted
