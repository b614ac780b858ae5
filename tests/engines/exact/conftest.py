import numpy as np
import pytest

import credibly as cb
from credibly.engines.exact import solve
from credibly.posterior.posterior import Posterior


@pytest.fixture(scope="session")
def exact():
    """Fit a model that the exact engine must recognise."""

    def fit(model):
        solution = solve(model.definition())
        assert solution is not None
        return Posterior(solution)

    return fit


@pytest.fixture(scope="session")
def groups(exact):
    """The posterior of separate normal samples, then each one's mu and sigma."""

    def fit(*samples):
        m, nodes = cb.Model(), []
        for i, y in enumerate(samples):
            nodes += [m.param(f"mu{i}", cb.Flat()), m.param(f"sigma{i}", cb.LogFlat())]
            m.observe(f"y{i}", cb.Normal(*nodes[-2:]), np.asarray(y, float))
        return exact(m), *nodes

    return fit
