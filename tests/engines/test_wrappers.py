"""scikit-learn's wrappers, against their own predictions."""

import pickle

import lightgbm
import numpy as np
import pytest
import xgboost
from composed_cases import AMOUNT, BAD, GRADE, ROWS, SCORE, TRAIN, assert_read
from exact_checks import assert_declined, chosen
from sklearn import ensemble, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, RidgeClassifier
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import paribus
from paribus._data.inputs import as_table
from paribus._engines import composed
from paribus._models.composition import Mapped, Sum, leaves
from paribus._models.predictor import Predictor
from paribus._models.reading import read_prediction

METHODS = ["sigmoid", "isotonic"]
METHODS += ["temperature"] * ("temperature" in CalibratedClassifierCV._parameter_constraints["method"][0].options)
TWO_TARGETS = np.column_stack([AMOUNT, SCORE])


def encoded(model):
    columns = make_column_transformer(
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), ["job"]),
        remainder=make_pipeline(SimpleImputer(), preprocessing.StandardScaler()),
    )
    return make_pipeline(columns, model)


def booster(kind=lightgbm.LGBMClassifier):
    return kind(n_estimators=6, num_leaves=5, min_child_samples=5, learning_rate=0.3, verbose=-1, n_jobs=1)


def forest():
    return ensemble.RandomForestClassifier(5, max_depth=4, random_state=0)


def tree():
    return DecisionTreeRegressor(max_depth=4, random_state=0)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("y", [BAD, GRADE], ids=["binary", "three classes"])
@pytest.mark.parametrize(
    ("name", "make"),
    [("trees", booster), ("trees", forest), ("linear", LogisticRegression)],
    ids=["booster", "forest", "line"],
)
def test_calibrated_folds(method, y, name, make):
    model = CalibratedClassifierCV(encoded(make()), method=method, cv=2).fit(TRAIN, y)
    # The logarithm in temperature scaling magnifies the rounding of a probability near 1.
    assert_read(name, model, tolerance=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_a_frozen_model_with_categories_is_calibrated(method):
    train, rows = TRAIN.astype({"job": "category"}), ROWS.astype({"job": "category"})
    model = CalibratedClassifierCV(FrozenEstimator(booster().fit(train, BAD)), method=method).fit(train, BAD)
    assert_read("trees", model, rows, output=0)


@pytest.mark.parametrize("method", METHODS)
def test_a_member_may_round_to_float32(method):
    inner = xgboost.XGBClassifier(n_estimators=20, max_depth=3, n_jobs=1)
    assert_read("trees", encoded(CalibratedClassifierCV(inner, method=method, cv=2)).fit(TRAIN, BAD), tolerance=1e-4)


def test_a_calibrated_support_vector_machine():
    assert_read("kernel", encoded(CalibratedClassifierCV(SVC(), ensemble=False, cv=2)).fit(TRAIN, BAD))


def test_a_fold_that_lacks_a_class():
    folds = [(np.flatnonzero(GRADE != "b"), np.arange(0, 240, 2)), (np.arange(0, 240, 2), np.arange(1, 240, 2))]
    assert_read("linear", encoded(CalibratedClassifierCV(LogisticRegression(), cv=folds)).fit(TRAIN, GRADE))


@pytest.mark.parametrize("scale", ["response", "link"])
def test_thresholds_leave_the_scores_alone(scale):
    inner = encoded(booster()).fit(TRAIN, BAD)
    for model in (
        TunedThresholdClassifierCV(encoded(booster()), cv=2, thresholds=5).fit(TRAIN, BAD),
        FixedThresholdClassifier(inner, threshold=0.2),
    ):
        assert_read("trees", model, scale=scale)
    curve = paribus.partial_dependence(model, ROWS, "age", grid={"age": [30]})["age"]
    assert curve.values[0] == pytest.approx(model.predict_proba(ROWS.assign(age=30))[:, 1].mean())


TARGETS = {
    "log": ({"func": np.log, "inverse_func": np.exp}, 1),
    "log1p": ({"func": np.log1p, "inverse_func": np.expm1}, 1),
    "negative": ({"func": np.negative, "inverse_func": np.negative}, -1),
    "root": ({"func": np.sqrt, "inverse_func": np.square}, np.nan),
    "own": ({"func": np.log10, "inverse_func": lambda y: 10**y}, np.nan),
    "power": ({"transformer": preprocessing.PowerTransformer()}, 1),
    "quantiles": ({"transformer": preprocessing.QuantileTransformer(n_quantiles=20)}, 1),
    "standard": ({"transformer": preprocessing.StandardScaler()}, 1),
    "range": ({"transformer": preprocessing.MinMaxScaler((2, 5))}, 1),
    "none": ({}, 1),
    "chain": (
        {
            "transformer": make_pipeline(
                preprocessing.FunctionTransformer(np.log, np.exp),
                preprocessing.RobustScaler(),
                preprocessing.MaxAbsScaler(),
            )
        },
        1,
    ),
}


def sign_of(model):
    """How the one output follows the one core's."""
    if isinstance(model, Mapped):
        return model.map.signs.item() * sign_of(model.inner)
    return np.sign(model.weights[0].item()) * sign_of(model.parts[0]) if isinstance(model, Sum) else 1


@pytest.mark.parametrize("kind", TARGETS)
def test_transformed_targets(kind):
    options, sign = TARGETS[kind]
    assert_read("linear", TransformedTargetRegressor(encoded(Ridge()), **options).fit(TRAIN, AMOUNT))
    model = encoded(TransformedTargetRegressor(tree(), **options)).fit(TRAIN, AMOUNT)
    assert_read("trees", model)
    table = as_table(ROWS)
    np.testing.assert_equal(sign_of(read_prediction(Predictor(model, table, "response", None), table)), sign)


def test_an_inverse_transform_that_mixes_rows_is_left_to_the_model():
    model = TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.cumsum, check_inverse=False)
    assert_declined("differ|refuses|depends", encoded(model).fit(TRAIN, AMOUNT), ROWS)


