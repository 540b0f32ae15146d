"""Where a size is taken, and its interval."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from paribus._data.axis import object_points
from paribus._findings import rules
from paribus._results.curve_draws import CurveDraws, inverse_link, p_value
from paribus._results.effect_data import FADED_ABOVE, EffectData
from paribus._results.estimate import Estimate, holds_zero
from paribus._types import Floats, Ints

_MOST_COMPARED = 26  # places, each with every other


class Size(NamedTuple):
    span: tuple[Any, Any]
    estimate: Estimate
    p_value: float | None  # None for a model that was given

    @property
    def is_clear(self) -> bool:
        return self.p_value is not None and not holds_zero(self.estimate)


def size_of(
    effect: EffectData,
    draws: CurveDraws,
    series: int,
    quartiles: tuple[Any, Any] | None = None,
    is_cyclic: bool = False,
    has_partners: bool = False,
) -> Size:
    """The change of the curve between the quartiles, or between the ends of a scale.

    If that misses most of the curve's rise and fall, it is the change between its lowest and highest places.
    """
    axis = effect.axes[0]
    points = object_points(axis)[: len(axis.points)]
    if len(points) < 2:
        return _plain(draws, series, (points[0], None if axis.has_missing else points[0]))
    first, last = quartile_positions(effect.shares[: len(points), series]) if axis.is_numeric else (0, -1)
    plain = _plain(draws, series, quartiles or (points[first], points[last]))
    if len(points) == 2:
        return plain
    on_link = draws.on(axis, series)[:, : len(points)]
    curves = inverse_link(draws.link, on_link)
    # No size ends where no row is; nor, with a partner, where its surface is mostly a guess.
    is_held = effect.mass[: len(points), series] > 0
    if has_partners and axis.is_numeric and effect.unsupported is not None:
        is_held &= effect.unsupported[: len(points)] <= FADED_ABOVE
    if len(held := np.flatnonzero(is_held)) < 2:
        return plain
    # Tukey's interval is symmetric, so it is taken on the scale on which the draws are more so. Mostly that is the log.
    scales = [curves, on_link] if draws.link == "log" else [curves]
    judged = min(scales, key=lambda one: _lopsidedness(one[:, held]))
    ends, (gap, chance) = _extremes(judged[:, held], draws.level, has_order=axis.is_numeric)
    low, high = held[list(ends)].tolist()
    widest = _rescaled(gap, judged[:, high] - judged[:, low], curves[:, high] - curves[:, low]), chance
    if axis.kind == "levels" or is_cyclic:
        return Size((points[low], points[high]), *widest)
    start, end = sorted([low, high])
    if low < high:
        chosen = Size((points[low], points[high]), *widest)
    else:
        size = widest[0]
        turned = Estimate(-size.value, *(None if one is None else -one for one in (size.upper, size.lower)))
        chosen = Size((points[start], points[end]), turned, widest[1])
    if len(curves) > 1 and not (chosen.is_clear and plain.is_clear):
        return chosen if chosen.is_clear else plain
    # Even a line has only a part of its rise between the quartiles, and of a skewed input a small one.
    share, additive = rules.MISSED_TURN, replace(draws.additive, link="identity", deviations=None, odds=None)
    if not _turns(curves[0], start, end):
        of_a_line = abs(np.diff([draws.coordinate(one) for one in plain.span])[0]) if axis.is_numeric else np.inf
        share = min(rules.MISSED_RISE, 0.6 * of_a_line / (axis.coordinates[end] - axis.coordinates[start] or 1))
    inner, whole = (abs(additive.change(*one.span, series).value) for one in (plain, chosen))
    return chosen if inner < share * whole else plain


def quartile_positions(mass: Floats) -> tuple[int, int]:
    """The quartiles' positions. If they coincide: that value, and the median of the rows on its fuller side."""
    below = np.cumsum(mass) / mass.sum()
    start, end = np.searchsorted(below, [0.25, 0.75]).tolist()
    if start < end:
        return start, end
    under, over = below[start] - mass[start] / mass.sum(), 1 - below[start]
    if over >= under and start < len(mass) - 1:
        return start, int(np.clip(np.searchsorted(below, 1 - over / 2), start + 1, len(mass) - 1))
    return min(int(np.searchsorted(below, under / 2)), start - 1), start


