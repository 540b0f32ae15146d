"""scikit-learn's estimators, pipelines and search objects."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from paribus._errors import InputError
from paribus._models import adapters
from paribus._models.adapters.base import Adapter
from paribus._models.adapters.sklearn_meta import Method, read_meta_estimator
from paribus._models.composition import Composition, affine
from paribus._models.feed import Feed
from paribus._models.links import IDENTITY, LOG, LOGIT, SCORE, SOFTMAX, Link
from paribus._models.preprocessing.shapes import PieceShape, of_levels
from paribus._models.readers.sklearn import read_kernel, read_linear, read_network
from paribus._models.readers.sklearn_trees import read_trees
from paribus._models.readers.trees import known_format
from paribus._models.structure import Reading, unknown_kind
from paribus._models.wrappers import class_names, run_steps, split_pipeline, wrapped_estimator
from paribus._text import Text
from paribus._types import Floats

_RESPONSE_METHODS: dict[str, Method] = {
    "probability": "predict_proba",
    "decision score": "decision_function",
    "prediction": "predict",
}
_LOGISTIC = {
    "LogisticRegression",
    "LinearDiscriminantAnalysis",
    "GradientBoostingClassifier",
    "HistGradientBoostingClassifier",
}


def adapt(fitted: Any) -> Adapter:
    kinds = class_names(fitted)
    if "Pipeline" in kinds:
        return PipelineAdapter(fitted, *split_pipeline(fitted))
    if "BaseThresholdClassifier" in kinds:  # its threshold moves only its labels, and may need no fitting
        inner = adapters.adapt(wrapped_estimator(fitted))
        inner.moves_threshold = True
        return inner
    require_fitted(fitted)
    if kinds & {"BaseSearchCV", "FrozenEstimator"}:
        return adapters.adapt(wrapped_estimator(fitted))
    return EstimatorAdapter(fitted)


def require_fitted(fitted: Any) -> None:
    try:
        check_is_fitted(fitted)
    except NotFittedError:
        raise InputError(
            Text("The model must be fitted, but this {kind} is not. Call `fit`.").format(kind=type(fitted).__name__)
        ) from None


class EstimatorAdapter(Adapter):
    def __init__(self, fitted: Any) -> None:
        super().__init__(fitted)
        if "BaseMultilayerPerceptron" in class_names(fitted):
            self.batch_rows = 2**13  # its hidden layers then stay in the processor's cache
        by_pairs = getattr(fitted, "decision_function_shape", None) == "ovo" and len(self.classes or ()) > 2
        if by_pairs and self.gives == "decision score":
            raise InputError(Text("A decision score is needed for each class. Set decision_function_shape='ovr'."))
        if self.gives == "probability" and hasattr(fitted, "decision_function") and not by_pairs:
            self.link = _classifier_link(fitted, len(self.classes or ()))
            # The softmax of a score and its negative.
            is_doubled = len(self.classes or ()) == 2 and _multi_class(fitted) == "multinomial"
            self.score_factor = 2 if is_doubled else 1
        elif is_regressor(fitted):
            self.link = _regressor_link(fitted)

    def _additive(self, x: Any) -> Any:
        if self.gives != "probability":
            return super()._additive(x)
        return self.fitted.decision_function(x) * self.score_factor

    def read(self, feed: Feed) -> Composition:
        if "BaseMultilayerPerceptron" in class_names(self.fitted):
            return read_network(self, feed)
        if self.link is None or self.gives != "probability":
            return self._read_members(feed) or super().read(feed)
        return self._read_members(feed, "decision_function") or affine(super().read(feed), self.score_factor)

    def read_response(self, feed: Feed) -> Composition:
        return self._read_members(feed) or super().read_response(feed)

    def _read_members(self, feed: Feed, method: Method | None = None) -> Composition | None:
        """What a method gives, which by default is the one that `response` calls."""
        return read_meta_estimator(self.fitted, method or _RESPONSE_METHODS[self.gives], feed)

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        reading: Reading[Any] | None = read_linear(self.fitted) or read_kernel(self.fitted)
        with known_format():
            reading = reading or read_trees(self.fitted)
        if reading is None:
            raise unknown_kind(self.fitted)
        return reading

    def column_shapes(self, reading: Reading[Any], sample_row: Callable[[], Any]) -> dict[int, PieceShape]:
        if getattr(self.fitted, "is_categorical_", None) is None:
            return {}
        # Histogram boosting puts these columns first.
        return dict(enumerate(map(of_levels, self.fitted._preprocessor.named_transformers_["encoder"].categories_)))


class PipelineAdapter(Adapter):
    """`steps` are the transformers, in order, and `final` is the adapter of the last step."""

    def __init__(self, fitted: Any, steps: Sequence[Any], final: Any) -> None:
        self.fitted, self.steps, self.final = fitted, steps, adapters.adapt(final)
        first = Adapter(self.steps[0]) if self.steps else self.final
        self.names, self.width = first.names, first.width
        if type(first.fitted).__name__ == "BinningProcess":  # optbinning's, which has its own word for them
            self.names = list(first.fitted.variable_names)
        self.classes, self.gives, self.link = self.final.classes, self.final.gives, self.final.link
        self.moves_threshold, self.score_factor = self.final.moves_threshold, self.final.score_factor
        self.without_offset = self.final.without_offset
        self.quantiles = self.final.quantiles

    @property
    def was_offset(self) -> bool:  # type: ignore[override]
        return self.final.was_offset

    def response(self, x: Any) -> Any:
        return self.final.response(run_steps(self.steps, x))

    def score(self, x: Any, offset: Floats | None) -> Any:
        return self.final.score(run_steps(self.steps, x), offset)

    def read(self, feed: Feed) -> Composition:
        return self.final.read(feed.through(self.steps))

    def read_response(self, feed: Feed) -> Composition:
        return self.final.read_response(feed.through(self.steps))


def _multi_class(fitted: Any) -> Any:
    """Since version 1.8 it is no parameter, and is ignored in a model that was saved with it."""
    return fitted.get_params(deep=False).get("multi_class") if "LogisticRegression" in class_names(fitted) else None


def _classifier_link(fitted: Any, n_classes: int) -> Link:
    kinds, loss = class_names(fitted), getattr(fitted, "loss", "log_loss")
    if n_classes == 2 and "GradientBoostingClassifier" in kinds and loss == "exponential":
        return replace(LOGIT, factor=2.0)
    if n_classes == 2 and loss == "log_loss" and kinds & {*_LOGISTIC, "SGDClassifier"}:
        return LOGIT
    one_against_rest = _multi_class(fitted) == "ovr" or getattr(fitted, "solver", "") == "liblinear"
    return SOFTMAX if n_classes > 2 and loss == "log_loss" and kinds & _LOGISTIC and not one_against_rest else SCORE


def _regressor_link(fitted: Any) -> Link | None:
    kinds, loss = class_names(fitted), getattr(fitted, "loss", "")
    if "TweedieRegressor" in kinds:
        return LOG if fitted.link == "log" or (fitted.link == "auto" and fitted.power > 0) else IDENTITY
    if kinds & {"PoissonRegressor", "GammaRegressor"} or loss in ("poisson", "gamma"):
        return LOG
    if "BaseForest" in kinds or "GradientBoostingRegressor" in kinds:
        return IDENTITY
    # What a wrapper adds up depends on the models inside it, and a loss object has a link of its own.
    wraps_others = any(hasattr(fitted, name) for name in ("estimator", "estimators", "regressor", "base_estimator"))
    return None if wraps_others or not isinstance(loss, str) else IDENTITY
