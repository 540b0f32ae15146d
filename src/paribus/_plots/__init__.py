"""Matplotlib pictures, drawn from results alone."""

from paribus._plots.bins import plot_bins, plot_observed
from paribus._plots.changes import plot_slopes, plot_what_if
from paribus._plots.comparison import plot_comparison, plot_gap
from paribus._plots.effects import lines_along, plot_effect, plot_effects
from paribus._plots.explanation import plot_explanation, plot_reason
from paribus._plots.figures import chart_bytes, new_chart
from paribus._plots.findings import has_log_axis, plot_finding, plot_findings, plot_main_curves, series_key
from paribus._plots.interactions import plot_interactions
from paribus._plots.monotonicity import plot_claim, plot_monotonicity
from paribus._plots.panel import x_positions, y_positions
from paribus._plots.regions import plot_partition, plot_regions

__all__ = [
    "chart_bytes",
    "has_log_axis",
    "lines_along",
    "new_chart",
    "plot_bins",
    "plot_claim",
    "plot_comparison",
    "plot_effect",
    "plot_effects",
    "plot_explanation",
    "plot_finding",
    "plot_findings",
    "plot_gap",
    "plot_interactions",
    "plot_main_curves",
    "plot_monotonicity",
    "plot_observed",
    "plot_partition",
    "plot_reason",
    "plot_regions",
    "plot_slopes",
    "plot_what_if",
    "series_key",
    "x_positions",
    "y_positions",
]
