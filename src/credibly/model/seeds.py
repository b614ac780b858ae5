"""Reading the ``rng`` argument."""

import numpy as np

from credibly._types import Seed
from credibly.errors import ModelError


def seeded(rng: Seed) -> "np.random.Generator":
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ModelError(
            f"rng must be a whole number from 0 up, a NumPy Generator or None, not {rng!r}."
        ) from None
