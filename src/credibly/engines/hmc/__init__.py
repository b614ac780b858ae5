"""The No-U-Turn Sampler, compiled. It knows a density only by the address of its code."""

from credibly.engines.hmc.run import Run
from credibly.engines.hmc.sampler import Sampler

__all__ = ["Run", "Sampler"]
