"""The average difference in prediction between two versions of every row, for `slopes` and `what_if`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from paribus._analyses.study import Study
from paribus._data.block import Block
from paribus._data.excerpt import on_their_own
from paribus._data.table import Changes, in_batches
from paribus._engines.predict import batch_rows, predict_rows
from paribus._errors import InputError
from paribus._models.covariance import Covariance, covariance_of
from paribus._models.predictor import Predictor
from paribus._results.changes import AverageChange, Averaging
from paribus._text import Text
from paribus._types import Array, Floats

_GAUGED_ROWS = 16  # few, since the predictions' spread is not used here, and predicting may be slow


class ContrastSums(NamedTuple):
    """Weighted sums over rows, for one model. Arrays end in the groups and the outputs."""

    n_rows: Floats
    weight: Floats
    differences: Floats
    squares: Floats
    deviations: Floats  # the sum's change along each direction of the coefficients' error


@dataclass(frozen=True)
class Contrast:
    """Sums the differences of one model, and turns the sums into a mean with an interval."""

    predictor: Predictor
    covariance: Covariance | None
    n_groups: int

    def of(
        self, block: Block, before: Changes, after: Changes, spans: Floats | None = None
    ) -> tuple[ContrastSums, Floats]:
        """The sums, and each row's (after − before) / span. A row whose span is NaN is left out."""
        spans = np.ones(len(block)) if spans is None else spans
        scales, weights = np.nan_to_num(1 / spans), block.row_weights * ~np.isnan(spans)
        rows = on_their_own(block.table)  # a model that mixes rows must see the same ones before and after
        start, end = (predict_rows(self.predictor, rows, changes) for changes in (before, after))
        differences = (end - start) * scales[:, None]
        moved = [self._deviations(block, changes, weights * scales) for changes in (before, after)]
        amounts = weights[:, None] * differences
        totals = [self._by_group(block, one) for one in (weights > 0, weights, amounts, amounts * differences)]
        return ContrastSums._make([*totals, moved[1] - moved[0]]), differences

    def _by_group(self, block: Block, amounts: Array) -> Floats:
        columns = amounts.reshape(len(block), -1)
        if block.groups is None:
            return np.asarray(columns.sum(axis=0, keepdims=True), float)
        return np.column_stack([np.bincount(block.groups, column, self.n_groups) for column in columns.T])

    def _deviations(self, block: Block, changes: Changes, weights: Floats) -> Floats:
        if self.covariance is None:
            return np.zeros((0, 1, 1))
        rows, groups, known = block.table, block.row_groups, np.arange(self.n_groups)[:, None]
        batches = in_batches(len(rows), batch_rows(self.predictor, rows))
        parts = [
            self.covariance.deviations(
                rows.take(batch, [(axis, at[batch]) for axis, at in changes]), weights[batch] * (groups[batch] == known)
            )
            for batch in batches
        ]
        return np.asarray(np.sum(parts, axis=0))

    def average(self, sums: ContrastSums, unseen: Floats, level: float) -> Floats:
        """Stack the mean, the interval's two ends (NaN without a covariance) and the sampling error.

        The interval is mean ± critical × √(delta-method variance + sampling variance).
        """
        weight = np.where(sums.weight > 0, sums.weight, np.nan)  # a group may have no row that counts
        mean = sums.differences / weight
        sampling = np.maximum(sums.squares / weight - mean**2, 0) * unseen[:, None] / np.maximum(sums.n_rows - 1, 1)
        critical = np.nan if self.covariance is None else self.covariance.critical(level)
        reach = critical * np.sqrt(((sums.deviations / weight) ** 2).sum(axis=0) + sampling)
        return np.stack([mean, mean - reach, mean + reach, np.sqrt(sampling)]).reshape(4, -1)


def contrasts_of(study: Study, analysis: str) -> list[Contrast]:
    """A `Contrast` for each model."""
    if study.options.method == "exact":
        raise InputError(
            f"`{analysis}` gives each row a value of its own, which no exact engine does: it calls the model. "
            "Leave out method='exact'."
        )
    n_groups = len(study.rows.groups)
    return [Contrast(one, covariance_of(one, study.rows.probe), n_groups) for one in study.model_set.predictors]


def average_change(
    study: Study, contrasts: Sequence[Contrast], sums: Sequence[ContrastSums], level: float
) -> AverageChange:
    """The series run through the models, then the groups, then the outputs."""
    by_model = [contrast.average(own, study.unseen, level) for contrast, own in zip(contrasts, sums, strict=True)]
    return AverageChange(*np.concatenate(by_model, axis=1))


def averaging(study: Study, sums: Sequence[ContrastSums], level: float, remarks: Sequence[Text | str]) -> Averaging:
    widths = [one.differences.shape[-1] for one in sums]
    gauged = replace(study.typical.slice(0, _GAUGED_ROWS), weights=None)
    group_rows = dict(zip(study.rows.groups, study.group_rows, strict=True))
    metadata = study.model_set.metadata(["predict"] * len(sums), widths, group_rows, gauged)
    unread = (f"The model doesn't read {name}." for (name,) in study.entries if name not in study.model_set.needs)
    said = tuple(map(str, (*study.model_set.notes, *remarks, *unread)))
    return Averaging(metadata, study.model_set.has_series_axis(metadata), level, study.rows.n_rows, said, study.rows.by)
