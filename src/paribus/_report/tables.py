"""Each chart's numbers as a table, with one row for each position along its x-axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from paribus._data.axis import Axis
from paribus._results.effect_data import EffectData, feature_title
from paribus._results.observed import BinsData
from paribus._results.units import Units
from paribus._results.words import join, position_label
from paribus._text import Text, number
from paribus._types import Floats

Cell = Text | str


@dataclass(frozen=True)
class Numbers:
    heads: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    across: str | None = None  # for a surface: the feature whose values head the columns
    quantity: Text | None = None  # and what the cells hold


def curve_numbers(
    effect: EffectData, ale: EffectData | None, others: Mapping[Text, EffectData], units: Units
) -> Numbers:
    axis = effect.axes[0]
    columns = [(units.series_name(track), units.numbers(effect.values[:, i])) for i, track in enumerate(effect.tracks)]
    beside = {**({} if ale is None else {Text("ALE", "ALE"): ale}), **others}
    for name, other in beside.items():
        for i, track in enumerate(other.tracks):
            head = join([name, units.series_name(track) if len(other.tracks) > 1 else None], ": ")
            columns.append((head, units.numbers(values_on(axis, other, i))))
    columns.append((Text("share of the data", "데이터 비율"), _percentages(effect.mass[:, 0], 1)))
    if effect.unsupported is not None and effect.unsupported.any():
        columns.append((Text("rows unlike the data", "데이터에 없는 조합"), _percentages(effect.unsupported, 0)))
    return _table(axis, columns)


def bin_numbers(bins: BinsData, units: Units, is_weighted: bool) -> Numbers:
    tracks, columns = bins.effect.tracks, []
    for i, track in enumerate(tracks):
        if track.series.model == tracks[0].series.model:
            columns.append(
                (join([Text("observed", "관측값"), track.series.output], ": "), units.numbers(bins.observed[:, i]))
            )
        series = str(track.series) or None
        columns.append((join([Text("predicted", "예측값"), series], ": "), units.numbers(bins.predicted[:, i])))
    weight = Text("weight", "가중치 합") if is_weighted else Text("rows", "행 수")
    return _table(bins.effect.axes[0], [*columns, (weight, [number(one) for one in bins.weight[:, 0].tolist()])])


def surface_numbers(surface: EffectData, down: int, units: Units) -> Numbers:
    """The axis `down` runs down the rows."""
    first, second = surface.axes[down], surface.axes[1 - down]
    values = np.moveaxis(surface.values[..., 0], down, 0)
    cells = np.reshape(units.numbers(values.ravel()), values.shape)
    table = _table(first, [(position_label(second, j), cells[:, j].tolist()) for j in range(second.size)])
    return Numbers(table.heads, table.rows, feature_title(second.name), units.series_name(surface.tracks[0]))


def values_on(axis: Axis, other: EffectData, series: int) -> Floats:
    """Another curve at this axis' positions, and NaN where it has no value."""
    own, values = other.axes[0], other.values[:, series]
    if axis.is_numeric and len(own.points):
        found = np.interp(axis.coordinates, own.coordinates, values[: len(own.points)], left=np.nan, right=np.nan)
    else:
        by_level = dict(zip(own.points, values, strict=False))
        found = np.array([by_level.get(level, np.nan) for level in axis.points])
    return np.append(found, [values[-1] if own.has_missing else np.nan] * axis.has_missing)


def _percentages(shares: Floats, decimals: int) -> list[str]:
    return [f"{share:.{decimals}%}" for share in shares.tolist()]


def _table(axis: Axis, columns: Sequence[tuple[Cell, Sequence[str]]]) -> Numbers:
    rows = [[position_label(axis, i), *(cells[i] for _, cells in columns)] for i in range(axis.size)]
    return Numbers([feature_title(axis.name), *(head for head, _ in columns)], rows)
