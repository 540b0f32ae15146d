"""The report as users hold it."""

import html
import os
from functools import cached_property
from pathlib import Path

from paribus._analyses.options import check_choice
from paribus._errors import InputError
from paribus._paths import os_reason, replacing, safe_file_name
from paribus._report.summary import summarise
from paribus._results.findings_data import FindingsData
from paribus._text import Language, Text


class Report:
    """One HTML page that works offline. A notebook shows it inline."""

    def __init__(self, content: FindingsData, language: Language) -> None:
        check_choice("language", language, Text._fields)
        self._content, self._language = content, language

    @property
    def findings(self) -> tuple[str, ...]:
        """The opening of the page as plain text, warnings first."""
        return tuple(line.say(self._language) for line in summarise(self._content).lines())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page. An existing file is replaced only by a whole one."""
        page = self._page
        with replacing(path) as scratch:
            scratch.write_text(page, encoding="utf-8")

    def save_figures(self, folder: str | os.PathLike[str], format: str = "svg") -> list[Path]:
        """Write each chart to a file of its own, as "svg", "pdf" or "png", and return the paths."""
        from paribus._report.charts import all_charts

        check_choice("format", format, ("svg", "pdf", "png"))
        folder = Path(folder).expanduser()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                "Can't make the folder {folder!r}: {reason}. Name another.",
                "{folder!r} 폴더를 만들 수 없습니다: {reason}. 다른 폴더를 지정하세요.",
                folder=str(folder),
                reason=os_reason(error),
            ) from error
        paths: list[Path] = []
        taken: set[str] = set()
        for chart in all_charts(self._content, self._language):
            paths.append(folder / f"{safe_file_name(chart.name, taken)}.{format}")
            with replacing(paths[-1]) as scratch:
                scratch.write_bytes(chart.as_file(format))
        return paths

    @cached_property
    def _page(self) -> str:
        from paribus._report.page import render  # loads matplotlib and Jinja

        return render(self._content, self._language)

    def __repr__(self) -> str:
        return "\n".join(self.findings)

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles and the notebook's apart.
        return (
            f'<iframe title="paribus" srcdoc="{html.escape(self._page)}" sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 720px; border: 1px solid #dfe3e8"></iframe>'
        )
