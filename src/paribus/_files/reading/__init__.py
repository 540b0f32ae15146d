"""Reads CSV, Excel and Parquet files as users really save them. `sheet.py` has the steps in order."""

from paribus._files.reading.digit_dates import with_digit_dates
from paribus._files.reading.names import find_column, find_columns
from paribus._files.reading.options import ReadOptions
from paribus._files.reading.sheet import Sheet, read_table

__all__ = ["ReadOptions", "Sheet", "find_column", "find_columns", "read_table", "with_digit_dates"]
