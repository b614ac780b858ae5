"""A random stream for each chain: Doty-Humphrey's SFC64, seeded by NumPy."""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from credibly._types import Floats
from credibly.backends.jit import compiled

Stream: TypeAlias = NDArray[np.uint64]
STREAM_WORDS = 16  # Four are used. The rest keep two chains' states off one cache line.


def new_streams(seed: np.random.SeedSequence, chains: int) -> Stream:
    """One stream in each row. Leaves ``seed`` as it was."""
    streams = np.ones((chains, STREAM_WORDS), np.uint64)
    streams[:, :3] = seed.generate_state(3 * chains, np.uint64).reshape(chains, 3)
    return streams


@compiled
def uniform(stream: Stream) -> float:
    """A draw from [0, 1)."""
    a, b, c, counter = stream[0], stream[1], stream[2], stream[3]
    word = a + b + counter
    stream[0] = b ^ (b >> np.uint64(11))
    stream[1] = c + (c << np.uint64(3))
    stream[2] = ((c << np.uint64(24)) | (c >> np.uint64(40))) + word
    stream[3] = counter + np.uint64(1)
    return float(np.int64(word >> np.uint64(11))) * 2.0**-53


@compiled
def fill_normal(stream: Stream, values: Floats) -> None:
    """Standard normal draws, by Marsaglia's polar method."""
    filled = 0
    while filled < values.size:
        u, v = 2.0 * uniform(stream) - 1.0, 2.0 * uniform(stream) - 1.0
        square = u * u + v * v
        if 0.0 < square < 1.0:
            factor = math.sqrt(-2.0 * math.log(square) / square)
            values[filled] = u * factor
            if filled + 1 < values.size:
                values[filled + 1] = v * factor
            filled += 2
