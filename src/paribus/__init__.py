"""See what a fitted model does with each input."""

from paribus._errors import ParibusError, ParibusWarning
from paribus._version import __version__

__all__ = ["ParibusError", "ParibusWarning", "__version__"]
