"""An effect as traces: a curve's series, or one line a level for a number and a level."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from paribus._plots import words
from paribus._plots.curve_panel import Layer
from paribus._plots.feature_axis import feature_label, level_names
from paribus._plots.style import GREY, INK, Pen, nth_pen, pens_for
from paribus._plots.text import one_line
from paribus._plots.traces import Trace
from paribus._results.effect_data import FADED_ABOVE, MASKED_ABOVE, EffectData
from paribus._results.series import output_numbers
from paribus._text import Language
from paribus._types import Floats

MOST_ROWS = 100  # drawn in one panel


def curve_layer(data: EffectData, language: Language, label: str | None = None) -> Layer:
    names = [joined(one_line("" if label is None else str(label)), name) for name in words.series_names(data, language)]
    band, band_name = _band(data, language)
    traces = [
        Trace(
            data.axes[0],
            data.values[:, i],
            name,
            pen,
            band=None if band is None else band[..., i],
            band_name=band_name,
            rows=_some_rows(data, i),
            rows_name=words.SINGLE_ROWS.say(language),
            rows_colour=GREY if len(names) == 1 else None,
            faded=None if (own := data.unsupported_in(i)) is None else own > FADED_ABOVE,
            role=(words.PARTIAL_DEPENDENCE if data.statistic == "partial dependence" else words.ALE).say(language),
        )
        for i, (name, pen) in enumerate(zip(names, series_pens(data), strict=True))
    ]
    verdicts = [data.verdict(i) for i in range(len(traces))]
    is_flat = all(verdict is None or verdict.form == "flat" for verdict in verdicts)
    # A gap that keeps its sign is a difference, however level, and must stand clear of the zero line.
    sided = np.sign(data.values) * (np.abs(data.values) > [meta.rounding for meta in data.metadata])
    is_flat &= not (data.is_gap and (sided.all(axis=0) & (sided == sided[0]).all(axis=0)).any())
    least_span = is_flat * max(meta.spread for meta in data.metadata)
    return replace(_layer(data, traces, pooled(data), language), verdicts=verdicts, least_span=least_span)


def with_companions(
    layer: Layer,
    data: EffectData,
    ale: EffectData | None,
    others: Mapping[str, EffectData],
    log_y: bool,
    language: Language,
) -> Layer:
    """Beside the curve, its ALE at the same mean, and other models' curves."""
    if ale is None and not others:
        return layer
    own = list(layer.traces)
    is_colour_enough = all(trace.pen.dashes == "-" for trace in own)
    more = []
    for i, trace in enumerate(own if ale is not None else ()):
        assert ale is not None
        colour = INK if len(own) == 1 else trace.pen.colour
        dashes = (0, (3, 1.5)) if is_colour_enough else trace.pen.dashes
        pen = Pen(colour, dashes, "D", 1.2 if is_colour_enough else 0.7, not is_colour_enough, is_hollow=True, size=4)
        values, role = _at_same_mean(ale, data, i, log_y), words.ALE_IN_BRIEF.say(language)
        more.append(Trace(ale.axes[0], values, trace.name, pen, role=role, output=trace.output, is_detail=True))
    for n, (name, other) in enumerate(others.items(), 1):
        for i, trace in enumerate(own[: len(other.metadata)]):
            pen = replace(nth_pen(n, len(others) + 3), width=0.9, size=3.5, is_marked=False)
            pen = pen if len(own) == 1 else replace(pen, colour=trace.pen.colour)
            values, role = other.values[:, i], one_line(name)
            more.append(Trace(other.axes[0], values, trace.name, pen, role=role, output=trace.output, is_detail=True))
    return replace(layer, traces=own + more)


def for_page(layer: Layer, data: EffectData, language: Language) -> Layer:
    """With no verdict, a key to every mark, and marks that say which class they belong to."""
    outputs, role = output_numbers(data.metadata), words.AVERAGE.say(language)
    traces = [replace(trace, output=n, role=role) for trace, n in zip(layer.traces, outputs, strict=True)]
    # Dashes say one thing only: the second way in which series differ if there is one, else the kind of line.
    if len({trace.pen.colour for trace in traces}) == len(traces):
        traces = [replace(trace, pen=replace(trace.pen, dashes="-")) for trace in traces]
    return replace(layer, traces=traces, verdicts=(), has_full_key=True)


