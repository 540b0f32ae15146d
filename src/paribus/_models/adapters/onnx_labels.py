"""An ONNX classifier's classes, from its saved graph: a session doesn't tell them."""

from collections.abc import Iterator
from typing import Any

import numpy as np

# Field numbers in onnx.proto.
_GRAPH = 7
_NODE, _INITIALIZER = 1, 5
_INPUT, _OUTPUT, _OPERATOR, _ATTRIBUTE = 1, 2, 4, 5
_NAME, _INTEGERS, _STRINGS = 1, 8, 9
_TYPE, _INT32_DATA, _STRING_DATA, _INT64_DATA, _TENSOR_NAME, _RAW_DATA = 2, 5, 6, 7, 8, 9
_RAW_TYPES = {6: "<i4", 7: "<i8"}

_KEEP_VALUES = (b"Identity", b"Cast", b"Reshape", b"Squeeze", b"Unsqueeze", b"Flatten")
_LOOK_UP = (b"ArrayFeatureExtractor", b"Gather")


def class_labels(saved: bytes, output: str) -> list[Any] | None:
    """The list from which this output takes its labels. The members of an ensemble have other lists."""
    if saved[4:8] == b"ORTM":  # ONNX Runtime's own format
        return None
    graph = next(_fields(memoryview(saved), _GRAPH))
    makers = {bytes(name): node for node in _fields(graph, _NODE) for name in _fields(node, _OUTPUT)}
    node = makers.get(output.encode())
    while node is not None and _first(node, _OPERATOR) in _KEEP_VALUES:
        node = makers.get(_first(node, _INPUT))
    if node is None:
        return None
    if _first(node, _OPERATOR) in _LOOK_UP:
        named = (one for one in _fields(graph, _INITIALIZER) if _first(one, _TENSOR_NAME) == _first(node, _INPUT))
        return next(map(_tensor_values, named), None) or None
    lists = (one for one in _fields(node, _ATTRIBUTE) if _first(one, _NAME).startswith(b"classlabels_"))
    return [label for one in lists for label in (*_integers(one, _INTEGERS), *_texts(one, _STRINGS))] or None


def _tensor_values(tensor: memoryview) -> list[Any]:
    if (raw := _first(tensor, _RAW_DATA)) and (dtype := _RAW_TYPES.get(next(_fields(tensor, _TYPE)))):
        return list(np.frombuffer(raw, dtype).tolist())
    return [*_integers(tensor, _INT32_DATA), *_integers(tensor, _INT64_DATA), *_texts(tensor, _STRING_DATA)]


def _first(message: memoryview, number: int) -> bytes:
    return bytes(next(_fields(message, number), b""))


def _texts(message: memoryview, number: int) -> list[str]:
    return [str(text, "utf-8") for text in _fields(message, number)]


def _integers(message: memoryview, number: int) -> Iterator[int]:
    """They are written one by one, or packed."""
    for field in _fields(message, number):
        if isinstance(field, int):
            yield field
            continue
        at = 0
        while at < len(field):
            value, at = _varint(field, at)
            yield value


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
