"""The HTML report. Only `charts` and `page` load matplotlib and Jinja, when a report is first drawn."""

from paribus._report.build import build_report, report
from paribus._report.document import Report

__all__ = ["Report", "build_report", "report"]
