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
    "n = {rows:,}): {panels}.",
    "다른 변수는 관측값 그대로 두고 한 변수만 바꿀 때의 평균 {unit}(부분 의존도, n = {rows:,}). {panels}.",
)
_BANDS = Text("Shaded bands are pointwise {level:g}% credible intervals.", "띠는 각 지점의 {level:g}% 신용구간이다.")
_SPANNING = Text(
    "Shaded bands are pointwise {level:g}% intervals that span the additive model and its rival.",
    "띠는 가법 모형과 비교 모형을 모두 포함하는 각 지점의 {level:g}% 구간이다.",
)
_SAMPLED = Text(
    "Bands are two standard errors of the average over a sample of the rows, not confidence intervals.",
    "띠는 표본 행으로 구한 평균의 ±2 표준오차이며 신뢰구간이 아니다.",
)
_THRESHOLDS = Text(
    "Triangles on dotted lines mark the step, bend or turn{bars}.",
    "점선 위의 삼각형은 계단, 굽이 또는 전환점의 위치다{bars}.",
)
_CROSSINGS = Text(
    "Crosses mark where a curve passes {limit:,.10g}{bars}.", "×는 곡선이 기준값({limit:,.10g})을 지나는 곳이다{bars}."
)
_BARS = Text(", with a bar for its {level:g}% interval", "(가로 막대는 {level:g}% 구간)")
_RESIDUALS = Text(
    "Grey points are partial residuals, of at most 300 rows; extreme ones may lie outside the panels.",
    "회색 점은 부분 잔차(최대 300행)이며, 극단적인 값은 그림 밖에 있을 수 있다.",
)
_DISTRIBUTION = Text("Grey bars show the distribution of each feature.", "아래쪽 회색 막대는 각 변수의 분포다.")
_FADED = Text(
    "Curves are faded where most rows would be unlike any in the data.",
    "대부분의 행이 데이터에 없는 조합이 되는 구간은 곡선을 흐리게 그렸다.",
)
_LOG_Y = Text(
    "The vertical axis is logarithmic, and averages are geometric means.", "세로축은 로그 눈금이며 평균은 기하평균이다."
)
_LOG_TIMES = Text("The vertical axis is logarithmic.", "세로축은 로그 눈금이다.")
_LOG_X = Text("The horizontal axis is logarithmic in {letters}.", "가로축이 로그 눈금인 그림: {letters}.")
_FEW_MISSING = Text(
    "‘Missing’ rests on very little data in {letters}.", "‘결측’에 해당하는 자료가 아주 적은 그림: {letters}."
)
_NONE = Text("No effect was found in {letters}.", "영향을 찾지 못한 변수: {letters}.")
_UNSETTLED = Text("The effect is not settled in {letters}.", "영향을 확정할 수 없는 변수: {letters}.")


def paper_files(
    content: FindingsData, panels: Sequence[FindingData], format: Any, language: Language
) -> Iterator[tuple[str, bytes]]:
    """Each file's name and content. The charts' own files never have a space in their names, so none clashes."""
    for width in _WIDTHS:
        figure = plot_findings(panels, content.context, width, language, in_pyplot=False)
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
