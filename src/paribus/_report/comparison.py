"""Where models that were given side by side differ."""

from itertools import combinations

import numpy as np

from paribus._findings.judge import is_sloped
from paribus._results.differences import difference
from paribus._results.effect_data import EffectData
from paribus._results.findings_data import FindingData, FindingsData
from paribus._results.shifting import shifted
from paribus._results.units import Units
from paribus._results.words import position_label
from paribus._text import Text, join

_SIZES = Text("It typically moves the prediction by {sizes}.", "예측값을 움직이는 정도는 보통 {sizes}입니다.")
_SIZE = Text("{size} in {model}", "{model} {size}")
_APART = Text(
    "Average levels aside, the curves{of} are furthest apart at {at}, where that of {model} is higher by {gap}.",
    "각자의 평균을 기준으로 하면 곡선{of}은 {at}에서 가장 벌어지며, {model} 쪽이 {gap}만큼 높습니다.",
)


def differences(content: FindingsData) -> list[tuple[FindingData, Text]]:
    """The features whose curves are not the same but for their level, most different first."""
    gaps = [(one, *_widest(one)) for one in content.findings]
    unlike = [gap for gap in gaps if is_sloped(gap[1].verdict(0))]
    unlike.sort(key=lambda gap: -gap[1].importance[0])
    return [(finding, _in_words(finding, gap, pair, content.units)) for finding, gap, pair in unlike]


def _widest(finding: FindingData) -> tuple[EffectData, tuple[int, int]]:
    """The centred difference of the two series of one output that differ most."""
    effect = finding.effect
    series = [meta.series for meta in effect.metadata]
    is_one_each = len({one.model for one in series}) == len(series)  # models may name their one class differently
    pairs = [
        (i, j) for i, j in combinations(range(len(series)), 2) if is_one_each or series[i].output == series[j].output
    ]
    gaps = [(difference(effect.only(pair), *(series[i].model for i in pair)), pair) for pair in pairs]
    return max(((shifted(gap, "difference", {}), pair) for gap, pair in gaps), key=lambda gap: gap[0].importance[0])


def _in_words(finding: FindingData, gap: EffectData, pair: tuple[int, int], units: Units) -> Text:
    effect, axis = finding.effect, gap.axes[0]
    metadata = [effect.metadata[i] for i in pair]
    sizes = [_SIZE.format(size=units.size(effect.importance[i]), model=effect.metadata[i].series.model) for i in pair]
    centred = gap.values[:, 0]
    at = int(np.abs(centred).argmax())
    place, output = position_label(axis, at), metadata[0].series.output
    apart = _APART.format(
        of="" if len(effect.metadata) == 2 or output is None else Text(" for ‘{o}’", "(‘{o}’)").format(o=output),
        at=place if axis.is_numeric else join(["‘", place, "’"], ""),
        model=metadata[int(centred[at] < 0)].series.model,
        gap=units.size(abs(centred[at])),
    )
    return join([_SIZES.format(sizes=Text("{a} and {b}", "{a}, {b}").format(a=sizes[0], b=sizes[1])), apart])
