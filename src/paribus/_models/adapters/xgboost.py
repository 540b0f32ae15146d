"""XGBoost's boosters and their scikit-learn wrappers."""

import json
import re
from collections.abc import Callable
from functools import cached_property
from itertools import islice, pairwise
from typing import Any

import numpy as np
import xgboost

from paribus._models import links
from paribus._models.adapters.base import Adapter
from paribus._models.adapters.sklearn import require_fitted
from paribus._models.preprocessing.shapes import PieceShape
from paribus._models.readers.trees import known_format
from paribus._models.readers.ubjson import decode
from paribus._models.readers.xgboost import read_xgboost
from paribus._models.structure import Reading
from paribus._text import Text
from paribus._types import Floats

_PLAIN = ("squarederror", "squaredlogerror", "pseudohubererror", "absoluteerror", "quantileerror", "linear")
_LINKS = {
    **dict.fromkeys((f"reg:{loss}" for loss in _PLAIN), links.IDENTITY),
    **dict.fromkeys(("binary:logitraw", "rank:pairwise", "rank:ndcg", "rank:map"), links.IDENTITY),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"), links.LOG),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), links.LOGIT),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), links.SOFTMAX),
    "binary:hinge": links.HINGE,
}
# Their intercept is the mean of the target.
_OF_MEANS = ("count:poisson", "reg:gamma", "reg:tweedie", "reg:squarederror", "binary:logistic", "reg:logistic")
_FIRST_ROUNDS = 8
_WEIGHTS = re.compile(rb"base_weights(?=\[\$d#L)")  # a tree's key in the saved document, before its array


class XGBoostAdapter(Adapter):
    adds_in_float32 = True
    without_offset = Text(
        "The model seems to have been fitted with an offset (`base_margin`), which XGBoost doesn't store. Without one "
        "it puts its own intercept in that place, so these values are on the wrong level. Name the offset's column, as "
        "in paribus.Model(model, offset=...), or give offset=0 for one unit of exposure."
    )

    def __init__(self, fitted: Any) -> None:
        if not isinstance(fitted, xgboost.Booster):
            require_fitted(fitted)
        self.fitted = fitted
        self.booster = fitted if isinstance(fitted, xgboost.Booster) else fitted.get_booster()
        self.names, self.width = self.booster.feature_names, self.booster.num_features()
        kinds = zip(self.names or (), self.booster.feature_types or (), strict=False)
        self.takes_category = {name: kind == "c" for name, kind in kinds}
        learner = json.loads(self.booster.save_config())["learner"]
        self.objective: str = learner["objective"]["name"]
        self.link = _LINKS.get(self.objective, links.SCORE)
        sizes = learner["learner_model_param"]
        self._learner = learner
        if self.objective == "reg:quantileerror" and int(sizes["num_target"]) > 1:
            alphas = learner["objective"]["quantile_loss_param"]["quantile_alpha"]
            self.quantiles = [float(str(np.float32(one))) for one in alphas.strip("[]()").split(",") if one.strip()]
        is_classifier = isinstance(fitted, xgboost.XGBClassifier)
        if is_classifier or self.objective.startswith(("binary:", "multi:")):
            self.gives = "decision score" if self.link is links.IDENTITY else "probability"
            self.moves_threshold = self.link is links.IDENTITY  # it cuts even a raw score at 0.5
            if int(sizes.get("num_target", 1)) == 1:
                self.classes = list(range(max(int(sizes["num_class"]), 2)))

    @cached_property
    def was_offset(self) -> bool:  # type: ignore[override]
        return _had_margin(self.booster, self._learner)

    def response(self, x: Any) -> Any:
        if self.gives == "decision score":
            return self.score(x, None)
        if hasattr(self.fitted, "predict_proba"):
            return self.fitted.predict_proba(x)
        if self.objective == "multi:softmax":  # predicts class numbers, whose mean would mean nothing
            return links.SOFTMAX.inverse(self.score(x, None))
        return self._predict(x, None, output_margin=False)

    def score(self, x: Any, offset: Floats | None) -> Any:
        return self._predict(x, offset, output_margin=True)

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        with known_format():
            return read_xgboost(self, with_offset)

    def column_shapes(self, reading: Reading[Any], sample_row: Callable[[], Any]) -> dict[int, PieceShape]:
        stored = enumerate(reading.encode.labels)  # type: ignore[attr-defined]
        return {j: PieceShape(1, levels=labels) for j, entry in stored if (labels := _labels(entry))}

    def _predict(self, x: Any, offset: Floats | None, output_margin: bool) -> Any:
        if self.fitted is self.booster:
            matrix = xgboost.DMatrix(x, base_margin=offset, enable_categorical=True)
            return self.booster.predict(matrix, output_margin=output_margin, validate_features=self._has_names(matrix))
        if offset is None:
            return self.fitted.predict(x, output_margin=output_margin)
        # A wrapper predicts in place, where dart mishandles the margin. This is what it does otherwise.
        missing, types = self.fitted.missing, self.fitted.feature_types
        matrix = xgboost.DMatrix(x, base_margin=offset, missing=missing, feature_types=types, enable_categorical=True)
        return self.booster.predict(
            matrix,
            output_margin=output_margin,
            iteration_range=self.fitted._get_iteration_range(None),
            validate_features=self._has_names(matrix),
        )

    def _has_names(self, matrix: Any) -> bool:
        return self.names is not None and matrix.feature_names is not None


def _had_margin(booster: Any, learner: dict[str, Any]) -> bool:
    """Whether the booster seems to have been fitted with a base margin, which XGBoost doesn't record.

    Without one the intercept is already the target's mean, so the first tree's root has a weight near zero. Subsampling
    moves that weight by chance, and the roots of the next trees show by how much.
    """
    sizes, objective = learner["learner_model_param"], learner["objective"]
    is_reweighted = float(objective.get("reg_loss_param", {}).get("scale_pos_weight", 1)) != 1
    if objective["name"] not in _OF_MEANS or is_reweighted or learner["gradient_booster"]["name"] == "gblinear":
        return False
    rounds = min(booster.num_boosted_rounds(), _FIRST_ROUNDS)
    if sizes.get("boost_from_average") != "1" or sizes.get("num_target") != "1" or rounds < 4:
        return False
    if (intercept := float(sizes["base_score"].strip("[]"))) == 0.5:  # the default, which an own objective keeps
        return False
    # Decoding every tree would take longer than many an analysis.
    saved, settings = bytes(booster.save_raw("ubj")), learner["gradient_booster"]
    stride = int(settings.get("gbtree", settings)["gbtree_model_param"]["num_parallel_tree"])
    trees = [decode(saved[key.end() :]) for key in islice(_WEIGHTS.finditer(saved), 0, rounds * stride, stride)]
    if len(trees) < rounds:
        return False
    steps = np.array([weights[0] for weights in trees], float)
    rounding = 1e-4 * (np.abs(trees[0]).max() + abs(intercept) / 10)
    return bool(abs(steps[0]) > rounding + 4 * np.abs(np.diff(steps, 2)).mean())


def _labels(stored: Any) -> list[Any]:
    """A column's stored levels. Empty for text outside ASCII, which XGBoost cuts short."""
    if "offsets" not in stored:
        return list(stored["values"].tolist())
    text = stored["values"].tobytes()
    return [text[start:end].decode() for start, end in pairwise(stored["offsets"].tolist())] if text.isascii() else []


adapt = XGBoostAdapter
