"""Quadrature on a lattice, for one to three parameters."""

from credibly.engines.grid.adaptive import solve
from credibly.engines.grid.fixed import solve_fixed
from credibly.engines.grid.lattice import MAX_DIMENSION

__all__ = ["MAX_DIMENSION", "solve", "solve_fixed"]
