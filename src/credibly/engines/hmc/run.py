"""The draws that the sampler returns."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from credibly._types import Bools, Floats, Ints

_PER_DRAW = "positions log_density energy diverging tree_depth n_steps acceptance"


@dataclass(frozen=True)
class Run:
    """Draws after warm-up.

    Attributes
    ----------
    positions : ndarray of shape (chains, draws, dimension)
    log_density, energy, diverging, tree_depth, n_steps, acceptance : ndarray
        Of shape (chains, draws), with the meanings that Stan gives them.
    step_size : ndarray of shape (chains,)
    metric : {"diagonal", "low-rank", "dense"}
    warmup : int
        Warm-up draws of each chain.
    gradients : int
        Gradients evaluated by all chains up to the end of this run, warm-up included.
    """

    positions: Floats
    log_density: Floats
    energy: Floats
    diverging: Bools
    tree_depth: Ints
    n_steps: Ints
    acceptance: Floats
    step_size: Floats
    metric: str
    warmup: int
    gradients: int

    def thinned(self, stride: int) -> "Run":
        """Every ``stride``-th draw, marked as diverging if any that it stands for was."""
        if stride == 1:
            return self
        kept = {name: getattr(self, name)[:, ::stride].copy() for name in _PER_DRAW.split()}
        starts = np.arange(0, self.diverging.shape[1], stride)
        kept["diverging"] = np.logical_or.reduceat(self.diverging, starts, axis=1)
        return replace(self, **kept)

    def join(self, later: "Run") -> "Run":
        """This run followed by the next one from the same sampler."""
        joined: dict[str, Any] = {
            name: np.concatenate([getattr(self, name), getattr(later, name)], axis=1)
            for name in _PER_DRAW.split()
        }
        return replace(later, **joined)
