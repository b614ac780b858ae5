"""Type aliases that every layer shares."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Shape: TypeAlias = tuple[int, ...]
# A string, because naming np.random would import it.
Seed: TypeAlias = "int | np.random.Generator | np.random.SeedSequence | None"
