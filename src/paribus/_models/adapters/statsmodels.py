"""statsmodels results, from formulas or from design matrices."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from paribus._data.source import to_pandas
from paribus._errors import InputError
from paribus._models import links
from paribus._models.adapters.base import Adapter, plus_offset
from paribus._models.adapters.statsmodels_formulas import ComputedTarget, columns_mentioned, formula_of
from paribus._models.preprocessing.shapes import PieceShape
from paribus._models.readers.statsmodels import formula_matrix, patsy_shapes, read_statsmodels
from paribus._models.structure import Reading
from paribus._text import Text
from paribus._types import Floats

_FAMILY_LINKS = {"identity": links.IDENTITY, "log": links.LOG, "logit": links.LOGIT}
_LINK_SIGNS = {"probit": 1, "cauchy": 1, "cloglog": 1, "loglog": 1, "logc": -1}  # powers turn, or have a pole
_NUDGE = 0.01  # more than a numerical derivative moves a constant
_LOST_NAMES = Text(
    "The model was saved without its data, and its columns' names went with it, so their order can't be checked. "
    "Call `summary()` before `save` or `remove_data`, which keeps the names; or pass an array in the order of fitting."
)
_COUNT_MODELS = {"Poisson", "NegativeBinomial", "NegativeBinomialP", "GeneralizedPoisson"}
_FAMILY_MODELS = {"GLM", "_BayesMixedGLM"}
_PLAIN_MODELS = {"RegressionModel", "RLM", "MixedLM"}


class StatsmodelsAdapter(Adapter):
    def __init__(self, fitted: Any) -> None:
        self.fitted, model, self.params = fitted, fitted.model, np.asarray(fitted.params, float)
        kinds = {base.__name__ for base in type(model).__mro__}
        self.has_formula = formula_of(model) is not None
        self.constant: int | None = None  # where the column that `add_constant` made goes
        self.n_columns = _design_width(model, len(self.params))
        if self.has_formula:
            self.names = _formula_columns(model)
        elif self.n_columns:
            self.names = _design_names(fitted, self.n_columns)
            self.constant = _constant_position(model, self.names)
            if self.names is not None and self.constant is not None:
                del self.names[self.constant]
            if self.names is None and model.exog is None and _was_given_tables(model):
                self.lost_names = _LOST_NAMES if self.n_columns - (self.constant is not None) > 1 else None
        self.was_offset = any(getattr(model, name, None) is not None for name in ("offset", "exposure"))
        self.was_offset |= getattr(model, "_has_offset", False)
        targets = getattr(model, "endog_names", None)
        self.target = targets if isinstance(targets, str) else None
        self.link = _link(model, kinds)
        if "MNLogit" in kinds:
            self.gives, self.classes = "probability", [_class_label(n) for n in model._ynames_map.values()]
        elif "BinaryModel" in kinds:
            self.gives, self.classes = "probability", [0, 1]
        elif kinds & _FAMILY_MODELS and type(model.family).__name__ == "Binomial" and _has_yes_or_no(model):
            self.gives, self.classes = "probability", _binomial_classes(targets)
        if self.has_formula and self.classes is None:
            self.computed_target = ComputedTarget.of(fitted)

    def design(self, x: Any) -> Any:
        """The table as `predict` takes it. Count models would use whichever parameters match its width."""
        x = to_pandas(x)
        if self.has_formula:
            return x
        matrix = np.asarray(x, dtype=float)
        width = matrix.shape[1]
        if self.constant is not None and width + 1 == self.n_columns:
            return np.insert(matrix, self.constant, 1.0, axis=1)
        if self.n_columns and width != self.n_columns:
            raise InputError(
                Text(
                    "The model was fitted on {n_columns} columns, but is given {width}. Pass just those, in order."
                ).format(n_columns=self.n_columns, width=width)
            )
        if self.constant is not None and not np.allclose(matrix[:, self.constant], 1, rtol=_NUDGE):
            raise InputError(
                Text(
                    "The model was fitted with a constant in column {position}, but is given other numbers there. "
                    "Pass just the columns of fitting, in order, with or without the constant."
                ).format(position=self.constant)
            )
        return matrix

    def matrix(self, x: Any) -> Floats:
        """What the coefficients multiply. The result's own `predict` makes it so, with whichever formula library."""
        return np.asarray(self.fitted._transform_predict_exog(self.design(x))[0], float)

    def predict_with(self, params: Floats, matrix: Floats) -> Any:
        return self.fitted.model.predict(params, matrix)

    def response(self, x: Any) -> Any:
        return self.fitted.predict(self.design(x))

    def score(self, x: Any, offset: Floats | None) -> Any:
        if self.link is links.IDENTITY:
            return plus_offset(self.response(x), offset)
        return plus_offset(self.fitted.predict(self.design(x), which="linear"), offset)

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        return read_statsmodels(self, width)

    def column_shapes(self, reading: Reading[Any], sample_row: Callable[[], Any]) -> dict[int, PieceShape]:
        return patsy_shapes(self.fitted.model) if self.has_formula else {}


