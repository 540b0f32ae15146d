"""One series of one feature in words: what a table settles, with intervals, or what a given model does."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from paribus._data.axis import Axis
from paribus._results.curve_draws import in_units
from paribus._results.estimate import Estimate, holds_zero
from paribus._results.findings_data import Conclusion, FindingData
from paribus._results.provenance import Provenance
from paribus._results.units import Units
from paribus._results.verdict import FORM_NAMES
from paribus._results.words import capitalised, name_list, position_label
from paribus._text import Text, join, label, number
from paribus._types import Floats

FEW_ROWS = 10
_FEW_POINTS, _TALL_STAIR = 12, 0.25  # the stair is a share of the curve's range
_YEARS = (1800, 2200)
_LIKELY = 0.1  # the chance from which a form that is not settled is still named

_RANGE = Text("{value} ({lower} to {upper})")
SPAN = Text("As it goes from {start} to {end}")
_SIZE = Text("{span}, {subject} changes by {size}{factor}.")
FROM_TO = Text("{start} to {end}")
_FACTOR = Text(", a factor of {ratio}")
_FORMS = {
    "linear": Text("Linear. The curve {moves} in a straight line."),
    "saturating": Text("Saturating. The curve {moves} fastest up to {at}, then more slowly."),
    "accelerating": Text("Accelerating. The curve {moves} slowly up to {at}, then faster."),
    "s-shaped": Text("S-shaped. The curve {moves} fastest around {at}."),
    "step": Text("The curve {moves} mostly in one step, near {at}."),
    "peak": Text("A peak. The curve is highest near {at}."),
    "valley": Text("A valley. The curve is lowest near {at}."),
    "irregular": Text("Irregular. The curve {moves} at an uneven pace."),
}
_LOG_LINEAR = Text("Linear in the log. The curve {moves} by the same percentage with each equal step.")
_LOGIT_LINEAR = Text("Linear in the log-odds. The odds change by the same percentage with each equal step.")
_MOVES = {
    "increasing": Text("rises"),
    "decreasing": Text("falls"),
    "mixed": Text("goes up and down"),
}
_ONE_WAY = Text("The curve {moves}, but the form is not settled{chances}.")
_TURNS = Text("The curve both rises and falls, but the form is not settled{chances}.")
_NO_WAY = Text("It matters, but it may not go one way throughout{chances}.")
_NO_EFFECT = Text("No effect. {span}, a change in {subject} of more than {bound} either way is ruled out.")
_UNSETTLED = Text("The data can't tell whether it matters.")
_CROSSING = Text("The curve passes {limit} at {at}.")
_PASSAGES = {True: Text("{at}, rising"), False: Text("{at}, falling")}
_BETWEEN = Text("a point between {start} and {end}")
_MOST_PASSAGES = 6
_ONLY_MISSING = Text("What matters is whether it is missing. Of its values, no effect is shown.")
_ONLY_TOGETHER = Text("It matters only together with other inputs: on average, no effect is shown.")
_ON_SCALE = {
    "log": Text("That is the form of the log."),
    "logit": Text("That is the form of the log-odds."),
}
_LOG_SLOPE = {
    "log": Text("A power law. The curve {moves} as the input to the power of {slope}."),
    "logit": Text("Straight in the input's log. The odds go as the input to the power of {slope}."),
    "identity": Text("Straight in the input's log. The curve {moves} by {slope} for each unit of the natural log."),
}
_UNPLACED = {
    "peak": Text("A peak, somewhere in the gap."),
    "valley": Text("A valley, somewhere in the gap."),
}
_GAP = Text("No rows lie between {start} and {end}, so the curve there is a guess.")
_NO_CROSSING = Text("The curve doesn't pass {limit} within the data.")
_PARTNERS = Text("Its effect depends on {names}; these figures are averages over the rows.")
_MISSING = Text("Rows where it is missing differ by {size} from those at {start}.")
_DIFFERS = {
    True: Text("The effect differs among the groups of {by}."),
    False: Text("No difference among the groups of {by} was found."),
}
_OPEN_RANGES = {  # by whether the data bounds it below, and above
    (True, True): _RANGE,
    (True, False): Text("{value} (at least {lower})"),
    (False, True): Text("{value} (at most {upper})"),
    (False, False): Text("{value} (too uncertain for an interval)"),
}
_RUNS = Text("As it {goes} from {start} to {end}, {subject} {moves} from {first} to {last}{factor}.")
_TIMES = Text(" ({factor} times as much)")
_VARIES = Text("It moves {subject} between {low} (at {lowest}) and {high} (at {highest}).")
_RANGES = Text("It moves {subject} between {low} and {high}.")
_LEVELS = Text("{subject} is highest for ‘{highest}’ ({high}) and lowest for ‘{lowest}’ ({low}).")
_RARE = Text("Few rows have ‘{level}’, so its value is uncertain.")
_RARE_MISSING = Text("Few rows lack it, so that is uncertain.")
_WHERE_MISSING = Text("Where it is missing, {subject} is {value}.")
_FLAT = Text("On average it hardly moves {subject}.")
_JUMP = Text("The pace is uneven: {share:.0%} of the change comes in one jump, between {start} and {end}.")


def state(finding: FindingData, series: int, context: Provenance) -> Text:
    """Sentences that follow the feature's name."""
    said = _estimated(finding, series, context) if finding.has_intervals else readings(finding, series, context.units)
    return join([*said, crossing_in_words(finding, series, context.limit)])