def _plain(draws: CurveDraws, series: int, span: tuple[Any, Any]) -> Size:
    chance = None if draws.deviations is None else p_value(draws.changes(*span, series)[1:])
    return Size(span, draws.change(*span, series), chance)


def _turns(curve: Floats, start: int, end: int) -> bool:
    """Whether the curve comes back by a good part of its height, before one extreme or after the other."""
    height = abs(curve[end] - curve[start])
    return bool(max(np.ptp(curve[: start + 1]), np.ptp(curve[end:])) > height / 3)


def _extremes(curves: Floats, level: float, has_order: bool) -> tuple[tuple[int, int], tuple[Estimate, float | None]]:
    """The lowest and the highest place, and the gap between them with its p-value.

    The interval holds for every pair that might have been chosen at once (Tukey's method, from the draws). Where the
    very extremes rest on few rows, the pair whose gap is surely largest stands in for them.
    """
    centre = curves[0]
    if len(curves) == 1:
        return (int(centre.argmin()), int(centre.argmax())), (Estimate(float(np.ptp(centre))), None)
    places = _compared(curves, has_order)
    lows, highs = (places[one] for one in np.nonzero(centre[places, None] <= centre[places]))
    gaps = centre[highs] - centre[lows]
    # Neighbours on a curve differ too little to be chosen.
    kept = (lows != highs) & (gaps >= (gaps.max() / 2 if has_order else 0))
    lows, highs, gaps = lows[kept], highs[kept], gaps[kept]
    errors = curves[1:, highs] - curves[1:, lows]
    errors -= errors.mean(axis=0)
    deviations = errors.std(axis=0) + 1e-300
    largest = np.abs(errors / deviations).max(axis=1)
    reach = float(np.quantile(largest, level, method="inverted_cdf"))
    least, best = gaps - reach * deviations, int(gaps.argmax())
    if least.max() > 0 and least[best] < least.max() / 2:
        best = int(least.argmax())
    gap, deviation = float(gaps[best]), float(deviations[best])
    bonferroni = min(len(gaps) * 2 * float(special.ndtr(-gap / deviation)), 1 / len(largest))
    # No draw passes a bound such as a probability's, so the interval needn't.
    most = max(float(np.ptp(curves, axis=1).max()), gap)
    estimate = Estimate(gap, gap - reach * deviation, min(gap + reach * deviation, most))
    return (int(lows[best]), int(highs[best])), (estimate, float((largest >= gap / deviation).mean()) or bonferroni)


def _lopsidedness(curves: Floats) -> float:
    """The skewness, whichever way, of the gap between the lowest and highest places."""
    gaps = curves[:, curves[0].argmax()] - curves[:, curves[0].argmin()]
    return float(abs(np.mean(((gaps - gaps.mean()) / (gaps.std() or 1)) ** 3)))


def _rescaled(gap: Estimate, judged: Floats, wanted: Floats) -> Estimate:
    """A gap in the target's units, from its draws on both scales. Quantiles go to quantiles, and zero to zero."""
    own, other = np.sort(judged), np.sort(wanted)
    is_used = own * other > 0
    if gap.lower is None or not is_used.any():
        return replace(gap, value=float(wanted[0]))
    ends = np.array([gap.lower, gap.upper])
    lower, upper = (ends * np.interp(ends, own[is_used], other[is_used] / own[is_used])).tolist()
    return Estimate(float(wanted[0]), min(lower, float(wanted[0])), max(upper, float(wanted[0])))


def _compared(curves: Floats, has_order: bool) -> Ints:
    """Places along a curve with its extremes; or the levels that stand out most."""
    centre, count = curves[0], curves.shape[1]
    if has_order:
        places = np.linspace(0, count - 1, min(count, _MOST_COMPARED)).round().astype(np.int64)
    else:
        offsets = curves - curves.mean(axis=1, keepdims=True)
        places = np.argsort(-np.abs(offsets[0]) / (offsets.std(axis=0) + 1e-300))[: 2 * _MOST_COMPARED]
    return np.union1d(places, [centre.argmin(), centre.argmax()])
