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
    from paribus._results.changes import Slope, Slopes, WhatIf
    from paribus._results.comparison import Comparison, Gap
    from paribus._results.effects import Curve, Effects, Surface
    from paribus._results.estimate import Crossing, Estimate
    from paribus._results.explanation import Explanation, Reason
    from paribus._results.findings import Finding, Findings
    from paribus._results.interactions import Interactions
    from paribus._results.loading import load
    from paribus._results.monotonicity import Claim, Counterexample, Monotonicity
    from paribus._results.observed import Bins, Observed
    from paribus._results.regions import Condition, Partition, Region, Regions
    from paribus._results.series import Series
    from paribus._results.verdict import Verdict

__all__ = [
    "Bins",
    "Claim",
    "Comparison",
    "Condition",
    "Counterexample",
    "Crossing",
    "Curve",
    "Distribution",
    "Effects",
    "Estimate",
    "Explanation",
    "Finding",
    "Findings",
    "Gap",
    "Interactions",
    "Model",
    "Monotonicity",
    "Observed",
    "ParibusError",
    "ParibusWarning",
    "Partition",
    "Reason",
    "Region",
    "Regions",
    "Report",
    "Series",
    "Slope",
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
    "compare": "_analyses.compare",
    "explain": "_analyses.explain",
    "interactions": "_analyses.interactions",
    "check_monotone": "_analyses.monotonicity",
    "observed": "_analyses.observed",
    "partial_dependence": "_analyses.partial_dependence",
    "refit_bands": "_analyses.refit_bands",
    "regions": "_analyses.regions",
    "slopes": "_analyses.slopes",
    "what_if": "_analyses.what_if",
    "Distribution": "_data.distribution",
    "findings": "_findings.entry",
    "Model": "_models.model",
    "Report": "_report",
    "report": "_report",
    "Slope": "_results.changes",
    "Slopes": "_results.changes",
    "WhatIf": "_results.changes",
    "Comparison": "_results.comparison",
    "Gap": "_results.comparison",
    "Curve": "_results.effects",
    "Surface": "_results.effects",
    "Effects": "_results.effects",
    "Crossing": "_results.estimate",
    "Estimate": "_results.estimate",
    "Explanation": "_results.explanation",
    "Reason": "_results.explanation",
    "Finding": "_results.findings",
    "Findings": "_results.findings",
    "Interactions": "_results.interactions",
    "load": "_results.loading",
    "Claim": "_results.monotonicity",
    "Counterexample": "_results.monotonicity",
    "Monotonicity": "_results.monotonicity",
    "Bins": "_results.observed",
    "Observed": "_results.observed",
    "Condition": "_results.regions",
    "Partition": "_results.regions",
    "Region": "_results.regions",
    "Regions": "_results.regions",
    "Series": "_results.series",
    "Verdict": "_results.verdict",
}

if not TYPE_CHECKING:  # or type checkers would let any misspelt name pass

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'paribus' has no attribute {name!r}")
        return getattr(_import_module(f"paribus.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
