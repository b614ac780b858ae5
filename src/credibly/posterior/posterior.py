"""A fitted model, the same whichever engine fitted it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from credibly._types import Floats, Seed
from credibly.distributions.base import Distribution
from credibly.errors import ModelError
from credibly.expr import Expr, Operand, ops
from credibly.model.seeds import seeded
from credibly.posterior.diagnostics import Diagnostics, Evidence
from credibly.posterior.marginal import Marginal, Number, checked_count
from credibly.posterior.solution import Question, Solution
from credibly.posterior.summary import Summary

if TYPE_CHECKING:
    import xarray

    from credibly.posterior.loo import Loo
    from credibly.posterior.replication import Check, Statistic
    from credibly.posterior.sensitivity import Quantities, Sensitivity


class Posterior:
    """The answer to every question that can be written in the model's own language.

    Attributes
    ----------
    solution : Solution
        The engine's side of the posterior.
    condition : Expr or None
        The event that it is restricted to.

    Examples
    --------
    >>> import numpy as np
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> mu = m.param("mu", cb.Flat())
    >>> m.observe("y", cb.Normal(mu, 1), [0.5, 1.5, 0.2, 1.8])
    >>> post = cb.fit(m)
    >>> round(post.prob(mu > 0), 3)
    0.977
    >>> round(post[np.exp(mu)].median(), 1)
    2.7
    """

    def __init__(self, solution: Solution, condition: Expr | None = None) -> None:
        self.solution = solution
        self.condition = condition
        self._definition = solution.definition
        self._named: dict[str, Marginal] = {}

    @property
    def method(self) -> str:
        """The name of the engine."""
        return self.diagnostics.method

    @property
    def diagnostics(self) -> Diagnostics:
        """The engine's checks, and what was tried before it."""
        return self.solution.diagnostics

    @property
    def log_evidence(self) -> Evidence | None:
        """The log marginal likelihood with its ``error``; None under NUTS or ``given``."""
        return self.solution.evidence if self.condition is None else None

    def __getitem__(self, quantity: "str | Operand") -> Marginal:
        """The posterior of a parameter or derived quantity, by name, or of any expression."""
        if not isinstance(quantity, str):
            return self._marginal(self._definition.resolve(quantity))
        if quantity not in self._named:
            self._named[quantity] = self._marginal(self._definition.resolve(quantity), quantity)
        return self._named[quantity]

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._definition.quantities

    __iter__ = None  # or Python would iterate over post[0], post[1], ... for ever

    def prob(self, event: "str | Operand") -> Number:
        """The probability of an event such as ``beta > 0``; ``post[event]`` has its error."""
        return self._marginal(self._event(event)).mean()

    def given(self, event: "str | Operand") -> "Posterior":
        """The posterior restricted to where ``event`` holds."""
        condition = self._event(event)
        if condition.size != 1:
            raise ModelError(
                f"{condition} has shape {condition.shape}. Make it one event with np.all or np.any."
            )
        condition = condition.reshape(())
        both = condition if self.condition is None else self.condition & condition
        return Posterior(self.solution, both)

    def predict(self, dist: Distribution) -> Marginal:
        """The posterior predictive distribution of a new observation from ``dist``."""
        if not isinstance(dist, Distribution) or not dist.proper:
            raise ModelError(
                f"predict needs a proper distribution, such as cb.Normal(mu, sigma), not {dist!r}."
            )
        for expression in dist.parameters.values():
            self._definition.resolve(expression)
        return self._marginal(dist, "prediction")

    def mode(self) -> dict[str, Number]:
        """The point of highest density on the parameters' own scales, with no Jacobian."""
        point = self.solution.mode(self.condition)[:, None]
        if self.condition is not None and not self._definition.evaluate(self.condition, point)[0]:
            raise ModelError(
                f"The mode does not have {self.condition}. Build that into the priors, "
                "with cb.Truncated or cb.Flat(lower=...), and fit again."
            )
        named = self._definition.named(point)
        return {name: v[0] if v.ndim > 1 else float(v[0]) for name, v in named.items()}

    def draws(self, n: int = 4000, rng: Seed = None) -> dict[str, Floats]:
        """``n`` joint draws of each named quantity, in random order, on the first axis.

        They differ each time unless seeded, so draws from two posteriors are independent. A
        sampling engine repeats points if ``n`` is more than it holds.
        """
        generator = seeded(rng)
        points = self.solution.draws_given(self.condition, checked_count(n), generator)
        return self._definition.named(points)

    def chains(self) -> dict[str, Floats]:
        """The draws of NUTS in their own order, shaped (chain, draw, ...)."""
        if self.condition is not None:
            raise ModelError("Chains cannot be restricted to an event. Use draws().")
        points = self.solution.chains()
        named = self._definition.named(points.reshape(len(points), -1))
        return {name: v.reshape(points.shape[1:] + v.shape[1:]) for name, v in named.items()}

    def summary(self, level: float = 0.95) -> Summary:
        """Mean, sd, median, interval and numerical error of each named quantity."""
        given = "" if self.condition is None else f"Given {self.condition}. "
        footer = f"{given}Engine: {self.method}, {self.diagnostics.description}."
        return Summary.of([self[name] for name in self._definition.quantities], level, footer)

    def replicates(self, name: str, n: int = 4000, rng: Seed = None) -> Floats:
        """``n`` new data sets like the observed variable ``name``, on the first axis."""
        from credibly.posterior.replication import replicates

        generator = seeded(rng)
        return replicates(self.solution, self.condition, name, checked_count(n), generator)

    def check(
        self, name: str, statistic: "Statistic", n: int | None = None, rng: Seed = 0
    ) -> "Check":
        """Set a statistic of the observed variable ``name`` against that of its replicates.

        Parameters
        ----------
        name : str
        statistic : callable
            Maps one data set to one number, as ``np.min`` does.
        n : int, optional
            The number of replicates: 4,000, or fewer for more than 50,000 values.
        rng : int, Generator, SeedSequence or None

        Examples
        --------
        >>> import credibly as cb
        >>> m = cb.Model()
        >>> m.observe("y", cb.Normal(m.param("mu", cb.Flat()), 1), [0.5, 1.5, 0.2, 1.8, -9.0])
        >>> cb.fit(m).check("y", min).p_value < 0.001
        True
        """
        from credibly.posterior.replication import check

        count, generator = None if n is None else checked_count(n), seeded(rng)
        return check(self.solution, self.condition, name, statistic, count, generator)

    def loo(self, name: str | None = None, rng: Seed = 0) -> "Loo":
        """How well each row is predicted from the others: all rows, or those of ``name``.

        Raises
        ------
        ConvergenceError
            If more than 20 rows need a fit of their own, or such a fit fails.
        """
        from credibly.posterior.loo import loo

        names = list(self._definition.observations) if name is None else [name]
        return loo(self.solution, self.condition, names, seeded(rng))

    def sensitivity(
        self, quantities: "Quantities" = None, *, priors: str | Sequence[str] | None = None
    ) -> "Sensitivity":
        """How far each quantity moves when the prior, or the likelihood, is given more weight.

        Parameters
        ----------
        quantities : str, list of str, or dict of expressions, optional
            By default, every named quantity.
        priors : str or list of str, optional
            The parameters whose priors are scaled. By default, all but group effects.

        Examples
        --------
        >>> import credibly as cb
        >>> m = cb.Model()
        >>> m.observe("y", cb.Normal(m.param("mu", cb.Normal(0, 1)), 1), [5.2, 4.7])
        >>> cb.fit(m).sensitivity()["mu"].diagnosis
        'prior-data conflict'
        """
        from credibly.posterior.sensitivity import sensitivity

        return sensitivity(self.solution, self.condition, quantities, priors)

    def to_arviz(self, rng: Seed = 0) -> "xarray.DataTree":
        """Draws, log likelihood, replicates, data and sampler statistics, as ArviZ reads them.

        NUTS gives its chains. Other engines, and ``given``, give 4 runs of 1,000 shuffled draws.
        """
        from credibly.posterior.export import to_arviz

        return to_arviz(self.solution, self.condition, seeded(rng))

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _marginal(self, subject: Expr | Distribution, name: str | None = None) -> Marginal:
        return Marginal(self.solution, Question(subject, self.condition), name or str(subject))

    def _event(self, event: "str | Operand") -> Expr:
        expression = self._definition.resolve(event)
        if not ops.is_event(expression):
            raise ModelError(f"{expression} is not an event. Write a comparison, such as x > 0.")
        return expression
