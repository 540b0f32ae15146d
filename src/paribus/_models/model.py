"""What a fitted model can't tell about itself."""

import copy
import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np

from paribus._data.table import Dummies, Table
from paribus._errors import InputError, InputTypeError, listing
from paribus._models.behaviour import Behaviour


class Model:
    """A fitted model, with facts that it doesn't store about itself. It goes wherever a model does.

    Args:
        fitted: The model, or a function of a table.
        derived: For each column that follows from others, a function of the table. They are computed again, in order,
            from the changed rows before each prediction. The columns that they come from count as inputs.
        offset: The column that holds each row's offset on the link scale, or one number for all rows. The column may be
            derived, and is not passed as a feature. An integer is a column if one has that name, or is a position in an
            array with more columns than the model takes. The model's library says how the offset applies: XGBoost's
            `base_margin` replaces the intercept.
        link: "log", "logit" or "identity", for a model that doesn't tell its own, such as a plain function.
        dummies: For each feature that was turned into 0/1 columns, those columns. They are varied as one feature, for
            every model that is compared. Its levels are their names, and "(base)" for rows with none set. Two set in
            one row is an error. In a `Distribution`, give the feature an entry.
        times: For a model of scikit-survival or lifelines: one output for each time, the probability of surviving past
            it. A time past the last one in training is refused, unless the model is parametric.
        output: This model's class or target, in place of the call's own `output`, so that models which name their
            classes differently can be compared. A model of several quantiles names its outputs by them, as in 0.9.
        batch_size: The most rows in one call of the model, as for a scoring service.

    Examples:
        >>> import pandas as pd, paribus
        >>> X = pd.DataFrame({"site_hill": [0, 1, 0], "site_port": [0, 0, 1]})
        >>> odour = lambda t: 10 + 2 * t["site_hill"] + 5 * t["site_port"]
        >>> model = paribus.Model(odour, dummies={"site": ["site_hill", "site_port"]})
        >>> curve = paribus.partial_dependence(model, X)["site"]
        >>> dict(zip(curve.grid, curve.values.tolist()))
        {'(base)': 10.0, 'site_hill': 12.0, 'site_port': 15.0}
    """

    # For a model that was pickled without them.
    dummies: Dummies = Table.dummies
    times: list[float] | None = None
    output: Any = None
    batch_size: int | None = None
    _behaviour: Behaviour | None = None  # found by an earlier step of the same analysis

    def __init__(
        self,
        fitted: Any,
        *,
        derived: Mapping[Any, Callable[[Any], Any]] | None = None,
        offset: Hashable = None,
        link: Literal["identity", "log", "logit"] | None = None,
        dummies: Mapping[Any, Iterable[Any]] | None = None,
        times: float | Iterable[float] | None = None,
        output: Any = None,
        batch_size: int | None = None,
    ) -> None:
        if isinstance(fitted, Model | Mapping):
            raise InputTypeError(f"paribus.Model wraps one fitted model; got a {type(fitted).__name__}.")
        if derived is not None and not (isinstance(derived, Mapping) and all(map(callable, derived.values()))):
            raise InputTypeError(f"`derived` must map column names to functions of the table; got {derived!r}.")
        if not isinstance(offset, Hashable):
            raise InputTypeError(
                f"`offset` must be a number or the name of a column of X; got a {type(offset).__name__}."
            )
        if isinstance(offset, Real) and not math.isfinite(offset):
            raise InputError(f"`offset` must be finite; got {offset!r}.")
        if batch_size is not None and (
            isinstance(batch_size, bool) or not isinstance(batch_size, Integral) or batch_size < 1
        ):
            raise InputError(f"`batch_size` must be a whole number from 1 up; got {batch_size!r}.")
        if link not in (None, "identity", "log", "logit"):
            raise InputError(f"`link` must be 'log', 'logit' or 'identity'; got {link!r}.")
        if times is not None and offset is not None:
            raise InputError("A survival model with `times` takes no `offset`. Leave one of them out.")
        self.fitted = fitted
        self.derived = dict(derived or {})
        self.offset = offset
        self.link = link
        self.dummies = {} if dummies is None else _read_dummies(dummies)
        self.times = None if times is None else _read_times(times)
        self.output = output
        self.batch_size = None if batch_size is None else int(batch_size)

    def __repr__(self) -> str:
        more = {
            "dummies": self.dummies or None,
            "times": self.times,
            "output": self.output,
            "batch_size": self.batch_size,
        }
        rest = "".join(f", {name}={value!r}" for name, value in more.items() if value is not None)
        return f"Model({self.fitted!r}, derived={list(self.derived)}, offset={self.offset!r}, link={self.link!r}{rest})"


def with_behaviour(model: Any, behaviour: Behaviour) -> Model:
    """A model that need not be tried again."""
    known = copy.copy(model) if isinstance(model, Model) else Model(model)
    known._behaviour = behaviour
    return known


def dummies_of(model: Any) -> Dummies:
    """What a model, or any of a dict of them, declares. Dummies are a fact about X, so they hold for all."""
    models = model.values() if isinstance(model, Mapping) else [model]
    declared: dict[Any, Any] = {}
    for name, members in (item for one in models if isinstance(one, Model) for item in one.dummies.items()):
        declared[name] = list(dict.fromkeys([*declared.get(name, ()), *members]))
    return _read_dummies(declared)


def _read_dummies(dummies: Any) -> Dummies:
    if not isinstance(dummies, Mapping) or not all(map(_is_list, dummies.values())):
        raise InputTypeError(f"`dummies` must map each feature to a list of its 0/1 columns; got {dummies!r:.80}.")
    read = {name: [_plain(member) for member in members] for name, members in dummies.items()}
    for name, members in read.items():
        if not members or not all(isinstance(member, Hashable) for member in members):
            raise InputError(f"`dummies` must name at least one column for {name!r}; got {members!r:.80}.")
    counts = Counter(member for members in read.values() for member in members)
    if repeated := [member for member, count in counts.items() if count > 1]:
        raise InputError(f"A column can be in `dummies` only once, but {listing(repeated)} is there again.")
    return read


def _read_times(times: Any) -> list[float]:
    read = [_plain(time) for time in (times if _is_list(times) else [times])]
    if not read or not all(isinstance(t, Real) and not isinstance(t, bool) and 0 <= float(t) < math.inf for t in read):
        raise InputError(f"`times` must be numbers from 0 up, in the units of the durations; got {times!r:.80}.")
    if len(set(read)) < len(read):
        raise InputError(f"`times` must be distinct; got {listing(read)}.")
    return read


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value
