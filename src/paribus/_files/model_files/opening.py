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

from paribus._errors import InputError, ParibusError, listing, warn
from paribus._files.model_files import native
from paribus._models.adapters import adapt
from paribus._models.model import Model

# A pickle, or joblib's zlib, gzip, bz2, xz, lzma or lz4 round one.
_PICKLE_START = re.compile(rb"\x80|x[\x01\x5e\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|\]\x00|\x04\x22\x4d\x18")
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".joblib")
_CODE_FREE_SUFFIXES = (".skops", ".txt", ".json", ".ubj", ".cbm")
_EXTRAS = {"lightgbm": "LightGBM", "xgboost": "XGBoost", "catboost": "CatBoost", "skops": "skops"}
_TRUSTED_PACKAGES = ("sklearn", "numpy", "scipy", "lightgbm", "xgboost", "catboost", "paribus")
# Those packages also have functions that open files and run code, so functions are trusted one by one.
_TRUSTED_PARTS = re.compile(
    r"collections\.(OrderedDict|defaultdict)|builtins\.bytearray|functools\.partial"
    r"|sklearn\.utils\.validation\.check_array|sklearn\.(metrics|feature_selection)\.[\w.]+|paribus\.[\w.]+"
)
_TRIAL_SECONDS = 300


def open_model(path: str | os.PathLike[str]) -> Any:
    """Load a pickle, joblib, skops, LightGBM, XGBoost or CatBoost file. The first two run code."""
    source = Path(path).expanduser()
    try:
        kind = _kind(source)
    except OSError as error:
        raise InputError(f"Can't read the model {os.fspath(path)!r}: {error.strerror}. Check the path.") from error
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = _load(source, kind)
    versions = {getattr(item.message, "original_sklearn_version", None) for item in caught} - {None}
    if versions:
        warn(
            f"{source.name!r} was saved by scikit-learn {listing(versions)}, which is not the installed "
            "version. It may predict differently: install that version, or fit the model again."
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
    if _PICKLE_START.match(start) or suffix in _PICKLE_SUFFIXES:
        if suffix not in _CODE_FREE_SUFFIXES:
            return "pickle"
        if start.startswith(b"\x80"):
            raise InputError(
                f"{path.name!r} is a pickle, which runs code when it is opened, but is named as a format "
                "that doesn't. If you trust it, rename it to end in .pkl."
            )
    raise InputError(
        f"{path.name!r} is not a saved model. --model takes a pickle, joblib or skops file, or one "
        "written by save_model in LightGBM (text), XGBoost (json, ubj) or CatBoost (cbm, json)."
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
            f"Install it: pip install 'paribus[{package}]'."
            if package in _EXTRAS
            else "Install the packages, in the versions, that the model was saved with."
        )
        raise InputError(f"{path.name!r} needs {error.name!r}, which is not installed. {way_out}") from error
    except Exception as error:  # unpickling can raise anything
        cause = (str(error).splitlines() or [type(error).__name__])[0][:200]
        raise InputError(
            f"Can't open {path.name!r} as a {kind} file ({cause}). It is damaged, or needs other versions or "
            "code from the program that saved it. Copy or save it again."
        ) from error


def _try_elsewhere(path: Path, kind: str) -> None:
    """Load it in a process of its own first: on a damaged file these libraries can abort or crash."""
    command = [sys.executable, "-P", native.__file__, str(path), kind]
    if subprocess.run(command, capture_output=True, timeout=_TRIAL_SECONDS, check=False).returncode:
        library = _EXTRAS[kind.split()[0]]
        raise InputError(
            f"{library} can't open {path.name!r}. It is damaged, cut short, or from a newer {library}. "
            "Copy or save it again."
        )


def _load_skops(path: Path) -> Any:
    import skops.io

    types = skops.io.get_untrusted_types(file=path)
    if refused := [name for name in types if not _is_trusted(name)]:
        raise InputError(
            f"{path.name!r} holds types that are not trusted: {listing(refused)}. Only those of scikit-learn, "
            "NumPy, SciPy, the boosters and paribus are. If you trust the file, load it in Python with "
            "skops.io.load and call paribus there."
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
        raise InputError(f"{path.name!r} holds no usable model. {error}") from error
