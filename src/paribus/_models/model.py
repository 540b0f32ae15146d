"""What a fitted model can't tell about itself."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, Literal

from paribus._errors import InputError, InputTypeError


class Model:
    """A fitted model with facts that it doesn't store. It goes wherever a model does.

    Args:
        fitted: The model, or a function of a table.
        derived: For each column that follows from others, a function of the table. They are computed again,
            in order, from the changed rows before each prediction.
        offset: The column that holds each row's offset, on the link scale. It is not passed as a feature.
        link: The link of a model that doesn't tell its own, such as a plain function.
    """

    def __init__(
        self,
        fitted: Any,
        *,
        derived: Mapping[Any, Callable[[Any], Any]] | None = None,
        offset: Hashable = None,
        link: Literal["identity", "log", "logit"] | None = None,
    ) -> None:
        if isinstance(fitted, Model | Mapping):
            raise InputTypeError(f"paribus.Model wraps one fitted model; got a {type(fitted).__name__}.")
        if derived is not None and not (isinstance(derived, Mapping) and all(map(callable, derived.values()))):
            raise InputTypeError(f"`derived` must map column names to functions of the table; got {derived!r}.")
        if not isinstance(offset, Hashable):
            raise InputTypeError(f"`offset` must be the name of a column of X; got a {type(offset).__name__}.")
        if link not in (None, "identity", "log", "logit"):
            raise InputError(f"`link` must be 'log', 'logit' or 'identity'; got {link!r}.")
        self.fitted = fitted
        self.derived = dict(derived or {})
        self.offset = offset
        self.link = link

    def __repr__(self) -> str:
        return f"Model({self.fitted!r}, derived={list(self.derived)}, offset={self.offset!r}, link={self.link!r})"
