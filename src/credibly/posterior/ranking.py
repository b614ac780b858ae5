"""Comparing models of the same data, by cross-validation or by evidence."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from credibly._types import Seed
from credibly.errors import ModelError
from credibly.model.definition import Observation
from credibly.model.seeds import seeded
from credibly.posterior.diagnostics import Evidence
from credibly.posterior.loo import Loo, loo, standard_error
from credibly.posterior.posterior import Posterior
from credibly.posterior.printing import Printed, PrintedRows
from credibly.text.layout import TextTable
from credibly.text.rounding import rounded, rounded_row

# A smaller difference in elpd is of no consequence, and its standard error is unreliable
# (Sivula, Magnusson, Matamoros and Vehtari, 2020).
_SMALL_DIFFERENCE = 4.0
_STANDARD_ERRORS = 2.0
_LARGEST_PLAIN_FACTOR = 1e6


class Rank(NamedTuple):
    """One model's place. ``difference`` is its elpd less the best model's."""

    loo: Loo
    difference: float
    difference_se: float


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(PrintedRows[Rank]):
    """A ``Rank`` for each model, best first."""

    @property
    def best(self) -> str:
        return next(iter(self.rows))

    def _table(self) -> TextTable:
        rows = []
        for name, (score, *difference) in self.items():
            figures = rounded_row([score.elpd, score.se, score.p_loo, *difference], 1.0)
            if name == self.best:
                figures[3:] = "", ""
            rows.append([str(name), *figures])
        return TextTable(["model", "elpd", "se", "p_loo", "difference", "its se"], rows)

    def _notes(self) -> list[str]:
        notes = [f"{self.best} predicts left-out rows best."]
        for name, rank in list(self.items())[1:]:
            if -rank.difference < _SMALL_DIFFERENCE:
                notes.append(f"{name} predicts about as well.")
            elif -rank.difference < _STANDARD_ERRORS * rank.difference_se:
                notes.append(f"Its lead over {name} is under two standard errors.")
        refits = (
            f"{name} was fitted again without each of: {', '.join(rank.loo.refitted)}."
            for name, rank in self.items()
            if rank.loo.refitted
        )
        return [" ".join(notes), *refits]


def rank_models(posteriors: Mapping[str, Posterior], *, rng: Seed = 0) -> Ranking:
    """Rank fits of the same data by how well they predict a row that is left out.

    Examples
    --------
    >>> import credibly as cb
    >>> def fitted(sigma):
    ...     m = cb.Model()
    ...     m.observe("y", cb.Normal(m.param("mu", cb.Flat()), sigma), [0.5, 1.5, -0.2, 1.8, 1.0])
    ...     return cb.fit(m)
    >>> cb.rank_models({"wide": fitted(10), "narrow": fitted(1)}).best
    'narrow'
    """
    if not isinstance(posteriors, Mapping) or len(posteriors) < 2:
        raise ModelError('rank_models needs two or more fits by name, as in {"a": post, "b": ...}.')
    observed = _same_data({f"'{name}'": post for name, post in posteriors.items()})
    if len({sum(seen.log_likelihood.size for seen in each) for each in observed}) > 1:
        raise ModelError(
            "One model takes the values singly and another takes them jointly, so they would "
            "not leave out the same rows. Observe the data in the same way in each."
        )
    generator = seeded(rng)
    scores = {
        name: loo(post.solution, post.condition, [seen.name for seen in each], generator)
        for (name, post), each in zip(posteriors.items(), observed, strict=True)
    }
    order = sorted(scores, key=lambda name: -scores[name].elpd)
    gaps = {name: scores[name].pointwise - scores[order[0]].pointwise for name in order}
    return Ranking(
        {name: Rank(scores[name], float(g.sum()), standard_error(g)) for name, g in gaps.items()}
    )


@dataclass(frozen=True, repr=False)
class BayesFactor(Printed):
    """The evidence for one model over that for another.

    Attributes
    ----------
    log : float
        The natural logarithm of the ratio.
    error : float
        The numerical error of ``log``; NaN if an engine states none.
    """

    log: float
    error: float

    @property
    def value(self) -> float:
        """The ratio itself."""
        with np.errstate(over="ignore"):
            return float(np.exp(self.log))

    def _notes(self) -> list[str]:
        size = abs(self.log)
        if size < math.log(_LARGEST_PLAIN_FACTOR):
            times = f"{float(f'{math.exp(size):.3g}'):,g}"
        else:
            times = f"about 1e{size / math.log(10):.0f}"
        more, less = ("first", "second") if self.log >= 0 else ("second", "first")
        error = "unknown" if math.isnan(self.error) else f"{self.error:.1g}"
        return [
            f"The data are {times} times as probable under the {more} model as under the {less} "
            f"(log Bayes factor {rounded(self.log, 0.1)}, numerical error {error}). "
            "This depends on the priors' widths, however many data there are."
        ]


def bayes_factor(a: Posterior, b: Posterior) -> BayesFactor:
    """How many times as probable the data are under model ``a`` as under model ``b``.

    Both need proper priors, and an engine that gives the evidence.

    Examples
    --------
    >>> import credibly as cb
    >>> def fitted(prior):
    ...     m = cb.Model()
    ...     m.observe("y", cb.Binomial(10, m.param("p", prior)), 9)
    ...     return cb.fit(m)
    >>> round(cb.bayes_factor(fitted(cb.Beta(2, 1)), fitted(cb.Beta(1, 1))).value, 3)
    1.667
    """
    posteriors = {"the first model": a, "the second model": b}
    _same_data(posteriors)
    first, second = (_evidence(name, post) for name, post in posteriors.items())
    # A sum, since either error may be a bound.
    return BayesFactor(first - second, first.error + second.error)


def _evidence(name: str, post: Posterior) -> Evidence:
    evidence = post.log_evidence
    if not (post.solution.definition.normalised if evidence is None else evidence.comparable):
        raise ModelError(
            f"A prior of {name} is improper or not normalised, so its evidence holds an arbitrary "
            "constant. Give it proper priors, or compare with cb.rank_models."
        )
    if post.condition is not None:
        raise ModelError(
            f"There is no evidence for {name} given {post.condition}. Build the condition into "
            "the priors, with cb.Truncated, and fit again."
        )
    if evidence is None:
        raise ModelError(
            f"The {post.method} engine, which fitted {name}, gives no evidence. "
            'Fit with method="smc", or compare with cb.rank_models.'
        )
    return evidence


def _same_data(posteriors: Mapping[str, Posterior]) -> list[list[Observation]]:
    """Each model's observed variables, in an order in which their rows correspond."""
    for name, post in posteriors.items():
        if not isinstance(post, Posterior):
            raise ModelError(
                f"Expected what cb.fit returns, but {name} is a {type(post).__name__}."
            )
    models = {name: post.solution.definition.observations for name, post in posteriors.items()}
    leader, first = next(iter(models.items()))
    values, counted = _rows(list(first.values()))
    aligned = []
    for name, observations in models.items():
        order = first if observations.keys() == first.keys() else observations
        aligned.append([observations[key] for key in order])
        own_values, own_counted = _rows(aligned[-1])
        if not np.array_equal(values, own_values):
            raise ModelError(
                f"The data of {name} differ from those of {leader}. Models can be compared only "
                "on the same values, in the same order and units: in place of a normal model of "
                "logarithms, use cb.LogNormal."
            )
        if not np.array_equal(counted, own_counted):
            raise ModelError(
                f"Of {leader} and {name}, one gives the data probabilities and the other "
                "densities. Censor or round them alike; cb.Rounded sets a density against counts."
            )
    return aligned


def _rows(observed: list[Observation]) -> tuple[list[float], list[bool]]:
    """Every value, and whether its distribution deals in probabilities."""
    values: list[float] = []
    counted: list[bool] = []
    for seen in observed:
        law = seen.distribution
        values += seen.data.ravel().tolist()
        counted += [law.coarsened or law.support.kind == "integer"] * seen.data.size
    return values, counted
