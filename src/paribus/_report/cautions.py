"""What to know before trusting a curve, and what to do about it."""

import numpy as np

from paribus._findings.judge import is_sloped
from paribus._findings.sample import POOL_ROWS
from paribus._results.effect_data import FADED_ABOVE, EffectData
from paribus._results.finding_sentences import FEW_ROWS, rows_at, value_in_words
from paribus._results.findings_data import FindingData
from paribus._results.fit_checks import Misfit
from paribus._results.provenance import Provenance
from paribus._results.units import Units
from paribus._results.verdict import DIRECTION_NAMES
from paribus._results.words import name_list, position_label
from paribus._text import Text, join, label
from paribus._types import Ints

_CORRELATED = Text(
    "It goes together with {partners}. Changing it alone makes {share:.0%} of the rows unlike any in the data, "
    "and for those the model is guessing."
)
_ADDS_UP = Text(
    "It goes together with {partners}. Changing it alone makes {share:.0%} of the rows unlike any in the data, so the "
    "curve rests on their effects adding up; its interval allows for the overlap."
)
_RELY_ON_BULK = Text("Rely on the curve from {start} to {end}, where most rows lie.")
_NAME_THEM = Text("Name those features when you report it.")
_TO_SETTLE = Text(
    "It goes together with {partners}, which makes their effects hard to tell apart. To settle it, leave one of them "
    "out, or add rows in which they part ways."
)
_SPARSE = Text("Much of the curve lies where the data has no such rows.")
_RELY_ON_RANGE = Text("Rely on the curve from {start} to {end}, and not where it is faded.")
_RELY_ON_LEVELS = Text("Rely on the values for {levels}, and not on those that are faded.")
_RELY_ON_DIRECTION = Text("Rely on its direction more than on its size, and name those features when you report it.")
_RELY_ON_ORDER = Text(
    "Rely on which levels are higher more than on by how much, and name those features when you report it."
)
_RELY_ON_VALUES = Text("Don't rely on the figure for ‘missing’.")
_PARTLY_FADED = Text("Where it is faded, most rows would be unlike any in the data{partners}.")
_GIVEN = Text(", given their {names}")
_MISFIT = Text("{where}, the residuals{of} lie {side} the band, so the curve may be too {wrong} there.")
_CHECK_ROWS = Text("Check those rows, or look for an input that the table lacks.")
_AT_BEST = Text("It is best supported from {start} to {end}, but faded even there.")
_RELY_ON_NONE = Text("Report these features together, or leave one of them out and fit again.")
_RELY_ON_ALE = Text("For the size, rely on the dashed curve (ALE).")
_ALE_AGREES = Text("ALE, which stays close to the data, finds an effect too.")
_ALE_FINDS = Text(
    "ALE, a curve that stays close to the data, {finds}: for {subject} it stays between {low} and {high}, where this "
    "curve runs from {own_low} to {own_high}. For rows like those in the data, believe ALE."
)
_NO_EFFECT = Text("finds no effect")
_LESS = Text("finds a much smaller effect")
_OPPOSITE = Text("goes the other way ({direction})")
_FEW_MISSING = Text("It is missing in only {count}, so don't rely on the figure for ‘missing’.")
_LITTLE_MISSING = Text(
    "The rows that lack it make up very little of the data, so don't rely on the figure for ‘missing’."
)
_LEFT_OUT = Text("{count:,} rarer levels are left out.")


def cautions(finding: FindingData, context: Provenance) -> list[Text]:
    effect, cause = finding.effect, finding.conclusion.cause
    said = [None if cause in ("ale differs", "models differ") else finding.conclusion.reason]  # told in full
    if effect.unsupported_share is not None and finding.status != "none":
        said += _unlike_the_data(finding)
    elif finding.status != "none" and not finding.adds_up and is_faded(finding):
        partners = _GIVEN.format(names=name_list(effect.partners)) if effect.partners else ""
        said += [_PARTLY_FADED.format(partners=partners), _advice(effect, finding.ale is not None)]
    if finding.misfits:
        said += [*(_misfit(finding, one) for one in finding.misfits), _CHECK_ROWS]
    if finding.ale is not None and cause == "ale differs":
        said.append(_what_ale_finds(finding, finding.ale, context.units))
    elif finding.ale_agrees and finding.status == "effect":
        said.append(_ALE_AGREES)
    if count := few_missing(finding):
        said = [text for text in said if text != _RELY_ON_VALUES]  # said here, with its reason
        # A share of the weight, or of a sample, gives no count of rows.
        is_count = not (context.is_weighted or context.units.exposure) and finding.n_rows == context.n_all <= POOL_ROWS
        rows = (Text("{count} rows") if count > 1 else Text("{count} row")).format(count=count)
        said.append(_FEW_MISSING.format(count=rows) if is_count else _LITTLE_MISSING)
    if count := effect.axes[0].levels_left_out:
        said.append(_LEFT_OUT.format(count=count))
    return [text for text in said if text is not None]


