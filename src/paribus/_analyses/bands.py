"""Confidence bands of partial dependence by the delta method, for models with a covariance of coefficients."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from paribus._analyses.model_set import ModelSet
from paribus._analyses.options import Options
from paribus._analyses.study import Study
from paribus._data.axis import Sweep
from paribus._data.block import Block, join_blocks
from paribus._data.distribution import Distribution
from paribus._data.known_rows import KnownRows
from paribus._data.population import PROBE_ROWS
from paribus._data.table import in_batches
from paribus._engines.predict import batch_rows
from paribus._models.covariance import Covariance, covariance_of
from paribus._models.links import LOG
from paribus._models.model import dummies_of
from paribus._models.predictor import Predictor
from paribus._results.coefficient_interval import CoefficientInterval
from paribus._results.effect_data import EffectData
from paribus._text import Text
from paribus._types import Floats

_ROWS = 20_000  # rows sampled for a band's width, whose relative error is then about coefficients / rows
_NO_COVARIANCE = Text("There is no band for a model that doesn't know the covariance of its coefficients.")


def with_bands(effects: Sequence[EffectData], study: Study, level: float) -> list[EffectData]:
    draw = study.rows.draw(_ROWS, (study.options.seed, 4))
    rows = join_blocks([picked for _, (picked,) in study.rows.scan(len, [study.draw or draw])])
    return _banded(effects, study.model_set, rows, level)


def with_expected_bands(
    effects: Sequence[EffectData], model: Any, X: Distribution, options: Options, level: float
) -> list[EffectData]:
    known = KnownRows(X._laws, options.given_grids, options.categorical_names, options.by, dummies_of(model))
    rows = known.draw(_ROWS, (options.seed, 4))
    return _banded(effects, ModelSet(model, rows.table, options), rows, level)


def _banded(effects: Sequence[EffectData], model_set: ModelSet, rows: Block, level: float) -> list[EffectData]:
    covariances = [covariance_of(one, rows.table.slice(0, PROBE_ROWS)) for one in model_set.predictors]
    remarks = (_NO_COVARIANCE,) if None in covariances else ()
    return [
        replace(one, interval=_interval(one, model_set, covariances, rows, level), remarks=one.remarks + remarks)
        for one in effects
    ]


def _interval(
    effect: EffectData, model_set: ModelSet, covariances: Sequence[Covariance | None], rows: Block, level: float
) -> CoefficientInterval | None:
    if not any(covariances):
        return None
    errors = np.zeros((max(one.root.shape[1] for one in covariances if one), *effect.values.shape))
    critical = np.full(len(effect.metadata), np.nan)
    ranges: list[str | None] = []
    for label, predictor, covariance in zip(model_set.labels, model_set.predictors, covariances, strict=True):
        series = [i for i, meta in enumerate(effect.metadata) if meta.series.model == label]
        ranges += [_range(predictor)] * len(series)
        if covariance is not None:
            own, critical[series] = _deviations(covariance, Sweep(effect.axes), rows), covariance.critical(level)
            errors[: len(own), ..., series] = own.reshape(len(own), *effect.values.shape[:-1], -1)
    if effect.noise is not None:  # the band is to hold the average over all rows, not over a sample's
        errors = np.concatenate([errors, effect.noise])
    return CoefficientInterval(level, errors * critical, tuple(ranges))


def _deviations(covariance: Covariance, sweep: Sweep, rows: Block) -> Floats:
    """How the averages move along each direction of the coefficients' error: (directions, cells, groups, outputs)."""
    by_group = []
    for _, group in rows.by_group():
        count, shares = len(group), group.row_weights / group.row_weights.sum()
        at_once = int(np.clip(batch_rows(covariance.predictor, group.table) // count, 1, 64))
        pieces = []
        for cells in in_batches(sweep.n_cells, at_once):
            changes = [(axis, at[cells].repeat(count)) for axis, at in zip(sweep.axes, sweep.positions, strict=True)]
            table = group.table.take(np.tile(np.arange(count), len(cells)), changes)
            pieces.append(covariance.deviations(table, np.kron(np.eye(len(cells)), shares)))
        by_group.append(np.concatenate(pieces, axis=1))
    return np.stack(by_group, axis=2)


def _range(predictor: Predictor) -> str | None:
    if predictor.scale == "link":
        return None
    link = predictor.adapter.link
    if predictor.adapter.gives == "probability" or (link is not None and link.name in ("logit", "probit")):
        return "probability"
    return "positive" if link == LOG else None
