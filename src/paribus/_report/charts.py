"""Which charts a report holds, and where their points lie."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes

from paribus._data.axis import Axis
from paribus._errors import ParibusWarning
from paribus._plots import chart_bytes, lines_along, new_chart, plot_bins, plot_effect, x_positions, y_positions
from paribus._report.tables import NumberTable, bin_numbers, curve_numbers, surface_numbers
from paribus._results.findings_data import FindingData, FindingsData, Pairing
from paribus._results.words import join, name_list
from paribus._text import Language, Text
from paribus._types import Floats

# In inches: text stays legible across a phone, and two fit across a page.
_SIZE, _SIZE_IN_COLOUR = (4.1, 2.7), (4.7, 3.2)

_VERDICT = Text("Verdict: {sentence}.", "판정: {sentence}.")
_CURVE = Text("The prediction as only this feature changes", "이 변수만 바꿀 때의 예측값")
_OBSERVED = Text("Observed against predicted", "관측값과 예측값 비교")
_NO_EVIDENCE = Text(
    "A slope here doesn't show an effect: it may come from other features that change along with this one.",
    "이 그림이 기울어 있어도 영향의 증거는 아닙니다. 함께 변하는 다른 변수 때문일 수 있습니다.",
)
_NOT_FINDINGS = {
    "unsettled": Text("Not settled: this curve is not a finding.", "확정할 수 없음: 이 곡선은 결론이 아닙니다."),
    "none": Text("No effect was found.", "영향을 찾지 못했습니다."),
}
_STRENGTH = Text(
    "What the two add by acting together is {share} of the spread of the predictions.",
    "두 변수가 함께 작용해서 생기는 변화는 예측값 표준편차의 {share} 정도입니다.",
)
_ASKED = Text("Drawn on request.", "요청에 따라 그렸습니다.")
_DOUBTED = Text("No effect is established for {names}.", "영향이 확인되지 않은 변수가 있습니다({names}).")


@dataclass(frozen=True)
class Chart:
    kind: Literal["curve", "observed", "pair"]
    name: str
    plot: Callable[[Axes], Axes]
    across: Axis
    up: Axis | None  # for a pair in colour
    numbers: NumberTable
    caption: Text | str
    note: Text | None = None
    warning: str = ""  # for a file, which travels without the page's words

    def _draw(self, for_file: bool = False) -> Axes:
        size = _SIZE if self.up is None else _SIZE_IN_COLOUR
        return self.plot(new_chart(*size, note=self.warning * for_file, has_details=not for_file))

    def as_file(self, format: Any) -> bytes:
        figure: Any = self._draw(for_file=True).figure
        return chart_bytes(figure, format)

    def for_page(self) -> tuple[bytes, dict[str, Any]]:
        """The SVG, and where each row and column of the numbers lies in it, as shares from the top left."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "No installed font", ParibusWarning)  # the browser brings its own
            ax = self._draw()
        figure: Any = ax.figure
        svg = chart_bytes(figure, "svg", text_as_text=True)
        xs = _shares(ax, 0, x_positions(ax, self.across))
        ys = None if self.up is None else _shares(ax, 1, y_positions(ax, self.up))
        box = ax.get_position()
        return svg, {"xs": xs, "ys": ys, "top": round(1 - box.y1, 4), "bottom": round(1 - box.y0, 4)}


def _shares(ax: Axes, side: int, places: Floats) -> Sequence[float]:
    points = np.tile([ax.get_xlim()[0], ax.get_ylim()[0]], (len(places), 1))
    points[:, side] = places
    shares = (ax.transData - ax.figure.transSubfigure).transform(points)[:, side]
    rounded: list[float] = np.round(1 - shares if side else shares, 4).tolist()
    return rounded


def all_charts(content: FindingsData, language: Language) -> Iterator[Chart]:
    for finding in content.charted:
        yield from feature_charts(content, finding, language)
    yield from pair_charts(content, language)


def feature_charts(content: FindingsData, finding: FindingData, language: Language) -> list[Chart]:
    charts, units = [_curve_chart(content, finding, language)], content.units
    if (bins := finding.bins) is not None:
        plot = partial(plot_bins, units.shown_bins(bins), language=language, log_y=units.is_log, on_page=True)
        name = join([finding.effect.title, Text("observed", "관측값")]).say(language)
        numbers = bin_numbers(bins, units, content.context.is_weighted)
        note = None if finding.status == "effect" else _NO_EVIDENCE
        charts.append(Chart("observed", name, plot, bins.effect.axes[0], None, numbers, _OBSERVED, note))
    return charts


def _curve_chart(content: FindingsData, finding: FindingData, language: Language) -> Chart:
    effect, units, ale = finding.effect, content.units, finding.ale
    # Other models' curves are the evidence for a doubt; where there is none they would only crowd the chart.
    others = dict(finding.others) if finding.status != "none" and finding.conclusion.form is None else {}
    # As many lines for three series as for one.
    rows = None if effect.individual is None else effect.individual[:: len(effect.tracks)]
    plot = partial(
        plot_effect,
        units.shown(replace(effect, individual=rows)),
        language=language,
        ale=None if ale is None else units.shown(ale),
        others={name.say(language): units.shown(other) for name, other in others.items()},
        on_page=True,
        log_y=units.is_log,
    )
    warning = _NOT_FINDINGS.get(finding.status)
    numbers = curve_numbers(effect, ale, others, units)
    caption, note = warning if warning and finding.status == "unsettled" else _CURVE, _verdict(finding, units.is_log)
    flag = warning.say(language) if warning else ""
    return Chart("curve", effect.title, plot, effect.axes[0], None, numbers, caption, note, flag)


def _verdict(finding: FindingData, is_log: bool) -> Text | None:
    """The verdict's own sentence, unless it would quote logs or claim a form that is not settled."""
    verdict = finding.verdicts[0]
    if verdict is None or is_log or finding.conclusion.form is None or len(finding.verdicts) > 1:
        return None
    return _VERDICT.format(sentence=Text(verdict.sentence("en"), verdict.sentence("ko")))


def pair_charts(content: FindingsData, language: Language) -> list[Chart]:
    return [_pair_chart(content, one, language) for one in content.pairings]


def _pair_chart(content: FindingsData, pairing: Pairing, language: Language) -> Chart:
    surface, units = pairing.surface, content.units
    plot = partial(plot_effect, units.shown(surface), language=language, log_y=units.is_log)
    lines = lines_along(surface)
    across, up = surface.axes[lines or 0], surface.axes[1] if lines is None else None
    names = [axis.name for axis in surface.axes]
    doubted = [one.name for one in content.findings if one.name in names and one.status != "effect"]
    size = _ASKED if pairing.strength is None else _STRENGTH.format(share=f"{pairing.strength:.0%}")
    note = join([size, _DOUBTED.format(names=name_list(doubted)) if doubted else None])
    numbers = surface_numbers(surface, lines or 0, units)
    return Chart("pair", surface.title, plot, across, up, numbers, surface.title, note)
