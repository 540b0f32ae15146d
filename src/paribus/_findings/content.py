"""Running the analyses that a report shows."""

import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from paribus._analyses.ale import ale
from paribus._analyses.interactions import interactions
from paribus._analyses.observed import bins_of
from paribus._analyses.partial_dependence import effects_of, partial_dependence
from paribus._errors import InputError
from paribus._findings.judge import judge_curve
from paribus._findings.regions import with_regions
from paribus._findings.rows import Pool
from paribus._findings.scoring import score
from paribus._results.effect_data import EffectData
from paribus._results.findings_data import MOST_CHARTED, FindingData, FindingsData, Pairing, ranked
from paribus._results.observed import BinsData
from paribus._results.provenance import Provenance
from paribus._text import Text
from paribus._types import Array, Name
from paribus._version import __version__

Strengths = Mapping[tuple[Name, ...], float | None]  # of pairs, beside the spread of the predictions

_LIBRARIES = {
    "numpy": "NumPy",
    "pandas": "pandas",
    "sklearn": "scikit-learn",
    "lightgbm": "LightGBM",
    "xgboost": "XGBoost",
    "catboost": "CatBoost",
    "statsmodels": "statsmodels",
}
_ICE_ROWS = 30
_ALE_ROWS, _ALE_BINS = 4_000, 20
_PAIRED_FEATURES = 6
_MOST_PAIRS = 3
_NOTABLE_PAIR = 0.05  # of the spread of the predictions

_WEAK = Text(
    "The model ‘{name}’ is no better than the baseline. Don't read its curves as findings.",
    "‘{name}’ 모델은 기준 모델보다 낫지 않습니다. 이 모델의 곡선을 결론으로 읽지 마세요.",
)


def judge_model(pool: Pool, context: Provenance) -> FindingsData:
    """The findings about a model that was given."""
    y = _outcomes(pool, context.log_target)
    context = replace(context, warnings=(*pool.lineup.warnings, *context.warnings))
    if y is not None and not context.is_cross_validated:
        context = _with_scores(pool, y, context)
    effects = curves_of(pool, _ICE_ROWS)
    ales, has_skill = _ales(pool, effects), context.beats_baseline is not False
    findings = [
        judge_curve(one, len(pool.block), ales.get(one.axes[0].name), context.log_target, has_skill) for one in effects
    ]
    return illustrated(pool, findings, replace(context, n_all=pool.n_all, is_weighted=pool.is_weighted))


def curves_of(pool: Pool, n_kept: int = 0) -> list[EffectData]:
    study = pool.study(pool.features, pool.limits.curves)
    return effects_of(study, study.gridder.sweeps(study.entries, pool.asked_for_all), n_kept)


def illustrated(
    pool: Pool, findings: list[FindingData], context: Provenance, pairs: Strengths | None = None
) -> FindingsData:
    """The findings in order, with observed values and with pairs. Without `pairs`, those are measured."""
    order, y = ranked(with_regions(pool, findings, context)), _outcomes(pool, context.log_target)
    charted = [one.name for one in order[:MOST_CHARTED]]
    bins = {} if y is None else _bins(pool, y, charted, order[0].effect)
    leading = [one for one in order if one.status == "effect"][:_PAIRED_FEATURES]
    versions = [(name, sys.modules[module].__version__) for module, name in _LIBRARIES.items() if module in sys.modules]
    context = replace(
        context,
        n_checked=min(len(pool.block), pool.limits.checked),
        seed=pool.options.seed,
        versions=(("paribus", __version__), ("Python", platform.python_version()), *versions),
    )
    return FindingsData(
        context,
        tuple(replace(one, bins=bins.get(one.name)) for one in order),
        _pairings(pool, leading, pairs),
        n_paired=len(leading),
        skipped=tuple(name for name in pool.features if name not in {one.name for one in order}),
    )


def _outcomes(pool: Pool, is_log: bool) -> Array | None:
    """`y` on the model's scale."""
    y = pool.block.outcomes
    if y is None or not is_log:
        return y
    if not (y > 0).all():
        raise InputError(f"A model of the target's log needs a target above zero, but it goes down to {y.min()}.")
    return np.asarray(np.log(y.astype(float)))


