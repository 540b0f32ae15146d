"""The public `Distribution`, which describes the inputs by probability laws in place of rows."""

from collections.abc import Mapping
from typing import Any

from paribus._data.laws import read_law
from paribus._data.source import check_distinct
from paribus._errors import InputTypeError


class Distribution:
    """A known distribution of a model's inputs. It goes where X does in `partial_dependence`.

    The model gets a pandas table, in which text that is named in `categorical` has the category dtype. A feature with
    values in `grid` needs no entry; for other features' curves, those values count as equally likely. `by` must name an
    entry with a table of values. `max_rows` draws random rows instead of integrating, and `individual` takes the number
    of rows to draw.

    Args:
        entries: For each column, a `{value: probability}` table or a SciPy distribution. Entries are independent. A
            tuple of names takes a joint distribution: a multivariate one of SciPy's, or a table of tuples of values.

    Examples:
        >>> import paribus
        >>> law = paribus.Distribution({"dose": {1: 0.5, 2: 0.5}, "age": {20: 0.75, 60: 0.25}})
        >>> paribus.partial_dependence(lambda t: t["dose"] * t["age"], law)["dose"].values
        array([30., 60.])
    """

    def __init__(self, entries: Mapping[Any, Any]) -> None:
        if not isinstance(entries, Mapping):
            raise InputTypeError(f"A Distribution takes {{name: law}}; got a {type(entries).__name__}.")
        self._laws = [read_law(key, entry) for key, entry in entries.items()]
        check_distinct([name for law in self._laws for name in law.names])

    def __repr__(self) -> str:
        return f"Distribution of {', '.join(str(name) for law in self._laws for name in law.names)}"