def lines_layer(data: EffectData, along: int, language: Language) -> Layer:
    """A pair, with the axis at position `along` across the panel and one line for each position of the other."""
    axis, other = data.axes[along], data.axes[1 - along]
    levels = level_names(list(other.points)) + ([words.MISSING.say(language)] if other.has_missing else [])
    title, series = feature_label([other], language), words.series_names(data, language)
    band, band_name = _band(data, language)
    cells = [(j, i) for j in range(other.size) for i in range(len(series))]
    traces = [
        Trace(
            axis,
            data.values[(*_line(along, j), i)],
            joined(levels[j], series[i]),
            pen,
            band=None if band is None else band[(..., *_line(along, j), i)],
            band_name=band_name,
            faded=None if (own := data.unsupported_in(i)) is None else own[_line(along, j)] > MASKED_ABOVE,
        )
        for (j, i), pen in zip(cells, pens_for(cells), strict=True)
    ]
    return replace(_layer(data, traces, pooled(data).sum(axis=1 - along), language), key_title=title)


def series_pens(data: EffectData) -> list[Pen]:
    series = [meta.series for meta in data.metadata]
    if len({one.output for one in series}) > 1:
        return pens_for([(one.output, (one.model, one.group)) for one in series])
    return pens_for([(one.group, one.model) for one in series])


def pooled(data: EffectData) -> Floats:
    """The share of all groups' rows at each position."""
    return np.asarray(np.average(data.mass, axis=-1, weights=[max(meta.n_rows, 1) for meta in data.metadata]))


def is_probability(data: EffectData) -> bool:
    return data.shift is None and all(meta.general == "probability" for meta in data.metadata)


def joined(*parts: str) -> str:
    return ", ".join(part for part in parts if part)


def _line(along: int, position: int) -> tuple[slice | int, ...]:
    return (slice(None), position) if along == 0 else (position, slice(None))


def _layer(data: EffectData, traces: list[Trace], mass: Floats, language: Language) -> Layer:
    return Layer(
        traces,
        words.effect_quantity(data, language),
        mass=mass if mass.any() and len(mass) > 1 else None,
        reference=data.base,
        is_probability=is_probability(data) and data.statistic == "partial dependence",
    )


def _band(data: EffectData, language: Language) -> tuple[Floats | None, str]:
    if data.interval is not None:
        return data.band, words.CONFIDENCE.format(level=100 * data.interval.level).say(language)
    if data.is_posterior and data.level is not None:
        return data.band, words.POSTERIOR.format(level=100 * data.level).say(language)
    if (band := data.band) is not None:
        return band, words.REFITS.format(share=data.level).say(language)
    error = 2 * data.stderr
    if not error.max() > 1e-3 * np.ptp(data.values):  # thinner than the line
        return None, ""
    band = np.stack([data.values - error, data.values + error])
    if data.base == 1 and (data.values > 0).all():  # ratios are off by a factor
        band = data.values * np.exp(band / data.values - 1)
    is_bounded = is_probability(data) and data.statistic == "partial dependence"
    return band.clip(0, 1) if is_bounded else band, words.SAMPLING_ERROR.say(language)


def _some_rows(data: EffectData, series: int) -> Floats | None:
    if data.individual is None:
        return None
    rows = data.individual[..., series]
    held = np.flatnonzero(~np.isnan(rows[:, 0]))
    return np.asarray(rows[np.random.default_rng(0).permutation(held)[: max(MOST_ROWS // len(data.metadata), 3)]])


def _at_same_mean(ale: EffectData, data: EffectData, series: int, log_y: bool) -> Floats:
    own, other = ale.values[:, series], data.values[:, series]
    if log_y and (own > 0).all() and (other > 0).all():
        return np.asarray(own * np.exp(data.shares[:, series] @ np.log(other) - ale.shares[:, series] @ np.log(own)))
    return np.asarray(own + data.shares[:, series] @ other - ale.shares[:, series] @ own)
