"""ONNX Runtime's sessions, with one input for all columns or one for each."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
import pandas as pd

from paribus._data.source import to_pandas
from paribus._errors import InputError
from paribus._models.adapters.base import Adapter, Gives, as_numbers, in_fixed_batches
from paribus._models.adapters.onnx_labels import class_labels
from paribus._models.links import IDENTITY
from paribus._text import Text
from paribus._types import Array

_DTYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}  # the other types' names are NumPy's too
_SCORES = ("tensor(float", "tensor(double)", "seq(map(")
_ENCODERS = re.compile(rb"OneHot|LabelEncoder|CategoryMapper")  # operators that read levels
_SLACK = 1e-3  # for sums in single or half precision
_AGREEING = 0.8  # the least share of rows whose label is that of the highest output: votes may tie


class _Meaning(NamedTuple):
    gives: Gives
    classes: list[Any] | None = None
    column: int | None = None  # of two, the one that is the second class's score
    is_gap: bool = False  # that score is the second column less the first


class SessionAdapter(Adapter):
    _meaning = _Meaning("prediction")

    def __init__(self, fitted: Any) -> None:
        self.fitted, self._inputs, outputs = fitted, fitted.get_inputs(), fitted.get_outputs()
        shapes = [one.shape for one in self._inputs]
        widths = [shape[1] if len(shape) == 2 else 1 for shape in shapes]
        if not shapes or any(len(shape) > 2 for shape in shapes) or (len(shapes) > 1 and set(widths) != {1}):
            raise InputError(
                Text(
                    "An ONNX model must take one table, or one input for each column; this one takes shapes {shapes}."
                ).format(shapes=str(shapes))
            )
        if len(shapes) > 1:
            self.names = [one.name for one in self._inputs]
        self.width = len(shapes) if self.names else widths[0] if shapes[0] and isinstance(widths[0], int) else None
        self._n_rows = shapes[0][0] if shapes[0] and isinstance(shapes[0][0], int) else None  # in every call
        scores = [one for one in outputs if one.type.startswith(_SCORES)]
        self._label = next((one.name for one in outputs if not one.type.startswith(_SCORES)), None) if scores else None
        # With zipmap="columns", each class has an output of its own.
        is_split = self._label and all(len(one.shape) == 1 and one.name[0] in "is" for one in scores)
        self._outputs = [one.name for one in (scores if is_split else (scores or outputs)[:1])]
        self._keys: list[Any] | None = None  # of an output whose rows are dicts

    def spelling(self, name: Any) -> str:
        """skl2onnx makes an identifier of each column's name."""
        return re.sub(r"^(?=[0-9])|[^\w+]", "_", str(name))

    def counts_in_whole_numbers(self) -> bool:
        return any("int" in one.type for one in self._inputs) and not _ENCODERS.search(self._saved())

    def learn(self, rows: Callable[[], Any]) -> None:
        if self._label is None and not self.fitted.get_outputs()[0].type.startswith("seq(map("):
            return
        x = rows()
        values = self._run(self._outputs, x)
        if self._label is None:  # dicts of probabilities are all that it gives
            self._take(_Meaning("probability", self._keys))
            return
        labels, declared = self._run([self._label], x), self._keys or class_labels(self._saved(), self._label)
        if (usable := np.isfinite(values).all(axis=1)).any():
            self._take(_meaning(values[usable], labels[usable], declared))

    def _take(self, meaning: _Meaning) -> None:
        self._meaning, self.gives, self.classes = meaning, meaning.gives, meaning.classes
        self.link = IDENTITY if meaning.gives == "decision score" else None

    def response(self, x: Any) -> Any:
        values = self._run(self._outputs, x)
        if self._meaning.is_gap:
            return np.diff(values, axis=1)
        return values if self._meaning.column is None else values[:, [self._meaning.column]]

    def _run(self, outputs: list[str], x: Any) -> Array:
        """These outputs side by side."""
        table = pd.DataFrame(to_pandas(x))
        parts = [table.iloc[:, [j]] for j in range(len(self._inputs))] if self.names else [table]
        tensors = {one.name: _tensor(part, one) for one, part in zip(self._inputs, parts, strict=True)}

        def run(batch: Any) -> Array:
            results = self.fitted.run(outputs, {name: tensor[batch] for name, tensor in tensors.items()})
            return np.column_stack([self._as_array(one) for one in results])

        return in_fixed_batches(run, len(table), self._n_rows)

    def _as_array(self, result: Any) -> Array:
        if not isinstance(result, list):
            return np.atleast_1d(result)
        self._keys = keys = list(result[0])
        return np.array([[row[key] for key in keys] for row in result], np.float32)

    def _saved(self) -> bytes:
        return bytes(self.fitted._model_bytes or Path(self.fitted._model_path).read_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        """A session doesn't pickle, so a worker makes its own."""
        return _restored, (self._saved(), self.fitted.get_providers(), self._meaning)


def _restored(saved: bytes, providers: list[str], meaning: _Meaning) -> SessionAdapter:
    adapter = SessionAdapter(onnxruntime.InferenceSession(saved, providers=providers))
    adapter._take(meaning)
    return adapter


def _tensor(table: Any, wanted: Any) -> Array:
    """ONNX has no missing text, so a gap is an empty string."""
    if wanted.type == "tensor(string)":
        values = table.astype(object).where(table.notna(), "").map(str).to_numpy(object)
    else:
        dtype = np.dtype(_DTYPES.get(wanted.type, wanted.type.removeprefix("tensor(").removesuffix(")")))
        values = as_numbers(table, whole=dtype.kind != "f").astype(dtype)
    return np.ascontiguousarray(values[:, 0] if len(wanted.shape) == 1 else values)


def _meaning(values: Array, labels: Array, declared: list[Any] | None) -> _Meaning:
    """What a classifier's outputs are, since converters call them all "probabilities"."""
    width, is_share = values.shape[1], bool(((values > -_SLACK) & (values < 1 + _SLACK)).all())
    if labels.shape[1] > 1:  # several yes-or-no targets
        return _Meaning("probability" if is_share else "prediction")
    labels, leaders = labels[:, 0], values.argmax(axis=1)
    if width == 1:
        return _meaning_of_one(values[:, 0], labels, declared, is_share)
    classes = declared if declared and len(declared) == width else _classes_shown(labels, leaders, width)
    if classes is None:
        return _Meaning("prediction")
    # A probability that was calibrated afterwards need not follow the label.
    if is_share and classes is declared and np.allclose(values.sum(axis=1), 1, atol=_SLACK):
        return _Meaning("probability", classes)
    agreement = np.mean(np.array(classes, object)[leaders] == labels)
    if width == 2 and np.allclose(values[:, 0], -values[:, 1]):  # a score and its negative, in either order
        return _Meaning("decision score", classes, column=int(agreement >= 0.5))
    if agreement < _AGREEING:
        return _Meaning("prediction")
    if is_share:
        return _Meaning("probability", classes)
    if width == 2 and not np.allclose(values.sum(axis=1), 1, atol=_SLACK):  # two logits
        return _Meaning("decision score", classes, is_gap=True)
    return _Meaning("decision score", classes, column=1 if width == 2 else None)


def _meaning_of_one(values: Array, labels: Array, declared: list[Any] | None, is_share: bool) -> _Meaning:
    """A score changes the label at zero, and a probability somewhere above it."""
    classes = declared if declared and len(declared) == 2 else None
    known = classes or sorted(set(labels.tolist()))
    is_second = labels == (known[1] if len(known) == 2 else 1)
    if np.mean(is_second == (values > 0)) >= _AGREEING and not (is_share and not is_second.all()):
        return _Meaning("decision score", classes)
    return _Meaning("probability", classes) if is_share else _Meaning("prediction")


def _classes_shown(labels: Array, leaders: Array, width: int) -> list[Any] | None:
    """For a graph that lists none: every class has turned up, or the labels are the outputs' positions."""
    seen: list[Any] = sorted(set(labels.tolist()))
    return seen if len(seen) == width else list(range(width)) if seen == np.unique(leaders).tolist() else None


adapt = SessionAdapter
