"""optbinning's scorecards: the card gives probabilities, and its `score` method gives points."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import optbinning
import pandas as pd

from paribus._data.source import to_pandas
from paribus._errors import InputError
from paribus._models.adapters.base import Adapter
from paribus._models.adapters.sklearn import PipelineAdapter
from paribus._models.composition import Composition
from paribus._models.feed import Feed
from paribus._models.linear import Linear
from paribus._models.links import IDENTITY
from paribus._models.preprocessing.library_steps import binning_process
from paribus._models.preprocessing.origins import Origins, OwnStep
from paribus._models.structure import Reading, as_dense
from paribus._text import Text


def adapt(fitted: Any) -> Adapter:
    if getattr(fitted, "__func__", None) is optbinning.Scorecard.score:
        return PointsAdapter(fitted)
    if not isinstance(fitted, optbinning.Scorecard):
        return Adapter(fitted)
    adapter = PipelineAdapter(fitted, [_Binned(_checked(fitted))], fitted.estimator_)
    adapter.names = list(fitted.binning_process_.variable_names)
    return adapter


class PointsAdapter(Adapter):
    link = IDENTITY

    def __init__(self, method: Any) -> None:
        self.fitted, self.card, self.target = method, _checked(method.__self__), "points"
        self.names = list(self.card.binning_process_.variable_names)

    def response(self, x: Any) -> Any:
        return self.fitted(_as_frame(self.card, x))

    def read(self, feed: Feed) -> Composition:
        return super().read(feed.through([_Points(self.card)]))

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        core = Linear(np.ones((width, 1)), np.zeros(1) + self.card.intercept_)
        return Reading(core, as_dense, np.arange(width))


@dataclass(frozen=True)
class _Binned(OwnStep):
    """What a card's estimator is handed."""

    card: Any

    @property
    def variable_names(self) -> list[str]:
        return list(self.card.binning_process_.variable_names)

    def transform(self, x: Any) -> Any:
        card = self.card
        return card._transform(_as_frame(card, x), None, card._metric_special, card._metric_missing)

    def trace(self, origins: Origins) -> Origins:
        return binning_process(self.card.binning_process_, origins)


class _Points(_Binned):
    """Each variable's points."""

    def transform(self, x: Any) -> Any:
        bins = self.card._transform(_as_frame(self.card, x), "indices", "empirical", "empirical")
        table = self.card._df_scorecard
        return np.column_stack([table.Points[table.Variable == name].to_numpy()[bins[name]] for name in bins])


def _checked(card: Any) -> Any:
    if not card._is_fitted:
        raise InputError(Text("The model must be fitted, but this Scorecard is not. Call `fit`."))
    return card


def _as_frame(card: Any, x: Any) -> Any:
    x = to_pandas(x)
    return x if isinstance(x, pd.DataFrame) else pd.DataFrame(x, columns=card.binning_process_.variable_names)
