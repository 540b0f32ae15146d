"""Groups that were fitted apart: their sizes over one span, and whether a feature's effect differs among them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

from paribus._data.axis import Axis
from paribus._results.curve_draws import CurveDraws, in_units, p_value
from paribus._results.effect_data import EffectData
from paribus._results.estimate import Estimate, holds_zero
from paribus._results.finding_sentences import value_in_words, with_interval
from paribus._results.findings_data import Conclusion, FindingData, FindingsData, ranked
from paribus._text import Text, join
from paribus._types import Floats

_BY_CHANCE = 0.01
_SHARES = (0.1, 0.25, 0.5, 0.75, 0.9)
_NEGLIGIBLE = 0.02  # of the spread of the predictions

_ELSEWHERE = Text(
    "Its effect shows over its own range, and not in the span that the groups share: {size} from {start} to {end}."
)


def on_one_span(data: FindingsData) -> FindingsData:
    """With the groups' sizes of each feature taken over one span, in which they all have rows."""
    spans = {
        (one.name, meta.series.output): _best_span(one, series, [own for _, own in data.within_groups(one.name)])
        for one in (data.findings if data.groups else ())
        for series, meta in enumerate(one.effect.metadata)
    }

    def resized(one: FindingData) -> FindingData:
        own = [spans.get((one.name, meta.series.output)) for meta in one.effect.metadata]
        return replace(one, conclusions=tuple(_over(one, series, span) for series, span in enumerate(own)))

    groups = [
        (level, replace(own, findings=ranked([resized(one) for one in own.findings]))) for level, own in data.groups
    ]
    return replace(data, groups=tuple(groups))


def _best_span(whole: FindingData, series: int, groups: Sequence[FindingData]) -> tuple[Any, Any] | None:
    """That of the whole, unless a group's own would show more of the groups' effects."""
    own = [
        (one, i)
        for one in groups
        for i, meta in enumerate(one.effect.metadata)
        if meta.series.output == whole.effect.metadata[series].series.output and one.conclusions[i].status == "effect"
    ]
    wanted = [whole.conclusions[series].span, *(one.conclusions[i].span for one, i in own)]
    spans = [span for one in wanted if (span := _shared_span(whole, one, groups))]
    return max(
        spans,
        key=lambda span: sum(not holds_zero(one.draws.change(span[0], span[1], i)) for one, i in own),
        default=None,
    )


def _shared_span(whole: FindingData, span: tuple[Any, Any], groups: Sequence[FindingData]) -> tuple[Any, Any] | None:
    """None if the groups have no two values in common."""
    axes = [one.draws.axis for one in groups]
    if not axes or span[1] is None or any(axis.is_numeric != whole.draws.axis.is_numeric for axis in axes):
        return None
    if not axes[0].is_numeric:
        shared = [
            level for level in whole.draws.axis.points.tolist() if all(level in one.points.tolist() for one in axes)
        ]
        return span if set(span) <= set(shared) else (shared[0], shared[-1]) if len(shared) > 1 else None
    low, high = max(axis.coordinates[0] for axis in axes), min(axis.coordinates[-1] for axis in axes)
    wanted = np.array([whole.draws.coordinate(end) for end in span])
    if (wanted == (ends := wanted.clip(low, high))).all():
        return span if low < high else None
    start, end = (in_units(axes[0], Estimate(float(at))).value for at in (ends if np.ptp(ends) else (low, high)))
    return (start, end) if low < high else None


def _over(finding: FindingData, series: int, span: tuple[Any, Any] | None) -> Conclusion:
    found, draws = finding.conclusions[series], finding.draws
    if span is None or span == found.span:
        return found
    size = draws.change(*span, series)
    moved = replace(found, span=span, size=size, p_value=p_value(draws.changes(*span, series)[1:]))
    if not holds_zero(size):
        return replace(moved, status="effect") if found.status == "unsettled" else moved
    if found.status != "effect" or found.partners or found.missing_matters:
        return moved
    start, end = (value_in_words(draws.axis, value) for value in found.span)
    reason = join(
        [found.reason, _ELSEWHERE.format(size=with_interval(finding.size(series), "+"), start=start, end=end)]
    )
    return replace(moved, reason=reason)


def effects_differ(pooled: EffectData, groups: Sequence[CurveDraws], spread: float) -> bool | None:
    """Each group's draws are of one series. None if the groups have no two values in common."""
    if len(groups) < 2 or (axis := _common_axis(pooled, groups)) is None:
        return None
    curves = [one.on(axis, 0)[1:] for one in groups]
    last = len(axis.points) - 1
    # One test of the whole curve, and a sharper one of its rise alone.
    contrasts = [
        np.diff(np.eye(last + 1), axis=0),
        (np.eye(last + 1)[last - last // 4] - np.eye(last + 1)[last // 4])[None],
    ]
    chances = [_chance([one @ contrast.T for one in curves], spread) for contrast in contrasts[: 1 + axis.is_numeric]]
    return min(chances) < _BY_CHANCE


def _common_axis(pooled: EffectData, groups: Sequence[CurveDraws]) -> Axis | None:
    axis = pooled.axes[0]
    if axis.is_numeric:
        low, high = max(one.axis.coordinates[0] for one in groups), min(one.axis.coordinates[-1] for one in groups)
        shared = np.flatnonzero((axis.coordinates >= low) & (axis.coordinates <= high))
        below = np.cumsum(pooled.shares[shared, 0])
        if len(shared) > len(_SHARES):
            shared = shared[np.unique(np.searchsorted(below, np.array(_SHARES) * below[-1]))]
    else:
        levels = set.intersection(*(set(one.axis.points.tolist()) for one in groups))
        shared = np.flatnonzero([level in levels for level in axis.points.tolist()])
    return Axis(axis.name, axis.kind, axis.points[shared]) if len(shared) > 1 else None


def _chance(draws: Sequence[Floats], spread: float) -> float:
    """Of contrasts so unlike each other, were they all the same: Cochran's Q."""
    means = [one.mean(axis=0) for one in draws]
    floor = (_NEGLIGIBLE * spread) ** 2 * np.eye(len(means[0]))
    precisions = [np.linalg.inv(np.atleast_2d(np.cov(one.T)) + floor) for one in draws]
    common = np.linalg.solve(sum(precisions), sum(own @ mean for own, mean in zip(precisions, means, strict=True)))
    q = sum((mean - common) @ own @ (mean - common) for own, mean in zip(precisions, means, strict=True))
    return float(stats.chi2.sf(q, len(common) * (len(draws) - 1)))
