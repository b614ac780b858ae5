"""The command line: arguments in, text out."""

from credibly.cli.app import main

__all__ = ["main"]
