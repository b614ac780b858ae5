"""Screens: one fit for each of many groups, on one machine or a cluster."""

from credibly.analyses.screens.result import Interrupted, Screen
from credibly.analyses.screens.run import each

__all__ = ["Interrupted", "Screen", "each"]
