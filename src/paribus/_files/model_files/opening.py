"""Telling what kind of model a file holds, and loading it."""

import importlib
import os
import pkgutil
import re
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import joblib

from paribus._errors import InputError, ParibusError, warn
from paribus._files.model_files import native
from paribus._models.adapters import adapt
from paribus._models.model import Model
from paribus._paths import MODEL, os_reason, protect
from paribus._text import Text

# A pickle, or joblib's zlib, gzip, bz2, xz, lzma or lz4 round one.
_PICKLE_START = re.compile(rb"\x80|x[\x01\x5e\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|\]\x00|\x04\x22\x4d\x18")
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib")
_CODE_FREE_SUFFIXES = (".skops", ".txt", ".json", ".ubj", ".cbm", ".onnx")
_EXTRAS = {
    "lightgbm": "LightGBM",
    "xgboost": "XGBoost",
    "catboost": "CatBoost",
    "skops": "skops",
    "onnxruntime": "ONNX Runtime",
}
_TRUSTED_PACKAGES = ("sklearn", "numpy", "scipy", "lightgbm", "xgboost", "catboost", "paribus")
# Those packages also have functions that open files and run code, so functions are trusted one by one.
_TRUSTED_PARTS = re.compile(
    r"collections\.(OrderedDict|defaultdict)|builtins\.bytearray|functools\.partial"
    r"|sklearn\.utils\.validation\.check_array|sklearn\.(metrics|feature_selection)\.[\w.]+|paribus\.[\w.]+"
)
_TRIAL_SECONDS = 300


def open_model(path: str | os.PathLike[str]) -> Any:
    """Load a pickle, joblib, skops, LightGBM, XGBoost, CatBoost or ONNX file. The first two run code."""
    source = Path(path).expanduser()
    try:
        kind = _kind(source)
    except OSError as error:
        raise InputError(
            Text("Can't read the model {path!r}: {reason}. Check the path.").format(
                path=os.fspath(path), reason=os_reason(error)
            )
        ) from error
    protect(source, MODEL)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = _load(source, kind)
    versions = {getattr(item.message, "original_sklearn_version", None) for item in caught} - {None}
    if versions:
        warn(
            Text(
                "{file!r} was saved by scikit-learn {versions}, which is not the installed version. "
                "It may predict differently: install that version, or fit the model again."
            ).format(file=source.name, versions=list(versions))
        )
    _check_is_model(model, source)
    return model


def _kind(path: Path) -> str:
    with path.open("rb") as file:
        start = file.read(4096)
    suffix = path.suffix.lower()
    if start.startswith(b"CBM1"):
        return "catboost cbm"
    if start.startswith(b"PK\x03\x04") and suffix != ".xlsx":
        return "skops"
    if re.match(rb"(\xef\xbb\xbf)?tree\r?\nversion=", start):
        return "lightgbm"
    if re.match(rb'\{\s*"learner"|\{(?s:.{2,9})learner', start):
        return "xgboost"
    if re.match(rb'\{\s*"(ctr_data|features_info|model_info)"', start):
        return "catboost json"
    if suffix == ".onnx" and not start.startswith(b"\x80"):  # the format has no mark of its own
        return "onnxruntime"
    if _PICKLE_START.match(start) or suffix in _PICKLE_SUFFIXES:
        if suffix not in _CODE_FREE_SUFFIXES:
            return "pickle"
        if start.startswith(b"\x80"):
            raise InputError(
                Text(
                    "{file!r} is a pickle, which runs code when it is opened, but is named as a format that "
                    "doesn't. If you trust it, rename it to end in .pkl."
                ).format(file=path.name)
            )
    raise InputError(
        Text(
            "{file!r} is not a saved model. --model takes a pickle, joblib, skops or ONNX (.onnx) file, or one written "
            "by save_model in LightGBM (text), XGBoost (json, ubj) or CatBoost (cbm, json)."
        ).format(file=path.name)
    )


def _load(path: Path, kind: str) -> Any:
    library = kind.split()[0]
    try:
        if kind == "pickle":
            return joblib.load(path)
        if kind == "skops":
            return _load_skops(path)
        importlib.import_module(library)
        _try_elsewhere(path, kind)
        return native.load(path, kind)
    except InputError:
        raise
    except ModuleNotFoundError as error:
        package = (error.name or library).split(".")[0]
        way_out = (
            Text("Install it: pip install 'paribus[{package}]'.").format(package=package)
            if package in _EXTRAS
            else Text("Install the packages, in the versions, that the model was saved with.")
        )
        raise InputError(
            Text("{file!r} needs {module!r}, which is not installed. {way_out}").format(
                file=path.name, module=error.name, way_out=way_out
            )
        ) from error
    except Exception as error:  # unpickling can raise anything
        cause = ": ".join([type(error).__name__, *str(error).splitlines()[:1]])[:200]
        raise InputError(
            Text(
                "Can't open {file!r} as a {kind} file ({cause}). "
                "It is damaged, or needs other versions or code from the program that saved it. "
                "Copy or save it again."
            ).format(file=path.name, kind=kind, cause=cause)
        ) from error


def _try_elsewhere(path: Path, kind: str) -> None:
    """Load it in a process of its own first: on a damaged file these libraries can abort or crash."""
    command = [sys.executable, "-P", native.__file__, str(path), kind]
    if subprocess.run(command, capture_output=True, timeout=_TRIAL_SECONDS, check=False).returncode:
        library = _EXTRAS[kind.split()[0]]
        raise InputError(
            Text(
                "{library} can't open {file!r}. It is damaged, cut short, or from a newer {library}. "
                "Copy or save it again."
            ).format(library=library, file=path.name)
        )


def _load_skops(path: Path) -> Any:
    import skops.io

    types = skops.io.get_untrusted_types(file=path)
    if refused := [name for name in types if not _is_trusted(name)]:
        raise InputError(
            Text(
                "{file!r} holds types that are not trusted: {types}. "
                "Only those of scikit-learn, NumPy, SciPy, the boosters and paribus are. "
                "If you trust the file, load it in Python with skops.io.load and call paribus there."
            ).format(file=path.name, types=refused)
        )
    return skops.io.load(path, trusted=types)


def _is_trusted(name: str) -> bool:
    is_part = bool(_TRUSTED_PARTS.fullmatch(name))
    if "__" in name or not (is_part or name.split(".")[0] in _TRUSTED_PACKAGES):
        return False
    found = pkgutil.resolve_name(name)
    # A trusted module also holds whatever it imported, so ask the object where it is from.
    home = str(getattr(found, "__module__", "")).split(".")[0]
    if is_part:
        return home == name.split(".")[0]
    return isinstance(found, type) and home in _TRUSTED_PACKAGES


def _check_is_model(model: Any, path: Path) -> None:
    try:
        adapt(model.fitted if isinstance(model, Model) else model)
    except ParibusError as error:
        raise InputError(
            Text("{file!r} holds no usable model. {error}").format(file=path.name, error=error.text)
        ) from error
