"""statsmodels results, from formulas or from design matrices."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from paribus._errors import InputError
from paribus._models import links
from paribus._models.adapters.base import Adapter, plus_offset, to_pandas
from paribus._models.readers.shapes import PieceShape, patsy_shapes
from paribus._models.readers.statsmodels import read_statsmodels
from paribus._models.structure import Reading
from paribus._text import Text
from paribus._types import Floats

_FAMILY_LINKS = {"identity": links.IDENTITY, "log": links.LOG, "logit": links.LOGIT}
_LINK_SIGNS = {"probit": 1, "cauchy": 1, "cloglog": 1, "loglog": 1, "logc": -1}  # powers turn, or have a pole
_NUDGE = 0.01  # more than a numerical derivative moves a constant
_LOST_NAMES = Text(
    "The model was saved without its data, and its columns' names went with it: the columns are taken in the order "
    "given. To keep the names, call `summary()` before `save`.",
    "모델을 자료 없이 저장하면서 열 이름도 지워져, 열을 주어진 순서대로 넣습니다. "
    "이름을 남기려면 `save` 전에 `summary()`를 부르세요.",
)
_COUNT_MODELS = {"Poisson", "NegativeBinomial", "NegativeBinomialP", "GeneralizedPoisson"}
_PLAIN_MODELS = {"RegressionModel", "RLM", "MixedLM"}


class StatsmodelsAdapter(Adapter):
    def __init__(self, fitted: Any) -> None:
        if not hasattr(fitted, "params") or not hasattr(fitted, "model"):
            raise InputError(f"The model must be fitted: pass what this {type(fitted).__name__}'s `fit()` returns.")
        self.fitted, model, self.params = fitted, fitted.model, np.asarray(fitted.params, float)
        kinds = {base.__name__ for base in type(model).__mro__}
        self.has_formula = getattr(model, "formula", None) is not None
        self.constant: int | None = None  # where the column that `add_constant` made goes
        self.n_columns = _design_width(model, len(self.params))
        if self.has_formula:
            self.names = _formula_columns(model)
        elif self.n_columns:
            self.names = _design_names(model, self.n_columns)
            self.constant = _constant_position(model, self.names)
            if self.names is not None and self.constant is not None:
                del self.names[self.constant]
            if self.names is None and model.exog is None and _was_given_tables(model):
                self.warning = _LOST_NAMES
        self.was_offset = any(getattr(model, name, None) is not None for name in ("offset", "exposure"))
        self.was_offset |= getattr(model, "_has_offset", False)
        targets = getattr(model, "endog_names", None)
        self.target = targets if isinstance(targets, str) else None
        self.link = _link(model, kinds)
        if "MNLogit" in kinds:
            self.gives, self.classes = "probability", [_class_label(n) for n in model._ynames_map.values()]
        elif "BinaryModel" in kinds:
            self.gives, self.classes = "probability", [0, 1]
        elif "GLM" in kinds and type(model.family).__name__ == "Binomial" and _has_yes_or_no(model):
            self.gives, self.classes = "probability", _binomial_classes(targets)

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
                "The model was fitted on {n_columns} columns, but is given {width}. Pass just those, in order.",
                "모델은 열 {n_columns}개로 학습했는데 {width}개를 받았습니다. 학습할 때의 열만 그 순서대로 두세요.",
                n_columns=self.n_columns,
                width=width,
            )
        if self.constant is not None and not np.allclose(matrix[:, self.constant], 1, rtol=_NUDGE):
            raise InputError(
                "The model was fitted with a constant in column {position}, but is given other numbers there. "
                "Pass just the columns of fitting, in order, with or without the constant.",
                "모델은 {position}번 열을 상수로 두고 학습했는데 그 자리에 다른 값이 있습니다. "
                "학습할 때의 열만 그 순서대로 두세요.",
                position=self.constant,
            )
        return matrix

    def response(self, x: Any) -> Any:
        return self.fitted.predict(self.design(x))

    def score(self, x: Any, offset: Floats | None) -> Any:
        if self.link is links.IDENTITY:
            return plus_offset(self.response(x), offset)
        return plus_offset(self.fitted.predict(self.design(x), which="linear"), offset)

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        return read_statsmodels(self, width)

    def column_shapes(self, reading: Reading[Any], handed: Callable[[], Any]) -> dict[int, PieceShape]:
        return patsy_shapes(self.fitted.model) if self.has_formula else {}


def _design_width(model: Any, n_params: int) -> int | None:
    """None for a model without inputs."""
    if model.exog is not None:
        return int(np.shape(model.exog)[1])
    if model.endog is not None:
        return None
    # The data was removed. Parameters that aren't slopes, such as a dispersion, are counted apart.
    return int(getattr(model, "k_exog", n_params - getattr(model, "k_extra", 0)))


def _design_names(model: Any, width: int) -> list[Any] | None:
    table = model.data.orig_exog
    if table is not None:
        return table.columns.tolist() if isinstance(table, pd.DataFrame) else None
    # The names outlive the data only if something, such as `summary`, had asked for them.
    names, first = getattr(model, "exog_names", None), getattr(model, "k_inflate", 0)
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
    """The data's columns that the right-hand side mentions."""
    terms = str(model.formula).partition("~")[2]
    quoted = {name for _, name in re.findall(r"""(["'`])(.*?)\1""", terms)}
    bare = set(re.findall(r"(?<![\w.])\w+\b(?!\s*\()", re.sub(r"""(["'`]).*?\1""", "", terms)))
    return [name for name in model.data.frame if name in quoted | bare]


def _link(model: Any, kinds: set[str]) -> links.Link | None:
    if "GLM" in kinds:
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


adapt = StatsmodelsAdapter
