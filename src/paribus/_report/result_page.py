"""The page that a result's `save` writes."""

import os

from paribus._errors import InputError
from paribus._results.base import Result
from paribus._results.findings import Findings
from paribus._results.monotonicity import Monotonicity


def write_page(result: Result, path: str | os.PathLike[str]) -> None:
    if isinstance(result, Findings):
        result.report().save(path)
    elif isinstance(result, Monotonicity):
        from paribus._report.audit import write_audit  # loads matplotlib and Jinja

        write_audit(result._data, path, "en", (), (), "paribus.check_monotone(…).save(…)")
    else:
        raise InputError(
            f"{type(result).__name__} has no page. Save it as .json, .csv, .xlsx or .parquet, "
            "or make a page of the model with `paribus.report`."
        )