class _AssembledAdapter(StatsmodelsAdapter):
    """A result whose own `predict` can't make its matrix from one table."""

    def response(self, x: Any) -> Any:
        return self.predict_with(self.params, self.matrix(x))

    def score(self, x: Any, offset: Floats | None) -> Any:
        matrix = self.matrix(x)
        return plus_offset(matrix @ self.params[: matrix.shape[1]], offset)


class _BayesMixedAdapter(_AssembledAdapter):
    """Its fixed effects, as its own `predict` gives them. That knows nothing of the formula."""

    def matrix(self, x: Any) -> Floats:
        design: Floats = self.design(x)
        return formula_matrix(self.fitted.model, design) if self.has_formula else design


class _SideInputAdapter(_AssembledAdapter):
    """A model with a second table of inputs, whose columns are found among the first one's, or else by name."""

    def __init__(self, fitted: Any, argument: str, values: Floats, names: list[Any]) -> None:
        super().__init__(fitted)
        model = fitted.model
        self.sources: list[Any] = []  # for each column of the second table, its input; None for the constant
        n_first = len(self.names) if self.names is not None else (self.n_columns or 0) - (self.constant is not None)
        self.first = self.names if self.names is not None else list(range(n_first))
        known = model.data.frame if self.has_formula else self._first_table(model)
        is_named = self.names is not None or (not n_first and not any(map(_is_made_up, names)))
        for j, (name, column) in enumerate(zip(names, np.asarray(values, float).T, strict=True)):
            same = [own for own in known if np.array_equal(known[own], column)]
            if (column == 1).all():
                self.sources.append(None)
            elif same:
                self.sources.append(name if name in same else same[0])
            elif is_named and not _is_made_up(name) and (name not in known or len(known[name]) != len(column)):
                self.sources.append(name)
            elif not is_named and not n_first:
                self.sources.append(j)
            else:
                raise InputError(
                    Text(
                        "It can't be told which column of the table is {name!r} of the model's `{argument}`. Fit it on "
                        "tables with named columns, unchanged; or pass a function that calls its `predict` with both."
                    ).format(name=name, argument=argument)
                )
        self.inputs = list(dict.fromkeys([*self.first, *(one for one in self.sources if one is not None)]))
        self.names, self.width = self.inputs if is_named else None, len(self.inputs)

    def _first_table(self, model: Any) -> dict[Any, Floats]:
        if model.exog is None:
            return {}
        columns = [model.exog[:, j] for j in range(self.n_columns or 0) if j != self.constant]
        return dict(zip(self.first, columns, strict=True))

    def both(self, x: Any) -> tuple[Any, Floats]:
        """The first table as `design` gives it, and the second."""
        table = pd.DataFrame(to_pandas(x)).set_axis(self.inputs, axis=1)
        columns = [np.ones(len(table)) if one is None else table[one].to_numpy(float) for one in self.sources]
        return self.design(table[self.first]), np.column_stack(columns)


class _ZeroInflatedAdapter(_SideInputAdapter):
    def __init__(self, fitted: Any) -> None:
        model = fitted.model
        super().__init__(fitted, "exog_infl", model.exog_infl, model.model_infl.data.param_names)

    def matrix(self, x: Any) -> Floats:
        first, second = self.both(x)
        return np.column_stack([second, self.fitted._transform_predict_exog(first)[0]])

    def predict_with(self, params: Floats, matrix: Floats) -> Any:
        second, first = np.hsplit(matrix, [len(self.sources)])
        return self.fitted.model.predict(params, first, exog_infl=second)


class _SmoothedAdapter(_SideInputAdapter):
    def __init__(self, fitted: Any) -> None:
        smoother = fitted.model.smoother
        super().__init__(fitted, "smoother", smoother.x, smoother.variable_names)

    def matrix(self, x: Any) -> Floats:
        first, second = self.both(x)
        linear = self.fitted._tranform_predict_exog(first)[0] if self.has_formula else first
        return np.column_stack([linear, self.fitted.model.smoother.transform(second)])


