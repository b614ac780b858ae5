from . import datasets, plot
from ._version import __version__
from .analyses.dose_response import dose
from .analyses.measurements import compare, mean
from .analyses.result import Result
from .analyses.screens import each
from .distributions import (
    Bernoulli,
    Beta,
    BetaBinomial,
    Binomial,
    Cauchy,
    Censored,
    Dirichlet,
    Exponential,
    Flat,
    Gamma,
    GaussianRandomWalk,
    HalfCauchy,
    HalfNormal,
    HalfStudentT,
    InverseGamma,
    Laplace,
    LogFlat,
    LogNormal,
    Mixture,
    MvNormal,
    NegativeBinomial,
    Normal,
    Poisson,
    Rounded,
    ScaledInvChi2,
    StudentT,
    Truncated,
    Uniform,
    Weibull,
)
from .engines.choice import fit
from .errors import ConvergenceError, CrediblyError, DataError, ImproperPosteriorError, ModelError
from .expr import Expr
from .model import Model
from .pages import report
from .posterior.marginal import Interval, Marginal
from .posterior.posterior import Posterior
from .posterior.ranking import bayes_factor, rank_models
from .tables import read_table

__all__ = [
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "Binomial",
    "Cauchy",
    "Censored",
    "ConvergenceError",
    "CrediblyError",
    "DataError",
    "Dirichlet",
    "Exponential",
    "Expr",
    "Flat",
    "Gamma",
    "GaussianRandomWalk",
    "HalfCauchy",
    "HalfNormal",
    "HalfStudentT",
    "ImproperPosteriorError",
    "Interval",
    "InverseGamma",
    "Laplace",
    "LogFlat",
    "LogNormal",
    "Marginal",
    "Mixture",
    "Model",
    "ModelError",
    "MvNormal",
    "NegativeBinomial",
    "Normal",
    "Poisson",
    "Posterior",
    "Result",
    "Rounded",
    "ScaledInvChi2",
    "StudentT",
    "Truncated",
    "Uniform",
    "Weibull",
    "__version__",
    "bayes_factor",
    "compare",
    "datasets",
    "dose",
    "each",
    "fit",
    "mean",
    "plot",
    "rank_models",
    "read_table",
    "report",
]
