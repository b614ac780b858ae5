"""A model with its data, and the answer that a contender gives for it."""

from dataclasses import dataclass
from importlib import import_module

import numpy as np

# Up to this many parameters, the race is for time to a summary.
SMALL = 3


@dataclass(frozen=True)
class Case:
    """``scored`` names the quantities that are judged; ``size`` counts the free parameters."""

    name: str
    data: dict
    scored: tuple[str, ...]
    size: int
    package: str = "models"

    def written_in(self, language):
        """The model's function or source text, from the module ``in_LANGUAGE``."""
        return import_module(f"benchmarks.{self.package}.in_{language}").MODELS[self.name]

    def columns(self, arrays, leading=0):
        """The scored quantities side by side on one last axis, after ``leading`` other axes."""
        parts = [np.asarray(arrays[name], float) for name in self.scored]
        return np.concatenate([x.reshape(*x.shape[:leading], -1) for x in parts], axis=-1)


@dataclass(frozen=True)
class Answer:
    """``seconds`` ends with draws in hand; ``summary_seconds``, with a summary."""

    engine: str
    mean: np.ndarray
    sd: np.ndarray
    seconds: float
    summary_seconds: float | None = None
    chains: np.ndarray | None = None
    claimed_size: float | None = None
