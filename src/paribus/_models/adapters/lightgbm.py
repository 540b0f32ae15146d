"""LightGBM's boosters and their scikit-learn wrappers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import lightgbm
import pandas as pd

from paribus._data.source import to_pandas
from paribus._models import links
from paribus._models.adapters.base import Adapter, real_names, thread_option
from paribus._models.adapters.sklearn import require_fitted
from paribus._models.preprocessing.shapes import PieceShape
from paribus._models.readers.lightgbm import read_lightgbm
from paribus._models.readers.trees import known_format
from paribus._models.structure import Reading

_LINKS = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile", "mape"), links.IDENTITY),
    **dict.fromkeys(("", "custom", "lambdarank", "rank_xendcg"), links.IDENTITY),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), links.LOG),
    **dict.fromkeys(("binary", "multiclassova", "cross_entropy"), links.LOGIT),
    "multiclass": links.SOFTMAX,
    "cross_entropy_lambda": links.SOFTPLUS,
}


class LightGBMAdapter(Adapter):
    def __init__(self, fitted: Any) -> None:
        if not isinstance(fitted, lightgbm.Booster):
            require_fitted(fitted)
        self.fitted, self.booster = fitted, getattr(fitted, "booster_", fitted)
        self.names, self.width = (
            real_names(self.booster.feature_name(), "Column_"),
            self.booster.num_feature(),
        )
        header = self.booster.model_to_string(num_iteration=1).partition("\n\n")[0].splitlines()
        objective, *options = dict(line.partition("=")[::2] for line in header).get("objective", "").split(" ")
        self._averages = "average_output" in header
        self.link = _link(objective, options)
        if isinstance(fitted, lightgbm.LGBMClassifier):
            self.classes = fitted.classes_.tolist()
        elif fitted is self.booster and objective in ("binary", "multiclass", "multiclassova"):
            self.classes = list(range(max(self.booster.num_model_per_iteration(), 2)))
        if self.classes is not None:
            self.gives = "decision score" if objective in ("", "custom") else "probability"

    def prepared(self, x: Any) -> Any:
        """LightGBM matches levels to those of its training by their labels, but only in pandas categories."""
        if not self.booster.pandas_categorical or not isinstance(x := to_pandas(x), pd.DataFrame):
            return x
        text = [name for name, dtype in x.dtypes.items() if dtype.kind in "OU" and dtype != "category"]
        return x.astype(dict.fromkeys(text, "category")) if text else x

    def response(self, x: Any) -> Any:
        if self.gives == "decision score":
            return self._additive(x)
        return getattr(self.fitted, "predict_proba", self.fitted.predict)(
            self.prepared(x), **thread_option("num_threads")
        )

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        with known_format():
            return read_lightgbm(self, with_offset)

    def column_shapes(self, reading: Reading[Any], sample_row: Callable[[], Any]) -> dict[int, PieceShape]:
        positions = [
            j for j, dtype in enumerate(getattr(self.prepared(sample_row()), "dtypes", ())) if str(dtype) == "category"
        ]
        known = zip(positions, self.booster.pandas_categorical or (), strict=False)
        return {j: PieceShape(1, levels=levels) for j, levels in known}

    def _additive(self, x: Any) -> Any:
        raw = self.fitted.predict(self.prepared(x), raw_score=True, **thread_option("num_threads"))
        if not self._averages:
            return raw
        # A random forest's raw score is the sum of its trees, but its link applies to their mean.
        return raw / (
            self.booster.best_iteration if self.booster.best_iteration > 0 else self.booster.current_iteration()
        )


def _link(objective: str, options: list[str]) -> links.Link:
    if "sqrt" in options:
        return links.SQUARE_ROOT
    factor = next((float(option.partition(":")[2]) for option in options if option.startswith("sigmoid:")), 1.0)
    return replace(_LINKS.get(objective, links.SCORE), factor=factor)


adapt = LightGBMAdapter
