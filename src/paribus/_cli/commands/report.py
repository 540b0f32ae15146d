"""`paribus report`: from a file to one HTML page."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from paribus._cli.commands.destinations import check_file, check_folder
from paribus._cli.commands.naming import names_in, settings_in
from paribus._cli.commands.opened import model_files
from paribus._cli.commands.subject import Subject, prepare, save_any_model
from paribus._cli.request import Request
from paribus._cli.terminal import Terminal, show
from paribus._errors import InputError
from paribus._files.model_files.labels import positions
from paribus._report import Report, build_report
from paribus._report.document import PAPER_NAMES
from paribus._results.contrast_table import with_contrasts
from paribus._results.findings_data import FindingsData
from paribus._results.provenance import Provenance
from paribus._text import Text, join

PAGE_SUFFIXES = (".html", ".htm")


def run_report(
    request: Request, out: Path, figures: Path | None, figure_format: Any, panels: list[str], command: str
) -> None:
    check_file("-o", out, PAGE_SUFFIXES, request)
    if figures is not None:
        check_folder("--figures", figures, PAPER_NAMES, f".{figure_format or 'svg'}")
    elif figure_format is not None or panels:
        raise InputError(
            Text("{flag} is for the charts that --figures writes. Add --figures DIR.").format(
                flag="--panels" if panels else "--figure-format"
            )
        )
    terminal = Terminal(request.language)
    subject = prepare(request, terminal, for_report=True)
    if subject.found is not None:
        subject = replace(subject, found=_with_contrasts(subject.found, request))
    name = join(model_files(request), ", ") if request.model else None
    context = replace(
        subject.context, data_name=request.data.name, model_name=name, command=command, limit=request.limit
    )
    report = report_on(subject, terminal, context)
    terminal.note(report._content.context.assumptions)
    save_any_model(subject, request, terminal)
    if figures is not None:
        chosen = names_in("--panels", panels, [one.effect.title for one in report._content.findings])
        report.save_for_paper(figures, figure_format or "svg", chosen or None)
        report.save_figures(figures, figure_format or "svg")
    report.save(out)
    show("\n" + "\n".join(f"- {finding}" for finding in report.findings) + "\n")
    if figures is not None:
        terminal.step(
            Text("Wrote the charts, and a figure, methods and results.xlsx for a paper, to {figures}").format(
                figures=figures
            )
        )
    terminal.step(Text("Wrote {out}. Open it in a browser.").format(out=out))


def _with_contrasts(found: FindingsData, request: Request) -> FindingsData:
    """A value that spells no level or number is passed on as it is, to be refused."""
    levels = {str(one.name): one.draws.axis.points.tolist() for one in found.findings}
    reference = {
        name: levels[name][at] if (at := positions([text], levels[name])[0]) >= 0 else text
        for name, text in settings_in("--reference", request.reference, list(levels)).items()
    }
    per: dict[str, Any] = settings_in("--per", request.per, list(levels))
    for name, text in per.items():
        with suppress(ValueError):
            per[name] = float(text)
    return replace(found, context=with_contrasts(found, reference, per))


def report_on(subject: Subject, terminal: Terminal, context: Provenance) -> Report:
    """`context` holds what only the command knows."""
    terminal.step(Text("Drawing the report ..."))
    if (found := subject.found) is not None:
        own = found.context
        said = {
            name: tuple(text.on_command_line for text in getattr(own, name)) for name in ("assumptions", "warnings")
        }
        own = replace(own, data_name=context.data_name, command=context.command, limit=context.limit, **said)  # type: ignore[arg-type]
        return Report(replace(found, context=own), terminal.language)
    columns = subject.columns
    context = replace(
        context,
        target=columns.target or context.target,
        assumptions=tuple(terminal.notes),
        warnings=tuple(terminal.warnings),
        excluded=tuple(columns.exclude),
    )
    return build_report(
        subject.model,
        subject.X,
        columns.target,
        features=list(columns.features),
        pairs=list(columns.pairs) or None,
        language=terminal.language,
        progress=None,
        context=context,
        **subject.keywords,
    )
