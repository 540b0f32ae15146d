"""The numbers behind one curve or surface."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Literal

import numpy as np

from paribus._data.axis import Axis
from paribus._results.coefficient_interval import CoefficientInterval
from paribus._results.series import SeriesMetadata, shared_quantity
from paribus._results.verdict import Verdict, judge
from paribus._text import Text
from paribus._types import Array, Floats, Ints, Name, Scale

FADED_ABOVE = 0.5  # where more of the rows than this are unsupported, plots fade a curve
MASKED_ABOVE = 0.9  # and mask a surface: two features leave more rows behind than one, and a mask hides more
_DOUBTFUL_ABOVE = 0.25  # the same share, averaged over the data


@dataclass(frozen=True)
class Shift:
    """How an effect was centred on a base, or divided by it."""

    kind: Literal["difference", "ratio"]
    base: str | None  # such as "age = 40"; None for the mean
    at: tuple[tuple[Name, str | None, bool], ...] = ()  # (feature, value or None if missing, is interpolated)
    is_gap: bool = False  # the base is another model or group, so the values' level matters as well as their shape


@dataclass(frozen=True, eq=False)
class HiddenTails:
    """A curve at the rare values that its grid leaves out. They didn't change its verdict, but a later model's may."""

    points: Array
    values: Floats  # (points, series)

    @classmethod
    def of(cls, points: Array, values: Floats) -> "HiddenTails | None":
        """Those of the points at which every series is finite, if there are any."""
        kept = np.isfinite(values).all(axis=-1)
        return cls(points[kept], values[kept]) if kept.any() else None


@dataclass(frozen=True, eq=False)
class EffectData:
    """One curve or surface. Arrays have an axis for each feature, missing included, and a last one for the series."""

    statistic: Literal["partial dependence", "accumulated local effect"]
    axes: tuple[Axis, ...]
    metadata: tuple[SeriesMetadata, ...]
    has_series_axis: bool  # whether users see it
    scale: Scale
    values: Floats
    mass: Floats  # the share of the series' rows nearest each position
    by: Name = None  # the column that made the groups
    noise: Floats | None = None  # (R, ...): the covariance of the computational error is noise.T @ noise
    individual: Floats | None = None  # (rows, ...): NaN in the series of other groups than the row's
    rows: Ints | None = None
    unsupported: Floats | None = None  # without a series axis: the largest of the groups' own
    partners: tuple[Name, ...] = ()  # the correlated features that leave rows unsupported
    refits: Floats | None = None  # (refits, ...)
    level: float | None = None
    agreement: Floats | None = None  # (series,)
    shift: Shift | None = None
    remarks: tuple[Text, ...] = ()
    interval: CoefficientInterval | None = None
    is_posterior: bool = False  # `refits` holds draws from a Bayesian model
    unsupported_by_series: Floats | None = None  # where the groups differ in it
    inputs: tuple[Name, ...] | None = None  # all that the model takes, if known: a later model may take others
    tails: HiddenTails | None = None  # only of a curve without a `shift`

    def __post_init__(self) -> None:
        for field in fields(self):
            if isinstance(array := getattr(self, field.name), np.ndarray):
                # Sums round by the layout in memory, and a loaded result must round as this one does.
                object.__setattr__(self, field.name, array := np.ascontiguousarray(array))
                array.flags.writeable = False

    @property
    def title(self) -> str:
        return " × ".join(feature_title(axis.name) for axis in self.axes)

    @property
    def is_second_order(self) -> bool:
        """Whether the values are only what a pair adds to its features' own effects."""
        return self.statistic == "accumulated local effect" and len(self.axes) > 1

    @property
    def is_gap(self) -> bool:
        """Whether the values are one model's or group's, less another's."""
        return self.shift is not None and self.shift.is_gap

    @property
    def base(self) -> float | None:
        """The value that stands for no effect, if there is one."""
        if self.shift is not None:
            return float(self.shift.kind == "ratio")
        return 0.0 if self.is_second_order else None

    @property
    def quantity(self) -> str:
        quantity = shared_quantity(self.metadata)
        if self.shift is None:
            return quantity
        return f"{quantity}, {'ratio to' if self.shift.kind == 'ratio' else 'difference from'} " + (
            self.shift.base or "the mean"
        )

    @property
    def stderr(self) -> Floats:
        return np.zeros_like(self.values) if self.noise is None else np.sqrt((self.noise**2).sum(axis=0))

    @property
    def band(self) -> Floats | None:
        """The lower and upper edges of the confidence band, or of the refits, on a first axis."""
        if self.interval is not None:
            return self.interval.around(self.values)
        if self.refits is None or self.level is None:
            return None
        return np.asarray(np.quantile(self.refits, [(1 - self.level) / 2, (1 + self.level) / 2], axis=0))

    @property
    def shares(self) -> Floats:
        """`mass`, or equal shares for a series that has no row at any position."""
        mass = self.mass + ~self.mass.any(axis=self._cell_axes)
        return np.asarray(mass / mass.sum(axis=self._cell_axes))

    @property
    def importance(self) -> Floats:
        """The root mean square distance of the values from their mean, weighted by `mass`; for a gap, from zero."""
        offsets = self.values
        if not self.is_gap:
            offsets = offsets - offsets[(0,) * len(self.axes)]  # so that a flat curve gets exactly 0
            offsets -= (offsets * self.shares).sum(axis=self._cell_axes)
        return np.asarray(np.sqrt((offsets**2 * self.shares).sum(axis=self._cell_axes)))

    @property
    def unsupported_shares(self) -> list[float | None]:
        """For each series, the share of unsupported rows over the data's range, if it is large enough to mislead."""
        if self.unsupported is None:
            return [None] * len(self.metadata)
        if (own := self.unsupported_by_series) is None:
            return [_share_if_large(self.unsupported, self.shares.mean(axis=-1))] * len(self.metadata)
        return list(map(_share_if_large, np.moveaxis(own, -1, 0), np.moveaxis(self.shares, -1, 0)))

    @property
    def unsupported_share(self) -> float | None:
        return max((one for one in self.unsupported_shares if one is not None), default=None)

    def unsupported_in(self, series: int) -> Floats | None:
        """The share of unsupported rows at each position, judged within that series' own group."""
        if self.unsupported is None or self.unsupported_by_series is None:
            return self.unsupported
        return self.unsupported_by_series[..., series]

    def with_support(self, by_series: Floats) -> "EffectData":
        differs = (by_series != by_series[..., :1]).any()
        return replace(self, unsupported=by_series.max(axis=-1), unsupported_by_series=by_series if differs else None)

    @property
    def _cell_axes(self) -> tuple[int, ...]:
        return tuple(range(len(self.axes)))

    def verdict(self, series: int) -> Verdict | None:
        axis, meta = self.axes[0], self.metadata[series]
        if len(self.axes) > 1:
            return None
        on_grid = (..., slice(len(axis.points)), series)
        return judge(
            feature_title(axis.name),
            axis.kind,
            axis.points,
            self.values[on_grid],
            spread=meta.spread,
            mass=self.mass[on_grid],
            noise=None if self.noise is None else self.noise[on_grid],
            rounding=meta.rounding,
            agreement=None if self.agreement is None else float(self.agreement[series]),
            missing=float(self.values[-1, series]) if axis.has_missing else None,
            is_gap=self.is_gap,
        )

    def at_points(self, points: Ints) -> "EffectData":
        """A curve without bands, narrowed to some of its grid points and the missing level."""
        (axis,) = self.axes
        kept = np.append(points, np.arange(len(axis.points), axis.size))
        arrays = {
            name: array.take(kept, axis=-2)
            for name in ("values", "mass", "noise", "individual")
            if (array := getattr(self, name)) is not None
        }
        return replace(self, axes=(replace(axis, points=axis.points[points]),), **arrays)

    def only(self, series: Sequence[int]) -> "EffectData":
        """The same, narrowed to some series and to the rows that they hold."""
        arrays = {
            name: array[..., series]
            for name in ("values", "mass", "noise", "individual", "refits", "agreement")
            if (array := getattr(self, name)) is not None
        }
        if self.rows is not None:
            held = ~np.isnan(arrays["individual"]).all(axis=tuple(range(1, self.values.ndim + 1)))
            arrays |= {"individual": arrays["individual"][held], "rows": self.rows[held]}
        metadata = tuple(self.metadata[i] for i in series)
        interval = self.interval and self.interval.only(series)
        narrowed = replace(self, metadata=metadata, has_series_axis=len(metadata) > 1, interval=interval, **arrays)
        if self.tails is not None:
            narrowed = replace(narrowed, tails=replace(self.tails, values=self.tails.values[:, series]))
        own = self.unsupported_by_series
        return narrowed if own is None or self.unsupported is None else narrowed.with_support(own[..., series])


def _share_if_large(unsupported: Floats, shares: Floats) -> float | None:
    share = float((unsupported * shares).sum())
    return share if share > _DOUBTFUL_ABOVE or (unsupported > FADED_ABOVE).mean() > 0.2 else None


def feature_title(name: Name) -> str:
    """An array's column is called x0, x1, ..."""
    return f"x{name}" if isinstance(name, int) and not isinstance(name, bool) else str(name)
