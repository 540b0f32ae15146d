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

_RESIDUAL = Text("standardised residual")
_FITTED = Text("Residuals against fitted values")
_DISTRIBUTION = Text("Distribution of the residuals")
_IN_TIME = Text("Correlation of the residuals in time")
_CALIBRATION = Text("Calibration of ‘{output}’")
_OUTSIDE = Text("Dots outside the band: {count} of {total}.")
_MEANINGS = {
    _FITTED: Text("A bend in them would mean that the scale is wrong."),
    _DISTRIBUTION: Text("Ends that are steeper than the line mean heavy tails."),
    _IN_TIME: Text(
        "Dots above it would mean that intervals are too narrow. Taking out the drift in time leaves the first lags "
        "below zero, which does no harm."
    ),
}
_ALLOWED_FOR = Text("The model allows for those, with Student's t.")
_UNEVEN = Text("An uneven spread looks so too, and the model allows for that.")
_NOT_NORMAL = Text("Residuals of shares need not be normal.")
_ON_THE_LINE = Text("On the line, probabilities are right.")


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
        join([BY_CHANCE, Text("from")], ", "): check.band[0],
        join([BY_CHANCE, Text("to")], ", "): check.band[1],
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
    axis, zero = Axis(Text("fitted value").say(language), "number", middles), np.zeros(len(means))
    band, name = _around(zero, residuals.std() / np.sqrt(counts)), Text("mean of a bin")
    return Check(axis, _RESIDUAL, name, means, zero, band, (fitted, residuals), response in ("log", "times", "counts"))


def _quantiles(residuals: Floats, language: Language) -> Check:
    count = len(residuals)
    shares = _SHARES[np.minimum(_SHARES, 1 - _SHARES) * count >= 1]
    normal = special.ndtri(shares)
    errors = np.sqrt(2 * np.pi * shares * (1 - shares) / count) * np.exp(normal**2 / 2)
    axis = Axis(Text("normal quantile").say(language), "number", normal)
    points = special.ndtri((np.arange(count) + 0.5) / count), np.sort(residuals)
    found = np.quantile(residuals, shares)
    return Check(axis, _RESIDUAL, Text("quantile"), found, normal, _around(normal, errors), points)


def _lags(correlations: Floats, n_moments: int, language: Language) -> Check:
    axis = Axis(
        Text("lag, in moments of the data").say(language),
        "integer",
        np.arange(len(correlations)) + 1,
    )
    zero, name = np.zeros(len(correlations)), Text("autocorrelation")
    return Check(axis, name, name, correlations, zero, _around(zero, n_moments**-0.5))


def _calibration(bins: Calibration, language: Language) -> Check:
    predicted, name = bins.predicted, Text("share of the rows")
    axis = Axis(Text("fitted probability").say(language), "number", predicted)
    band = stats.binom.ppf([[0.025], [0.975]], bins.counts, predicted) / bins.counts  # a bin may hold very few rows
    return Check(axis, name, name, bins.observed, predicted, band)
