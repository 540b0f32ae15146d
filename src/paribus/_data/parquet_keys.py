"""The columns that a Parquet folder holds only in the names of its folders, as in `year=2024`."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow.dataset

from paribus._errors import warn
from paribus._text import Text
from paribus._types import Name

_TEXTS = ("unicode", "object")
_RETYPED = Text(
    "Folder names keep no types, so {name!r} is read as pandas.read_parquet reads it, with the levels {levels}. It was "
    "written as {kind}: a model fitted before that may not know these levels.",
    "폴더 이름에는 자료형이 남지 않아 {name!r} 열을 pandas.read_parquet처럼 범주({levels})로 읽었습니다. "
    "저장할 때는 {kind} 형식이었으므로, 그 전에 학습한 모델은 이 범주를 모를 수 있습니다.",
)
_UNORDERED = Text(
    "Folder names don't keep the order of the levels of {name!r}, so they are read as unordered.",
    "폴더 이름에는 {name!r} 열의 범주 순서가 남지 않아 순서 없는 범주로 읽었습니다.",
)


def folder_keys(fragment: Any) -> dict[str, Any]:
    return dict(pyarrow.dataset.get_partition_keys(fragment.partition_expression))


class Keys:
    """Each file's value of each key: a category, as `pandas.read_parquet` gives it."""

    def __init__(self, partitioning: Any, fragments: list[Any], written: dict[str, Any]) -> None:
        """`written` is what pandas noted of each column, if pandas wrote the files."""
        found = [folder_keys(fragment) for fragment in fragments]
        self._written, self._said = written, set[Name]()
        self.columns: dict[Name, Any] = {}
        for name, levels in zip(partitioning.schema.names, partitioning.dictionaries, strict=True) if found[0] else ():
            column = pd.Series(pd.Categorical([own[name] for own in found], levels.unique().to_pandas()))
            # pandas can't read back the keys of its own nullable types.
            is_nullable = written.get(name, {}).get("numpy_type", "").startswith(("boolean", "Int", "UInt", "Float"))
            self.columns[name] = self._as_written(name, column) if is_nullable else column
            if len(levels.unique()) < len(levels):  # 01 and 1, which pandas can't read back either
                self.restore_texts([fragment.path for fragment in fragments], [name])

    def restore_types(self) -> None:
        self.columns = {name: self._as_written(name, column) for name, column in self.columns.items()}

    def restore_texts(self, files: list[str], names: Iterable[Name] | None = None) -> None:
        """Arrow reads a text such as "01" as the number 1."""
        texts = [
            name for name in names or self.columns if self._written.get(str(name), {}).get("pandas_type") in _TEXTS
        ]
        partitioning = pyarrow.dataset.HivePartitioning(pyarrow.schema({name: pyarrow.string() for name in texts}))
        found = [pyarrow.dataset.get_partition_keys(partitioning.parse(file)) for file in files] if texts else []
        self.columns = self.columns | {
            name: pd.Series([own[name] for own in found], dtype="category") for name in texts
        }

    def _as_written(self, name: Any, column: Any) -> Any:
        """In the type that pandas noted. Without a note, whole numbers are numbers and the rest are categories."""
        kind = self._written.get(name, {}).get("pandas_type", "")
        if column.dtype.name != "category" or kind == "categorical":
            return column
        values = column.astype(object)
        if kind == "bool":
            return values.map({"true": True, "false": False}).astype("boolean" if values.hasnans else bool)
        if kind.startswith("date"):
            zone = (self._written[name].get("metadata") or {}).get("timezone")
            dates = pd.to_datetime(values, format="ISO8601", utc=zone is not None)
            return dates if zone is None else dates.dt.tz_convert(zone)  # the folder's name is in UTC
        if kind.startswith("float"):
            return values.astype(float)
        if kind.startswith(("int", "uint")) or (not kind and column.cat.categories.dtype.kind == "i"):
            return pd.to_numeric(values)
        return column

    def warn_of_losses(self, name: Any) -> None:
        if name in self._said or name not in self._written:
            return
        self._said.add(name)
        written, column = self._written[name], self.columns[name]
        if (written.get("metadata") or {}).get("ordered"):
            warn(_UNORDERED.format(name=name))
        elif column.dtype.name == "category" and (kind := written["pandas_type"]) != "categorical":
            kept = ("int", "uint") if column.cat.categories.dtype.kind == "i" else _TEXTS
            if not kind.startswith(kept):
                kind = Text("text", "문자") if kind in _TEXTS else kind
                warn(_RETYPED.format(name=name, levels=column.cat.categories[:3].tolist(), kind=kind))
