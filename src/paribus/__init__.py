"""See what a fitted model does with each input."""

from paribus._analyses.partial_dependence import partial_dependence
from paribus._data.distribution import Distribution
from paribus._errors import ParibusError, ParibusWarning
from paribus._models.model import Model
from paribus._results.effect import Curve, Surface
from paribus._results.effects import Effects
from paribus._results.loading import load
from paribus._results.series import Series
from paribus._results.verdict import Verdict
from paribus._version import __version__

__all__ = [
    "Curve",
    "Distribution",
    "Effects",
    "Model",
    "ParibusError",
    "ParibusWarning",
    "Series",
    "Surface",
    "Verdict",
    "__version__",
    "load",
    "partial_dependence",
]
