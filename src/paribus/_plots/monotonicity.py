"""For each claim, the average curve and the inputs that break it worst."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paribus._data.axis import object_points
from paribus._plots import words
from paribus._plots.curve_panel import CurvePanel, Layer, frame_all
from paribus._plots.fonts import quietly
from paribus._plots.layout import PanelSize, finish, new_grid
from paribus._plots.style import RED, Pen
from paribus._plots.traces import Trace
from paribus._results.monotonicity import ClaimData, MonotonicityData
from paribus._results.monotonicity_words import OUTCOMES, average_name, source_of, worst_name
from paribus._results.verdict import DIRECTION_NAMES
from paribus._text import Language, Text, number

_NEXT_WORST = Text("next worst rows")
_MOVE = Text("its worst move")
_PROVED = Text("{direction}: holds, proved for all {rows:,} rows")
_HOLDS = Text("{direction}: holds for all {rows:,} rows at the values tried; not a proof")
_FAILS = Text("{direction}: fails for {bound}{failing:,} of {rows:,} rows, by up to {change} ({source})")
_AT_LEAST = Text("at least ")
_FOR_INPUTS = Text("{direction}, for {scope}: {outcome}")


@quietly
def plot_monotonicity(data: MonotonicityData, *, language: Language = "en") -> Figure:
    axes = new_grid([PanelSize.along(claim.axis) for claim in data.claims])
    panels = []
    for ax, claim in zip(axes, data.claims, strict=True):
        panel = CurvePanel(ax, language).add(_layer(claim, data, language))
        panel.title = _outcome(claim, data).say(language)
        panels.append(panel)
    frame_all(panels, share_y=True)
    return finish(axes[0])


@quietly
def plot_claim(claim: ClaimData, data: MonotonicityData, ax: Axes, *, language: Language = "en") -> Axes:
    CurvePanel.on(ax, language).add(_layer(claim, data, language)).frame()
    finish(ax)
    return ax


def _layer(claim: ClaimData, data: MonotonicityData, language: Language) -> Layer:
    quantity, is_probability = words.quantity([data.meta], language), data.meta.general == "probability"
    return Layer(_traces(claim, language), quantity, is_probability=is_probability)


def _traces(claim: ClaimData, language: Language) -> list[Trace]:
    traces = [Trace(claim.axis, claim.average, average_name(claim).say(language))]
    if not claim.counterexamples:
        return traces
    worst, rest, example = claim.worst_curves[0], claim.worst_curves[1:], claim.counterexamples[0]
    pen, rows = Pen(RED, marker="s", width=1.2, size=4), rest if len(rest) else None
    name, rows_name = worst_name(example).say(language), _NEXT_WORST.say(language)
    traces.append(Trace(claim.axis, worst, name, pen, rows=rows, rows_name=rows_name))
    move = np.where([point in (example.start, example.end) for point in object_points(claim.axis)], worst, np.nan)
    return [*traces, Trace(claim.axis, move, _MOVE.say(language), Pen(RED, "none", is_hollow=True, size=6.5))]


def _outcome(claim: ClaimData, data: MonotonicityData) -> Text:
    facts = {"direction": DIRECTION_NAMES[claim.direction], "rows": data.meta.n_rows}
    if data.scope is not None:
        return _FOR_INPUTS.format(scope=data.scope.words, outcome=OUTCOMES[claim.outcome], **facts)
    if not claim.counterexamples:
        return (_HOLDS if claim.no_proof_because else _PROVED).format(**facts)
    is_whole = not claim.no_proof_because or len(claim.violating_rows) == data.meta.n_rows
    worst, bound = claim.counterexamples[0], "" if is_whole else _AT_LEAST
    return _FAILS.format(
        bound=bound,
        failing=len(claim.violating_rows),
        change=number(abs(worst.change)),
        source=source_of(worst),
        **facts,
    )
