"""Altair charts of results and posteriors."""

from credibly.plot.results import draw, result
from credibly.plot.saving import save

__all__ = ["draw", "result", "save"]
