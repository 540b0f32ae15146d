"""The table of contrasts for a paper: each level against a reference, and each number over a stated range."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from paribus._errors import InputError, InputTypeError, suggestion
from paribus._results.curve_draws import in_units, p_value
from paribus._results.estimate import Estimate
from paribus._results.findings_data import FindingData, FindingsData
from paribus._results.provenance import Provenance
from paribus._text import Either, Text

Steps = list[tuple[Any, Any]]  # one start and end, or none

_SOMETIMES = ("group", "output", "rows_start", "rows_end", "events_start", "events_end")


def contrast_rows(
    data: FindingsData, reference: Mapping[Any, Any] | None, per: Mapping[Any, float] | None
) -> list[dict[str, Any]]:
    reference, per = _checked(data, reference, "reference"), _checked(data, per, "per")
    return [
        _row(own, group, series, start, end)
        for one in data.findings
        for group, own in ((None, one), *data.within_groups(one.name))
        for series in range(len(own.conclusions))
        for start, end in _spans(own, series, reference, _step(data, one, own, per), is_whole=group is None)
    ]


def contrast_table(data: FindingsData, reference: Mapping[Any, Any] | None, per: Mapping[Any, float] | None) -> Any:
    rows = contrast_rows(data, reference, per)
    table = pd.DataFrame(rows).assign(
        **{end: pd.Series([row[end] for row in rows], dtype=object) for end in ("start", "end")}
    )
    return table.drop(columns=[name for name in _SOMETIMES if table[name].isna().all()])


def with_contrasts(
    data: FindingsData, reference: Mapping[Any, Any] | None, per: Mapping[Any, float] | None
) -> Provenance:
    """The findings' provenance, with the contrasts that a report is to show."""
    reference, per = _checked(data, reference, "reference"), _checked(data, per, "per")
    return replace(data.context, reference=tuple(reference.items()), per=tuple(per.items()))


def _checked(data: FindingsData, given: Mapping[Any, Any] | None, argument: str) -> Mapping[Any, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise InputTypeError(f"`{argument}` must map features to values, as a dict does; got {given!r:.80}.")
    known = {one.name: one.draws.axis for one in data.findings}
    for name, value in (given or {}).items():
        if name not in known:
            raise InputError(
                Text("{argument}: these findings have no feature {name!r}. {hint}").format(
                    argument=Either(f"`{argument}`", f"--{argument}"), name=name, hint=suggestion(name, known)
                )
            )
        axis = known[name]
        if argument == "per" and not axis.is_numeric:
            raise InputError(
                Text("{--per} is for numbers, and {name!r} has levels. Choose its {--reference}.").format(name=name)
            )
        if argument == "per" and not (isinstance(value, Real) and 0 < float(value) <= np.ptp(axis.coordinates)):
            raise InputError(
                Text("{--per} of {name!r} must be above 0 and at most its range, {most:g}; got {value!r}.").format(
                    name=name, most=np.ptp(axis.coordinates), value=value
                )
            )
        if argument == "reference" and axis.is_numeric and len(axis.points) > 2:
            raise InputError(
                Text("{--reference} is for levels, and {name!r} holds numbers. Give its units in {--per}.").format(
                    name=name
                )
            )
        if argument == "reference" and value not in axis.points.tolist():
            raise InputError(
                Text("{--reference}: {name!r} has no level {value!r}. Choose from {levels}.").format(
                    name=name, value=value, levels=axis.points.tolist()
                )
            )
    return given or {}


def _step(data: FindingsData, whole: FindingData, own: FindingData, per: Mapping[Any, float]) -> Steps | None:
    """The units in `per` around the median. Groups of `by` all take one stretch, if they have one in common."""
    if (units := per.get(whole.name)) is None:
        return None
    axis, groups = own.draws.axis, [one for _, one in data.within_groups(whole.name)]
    if not axis.is_numeric:
        return []
    ranges = np.array([one.draws.axis.coordinates[[0, -1]] for one in groups if one.draws.axis.is_numeric])
    (low, high), median = axis.coordinates[[0, -1]], _median(own)
    if own is not whole and ranges[:, 1].min() - ranges[:, 0].max() >= units:
        low, high, median = ranges[:, 0].max(), ranges[:, 1].min(), _median(whole)
    start = float(max(min(median - units / 2, high - units), low))
    ends = in_units(axis, Estimate(start)).value, in_units(axis, Estimate(start + units)).value
    return [ends] if units <= high - low else []


def _median(finding: FindingData) -> float:
    if finding.median is not None:
        return finding.median
    shown = finding.effect.axes[0].coordinates
    below = np.cumsum(finding.effect.shares[: len(shown), 0])
    return float(shown[np.searchsorted(below, 0.499).clip(0, len(shown) - 1)])


def _spans(
    finding: FindingData, series: int, reference: Mapping[Any, Any], step: Steps | None, is_whole: bool
) -> Iterator[tuple[Any, Any]]:
    """Yield the (start, end) of each contrast. A `by` group that lacks the reference, or so wide a range, has none."""
    axis, name = finding.draws.axis, finding.name
    levels = axis.points.tolist()
    if step is not None:
        yield from step
    elif axis.is_numeric and name not in reference:
        yield finding.conclusions[series].span
    elif (first := reference.get(name, levels[0])) in levels or is_whole:
        yield from ((first, level) for level in [*levels, *([None] if axis.has_missing else [])] if level != first)


def _row(finding: FindingData, group: Any, series: int, start: Any, end: Any) -> dict[str, Any]:
    draws, found = finding.draws, finding.conclusions[series]
    measures = {"change": draws.change(start, end, series), "ratio": Estimate(math.nan, math.nan, math.nan)}
    chance = p_value(draws.changes(start, end, series)[1:])
    with suppress(InputError):  # a prediction at or below zero has no ratio
        measures["ratio"] = draws.ratio(start, end, series)
    if draws.link == "logit":
        measures["odds_ratio"] = draws.odds_ratio(start, end, series)
    if draws.axis.is_numeric and (start, end) == found.span and found.p_value is not None:
        measures = {name: finding.as_chosen(one, series) for name, one in measures.items() if name != "change"}
        measures, chance = {"change": finding.size(series), **measures}, found.p_value
    output = finding.effect.metadata[series].series.output if len(finding.conclusions) > 1 else None
    row = {"feature": finding.name, "group": group, "output": output, "start": start, "end": end}
    for name, one in measures.items():
        row |= {name: one.value, f"{name}_lower": one.lower, f"{name}_upper": one.upper}
    row["p_value"] = chance
    levels = [*draws.axis.points.tolist(), None]
    for name, totals in (
        ("rows", finding.counts),
        ("events", None if finding.events is None else finding.events[:, series]),
    ):
        for side, value in (("start", start), ("end", end)):
            row[f"{name}_{side}"] = totals[levels.index(value)] if totals is not None and value in levels else None
    return row
