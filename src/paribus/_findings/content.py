"""Running the analyses that a report shows."""

import platform
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paribus._analyses.ale import ale
from paribus._analyses.interactions import interactions
from paribus._analyses.observed import CurvesOn, bins_of
from paribus._analyses.partial_dependence import effects_of, partial_dependence
from paribus._errors import InputError
from paribus._findings import rules
from paribus._findings.judge import adds_up, judge_curve
from paribus._findings.region_rows import recounted, within_rows
from paribus._findings.regions import with_regions
from paribus._findings.sample import BoundedSample
from paribus._findings.scoring import score_all
from paribus._results.effect_data import EffectData
from paribus._results.findings_data import MOST_CHARTED, FindingData, FindingsData, Pairing, ranked
from paribus._results.observed import BinsData
from paribus._results.provenance import Provenance
from paribus._text import Text, verbatim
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

_WEAK = Text("The model ‘{name}’ is no better than the baseline. Don't read its curves as findings.")
_OFF = Text(
    "The model ‘{name}’ ranks the rows well (AUC {auc:.2f}), but its probabilities are off: they average "
    "{predicted:.2f} where the data has {seen:.2f}{brier}. Read its curves' shapes and not their heights, or "
    "calibrate it."
)
_WORSE = Text(", and their Brier score is worse than the baseline's")


def judge_model(sample: BoundedSample, context: Provenance) -> FindingsData:
    """The findings about a model that was given."""
    y = _outcomes(sample, context.is_logged)
    context = replace(context, warnings=(*sample.model_set.warnings, *context.warnings))
    if y is not None and not context.is_cross_validated:
        context = _with_scores(sample, y, context)
    study = sample.curve_study(sample.features)
    effects = effects_of(study, study.grid_builder.sweeps(study.entries, sample.asked_for_all), _ICE_ROWS)
    if not sample.is_weighted:  # rows drawn by weight carry the table's total already
        effects = [
            replace(one, metadata=tuple(replace(m, weight=sample.n_all) for m in one.metadata)) for one in effects
        ]
    ales, has_skill = _ales(sample, effects), context.beats_baseline is not False
    findings = [
        judge_curve(one, sample.n_all, ales.get(one.axes[0].name), context.is_logged, has_skill) for one in effects
    ]
    context = replace(context, n_all=sample.n_all, is_weighted=sample.is_weighted)
    return illustrated(sample, findings, context, partial(effects_of, study))


def illustrated(
    sample: BoundedSample,
    findings: list[FindingData],
    context: Provenance,
    curves_on: CurvesOn,
    pairs: Strengths | None = None,
) -> FindingsData:
    """The findings in order, with observed values and with pairs. Without `pairs`, those are measured."""
    order, y = ranked(with_regions(sample, findings, context)), _outcomes(sample, context.is_logged)
    order = tuple(replace(one, regions=one.regions and recounted(one.regions, sample.block)) for one in order)
    charted = [one.name for one in order[:MOST_CHARTED]]
    bins = {} if y is None else _bins(sample, y, charted, order[0].effect, curves_on)
    leading = [one for one in order if one.status == "effect"][:_PAIRED_FEATURES]
    versions = [(name, sys.modules[module].__version__) for module, name in _LIBRARIES.items() if module in sys.modules]
    context = replace(
        context,
        n_checked=min(len(sample.block), sample.limits.checked),
        seed=sample.options.seed,
        inputs=tuple(sample.model_set.features),
        versions=(("paribus", __version__), ("Python", platform.python_version()), *versions),
    )
    paired_model = _best_model(sample, context)
    order = tuple(replace(one, bins=bins.get(one.name), adds_up=adds_up(one, context)) for one in order)
    solid = {one.name for one in order if one.adds_up}
    pairings = tuple(
        replace(one, surface=within_rows(one.surface, sample.block))
        if solid.issuperset(axis.name for axis in one.surface.axes)
        else one
        for one in _pairings(sample, paired_model, leading, pairs)
    )
    return FindingsData(
        context,
        order,
        pairings,
        paired_model=paired_model,
        n_paired=len(leading),
        is_partial=not sample.asked_for_all and len(sample.features) < len(context.inputs),
        skipped=tuple(name for name in sample.features if name not in {one.name for one in order}),
    )


def _outcomes(sample: BoundedSample, is_logged: bool) -> Array | None:
    """`y` on the model's scale."""
    y = sample.block.outcomes
    if y is None or not is_logged:
        return y
    if not (y > 0).all():
        raise InputError(
            Text("A model of the target's log needs a target above zero, but it goes down to {least}.").format(
                least=y.min()
            )
        )
    return np.asarray(np.log(y.astype(float)))


