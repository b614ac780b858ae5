import numpy as np
import pytest

from credibly.backends.jit import compiled
from credibly.engines.hmc.lanes import load, padded_rows, spread, store, total


@pytest.mark.parametrize(("size", "width"), [(1, 4), (4, 4), (9, 12)])
def test_rows_are_padded_and_aligned(size, width):
    rows = padded_rows(3, size)
    np.testing.assert_array_equal(rows, np.zeros((3, width)), strict=True)
    assert rows.ctypes.data % 64 == 0


def test_arithmetic_matches_numpy():
    @compiled
    def combine(rows):
        store(rows, 2, 4, load(rows, 0, 0) * load(rows, 1, 4) + spread(3.0) - load(rows, 0, 4))
        return total(load(rows, 2, 4))

    rows = np.arange(24.0).reshape(3, 8)
    expected = rows.copy()
    expected[2, 4:] = rows[0, :4] * rows[1, 4:] + 3 - rows[0, 4:]
    assert combine(rows) == expected[2, 4:].sum()
    np.testing.assert_array_equal(rows, expected)
