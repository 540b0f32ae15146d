"""`refit_bands`: percentile bootstrap bands, from fitting the model again to resampled rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from paribus._analyses.averages import as_series, group_sums
from paribus._analyses.model_set import ModelSet
from paribus._analyses.options import Options, check_count, check_level
from paribus._analyses.partial_dependence import effects_of
from paribus._analyses.study import Study
from paribus._data.axis import Sweep
from paribus._data.block import Block
from paribus._data.column import column_of
from paribus._data.population import PROBE_ROWS
from paribus._data.training import level_strata, training_rows
from paribus._engines.choose import Method
from paribus._engines.protocol import unwatched
from paribus._errors import InputError
from paribus._models.adapters.base import Adapter
from paribus._models.behaviour import Behaviour
from paribus._models.inputs import model_columns
from paribus._models.model import with_behaviour
from paribus._models.refit import UnfittedEstimator
from paribus._progress import Progress
from paribus._results.effect_data import EffectData
from paribus._results.effects import Effects
from paribus._results.series import SeriesMetadata
from paribus._text import Text
from paribus._threads import Inheriting
from paribus._types import Floats, Ints, Name, Scale

MOST_REFITS = 10_000
_WORTH_PROCESSES = 10.0  # seconds of work; workers take a few to start


def refit_bands(
    estimator: Any,
    X: Any,
    y: Any,
    features: Any = None,
    refits: int = 100,
    level: float = 0.9,
    *,
    grid: Any = 50,
    weights: Any = None,
    by: Any = None,
    scale: Scale = "response",
    output: Any = None,
    categorical: Any = None,
    max_rows: int | None = None,
    method: Method = "auto",
    n_jobs: int | None = None,
    seed: int = 0,
    progress: bool | None = None,
) -> Effects:
    """Curves with bands that show how far they move when the model is fitted again to resampled rows.

    A copy of the estimator is fitted to all rows, which gives the curves, and to bootstrap samples, which give the
    bands. The bands show how much the fit varies, not its bias.

    Args:
        estimator: Anything that scikit-learn can clone, fitted or not. It is left as it is.
        X: The rows to fit on and to average over. Of a table beyond memory, 100,000 are sampled.
        y: The target, as an array or a column's name.
        features: A name, a pair (a tuple), or a list of them. By default, every input of the model.
        refits: How many times to resample and fit, up to 10,000.
        level: The share of the refits that lie between `lower` and `upper` at each point.
        grid: The most points for a numeric feature; "splits" for one in every step of a tree model; or `{feature:
            values}`.
        weights: One number for each row, as an array or a column's name.
        by: A column's name or an array. Each group of rows gets a series of its own.
        scale: "response" for what the model predicts, or "link" for its additive value, such as the log-odds.
        output: The class or target to explain. By default all of them, or the second of two classes.
        categorical: More columns to treat as unordered levels, such as integer codes.
        max_rows: How many rows each curve averages over. Fits use every row of a table in memory.
        method: "auto" reads the model where it can, "predict" only calls it, and "exact" insists on reading it.
        n_jobs: How many fits run at once, as in joblib. By default all cores, unless the work is short.
        seed: Decides every random sample, so that the same call gives the same result.
        progress: Whether to show a progress bar. By default, on a terminal or in a notebook.

    Returns:
        Centred curves, with `lower`, `upper` and `agreement`.

    Examples:
        >>> import pandas, paribus
        >>> from sklearn.linear_model import LinearRegression
        >>> X = pandas.DataFrame({"dose": [0, 1, 2] * 10})
        >>> y = 2 * X["dose"] + [-1, 1] * 15
        >>> dose = paribus.refit_bands(LinearRegression(), X, y, refits=20)["dose"]
        >>> bool(dose.lower[-1] < 2 < dose.upper[-1])  # the rise from the mean dose to the last
        True
    """
    check_count("refits", refits, least=2, most=MOST_REFITS)
    level = check_level(level)
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"`n_jobs` must be a number of processes, or -1 for every core; got {n_jobs!r}.")
    options = Options(grid, weights, by, scale or "response", output, categorical, max_rows, method, seed, progress)
    recipe = UnfittedEstimator(estimator)
    rows, aside = training_rows(X, y, weights, seed)
    names = list(dict.fromkeys([*rows.table.names, *recipe.derived]))
    known, outcome = Adapter(recipe.original), y if np.isscalar(y) else None
    names = [name for name in names if name != outcome]
    columns = (
        model_columns(known, names, rows.table.is_named, aside) if known.width else [n for n in names if n not in aside]
    )
    assert rows.outcomes is not None
    model = recipe.fit_first(rows.table, columns, rows.outcomes, rows.weights, seed)
    study = Study(model, X, features, replace(options, max_rows=max_rows or max(len(rows), 2)), y)
    effects = effects_of(study, study.grid_builder.sweeps(study.entries, study.asked_for_all))
    averaged = study.sample().rows
    labels = column_of(rows.outcomes) if study.model_set.predictors[0].adapter.classes is not None else None
    refit = _Refit(
        recipe,
        rows,
        columns,
        level_strata(rows.table, columns, labels),
        averaged,
        [Sweep(effect.axes) for effect in effects],
        options,
        aside,
        outcome,
        study.model_set.predictors[0].behaviour,
    )
    results = _run(refit, refits, n_jobs, progress)
    return Effects(_with_band(effect, i, results, level) for i, effect in enumerate(effects)).center()


_Curves = tuple[list[Floats], tuple[SeriesMetadata, ...]]


@dataclass(frozen=True)
class _Refit:
    """A job that fits the model to one bootstrap sample, and returns its curves."""

    recipe: UnfittedEstimator
    rows: Block
    columns: list[Name]
    strata: list[Ints]
    averaged: Block
    sweeps: Sequence[Sweep]
    options: Options
    aside: Sequence[Name]
    outcome: Name
    behaviour: Behaviour  # of the first fit

    def __call__(self, number: int) -> _Curves:
        random = np.random.default_rng([self.options.seed, 3, number])
        resample = self.rows.take(self._resample(random))
        assert resample.outcomes is not None
        model = self.recipe.fit(
            resample.table, self.columns, resample.outcomes, resample.weights, int(random.integers(2**31))
        )
        model = with_behaviour(model, self.behaviour)
        rows, model_set = self.averaged, ModelSet(model, self.averaged.table, self.options, self.aside, self.outcome)
        engines = model_set.engines(self.sweeps, rows.table.slice(0, PROBE_ROWS), len(rows) * 100)
        weights = np.bincount(rows.row_groups, rows.row_weights)
        means = [one / weights[:, None, None] for one in group_sums(engines[0], len(weights), rows, unwatched)]
        metadata = model_set.metadata(
            [engines[0].name], [means[0].shape[-1]], dict.fromkeys(range(len(weights)), 0), rows
        )
        return [as_series([mean], sweep.shape) for mean, sweep in zip(means, self.sweeps, strict=True)], metadata

    def _resample(self, random: np.random.Generator) -> Ints:
        """Draw a bootstrap sample, and add a row of any level or class that it missed, so that no curve has a hole."""
        chosen = random.integers(len(self.rows), size=len(self.rows))
        for codes in self.strata:
            lost = np.setdiff1d(codes, codes[chosen])
            chosen = np.append(chosen, [random.choice(np.flatnonzero(codes == code)) for code in lost]).astype(np.int64)
        return np.sort(chosen)


def _run(refit: _Refit, count: int, n_jobs: int | None, progress: bool | None) -> list[_Curves]:
    from joblib import Parallel, delayed

    start = time.monotonic()
    results, work = [refit(0)], Inheriting(refit)
    if n_jobs is None:
        n_jobs = -1 if (time.monotonic() - start) * count > _WORTH_PROCESSES else 1
    with Progress(Text("Refitting"), count - 1, progress, "Lower `refits`, or pass max_rows=1000, say.") as bar:
        for result in Parallel(n_jobs, return_as="generator")(delayed(work)(number) for number in range(1, count)):
            results.append(result)
            bar.advance(1)
    return results


def _with_band(effect: EffectData, i: int, results: Sequence[_Curves], level: float) -> EffectData:
    banded = replace(effect, refits=np.stack([curves[i] for curves, _ in results]), level=level)
    if effect.verdict(0) is None:
        return banded

    def labels(data: EffectData) -> list[Any]:
        return [(verdict.direction, verdict.form) for s in range(len(data.metadata)) if (verdict := data.verdict(s))]

    own = labels(effect)
    others = (labels(replace(effect, values=curves[i], metadata=metadata)) for curves, metadata in results)
    return replace(
        banded, agreement=np.mean([[a == b for a, b in zip(own, one, strict=True)] for one in others], axis=0)
    )
