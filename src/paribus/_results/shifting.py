"""Re-expresses an effect: as a difference from a base, as a ratio to it, or as a geometric mean."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any, Literal

import numpy as np

from paribus._data.axis import Axis
from paribus._data.column import as_numbers
from paribus._data.grids import given_points
from paribus._errors import InputError, listing, suggestion
from paribus._results.effect_data import EffectData, HiddenTails, Shift
from paribus._results.words import base_in_words
from paribus._text import label
from paribus._types import Floats, Name

GEOMETRIC_MEAN = "geometric mean of {}"


def check_base(at: Any, names: Collection[Name]) -> Mapping[Name, Any]:
    """Check a base, and return its values by feature. The base "mean" gives an empty mapping."""
    if isinstance(at, str) and at == "mean":
        return {}
    if not isinstance(at, Mapping):
        raise InputError(f"The base must be 'mean' or {{feature: value}}; got {at!r}.")
    for name in at:
        if name not in names:
            raise InputError(f"This result has no feature {name!r}. {suggestion(name, names)}")
    return at


def shifted(data: EffectData, kind: Literal["difference", "ratio"], at: Mapping[Name, Any]) -> EffectData:
    """Subtract the base or divide by it. Each ICE or refit curve uses its own base, so that all meet there."""
    blend, places = _blend(data, at)
    description = base_in_words(places).en or None
    cells = tuple(range(-1 - len(data.axes), -1))

    def base_of(array: Floats) -> Floats:
        return np.asarray((array * blend).sum(axis=cells, keepdims=True))

    def refer(array: Floats | None) -> Floats | None:
        if array is None:
            return None
        own = base_of(array)
        return array - own if kind == "difference" else array / np.where(own > 0, own, np.nan)

    def refer_errors(errors: Floats) -> Floats:
        own = base_of(errors)
        return errors - own if kind == "difference" else (errors - data.values / base * own) / base

    base, values = base_of(data.values), refer(data.values)
    assert values is not None
    if kind == "ratio":
        _check_ratio(data, base, description)
    if (interval := data.interval) is not None:
        margins = refer_errors(interval.margins)
        interval = interval.of_ratios(margins, data.values) if kind == "ratio" else interval.moved(margins)
    units = base.ravel() if kind == "ratio" else np.ones(len(data.metadata))
    metadata = tuple(
        replace(meta, spread=float(meta.spread / unit), rounding=float(meta.rounding / unit))
        for meta, unit in zip(data.metadata, units, strict=True)
    )
    return replace(
        data,
        values=values,
        noise=None if data.noise is None else refer_errors(data.noise),
        interval=interval,
        individual=refer(data.individual),
        refits=refer(data.refits),
        metadata=metadata,
        shift=Shift(kind, description, places),
        tails=None,
    )


def as_geometric_mean(effect: EffectData, target: str) -> EffectData:
    """Exponentiate an effect of a log target. Errors and spreads follow by the delta method."""
    values, name = np.exp(effect.values), GEOMETRIC_MEAN.format(target)
    level = float(values.mean())
    named = (
        replace(one, series=replace(one.series, output=name), quantity=name, general=name) for one in effect.metadata
    )
    metadata = tuple(replace(one, spread=one.spread * level, rounding=one.rounding * level) for one in named)
    noise = None if effect.noise is None else effect.noise * values
    with np.errstate(over="ignore"):
        tails = effect.tails and HiddenTails.of(effect.tails.points, np.exp(effect.tails.values))
    return replace(effect, values=values, noise=noise, metadata=metadata, tails=tails)


def _check_ratio(data: EffectData, base: Floats, description: str | None) -> None:
    if data.scale == "link" and any(meta.general != "prediction" for meta in data.metadata):
        raise InputError("Ratios need scale='response'. On the link scale, use `center` for differences.")
    if data.shift is not None and data.shift.kind == "difference":
        raise InputError("Ratios need the predictions themselves, but these are already differences from a base.")
    if data.is_second_order:
        raise InputError("Ratios need the predictions themselves, but a pair's ALE is only what the pair adds.")
    if (base <= 0).any():
        raise InputError(
            f"Ratios need a positive base, but {data.title} has {base.min():g} at {description or 'its mean'}. "
            "Choose another base, or use `center` for differences."
        )


def _blend(data: EffectData, at: Mapping[Name, Any]) -> tuple[Floats, tuple[tuple[Name, str | None, bool], ...]]:
    """The weights over the grid that interpolate the base value, and a description of where the base is."""
    if not any(axis.name in at for axis in data.axes):
        return data.shares, ()
    factors, places = [], []
    for i, axis in enumerate(data.axes):
        others = tuple(j for j in range(len(data.axes)) if j != i)
        if axis.name not in at:
            factors.append(data.shares.sum(axis=others, keepdims=True))
            continue
        weights = _weights_at(axis, at[axis.name])
        factors.append(np.expand_dims(weights, (*others, len(data.axes))))
        value = None if at[axis.name] is None else label(at[axis.name])
        places.append((axis.name, value, bool(np.count_nonzero(weights) > 1)))
    return reduce(np.multiply, factors), tuple(places)


def _weights_at(axis: Axis, value: Any) -> Floats:
    weights = np.zeros(axis.size)
    options = [*axis.points.tolist(), None] if axis.has_missing else axis.points.tolist()
    if value is None or not axis.is_numeric:
        if value not in options:
            raise InputError(f"The base of {axis.name!r} must be one of {listing(options)}; got {value!r}.")
        weights[options.index(value)] = 1
        return weights
    place = as_numbers(given_points(axis, [value]))[0]
    points, first = np.unique(axis.coordinates, return_index=True)
    nearest = np.abs(points - place).argmin()
    if abs(points[nearest] - place) <= 1e-6 * np.ptp(points):
        weights[first[nearest]] = 1
    elif points[0] < place < points[-1]:
        above = np.searchsorted(points, place)
        share = (place - points[above - 1]) / (points[above] - points[above - 1])
        weights[first[[above - 1, above]]] = 1 - share, share
    else:
        low, high = (label(axis.points[first[end]]) for end in (0, -1))
        raise InputError(
            f"The base of {axis.name!r} must lie on its grid, from {low} to {high}; got {value!r}. "
            "Compute the curve with a `grid` that includes it."
        )
    return weights