def _estimated(finding: FindingData, series: int, context: Provenance) -> list[Text | None]:
    found = finding.conclusions[series]
    size, subject = finding.size(series), context.units.subject(finding.effect.metadata[series])
    start, end = (value_in_words(finding.draws.axis, value) for value in found.span)
    facts = {"span": SPAN.format(start=start, end=end), "subject": subject}
    if found.status == "none":
        said: list[Text | None] = [_NO_EFFECT.format(**facts, bound=number(max(-size.lower, size.upper)))]
    else:
        factor: Text | str = ""
        if ratio := size_as_ratio(finding, series):
            factor = _FACTOR.format(ratio=ratio_in_words(ratio))
        opening = _opening(finding, series) if found.status == "effect" else _UNSETTLED
        said = [opening, _SIZE.format(**facts, size=with_interval(size, "+"), factor=factor)]
    if found.missing_matters and found.span[1] is not None:
        gap = finding.draws.change(found.span[0], None, series)
        said.append(_MISSING.format(size=with_interval(gap, "+"), start=start))
    if found.partners:
        said.append(_PARTNERS.format(names=name_list(found.partners)))
    if found.differs is not None and context.fitting and (found.differs or found.status == "effect"):
        said.append(_DIFFERS[found.differs].format(by=context.fitting.by))
    axis = finding.draws.axis
    for stretch in finding.gaps if found.status == "effect" else ():
        low, high = (value_in_words(axis, in_units(axis, Estimate(end)).value) for end in stretch)
        said.append(_GAP.format(start=low, end=high))
    return said


def crossing_in_words(finding: FindingData, series: int, limit: float | None) -> Text | None:
    axis = finding.draws.axis
    if limit is None or not axis.is_numeric or finding.conclusions[series].status != "effect":
        return None
    listed = passages(finding, series, limit)
    return (_CROSSING if listed else _NO_CROSSING).format(limit=number(limit, limit / 1e4), at=listed)


def passages(finding: FindingData, series: int, limit: float) -> Text | None:
    """Each place where the curve passes the limit, with its direction."""
    axis, crossings = finding.draws.axis, finding.draws.crossings(limit, series)
    ends = {"start": value_in_words(axis, axis.points[0]), "end": value_in_words(axis, axis.points[-1])}
    places = [
        _PASSAGES[at.rising].format(at=_BETWEEN.format(**ends) if len(axis.points) == 2 else place_in_words(axis, at))
        for at in crossings[:_MOST_PASSAGES]
    ]
    return join([*places, "…" if len(crossings) > _MOST_PASSAGES else None], "; ") if places else None


def span_in_words(finding: FindingData, series: int) -> Text:
    start, end = (value_in_words(finding.draws.axis, value) for value in finding.conclusions[series].span)
    return FROM_TO.format(start=start, end=end)


def with_interval(estimate: Estimate, plus: str = "") -> Text:
    """Such as "1.5 (0.25 to 2.75)". `plus` goes before a number above zero."""
    width = None if estimate.lower is None else estimate.upper - estimate.lower
    parts = [estimate.value, estimate.lower, estimate.upper]
    if width and 1e-4 < width < 1e12:  # digits finer than a thousandth of the interval say nothing
        parts = [round(float(one), max(2 - math.floor(math.log10(width)), 0)) for one in parts]
    value, lower, upper = (None if one is None else plus * (one > 0) + number(one, width) for one in parts)
    return join([value]) if width is None else _RANGE.format(value=value, lower=lower, upper=upper)


