"""Affine steps that mix columns, such as PCA. They are taken out of a pipeline, to be folded into a linear model."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from paribus._models.linear import Linear
from paribus._models.preprocessing.origins import OwnStep, SampleRow, names_of
from paribus._models.preprocessing.pipelines import SELECTORS, Branch, branches_of, columns_at, transformed
from paribus._models.structure import DeclinedError, Reading, as_dense, finite_matrix
from paribus._models.wrappers import active_steps, wrapped_estimator
from paribus._text import Text
from paribus._types import Floats

_MIXERS = {
    *("PCA", "IncrementalPCA", "TruncatedSVD", "FactorAnalysis", "FastICA", "LinearDiscriminantAnalysis"),
    *("PLSRegression", "PLSCanonical", "PLSSVD", "CCA", "GaussianRandomProjection", "SparseRandomProjection"),
}
_AFFINE = {*_MIXERS, *SELECTORS, "StandardScaler", "RobustScaler", "MinMaxScaler", "MaxAbsScaler"}
_FAR = 2.0**200  # so far from zero that no shift takes a digit from a slope
_MOST_COLUMNS, _ROWS_AT_ONCE = 2**13, 2**8


@dataclass(frozen=True)
class Mixing:
    """columns @ matrix + shift"""

    name: str  # of the first step that mixes
    matrix: Any  # sparse, since most columns may pass it by
    shift: Floats
    row: SampleRow  # what comes out of it

    def folded_into(self, reading: Reading[Any]) -> Reading[Linear]:
        """The same model, of the columns before they are mixed."""
        core = reading.core
        if not isinstance(core, Linear) or reading.encode is not finite_matrix:
            raise self.declined()
        folded = replace(core, slopes=self.matrix @ core.slopes, intercept=core.intercept + self.shift @ core.slopes)
        return Reading(folded, finite_matrix, np.arange(len(folded.slopes)))

    def then(self, step: Any) -> "Mixing":
        if not _is_affine(step, self.row):
            raise self.declined()
        own = _measured(step, self.row)
        return replace(own, name=self.name, matrix=self.matrix @ own.matrix, shift=self.shift @ own.matrix + own.shift)

    def declined(self) -> DeclinedError:
        return DeclinedError(
            Text("its step {name} mixes columns, and what follows it is not linear").format(name=self.name)
        )


@dataclass(frozen=True)
class SideBySide:
    """What is left of a step with branches, once their mixing is taken out."""

    branches: Sequence[Branch]

    def transform(self, x: Any) -> Any:
        from scipy import sparse

        parts = [transformed(one.steps, partial(columns_at, x, one.columns)) for one in self.branches]
        if any(map(sparse.issparse, parts)):
            return sparse.hstack([one if sparse.issparse(one) else sparse.csr_array(as_dense(one)) for one in parts])
        return np.hstack([as_dense(one) for one in parts])


def unmixed(
    steps: Iterable[Any], sample_row: SampleRow, mixing: Mixing | None = None
) -> tuple[list[Any], Mixing | None]:
    """The steps that stay, and the mixing that follows them. `mixing` is any that came before the steps."""
    kept = []
    for step in active_steps(steps):
        if mixing is not None:
            mixing = mixing.then(step)
        elif _sklearn_name(step) in _MIXERS:
            mixing = _measured(step, sample_row)
        elif _holds_mixer(step):
            step, mixing = _unmixed_branches(step, sample_row)
            kept.append(step)
        else:
            kept.append(step)
        sample_row = cache(partial(transformed, [step], sample_row))
    return kept, mixing


def _unmixed_branches(step: Any, sample_row: SampleRow) -> tuple[Any, Mixing | None]:
    from scipy import sparse

    branches = branches_of(step, sample_row().shape[1], sample_row) or []
    inputs = [partial(columns_at, sample_row(), one.columns) for one in branches]
    found = [unmixed(one.steps, row) for one, row in zip(branches, inputs, strict=True)]
    first = next((mixing for _, mixing in found if mixing), None)
    if first is None or any(one.is_weighted for one in branches):
        return step, None
    matrices, shifts = [], []
    for (kept, mixing), row in zip(found, inputs, strict=True):
        width = transformed(kept, row).shape[1]
        matrices.append(mixing.matrix if mixing else sparse.eye(width))
        shifts.append(mixing.shift if mixing else np.zeros(width))
    rest = SideBySide([Branch(kept, one.columns) for one, (kept, _) in zip(branches, found, strict=True)])
    output = cache(partial(transformed, [step], sample_row))
    return rest, Mixing(first.name, sparse.block_diag(matrices, "csr"), np.concatenate(shifts), output)


def _measured(step: Any, sample_row: SampleRow) -> Mixing:
    """An affine step's shift and matrix, found by transforming zero and a distant point on each axis."""
    from scipy import sparse

    width, names, name = sample_row().shape[1], names_of(sample_row()), type(step).__name__
    if width > _MOST_COLUMNS:
        raise DeclinedError(
            Text("its step {name} is handed more than {most:,} columns").format(name=name, most=_MOST_COLUMNS)
        )

    def at(points: Floats) -> Floats:
        return as_dense(step.transform(points if names is None else pd.DataFrame(points, columns=names)))

    shift = at(np.zeros((1, width)))[0]
    axes = (np.eye(min(_ROWS_AT_ONCE, width - start), width, start) for start in range(0, width, _ROWS_AT_ONCE))
    matrix = sparse.vstack([sparse.csr_array((at(_FAR * some) - shift) / _FAR) for some in axes], "csr")
    return Mixing(name, matrix, shift, cache(partial(transformed, [step], sample_row)))


def _is_affine(step: Any, sample_row: SampleRow) -> bool:
    branches = branches_of(step, sample_row().shape[1], sample_row)
    if branches is not None:
        return all(_are_affine(one.steps, partial(columns_at, sample_row(), one.columns)) for one in branches)
    name = _sklearn_name(step)
    is_identity = name == "FunctionTransformer" and step.func is None
    return is_identity or isinstance(step, OwnStep) or (name in _AFFINE and not getattr(step, "clip", False))


def _are_affine(steps: Iterable[Any], sample_row: SampleRow) -> bool:
    active = active_steps(steps)
    return all(_is_affine(step, partial(transformed, active[:i], sample_row)) for i, step in enumerate(active))


def _holds_mixer(step: Any) -> bool:
    """Whether a step such as PCA is nested in this one. Only settings are read, so that nothing is run."""
    name = _sklearn_name(step)
    if name == "FrozenEstimator":
        inner = wrapped_estimator(step)
        return _sklearn_name(inner) in _MIXERS or _holds_mixer(inner)
    is_container = name in ("Pipeline", "ColumnTransformer", "FeatureUnion")
    return is_container and any(_sklearn_name(one) in _MIXERS for one in step.get_params().values())


def _sklearn_name(step: Any) -> str | None:
    """None unless the step is scikit-learn's own code."""
    is_own = type(step).__module__.startswith("sklearn.") and "transform" not in getattr(step, "__dict__", ())
    return type(step).__name__ if is_own else None
