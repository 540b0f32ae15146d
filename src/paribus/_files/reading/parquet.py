"""A Parquet file or folder, with the columns that a spreadsheet of it would have."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from paribus._data.parquet_source import ParquetSource
from paribus._files.reading.missing import codes_by_column, without_codes
from paribus._files.reading.options import ReadOptions
from paribus._text import Text
from paribus._types import Name

_CODES = Text("Read {codes} as missing (--missing).")


def is_parquet(path: Path) -> bool:
    if not path.is_file():
        return path.is_dir()
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


class ParquetSheet(ParquetSource):
    """A Parquet source in which a named index is a column, and folder keys, decimals and dates have usable dtypes."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path)
        self.names = [name for name in self.index_columns if not name.startswith("__index_level_")] + self.names
        self.index_columns = []
        self._keys.restore_types()
        self._codes = codes_by_column(options.missing, list(map(str, self.names)))
        self.notes = [_CODES.format(codes=list(options.missing))] if options.missing else []

    def _frame(self, rows: Any, files: Any, start: int, columns: Sequence[Name]) -> Any:
        return without_codes(super()._frame(rows, files, start, columns), self._codes)

    def _to_pandas(self, rows: Any) -> Any:
        for position, field in enumerate(rows.schema):
            if pa.types.is_decimal(field.type):  # pandas would hold Python objects, which act as levels
                rows = rows.set_column(position, field.name, rows[position].cast(pa.float64()))
        frame = rows.to_pandas(date_as_object=False)
        index = [name for name in rows.schema.names if name in frame.index.names and name not in frame]
        return (frame.reset_index(index) if index else frame).rename(columns=str)
