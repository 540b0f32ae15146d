"""interpret's explainable boosting machines."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from paribus._data.source import to_pandas
from paribus._errors import InputError
from paribus._models import links
from paribus._models.adapters.base import Adapter
from paribus._models.linear import Linear, Lookup
from paribus._models.preprocessing.shapes import PieceShape, of_levels_as_text
from paribus._models.structure import Reading, Trend
from paribus._text import Text
from paribus._types import Floats

_LINKS = {"identity": links.IDENTITY, "log": links.LOG, "logit": links.LOGIT, "mlogit": links.SOFTMAX}


def adapt(fitted: Any) -> Adapter:
    return BoostingMachineAdapter(fitted) if hasattr(fitted, "eval_terms") else Adapter(fitted)


class BoostingMachineAdapter(Adapter):
    def __init__(self, fitted: Any) -> None:
        if not hasattr(fitted, "term_scores_"):
            raise InputError(
                Text("The model must be fitted, but this {kind} is not. Call `fit`.").format(kind=type(fitted).__name__)
            )
        super().__init__(fitted)
        if self.names == [f"feature_{j:04}" for j in range(len(fitted.bins_))]:
            self.names = None
        self.link = _LINKS.get(fitted.link_, links.SCORE)

    def prepared(self, x: Any) -> Any:
        return to_pandas(x)

    def response(self, x: Any) -> Any:
        return super().response(self.prepared(x))

    def _additive(self, x: Any) -> Any:
        return self.fitted._predict_score(self.prepared(x))

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        """A feature has a column of bin numbers for each of its sets of bins: pairs have coarser ones."""
        fitted, intercept = self.fitted, np.atleast_1d(self.fitted.intercept_).astype(float)
        columns: dict[tuple[int, int], int] = {}  # by feature and set
        sizes, lookups = dict[tuple[int, int], int](), []
        for features, scores in zip(fitted.term_features_, fitted.term_scores_, strict=True):
            keys = [(j, min(len(fitted.bins_[j]), len(features)) - 1) for j in features]
            sizes |= dict(zip(keys, scores.shape, strict=False))
            own = tuple(columns.setdefault(key, len(columns)) for key in keys)
            lookups.append(Lookup(own, scores.reshape(*scores.shape[: len(own)], -1)))
        bins = [fitted.bins_[j][depth] for j, depth in columns]
        cuts = {column: own for column, own in enumerate(bins) if not isinstance(own, dict)}
        return Reading(
            Linear(np.zeros((len(columns), len(intercept))), intercept, tuple(lookups)),
            partial(_bin_numbers, _numbering(fitted, sizes)),
            np.array([j for j, _ in columns], int),
            trends={column: Trend.MONOTONE if column in cuts else Trend.ANY for column in columns.values()},
            cuts=cuts,
        )

    def column_shapes(self, reading: Reading[Any], sample_row: Callable[[], Any]) -> dict[int, PieceShape]:
        bins = (self.fitted.bins_[source][0] for source in reading.sources)  # pairs may join levels, but have the same
        return {j: of_levels_as_text(list(own)) for j, own in enumerate(bins) if isinstance(own, dict)}


def _numbering(fitted: Any, sizes: dict[tuple[int, int], int]) -> Any:
    """A machine whose terms' scores are bin numbers, so that the library itself reads gaps, text and new levels."""
    machine = copy.copy(fitted)
    machine.intercept_ = 0.0
    machine.term_features_ = [(j,) * (depth + 1) for j, depth in sizes]
    machine.term_scores_ = [
        np.broadcast_to(np.arange(size, dtype=float), (size,) * (depth + 1)) for (_, depth), size in sizes.items()
    ]
    return machine


def _bin_numbers(machine: Any, x: Any) -> Floats:
    return np.asarray(machine.eval_terms(x))
