"""ONNX Runtime's sessions, with one input for all columns or one for each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd

from paribus._errors import InputError
from paribus._models.adapters.base import Adapter, as_numbers, to_pandas
from paribus._types import Array

_DTYPES = {"tensor(float)": "float32", "tensor(double)": "float64"}  # the other types' names are NumPy's too
_SCORES = ("tensor(float", "tensor(double)", "seq(map(")
# Field numbers in onnx.proto.
_GRAPH, _NODE, _OPERATOR, _ATTRIBUTE, _NAME, _INTEGERS, _STRINGS = 7, 1, 4, 5, 1, 8, 9


class SessionAdapter(Adapter):
    def __init__(self, fitted: Any) -> None:
        self.fitted, self._inputs, outputs = fitted, fitted.get_inputs(), fitted.get_outputs()
        shapes = [one.shape for one in self._inputs]
        widths = [shape[1] if len(shape) == 2 else 1 for shape in shapes]
        if not shapes or any(len(shape) > 2 for shape in shapes) or (len(shapes) > 1 and set(widths) != {1}):
            raise InputError(
                "An ONNX model must take one table, or one input for each column; this one takes shapes {shapes}.",
                "ONNX 모델은 표 하나 또는 열마다 입력 하나를 받아야 하는데, 이 모델의 입력 모양은 {shapes}입니다.",
                shapes=str(shapes),
            )
        if len(shapes) > 1:
            self.names = [one.name for one in self._inputs]
        self.width = len(shapes) if self.names else widths[0] if shapes[0] and isinstance(widths[0], int) else None
        self._n_rows = shapes[0][0] if shapes[0] and isinstance(shapes[0][0], int) else None  # in every call
        self._output = next((one for one in outputs if one.type.startswith(_SCORES)), outputs[0])
        # A classifier gives its labels first, and then its probabilities.
        if self._output is not outputs[0]:
            self.gives, self.classes = "probability", _class_labels(self._saved())

    def response(self, x: Any) -> Any:
        table = pd.DataFrame(to_pandas(x))
        parts = [table.iloc[:, [j]] for j in range(len(self._inputs))] if self.names else [table]
        tensors = {one.name: _tensor(part, one) for one, part in zip(self._inputs, parts, strict=True)}
        if self._n_rows is None:
            return self._run(tensors)
        batches = np.resize(np.arange(len(table)), (-(-len(table) // self._n_rows), self._n_rows))
        results = [self._run({name: tensor[batch] for name, tensor in tensors.items()}) for batch in batches]
        return np.concatenate([result.reshape(self._n_rows, -1) for result in results])[: len(table)]

    def _run(self, tensors: dict[str, Array]) -> Array:
        (result,) = self.fitted.run([self._output.name], tensors)
        if not isinstance(result, list):
            return np.asarray(result)
        labels = self.classes or list(result[0])  # each row is a dict
        return np.array([[row[label] for label in labels] for row in result], np.float32)

    def _saved(self) -> bytes:
        return bytes(self.fitted._model_bytes or Path(self.fitted._model_path).read_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        """A session doesn't pickle, so a worker makes its own."""
        return _restored, (self._saved(), self.fitted.get_providers())


def _restored(saved: bytes, providers: list[str]) -> SessionAdapter:
    return SessionAdapter(onnxruntime.InferenceSession(saved, providers=providers))


def _tensor(table: Any, wanted: Any) -> Array:
    """ONNX has no missing text, so a gap is an empty string."""
    if wanted.type == "tensor(string)":
        values = table.astype(object).where(table.notna(), "").map(str).to_numpy(object)
    else:
        dtype = np.dtype(_DTYPES.get(wanted.type, wanted.type.removeprefix("tensor(").removesuffix(")")))
        values = as_numbers(table, whole=dtype.kind != "f").astype(dtype)
    return np.ascontiguousarray(values[:, 0] if len(wanted.shape) == 1 else values)


def _class_labels(saved: bytes) -> list[Any] | None:
    """A session doesn't tell them. They are those of the node that names the probabilities, or of a lone classifier."""
    if saved[4:8] == b"ORTM":  # ONNX Runtime's own format
        return None
    found = []
    for node in (node for graph in _fields(memoryview(saved), _GRAPH) for node in _fields(graph, _NODE)):
        for attribute in _fields(node, _ATTRIBUTE):
            if bytes(next(_fields(attribute, _NAME))).startswith(b"classlabels_"):
                labels = [
                    *_fields(attribute, _INTEGERS),
                    *(str(text, "utf-8") for text in _fields(attribute, _STRINGS)),
                ]
                if labels and next(_fields(node, _OPERATOR)) == b"ZipMap":
                    return labels
                found += [labels] * bool(labels)
    return found[0] if len(found) == 1 else None


def _fields(message: memoryview, number: int) -> Iterator[Any]:
    """The values of one field of a protocol buffer, which spares users the `onnx` package."""
    at = 0
    while at < len(message):
        key, at = _varint(message, at)
        value: Any
        if key & 7 == 0:
            value, at = _varint(message, at)
        else:
            size, at = _varint(message, at) if key & 7 == 2 else (8 if key & 7 == 1 else 4, at)
            value, at = message[at : at + size], at + size
        if key >> 3 == number:
            yield value


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    """A signed 64-bit number, and where it ends."""
    value, shift = 0, 0
    while True:
        value, shift, at = value | (message[at] & 127) << shift, shift + 7, at + 1
        if message[at - 1] < 128:
            return value - (value >> 63 << 64), at


adapt = SessionAdapter
