"""Pipelines, linear and additive models, output maps and sums."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
import xgboost
from enumeration import assert_is_counterexample, largest_fall
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    KBinsDiscretizer,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PolynomialFeatures,
    QuantileTransformer,
    SplineTransformer,
    StandardScaler,
)
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from paribus import Model, check_monotone
from paribus._proofs.trials import Trials

random = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "a": random.integers(1, 6, 300).astype(float),
        "b": random.integers(0, 3, 300).astype(float),
        "job": random.choice(list("pqr"), 300),
    }
)
NUMBERS = X[["a", "b"]]
SCORE = X["a"] * (1 + X["b"]) / 4 + (X["job"] == "q") + random.normal(0, 1.5, 300)
BAD = SCORE.median() < SCORE
# Trees split half way between values, or at one.
CELLS = {"a": np.arange(0, 6, 0.25) + 0.1, "b": [*np.arange(-1, 3, 0.25) + 0.1, np.nan], "job": [*"pqr", np.nan]}
LINE = pd.DataFrame({"a": np.linspace(0.5, 10, 60), "b": np.tile([0.0, 1, 2], 20)})


def claim(model, rows, direction="increasing", tolerance=0, over="all", **options):
    return check_monotone(model, rows, {"a": direction}, tolerance, over=over, seconds=20, **options)["a"]


def encoded(last, numbers=None):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), numbers or MinMaxScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(make_column_transformer((numbers, ["a", "b"]), (levels, ["job"])), last)


def booster(kind=lightgbm.LGBMClassifier, **options):
    return kind(n_estimators=6, max_depth=3, learning_rate=0.5, min_child_samples=3, verbose=-1, n_jobs=1, **options)


CONSTRAINED = {"monotone_constraints": [1, 0, 0, 0, 0]}
CLASSIFIERS = {
    "sigmoid folds": CalibratedClassifierCV(encoded(booster()), cv=2),
    "isotonic folds": CalibratedClassifierCV(encoded(booster()), method="isotonic", cv=2),
    "constrained folds": CalibratedClassifierCV(encoded(booster(**CONSTRAINED)), method="isotonic", cv=2),
    "voting": encoded(
        ensemble.VotingClassifier(
            [("lgb", booster()), ("xgb", xgboost.XGBClassifier(n_estimators=3, max_depth=3, n_jobs=1))], voting="soft"
        )
    ),
    "bagging": encoded(ensemble.BaggingClassifier(booster(), 2, max_features=4, random_state=0)),
    "stacking": encoded(ensemble.StackingClassifier([("one", booster()), ("two", booster(**CONSTRAINED))], cv=2)),
}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_composed_model_is_decided_at_its_largest_fall(name):
    model = CLASSIFIERS[name].fit(X, BAD)

    def predict(table):
        return model.predict_proba(table)[:, 1]

    fall = largest_fall(predict, CELLS, X, "a")
    assert (fall == 0) == (name == "constrained folds")
    assert claim(model, X[:1], tolerance=1.001 * fall).outcome == "proved"
    if fall:
        assert_is_counterexample(claim(model, X[:1], tolerance=0.999 * fall), predict, "a", 1, 0.999 * fall)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_map_of_the_target_keeps_or_flips_a_claim(sign):
    inner = encoded(booster(lightgbm.LGBMRegressor, **CONSTRAINED), QuantileTransformer(n_quantiles=20))
    maps = {"func": np.log, "inverse_func": np.exp} if sign > 0 else {"func": np.negative, "inverse_func": np.negative}
    model = TransformedTargetRegressor(inner, **maps).fit(X, sign * np.exp(SCORE))
    right, wrong = ["increasing", "decreasing"][::sign]
    assert claim(model, X, right).outcome == "proved"
    assert_is_counterexample(claim(model, X, wrong), model.predict, "a", -sign)


def test_a_map_that_is_only_seen_to_be_monotone_proves_nothing():
    model = TransformedTargetRegressor(LinearRegression(), func=np.cbrt, inverse_func=lambda v: v**3)
    found = claim(model.fit(LINE, LINE["a"]), LINE)
    assert (found.outcome, "not known to be monotone" in repr(found)) == ("undecided", True)


def test_a_fall_behind_a_step_where_a_map_gives_no_number():
    rows = pd.DataFrame([(a, b) for a in range(3) for b in range(2)], columns=["a", "b"], dtype=float)
    model = TransformedTargetRegressor(DecisionTreeRegressor(), func=np.square, inverse_func=np.sqrt)
    model.fit(rows, 1 + rows["a"]).regressor_.fit(rows, [1, 9, 2, -1, 3, 4])
    with np.errstate(invalid="ignore"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(Trials, "climb", lambda *_: None)
        assert_is_counterexample(claim(model, rows[:1]), model.predict, "a")


def test_hard_votes_that_may_tie_are_undecided():
    members = [(str(depth), DecisionTreeClassifier(max_depth=depth)) for depth in (1, 2, 3)]
    model = ensemble.VotingClassifier(members).fit(NUMBERS, X["a"] + X["b"] > 4)
    assert claim(model, NUMBERS, "decreasing", tolerance=1).outcome in ("proved", "undecided")
    assert claim(model, NUMBERS, "decreasing").outcome == "refuted"


def test_trees_that_only_add_up_to_a_monotone_model():
    grid = pd.DataFrame([(a, b) for a in range(6) for b in range(3)], columns=["a", "b"], dtype=float)
    wiggle = np.sin(3 * grid["a"]) * (1 + grid["b"])
    model = ensemble.VotingRegressor([(name, DecisionTreeRegressor()) for name in "xy"]).fit(grid, wiggle)
    model.estimators_ = [DecisionTreeRegressor().fit(grid, y) for y in (wiggle, grid["a"] // 2 - wiggle)]
    assert [claim(one, grid).outcome for one in (*model.estimators_, model)] == ["refuted", "refuted", "proved"]


def test_a_slope_can_not_make_up_for_a_step_down():
    model = ensemble.VotingRegressor([("line", LinearRegression()), ("tree", DecisionTreeRegressor())])
    model.fit(LINE, 100 * LINE["a"])
    assert claim(model, LINE).outcome == "proved"
    model.estimators_[1].fit(LINE, -1e-3 * (LINE["a"] > 5))
    assert_is_counterexample(claim(model, LINE), model.predict, "a")
    assert claim(model, LINE, tolerance=6e-4).outcome == "proved"


@pytest.mark.parametrize("library", ["lightgbm", "histogram", "encoder"])
def test_levels_that_only_the_model_knows_are_covered(library):
    target = X["a"] * np.where(X["job"] == "r", -1, 1)
    rows = X if library == "encoder" else X.astype({"job": "category"})
    model = {
        "lightgbm": lightgbm.LGBMRegressor(n_estimators=1, verbose=-1, min_child_samples=1, min_data_per_group=1),
        "histogram": ensemble.HistGradientBoostingRegressor(max_iter=1, min_samples_leaf=1),
        "encoder": make_pipeline(
            make_column_transformer((OrdinalEncoder(), ["job"]), remainder="passthrough"), DecisionTreeRegressor()
        ),
    }[library].fit(rows, target)
    seen = X[X["job"] != "r"].astype(rows.dtypes.astype(str))
    assert check_monotone(model, seen, {"a": "increasing"}).holds
    found = claim(model, seen)
    assert_is_counterexample(found, model.predict, "a")
    assert (found.worst.row, len(found.violating_rows)) == (None, 0)
    assert claim(model, seen, over={"job": ["p", "q"]}).outcome == "proved"
    assert claim(model, seen, "decreasing", over={"job": ["r"]}).outcome == "proved"


def test_levels_that_nobody_lists_leave_a_claim_undecided_unless_it_holds_for_any():
    options = {"iterations": 8, "depth": 2, "cat_features": ["job"], "one_hot_max_size": 9, "verbose": 0}
    options |= {"allow_writing_files": False, "thread_count": 1}
    target, seen = X["a"] * np.where(X["job"] == "r", -1, 1), X[X["job"] == "p"]
    free = catboost.CatBoostRegressor(**options).fit(X, target)
    assert claim(free, seen, tolerance=0.5).outcome == "undecided"
    assert claim(free, X, tolerance=0.5).outcome == "refuted"
    bound = catboost.CatBoostRegressor(monotone_constraints=[1, 0, 0], **options).fit(X, SCORE)
    assert claim(bound, seen).outcome == "proved"


def test_declared_constraints_count_for_nothing():
    model = booster(lightgbm.LGBMRegressor).fit(NUMBERS, SCORE)
    model.set_params(monotone_constraints=[1, 0]).booster_.params["monotone_constraints"] = [1, 0]
    assert_is_counterexample(claim(model, NUMBERS), model.predict, "a")


def test_a_subclass_with_its_own_predict_is_never_proved():
    class Capped(LinearRegression):
        def predict(self, X):
            return super().predict(X) - 99 * (np.asarray(X)[:, 0] == 3.14159)

    assert claim(Capped().fit(LINE, LINE["a"]), LINE).outcome == "undecided"
    assert claim(SVR(kernel="rbf").fit(LINE, LINE["a"]), LINE, over={"a": (4, 6), "b": (0, 2)}).outcome == "undecided"


def test_a_linear_model_is_decided_by_its_slope_and_range():
    model = LinearRegression().fit(LINE, LINE["b"] - 0.5 * LINE["a"])
    assert claim(model, LINE, "decreasing").outcome == "proved"
    assert 0.5 <= claim(model, LINE).worst.start < claim(model, LINE).worst.end <= 10
    assert_is_counterexample(claim(model, LINE, tolerance=1e6), model.predict, "a", 1, 1e6)
    assert [claim(model, LINE, tolerance=t, over={"a": (0, 100)}).outcome for t in (49.9, 50.1)] == [
        "refuted",
        "proved",
    ]


def test_a_probability_falls_most_where_it_is_near_a_half():
    model = LogisticRegression().fit(NUMBERS, BAD)
    largest, over = np.tanh(model.coef_[0, 0] * 2 / 4), {"a": (1, 3)}
    assert claim(model, NUMBERS, "decreasing", 1.01 * largest, over).outcome == "proved"
    assert claim(model, NUMBERS, "decreasing", 0.98 * largest, over).outcome == "refuted"


def test_a_class_follows_its_lead_over_the_others():
    model = LogisticRegression().fit(NUMBERS, np.digitize(X["a"], [2.5, 4.5]))
    model.coef_[:, 0] += 10  # every score then rises, and no probability changes
    outcomes = [
        [claim(model, NUMBERS, way, output=k).outcome for k in range(3)] for way in ("increasing", "decreasing")
    ]
    assert outcomes == [["refuted", "refuted", "proved"], ["proved", "refuted", "refuted"]]


def smooth(*steps):
    return make_pipeline(
        make_column_transformer((make_pipeline(*steps), ["a"]), remainder="passthrough"), LinearRegression()
    )


def dip(a):
    """A cubic that falls only between 5.02 and 5.03, where no row or round number is."""
    return (a - 5.025) ** 3 - 3 * 0.005**2 * a


SMOOTH = {
    "powers": lambda y: smooth(StandardScaler(), PolynomialFeatures(3)).fit(LINE, y),
    "splines": lambda y: smooth(SplineTransformer(n_knots=4, extrapolation="linear"), StandardScaler()).fit(LINE, y),
    "formula": lambda y: smf.ols("y ~ a + I(a**2) + I((a - 1)**3) + C(b)", LINE.assign(y=y)).fit(),
    "formula's splines": lambda y: smf.ols("y ~ bs(a, df=5) + b", LINE.assign(y=y)).fit(),
}


@pytest.mark.parametrize("name", SMOOTH)
def test_the_narrowest_dip_of_a_smooth_term_is_found(name):
    assert claim(SMOOTH[name](dip(LINE["a"]) + 1e-3 * LINE["a"]), LINE).outcome == "proved"
    model = SMOOTH[name](dip(LINE["a"]))
    depth = dip(5.02) - dip(5.03)
    assert_is_counterexample(claim(model, LINE, tolerance=0.99 * depth), model.predict, "a", 1, 0.99 * depth)
    assert claim(model, LINE, tolerance=1.01 * depth).outcome == "proved"


def test_a_spline_of_a_logarithm():
    model = smooth(FunctionTransformer(np.log), SplineTransformer(n_knots=3)).fit(LINE, (np.log(LINE["a"]) - 1) ** 2)
    assert [claim(model, LINE, over={"a": (low, None)}).outcome for low in (2.71, 2.72)] == ["refuted", "proved"]


def test_a_logarithm_covers_its_domain_unless_an_imputer_hides_the_rest():
    for model in (
        smooth(FunctionTransformer(np.log)).fit(LINE, LINE["a"]),
        smf.ols("y ~ np.log(a) + b", LINE.assign(y=LINE["a"])).fit(),
    ):
        assert claim(model, LINE).outcome == "proved"
    imputed = smooth(FunctionTransformer(np.log), SimpleImputer()).fit(LINE, LINE["a"])
    with np.errstate(invalid="ignore"):
        assert_is_counterexample(claim(imputed, LINE), imputed.predict, "a")
    assert claim(imputed, LINE, over={"a": (0, None)}).outcome == "proved"


def test_a_code_for_missing_is_a_step_of_its_own():
    model = smooth(SimpleImputer(missing_values=-999.5)).fit(LINE, LINE["a"])
    assert claim(model, LINE).worst.start == -999.5


def test_bins_and_interpolation():
    knots = {"xp": [0, 3, 3.001, 3.002, 9], "fp": [0, 1, 0.999, 1, 2]}
    kinked = smooth(FunctionTransformer(np.interp, kw_args=knots), SimpleImputer()).fit(LINE, LINE["a"])
    assert_is_counterexample(claim(kinked, LINE), kinked.predict, "a")
    assert claim(kinked, LINE, over={"a": (3.001, 99)}).outcome == "proved"
    binned = smooth(StandardScaler(), KBinsDiscretizer(6, encode="onehot-dense", strategy="uniform"))
    assert claim(binned.fit(LINE, LINE["a"]), LINE).outcome == "proved"
    raw = smooth(KBinsDiscretizer(6, encode="onehot-dense", strategy="uniform")).fit(LINE, LINE["a"])
    assert "Proved for these 9 rows, on all 6 steps" in repr(claim(raw, LINE[:9], over="rows"))
    assert claim(binned.fit(LINE, (LINE["a"] - 4) ** 2), LINE[40:]).outcome == "refuted"


def test_a_step_of_unknown_form_is_undecided_only_for_its_own_feature():
    model = smooth(FunctionTransformer(np.sin)).fit(LINE / 10, LINE["b"] + LINE["a"])
    result = check_monotone(model, LINE / 10, {"a": "increasing", "b": "increasing"}, over={"a": (0, 1)})
    assert [one.outcome for one in result.values()] == ["undecided", "proved"]


def test_an_offset_can_make_any_fall_large():
    rows = LINE.assign(exposure=0.0)
    fitted = sm.GLM(np.exp(-0.01 * LINE["a"]), sm.add_constant(LINE), sm.families.Poisson()).fit()
    model, rows = Model(fitted, offset="exposure"), sm.add_constant(rows, has_constant="add")
    assert claim(model, rows, "decreasing").outcome == "proved"
    over = {"a": (0, 10), "b": [0], "const": [1]}
    assert claim(model, rows, tolerance=0.1, over=over | {"exposure": (-9, 0)}).outcome == "proved"
    assert claim(model, rows, tolerance=0.1, over=over).outcome == "refuted"
    assert check_monotone(model, rows, {"exposure": "increasing"}, over="all").outcome == "proved"


def test_an_offset_may_be_derived():
    fitted = PoissonRegressor().fit(LINE, LINE["a"])
    by_years = Model(fitted, offset="offset", derived={"offset": lambda t: np.log(t["years"])})
    assert claim(by_years, LINE.assign(years=2.0)).outcome == "proved"
    by_itself = Model(fitted, offset="offset", derived={"offset": lambda t: -9.0 * (t["a"] == 77.7)})
    assert claim(by_itself, LINE).outcome == "undecided"


def test_derived_columns_leave_other_features_provable():
    wide = LINE.assign(ratio=LINE["b"] / LINE["a"], c=LINE["a"] % 1)
    model = Model(LinearRegression().fit(wide, wide["a"] + wide["c"]), derived={"ratio": lambda t: t["b"] / t["a"]})
    over = {"a": (1, 9), "b": (0, 2)}
    result = check_monotone(model, wide.drop(columns="ratio"), dict.fromkeys("ac", "increasing"), over=over)
    assert [one.outcome for one in result.values()] == ["undecided", "proved"]
