"""The base classes of results, which give them printing, saving and look-up by feature."""

import html
import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from paribus._errors import InputError, InputTypeError, UnknownKeyError, check_language, suggestion
from paribus._paths import replacing
from paribus._results.saving import write_result
from paribus._results.tables import as_html, as_text, with_one_type_a_column
from paribus._text import Language

V = TypeVar("V")

# Suffixes that `save` refuses, since JSON under them would pass for another format.
_PICTURES = (".png", ".jpg", ".jpeg", ".svg", ".pdf", ".eps", ".tif", ".tiff", ".gif", ".webp")
_OTHER_FORMATS = (
    *(".xls", ".xlsm", ".xlsb", ".ods", ".tsv", ".feather", ".arrow", ".h5", ".hdf5", ".db", ".sqlite", ".rds", ".dta"),
    *(".pkl", ".pickle", ".joblib", ".npy", ".npz", ".zip", ".gz", ".bz2", ".xz"),
    *(".doc", ".docx", ".pptx", ".hwp", ".md", ".tex", ".xml", ".yaml", ".yml", ".toml"),
)


class Result(ABC):
    """Every subclass is made from, and saved as, the one value `_data`."""

    _data: Any

    @abstractmethod
    def summary(self) -> Any:
        """What was found, as a short pandas table."""

    def to_frame(self) -> Any:
        """All of the numbers, as a pandas table."""
        return self.summary()

    @abstractmethod
    def _heading(self) -> str: ...

    def save(self, path: str | os.PathLike[str], *, language: Language = "en") -> None:
        """Write the result to a file, in the format that the suffix names.

        Args:
            path: `.json` is the whole result, without the model, for `load`. `.csv`, `.xlsx` and `.parquet` are the
                table of `to_frame()`. `.html` is the page of `Findings`, `Monotonicity`, `Explanation` or `Comparison`.
                The suffix of another known format is refused, and any other gets JSON.
            language: "en" or "ko", for a page or a workbook's notes.
        """
        if not isinstance(path, str | os.PathLike):
            raise InputTypeError(f"`save` takes the path of a file; got {path!r:.80}.")
        check_language(language)
        suffix = Path(path).suffix.lower()
        if suffix in (".csv", ".xlsx"):
            from paribus._files.writing import write_curves

            write_curves(self.to_frame(), path, language)
        elif suffix in (".parquet", ".pq"):
            self.to_parquet(path)
        elif suffix in (".html", ".htm"):
            from paribus._report.result_page import write_page

            write_page(self, path, language)
        elif suffix in _PICTURES or suffix in _OTHER_FORMATS:
            advice = " For a picture, use `.plot().savefig(path)`." if suffix in _PICTURES else ""
            raise InputError(
                f"`save` writes .json for `paribus.load`, or a table as .csv, .xlsx or .parquet; got {suffix}.{advice}"
            )
        else:
            write_result(type(self).__name__, self._data, path)

    def to_parquet(self, path: str | os.PathLike[str]) -> None:
        """Write the table of `to_frame()` as Parquet.

        Parquet takes one type a column. So numbers stay in `value`, levels and dates go to `value_text`, and other
        labels become text.

        Args:
            path: The file to write.
        """
        with replacing(path) as scratch:
            with_one_type_a_column(self.to_frame()).to_parquet(scratch, index=False)

    def __repr__(self) -> str:
        return f"{self._heading()}\n{as_text(self.summary())}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self._heading())}</p>{as_html(self.summary())}"


class ByFeature(Mapping[Any, V]):
    """A read-only mapping that suggests the nearest key."""

    _entries: dict[Any, V]

    def __getitem__(self, key: Any) -> V:
        if not isinstance(key, Hashable) or key not in self._entries:
            raise UnknownKeyError(f"This result has no entry {key!r}. {suggestion(key, self._entries)}")
        return self._entries[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)
