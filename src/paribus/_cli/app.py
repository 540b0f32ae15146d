"""The commands and their flags. Each imports its work only when it runs, so that --help is quick."""

from dataclasses import fields
from enum import Enum
from pathlib import Path
from typing import Annotated, Any

import typer

from paribus._cli import flags
from paribus._cli.request import Request
from paribus._version import __version__

_READING = ("sheet", "encoding", "separator", "decimal", "header_row", "date_order", "below_limit", "missing")

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


class CheckFailedError(Exception):
    """A claim doesn't hold, or a curve has changed, and the evidence has been printed."""


class UndecidedError(Exception):
    """A claim about all inputs has neither a proof nor a counterexample."""


def _request(arguments: dict[str, Any]) -> Request:
    """The shared flags among a command's arguments."""
    given = {name: value.value if isinstance(value, Enum) else value for name, value in arguments.items()}
    shared = {field.name: given[field.name] for field in fields(Request) if given.get(field.name) is not None}
    return Request(reading={name: given[name] for name in _READING}, **shared)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        print(f"paribus {__version__}")
        raise typer.Exit


@app.callback()
def paribus(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """See what a model does with each input.

    \b
    Start with:  paribus demo
    Then:        paribus report my-data.xlsx --target COLUMN

    Exit status: 0 done, 1 a check failed, 2 bad input.
    """


@app.command()
def demo(context: typer.Context, out: flags.ReportFile = Path("paribus-demo.html")) -> None:
    """Run two examples, and write a figure and a report."""
    from paribus._cli.commands.demo import run_demo

    run_demo(out, context.obj)


@app.command()
def report(
    context: typer.Context,
    data: flags.Data,
    target: flags.Target = None,
    model: flags.Model = None,
    out: flags.ReportFile = Path("report.html"),
    language: flags.Language = "en",
    features: flags.Features = None,
    pair: flags.Pair = None,
    exclude: flags.Exclude = None,
    categorical: flags.Categorical = None,
    weights: flags.Weights = None,
    groups: flags.Groups = None,
    time: flags.Time = None,
    by: flags.By = None,
    exposure: flags.Exposure = None,
    frequency: flags.Frequency = None,
    trials: flags.Trials = None,
    event: flags.Event = None,
    nondetect: flags.Nondetect = None,
    cyclic: flags.Cyclic = None,
    family: flags.Family = None,
    limit: flags.Limit = None,
    reference: flags.Reference = None,
    per: flags.Per = None,
    output: flags.Output = None,
    figures: flags.Figures = None,
    figure_format: flags.FigureFormat = None,
    panels: flags.Panels = None,
    fit: flags.Fit = None,
    log_target: flags.LogTarget = None,
    save_model: flags.SaveModel = None,
    max_rows: flags.MaxRows = None,
    seed: flags.Seed = 0,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    decimal: flags.Decimal = None,
    header_row: flags.HeaderRow = None,
    date_order: flags.DateOrder = None,
    below_limit: flags.BelowLimit = "half",
    missing: flags.Missing = None,
) -> None:
    """Write an HTML report on each input's effect."""
    request = _request(locals())
    from paribus._cli.commands.report import run_report

    run_report(request, out, figures, figure_format and str(figure_format), panels or [], context.obj)


@app.command()
def curves(
    data: flags.Data,
    target: flags.Target = None,
    model: flags.Model = None,
    out: flags.CurvesFile = None,
    language: flags.Language = "en",
    features: flags.Features = None,
    pair: flags.Pair = None,
    exclude: flags.Exclude = None,
    categorical: flags.Categorical = None,
    weights: flags.Weights = None,
    groups: flags.Groups = None,
    time: flags.Time = None,
    by: flags.By = None,
    exposure: flags.Exposure = None,
    frequency: flags.Frequency = None,
    trials: flags.Trials = None,
    event: flags.Event = None,
    nondetect: flags.Nondetect = None,
    cyclic: flags.Cyclic = None,
    family: flags.Family = None,
    limit: flags.Limit = None,
    output: flags.Output = None,
    fit: flags.Fit = None,
    log_target: flags.LogTarget = None,
    save_model: flags.SaveModel = None,
    max_rows: flags.MaxRows = None,
    seed: flags.Seed = 0,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    decimal: flags.Decimal = None,
    header_row: flags.HeaderRow = None,
    date_order: flags.DateOrder = None,
    below_limit: flags.BelowLimit = "half",
    missing: flags.Missing = None,
) -> None:
    """Print the curves' numbers as CSV, or write them to a file."""
    request = _request(locals())
    from paribus._cli.commands.curves import run_curves

    run_curves(request, out)


@app.command()
def explain(
    context: typer.Context,
    data: flags.Data,
    model: flags.RequiredModel,
    row: flags.Row,
    cutoff: flags.Cutoff = None,
    output: flags.Output = None,
    out: flags.PageFile = None,
    language: flags.Language = "en",
    features: flags.Features = None,
    exclude: flags.Exclude = None,
    categorical: flags.Categorical = None,
    weights: flags.Weights = None,
    max_rows: flags.MaxRows = None,
    seed: flags.Seed = 0,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    decimal: flags.Decimal = None,
    header_row: flags.HeaderRow = None,
    date_order: flags.DateOrder = None,
    below_limit: flags.BelowLimit = "half",
    missing: flags.Missing = None,
) -> None:
    """Explain one row's prediction, and what would change the decision."""
    request = _request(locals())
    from paribus._cli.commands.explain import run_explain

    run_explain(request, row, cutoff, out, context.obj)


@app.command()
def check(
    context: typer.Context,
    data: flags.Data,
    model: flags.RequiredModel,
    increasing: flags.Increasing = None,
    decreasing: flags.Decreasing = None,
    against: flags.Against = None,
    output: flags.Output = None,
    tolerance: flags.Tolerance = 0.0,
    all_inputs: flags.AllInputs = False,
    within: flags.Within = None,
    seconds: flags.Seconds = 60,
    out: flags.EvidenceFile = None,
    language: flags.Language = "en",
    exclude: flags.Exclude = None,
    categorical: flags.Categorical = None,
    weights: flags.Weights = None,
    by: flags.By = None,
    max_rows: flags.MaxRows = None,
    seed: flags.Seed = 0,
    sheet: flags.Sheet = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    decimal: flags.Decimal = None,
    header_row: flags.HeaderRow = None,
    date_order: flags.DateOrder = None,
    below_limit: flags.BelowLimit = "half",
    missing: flags.Missing = None,
) -> None:
    """Check that a model is monotone, or that its curves are the saved ones; exit 1 if not, and 4 if undecided."""
    request = _request(locals())
    from paribus._cli.commands.check import Claims, run_against, run_check

    if against is not None:
        has_claims = bool(increasing or decreasing or all_inputs or within)
        if not run_against(request, against, has_claims, tolerance, out, context.obj):
            raise CheckFailedError
        return
    claims = Claims(increasing or [], decreasing or [], tolerance, all_inputs, within or [], seconds)
    if (outcome := run_check(request, claims, out, context.obj)) != "proved":
        raise CheckFailedError if outcome == "refuted" else UndecidedError
