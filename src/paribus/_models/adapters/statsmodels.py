"""statsmodels results, from formulas or from design matrices."""

import re
from typing import Any

import numpy as np
import pandas as pd

from paribus._errors import InputError
from paribus._models import links
from paribus._models.adapters.base import Adapter, plus_offset, to_pandas
from paribus._models.readers.statsmodels import read_statsmodels
from paribus._models.structure import Reading
from paribus._types import Floats

_FAMILY_LINKS = {"identity": links.IDENTITY, "log": links.LOG, "logit": links.LOGIT}
_LINK_SIGNS = {"probit": 1, "cauchy": 1, "cloglog": 1, "loglog": 1, "logc": -1}  # powers turn, or have a pole
_COUNT_MODELS = {"Poisson", "NegativeBinomial", "NegativeBinomialP", "GeneralizedPoisson"}
_PLAIN_MODELS = {"RegressionModel", "RLM", "MixedLM"}


class StatsmodelsAdapter(Adapter):
    def __init__(self, fitted: Any) -> None:
        if not hasattr(fitted, "params") or not hasattr(fitted, "model"):
            raise InputError(f"The model must be fitted: pass what this {type(fitted).__name__}'s `fit()` returns.")
        self.fitted, model = fitted, fitted.model
        kinds = {base.__name__ for base in type(model).__mro__}
        self.has_formula = getattr(model, "formula", None) is not None
        self.constant: int | None = None  # where the column that `add_constant` made goes
        if self.has_formula:
            self.names = _formula_columns(model)
        elif isinstance(model.data.orig_exog, pd.DataFrame):
            self.names = model.data.orig_exog.columns.tolist()
            if "const" in self.names and (model.data.orig_exog["const"] == 1).all():
                self.constant = self.names.index("const")
                self.names.remove("const")
        self.was_offset = any(getattr(model, name, None) is not None for name in ("offset", "exposure"))
        self.target = model.endog_names if isinstance(model.endog_names, str) else None
        self.link = _link(model, kinds)
        if "MNLogit" in kinds:
            self.gives, self.classes = "probability", [_class_label(n) for n in model._ynames_map.values()]
        elif "BinaryModel" in kinds:
            self.gives, self.classes = "probability", [0, 1]
        elif "GLM" in kinds and type(model.family).__name__ == "Binomial" and np.isin(model.data.endog, [0, 1]).all():
            self.gives, self.classes = "probability", _binomial_classes(model.endog_names)

    def design(self, x: Any) -> Any:
        """The table as `predict` takes it."""
        x = to_pandas(x)
        if self.constant is not None and isinstance(x, pd.DataFrame):
            x = x.copy(deep=False)
            x.insert(self.constant, "const", 1.0)
        return x if self.has_formula else np.asarray(x, dtype=float)

    def response(self, x: Any) -> Any:
        return self.fitted.predict(self.design(x))

    def score(self, x: Any, offset: Floats | None) -> Any:
        if self.link is links.IDENTITY:
            return plus_offset(self.response(x), offset)
        return plus_offset(self.fitted.predict(self.design(x), which="linear"), offset)

    def read_core(self, width: int, with_offset: bool) -> Reading[Any]:
        return read_statsmodels(self, width)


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


def _binomial_classes(targets: str | list[str]) -> list[Any]:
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
