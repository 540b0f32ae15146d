"""A Parquet file or folder, streamed as pandas tables."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from paribus._data.pandas_table import PandasTable
from paribus._data.source import NO_ROWS, Part, Source, T, check_distinct, naming, part_rows, run_job
from paribus._data.table import Table
from paribus._errors import InputError, warn
from paribus._types import Name

_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
_READ_BUFFER = 2**20  # without one, a column of a huge row group is read whole


class ParquetSource(Source):
    """Every file's footer is checked before any row is read."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        root = Path(path).expanduser()
        if not root.exists():
            raise InputError(
                f"X must be a table, or the path of a Parquet file or folder; {str(path)!r} doesn't exist."
            )
        files = _files_in(root) if root.is_dir() else [root]
        self._schemas = {file: schema for file in files if (schema := _schema_if_any_rows(file)) is not None}
        if not self._schemas:
            raise InputError(NO_ROWS if files else f"The folder {str(path)!r} holds no Parquet files.")
        self._types = _common_types(self._schemas)
        first = next(iter(self._schemas.values()))
        written = {column["field_name"]: column for column in (first.pandas_metadata or {}).get("columns", [])}
        index = (first.pandas_metadata or {}).get("index_columns", [])
        self._keys = _partition_keys(root, list(self._schemas), first.names, written)
        names = [name for name in [*first.names, *self._keys] if name not in index]
        check_distinct(names)
        # Partitioning takes columns out of the files, but pandas has noted where they stood.
        self.names = sorted(names, key=list(written).index) if set(names) <= set(written) else names

    def map(self, job: Callable[[Part], T], columns: Sequence[Name]) -> Iterator[T]:
        for number, (origin, table) in enumerate(self._tables(columns, part_rows(8 * max(len(columns), 1)))):
            yield run_job(job, Part(number, table, origin))

    def head(self, n: int) -> Table:
        return next(self._tables(self.names, n))[1]

    def _tables(self, columns: Sequence[Name], size: int) -> Iterator[tuple[str, Table]]:
        stored = [name for name in columns if name not in self._keys]
        for position, file in enumerate(self._schemas):
            start, origin = 0, repr(str(file))
            with (
                naming(origin),
                pyarrow.parquet.ParquetFile(file, buffer_size=_READ_BUFFER, pre_buffer=False) as reader,
            ):
                for batch in reader.iter_batches(size, columns=stored):
                    frame = self._frame(pa.Table.from_batches([batch]), stored)
                    for name in (name for name in columns if name in self._keys):
                        frame[name] = self._keys[name].array.take([position]).repeat(len(batch))
                    rows = f"{origin}, counting from its row {start:,}" if start else origin
                    yield rows, PandasTable(frame).select(columns)
                    start += len(batch)

    def _frame(self, table: Any, stored: Sequence[Name]) -> Any:
        for i, field in enumerate(table.schema):
            if pa.types.is_null(field.type):
                table = table.set_column(i, field.name, pa.nulls(len(table), self._types[field.name]))
        frame = table.to_pandas().reset_index(drop=True) if stored else pd.DataFrame(index=range(len(table)))
        frame.columns = table.schema.names
        return frame


def _files_in(root: Path) -> list[Path]:
    """Like Arrow and Spark, pass over names that start with a dot or an underscore."""
    files = (file for file in root.rglob("*") if file.is_file())
    return sorted(
        (file for file in files if not any(part[0] in "._" for part in file.relative_to(root).parts)), key=str
    )


def _schema_if_any_rows(file: Path) -> Any:
    with naming(repr(str(file))), pyarrow.parquet.ParquetFile(file) as reader:
        return reader.schema_arrow if reader.metadata.num_rows else None


def _common_types(schemas: dict[Path, Any]) -> dict[str, Any]:
    """Each column's type. The schema that most files have is taken as right, so that the odd file is named."""
    usual_names = Counter(frozenset(schema.names) for schema in schemas.values()).most_common(1)[0][0]
    for file, schema in schemas.items():
        check_distinct(schema.names)
        if odd := sorted(usual_names.symmetric_difference(schema.names)):
            raise _other_schema(file, f"it {'lacks' if odd[0] in usual_names else 'adds'} the column {odd[0]!r}")
    types = {}
    for name in usual_names:
        own = {file: kind for file, schema in schemas.items() if not pa.types.is_null(kind := schema.field(name).type)}
        usual = Counter(map(_meaning, own.values())).most_common(1)
        for file, kind in own.items():
            if _meaning(kind) != usual[0][0]:
                raise _other_schema(file, f"its column {name!r} is {_meaning(kind)}, not {usual[0][0]}")
        types[name] = next(iter(own.values()), pa.float64())
    return types


def _meaning(kind: Any) -> str:
    """A type, without the details of storage that differ between writers."""
    if pa.types.is_dictionary(kind):
        return f"category of {_meaning(kind.value_type)}"
    return "integer" if pa.types.is_integer(kind) else str(kind).removeprefix("large_").removesuffix("_view")


def _other_schema(file: Path, how: str) -> InputError:
    return InputError(f"All parts must have one schema, but {str(file)!r} has another: {how}. Rewrite or remove it.")


def _partition_keys(root: Path, files: list[Path], stored: list[str], written: dict[str, Any]) -> dict[Name, Any]:
    """For each `name=value` in the folders' names that the files don't hold, a Series with every file's value."""
    folders = [[part.split("=", 1) for part in file.relative_to(root).parts[:-1] if "=" in part] for file in files]
    found = [
        {unquote(name): unquote(value) for name, value in pairs if unquote(name) not in stored} for pairs in folders
    ]
    for file, own in zip(files, found, strict=True):
        if own.keys() != found[0].keys():
            raise _other_schema(file, f"its folders name the columns {list(own)}, not {list(found[0])}")
    texts = {name: [None if own[name] == _NULL_KEY else own[name] for own in found] for name in found[0]}
    return {name: _typed_keys(name, pd.Series(one, dtype=object), written.get(name)) for name, one in texts.items()}


def _typed_keys(name: str, texts: Any, written: dict[str, Any] | None) -> Any:
    """In the type that pandas noted. Without a note, whole numbers stay so and the rest are categories."""
    kind = "categorical" if written is None else written["pandas_type"]
    if kind == "bool":
        return texts.str.lower().map({"true": True, "false": False}).astype("boolean" if texts.hasnans else bool)
    if kind.startswith("date"):
        return pd.to_datetime(texts, format="ISO8601")
    if kind.startswith(("float", "int", "uint")):
        return pd.to_numeric(texts).astype(float) if kind.startswith("float") else pd.to_numeric(texts)
    if kind != "categorical":
        return pd.Series(texts.tolist())
    if written and (written.get("metadata") or {}).get("ordered"):
        warn(f"Folder names don't keep the order of the levels of {name!r}, so they are read as unordered.")
    if texts.dropna().str.fullmatch(r"0|-?[1-9]\d{0,17}").all():
        return pd.to_numeric(texts).astype("category") if written else pd.to_numeric(texts)
    return pd.Series(texts.tolist(), dtype="category")
