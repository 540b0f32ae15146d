"""Calling a model about which nothing is known but its methods."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from types import MappingProxyType
from typing import Any, Literal

import numpy as np

from paribus._data.source import to_pandas
from paribus._errors import InputError
from paribus._models.adapters.statsmodels_formulas import ComputedTarget
from paribus._models.composition import Composition, affine, one_by_one, through_link
from paribus._models.feed import Feed
from paribus._models.links import IDENTITY, LOG, LOGIT, SCORE, Link, apply_link
from paribus._models.preprocessing.shapes import PieceShape
from paribus._models.structure import DeclinedError, Reading
from paribus._text import Text
from paribus._threads import thread_limit
from paribus._types import Array, Floats

Gives = Literal["prediction", "probability", "decision score"]


class Adapter:
    """Any object with `predict_proba`, `decision_function` or `predict`, or a function.

    A binary classifier may return one column, which is its second class's.
    """

    names: list[str] | None = None  # the columns it was fitted on, if it records them
    width: int | None = None  # or else their number
    # By column, whether it was fitted as a category, if it would silently take codes for numbers.
    takes_category: Mapping[Any, bool] = MappingProxyType({})
    classes: list[Any] | None = None
    target: str | None = None
    computed_target: ComputedTarget | None = None  # if it was fitted to a function of the outcomes
    gives: Gives = "prediction"
    link: Link | None = None
    was_offset = False  # it is known to have been fitted with an offset
    without_offset = Text(  # what its predictions are then, if it is given none
        "The model was fitted with an offset or exposure, which is left out here: values are for one unit of "
        "exposure. To include it, name a column that holds its log, as in paribus.Model(model, offset=...)."
    )
    caveat: Text | None = None  # what a reader of its predictions might not expect
    lost_names: Text | None = None  # why it can't be matched with a table that has names
    quantiles: list[float] | None = None  # those that it predicts, if there are several
    adds_in_float32 = False
    score_factor = 1  # `score` is so many times what a `decision_function` returns
    moves_threshold = False  # the label that it predicts need not be the class with the highest score
    batch_rows = 2**15  # enough to hide the cost of a call, and few enough to bound the model's own memory

    def __init__(self, fitted: Any) -> None:
        self.fitted = fitted
        names, classes = getattr(fitted, "feature_names_in_", None), getattr(fitted, "classes_", None)
        self.names = None if names is None else real_names(names, "Column_")
        self.width = getattr(fitted, "n_features_in_", None)
        if classes is not None and len(classes) and not _has_several_targets(fitted):
            self.classes = np.asarray(classes).tolist()
        if hasattr(fitted, "predict_proba") and getattr(fitted, "_estimator_type", None) != "regressor":
            self.gives = "probability"
        elif hasattr(fitted, "decision_function"):
            self.gives, self.link = "decision score", IDENTITY

    def counts_in_whole_numbers(self) -> bool:
        """Whether it refuses fractions for the type of an input, though it reads none as levels."""
        return False

    def spelling(self, name: Any) -> str:
        """What a column of this name is called in `names`. LightGBM turns spaces into underscores."""
        return str(name).replace(" ", "_")

    def learn(self, rows: Callable[[], Any]) -> None:
        """Find out, from a few rows, what the model doesn't say of its outputs. It may raise if it refuses them."""
        if self.gives != "probability" or self.classes is not None or type(self) is not Adapter:
            return
        try:
            self.response(rows())
        except Exception:  # a class that serves every task has `predict_proba` for regression too
            self.fitted.predict(rows())
            self.gives = "prediction"

    def prepared(self, x: Any) -> Any:
        """The table in a form that the model takes, where its library has only one way to read it."""
        return x

    def response(self, x: Any) -> Any:
        """What the model predicts."""
        if self.gives == "probability":
            return _one_column_a_label(self.fitted.predict_proba(x))
        if self.gives == "decision score":
            return self.fitted.decision_function(x)
        if not hasattr(self.fitted, "predict"):
            return self.fitted(x)
        if self.classes is None:
            return self.fitted.predict(x)
        # Votes are all there is. The mean of class labels would mean nothing; the share of each does.
        return np.asarray(self.fitted.predict(x)).reshape(-1, 1) == np.asarray(self.classes)

    def score(self, x: Any, offset: Floats | None) -> Any:
        """Each row's additive value, for a model with a link."""
        return plus_offset(self._additive(x), offset)

    def _additive(self, x: Any) -> Any:
        assert self.link is not None
        values = np.asarray(self.response(x))
        is_binary = len(self.classes or ()) == 2 and values.ndim == 2 and self.link.name == "logit"
        return apply_link(self.link.name, values[:, -1] if is_binary else values)

    def read(self, feed: Feed) -> Composition:
        """What `score` gives, or `response` if there is no link. Raises `DeclinedError` unless it is sure."""
        asked = len(feed.origins), feed.with_offset
        if asked not in self._readings:
            self._readings[asked] = self.read_core(*asked)
        return feed.structure(self, self._readings[asked])

    @cached_property
    def _readings(self) -> dict[tuple[int, bool], Reading[Any]]:
        """An adapter lasts for one call, which may ask for several engines."""
        return {}

    def read_response(self, feed: Feed) -> Composition:
        """What `response` gives."""
        model = self.read(feed)
        return through_link(model, self.known_link())

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        """Read a single estimator, which is given `width` columns, into plain arrays."""
        raise DeclinedError(Text("its predictions come from code that can only be called, not read"))

    def column_shapes(self, reading: Reading[Any], sample_row: Callable[[], Any]) -> dict[int, PieceShape]:
        """For proofs: the piecewise form of any column of the core's matrix of which `reading` says too little."""
        return {}

    def known_link(self) -> Link:
        if self.link is not None and self.link.function is None:
            raise DeclinedError(
                Text("only the model knows how its scores become predictions (scale='link' avoids that)")
            )
        return self.link or IDENTITY


