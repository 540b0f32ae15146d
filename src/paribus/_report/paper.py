"""What a manuscript needs: a figure at one and two columns' width with its caption, the methods, and the results."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import Any

from paribus._paths import safe_file_name
from paribus._plots import chart_bytes, has_log_axis, plot_findings
from paribus._report.cautions import few_missing, is_faded
from paribus._report.fit_checks import check_charts
from paribus._report.paragraph import methods_paragraph
from paribus._report.results import unit_of
from paribus._report.workbook import results_workbook
from paribus._results.findings_data import FindingData, FindingsData
from paribus._text import Language, Text, join

_WIDTHS = (85, 175)  # millimetres
_DPI = 600

_OPENING = Text(
    "Average {unit} as each feature changes and the others keep their observed values (partial dependence; "
    "n = {rows:,}): {panels}."
)
_BANDS = Text("Shaded bands are pointwise {level:g}% credible intervals.")
_SPANNING = Text("Shaded bands are pointwise {level:g}% intervals that span the additive model and its rival.")
_SAMPLED = Text("Bands are two standard errors of the average over a sample of the rows, not confidence intervals.")
_THRESHOLDS = Text("Triangles on dotted lines mark the step, bend or turn{bars}.")
_CROSSINGS = Text("Crosses mark where a curve passes {limit:,.10g}{bars}.")
_BARS = Text(", with a bar for its {level:g}% interval")
_RESIDUALS = Text("Grey points are partial residuals, of at most 300 rows; extreme ones may lie outside the panels.")
_DISTRIBUTION = Text("Grey bars show the distribution of each feature.")
_FADED = Text("Curves are faded where most rows would be unlike any in the data.")
_LOG_Y = Text("The vertical axis is logarithmic, and averages are geometric means.")
_LOG_TIMES = Text("The vertical axis is logarithmic.")
_LOG_X = Text("The horizontal axis is logarithmic in {letters}.")
_FEW_MISSING = Text("‘Missing’ rests on very little data in {letters}.")
_NONE = Text("No effect was found in {letters}.")
_UNSETTLED = Text("The effect is not settled in {letters}.")


def paper_files(
    content: FindingsData, panels: Sequence[FindingData], format: Any, language: Language
) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. The charts' own files never have a space in their names, so none clashes."""
    for width in _WIDTHS:
        figure = plot_findings(panels, content.context, width, language=language, in_pyplot=False)
        yield f"figure {width}mm.{format}", chart_bytes(figure, format, dpi=_DPI)
    for name, text in (("figure caption", caption(content, panels)), ("methods", methods_paragraph(content))):
        yield f"{name}.txt", f"{text.say(language)}\n".encode()
    yield "results.xlsx", results_workbook(content, language)
    taken: set[str] = set()
    for chart in check_charts(content, language):
        yield f"check {safe_file_name(chart.name, taken)}.{format}", chart.as_file(format, dpi=_DPI)


def caption(content: FindingsData, findings: Sequence[FindingData]) -> Text:
    context, first = content.context, findings[0]
    level, lettered = 100 * first.draws.level, list(zip(ascii_lowercase, findings, strict=False))
    bars = _BARS.format(level=level) if first.has_intervals else ""
    effects = [(one, series) for one in findings if one.effect.axes[0].is_numeric for series in one.moving]
    has_crossings = context.limit is not None and any(one.draws.crossings(context.limit, i) for one, i in effects)
    marks = {
        _SPANNING if context.fitting and context.fitting.learner != "additive" else _BANDS: first.has_intervals,
        _SAMPLED: not first.has_intervals and any(one.effect.stderr.any() for one in findings),
        _THRESHOLDS: any(one.conclusions[series].at is not None for one, series in effects),
        _CROSSINGS: has_crossings,
        _RESIDUALS: first.residuals is not None and len(first.conclusions) == 1,
        _DISTRIBUTION: True,
        _FADED: any(map(is_faded, findings)),
        _LOG_Y if context.units.response != "times" else _LOG_TIMES: context.is_logged,
    }
    panels = join((f"({letter}) {one.effect.title}" for letter, one in lettered), ", ")
    said = [_OPENING.format(unit=unit_of(content), rows=context.n_all, panels=panels)]
    said += [text.format(level=level, bars=bars, limit=context.limit) for text, applies in marks.items() if applies]
    for text, which in (
        (_LOG_X, [letter for letter, one in lettered if has_log_axis(one)]),
        (_FEW_MISSING, [letter for letter, one in lettered if few_missing(one)]),
        (_NONE, [letter for letter, one in lettered if one.status == "none"]),
        (_UNSETTLED, [letter for letter, one in lettered if one.status == "unsettled"]),
    ):
        said += [text.format(letters=", ".join(f"({letter})" for letter in which))] if which else []
    return join(said)
