"""Measurements from a spreadsheet: the mean of one column, and comparisons of groups.

Both functions also take a `Table`, and can be pickled, so the commands and ``--by`` call them too.
"""

from credibly.analyses.measurements.comparison import compare
from credibly.analyses.measurements.one_sample import mean
from credibly.analyses.measurements.result import CompareResult, MeanResult

__all__ = ["CompareResult", "MeanResult", "compare", "mean"]