def vote(kind, *members, **options):
    return kind([(f"m{i}", member) for i, member in enumerate(members)], **options)


def bag(kind, member, **options):
    return kind(member, n_estimators=3, max_features=0.7, bootstrap_features=True, random_state=0, **options)


def regressors():
    return booster(lightgbm.LGBMRegressor), "drop", PoissonRegressor(), SVR()


REGRESSORS = {
    "voting": ("kernel+linear+trees", vote(ensemble.VotingRegressor, *regressors(), weights=[3, 9, 1, 2]), AMOUNT),
    "bagged trees": ("trees", bag(ensemble.BaggingRegressor, tree()), AMOUNT),
    "bagged lines": ("linear", bag(ensemble.BaggingRegressor, PoissonRegressor()), AMOUNT),
    "stacking": ("kernel+linear+trees", vote(ensemble.StackingRegressor, *regressors(), cv=2), AMOUNT),
    "stacking with the inputs": (
        "linear+trees",
        vote(ensemble.StackingRegressor, tree(), final_estimator=PoissonRegressor(), passthrough=True, cv=2),
        AMOUNT,
    ),
    "two targets": ("trees", MultiOutputRegressor(booster(lightgbm.LGBMRegressor)), TWO_TARGETS),
    "two scaled targets": (
        "trees",
        TransformedTargetRegressor(MultiOutputRegressor(tree()), transformer=preprocessing.PowerTransformer()),
        TWO_TARGETS,
    ),
    "two labels": ("trees", MultiOutputClassifier(forest()), (TWO_TARGETS > 2).astype(int)),
    "two labels against the rest": ("trees", OneVsRestClassifier(booster()), (TWO_TARGETS > 2).astype(int)),
}


@pytest.mark.parametrize("kind", REGRESSORS)
def test_sums_of_regressors(kind):
    name, model, y = REGRESSORS[kind]
    assert_read(name, encoded(model).fit(TRAIN, y))


