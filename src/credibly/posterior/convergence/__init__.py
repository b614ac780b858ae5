"""Convergence diagnostics of Markov chains, on arrays of shape (chains, draws, quantities).

The definitions are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021),
"Rank-normalization, folding, and localization: an improved R-hat", Bayesian Analysis 16(2).
"""

from credibly.posterior.convergence.diagnostics import (
    Convergence,
    diagnose,
    mcse_mean,
    mcse_quantile,
)

__all__ = ["Convergence", "diagnose", "mcse_mean", "mcse_quantile"]
