"""The chapter's models, and their posteriors."""

import time
from dataclasses import dataclass
from functools import cached_property

from credibly import datasets
from credibly._types import Floats
from credibly.distributions import Binomial, Flat, HalfNormal, LogFlat, Normal, StudentT
from credibly.engines.choice import fit
from credibly.expr import Expr
from credibly.model import Model
from credibly.posterior.marginal import Marginal
from credibly.posterior.posterior import Posterior

DEGREES_OF_FREEDOM = 5
"""Of the Student-t model for Newcomb's data."""
PRIOR_MEAN, PRIOR_SCALE = 120, 50
"""Of the weakly informative priors for the ten values."""

# For each chain. The default's sampling error would hide the effect of the weak priors.
_DRAWS = 20_000
# The book's own bounds.
_BOUNDS = {"alpha": (-4.0, 8.0), "beta": (-10.0, 40.0)}
_GRID_POINTS = (50, 100, 200)
# The first fit also pays for imports, so each is timed this often and the least is kept.
_TIMINGS = 3


@dataclass(frozen=True)
class TimedGrid:
    """A fit on a fixed grid of `points` nodes an axis."""

    points: int
    posterior: Posterior
    seconds: float


class Chapter:
    """Every fit that the lesson needs, each made on first use."""

    @cached_property
    def ten(self) -> Posterior:
        return fit(_normal(datasets.ten_values()))

    @cached_property
    def next_value(self) -> Marginal:
        return self.ten.predict(Normal(*parameters(self.ten)))

    @cached_property
    def newcomb(self) -> Posterior:
        return fit(_normal(datasets.newcomb()))

    @cached_property
    def trimmed(self) -> Posterior:
        y = datasets.newcomb()
        return fit(_normal(y[y > 0]))

    @cached_property
    def robust(self) -> Posterior:
        model = Model()
        mu, sigma = model.param("mu", Flat()), model.param("sigma", LogFlat())
        model.observe("y", StudentT(DEGREES_OF_FREEDOM, mu, sigma), datasets.newcomb())
        return fit(model, method="nuts", draws=_DRAWS)

    @cached_property
    def weak_priors(self) -> Posterior:
        model = Model()
        mu = model.param("mu", Normal(PRIOR_MEAN, PRIOR_SCALE))
        sigma = model.param("sigma", HalfNormal(PRIOR_SCALE))
        model.observe("y", Normal(mu, sigma), datasets.ten_values())
        return fit(model, method="nuts", draws=_DRAWS)

    @cached_property
    def windshields(self) -> Posterior:
        model, means = Model(), []
        for line, y in enumerate(datasets.windshields(), start=1):
            means.append(model.param(f"mu{line}", Flat()))
            sigma = model.param(f"sigma{line}", LogFlat())
            model.observe(f"line {line}", Normal(means[-1], sigma), y)
        model.derive("mu2 - mu1", means[1] - means[0])
        return fit(model)

    @cached_property
    def bioassay(self) -> Posterior:
        return fit(_bioassay())

    @cached_property
    def grids(self) -> list[TimedGrid]:
        return [
            min((_timed(points) for _ in range(_TIMINGS)), key=lambda grid: grid.seconds)
            for points in _GRID_POINTS
        ]


def parameters(post: Posterior) -> list[Expr]:
    """The parameters of a posterior's model, to write questions with."""
    return post.solution.definition.nodes


def rising(post: Posterior) -> Posterior:
    """A bioassay's posterior, given that deaths rise with the dose."""
    _, beta = parameters(post)
    return post.given(beta > 0)


def _normal(y: Floats) -> Model:
    model = Model()
    model.observe("y", Normal(model.param("mu", Flat()), model.param("sigma", LogFlat())), y)
    return model


def _bioassay() -> Model:
    log_dose, animals, deaths = datasets.bioassay()
    model = Model()
    alpha, beta = model.param("alpha", Flat()), model.param("beta", Flat())
    model.observe("deaths", Binomial(animals, logit=alpha + beta * log_dose), deaths)
    model.derive("LD50", -alpha / beta)
    return model


def _timed(points: int) -> TimedGrid:
    model, start = _bioassay(), time.perf_counter()
    post = fit(model, method="grid", bounds=_BOUNDS, points=points)
    return TimedGrid(points, post, time.perf_counter() - start)
