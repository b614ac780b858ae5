"""Altair charts of results and posteriors."""

from credibly.plot.checks import check, replicates
from credibly.plot.curves import curve
from credibly.plot.forest import intervals
from credibly.plot.heat import grid
from credibly.plot.marginals import histogram, marginal, predictive
from credibly.plot.panels import beside
from credibly.plot.results import draw, result
from credibly.plot.saving import save
from credibly.plot.scatter import joint
from credibly.plot.traces import trace

__all__ = [
    "beside",
    "check",
    "curve",
    "draw",
    "grid",
    "histogram",
    "intervals",
    "joint",
    "marginal",
    "predictive",
    "replicates",
    "result",
    "save",
    "trace",
]
