"""For each claim, the average curve and the rows that break it worst."""

import numpy as np
from matplotlib.figure import Figure

from paribus._plots import words
from paribus._plots.curve_panel import CurvePanel, Layer, frame_all
from paribus._plots.fonts import quietly
from paribus._plots.page import Room, finish, new_grid
from paribus._plots.style import RED, Pen
from paribus._plots.traces import Trace
from paribus._results.monotonicity import ClaimData, MonotonicityData
from paribus._results.verdict import DIRECTION_NAMES
from paribus._text import Language, Text, number

_AVERAGE = Text("average of all rows", "전체 행의 평균")
_WORST = Text("worst row", "가장 크게 어긋난 행")
_NEXT_WORST = Text("next worst rows", "그다음으로 어긋난 행")
_MOVE = Text("its largest move the wrong way", "반대 방향의 최대 변화")
_PROVED = Text("{direction}: holds, proved for all {rows:,} rows", "{direction}: 성립. {rows:,}행 모두에서 증명됨")
_HOLDS = Text(
    "{direction}: holds for all {rows:,} rows at the values tried; not a proof",
    "{direction}: 시험한 값에서 {rows:,}행 모두 성립. 증명은 아님",
)
_FAILS = Text(
    "{direction}: fails for {failing:,} of {rows:,} rows, by up to {change} (row {row})",
    "{direction}: {rows:,}행 중 {failing:,}행에서 위반. 최대 {change}({row}번 행)",
)


@quietly
def plot_monotonicity(data: MonotonicityData, *, language: Language = "en") -> Figure:
    axes = new_grid([Room.along(claim.axis) for claim in data.claims])
    panels = []
    for ax, claim in zip(axes, data.claims, strict=True):
        quantity, is_probability = words.quantity([data.track], language), data.track.general == "probability"
        panel = CurvePanel(ax, language).add(Layer(_traces(claim, language), quantity, is_probability=is_probability))
        panel.title = _outcome(claim, data.track.n_rows, language)
        panels.append(panel)
    frame_all(panels, share_y=True)
    return finish(axes[0])


def _traces(claim: ClaimData, language: Language) -> list[Trace]:
    traces = [Trace(claim.axis, claim.average, _AVERAGE.say(language))]
    if not claim.counterexamples:
        return traces
    worst, rest = claim.worst_curves[0], claim.worst_curves[1:]
    pen, rows = Pen(RED, marker="s", width=1.2, size=4), rest if len(rest) else None
    traces.append(Trace(claim.axis, worst, _WORST.say(language), pen, rows=rows, rows_name=_NEXT_WORST.say(language)))
    rising = worst if claim.direction == "increasing" else -worst
    end = int((np.maximum.accumulate(rising) - rising).argmax())
    start = end - int(rising[end::-1].argmax())
    move = np.where(np.isin(np.arange(len(worst)), [start, end]), worst, np.nan)
    return [*traces, Trace(claim.axis, move, _MOVE.say(language), Pen(RED, "none", is_hollow=True, size=6.5))]


def _outcome(claim: ClaimData, n_rows: int, language: Language) -> str:
    facts = {"direction": DIRECTION_NAMES[claim.direction].say(language), "rows": n_rows}
    if not claim.counterexamples:
        return (_HOLDS if claim.no_proof_because else _PROVED).say(language).format(**facts)
    worst = claim.counterexamples[0]
    return _FAILS.say(language).format(
        failing=len(claim.violating_rows), change=number(abs(worst.change)), row=worst.row, **facts
    )
