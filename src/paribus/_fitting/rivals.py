"""The additive model's four rivals, as plain scikit-learn pipelines whose steps work column by column."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn import config_context, ensemble, linear_model, svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from paribus._fitting.inputs import MOST_LEVELS
from paribus._fitting.roles import Learner
from paribus._fitting.task import Task
from paribus._text import Text
from paribus._threads import threads
from paribus._types import Ints

NAMES: dict[Learner, Text] = {
    "additive": Text("additive model"),
    "linear": Text("linear model"),
    "forest": Text("random forest"),
    "boosting": Text("boosted trees"),
    "svm": Text("RBF SVM"),
}
_MOST_ROWS: dict[Learner, int] = {
    "additive": 500_000,
    "linear": 200_000,
    "forest": 25_000,
    "boosting": 200_000,
    "svm": 2_500,
}
_FEW_ROWS = 1_000
_USUAL_WIDTH = 25  # wider tables get fewer rows


@dataclass(frozen=True)
class Recipe:
    learner: Learner
    is_flexible: bool = False  # the less regularised of a learner's two settings
    logs_inputs: bool = False
    is_light: bool = False  # with fewer trees
    is_rival: bool = False  # only to check the additive model, and not asked for

    def fit(self, task: Task) -> Any:
        return Trainer(self, task.take(self.rows(task))).model()

    def rows(self, task: Task) -> Ints:
        """The rows that this learner is fitted on: a sample, if all would take too long."""
        fewest = 5_000 if self == ADDITIVE else 0
        return task.sample(max(rows_allowed(_MOST_ROWS[self.learner], task), fewest))

    def is_read_exactly(self, task: Task) -> bool:
        """Whether an exact engine can take the model, or it has to be called for every row and grid point."""
        return not task.inputs.dates and (self.learner != "svm" or task.classes is None)


class Trainer:
    """Fits one recipe to many subsets of the rows. The preparation never sees the target, so they share it."""

    def __init__(self, recipe: Recipe, task: Task) -> None:
        self._recipe, self._task = recipe, task
        self._preparation = _preparation(task, recipe)
        self.matrix = self._preparation.fit_transform(task.X)

    def estimator(self, rows: Ints, task: Task) -> Any:
        """Fit the last step on these rows. `task` holds their target and weights."""
        some = self._recipe.rows(task)
        rows, task = rows[some], task.take(some)
        build = {"linear": _linear, "forest": _forest, "boosting": _boosting, "svm": _svm}[self._recipe.learner]
        weights = None if task.weights is None else task.weights / task.weights.mean()
        # A forest's trees are the same in any number of threads.
        n_jobs = threads() if self._recipe.learner == "forest" and len(rows) > _FEW_ROWS else 1
        with (
            warnings.catch_warnings(),
            config_context(skip_parameter_validation=True),
            parallel_config("threading", n_jobs=n_jobs),
        ):
            warnings.simplefilter("ignore")  # a poor fit shows in the score
            return build(task, self._recipe).fit(self.matrix[rows], task.y, sample_weight=weights)

    def model(self) -> Any:
        estimator = self.estimator(np.arange(len(self._task.y)), self._task)
        return Pipeline([("prepare", self._preparation), ("model", estimator)])


ADDITIVE = Recipe("additive")


def recipes(learner: Learner, task: Task, as_rival: bool = False) -> list[Recipe]:
    """The settings of one learner that cross-validation chooses among."""
    if as_rival and learner == "svm" and task.response == "counts":  # it can't be trained on their deviance
        return []
    if as_rival and learner != "linear":
        # Only a flexible model can find what the additive one misses; and on few rows, few trees do.
        is_light = len(task.y) <= _FEW_ROWS or rows_allowed(_FEW_ROWS, task) <= _FEW_ROWS / 2
        return [Recipe(learner, True, learner == "svm" and bool(task.inputs.skewed), is_light, True)]
    has_one_setting = learner == "forest" or (learner == "linear" and task.classes is None)
    flexibilities = [False] if has_one_setting else [False, True]
    logs = [False, True] if learner in ("linear", "svm") and task.inputs.skewed else [False]
    return [Recipe(learner, is_flexible, logs_inputs) for is_flexible in flexibilities for logs_inputs in logs]


def one_thread() -> Any:
    """Limit the libraries to one thread.

    On tables this small, scikit-learn's threads mostly wait for each other, and far longer on a busy machine.
    """
    return threadpool_limits(1)


def rows_allowed(usual: int, task: Task) -> int:
    width = task.inputs.width * (1 if task.classes is None else max(len(task.classes) / 2, 1))
    return max(int(usual * min(_USUAL_WIDTH / width, 1)), 500)


def _preparation(task: Task, recipe: Recipe) -> Any:
    inputs, is_smooth = task.inputs, recipe.learner in ("linear", "svm")
    logged = inputs.skewed if recipe.logs_inputs else []

    def numbers(*first: Any) -> Any:
        filling = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        return make_pipeline(*first, filling, StandardScaler()) if is_smooth else make_pipeline(*first, filling)

    levels = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=MOST_LEVELS, sparse_output=False)
    branches = [
        ("numbers", numbers(), [name for name in inputs.numbers if name not in logged]),
        ("logs", numbers(FunctionTransformer(np.log)), logged),
        ("levels", levels, inputs.levels),
        *((f"date {i}", numbers(*days_of(task.X[name])), [name]) for i, name in enumerate(inputs.dates)),
    ]
    return ColumnTransformer([branch for branch in branches if branch[2]])


def days_of(dates: Any) -> list[Any]:
    """Steps from dates to days, in any time unit. pandas' own methods let a saved model load without paribus."""
    return [
        FunctionTransformer(pd.DataFrame.sub, kw_args={"other": pd.Timestamp(0, tz=dates.dt.tz)}),
        FunctionTransformer(pd.DataFrame.truediv, kw_args={"other": pd.Timedelta(days=1)}),
    ]


