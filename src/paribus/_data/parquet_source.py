"""A Parquet file or folder, streamed as the pandas table that `pandas.read_parquet` makes of it."""

import copy
import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet

from paribus._data.pandas_table import PandasTable
from paribus._data.source import NO_ROWS, Part, Source, T, check_distinct, naming, part_rows, run_job
from paribus._data.table import Table
from paribus._errors import InputError, warn
from paribus._paths import DATA, protect
from paribus._text import Text
from paribus._types import Name

_READ_BUFFER = 2**20  # without one, a column of a huge row group is read whole
_MOST_TRIED_KEYS = 32

_LATER_ROWS = Text("{file}, counting from its row {start:,}")
_LACKS = Text("it lacks the column {name!r}")
_ADDS = Text("it adds the column {name!r}")
_OTHER_TYPE = Text("its column {name!r} is {own}, not {usual}")
_OTHER_KEYS = Text("its folders name the columns {own}, not {usual}")

_TEXTS = ("unicode", "object")
_RETYPED = Text(
    "Folder names keep no types, so {name!r} is read as pandas.read_parquet reads it, with the levels {levels}. It was "
    "written as {kind}: a model fitted before that may not know these levels."
)
_UNORDERED = Text("Folder names don't keep the order of the levels of {name!r}, so they are read as unordered.")


class ParquetSource(Source):
    """A Parquet file or folder as a source. Every file's footer is checked before any row is read."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        root = Path(path).expanduser()
        if not root.exists():
            raise InputError(
                Text("X must be a table, or the path of a Parquet file or folder; {path!r} doesn't exist.").format(
                    path=str(path)
                )
            )
        self._lengths, schemas = _footers(root)
        self._stored = _common_schema(schemas)
        noted = self._stored.pandas_metadata or {}
        self._written = {column["field_name"]: column for column in noted.get("columns", [])}
        index = noted.get("index_columns", [])
        self.index_columns = [name for name in index if name in self._stored.names]
        self.length = sum(self._lengths.values())
        ranges = (pd.RangeIndex(one["start"], one["stop"], one["step"]) for one in index if isinstance(one, dict))
        self._range = next((one for one in ranges if len(one) == self.length), pd.RangeIndex(self.length))
        self._keys = _keys(root, list(schemas), self._written)
        self.keys = list(self._keys.columns)
        self.names = [name for name in [*self._stored.names, *self.keys] if name not in self.index_columns]

    def as_written(self, keys_last: bool = False) -> Self:
        other = copy.copy(self)
        other._keys = copy.copy(self._keys)
        other._keys.restore_types()
        other._keys.restore_texts(list(self._lengths))
        if not keys_last and set(self.names) <= set(self._written):
            other.names = sorted(self.names, key=list(self._written).index)
        return other

    def under_each_key(self, rows: Table) -> Table:
        files = pd.DataFrame(self._keys.columns).drop_duplicates().index.to_numpy()
        files = np.sort(np.random.default_rng(0).permutation(files)[:_MOST_TRIED_KEYS]).repeat(len(rows))
        rows = rows.take(np.resize(np.arange(len(rows)), len(files)))
        for name, column in self._keys.columns.items():
            rows = rows.with_column(name, column.take(files).reset_index(drop=True))
        return rows

    def map(self, job: Callable[[Part], T], columns: Sequence[Name]) -> Iterator[T]:
        self._warn_of_losses(columns)
        for number, (origin, table) in enumerate(self._tables(columns, part_rows(8 * max(len(columns), 1)))):
            yield run_job(job, Part(number, table, origin))

    def head(self, n: int) -> Table:
        return next(self._tables(self.names, n))[1]

    def whole(self) -> Any:
        self._warn_of_losses(self.names)
        parts = [rows for _, _, rows in self._batches(self.names, max(self._lengths.values()))]
        files = pd.RangeIndex(len(self._lengths)).repeat(list(self._lengths.values()))
        return self._frame(pa.concat_tables(parts), files, 0, self.names)

    def _warn_of_losses(self, columns: Sequence[Name]) -> None:
        for name in (name for name in columns if name in self.keys):
            self._keys.warn_of_losses(name)

    def _tables(self, columns: Sequence[Name], size: int) -> Iterator[tuple[Text | str, Table]]:
        start = 0
        for file, origin, rows in self._batches(columns, size):
            yield (
                origin,
                PandasTable(self._frame(rows, pd.RangeIndex(file, file + 1).repeat(len(rows)), start, columns)),
            )
            start += len(rows)

    def _batches(self, columns: Sequence[Name], size: int) -> Iterator[tuple[int, Text | str, Any]]:
        """Yield batches file by file. A dataset's scanner would read ahead by whole row groups, however large."""
        stored = list(dict.fromkeys(name for name in [*columns, *self.index_columns] if name not in self.keys))
        schema = pa.schema(map(self._stored.field, stored), self._stored.metadata)
        for position, file in enumerate(self._lengths):
            start = 0
            with (
                naming(repr(file)),
                pyarrow.parquet.ParquetFile(file, buffer_size=_READ_BUFFER, pre_buffer=False) as reader,
            ):
                for batch in reader.iter_batches(size, columns=stored):
                    rows = pa.Table.from_batches([batch]).select(stored)
                    origin = _LATER_ROWS.format(file=repr(file), start=start) if start else repr(file)
                    yield position, origin, rows.cast(schema) if stored else rows
                    start += len(batch)

    def _frame(self, rows: Any, files: Any, start: int, columns: Sequence[Name]) -> Any:
        """Convert a batch to pandas. `files` is each row's file, and `start` the first row's position in the table."""
        frame = self._to_pandas(rows) if rows.num_columns else pd.DataFrame(index=range(len(files)))
        if not self.index_columns:
            frame.index = self._range[start : start + len(files)]
        for name in (name for name in columns if name in self.keys):
            frame[name] = self._keys.columns[name].array.take(files)
        return frame[list(columns)]

    def _to_pandas(self, rows: Any) -> Any:
        frame = rows.to_pandas()
        frame.columns = [name for name in rows.schema.names if name not in self.index_columns]
        return frame


