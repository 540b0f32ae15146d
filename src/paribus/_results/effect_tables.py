"""Curves and surfaces as tables, with their headings and notes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from paribus._data.axis import Axis, object_points
from paribus._data.column import objects
from paribus._errors import listing
from paribus._results.effect_data import EffectData, feature_title
from paribus._results.series import SeriesMetadata, shared_method
from paribus._results.tables import largest_first, table_of, table_of_rows
from paribus._text import Text
from paribus._types import Array

_LEAST_TOLD = 0.005  # a share that would print as 0%


def heading(effects: Sequence[EffectData]) -> str:
    first = effects[0]
    quantities = dict.fromkeys(effect.quantity for effect in effects)
    quantity = first.quantity if len(quantities) == 1 else f"{first.quantity.rpartition(', ')[0]}, each from its base"
    return (
        f"{first.statistic.capitalize()} of {quantity} "
        f"({rows_averaged(first.metadata):,} rows, {shared_method(first.metadata)} engine)"
    )


def rows_in_words(n_rows: int, table_rows: int) -> str:
    return f"{n_rows:,} rows" if n_rows == table_rows else f"a sample of {n_rows:,} of {table_rows:,} rows"


def rows_averaged(metadata: Sequence[SeriesMetadata]) -> int:
    return sum({meta.series.group: meta.n_rows for meta in metadata}.values())


def summary_table(effects: Sequence[EffectData]) -> Any:
    rows = []
    for effect in effects:
        for i, (meta, importance) in enumerate(zip(effect.metadata, effect.importance, strict=True)):
            verdict, series = effect.verdict(i), meta.series
            rows.append(
                {
                    "feature": effect.axes[0].name if len(effect.axes) == 1 else effect.title,
                    "model": series.model,
                    "group": series.group,
                    "output": series.output,
                    "importance": importance,
                    "direction": verdict and verdict.direction,
                    "form": verdict and verdict.form,
                    "verdict": verdict and str(verdict),
                    "note": " ".join(notes(effect)) or None,
                }
            )
    return table_of_rows(largest_first(rows, "importance"))


def notes(effect: EffectData) -> list[str]:
    """What a reader should know before trusting the effect."""
    said = [*map(str, effect.remarks), *(left_out_note(axis).en for axis in effect.axes if axis.levels_left_out)]
    if effect.is_second_order:
        said.append(_second_order_note(effect))
    elif (unsupported_share := effect.unsupported_share) is not None:
        said.append(_unsupported_note(effect, unsupported_share))
    return said


def _unsupported_note(effect: EffectData, unsupported_share: float) -> str:
    affected = (
        meta.series.group
        for meta, own in zip(effect.metadata, effect.unsupported_shares, strict=True)
        if own is not None
    )
    groups = [group for group in dict.fromkeys(affected) if group is not None]
    noun, bound = ("groups", "up to ") if len(groups) > 1 else ("group", "")
    where = f" of the {noun} {listing(groups)}" if groups else ""
    # Much of the grid may lie outside a group's range, though few of its rows are moved there.
    if effect.partners and (not groups or unsupported_share >= _LEAST_TOLD):
        names = ", ".join(map(feature_title, effect.partners))
        return (
            f"Correlated with {names}: {bound}{unsupported_share:.0%} of the averaged rows are unlike any "
            f"in the data{where}. Compare with ALE (paribus.ale)."
        )
    return f"Much of the grid lies where the data{where} has no such rows."


def _second_order_note(effect: EffectData) -> str:
    assert effect.unsupported is not None
    cells = effect.unsupported[
        tuple(slice(int(axis.is_numeric and len(axis.points) > 1), None) for axis in effect.axes)
    ]
    note = "Second-order effect: only what the pair adds to its two features' own effects."
    if cells.any():
        note += f" {cells.sum():,.0f} of its {cells.size:,} cells have no rows, and borrow from their neighbours."
    return note


def left_out_note(axis: Axis) -> Text:
    note = Text("{count:,} rarer levels of {name} are left out.")
    return note.format(count=axis.levels_left_out, name=feature_title(axis.name))


def long_table(effect: EffectData) -> Any:
    """One row for each series and position."""
    numbers = {"effect": effect.values, "stderr": effect.stderr}
    if (band := effect.band) is not None:
        numbers |= {"lower": band[0], "upper": band[1]}
    if effect.is_second_order and effect.unsupported is not None:
        own = effect.unsupported_by_series
        numbers["unsupported"] = np.broadcast_to(
            effect.unsupported[..., None] if own is None else own, effect.values.shape
        )
    numbers["weight"] = _weights(effect)
    labels = position_labels(effect.axes, effect.metadata)
    blank = np.full(effect.values.size, None)
    names = ("feature", "value", "feature_2", "value_2", "model", "group", "output")
    return table_of({name: labels.get(name, blank) for name in names} | by_series(numbers))


def _weights(effect: EffectData) -> Array:
    """The rows or exposure nearest each position; NaN in a result that was saved without its total."""
    weights = effect.mass * np.array([meta.weight for meta in effect.metadata], float)
    whole = weights.round()
    is_whole = np.isclose(weights, whole, rtol=1e-12, atol=0)  # 30 rows, not 29.999999999999996
    return np.asarray(np.where(is_whole, whole, weights))


def position_labels(axes: Sequence[Axis], metadata: Sequence[SeriesMetadata]) -> dict[str, Array]:
    """The label columns of a long table that runs through the positions of one series after another."""
    series, *positions = np.indices((len(metadata), *(axis.size for axis in axes))).reshape(len(axes) + 1, -1)
    columns: dict[str, Array] = {}
    for suffix, axis, at in zip(("", "_2"), axes, positions, strict=False):
        points = objects([*object_points(axis)[: len(axis.points)], None])
        columns |= {f"feature{suffix}": objects([axis.name]).repeat(len(at)), f"value{suffix}": points[at]}
    for name in ("model", "group", "output"):
        columns[name] = objects([getattr(meta.series, name) for meta in metadata])[series]
    return columns


def by_series(arrays: dict[str, Array]) -> dict[str, Array]:
    return {name: np.moveaxis(array, -1, 0).ravel() for name, array in arrays.items()}
