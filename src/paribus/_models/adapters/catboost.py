"""CatBoost's models."""

import json
import re
from collections.abc import Callable
from typing import Any

import catboost

from paribus._data.source import to_pandas
from paribus._errors import InputError
from paribus._models import links
from paribus._models.adapters.base import Adapter, real_names, thread_option
from paribus._models.composition import Composition, leaves
from paribus._models.counted_trees import CountedTrees
from paribus._models.feed import Feed
from paribus._models.preprocessing.shapes import PieceShape
from paribus._models.readers.catboost import read_catboost
from paribus._models.readers.trees import known_format
from paribus._models.structure import DeclinedError, Reading
from paribus._text import Text

_CLASSIFIER_LINKS = {
    **dict.fromkeys(("Logloss", "CrossEntropy", "MultiClassOneVsAll", "Focal"), links.LOGIT),
    **dict.fromkeys(("MultiLogloss", "MultiCrossEntropy"), links.LOGIT),
    "MultiClass": links.SOFTMAX,
}


class CatBoostAdapter(Adapter):
    def __init__(self, fitted: Any) -> None:
        if not fitted.is_fitted():
            raise InputError(
                Text("The model must be fitted, but this {kind} is not. Call `fit`.").format(kind=type(fitted).__name__)
            )
        self.fitted = fitted
        self.names, self.width = real_names(fitted.feature_names_, ""), len(fitted.feature_names_)
        loss = _loss(fitted)
        if loss == "MultiQuantile" and (
            alphas := re.search(r'"alpha":"([^"]+)"', str(fitted.get_metadata().get("params", "")))
        ):
            self.quantiles = [float(one) for one in alphas[1].split(",")]
        if isinstance(fitted, catboost.CatBoostClassifier) or loss in _CLASSIFIER_LINKS:
            self.gives, self.link = "probability", _CLASSIFIER_LINKS.get(loss, links.SCORE)
            if loss not in ("MultiLogloss", "MultiCrossEntropy"):
                self.classes = fitted.classes_.tolist() or [0, 1]
        elif isinstance(fitted, catboost.CatBoostRegressor):
            # It goes by the loss that the object was made with, which a converted model lacks.
            kind = fitted._get_default_prediction_type()
            self.link = {"Exponent": links.LOG, "RawFormulaVal": links.IDENTITY}.get(kind, links.SCORE)
        else:
            self.link = links.IDENTITY  # the base class predicts raw values, whatever its loss

    def response(self, x: Any) -> Any:
        return self._predict(x, prediction_type="Probability") if self.gives == "probability" else self._predict(x)

    def _additive(self, x: Any) -> Any:
        return self._predict(x, prediction_type="RawFormulaVal")

    def read(self, feed: Feed) -> Composition:
        model = super().read(feed)
        if not feed.may_mix and isinstance(leaves(model)[0].core, CountedTrees):
            raise DeclinedError(Text("it encodes categories by their target statistics (CTR features)"))
        return model

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        with known_format():
            return read_catboost(self.fitted, with_offset)

    def column_shapes(self, reading: Reading[Any], sample_row: Callable[[], Any]) -> dict[int, PieceShape]:
        """It hashes a number that stands for a level."""
        return {j: PieceShape(None, False) for j in range(len(reading.sources)) if reading.core.splits_on_levels(j)}

    def _predict(self, x: Any, **options: str) -> Any:
        return self.fitted.predict(to_pandas(x), **options, **thread_option("thread_count"))


def _loss(fitted: Any) -> str:
    """A sum of models has no parameters, but keeps their loss. A model from another format may have neither."""
    stored = dict(fitted.get_metadata())
    if {"params", "output_options"} <= set(stored):
        return str(fitted.get_all_params().get("loss_function", "")).partition(":")[0]
    return str(json.loads(stored.get("loss_function", "{}")).get("type", ""))


adapt = CatBoostAdapter
