"""The data's distribution, as bars along the foot of a panel."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from paribus._data.axis import Axis
from paribus._plots.feature_axis import FeatureAxis
from paribus._plots.style import PALE
from paribus._types import Floats

_MOST_BARS = 50
_FEW_POINTS = 12
_SAMPLE = ((-1.0, 0.45), (-0.28, 0.8), (0.45, 0.3))  # each bar's left edge and height
_LEAST_HEIGHT = 0.08  # so that a rare value is not taken for an absent one


def draw_strip(ax: Axes, feature_axis: FeatureAxis, axis: Axis, mass: Floats, tallest: float) -> Artist:
    """`tallest` is a share of the panel's height, so the bars don't depend on the y-axis."""
    places, n_points = feature_axis.flat(feature_axis.places(axis)), len(axis.points)
    points, which = np.unique(places[:n_points], return_inverse=True)
    left, right, heights = _bars(points, np.bincount(which, mass[:n_points]).astype(float), feature_axis)
    if axis.has_missing:
        half = np.clip((right[0] - left[0]) / 2, 0.1 * feature_axis.slot, 0.35 * feature_axis.slot)
        left, right = np.append(left, places[-1] - half), np.append(right, places[-1] + half)
        heights = np.append(heights, mass[-1])
    tops = tallest * np.maximum(heights / heights.max(), _LEAST_HEIGHT)
    corners = zip(feature_axis.unflat(left), feature_axis.unflat(right), tops, heights, strict=True)
    boxes = [[(x0, 0), (x0, top), (x1, top), (x1, 0)] for x0, x1, top, share in corners if share > 0]
    bars = PolyCollection(boxes, facecolors=PALE, linewidths=0, zorder=1, gid="distribution")
    bars.set_transform(ax.get_xaxis_transform())
    return ax.add_collection(bars, autolim=False)


def strip_sample() -> Artist:
    """For the key: little bars, which in grey can't be taken for a band."""
    boxes = (
        Path.unit_rectangle().transformed(Affine2D().scale(0.55, up).translate(left, -0.4)) for left, up in _SAMPLE
    )
    return Line2D([], [], linestyle="none", marker=Path.make_compound_path(*boxes), ms=17, mew=0, color=PALE)


def _bars(points: Floats, mass: Floats, feature_axis: FeatureAxis) -> tuple[Floats, Floats, Floats]:
    """Bars of one width, so that their heights compare."""
    steps = np.diff(points)
    if feature_axis.has_levels or len(points) == 1:
        return points - 0.3 * feature_axis.slot, points + 0.3 * feature_axis.slot, mass
    if len(points) <= _FEW_POINTS or (len(points) <= 2 * _MOST_BARS and np.ptp(steps) < 0.1 * steps[0]):
        half = np.clip(0.43 * steps.min(), np.ptp(points) / 250, np.ptp(points) / 40)
        return points - half, points + half, mass
    # An uneven grid: each point's rows are spread over its cell, up to a bar's width each way.
    centres = np.linspace(points[0], points[-1], min(len(points), _MOST_BARS * 2 // 3))
    step = centres[1] - centres[0]
    before, after = np.append(steps[0], steps), np.append(steps, steps[-1])
    reach = np.where(mass > 5 * np.median(mass), 1e-3, 2) * step  # a heavy point is one common value, such as zero
    starts, ends = points - np.minimum(before, reach) / 2, points + np.minimum(after, reach) / 2
    totals = np.cumsum(mass)
    edges = np.concatenate([[-np.inf], centres[:-1] + step / 2, [np.inf]])
    below = np.interp(edges, np.column_stack([starts, ends]).ravel(), np.column_stack([totals - mass, totals]).ravel())
    return (
        centres - 0.43 * step,
        centres + 0.43 * step,
        np.where(np.diff(below) > 1e-12 * totals[-1], np.diff(below), 0),
    )
