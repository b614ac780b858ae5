"""What every numerical engine needs first: where the posterior is, and that it is proper."""

from credibly.engines.search.newton import Mode
from credibly.engines.search.survey import Survey, survey

__all__ = ["Mode", "Survey", "survey"]
