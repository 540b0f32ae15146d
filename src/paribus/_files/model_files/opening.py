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
            "Can't read the model {path!r}: {reason}. Check the path.",
            "모델 파일({path!r})을 읽을 수 없습니다: {reason}. 경로를 확인하세요.",
            path=os.fspath(path),
            reason=os_reason(error),
        ) from error
    protect(source, MODEL)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = _load(source, kind)
    versions = {getattr(item.message, "original_sklearn_version", None) for item in caught} - {None}
    if versions:
        warn(
            "{file!r} was saved by scikit-learn {versions}, which is not the installed version. "
            "It may predict differently: install that version, or fit the model again.",
            "{file!r} 파일은 설치된 것과 다른 scikit-learn {versions} 버전으로 저장되어 예측이 달라질 수 "
            "있습니다. 그 버전을 설치하거나 모델을 다시 학습하세요.",
            file=source.name,
            versions=list(versions),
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
                "{file!r} is a pickle, which runs code when it is opened, but is named as a format that "
                "doesn't. If you trust it, rename it to end in .pkl.",
                "{file!r} 파일은 열 때 코드를 실행하는 pickle인데, 이름은 그렇지 않은 형식처럼 되어 있습니다. "
                "믿을 수 있는 파일이라면 확장자를 .pkl로 바꾸세요.",
                file=path.name,
            )
    raise InputError(
        "{file!r} is not a saved model. --model takes a pickle, joblib, skops or ONNX (.onnx) file, or one written by "
        "save_model in LightGBM (text), XGBoost (json, ubj) or CatBoost (cbm, json).",
        "{file!r} 파일은 저장된 모델이 아닙니다. --model에는 pickle, joblib, skops, ONNX(.onnx) 파일이나 "
        "LightGBM(text), XGBoost(json, ubj), CatBoost(cbm, json)의 save_model로 저장한 파일을 지정하세요.",
        file=path.name,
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
            Text(
                "Install it: pip install 'paribus[{package}]'.", "설치하세요: pip install 'paribus[{package}]'"
            ).format(package=package)
            if package in _EXTRAS
            else Text(
                "Install the packages, in the versions, that the model was saved with.",
                "모델을 저장할 때 쓴 패키지를 같은 버전으로 설치하세요.",
            )
        )
        raise InputError(
            "{file!r} needs {module!r}, which is not installed. {way_out}",
            "{file!r} 파일에 필요한 {module!r} 모듈이 설치되어 있지 않습니다. {way_out}",
            file=path.name,
            module=error.name,
            way_out=way_out,
        ) from error
    except Exception as error:  # unpickling can raise anything
        cause = (str(error).splitlines() or [type(error).__name__])[0][:200]
        raise InputError(
            "Can't open {file!r} as a {kind} file ({cause}). "
            "It is damaged, or needs other versions or code from the program that saved it. "
            "Copy or save it again.",
            "{file!r} 파일을 {kind} 형식으로 열 수 없습니다({cause}). "
            "손상되었거나, 저장한 프로그램의 코드나 다른 버전이 필요합니다. 다시 복사하거나 저장하세요.",
            file=path.name,
            kind=kind,
            cause=cause,
        ) from error


def _try_elsewhere(path: Path, kind: str) -> None:
    """Load it in a process of its own first: on a damaged file these libraries can abort or crash."""
    command = [sys.executable, "-P", native.__file__, str(path), kind]
    if subprocess.run(command, capture_output=True, timeout=_TRIAL_SECONDS, check=False).returncode:
        library = _EXTRAS[kind.split()[0]]
        raise InputError(
            "{library} can't open {file!r}. It is damaged, cut short, or from a newer {library}. "
            "Copy or save it again.",
            "{library}에서 {file!r} 파일을 열 수 없습니다. "
            "손상되었거나, 잘렸거나, 더 새로운 버전으로 저장한 파일입니다. 다시 복사하거나 저장하세요.",
            library=library,
            file=path.name,
        )


def _load_skops(path: Path) -> Any:
    import skops.io

    types = skops.io.get_untrusted_types(file=path)
    if refused := [name for name in types if not _is_trusted(name)]:
        raise InputError(
            "{file!r} holds types that are not trusted: {types}. "
            "Only those of scikit-learn, NumPy, SciPy, the boosters and paribus are. "
            "If you trust the file, load it in Python with skops.io.load and call paribus there.",
            "{file!r} 파일에 신뢰하지 않는 자료형이 있습니다: {types}. "
            "scikit-learn, NumPy, SciPy, 부스팅 라이브러리, paribus의 것만 신뢰합니다. "
            "믿을 수 있는 파일이라면 Python에서 skops.io.load로 연 뒤 paribus를 부르세요.",
            file=path.name,
            types=refused,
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
            "{file!r} holds no usable model. {error}",
            "{file!r} 파일에는 쓸 수 있는 모델이 없습니다. 학습을 마친 모델을 저장하세요.",
            file=path.name,
            error=error.text,
        ) from error
