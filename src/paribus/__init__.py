"""See what a fitted model does with each input.

Only the names listed here are public. Each is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from paribus._errors import ParibusError, ParibusWarning
from paribus._version import __version__

if TYPE_CHECKING:
    from paribus._analyses.ale import ale
    from paribus._analyses.compare import compare
    from paribus._analyses.explain import explain
    from paribus._analyses.interactions import interactions
    from paribus._analyses.monotonicity import check_monotone
    from paribus._analyses.observed import observed
    from paribus._analyses.partial_dependence import partial_dependence
    from paribus._analyses.refit_bands import refit_bands
    from paribus._analyses.regions import regions
    from paribus._analyses.slopes import slopes
    from paribus._analyses.what_if import what_if
    from paribus._data.distribution import Distribution
    from paribus._findings.entry import findings
    from paribus._models.model import Model
    from paribus._report import Report, report
    from paribus._results.changes import Slopes, WhatIf
    from paribus._results.comparison import Comparison
    from paribus._results.effect import Curve, Surface
    from paribus._results.effects import Effects
    from paribus._results.estimate import Estimate
    from paribus._results.explanation import Explanation
    from paribus._results.findings import Finding, Findings
    from paribus._results.interactions import Interactions
    from paribus._results.loading import load
    from paribus._results.monotonicity import Monotonicity
    from paribus._results.observed import Observed
    from paribus._results.regions import Regions
    from paribus._results.series import Series
    from paribus._results.verdict import Verdict

__all__ = [
    "Comparison",
    "Curve",
    "Distribution",
    "Effects",
    "Estimate",
    "Explanation",
    "Finding",
    "Findings",
    "Interactions",
    "Model",
    "Monotonicity",
    "Observed",
    "ParibusError",
    "ParibusWarning",
    "Regions",
    "Report",
    "Series",
    "Slopes",
    "Surface",
    "Verdict",
    "WhatIf",
    "__version__",
    "ale",
    "check_monotone",
    "compare",
    "explain",
    "findings",
    "interactions",
    "load",
    "observed",
    "partial_dependence",
    "refit_bands",
    "regions",
    "report",
    "slopes",
    "what_if",
]

_HOMES = {
    "ale": "_analyses.ale",
    "check_monotone": "_analyses.monotonicity",
    "compare": "_analyses.compare",
    "explain": "_analyses.explain",
    "Comparison": "_results.comparison",
    "Explanation": "_results.explanation",
    "interactions": "_analyses.interactions",
    "observed": "_analyses.observed",
    "partial_dependence": "_analyses.partial_dependence",
    "refit_bands": "_analyses.refit_bands",
    "regions": "_analyses.regions",
    "slopes": "_analyses.slopes",
    "what_if": "_analyses.what_if",
    "Regions": "_results.regions",
    "Slopes": "_results.changes",
    "WhatIf": "_results.changes",
    "Distribution": "_data.distribution",
    "findings": "_findings.entry",
    "Finding": "_results.findings",
    "Findings": "_results.findings",
    "Model": "_models.model",
    "Report": "_report",
    "report": "_report",
    "Curve": "_results.effect",
    "Effects": "_results.effects",
    "Estimate": "_results.estimate",
    "Interactions": "_results.interactions",
    "Monotonicity": "_results.monotonicity",
    "Observed": "_results.observed",
    "Series": "_results.series",
    "Surface": "_results.effect",
    "Verdict": "_results.verdict",
    "load": "_results.loading",
}

if not TYPE_CHECKING:  # or type checkers would let any misspelt name pass

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'paribus' has no attribute {name!r}")
        return getattr(_import_module(f"paribus.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
