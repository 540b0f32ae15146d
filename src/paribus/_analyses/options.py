"""The keywords that the analyses share, checked before any work."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from paribus._engines.choose import Method
from paribus._errors import InputError, InputTypeError, check_choice, suggestion
from paribus._text import Text
from paribus._types import Name, Scale

MOST_POINTS = 100_000

Entry = tuple[Name, ...]  # one feature, or a pair


@dataclass(frozen=True)
class Options:
    grid: Any = 50
    weights: Any = None
    by: Any = None
    scale: Scale | None = "response"
    output: Any = None
    categorical: Any = None
    max_rows: int | None = None
    method: Method = "auto"
    seed: int = 0
    progress: bool | None = None

    def __post_init__(self) -> None:
        if self.scale is not None:
            check_choice("scale", self.scale, ("response", "link"))
        check_choice("method", self.method, ("auto", "predict", "exact"))
        check_count("seed", self.seed, least=0)
        if self.max_rows is not None:
            check_count("max_rows", self.max_rows, least=2)
        if isinstance(self.grid, Mapping) or (isinstance(self.grid, str) and self.grid == "splits"):
            return
        if not isinstance(self.grid, Integral):
            raise InputError(
                f"`grid` must be a number of points, 'splits' or {{feature: values}}; got {self.grid!r:.80}."
            )
        check_count("grid", self.grid, least=1, most=MOST_POINTS)

    @property
    def given_grids(self) -> Mapping[Name, Any]:
        return self.grid if isinstance(self.grid, Mapping) else {}

    @property
    def categorical_names(self) -> list[Name]:
        return [] if self.categorical is None else as_list(self.categorical)


def check_count(argument: str, value: Any, least: int, most: int | None = None) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise InputTypeError(f"`{argument}` must be a whole number; got {value!r:.80}.")
    if int(value) < least or (most is not None and int(value) > most):
        limits = f"at least {least}" if most is None else f"from {least} to the limit of {most:,}"
        raise InputError(f"`{argument}` must be {limits}; got {int(value):,}.")


def check_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(f"`level` must be between 0 and 1, such as 0.9; got {level!r}.")
    return float(level)


def check_names(argument: str, wanted: Iterable[Any], names: Sequence[Name]) -> list[Name]:
    """The names as X spells them: position 1, say, for `np.int64(1)`."""
    known = {name: name for name in names}
    for name in (wanted := list(wanted)):
        if not isinstance(name, Hashable):
            raise InputTypeError(f"`{argument}` takes names, and tuples for pairs; got {name!r:.80}.")
        if name not in known or isinstance(name, bool):
            by_position = names == list(range(len(names)))
            positions = Text("Its columns go by position, from 0 to {last}.")
            hint = positions.format(last=len(names) - 1) if by_position else suggestion(name, names)
            raise InputError(
                Text("Unknown feature {name!r} in `{argument}`: X has no such column. {hint}").format(
                    name=name, argument=argument, hint=hint
                )
            )
    return [known[name] for name in wanted]


def read_entries(features: Any, names: Sequence[Name], argument: str = "features") -> list[Entry]:
    """Read a `features` argument, which is a name, a pair, or a list of them."""
    entries = []
    for item in [features] if isinstance(features, tuple) else as_list(features):
        is_pair = isinstance(item, tuple) and item not in names
        entry = tuple(check_names(argument, item if is_pair else [item], names))
        if not 1 <= len(entry) <= 2 or len(set(entry)) < len(entry):
            raise InputError(
                Text(
                    "A tuple in `features` is a pair of two different features; got {item!r}. "
                    "For one curve each, use a list."
                ).format(item=item)
            )
        entries.append(entry)
    if not entries:
        raise InputError(Text("`features` must name at least one feature, but is empty. Pass None for all of them."))
    return list(dict.fromkeys(entries))


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]
