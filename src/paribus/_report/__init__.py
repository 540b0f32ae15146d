"""The HTML report. Only `charts` and `page` load matplotlib and Jinja, when a report is first drawn."""

from paribus._findings.context import Context, Settled
from paribus._report.build import build_report, report
from paribus._report.document import Report
from paribus._results.scores import Score

__all__ = ["Context", "Report", "Score", "Settled", "build_report", "report"]