def _with_scores(pool: Pool, y: Array, context: Provenance) -> Provenance:
    rows = pool.study(pool.features[:1], pool.limits.checked, y).sample().rows
    lone = context.model_name or Text("The model", "모델")
    names = [Text(str(name), str(name)) if pool.lineup.is_comparison else lone for name in pool.lineup.labels]
    scorings = [score(predictor, rows, name) for predictor, name in zip(pool.lineup.predictors, names, strict=True)]
    weak = [_WEAK.format(name=name) for name, one in zip(names, scorings, strict=True) if not one.beats_baseline]
    beats = len(weak) < len(scorings)
    return replace(
        context,
        scores=(*(row for one in scorings for row in one.own), *scorings[0].baseline),
        beats_baseline=beats,
        warnings=(*(weak if beats else []), *context.warnings),
    )


def _ales(pool: Pool, effects: Sequence[EffectData]) -> dict[Name, EffectData]:
    """For the curves that lean on rows unlike the data."""
    doubtful = {
        axis.name: one
        for one in effects
        if one.doubt is not None and (axis := one.axes[0]).kind != "levels" and len(axis.points) > 2
    }
    if not doubtful:
        return {}
    grid = {name: _edges(one) for name, one in doubtful.items()}
    keywords = pool.keywords(grid=grid, max_rows=min(pool.limits.checked, _ALE_ROWS))
    found = ale(pool.model, pool.table, list(doubtful), **keywords)
    return {name: _at_mean_of(doubtful[name], curve._data) for name, curve in found.items()}


def _edges(effect: EffectData) -> Array:
    """Some of a curve's own points, ends included, with about as many rows between each two."""
    points = effect.axes[0].points
    if len(points) <= _ALE_BINS or not effect.axes[0].is_numeric:
        return points
    below = np.cumsum(effect.mass[: len(points), 0])
    inner = np.searchsorted(below, np.arange(1, _ALE_BINS) / _ALE_BINS * below[-1])
    return points.take(np.unique([0, *inner, len(points) - 1]))


def _at_mean_of(effect: EffectData, other: EffectData) -> EffectData:
    gap = (effect.values * effect.shares).sum(axis=0) - (other.values * other.shares).sum(axis=0)
    return replace(other, values=other.values + gap)


def _bins(pool: Pool, y: Array, names: list[Name], effect: EffectData) -> dict[Name, BinsData]:
    if any(track.general == "decision score" for track in effect.tracks):
        return {}
    # A mean of a handful of rows is mostly chance.
    size = int(np.clip(np.sqrt(min(len(y), pool.limits.checked)) * 0.8, 5, 20))
    checked, averaged = pool.study(names, pool.limits.checked, y, size), pool.study(names, pool.limits.curves)
    return {one.effect.axes[0].name: one for one in bins_of(checked, averaged)}


def _pairings(pool: Pool, leading: Sequence[FindingData], known: Strengths | None) -> tuple[Pairing, ...]:
    """The pairs asked for, then the strongest among the leading features; for one model and one output."""
    model = next(iter(pool.model.values())) if pool.lineup.is_comparison else pool.model
    output = pool.options.output
    if leading and len({track.series.output for track in leading[0].effect.tracks}) > 1:
        output = leading[0].effect.tracks[leading[0].lead].series.output
    strengths: dict[tuple[Name, ...], float | None] = dict.fromkeys(pool.pairs)
    if known is None and len(leading) > 1:
        keywords = pool.keywords(output=output, max_rows=pool.limits.pairing, method=pool.limits.pair_method)
        measured = interactions(model, pool.table, [one.name for one in leading], **keywords)._data
        spread = measured.track.spread
        known = {
            pair.names: pair.strength / spread for pair in measured.pairs if pair.strength > _NOTABLE_PAIR * spread > 0
        }
    for names, strength in list((known or {}).items())[:_MOST_PAIRS]:
        strengths[names[::-1] if names[::-1] in strengths else names] = strength
    if not strengths:
        return ()
    keywords = pool.keywords(output=output, max_rows=pool.limits.surfaces, method=pool.limits.pair_method)
    surfaces = partial_dependence(model, pool.table, list(strengths), **keywords)._data
    series = replace(surfaces[0].tracks[0].series, model=pool.lineup.labels[0])
    named = [replace(one.only([0]), tracks=(replace(one.tracks[0], series=series),)) for one in surfaces]
    return tuple(Pairing(*one) for one in zip(named, strengths.values(), strict=True))