def _footers(root: Path) -> tuple[dict[str, int], dict[str, Any]]:
    """The length and the schema of each file that has rows."""
    with naming(repr(str(root))):
        files = pyarrow.dataset.dataset(root, format="parquet", schema=pa.schema([])).files
    for path in [root, *files] if files else ():  # a file may be a link to one elsewhere
        protect(path, DATA)
    lengths, schemas = {}, {}
    for file in files:
        with naming(repr(file)), pyarrow.parquet.ParquetFile(file) as reader:
            if reader.metadata.num_rows:
                lengths[file], schemas[file] = reader.metadata.num_rows, reader.schema_arrow
    if not files:
        raise InputError(Text("The folder {path!r} holds no Parquet files. Name a data file.").format(path=str(root)))
    if not lengths:
        raise InputError(NO_ROWS)
    return lengths, schemas


def _common_schema(schemas: dict[str, Any]) -> Any:
    """The schema that most files share. Arrow would take the first file's, and might then blame the wrong file."""
    usual_names = Counter(frozenset(schema.names) for schema in schemas.values()).most_common(1)[0][0]
    for file, schema in schemas.items():
        check_distinct(schema.names)
        if odd := sorted(usual_names.symmetric_difference(schema.names)):
            raise _other_schema(file, (_LACKS if odd[0] in usual_names else _ADDS).format(name=odd[0]))
    first, fields = next(iter(schemas.values())), []
    for name in first.names:
        own = {file: kind for file, schema in schemas.items() if not pa.types.is_null(kind := schema.field(name).type)}
        usual = Counter(map(_meaning, own.values())).most_common(1)
        for file, kind in own.items():
            if _meaning(kind) != usual[0][0]:
                raise _other_schema(file, _OTHER_TYPE.format(name=name, own=_meaning(kind), usual=usual[0][0]))
        fields.append(pa.field(name, _widest(list(dict.fromkeys(own.values())) or [pa.float64()])))
    return pa.schema(fields, _common_metadata(first, fields))