def _with_scores(sample: BoundedSample, y: Array, context: Provenance) -> Provenance:
    rows = sample.study(sample.features[:1], sample.limits.checked, y).sample().rows
    lone = context.model_name or Text("The model")
    names = [verbatim(name) if sample.model_set.is_comparison else lone for name in sample.model_set.labels]
    scorings = score_all(sample.model_set.predictors, rows, names)
    off = [
        _OFF.format(
            name=name,
            auc=one.own[0].value,
            predicted=one.miscalibration[0],
            seen=one.miscalibration[1],
            brier=_WORSE if one.own[1].value > one.baseline[1].value else "",
        )
        for name, one in zip(names, scorings, strict=True)
        if one.miscalibration
    ]
    weak = [_WEAK.format(name=name) for name, one in zip(names, scorings, strict=True) if not one.beats_baseline]
    beats = len(weak) < len(scorings)
    return replace(
        context,
        scores=(*(row for one in scorings for row in one.own), *scorings[0].baseline),
        beats_baseline=beats,
        warnings=(*(weak if beats else []), *off, *context.warnings),
    )


def _ales(sample: BoundedSample, effects: Sequence[EffectData]) -> dict[Name, EffectData]:
    """For the curves that lean on rows unlike the data."""
    doubtful = {
        axis.name: one
        for one in effects
        if one.unsupported_share is not None and (axis := one.axes[0]).kind != "levels" and len(axis.points) > 2
    }
    if not doubtful:
        return {}
    grid = {name: _edges(one) for name, one in doubtful.items()}
    keywords = sample.keywords(grid=grid, max_rows=min(sample.limits.checked, _ALE_ROWS))
    found = ale(sample.model, sample.table, list(doubtful), **keywords)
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


def _bins(
    sample: BoundedSample, y: Array, names: list[Name], effect: EffectData, curves_on: CurvesOn
) -> dict[Name, BinsData]:
    if any(meta.general == "decision score" for meta in effect.metadata):
        return {}
    # A mean of a handful of rows is mostly chance.
    size = int(np.clip(np.sqrt(min(len(y), sample.limits.checked)) * 0.8, 5, 20))
    checked = sample.study(names, sample.limits.checked, y, size)
    return {one.effect.axes[0].name: one for one in bins_of(checked, curves_on)}


def _best_model(sample: BoundedSample, context: Provenance) -> Any:
    """Its label; without scores, the first's. Of the first metric, more is better."""
    labels = sample.model_set.labels
    scores = [one.value for one in context.scores if one.is_chosen and one.metric == context.scores[0].metric]
    return labels[int(np.argmax(scores)) if len(scores) == len(labels) else 0]


def _pairings(
    sample: BoundedSample, label: Any, leading: Sequence[FindingData], known: Strengths | None
) -> tuple[Pairing, ...]:
    """The pairs asked for, then the strongest among the leading features; for one model and one output."""
    model = sample.model[label] if sample.model_set.is_comparison else sample.model
    output = sample.options.output
    if leading and len({meta.series.output for meta in leading[0].effect.metadata}) > 1:
        output = leading[0].effect.metadata[leading[0].lead].series.output
    strengths: dict[tuple[Name, ...], float | None] = dict.fromkeys(sample.pairs)
    if known is None and len(leading) > 1:
        keywords = sample.keywords(output=output, max_rows=sample.limits.pairing, method=sample.limits.pair_method)
        measured = interactions(model, sample.table, [one.name for one in leading], **keywords)._data
        spread = measured.meta.spread
        known = {
            pair.names: pair.strength / spread
            for pair in measured.pairs
            if pair.strength > rules.NOTABLE_PAIR * spread > 0
        }
    for names, strength in list((known or {}).items())[:_MOST_PAIRS]:
        strengths[names[::-1] if names[::-1] in strengths else names] = strength
    if not strengths:
        return ()
    keywords = sample.keywords(output=output, method=sample.limits.pair_method, **sample.surface_size(strengths))
    surfaces = partial_dependence(model, sample.table, list(strengths), **keywords)._data
    series = replace(surfaces[0].metadata[0].series, model=label)
    named = [replace(one.only([0]), metadata=(replace(one.metadata[0], series=series),)) for one in surfaces]
    return tuple(Pairing(*one) for one in zip(named, strengths.values(), strict=True))
