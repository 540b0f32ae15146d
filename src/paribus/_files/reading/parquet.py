"""A Parquet file or folder, with its own types."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset

from paribus._errors import InputError
from paribus._files.reading.options import check_shape


def read_parquet(path: Path) -> Any:
    try:
        dataset = pyarrow.dataset.dataset(path, format="parquet", partitioning="hive")
        if not dataset.files:
            raise InputError(f"The folder {str(path)!r} holds no Parquet files. Name a data file.")
        check_shape(dataset.count_rows(), len(dataset.schema), "parquet")
        # Arrow would take the first file's columns, and drop those that only later files have.
        schemas = [dataset.schema, *(part.physical_schema for part in dataset.get_fragments())]
        table = dataset.replace_schema(pa.unify_schemas(schemas)).to_table()
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"Can't read {str(path)!r} as Parquet: {str(error).splitlines()[0]} "
            "Name one data file, or a folder that holds only the Parquet files of one table."
        ) from error
    for position, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):  # pandas would hold Python objects, which act as levels
            table = table.set_column(position, field.name, table[position].cast(pa.float64()))
    frame = table.to_pandas(date_as_object=False)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return (frame.reset_index(named) if named else frame).reset_index(drop=True).rename(columns=str)
