"""Bayesian analysis of small data: the right answer, with its numerical error stated.

Each public name is imported on first use, because imports are most of a short run's time.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from credibly._version import __version__ as __version__

_DISTRIBUTIONS = """
    Bernoulli Beta BetaBinomial Binomial Cauchy Censored Dirichlet Exponential Flat Gamma
    GaussianRandomWalk HalfCauchy HalfNormal HalfStudentT InverseGamma Laplace LogFlat LogNormal
    Mixture MvNormal NegativeBinomial Normal Poisson Rounded ScaledInvChi2 StudentT Truncated
    Uniform Weibull
"""
_NAMES_BY_MODULE = {
    "errors": "ConvergenceError CrediblyError DataError ImproperPosteriorError ModelError",
    "distributions": _DISTRIBUTIONS,
    "expr": "Expr",
    "model": "Model",
    "posterior.marginal": "Interval Marginal",
    "posterior.posterior": "Posterior",
    "posterior.ranking": "bayes_factor rank_models",
    "engines.choice": "fit",
    "analyses.measurements": "compare mean",
    "analyses.dose_response": "dose",
    "analyses.screens": "each",
    "tables": "read_table",
    "pages": "report",
}
_SUBMODULES = ("datasets", "plot")
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

__all__ = sorted([*_MODULE_OF, *_SUBMODULES])


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return import_module(f"credibly.{name}")
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'credibly' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"credibly.{_MODULE_OF[name]}"), name)
        return value
