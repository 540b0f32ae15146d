"""What a statsmodels formula says of the table's columns, and of the target."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from paribus._errors import InputError
from paribus._text import THE_TARGET, Text
from paribus._types import Floats

_UNLIKE = 0.4  # a distance between two samples; any errors are 0.5 from those of a perfect fit


def formula_of(model: Any) -> Any:
    """A Bayesian mixed model keeps it only with its data."""
    return getattr(model, "formula", None) or getattr(getattr(model, "data", None), "formula", None)


def columns_mentioned(terms: str, columns: Iterable[Any]) -> list[str]:
    quoted = {name for _, name in re.findall(r"""(["'`])(.*?)\1""", terms)}
    bare = set(re.findall(r"(?<![\w.])\w+\b(?!\s*\()", re.sub(r"""(["'`]).*?\1""", "", terms)))
    return [name for name in columns if name in quoted | bare]


class ComputedTarget:
    """A left-hand side such as `np.log10(y)`. Outcomes may be given before it or after it."""

    def __init__(self, fitted: Any, code: str, columns: list[str]) -> None:
        self._fitted, self._code, self._columns = fitted, code, columns

    @classmethod
    def of(cls, fitted: Any) -> "ComputedTarget | None":
        code = str(formula_of(fitted.model)).partition("~")[0].strip()
        columns = columns_mentioned(code, fitted.model.data.frame)
        is_plain = not columns or code in columns or re.fullmatch(r"""Q\((["'])[^"']*\1\)|`[^`]*`""", code)
        return None if is_plain or np.shape(fitted.model.data.orig_endog)[1:] != (1,) else cls(fitted, code, columns)

    def is_pending(self, y: Floats, predicted: Floats) -> bool:
        """Whether `y` has still to go through it: then its errors are more like those of fitting, or else smaller."""
        try:
            computed = self._computed(y)
        except Exception:  # it needs other columns, or a function that was not saved
            self._refuse_if_raw(y)
            return False
        usable = np.isfinite(computed)
        if usable.mean() < 0.5:
            return False
        errors, model = [(one - predicted)[usable] for one in (y, computed)], self._fitted.model
        if model.exog is not None:
            own = model.endog - np.asarray(self._fitted.predict())
            as_given, as_computed = (_distance(one, own) for one in errors)
            if min(as_given, as_computed) < _UNLIKE:
                return as_computed < as_given
        return bool(np.mean(errors[1] ** 2) < np.mean(errors[0] ** 2))

    def __call__(self, y: Floats) -> Floats:
        computed = self._computed(y)
        if not np.isfinite(computed).all():
            raise InputError(
                Text("The model predicts {code}, which has no value where {y} is {value}. Drop such rows.").format(
                    code=self._code, y=THE_TARGET, value=float(y[~np.isfinite(computed)][0])
                )
            )
        return computed

    def _computed(self, y: Floats) -> Floats:
        patsy, data, (column,) = import_module("patsy"), self._fitted.model.data, self._columns
        info = getattr(data.orig_endog, "design_info", None)
        with np.errstate(all="ignore"):
            if info is None:  # pickling loses it
                scope = patsy.EvalEnvironment([{"np": np, "numpy": np}])
                info = patsy.dmatrix(f"0 + {self._code}", data.frame, scope).design_info
            keep_gaps = patsy.NAAction(NA_types=[])
            return np.asarray(patsy.build_design_matrices([info], pd.DataFrame({column: y}), keep_gaps)[0], float)[:, 0]

    def _refuse_if_raw(self, y: Floats) -> None:
        data = self._fitted.model.data
        known = (data.orig_endog, *(pd.to_numeric(data.frame[name], errors="coerce") for name in self._columns))
        own, *raw = (_distance(y, np.asarray(one, float).ravel()) for one in known)
        if any(one < own for one in raw):
            raise InputError(
                Text(
                    "The model predicts {code}, which can't be computed from {y} alone. Give the values of {code}."
                ).format(code=self._code, y=THE_TARGET)
            )


def _distance(a: Floats, b: Floats) -> float:
    """Kolmogorov and Smirnov's, from 0 to 1."""
    from scipy.stats import ks_2samp

    return float(ks_2samp(a, b, method="asymp", nan_policy="omit").statistic)
