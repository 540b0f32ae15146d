"""The checks of a table's fit, as charts that each say what they show."""

from functools import partial

import numpy as np
from scipy import special, stats

from paribus._data.axis import Axis
from paribus._plots.fit_checks import BY_CHANCE, EXPECTED, Check, plot_check
from paribus._report.charts import PageChart
from paribus._report.tables import NumberTable, TableColumn, position_column
from paribus._results.findings_data import FindingsData
from paribus._results.fit_checks import Calibration
from paribus._text import Language, Text, join, label, number
from paribus._types import Floats

_Z = 1.96
_MOST_CLASSES = 8
_SHARES = np.array([0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99])

_RESIDUAL = Text("standardised residual", "표준화 잔차")
_FITTED = Text("Residuals against fitted values", "적합값에 따른 잔차")
_DISTRIBUTION = Text("Distribution of the residuals", "잔차의 분포")
_IN_TIME = Text("Correlation of the residuals in time", "잔차의 시간적 상관")
_CALIBRATION = Text("Calibration of ‘{output}’", "‘{output}’ 확률의 보정 상태")
_OUTSIDE = Text("Dots outside the band: {count} of {total}.", "띠를 벗어난 점: {total}개 중 {count}개.")
_MEANINGS = {
    _FITTED: Text(
        "A bend in them would mean that the scale is wrong.", "점들이 휘어 있으면 척도가 맞지 않는다는 뜻입니다."
    ),
    _DISTRIBUTION: Text(
        "Ends that are steeper than the line mean heavy tails.", "양 끝이 직선보다 가파르면 꼬리가 두껍다는 뜻입니다."
    ),
    _IN_TIME: Text(
        "Dots above it would mean that intervals are too narrow. Taking out the drift in time leaves the first lags "
        "below zero, which does no harm.",
        "띠보다 위에 있으면 구간이 너무 좁다는 뜻입니다. 시간에 따른 변동을 걷어 내면 처음 몇 시차는 음수가 되는데, "
        "이는 문제가 아닙니다.",
    ),
}
_ALLOWED_FOR = Text("The model allows for those, with Student's t.", "이 모델은 t 분포로 이를 반영했습니다.")
_UNEVEN = Text(
    "An uneven spread looks so too, and the model allows for that.",
    "분산이 고르지 않아도 그렇게 보이며, 모델은 이를 반영했습니다.",
)
_NOT_NORMAL = Text("Residuals of shares need not be normal.", "비율의 잔차는 정규분포가 아니어도 됩니다.")
_ON_THE_LINE = Text("On the line, probabilities are right.", "선 위에 있으면 확률이 정확하다는 뜻입니다.")


def check_charts(content: FindingsData, language: Language) -> list[PageChart]:
    checks, fitting = content.checks, content.context.fitting
    if checks is None or fitting is None:
        return []
    found: list[tuple[Text, Check, Text | None]] = []
    if checks.fitted is not None and checks.residuals is not None and np.ptp(checks.residuals):
        if np.ptp(checks.fitted):
            found.append((_FITTED, _against(checks.fitted, checks.residuals, fitting.response, language), None))
        asides = {
            _NOT_NORMAL: fitting.response == "shares",
            _ALLOWED_FOR: fitting.noise.tail_degrees,
            _UNEVEN: fitting.noise.is_uneven,
        }
        aside = next((text for text, applies in asides.items() if applies), None)
        found.append((_DISTRIBUTION, _quantiles(checks.residuals, language), aside))
    shown = [meta.series.output for meta in content.findings[0].effect.metadata]
    for one in [one for one in checks.calibration if one.output in shown or len(checks.calibration) == 1][
        :_MOST_CLASSES
    ]:
        found.append((_CALIBRATION.format(output=label(one.output)), _calibration(one, language), _ON_THE_LINE))
    if checks.autocorrelations is not None:
        found.append((_IN_TIME, _lags(checks.autocorrelations, checks.n_moments, language), None))
    return [_chart(*one, language) for one in found]


def _chart(title: Text, check: Check, aside: Text | None, language: Language) -> PageChart:
    series = {
        check.name: check.found,
        EXPECTED: check.expected,
        join([BY_CHANCE, Text("from", "하한")], ", "): check.band[0],
        join([BY_CHANCE, Text("to", "상한")], ", "): check.band[1],
    }
    columns = [TableColumn(head, [number(one) for one in values.tolist()], values) for head, values in series.items()]
    outside = _OUTSIDE.format(
        count=((check.found < check.band[0]) | (check.found > check.band[1])).sum(), total=check.axis.size
    )
    numbers, note = NumberTable([position_column(check.axis), *columns]), join([outside, _MEANINGS.get(title), aside])
    plot = partial(plot_check, check, language=language)
    return PageChart("check", title.say(language), plot, check.axis, None, numbers, title, note)


def _around(expected: Floats, errors: Floats | float) -> Floats:
    return np.stack([expected - _Z * errors, expected + _Z * errors])


def _against(fitted: Floats, residuals: Floats, response: str, language: Language) -> Check:
    edges = np.quantile(fitted, np.linspace(0, 1, int(np.clip(len(fitted) // 10, 2, 10)) + 1)[1:-1])
    _, bins, counts = np.unique(np.searchsorted(edges, fitted), return_inverse=True, return_counts=True)
    middles, means = (np.bincount(bins, one) / counts for one in (fitted, residuals))
    axis, zero = Axis(Text("fitted value", "적합값").say(language), "number", middles), np.zeros(len(means))
    band, name = _around(zero, residuals.std() / np.sqrt(counts)), Text("mean of a bin", "구간 평균")
    return Check(axis, _RESIDUAL, name, means, zero, band, (fitted, residuals), response in ("log", "times", "counts"))


def _quantiles(residuals: Floats, language: Language) -> Check:
    count = len(residuals)
    shares = _SHARES[np.minimum(_SHARES, 1 - _SHARES) * count >= 1]
    normal = special.ndtri(shares)
    errors = np.sqrt(2 * np.pi * shares * (1 - shares) / count) * np.exp(normal**2 / 2)
    axis = Axis(Text("normal quantile", "정규 분위수").say(language), "number", normal)
    points = special.ndtri((np.arange(count) + 0.5) / count), np.sort(residuals)
    found = np.quantile(residuals, shares)
    return Check(axis, _RESIDUAL, Text("quantile", "분위수"), found, normal, _around(normal, errors), points)


def _lags(correlations: Floats, n_moments: int, language: Language) -> Check:
    axis = Axis(
        Text("lag, in moments of the data", "시차(관측 시점 수)").say(language),
        "integer",
        np.arange(len(correlations)) + 1,
    )
    zero, name = np.zeros(len(correlations)), Text("autocorrelation", "자기상관")
    return Check(axis, name, name, correlations, zero, _around(zero, n_moments**-0.5))


def _calibration(bins: Calibration, language: Language) -> Check:
    predicted, name = bins.predicted, Text("share of the rows", "실제 비율")
    axis = Axis(Text("fitted probability", "적합 확률").say(language), "number", predicted)
    band = stats.binom.ppf([[0.025], [0.975]], bins.counts, predicted) / bins.counts  # a bin may hold very few rows
    return Check(axis, name, name, bins.observed, predicted, band)
