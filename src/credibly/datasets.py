"""The small data sets of chapter 3 of *Bayesian Data Analysis* (Gelman et al., 3rd edition).

Each function returns fresh arrays.
"""

from typing import NamedTuple

import numpy as np

from credibly._types import Floats

SPEED_OF_LIGHT = 33.02
"""The accepted value of what Newcomb measured, on the scale of ``newcomb()``."""


class Bioassay(NamedTuple):
    log_dose: Floats
    animals: Floats
    deaths: Floats


class Windshields(NamedTuple):
    line_1: Floats
    line_2: Floats


def _numbers(text: str) -> Floats:
    return np.array(text.split(), dtype=np.float64)


def ten_values() -> Floats:
    """Made-up teaching numbers, from Aki Vehtari's demonstrations 3.1 to 3.4 for the book."""
    return _numbers("93 112 122 135 122 150 118 90 124 114")


def newcomb() -> Floats:
    """Simon Newcomb's 66 passage times of light (1882), as given by Stigler (1977).

    They are nanoseconds above 24,800, so the two negative values are short times.

    Examples
    --------
    >>> len(newcomb())
    66
    """
    return _numbers(
        """
        28 26 33 24 34 -44 27 16 40 -2 29 22 24 21 25 30 23 29 31 19 24 20 36 32 36 28 25 21 28 29
        37 25 28 26 30 32 36 26 30 22 36 23 27 27 28 27 31 27 26 33 26 32 32 24 39 28 24 25 32 25
        29 27 28 29 16 23
        """
    )


def bioassay() -> Bioassay:
    """Deaths among five animals at each of four doses (Racine, Grieve, Fluhler and Smith 1986)."""
    return Bioassay(_numbers("-0.86 -0.30 -0.05 0.73"), np.full(4, 5.0), _numbers("0 1 3 5"))


def windshields() -> Windshields:
    """Hardness on two production lines, from Aalto University's Bayesian Data Analysis course."""
    return Windshields(
        _numbers("13.357 14.928 14.896 15.297 14.82 12.067 14.824 13.865 17.447"),
        _numbers(
            """
            15.98 14.206 16.011 17.25 15.993 15.722 17.143 15.23 15.125 16.609 14.735 15.881 15.789
            """
        ),
    )
