"""Probability distributions: each density written once, as an expression."""

from credibly.distributions.base import Distribution, Evaluator, Support
from credibly.distributions.bounded import Beta, Flat, LogFlat, Uniform
from credibly.distributions.coarsened import Censored, Rounded
from credibly.distributions.counts import NegativeBinomial, Poisson
from credibly.distributions.folded import HalfCauchy, HalfNormal, HalfStudentT
from credibly.distributions.mixture import Mixture
from credibly.distributions.multivariate import Dirichlet, GaussianRandomWalk, MvNormal
from credibly.distributions.positive import (
    Exponential,
    Gamma,
    InverseGamma,
    LogNormal,
    ScaledInvChi2,
    Weibull,
)
from credibly.distributions.symmetric import Cauchy, Laplace, Normal, StudentT
from credibly.distributions.trials import Bernoulli, BetaBinomial, Binomial
from credibly.distributions.truncated import Truncated

__all__ = [
    "Bernoulli",
    "Beta",
    "BetaBinomial",
    "Binomial",
    "Cauchy",
    "Censored",
    "Dirichlet",
    "Distribution",
    "Evaluator",
    "Exponential",
    "Flat",
    "Gamma",
    "GaussianRandomWalk",
    "HalfCauchy",
    "HalfNormal",
    "HalfStudentT",
    "InverseGamma",
    "Laplace",
    "LogFlat",
    "LogNormal",
    "Mixture",
    "MvNormal",
    "NegativeBinomial",
    "Normal",
    "Poisson",
    "Rounded",
    "ScaledInvChi2",
    "StudentT",
    "Support",
    "Truncated",
    "Uniform",
    "Weibull",
]
