"""The shapes that a dose-response curve can take."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from credibly.errors import DataError


@dataclass(frozen=True)
class Link:
    """A distribution of tolerances. `spared` and `density` take arrays or expressions."""

    name: str
    spared: Callable[[Any], Any]
    """The share that does not respond, at a value of the linear predictor."""
    density: Callable[[Any], Any]
    predictor: Callable[[float], float]
    """The linear predictor at which a share responds."""
    sd: float

    def __reduce__(self) -> tuple[Callable[[str], "Link"], tuple[str]]:
        return link_named, (self.name,)


def link_named(name: str) -> Link:
    from scipy.special import expit, ndtr, ndtri

    links = [
        Link(
            "logit",
            lambda eta: expit(-eta),
            lambda eta: expit(eta) * expit(-eta),
            lambda p: math.log(p / (1 - p)),
            math.pi / math.sqrt(3),
        ),
        Link(
            "probit",
            lambda eta: ndtr(-eta),
            lambda eta: np.exp(-eta * eta / 2) / math.sqrt(2 * math.pi),
            lambda p: float(ndtri(p)),
            1.0,
        ),
        Link(
            "cloglog",
            lambda eta: np.exp(-np.exp(eta)),
            lambda eta: np.exp(eta - np.exp(eta)),
            lambda p: math.log(-math.log1p(-p)),
            math.pi / math.sqrt(6),
        ),
    ]
    for link in links:
        if link.name == name:
            return link
    raise DataError(f"There is no link {name!r}. Give --link logit, probit or cloglog.")