def adapt(fitted: Any) -> Adapter:
    if not hasattr(fitted, "params") or not hasattr(fitted, "model"):
        raise InputError(
            Text("The model must be fitted: pass what this {kind}'s `fit()` returns.").format(
                kind=type(fitted).__name__
            )
        )
    if getattr(fitted.model, "exog_infl", None) is not None and not fitted.model._no_exog_infl:
        return _ZeroInflatedAdapter(fitted)
    if hasattr(fitted.model, "smoother"):
        return _SmoothedAdapter(fitted)
    return _BayesMixedAdapter(fitted) if hasattr(fitted, "fe_mean") else StatsmodelsAdapter(fitted)


def _is_made_up(name: Any) -> bool:
    """Whether it is what statsmodels calls a column of an array."""
    return name is None or re.fullmatch(r"x\d+", str(name)) is not None


def _design_width(model: Any, n_params: int) -> int | None:
    """Less any columns of splines. None for a model without inputs."""
    if hasattr(model, "smoother"):
        return n_params - int(model.smoother.dim_basis)
    if model.exog is not None:
        return int(np.shape(model.exog)[1])
    if model.endog is not None:
        return None
    # The data was removed. Parameters that aren't slopes, such as a dispersion, are counted apart.
    return int(getattr(model, "k_exog", n_params - getattr(model, "k_extra", 0)))


def _design_names(fitted: Any, width: int) -> list[Any] | None:
    model = fitted.model
    table = getattr(model, "data_linear", model.data).orig_exog
    if table is not None:
        if isinstance(table, pd.Series) and table.name is not None:
            return [table.name]
        return table.columns.tolist() if isinstance(table, pd.DataFrame) else None
    # The names outlive the data only if something, such as `summary`, had asked for them.
    index, first = getattr(fitted.params, "index", None), getattr(model, "k_inflate", 0)
    names = getattr(model, "exog_names", None) or ([] if isinstance(index, pd.RangeIndex | None) else list(index))
    return list(names[first : first + width]) if names and _was_given_tables(model) else None


def _was_given_tables(model: Any) -> bool:
    return type(model.data).__name__ == "PandasData"


def _constant_position(model: Any, names: list[Any] | None) -> int | None:
    if names is not None:
        position = names.index("const") if "const" in names else None
    else:
        position = getattr(model.data, "const_idx", None)
    if position is None or model.exog is None:
        return position if position == getattr(model.data, "const_idx", None) else None
    return int(position) if (model.exog[:, position] == 1).all() else None


def _has_yes_or_no(model: Any) -> bool:
    """Whether a binomial target is no proportion. One that was removed is taken to be of this usual kind."""
    target = model.data.orig_endog if model.data.endog is None else model.data.endog
    return target is None or bool(np.isin(target, [0, 1]).all())


def _formula_columns(model: Any) -> list[str]:
    return columns_mentioned(str(formula_of(model)).partition("~")[2], model.data.frame)


def _link(model: Any, kinds: set[str]) -> links.Link | None:
    if kinds & _FAMILY_MODELS:
        link = model.family.link
        name = type(link).__name__.lower()
        return _FAMILY_LINKS.get(name) or links.Link(name, link.inverse, sign=_LINK_SIGNS.get(name))
    if kinds & {"Logit", "Probit"}:
        return links.LOGIT if "Logit" in kinds else links.Link("probit", model.cdf, sign=1)
    if kinds & _COUNT_MODELS:
        return links.LOG
    return links.IDENTITY if kinds & _PLAIN_MODELS else None


def _binomial_classes(targets: str | list[str] | None) -> list[Any]:
    """A formula turns a text target into one column a class, and the model then predicts the first."""
    if isinstance(targets, list) and all(name.endswith("]") for name in targets):
        return [_class_label(name) for name in reversed(targets)]
    return [0, 1]


def _class_label(name: str) -> Any:
    """statsmodels keeps class labels as text, and as "y[label]" after a formula."""
    inner = match[1] if (match := re.fullmatch(r".*\[(.*)\]", name)) else name
    if inner in ("True", "False"):
        return inner == "True"
    return int(float(inner)) if re.fullmatch(r"-?\d+(\.0)?", inner) else inner
