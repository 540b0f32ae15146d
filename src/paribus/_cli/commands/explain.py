"""`paribus explain`: one row's prediction, and what would change the decision."""

from pathlib import Path

from paribus._analyses.explain import explain
from paribus._cli.commands.destinations import check_file
from paribus._cli.commands.opened import OpenedModels, check_one_model, sources_of
from paribus._cli.commands.subject import subject_of
from paribus._cli.request import Request
from paribus._cli.terminal import Terminal, show
from paribus._plots import words
from paribus._text import Text


def run_explain(request: Request, row: int, cutoff: float | None, out: Path | None, command: str) -> None:
    check_one_model("explain", request)
    check_file("-o", out, (".html", ".json"), request)
    terminal = Terminal(request.language)
    opened = OpenedModels(request, terminal)
    one = explain(opened.model, opened.X, row, opened.columns.features, cutoff, **subject_of(opened, request).keywords)
    if out is not None:
        if out.suffix.lower() == ".json":
            one.save(out)
        else:
            from paribus._report.filed import Origin  # loads Jinja
            from paribus._report.one_row import write_explanation

            origin = Origin(sources_of(request), [*terminal.warnings, *terminal.notes], command)
            write_explanation(one._data, out, request.language, origin)
        terminal.step(Text("Wrote {out}").format(out=out))
    show(one._data.in_words(words.quantity([one._data.meta], request.language), terminal.say))
