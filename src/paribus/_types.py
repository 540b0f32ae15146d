"""Names for the array and key types that every layer uses."""

from collections.abc import Hashable
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

Name: TypeAlias = Hashable  # a column's name, or its position in an array
Scale: TypeAlias = Literal["response", "link"]
# What a feature's values are: "ordered" and "levels" are categories with and without an order.
Kind: TypeAlias = Literal["number", "integer", "boolean", "date", "ordered", "levels"]
