"""Self-contained HTML pages."""

from credibly.pages.reports import report

__all__ = ["report"]