def size_as_ratio(finding: FindingData, series: int) -> Estimate | None:
    if finding.draws.link != "log":
        return None
    return finding.as_chosen(finding.draws.ratio(*finding.conclusions[series].span, series), series)


def ratio_in_words(ratio: Estimate) -> Text:
    """Where the interval spans powers of ten, rounding to its width would take its lower end to zero."""
    if ratio.lower is None or not 0 < 10 * ratio.lower < ratio.upper:
        return with_interval(ratio)
    return _RANGE.format(value=number(ratio.value), lower=number(ratio.lower), upper=number(ratio.upper))


def is_indirect(finding: FindingData, series: int) -> bool:
    """Whether its effect comes only through partners or being missing, and not on average."""
    found = finding.conclusions[series]
    if found.status != "effect" or found.p_value is None or not (found.partners or found.missing_matters):
        return False
    return found.span[1] is None or holds_zero(finding.size(series))


def place_in_words(axis: Axis, place: Estimate) -> Text:
    """A value of the feature, with its interval if it has one."""
    ends = [None if end is None or end in (-math.inf, math.inf) else end for end in (place.lower, place.upper)]
    width = ends[1] - ends[0] if all(isinstance(end, float) for end in ends) else None  # type: ignore[operator]
    if place.lower is None and place.upper is None:
        return join([value_in_words(axis, place.value)])
    roundings: tuple[Callable[[float], int], ...] = (_nearest, math.floor, math.ceil)
    value, lower, upper = (
        None if one is None else _on_axis(axis, one, width, rounding)
        for one, rounding in zip((place.value, *ends), roundings, strict=True)
    )
    return _OPEN_RANGES[lower is not None, upper is not None].format(value=value, lower=lower, upper=upper)


def value_in_words(axis: Axis, value: Any) -> Text | str:
    if value is None:
        return Text("missing")
    if not axis.is_numeric:
        return f"‘{label(value)}’"
    return _on_axis(axis, value, float(axis.coordinates[-1] - axis.coordinates[0]) / 4, _nearest)


def _on_axis(axis: Axis, value: Any, resolution: float | None, to_year: Callable[[float], int]) -> str:
    """Years are whole. Like them, other whole numbers have no separator."""
    x = axis.coordinates
    if axis.kind not in ("number", "integer") or (axis.kind == "number" and (x % 1).any()):
        return label(value, resolution)
    if _YEARS[0] <= x[0] <= x[-1] <= _YEARS[1]:
        return str(to_year(value))
    text = label(int(value) if value == int(value) else value, resolution)
    return text.replace(",", "") if axis.kind == "integer" else label(value, resolution)


def _nearest(value: float) -> int:
    return math.floor(value + 0.5)


def _opening(finding: FindingData, series: int) -> Text | None:
    """What kind of effect it is. None where the size says it all."""
    found, axis, link = finding.conclusions[series], finding.draws.axis, finding.draws.link
    if is_indirect(finding, series):
        return _ONLY_TOGETHER if found.partners else _ONLY_MISSING
    if not axis.is_numeric or len(axis.points) < 3:
        return None
    moves = _MOVES.get(found.direction or "")
    if found.log_slope is not None and found.form != "linear":
        return _LOG_SLOPE[link].format(moves=moves or Text("changes"), slope=with_interval(found.log_slope))
    if found.form is None:
        likely = [(form, chance) for form, chance in found.chances if chance >= _LIKELY and form != "flat"]
        listed = join((join([FORM_NAMES[form], f"{chance:.0%}"]) for form, chance in likely), ", ")
        chances = Text(" ({forms})").format(forms=listed) if len(likely) > 1 else ""
        text = _NO_WAY if found.direction is None else _TURNS if found.direction == "mixed" else _ONE_WAY
        return text.format(moves=moves, chances=chances)
    return _form(finding, found)


def _form(finding: FindingData, found: Conclusion) -> Text:
    assert found.form is not None
    axis, link, moves = finding.draws.axis, finding.draws.link, _MOVES.get(found.direction or "")
    text, scale = _FORMS[found.form], _ON_SCALE.get(link)
    if found.form == "linear" and scale:
        text, scale = _LOGIT_LINEAR if link == "logit" else _LOG_LINEAR, None
    elif found.at is None and found.form in _UNPLACED:
        text = _UNPLACED[found.form]
    at = found.at and place_in_words(axis, found.at)
    return join([text.format(moves=moves or Text("changes"), at=at), scale])


