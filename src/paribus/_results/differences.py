"""`difference`: one model's or group's effect, less another's."""

from dataclasses import replace
from typing import Any

import numpy as np

from paribus._errors import InputError, listing
from paribus._results.effect_data import EffectData, Shift
from paribus._results.series import SeriesMetadata, matching, shared_method
from paribus._text import label, verbatim
from paribus._types import Floats


def difference(data: EffectData, a: Any, b: Any) -> EffectData:
    field = _field_of(data, a, b)
    first, second = _paired(data, field, a, b)
    is_same_rows = field == "model"

    def minus(array: Floats | None) -> Floats | None:
        return None if array is None else array[..., first] - array[..., second]

    noise = minus(data.noise)
    if data.noise is not None and not is_same_rows:  # the errors of two samples are independent
        noise = np.concatenate([data.noise[..., first], -data.noise[..., second]])
    name = f"{label(a)} − {label(b)}"
    metadata = tuple(_meta(data.metadata[i], data.metadata[j], field, name) for i, j in zip(first, second, strict=True))
    sizes = np.array([meta.weight or max(meta.n_rows, 1) for meta in data.metadata])
    mass = data.mass * sizes
    if (own := data.unsupported_by_series) is not None:
        data = data.with_support(np.maximum(own[..., first], own[..., second]))
    return replace(
        data,
        metadata=metadata,
        has_series_axis=len(metadata) > 1,
        values=data.values[..., first] - data.values[..., second],
        mass=(mass[..., first] + mass[..., second]) / (sizes[first] + sizes[second]),
        noise=noise,
        individual=minus(data.individual) if is_same_rows else None,
        rows=data.rows if is_same_rows else None,
        refits=minus(data.refits),
        agreement=None,
        # the covariance between two models' coefficients is unknown
        interval=None if is_same_rows or data.interval is None else data.interval.minus(first, second),
        shift=Shift("difference", label(b), is_gap=True),
        tails=None,
        remarks=data.remarks + (() if data.shift is None else (verbatim(f"Each was first taken as {data.quantity}."),)),
    )


def _field_of(data: EffectData, a: Any, b: Any) -> str:
    known = {
        field: [one for one in dict.fromkeys(getattr(t.series, field) for t in data.metadata) if one is not None]
        for field in ("model", "group")
    }
    for field, labels in known.items():
        if not np.ndim(a) and not np.ndim(b) and a in labels and b in labels:
            return field
    offers = [f"the {field}s {listing(labels)}" for field, labels in known.items() if labels]
    advice = (
        f"This result has {' and '.join(offers)}."
        if offers
        else "This result has no series of either kind. Compute it for a dict of models, or with `by`."
    )
    raise InputError(f"`difference` takes two models or two groups; got {a!r} and {b!r}. {advice}")


def _paired(data: EffectData, field: str, a: Any, b: Any) -> tuple[list[int], list[int]]:
    """The positions of the series of `a` and of `b`, paired by output."""
    first, second = (matching(data.metadata, **{field: one}) for one in (a, b))
    outputs = [list(dict.fromkeys(data.metadata[i].series.output for i in side)) for side in (first, second)]
    if len(outputs[0]) == len(outputs[1]) == 1:  # models may name their one class differently
        return first, second
    if set(outputs[0]) != set(outputs[1]):
        raise InputError(
            f"A difference needs the same outputs on both sides, but {a!r} has {listing(outputs[0])} and {b!r} has "
            f"{listing(outputs[1])}. Choose one with `output`."
        )
    place = {replace(data.metadata[j].series, **{field: a}): j for j in second}
    return first, [place[data.metadata[i].series] for i in first]


def _meta(one: SeriesMetadata, other: SeriesMetadata, field: str, name: str) -> SeriesMetadata:
    # Two models share their rows, but two groups' rows add up.
    n_rows = one.n_rows + other.n_rows if field == "group" else one.n_rows
    if one.weight and other.weight:
        weight: float | None = one.weight + other.weight if field == "group" else one.weight
    else:
        weight = one.weight and other.weight
    return replace(
        one,
        series=replace(one.series, **{field: name}),
        method=shared_method([one, other]),
        n_rows=n_rows,
        weight=weight,
        spread=max(one.spread, other.spread),
        rounding=one.rounding + other.rounding,
    )
