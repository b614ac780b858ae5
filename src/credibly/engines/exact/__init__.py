"""The exact engine: conjugate models, recognised from their graph and solved by formula."""

from credibly.engines.exact.recognition import recognise
from credibly.engines.exact.solution import ExactSolution
from credibly.model import Definition
from credibly.posterior.solution import Solution

__all__ = ["solve"]


def solve(definition: Definition) -> Solution | None:
    """The posterior in closed form, or None if the model is not a conjugate one.

    Raises
    ------
    ImproperPosteriorError
        If the model is conjugate, but its data are too few or do not identify it.

    Examples
    --------
    >>> import credibly as cb
    >>> m = cb.Model()
    >>> m.observe("y", cb.Poisson(m.param("rate", cb.Gamma(2, 1))), [3, 1, 4])
    >>> solve(m.definition()).diagnostics.description
    'gamma-Poisson in closed form'
    """
    found = recognise(definition)
    return None if found is None else ExactSolution(definition, *found)
