"""Bayesian analysis of small data: the right answer, with its numerical error stated.

The public names are listed in ``__init__.pyi``. Each is imported on first use, because imports are
most of a short run's time.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