def readings(finding: FindingData, series: int, units: Units) -> list[Text | None]:
    """Of a model that was given. The first sentence can stand alone."""
    effect, subject = finding.effect, units.subject(finding.effect.metadata[series])
    parts = _trend(finding, series, units) if _is_sloped(finding, series) else []
    # What a handful of rows say is left to the chart and its caution, unless it is all that there is.
    if finding.conclusions[series].missing_matters:
        is_rare = rows_at(finding, -1, series) < FEW_ROWS
        missing = _WHERE_MISSING.format(subject=subject, value=units.numbers(effect.values[:, series])[-1])
        parts += [missing] if not is_rare else [] if parts else [join([missing, _RARE_MISSING])]
    return [capitalised(part) for part in parts or [_FLAT.format(subject=subject)]]


def extremes(finding: FindingData, series: int, units: Units) -> tuple[int, int]:
    """Where the curve is lowest and highest: at its ends if they read the same. Missing counts only by itself."""
    values = finding.effect.values[:, series]
    count = len(finding.effect.axes[0].points) if _is_sloped(finding, series) else len(values)
    shown = units.numbers(values)
    low, high = (
        next(at for at in (0, count - 1, int(most)) if shown[at] == shown[most])
        for most in (values[:count].argmin(), values[:count].argmax())
    )
    return low, high


def rows_at(finding: FindingData, position: int, series: int) -> int:
    return round(float(finding.effect.mass[position, series]) * finding.n_rows)


def _is_sloped(finding: FindingData, series: int) -> bool:
    return (verdict := finding.verdicts[series]) is not None and verdict.form != "flat"


def _trend(finding: FindingData, series: int, units: Units) -> list[Text]:
    axis, values, found = finding.effect.axes[0], finding.effect.values[:, series], finding.conclusions[series]
    verdict, subject = finding.verdicts[series], units.subject(finding.effect.metadata[series])
    shown, (low, high) = units.numbers(values), extremes(finding, series, units)
    has_form = found.form in _FORMS and len(axis.points) > 2
    if verdict is None or verdict.direction not in ("increasing", "decreasing"):
        lowest, highest = position_label(axis, low), position_label(axis, high)
        facts = {"subject": subject, "low": shown[low], "high": shown[high], "lowest": lowest, "highest": highest}
        if axis.is_numeric:  # a turn is placed once, by its form
            turn = join([_RANGES.format(**facts), _form(finding, found)]) if has_form and found.at else None
            return [turn or _VARIES.format(**facts)]
        rare = [position_label(axis, i) for i in (high, low) if rows_at(finding, i, series) < FEW_ROWS]
        return [join([_LEVELS.format(**facts), *(_RARE.format(level=level) for level in rare)])]
    start, end = sorted([low, high])
    rises, span = values[end] > values[start], float(np.ptp(axis.coordinates))
    sentence = _RUNS.format(
        subject=subject,
        start=label(axis.points[start], span),
        end=label(axis.points[end], span),
        first=shown[start],
        last=shown[end],
        goes=Text("goes", "number") if axis.kind in ("number", "integer") else Text("goes"),
        moves=Text("rises", "sentence") if rises else Text("falls", "sentence"),
        factor=_TIMES.format(factor=_factor(values[end] - values[start])) if units.is_logged and rises else "",
    )
    if not has_form:
        return [sentence]
    jump = None if found.form == "step" else _jump(axis, units.own(values[: len(axis.points)]))
    return [sentence, jump or _form(finding, found)]


def _jump(axis: Axis, values: Floats) -> Text | None:
    """Trees' curves are stairs, and a smooth form's words would hide one tall stair."""
    if not axis.is_numeric or len(values) < _FEW_POINTS:
        return None
    moves = np.abs(np.diff(values)) / np.ptp(values)
    paces, at = moves / np.diff(axis.coordinates).clip(1e-300), int(moves.argmax())
    beside = [paces[i] for i in (at - 2, at + 2) if 0 <= i < len(paces)]
    if moves[at] < _TALL_STAIR or paces[at] < 5 * max(beside):
        return None
    return _JUMP.format(share=min(moves[at], 1), start=position_label(axis, at), end=position_label(axis, at + 1))


def _factor(change_in_log: float) -> str:
    factor = float(np.exp(change_in_log))
    return number(round(factor, 2 if factor < 2 else 1))
