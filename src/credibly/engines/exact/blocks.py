"""The posterior of a conjugate model, as arrays with an entry for each parameter element."""

from typing import NamedTuple

import numpy as np

from credibly._types import Floats, Ints
from credibly.engines.exact.forms import NONE

LOCATION, POSITIVE, PROPORTION = range(3)
EPSILON = float(np.finfo(np.float64).eps)


class Cluster(NamedTuple):
    """Correlated locations. Their covariance is ``root @ root.T`` over their precision."""

    columns: Ints
    root: Floats


class Blocks:
    """Three kinds of element, independent but for what is said here.

    - A proportion is Beta(a, b).
    - A positive element is ``t ** exponent``, where t is Gamma(a, rate b). The t is a Poisson rate
      or a normal precision, so the exponent is -1/2 for an sd and -1 for a variance.
    - A location is normal about ``centre`` with sd ``root / sqrt(t)``, where t belongs to the
      column ``scale``, and is 1 if that is NONE. If ``cluster`` is not NONE, that entry of
      ``clusters`` takes the place of ``root``.

    ``doubt`` bounds what rounding did to an element, as a share of its spread.
    """

    def __init__(self, size: int) -> None:
        self.kind = np.full(size, LOCATION)
        self.a, self.b, self.exponent, self.centre, self.root, self.doubt = np.zeros((6, size))
        self.scale, self.cluster = np.full((2, size), NONE)
        self.clusters: list[Cluster] = []

    @np.errstate(divide="ignore", invalid="ignore")
    def mode(self) -> Floats:
        """The point of highest joint density, which is on the edge if it is unbounded there."""
        scaled = np.bincount(self.scale[self.scale != NONE], minlength=len(self.a))
        positive = (np.maximum(self.a + scaled / 2 - self.exponent, 0) / self.b) ** self.exponent
        up, down = np.maximum(self.a - 1, 0), np.maximum(self.b - 1, 0)
        edge = np.where((self.a == 1) & (self.b == 1), 0.5, self.a > self.b)
        proportion = np.where(up + down > 0, up / (up + down), edge)
        return np.asarray(np.choose(self.kind, [self.centre, positive, proportion]))
