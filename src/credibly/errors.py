"""The errors that credibly raises."""

from typing import Any


class CrediblyError(Exception):
    """Base of every error that credibly raises on purpose."""


class DataError(CrediblyError, ValueError):
    """The data cannot be used as given."""


class ModelError(CrediblyError, ValueError):
    """The model, or a question about it, is not well formed."""


class ImproperPosteriorError(CrediblyError):
    """The posterior has infinite mass, so there is no answer to give."""


class ConvergenceError(CrediblyError):
    """An engine cannot vouch for its answer.

    Attributes
    ----------
    posterior : Posterior or None
        The unfinished fit, for diagnosis only. None if the engine got no further than its start.
    """

    def __init__(self, message: str, posterior: Any = None) -> None:
        super().__init__(message)
        self.posterior = posterior


class MissingExtraError(CrediblyError, ImportError):
    """A feature needs an optional dependency that is not installed."""

    @classmethod
    def for_extra(cls, feature: str, extra: str) -> "MissingExtraError":
        """Name the feature and the command that installs what it needs."""
        return cls(
            f"{feature} needs the '{extra}' extra. "
            f'In a checkout of credibly, run: pip install ".[{extra}]"'
        )
