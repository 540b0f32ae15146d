"""Whether a feature's effect differs among groups that were fitted apart."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from paribus._data.axis import Axis
from paribus._results.curve_draws import CurveDraws
from paribus._results.effect_data import EffectData
from paribus._types import Floats

_BY_CHANCE = 0.01
_SHARES = (0.1, 0.25, 0.5, 0.75, 0.9)
_NEGLIGIBLE = 0.02  # of the spread of the predictions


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