def _common_metadata(first: Any, fields: list[Any]) -> Any:
    """Update pandas' metadata for widened columns, or pandas would cast them back to the first file's type."""
    if not (noted := first.pandas_metadata):
        return first.metadata
    widened = {field.name for field in fields if field.type != first.field(field.name).type}
    for column in (column for column in noted["columns"] if column["field_name"] in widened):
        kind = fields[first.names.index(column["field_name"])].type
        if _meaning(kind) == "number":
            plain = np.dtype(kind.to_pandas_dtype()).name
            is_nullable = column["numpy_type"].startswith(("Int", "UInt", "Float"))
            own = plain.title().replace("Ui", "UI") if is_nullable else plain
            column |= {"pandas_type": plain, "numpy_type": own}
    return first.metadata | {b"pandas": json.dumps(noted)}


def _meaning(kind: Any) -> str:
    """A type, without the details of storage that differ between writers."""
    if pa.types.is_dictionary(kind):
        return f"category of {_meaning(kind.value_type)}"
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        return "number"
    return str(kind).removeprefix("large_").removesuffix("_view")


def _widest(kinds: list[Any]) -> Any:
    try:
        return pa.unify_schemas([pa.schema({"": kind}) for kind in kinds], promote_options="permissive").types[0]
    except pa.ArrowException:  # text as views and as plain strings, say, which a cast does convert
        return kinds[0]


def _other_schema(file: str, how: Text) -> InputError:
    return InputError(
        Text("All parts must have one schema, but {file!r} has another: {how}. Rewrite or remove it.").format(
            file=file, how=how
        )
    )


def _keys(root: Path, files: list[str], written: dict[str, Any]) -> "_PartitionKeys":
    hive = pyarrow.dataset.HivePartitioning.discover(infer_dictionary=True) if root.is_dir() else None
    with naming(repr(str(root))):
        try:
            dataset = pyarrow.dataset.dataset(root, format="parquet", partitioning=hive)
        except pa.ArrowTypeError:  # the files hold their keys too, with their types, as polars writes them
            dataset = pyarrow.dataset.dataset(root, format="parquet")
    by_path = {fragment.path: fragment for fragment in dataset.get_fragments()}
    named = {file: sorted(_folder_keys(by_path[file])) for file in files}
    usual = max(named.values(), key=len)
    for file, own in named.items():
        if own != usual:
            raise _other_schema(file, _OTHER_KEYS.format(own=str(own), usual=str(usual)))
    return _PartitionKeys(dataset.partitioning, [by_path[file] for file in files], written)


def _folder_keys(fragment: Any) -> dict[str, Any]:
    return dict(pyarrow.dataset.get_partition_keys(fragment.partition_expression))


class _PartitionKeys:
    """The partition columns of a Parquet folder, with one value for each file, typed as `pandas.read_parquet` does."""

    def __init__(self, partitioning: Any, fragments: list[Any], written: dict[str, Any]) -> None:
        """`written` is what pandas noted of each column, if pandas wrote the files."""
        found = [_folder_keys(fragment) for fragment in fragments]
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
        """Read text keys again from the paths, since Arrow reads a text such as "01" as the number 1."""
        texts = [
            name for name in names or self.columns if self._written.get(str(name), {}).get("pandas_type") in _TEXTS
        ]
        partitioning = pyarrow.dataset.HivePartitioning(pyarrow.schema({name: pyarrow.string() for name in texts}))
        found = [pyarrow.dataset.get_partition_keys(partitioning.parse(file)) for file in files] if texts else []
        self.columns = self.columns | {
            name: pd.Series([own[name] for own in found], dtype="category") for name in texts
        }

    def _as_written(self, name: Any, column: Any) -> Any:
        """Convert a key to the type in pandas' metadata. Without any, integers are numbers and the rest categories."""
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
        """Warn, once for each key, if the folder names lost its type or the order of its levels."""
        if name in self._said or name not in self._written:
            return
        self._said.add(name)
        written, column = self._written[name], self.columns[name]
        if (written.get("metadata") or {}).get("ordered"):
            warn(_UNORDERED.format(name=name))
        elif column.dtype.name == "category" and (kind := written["pandas_type"]) != "categorical":
            kept = ("int", "uint") if column.cat.categories.dtype.kind == "i" else _TEXTS
            if not kind.startswith(kept):
                kind = Text("text") if kind in _TEXTS else kind
                warn(_RETYPED.format(name=name, levels=column.cat.categories[:3].tolist(), kind=kind))
