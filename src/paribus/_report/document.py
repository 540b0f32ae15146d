"""The report as users hold it."""

import html
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from paribus._errors import InputError, check_choice, check_language
from paribus._paths import check_not_input, os_reason, replacing, safe_file_name
from paribus._report.summary import summarise
from paribus._results.findings_data import FindingsData
from paribus._results.monotonicity import MonotonicityData
from paribus._text import Language, Text

_FORMATS = ("svg", "pdf", "png")
_WORKBOOK = "results.xlsx"
PAPER_NAMES = (_WORKBOOK, "methods.txt", "figure caption.txt")  # the files that are not charts


class Report:
    """One HTML page that works offline, from `report` or `Findings.report`. A notebook shows it inline."""

    def __init__(self, content: FindingsData, language: Language, checks: Sequence[MonotonicityData] = ()) -> None:
        check_language(language)
        limit, is_logged = content.context.limit, content.context.is_logged
        content = replace(content, findings=tuple(one.reaching(limit, is_logged) for one in content.findings))
        self._content, self._language, self._checks = content, language, checks

    @property
    def findings(self) -> tuple[str, ...]:
        """The opening of the page as plain text, warnings first."""
        return tuple(line.say(self._language) for line in summarise(self._content).lines())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page.

        Args:
            path: The HTML file. An existing one is replaced only by a whole one.
        """
        page = self._page
        with replacing(path) as scratch:
            scratch.write_text(page, encoding="utf-8")

    def save_figures(self, folder: str | os.PathLike[str], format: str = "svg") -> list[Path]:
        """Write each chart to a file of its own, and return the paths.

        Args:
            folder: Where to write them. It is made if need be.
            format: "svg", "pdf" or "png".
        """
        from paribus._report.charts import all_charts

        check_choice("format", format, _FORMATS)
        taken: set[str] = set()
        charts = all_charts(self._content, self._language)
        return _write(folder, ((f"{safe_file_name(one.name, taken)}.{format}", one.as_file(format)) for one in charts))

    def save_for_paper(self, folder: str | os.PathLike[str], format: str = "svg", features: Any = None) -> list[Path]:
        """Write what a manuscript needs, and return the paths.

        That is one figure at 85 and 175 mm, its caption, the methods paragraph, a workbook of the results and
        contrasts, and the charts that check a table's fit.

        Args:
            folder: Where to write them. It is made if need be.
            format: Of the figure: "svg", "pdf" or "png".
            features: The figure's panels, in order. By default, the first 8 features.
        """
        from paribus._report.paper import paper_files

        check_choice("format", format, _FORMATS)
        _check_not_the_table(Path(folder).expanduser() / _WORKBOOK, self._content.context.data_name)
        return _write(folder, paper_files(self._content, self._content.panels(features), format, self._language))

    @cached_property
    def _page(self) -> str:
        from paribus._report.page import render  # loads matplotlib and Jinja

        return render(self._content, self._language, self._checks)

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe title="paribus" srcdoc="{html.escape(self._page)}" sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 720px; border: 1px solid #dfe3e8"></iframe>'
        )


def _check_not_the_table(path: Path, data_name: str | None) -> None:
    """A table that pandas read, or that was read before the findings were saved, is not known as an input."""
    from paribus._files.writing import is_own_workbook

    check_not_input(path)
    if data_name in (None, path.name) and os.path.isfile(path) and not is_own_workbook(path):
        raise InputError(
            Text(
                "paribus didn't write {path!r}, and won't replace it, as it may be the data. Choose another folder."
            ).format(path=str(path))
        )


def _write(folder: str | os.PathLike[str], files: Iterable[tuple[str, bytes]]) -> list[Path]:
    folder = Path(folder).expanduser()
    contents = {folder / name: content for name, content in files}
    for path in contents:  # so that a refusal leaves no half of a set
        check_not_input(path)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            Text("Can't make the folder {folder!r}: {reason}. Name another.").format(
                folder=str(folder), reason=os_reason(error)
            )
        ) from error
    for path, content in contents.items():
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    return list(contents)