def _linear(task: Task, recipe: Recipe) -> Any:
    if task.response == "counts":
        return linear_model.PoissonRegressor(alpha=float(task.mean[0]) / len(task.y), max_iter=300)
    if task.classes is None:
        return linear_model.RidgeCV(alphas=np.logspace(-3, 5, 17))
    return linear_model.LogisticRegression(C=3 if recipe.is_flexible else 0.05, max_iter=300)


def _forest(task: Task, recipe: Recipe) -> Any:
    kind = ensemble.RandomForestRegressor if task.classes is None else ensemble.RandomForestClassifier
    leaf = 3 if len(task.y) < 2_000 else 5
    forest = kind(
        n_estimators=20 if recipe.is_light else 60,
        min_samples_leaf=leaf,
        max_features=min(0.6, _USUAL_WIDTH / task.inputs.width),
        random_state=task.seed,
    )
    return forest.set_params(criterion="poisson") if task.response == "counts" else forest


def _boosting(task: Task, recipe: Recipe) -> Any:
    kind = ensemble.HistGradientBoostingRegressor if task.classes is None else ensemble.HistGradientBoostingClassifier
    n_rows = len(task.y)
    boosting = kind(
        max_iter=50 if recipe.is_light else 150,
        learning_rate=0.2 if recipe.is_light else 0.1,
        max_leaf_nodes=int(np.clip(n_rows // 100, 4, 31)) if recipe.is_flexible else 2,
        min_samples_leaf=int(np.clip(n_rows // 20, 2, 20)),
        l2_regularization=1.0,
        early_stopping=False,
        random_state=task.seed,
    )
    return boosting.set_params(loss="poisson") if task.response == "counts" else boosting


def _svm(task: Task, recipe: Recipe) -> Any:
    cost = 10.0 if recipe.is_flexible else 1.0
    if task.classes is not None:
        folds = min(3, int(task.outcomes.sum(axis=0).min()))
        return CalibratedClassifierCV(svm.SVC(C=cost), cv=folds, ensemble=False)
    gamma = 0.25 / len(task.inputs.names)
    if recipe.is_rival:  # the least-squares SVM, since an SVR aims at the median and the score at the mean
        return TransformedTargetRegressor(
            KernelRidge(alpha=0.1, kernel="rbf", gamma=gamma), transformer=StandardScaler()
        )
    # Settings in units of the target's spread do what scaling the target would, and leave a plain SVR.
    spread = float(np.std(task.y)) or 1.0
    return svm.SVR(C=cost * spread, epsilon=0.1 * spread, tol=1e-3 * spread, gamma=gamma)
