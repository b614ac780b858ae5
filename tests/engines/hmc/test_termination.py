import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from credibly.engines.hmc.termination import leaf_offset, subtree_turned
from credibly.engines.hmc.trajectory import LEAVES, work_rows


def recursive_turned(momenta):
    """The criterion as Stan states it, over a whole subtree."""
    if len(momenta) == 1:
        return False
    half = len(momenta) // 2
    spans = momenta, momenta[: half + 1], momenta[half - 1 :]
    return any((span[[0, -1]] @ span.sum(axis=0) <= 0).any() for span in spans) or any(
        map(recursive_turned, (momenta[:half], momenta[half:]))
    )


@given(st.integers(0, 10_000), st.sampled_from([-1.0, 1.0]))
def test_the_iterative_check_matches_the_recursive(seed, direction):
    rng = np.random.default_rng(seed)
    for depth in range(1, 7):
        momenta = 1 + rng.normal(size=(2**depth, 4)).cumsum(axis=0) * 2 ** (-depth / 2)
        sums = direction * (momenta.cumsum(axis=0) - momenta / 2)
        work, found = np.full((work_rows(depth + 1), 4), np.nan), False
        for leaf in range(2**depth):
            row = LEAVES + leaf_offset(leaf)
            work[row], work[row + 1] = momenta[leaf], sums[leaf]
            found |= subtree_turned(work, LEAVES, leaf, direction)
        assert found == recursive_turned(momenta)
