"""Universal Binary JSON, as much of it as XGBoost writes. It saves and loads several times faster than its JSON."""

import struct
from typing import Any

import numpy as np

_FORMATS = {"i": ">b", "U": ">B", "I": ">h", "l": ">i", "L": ">q", "d": ">f", "D": ">d"}
_NUMBERS = {ord(marker): struct.Struct(form) for marker, form in _FORMATS.items()}
_DTYPES = {ord(marker): np.dtype(form) for marker, form in _FORMATS.items()}
_CONSTANTS = {ord("T"): True, ord("F"): False, ord("Z"): None}
_OBJECT, _OBJECT_END, _ARRAY, _TEXT, _TYPED = b"{}[S$"
_LENGTH = _NUMBERS[ord("L")]  # XGBoost writes every length in 64 bits


def decode(data: bytes) -> Any:
    """Arrays of one numeric type become NumPy arrays, which are big-endian views of `data`."""
    return _value(data, 0)[0]


def _value(data: bytes, at: int) -> tuple[Any, int]:
    """The value that starts at a position, and the position after it."""
    marker = data[at]
    if marker == _ARRAY:
        return _array(data, at + 1)
    if marker == _OBJECT:
        members, at = {}, at + 1
        while data[at] != _OBJECT_END:
            key, at = _text(data, at)
            members[key], at = _value(data, at)
        return members, at + 1
    if marker == _TEXT:
        return _text(data, at + 1)
    if marker in _CONSTANTS:
        return _CONSTANTS[marker], at + 1
    return _NUMBERS[marker].unpack_from(data, at + 1)[0], at + 1 + _NUMBERS[marker].size


def _text(data: bytes, at: int) -> tuple[str, int]:
    end = at + 9 + _LENGTH.unpack_from(data, at + 1)[0]
    return data[at + 9 : end].decode(), end


def _array(data: bytes, at: int) -> tuple[Any, int]:
    if data[at] == _TYPED:  # $, the type, #, L, the length
        typed = np.frombuffer(data, _DTYPES[data[at + 1]], _LENGTH.unpack_from(data, at + 4)[0], at + 12)
        return typed, at + 12 + typed.nbytes
    count, at, items = _LENGTH.unpack_from(data, at + 2)[0], at + 10, []
    for _ in range(count):
        item, at = _value(data, at)
        items.append(item)
    return items, at
