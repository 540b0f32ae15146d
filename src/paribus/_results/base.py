"""What every result can do: show itself, and be saved."""

import html
import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, TypeVar

from paribus._errors import UnknownKeyError, suggestion
from paribus._paths import replacing
from paribus._results.saving import write_result
from paribus._results.tables import as_html, as_text, with_one_type_a_column

V = TypeVar("V")


class Result(ABC):
    """Every subclass is made from, and saved as, the one value `_data`."""

    _data: Any

    @abstractmethod
    def summary(self) -> Any:
        """The findings, as a pandas table."""

    def to_frame(self) -> Any:
        """All of the numbers, as a pandas table."""
        return self.summary()

    @abstractmethod
    def _heading(self) -> str: ...

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one JSON file, without the model, that `paribus.load` opens."""
        write_result(type(self).__name__, self._data, path)

    def to_parquet(self, path: str | os.PathLike[str]) -> None:
        """Write `to_frame()`. Parquet takes one type a column, so levels and dates go from `value` to `value_text`."""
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
