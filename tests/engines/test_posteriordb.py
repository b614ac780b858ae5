import re

import numpy as np
import pytest

import credibly as cb
from benchmarks import posteriordb

REFERENCE_DRAWS = 10_000


@pytest.mark.usefixtures("shared_data")
@pytest.mark.parametrize("method", ["auto", "nuts"])
@pytest.mark.parametrize("name", posteriordb.NAMES)
def test_matches_the_reference_draws(name, method):
    data, reference = posteriordb.load(name)
    post = cb.fit(posteriordb.model(name, data), method)
    for label, known in reference.items():
        parameter, index = re.fullmatch(r"(\w+)(?:\[(\d+)\])?", label).groups()
        marginal = post[parameter]
        mean, sd, error = (
            np.ravel(x)[int(index or 1) - 1]
            for x in (marginal.mean(), marginal.std(), marginal.error())
        )
        combined = np.hypot(error, known["sd"] / np.sqrt(REFERENCE_DRAWS))
        assert abs(mean - known["mean"]) < 4 * combined, label
        assert sd == pytest.approx(known["sd"], rel=0.1), label
