"""The saved form of results: JSON, with a format version and a checksum.

A record and its fields keep the tags that they were first saved under, whatever they are called in the code.
"""

import base64
import datetime
import hashlib
import json
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.column import objects
from paribus._locales import languages
from paribus._paths import replacing
from paribus._text import Given, Text
from paribus._version import __version__

FORMAT_VERSION = 3
# The saved tags of records and fields that have since been renamed.
TAGS = {
    "SeriesMetadata": "Track",
    "metadata": "tracks",
    "meta": "track",
    "why_unproved": "doubt",
    "learner": "family",
    "is_learner_asked": "is_family_asked",
}
_NAMES = {tag: name for name, tag in TAGS.items()}
_NOT_SAVED = ("blank",)  # only engines need it


def write_result(kind: str, data: Any, path: str | os.PathLike[str]) -> None:
    content = {"kind": kind, "result": encode(data)}
    header = {"format": "paribus", "format_version": FORMAT_VERSION, "written_by": __version__}
    text = json.dumps(header | {"checksum": checksum(content)} | content, ensure_ascii=False, allow_nan=False)
    with replacing(path) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def checksum(content: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps([content["kind"], content["result"]], sort_keys=True).encode()).hexdigest()


def encode(value: Any) -> Any:
    if is_dataclass(value):
        saved = [field.name for field in fields(value) if field.name not in _NOT_SAVED]
        kind = type(value).__name__
        return {"type": TAGS.get(kind, kind)} | {TAGS.get(name, name): encode(getattr(value, name)) for name in saved}
    if isinstance(value, Text):
        return {"type": "text"} | {language: value.say(language) for language in languages()}
    if isinstance(value, np.ndarray) and value.dtype == np.float32 and value.ndim > 2:
        # Posterior draws, which would be four times the size as decimals.
        packed = base64.b64encode(value.astype("<f4").tobytes()).decode()
        return {"type": "float32 array", "shape": list(value.shape), "base64": packed}
    if isinstance(value, np.ndarray):
        return {"type": "array", "dtype": str(value.dtype), "shape": list(value.shape), "values": _cells(value)}
    if isinstance(value, tuple | list):
        return [encode(item) for item in value]
    return _encode_label(value)


def _cells(array: Any) -> Any:
    if array.dtype.kind == "O":
        return [encode(item) for item in array]
    if array.dtype.kind == "f":
        return np.where(np.isnan(array), np.array(None), array).ravel().tolist()
    return (array.astype(str) if array.dtype.kind in "MU" else array).ravel().tolist()


def _encode_label(value: Any) -> Any:
    """Kinds of label that JSON lacks are tagged; any other is saved as its text."""
    if isinstance(value, np.datetime64):
        return {"type": "datetime64", "value": str(value)}
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "float", "value": str(value)}
    if isinstance(value, datetime.datetime):
        return {"type": "timestamp", "value": value.isoformat(), "zone": getattr(value.tzinfo, "key", None)}
    if isinstance(value, datetime.date):
        return {"type": "date", "value": value.isoformat()}
    if isinstance(value, pd.Interval):
        return {"type": "interval", "value": encode((value.left, value.right, value.closed))}
    return value if value is None or isinstance(value, str | int | float) else str(value)


def decode(saved: Any, records: Mapping[str, Callable[..., Any]]) -> Any:
    if isinstance(saved, list):
        return tuple(decode(item, records) for item in saved)
    if not isinstance(saved, dict):
        return saved
    kind: str = _NAMES.get(saved["type"]) or saved["type"]
    if kind in records:
        parts = {_NAMES.get(tag, str(tag)): decode(value, records) for tag, value in saved.items() if tag != "type"}
        return records[kind](**parts)
    if kind == "array" and saved["dtype"] == "object":
        return objects(decode(saved["values"], records))
    if kind == "array":
        return np.array(saved["values"], saved["dtype"]).reshape(saved["shape"])
    if kind == "float32 array":
        return np.frombuffer(base64.b64decode(saved["base64"]), "<f4").reshape(saved["shape"])
    if kind == "text":
        return Given({language: words for language, words in saved.items() if language != "type"})
    if kind == "timestamp":
        moment = pd.Timestamp(saved["value"])
        return moment.tz_convert(saved["zone"]) if saved["zone"] else moment
    if kind == "interval":
        return pd.Interval(*decode(saved["value"], records))
    readers: dict[str, Any] = {"datetime64": np.datetime64, "float": float, "date": datetime.date.fromisoformat}
    return readers[kind](saved["value"])
