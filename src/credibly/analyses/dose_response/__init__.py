"""LD50, EC50 and their kin, from counts of responders or from a continuous response."""

from credibly.analyses.dose_response.analysis import dose, dose_of_table
from credibly.analyses.dose_response.result import DoseResult

__all__ = ["DoseResult", "dose", "dose_of_table"]
