"""Cost estimating relationships from past projects, served over HTTP."""

from importlib.metadata import version

__version__ = version("costline")
