"""Where models that were given side by side differ."""

from itertools import combinations

import numpy as np

from paribus._findings.judge import is_sloped
from paribus._results.differences import difference
from paribus._results.effect_data import FADED_ABOVE, EffectData
from paribus._results.finding_sentences import FEW_ROWS
from paribus._results.findings_data import FindingData, FindingsData
from paribus._results.shifting import shifted
from paribus._results.units import Units
from paribus._results.words import position_label
from paribus._text import Text, join
from paribus._types import Ints

_SIZES = Text("It typically moves the prediction by {sizes}.")
_SIZE = Text("{size} in {model}")
_LEVEL = Text("On average, the curve{of} of {model} is higher by {gap}.")
_AT = Text("at {at}, {model} is higher by {gap}")
_APART = Text("The gap varies: {ends}.")
_LEVELS = Text("The curves{of} of ‘{model}’ lie above those of ‘{other}’, by {gap} on average.")
_NOTABLE_LEVEL = 0.02  # of the spread of the predictions


def level_gap(content: FindingsData) -> Text | None:
    """Of the two series that lie furthest apart, over all features' curves."""
    effect = content.findings[0].effect
    means = np.mean([(one.effect.values * one.effect.shares).sum(axis=0) for one in content.findings], axis=0)
    low, high = sorted(max(_pairs(effect), key=lambda pair: np.ptp(means[list(pair)])), key=lambda i: means[i])
    if (gap := float(means[high] - means[low])) <= _NOTABLE_LEVEL * effect.metadata[high].spread:
        return None
    model, other = (effect.metadata[i].series.model for i in (high, low))
    return _LEVELS.format(of=_of(effect, high), model=model, other=other, gap=content.units.size(gap))


def differences(content: FindingsData) -> list[tuple[FindingData, Text]]:
    """The features whose curves are not the same but for their level, most different first."""
    gaps = [(one, *_widest(one)) for one in content.findings]
    unlike = [gap for gap in gaps if is_sloped(gap[1].verdict(0))]
    unlike.sort(key=lambda gap: -gap[1].importance[0])
    return [(finding, _in_words(finding, pair, content.units)) for finding, _, pair in unlike]


def _pairs(effect: EffectData) -> list[tuple[int, int]]:
    series = [meta.series for meta in effect.metadata]
    is_one_each = len({one.model for one in series}) == len(series)  # models may name their one class differently
    return [
        (i, j) for i, j in combinations(range(len(series)), 2) if is_one_each or series[i].output == series[j].output
    ]


def _widest(finding: FindingData) -> tuple[EffectData, tuple[int, int]]:
    """The centred difference of the two series of one output that differ most."""
    effect = finding.effect
    models = [meta.series.model for meta in effect.metadata]
    gaps = [(difference(effect.only(pair), *(models[i] for i in pair)), pair) for pair in _pairs(effect)]
    return max(((shifted(gap, "difference", {}), pair) for gap, pair in gaps), key=lambda gap: gap[0].importance[0])


def _of(effect: EffectData, series: int) -> Text | str:
    output = effect.metadata[series].series.output
    has_several = len({meta.series.model for meta in effect.metadata}) < len(effect.metadata)
    return Text(" for ‘{o}’").format(o=output) if has_several else ""


def _in_words(finding: FindingData, pair: tuple[int, int], units: Units) -> Text:
    """The gap in level first; and then the gaps between the curves as they are drawn."""
    effect, axis = finding.effect, finding.effect.axes[0]
    models = [effect.metadata[i].series.model for i in pair]
    sizes = [_SIZE.format(size=units.size(effect.importance[i]), model=effect.metadata[i].series.model) for i in pair]
    gaps = effect.values[:, pair[0]] - effect.values[:, pair[1]]

    def higher(gap: float) -> dict[str, object]:
        return {"model": models[int(gap < 0)], "gap": units.size(abs(gap))}

    def place(at: int) -> Text | str:
        return position_label(axis, at) if axis.is_numeric else join(["‘", position_label(axis, at), "’"], "")

    level, solid = float(effect.shares[:, pair[0]] @ gaps), _solid(finding)
    ends = sorted({int(solid[gaps[solid].argmin()]), int(solid[gaps[solid].argmax()])}) if len(solid) else []
    apart = join((_AT.format(at=place(at), **higher(gaps[at])) for at in ends), Text("; "))
    is_level = abs(level) <= _NOTABLE_LEVEL * effect.metadata[pair[0]].spread
    return join(
        [
            None if is_level else _LEVEL.format(of=_of(effect, pair[0]), **higher(level)),
            join(
                [
                    f"[{effect.metadata[pair[0]].series.output}]" if is_level and _of(effect, pair[0]) else None,
                    _APART.format(ends=apart),
                ]
            )
            if len(ends) > 1
            else None,
            _SIZES.format(sizes=Text("{a} and {b}").format(a=sizes[0], b=sizes[1])),
        ]
    )


def _solid(finding: FindingData) -> Ints:
    """The positions that are not faded, and that have more than a few rows: for a number, on either side."""
    effect, axis = finding.effect, finding.effect.axes[0]
    rows, count = effect.mass[:, 0] * finding.n_rows, len(axis.points)
    if axis.is_numeric:
        rows[:count] = np.minimum(np.cumsum(rows[:count]), np.cumsum(rows[:count][::-1])[::-1])
    is_solid = True if effect.unsupported is None else effect.unsupported <= FADED_ABOVE
    return np.flatnonzero(is_solid & (rows.round() >= FEW_ROWS))
