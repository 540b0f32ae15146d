"""Evaluates curves in their tails too, and keeps only the tails that change a verdict."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import combinations
from typing import TypeVar

import numpy as np

from paribus._analyses.grid_builder import GridBuilder
from paribus._data.axis import Sweep
from paribus._data.tails import TailedAxis
from paribus._errors import InputError, ModelError
from paribus._models.structure import DeclinedError
from paribus._results.differences import difference
from paribus._results.effect_data import EffectData, HiddenTails
from paribus._results.verdict import Verdict, rounding_of
from paribus._results.verdict.measures import evenly_chosen
from paribus._results.verdict.shape import FLAT_RANGE
from paribus._results.verdict.tails import SURGE, TailedCurve, tail_matters
from paribus._text import Text
from paribus._types import Ints

T = TypeVar("T")
Tails = Mapping[Sweep, TailedAxis]
Evaluate = Callable[[Sequence[Sweep], Tails], list[EffectData]]

NOT_SEEN = Text("The model gives no prediction for some rare values, so the verdict leaves out the tails of {name}.")


def default_tails(sweeps: Sequence[Sweep], grid_builder: GridBuilder) -> dict[Sweep, TailedAxis]:
    return {sweep: tailed for sweep in sweeps if (tailed := grid_builder.tails(sweep)) is not None}


def trying_tails(evaluate: Evaluate, sweeps: Sequence[Sweep], tails: Tails) -> list[EffectData]:
    """Evaluate each curve with its tails. Where the model refuses those rare values, leave them out, with a note."""
    if tails and (effects := unless_refused(evaluate, sweeps, tails)):
        return effects
    effects = evaluate(sweeps, {})
    for i, (sweep, bulk) in enumerate(zip(sweeps, effects, strict=True)):
        if sweep in tails:
            alone = unless_refused(evaluate, [sweep], tails) if len(tails) > 1 else []
            noted = replace(bulk, remarks=(*bulk.remarks, NOT_SEEN.format(name=bulk.title)))
            effects[i] = alone[0] if alone else noted
    return effects


def unless_refused(
    evaluate: Callable[[Sequence[Sweep], Tails], list[T]], sweeps: Sequence[Sweep], tails: Tails
) -> list[T]:
    try:
        return evaluate(sweeps, tails)
    except InputError as error:
        # With method="exact", a refusal comes as the reason why the model can't be read.
        if isinstance(error, ModelError) or isinstance(error.__cause__, ModelError | DeclinedError):
            return []
        raise


def widened(sweep: Sweep, tails: Tails) -> Sweep:
    return Sweep((tails[sweep].axis,)) if sweep in tails else sweep


def narrowed(effect: EffectData, tailed: TailedAxis) -> EffectData:
    """Keep the curve at its `needed_points`, and store the other tail points in `tails`."""
    kept, every = needed_points(effect, tailed), np.arange(len(tailed.axis.points))
    hidden = every[(every < kept[0]) | (every > kept[-1])]
    return replace(effect.at_points(kept), tails=HiddenTails.of(tailed.axis.points[hidden], effect.values[hidden]))


def _gaps(effect: EffectData) -> Iterator[EffectData]:
    """Yield the differences that users may ask for: between any two models, and of each group from the first."""
    models = dict.fromkeys(meta.series.model for meta in effect.metadata)
    first, *groups = dict.fromkeys(meta.series.group for meta in effect.metadata)
    for a, b in (*combinations(models, 2), *((group, first) for group in groups)):
        with suppress(InputError):  # models with different outputs have no difference
            yield difference(replace(effect, individual=None, rows=None), a, b)


def _opening_in_tails(gap: EffectData, tailed: TailedAxis) -> Ints:
    """The series whose range the tails widen by much. Under a link, any two curves part and meet a little."""
    inner, whole = (np.ptp(gap.values[at], axis=0) for at in (tailed.bulk, slice(len(tailed.axis.points))))
    least = np.maximum(SURGE * inner, [FLAT_RANGE * meta.spread for meta in gap.metadata])
    return np.flatnonzero(whole - inner > least)


def needed_points(effect: EffectData, tailed: TailedAxis) -> Ints:
    """The positions to keep: the bulk, and each tail that changes the verdict of a series or of a difference.

    The bulk gives up a point for each one that is added.
    """
    bulk, places = tailed.bulk, tailed.axis.coordinates
    if not tailed.may_join:
        return bulk
    curves = [(effect, i) for i in range(len(effect.metadata))]
    curves += [(gap, i) for gap in _gaps(effect) for i in _opening_in_tails(gap, tailed)]

    @cache
    def verdict(series: int, first: int, last: int) -> Verdict:
        own, i = curves[series]
        found = own.at_points(np.arange(first, last + 1)).verdict(i)
        assert found is not None
        return found

    def verdicts(series: int, path: Ints) -> tuple[Verdict, Verdict]:
        return verdict(series, bulk[0], bulk[-1]), verdict(series, path.min(), path.max())

    def matters(series: int, path: Ints) -> bool:
        """Whether a tail changes this series' verdict. `path` runs along the bulk and out into the tail."""
        inner, outer = np.split(path, [len(bulk)])
        t = (places - places[inner[0]]) / (places[inner[-1]] - places[inner[0]])
        own, i = curves[series]
        y, meta = own.values[:, i], own.metadata[i]
        tie, is_stray = rounding_of(y[inner], meta.rounding), bool(tailed.are_strays[path[-1]])
        curve = TailedCurve(
            t[inner], y[inner], t[outer] - 1, y[outer], tailed.beyond[outer], is_stray, meta.spread, tie
        )
        return bool(np.isfinite(y[path]).all()) and tail_matters(curve, partial(verdicts, series, path))

    added = []
    for path in (np.arange(bulk[-1], -1, -1), np.arange(bulk[0], len(places))):
        near = path[~tailed.are_strays[path]]
        for tried in [near, path] if len(near) < len(path) else [near]:
            if len(tried) > len(bulk) and any(matters(series, tried) for series in range(len(curves))):
                added += tried[len(bulk) :].tolist()
                break
    kept = bulk[evenly_chosen(len(bulk), tailed.most - len(added))]
    return np.union1d(kept, np.array(added, np.int64))