CLASSIFIERS = {
    "soft voting": (
        "linear+trees",
        vote(ensemble.VotingClassifier, forest(), booster(), LogisticRegression(), voting="soft", weights=[1, 2, 4]),
    ),
    "hard voting": (
        "linear+trees",
        vote(ensemble.VotingClassifier, booster(), LogisticRegression(), RidgeClassifier(), weights=[2, 1, 1]),
    ),
    "bagged trees": ("trees", bag(ensemble.BaggingClassifier, DecisionTreeClassifier(max_depth=3))),
    "bagged lines": ("linear", bag(ensemble.BaggingClassifier, LogisticRegression())),
    "bagged votes": ("linear", bag(ensemble.BaggingClassifier, RidgeClassifier())),
    "against the rest": ("trees", OneVsRestClassifier(forest())),
    "lines against the rest": ("linear", OneVsRestClassifier(LogisticRegression())),
    "scores against the rest": ("kernel", OneVsRestClassifier(SVC())),
    "stacking": ("linear+trees", vote(ensemble.StackingClassifier, forest(), "drop", RidgeClassifier(), cv=2)),
    "stacked labels": ("trees", vote(ensemble.StackingClassifier, booster(), stack_method="predict", cv=2)),
    "calibrated voting": (
        "linear+trees",
        CalibratedClassifierCV(vote(ensemble.VotingClassifier, booster(), LogisticRegression(), voting="soft"), cv=2),
    ),
}


@pytest.mark.parametrize("y", [BAD, GRADE], ids=["binary", "three classes"])
@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_sums_of_classifiers(kind, y):
    name, model = CLASSIFIERS[kind]
    model = encoded(model).fit(TRAIN, y)
    assert_read(name, model)
    if hasattr(model, "decision_function"):
        assert_read(name, model, scale="link")


def test_members_have_their_own_preprocessing_and_may_ignore_a_feature():
    numbers = make_pipeline(make_column_transformer(("passthrough", ["income", "debt"])), tree())
    model = vote(ensemble.VotingRegressor, encoded(Ridge()), numbers).fit(TRAIN, AMOUNT)
    assert_read("linear+trees", model)
    table = as_table(ROWS)
    parts = leaves(read_prediction(Predictor(model, table, "response", None), table))
    assert [sorted(part.columns) for part in parts] == [["age", "debt", "income", "job"], ["debt", "income"]]


def test_rows_go_through_a_sum_in_blocks_and_it_pickles(monkeypatch):
    monkeypatch.setattr(composed, "_MOST_HELD", 2_000)
    model = encoded(CLASSIFIERS["stacking"][1]).fit(TRAIN, GRADE)
    assert_read("linear+trees", model)
    engine, plain, table = chosen(model, ROWS)
    np.testing.assert_allclose(
        pickle.loads(pickle.dumps(engine)).exact.sums(table, None)[0], plain.sums(table, None)[0]
    )


def test_a_tied_vote_is_left_to_the_model():
    even = ensemble.RandomForestClassifier(2, random_state=0)
    assert_declined("hangs on its rounding", encoded(vote(ensemble.VotingClassifier, even)).fit(TRAIN, BAD), ROWS)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (vote(ensemble.VotingRegressor, Ridge(), KNeighborsRegressor()), "KNeighborsRegressor is not"),
        (vote(ensemble.StackingRegressor, Ridge(), final_estimator=tree(), cv=2), "last step"),
    ],
)
def test_one_member_that_can_not_be_read_is_enough(model, reason):
    assert_declined(reason, encoded(model).fit(TRAIN, AMOUNT), ROWS)


def test_the_steps_of_all_folds_are_visited():
    train = TRAIN[["income", "age"]]
    model = CalibratedClassifierCV(booster(), cv=2).fit(train, BAD)
    curve = paribus.partial_dependence(model, train.head(5), "income", grid="splits")["income"]
    splits = [fold.estimator.booster_.trees_to_dataframe() for fold in model.calibrated_classifiers_]
    thresholds = np.unique([t for own in splits for t in own.threshold[own.split_feature == "income"]])
    assert np.searchsorted(thresholds, curve.grid).tolist() == list(range(len(thresholds) + 1))


def test_a_step_that_interpolates():
    bent = preprocessing.FunctionTransformer(np.interp, kw_args={"xp": [0.5, 1, 1.5], "fp": [0, 2, 1]})
    columns = make_column_transformer((make_pipeline(bent, SimpleImputer()), ["income", "debt"]))
    assert_read("linear", make_pipeline(columns, OneVsRestClassifier(LogisticRegression())).fit(TRAIN, GRADE))