def is_faded(finding: FindingData) -> bool:
    return (unsupported := finding.drawn.unsupported) is not None and bool(unsupported.max() > FADED_ABOVE)


def _misfit(finding: FindingData, misfit: Misfit) -> Text:
    start, end = (value_in_words(finding.draws.axis, value) for value in (misfit.start, misfit.end))
    where = Text("At {start}") if start == end else Text("From {start} to {end}")
    return _MISFIT.format(
        where=where.format(start=start, end=end),
        of=Text(" for ‘{o}’").format(o=label(misfit.output)) if len(finding.conclusions) > 1 else "",
        side=Text("above") if misfit.is_above else Text("below"),
        wrong=Text("low") if misfit.is_above else Text("high"),
    )


def few_missing(finding: FindingData) -> int:
    """The rows that lack it, if they are too few to go by; else 0."""
    count = max(rows_at(finding, -1, finding.lead), 1) if finding.effect.axes[0].has_missing else 0
    return count if count < FEW_ROWS else 0


def _unlike_the_data(finding: FindingData) -> list[Text | None]:
    effect, axis = finding.effect, finding.effect.axes[0]
    facts = {"partners": name_list(effect.partners), "share": effect.unsupported_share}
    if finding.has_intervals and finding.status == "unsettled":
        return [_TO_SETTLE.format(**facts) if effect.partners else _SPARSE]
    if finding.adds_up:
        below = np.cumsum(effect.shares[: len(axis.points), 0])
        start, end = (position_label(axis, at) for at in np.searchsorted(below, [0.05 * below[-1], 0.95 * below[-1]]))
        is_line = axis.is_numeric and len(axis.points) > 2 and start != end
        return [_ADDS_UP.format(**facts), _RELY_ON_BULK.format(start=start, end=end) if is_line else None, _NAME_THEM]
    advice = None if finding.conclusion.cause == "ale differs" else _advice(effect, finding.ale is not None)
    return [_CORRELATED.format(**facts) if effect.partners else _SPARSE, advice]


def _advice(effect: EffectData, has_ale: bool) -> Text:
    """Where the curve is not faded: for a number, the stretch that holds most rows."""
    axis = effect.axes[0]
    assert effect.unsupported is not None
    unsupported, is_line = effect.unsupported[: len(axis.points)], axis.is_numeric and len(axis.points) > 2
    solid = np.flatnonzero(unsupported <= FADED_ABOVE)
    if len(solid) == len(axis.points):
        if effect.unsupported.max() > FADED_ABOVE:
            return _RELY_ON_VALUES
        return _RELY_ON_ORDER if axis.kind == "levels" else _RELY_ON_DIRECTION
    if len(solid) > 1 and not is_line:  # one level is no comparison
        levels = (join(["‘", position_label(axis, i), "’"], "") for i in solid.tolist())
        return _RELY_ON_LEVELS.format(levels=join(levels, ", "))
    if stretch := _fullest_stretch(effect, solid):
        return _RELY_ON_RANGE.format(**stretch)
    best = is_line and _fullest_stretch(effect, np.flatnonzero(unsupported <= np.median(unsupported)))
    return join([_AT_BEST.format(**best) if best else None, _RELY_ON_ALE if has_ale else _RELY_ON_NONE])


def _fullest_stretch(effect: EffectData, positions: Ints) -> dict[str, Text | str]:
    """The ends of the unbroken run that holds most rows; none if it is one point."""
    runs = np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1)
    run = max(runs, key=lambda run: effect.mass[run].sum()).tolist()
    axis = effect.axes[0]
    return {"start": position_label(axis, run[0]), "end": position_label(axis, run[-1])} if len(run) > 1 else {}


def _what_ale_finds(finding: FindingData, ale: EffectData, units: Units) -> Text:
    series = int(finding.effect.importance.argmax())
    own, local = finding.verdicts[series], ale.verdict(series)
    finds = _LESS if is_sloped(local) else _NO_EFFECT
    if own and local and local.direction and {own.direction, local.direction} == {"increasing", "decreasing"}:
        finds = _OPPOSITE.format(direction=DIRECTION_NAMES[local.direction])
    curves = [one.values[: len(one.axes[0].points), series] for one in (ale, finding.effect)]
    low, high, own_low, own_high = units.numbers(np.array([end(one) for one in curves for end in (np.min, np.max)]))
    subject = units.subject(finding.effect.metadata[series])
    return _ALE_FINDS.format(finds=finds, subject=subject, low=low, high=high, own_low=own_low, own_high=own_high)
