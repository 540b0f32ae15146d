"""The page that a result's `save` writes."""

import os

from paribus._errors import InputError
from paribus._results.base import Result
from paribus._results.comparison import Comparison
from paribus._results.explanation import Explanation
from paribus._results.findings import Findings
from paribus._results.monotonicity import Monotonicity
from paribus._text import Language


def write_page(result: Result, path: str | os.PathLike[str], language: Language = "en") -> None:
    if isinstance(result, Findings):
        result.report(language=language).save(path)
    elif isinstance(result, Explanation):
        from paribus._report.one_row import write_explanation

        write_explanation(result._data, path, language)
    elif isinstance(result, Comparison):
        from paribus._report.since import write_comparison

        write_comparison(result._data, path, language)
    elif isinstance(result, Monotonicity):
        from paribus._report.audit import write_audit  # loads matplotlib and Jinja

        write_audit(result._data, path, language, (), (), "paribus.check_monotone(…).save(…)")
    else:
        raise InputError(
            f"{type(result).__name__} has no page. Save it as .json, .csv, .xlsx or .parquet, "
            "or make a page of the model with `paribus.report`."
        )
