"""MLflow's `pyfunc` models, which refuse any table whose types are not those of their signature."""

import copy
from typing import Any

import numpy as np
import pandas as pd
from mlflow.types import ColSpec, DataType, Schema, TensorSpec

from paribus._data.source import to_pandas
from paribus._models.adapters.base import Adapter

_NUMBERS = (DataType.integer, DataType.long, DataType.float, DataType.double)


class PyFuncAdapter(Adapter):
    """A signature is mostly inferred from an example, so a column of integers there need not be one of levels."""

    def __init__(self, fitted: Any, schema: Any) -> None:
        self.fitted, self._specs = fitted, schema.inputs
        if schema.is_tensor_spec():
            self.width = self._specs[0].shape[1] if self._specs[0].shape[1] > 0 else None
        elif schema.has_input_names():
            self.names = schema.input_names()
        else:
            self.width = len(self._specs)

    def response(self, x: Any) -> Any:
        if isinstance(first := self._specs[0], TensorSpec):
            values = _as_near(np.asarray(to_pandas(x), float), first.type)
            return self._taking([TensorSpec(values.dtype, first.shape, first.name)]).predict(values)
        table, specs = pd.DataFrame(to_pandas(x)), list(self._specs)
        table = table.set_axis(self.names or table.columns, axis=1)
        for j, spec in enumerate(specs):
            column = table.iloc[:, j]
            if spec.type in _NUMBERS and column.dtype.kind in "iuf":
                values = _as_near(column, spec.type.to_numpy())
                table.isetitem(j, values)
                if values.dtype != spec.type.to_numpy():
                    specs[j] = ColSpec(DataType.double, spec.name, spec.required)
            elif spec.type == DataType.string and column.dtype == "category":
                table.isetitem(j, column.astype(object))
        return self._taking(specs).predict(table)

    def _taking(self, specs: list[Any]) -> Any:
        """The model, or a copy with this signature."""
        if specs == self._specs:
            return self.fitted
        model = copy.copy(self.fitted)
        model._model_meta = copy.deepcopy(model.metadata)
        model.metadata.signature.inputs = Schema(specs)
        return model


def _as_near(values: Any, dtype: Any) -> Any:
    """In that type, unless it would lose a fraction or a gap, or wrap around."""
    if isinstance(values, pd.Series):
        values = values.to_numpy(float, na_value=np.nan) if values.hasnans else values.to_numpy()
    with np.errstate(invalid="ignore"):
        cast = values.astype(dtype)
    return cast if dtype.kind == "f" or (cast == values).all() else values.astype(float)


def adapt(fitted: Any) -> Adapter:
    schema = fitted.metadata.get_input_schema() if hasattr(fitted, "_model_meta") else None
    if schema is None:
        return Adapter(fitted)
    first, *others = schema.inputs
    is_table = not schema.is_tensor_spec() or (not others and len(first.shape) == 2 and first.type.kind in "iuf")
    return PyFuncAdapter(fitted, schema) if is_table else Adapter(fitted)
