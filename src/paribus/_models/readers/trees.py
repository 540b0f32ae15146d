"""Reading any library's tree model as a `Forest`."""

from importlib import import_module

from paribus._models.adapters.base import Adapter
from paribus._models.forest import Forest
from paribus._models.structure import DeclinedError, Reading

# Each has an adapter in a module of that name, and a reader here that is imported when one of its models turns up.
_LIBRARIES = ("sklearn", "lightgbm", "xgboost", "catboost")


def read_forest(adapter: Adapter, with_offset: bool) -> Reading[Forest] | None:
    """None if it is no tree model. The reading's `encode` raises on rows that the model itself would refuse."""
    library = type(adapter).__module__.rpartition(".")[2]
    if library not in _LIBRARIES:
        return None
    try:
        reading: Reading[Forest] | None = import_module(f"{__name__}_{library}").read(adapter, with_offset)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise DeclinedError(f"its trees are stored in an unknown way ({type(error).__name__}: {error})") from error
    return reading
