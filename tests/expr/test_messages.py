import math
import re

import numpy as np
import pandas as pd
import pytest

from credibly.errors import DataError, ModelError
from credibly.expr import variable
from credibly.expr.program import schedule

X, V = variable("x"), variable("v", (3,))


@pytest.mark.parametrize(
    ("action", "words"),
    [
        (lambda: 1 if X > 0 else 2, "np.where"),
        (lambda: 0 < X < 1, "(a < x) & (x < b)"),
        (lambda: math.exp(X), "np.exp, not math.exp"),
        (lambda: np.array([X, X]), "np.stack"),
        (lambda: pd.DataFrame(np.eye(3)) @ V, "frame.to_numpy() @"),
        (lambda: np.sort(V), "sort does not work"),
        (lambda: np.arcsin(X), "arcsin does not work"),
        (lambda: np.add.reduce(V), "add.reduce does not work"),
        (lambda: X & V, "brackets"),
        (lambda: V + np.ones(2), "(3,) and (2,)"),
        (lambda: V[3], "shape (3,)"),
        (lambda: V.sum(1), "no axis 1"),
        (lambda: V @ np.ones(2), "cannot multiply"),
        (lambda: schedule([V], [X]), "'x' is not a parameter"),
    ],
)
def test_a_mistake_is_explained(action, words):
    with pytest.raises(ModelError, match=re.escape(words)):
        action()


def test_a_missing_value_is_located():
    with pytest.raises(DataError, match=re.escape("[1] is missing")):
        V * [1, np.nan, 3]


def test_formula():
    assert repr(-(X + 1) / np.exp(V[2])) == "-(x + 1) / exp(v[2])"
