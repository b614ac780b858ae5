"""A model as the user writes it, and as the unconstrained target that engines see."""

from credibly.model.definition import Definition, Observation, Parameter
from credibly.model.model import Model

__all__ = ["Definition", "Model", "Observation", "Parameter"]
