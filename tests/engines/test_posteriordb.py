import pytest

from benchmarks import posteriordb
from benchmarks.validation import against_reference


@pytest.mark.usefixtures("shared_data")
@pytest.mark.parametrize("method", ["auto", "nuts"])
@pytest.mark.parametrize("name", posteriordb.NAMES)
def test_matches_the_reference_draws(name, method):
    _, standard_errors, sd_error = against_reference(name, method)
    assert standard_errors < 4
    assert sd_error < 0.1