class StatedLink(Adapter):
    """A model whose link the caller has named."""

    def __init__(self, inner: Adapter, name: str) -> None:
        self.inner, self.fitted, self.target = inner, inner.fitted, inner.target
        self.names, self.width, self.classes, self.gives = (
            inner.names,
            inner.width,
            inner.classes,
            inner.gives,
        )
        self.link = {"identity": IDENTITY, "log": LOG, "logit": LOGIT}.get(name, SCORE)

    def response(self, x: Any) -> Any:
        return self.inner.response(x)

    def read(self, feed: Feed) -> Composition:
        assert self.link is not None
        model = self.read_response(feed)
        if model.n_outputs == len(self.classes or ()) == 2 and self.link == LOGIT:
            model = affine(model, [[0], [1]])
        elif model.n_outputs == 1 and self.gives == "probability" and self.link != LOGIT:
            model = affine(model, [[-1, 1]], [1, 0]) if len(self.classes or ()) == 2 else model
        return model if self.link == IDENTITY else one_by_one(model, partial(apply_link, self.link.name), 1)

    def read_response(self, feed: Feed) -> Composition:
        return self.inner.read_response(feed.for_members())


class FixedOffset(Adapter):
    """A model that is handed the same offset for every row."""

    def __init__(self, inner: Adapter, value: float) -> None:
        self.inner, self.value, self.fitted, self.target = inner, value, inner.fitted, inner.target
        self.classes, self.gives, self.link, self.caveat = inner.classes, inner.gives, inner.link, inner.caveat
        self.names, self.width, self.batch_rows = inner.names, inner.width, inner.batch_rows

    def response(self, x: Any) -> Any:
        return self.known_link().inverse(self._additive(x))

    def _additive(self, x: Any) -> Any:
        return self.inner.score(x, np.full(x.shape[0], self.value))

    def read(self, feed: Feed) -> Composition:
        return affine(self.inner.read(replace(feed, with_offset=True)), 1, self.value)


def in_fixed_batches(run: Callable[[Any], Array], n_rows: int, size: int | None) -> Array:
    """Call a model that takes exactly `size` rows at a time. `run` gets their positions; the last batch is padded."""
    if size is None:
        return run(slice(None))
    batches = np.resize(np.arange(n_rows), (-(-n_rows // size), size))
    return np.concatenate([run(batch).reshape(size, -1) for batch in batches])[:n_rows]


def plus_offset(values: Any, offset: Floats | None) -> Any:
    values = np.asarray(values)
    if offset is None:
        return values
    if values.size != len(offset):
        raise InputError(
            Text("An offset needs a model with one additive value a row; this one gives {shape}.").format(
                shape=values.shape
            )
        )
    return values.ravel() + offset


def thread_option(name: str) -> dict[str, int]:
    """A keyword for libraries that would otherwise take every core, whatever the task's share."""
    return {} if (limit := thread_limit()) is None else {name: limit}


def real_names(names: Any, prefix: str) -> list[str] | None:
    """None for the names that a library makes up when it is fitted on an array."""
    names = list(names)
    return None if names == [f"{prefix}{j}" for j in range(len(names))] else names


def as_numbers(x: Any, whole: bool = False) -> Floats:
    """For libraries that take only tensors, and would silently cut a fraction off."""
    x = to_pandas(x)
    values: Floats = x.to_numpy(float, na_value=np.nan) if hasattr(x, "iloc") else np.asarray(x, float)
    if whole and not (values == np.rint(values)).all():
        raise ValueError("it takes whole numbers, and was given fractions or missing values")
    return values


def _has_several_targets(classifier: Any) -> bool:
    """Then `classes_` lists each target's classes, or numbers the targets."""
    binarizer = getattr(classifier, "_label_binarizer", getattr(classifier, "label_binarizer_", None))
    return isinstance(classifier.classes_[0], np.ndarray | list) or "multilabel" in getattr(binarizer, "y_type_", "")


def _one_column_a_label(probabilities: Any) -> Any:
    """A classifier of several yes-or-no targets returns a list, with two columns for each."""
    if not isinstance(probabilities, list) or np.ndim(probabilities[0]) != 2:
        return probabilities
    if any(target.shape[1] != 2 for target in probabilities):
        raise InputError(
            Text(
                "A classifier of several targets must have two classes in each. Otherwise pass a function that "
                "picks one target, such as `lambda t: model.predict_proba(t)[0]`."
            )
        )
    return np.column_stack([target[:, 1] for target in probabilities])
