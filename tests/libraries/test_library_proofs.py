"""Proofs for other libraries' models and steps, against the models' own predictions in every cell."""

import numpy as np
import pandas as pd
import pytest
from composed_cases import heavy
from enumeration import assert_is_counterexample, largest_fall
from exact_checks import assert_exact
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from paribus import check_monotone

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

random = np.random.default_rng(0)
WHOLE = pd.DataFrame(
    {
        "job": random.choice(list("pqr"), 400),
        "b": random.integers(0, 3, 400).astype(float),
        "a": random.integers(1, 7, 400).astype(float),
    }
)
X = WHOLE.assign(b=WHOLE["b"].mask(random.random(400) < 0.1))
# It rises with a, but for a dip at 4, and a fall where job is "r".
SCORE = X["a"] * np.where(X["job"] == "r", -0.3, 1) - 3 * (X["a"] == 4) + WHOLE["b"] + random.normal(0, 1, 400)
BAD = (SCORE.median() < SCORE).astype(int)
# Bins meet half way between values, or at one.
CELLS = {"job": [*"pqr", np.nan], "b": [*np.arange(-1, 3, 0.25), np.nan], "a": np.arange(0, 8, 0.125)}
ONE_ROW = WHOLE[WHOLE["job"] == "p"][:1]  # all that the search has to go on


def claim(model, rows=ONE_ROW, tolerance=0, direction="increasing", over="all", **options):
    return check_monotone(model, rows, {"a": direction}, tolerance, over=over, seconds=30, **options)["a"]


def assert_decided_at_its_largest_fall(model, predict=None, cells=CELLS, rows=ONE_ROW, over="all"):
    predict = predict or (model.predict if not hasattr(model, "predict_proba") else probability(model))
    fall = largest_fall(predict, cells, rows, "a")
    assert fall > 0
    proved = claim(model, rows, 1.001 * fall, over=over)
    assert proved.outcome == "proved", proved
    refuted = claim(model, rows, 0.999 * fall, over=over)
    assert_is_counterexample(refuted, lambda inputs: predict(inputs[rows.columns]), "a", 1, 0.999 * fall, over)


def probability(model):
    return lambda table: model.predict_proba(table)[:, 1]


def machine(kind="Classifier", **options):
    settings = {"outer_bags": 1, "max_rounds": 40, "learning_rate": 0.1, "n_jobs": 1} | options
    return getattr(heavy("interpret.glassbox"), f"ExplainableBoosting{kind}")(**settings)


@pytest.mark.parametrize("is_calibrated", [False, True])
def test_a_boosting_machine_with_pairs(is_calibrated):
    model = machine(interactions=[(0, 2), (1, 2)])
    model = CalibratedClassifierCV(model, cv=2) if is_calibrated else model
    assert_decided_at_its_largest_fall(model.fit(X, BAD))


def test_a_boosting_machine_that_was_made_monotone_is_proved_until_a_pair_undoes_that():
    alone, paired = (machine("Regressor", interactions=own).fit(X, SCORE).monotonize("a") for own in (0, [(0, 2)]))
    assert [claim(alone, over=over).outcome for over in ("all", "rows")] == ["proved", "proved"]
    assert_is_counterexample(claim(paired), paired.predict, "a")


def test_numbers_that_a_boosting_machine_takes_for_levels():
    model = machine("Regressor", interactions=[(1, 2)], feature_types=["nominal"] * 3).fit(X, SCORE)
    assert_decided_at_its_largest_fall(model)


def scorecard(trend=None, **options):
    optbinning = heavy("optbinning")
    process = optbinning.BinningProcess(
        ["a", "job", "b"],
        categorical_variables=["job"],
        binning_fit_params={"a": {"monotonic_trend": trend}},
        **options,
    )
    scaling = {"scaling_method": "min_max", "scaling_method_params": {"min": 300, "max": 850}}
    return optbinning.Scorecard(process, LogisticRegression(), **scaling).fit(X, BAD)


def test_a_scorecard_in_probability_and_in_points():
    card = scorecard()
    assert_decided_at_its_largest_fall(card)
    assert_decided_at_its_largest_fall(card.score, card.score)
    card = scorecard("ascending")
    for over in ("all", "rows"):
        assert claim(card, over=over).outcome == "proved"
        assert claim(card.score, direction="decreasing", over=over).outcome == "proved"


@pytest.mark.parametrize("over", ["all", "rows"])
def test_a_scorecards_special_code_is_a_step_that_no_row_need_have(over):
    card = scorecard("ascending", special_codes=[6.283])
    found = claim(card, X, over=over)
    assert_is_counterexample(found, probability(card), "a")
    assert found.worst.end == 6.283
    assert claim(card, over={"a": (None, 6.28)}).outcome == "proved"


def test_a_binning_process_that_takes_its_columns_in_another_order():
    """The code for a is hidden in a range where b has no bins."""
    process = heavy("optbinning").BinningProcess(
        ["a", "b"], binning_fit_params={"a": {"monotonic_trend": "ascending", "special_codes": [6.283]}}
    )
    model = make_pipeline(SimpleImputer().set_output(transform="pandas"), process, LogisticRegression())
    model.fit(X[["b", "a"]], BAD)
    assert_is_counterexample(claim(model, ONE_ROW[["b", "a"]]), probability(model), "a")


def tree():
    return DecisionTreeRegressor(max_depth=6, random_state=0)


@pytest.mark.parametrize("kind", ["CatBoost", "Count", "LeaveOneOut", "OneHot", "Ordinal", "Target", "WOE", "Binary"])
def test_category_encoders_list_their_levels(kind):
    encoder = getattr(heavy("category_encoders"), f"{kind}Encoder")(cols=["job", "b"]).fit(X, BAD)
    model = make_pipeline(encoder, tree().fit(encoder.transform(X), BAD))
    assert_decided_at_its_largest_fall(model)


def test_levels_that_an_encoder_lumps_are_set_free():
    encoder = heavy("category_encoders").OneHotEncoder(cols=["b"], min_group_size=3)
    rows = X[["b", "a"]].fillna(0).assign(y=X["a"])
    rows = pd.concat([rows, pd.DataFrame({"b": [1.25, 1.25, 1.75, 1.75], "a": [1.0, 6] * 2, "y": [50, -50] * 2})])
    model = make_pipeline(encoder, DecisionTreeRegressor()).fit(rows[["b", "a"]], rows["y"].to_numpy())
    assert np.diff(model.predict(rows[["b", "a"]][-2:])) == -100
    assert claim(model, ONE_ROW[["b", "a"]], tolerance=60).outcome != "proved"


@pytest.mark.parametrize("encoder", ["MeanEncoder", "OneHotEncoder"])
def test_feature_engines_steps(encoder):
    imputation = heavy("feature_engine.imputation")
    model = heavy("feature_engine.pipeline").make_pipeline(
        imputation.AddMissingIndicator(missing_only=False, variables=["a", "b"]),
        imputation.CategoricalImputer(),
        imputation.MeanMedianImputer(),
        heavy("feature_engine.outliers").Winsorizer(tail="both", fold=1, add_indicators=True, variables=["a"]),
        heavy("feature_engine.discretisation").EqualWidthDiscretiser(variables=["b"], bins=3),
        getattr(heavy("feature_engine.encoding"), encoder)(),
        tree(),
    )
    assert_decided_at_its_largest_fall(model.fit(X, SCORE))


def test_a_pipeline_with_a_sampler():
    sampler = heavy("imblearn.under_sampling").RandomUnderSampler(random_state=0)
    model = heavy("imblearn.pipeline").make_pipeline(SimpleImputer(), sampler, tree()).fit(X[["b", "a"]], BAD)
    assert_decided_at_its_largest_fall(model, cells={name: CELLS[name] for name in "ba"}, rows=ONE_ROW[["b", "a"]])


FILLED = WHOLE.astype({"job": "category"})
FINE = {"job": [*"pqr"], "b": [0.0, 1, 2], "a": np.linspace(1, 6, 2001)}
WITHIN = {"a": (1, 6), "b": [0, 1, 2]}


@pytest.mark.parametrize(
    "formula", ["bs(a, df=6) + job + b", "poly(a, 4) + C(job) + b", "a + I(a**2) + I((a - 1)**3) + I(a**4) + job + b"]
)
def test_glums_formulas(formula):
    model = heavy("glum").GeneralizedLinearRegressor(family="binomial", alpha=1e-6, formula=formula)
    assert_decided_at_its_largest_fall(model.fit(FILLED, BAD), cells=FINE, rows=FILLED[:1], over=WITHIN)


def test_glum_with_categories_and_a_logarithm():
    regressor = heavy("glum").GeneralizedLinearRegressor
    model = regressor(family="binomial", alpha=1e-3).fit(FILLED, BAD)
    rows = ONE_ROW.astype({"job": "category"})
    assert claim(model, rows).outcome == "proved"
    assert_decided_at_its_largest_fall(model.fit(FILLED, 1 - BAD), cells=FINE, rows=FILLED[:1], over=WITHIN)
    model = regressor(family="binomial", alpha=1e-3, formula="np.log(a) + job").fit(FILLED, BAD)
    assert claim(model, FILLED).outcome == "proved"


CODED = FILLED.assign(job=FILLED["job"].cat.codes.astype(int))


def test_pygam():
    pygam = heavy("pygam")
    model = pygam.LogisticGAM(pygam.f(0) + pygam.l(1) + pygam.s(2, n_splines=9, lam=1e-3)).fit(CODED, BAD)
    assert_decided_at_its_largest_fall(model, model.predict_proba, FINE | {"job": [0, 1, 2]}, CODED[:1], WITHIN)
    # Beyond the data it goes on as a line.
    terms = pygam.f(0) + pygam.s(1, n_splines=5) + pygam.s(2, n_splines=6)
    assert claim(pygam.LinearGAM(terms).fit(CODED, np.sqrt(CODED["a"])), CODED).outcome == "proved"
    periodic = pygam.LinearGAM(pygam.s(2, basis="cp", n_splines=6)).fit(CODED, np.sin(CODED["a"]))
    assert claim(periodic, CODED, over={"a": (1, 1.2)}).outcome != "proved"


def test_a_line_behind_bins():
    bins = heavy("feature_engine.discretisation").ArbitraryDiscretiser({"a": [-np.inf, 3, 3.001, np.inf]})
    rows = pd.DataFrame({"a": [1, 3.0005, 5]})
    model = make_pipeline(bins, LinearRegression()).fit(rows, [0, 1, 2])
    result = check_monotone(model, rows[::2], {"a": "increasing"})
    assert (result.outcome, "all 3 steps" in repr(result)) == ("proved", True)


@pytest.mark.parametrize("order", [["a", "b"], ["b", "a"], ["a", "unread", "b"]])
def test_glums_formula_reads_by_name_after_another_step(order):
    rows, y = WHOLE.assign(unread=1.5)[order], (WHOLE["a"] - 4) ** 2 + WHOLE["b"]
    last = heavy("glum").GeneralizedLinearRegressor(alpha=1e-6, formula="C(b) + poly(a, 2)")
    model = make_pipeline(SimpleImputer().set_output(transform="pandas"), last).fit(rows, y)
    assert_exact("linear", model, rows, grid={"b": [0.0, 2.0]})
    assert_is_counterexample(claim(model, rows), model.predict, "a")
    assert_is_counterexample(claim(model, rows, direction="decreasing"), model.predict, "a", -1)
    assert claim(model, rows, over={"a": (4.01, None)}).outcome == "proved"


@pytest.mark.parametrize("output", ["pandas", "default"])
@pytest.mark.parametrize("names", [["a", "b"], ["b", "a"]])
def test_a_binning_process_goes_by_name_in_a_table_and_by_place_in_an_array(output, names):
    rows = WHOLE[["a", "b"]]
    columns = make_column_transformer(("passthrough", ["b", "a"]), verbose_feature_names_out=False)
    free = {name: {"monotonic_trend": None} for name in names}
    process = heavy("optbinning").BinningProcess(names, binning_fit_params=free)
    model = make_pipeline(columns.set_output(transform=output), process, LogisticRegression()).fit(rows, BAD)
    assert_exact("linear", model, rows)
    assert_is_counterexample(claim(model, rows, over="rows"), probability(model), "a")
    assert_decided_at_its_largest_fall(model, cells={name: CELLS[name] for name in rows}, rows=rows[:1])


@pytest.mark.parametrize("kind", ["boosting machine", "scorecard", "category_encoders", "feature_engine"])
def test_a_frozen_part_that_was_fitted_on_another_order(kind):
    rows, other = WHOLE[["a", "b"]], WHOLE[["b", "a"]]
    if kind == "boosting machine":
        parts = [FrozenEstimator(machine(interactions=0).fit(other, BAD))]
    elif kind == "scorecard":
        process = heavy("optbinning").BinningProcess(["b", "a"], binning_fit_params={"a": {"monotonic_trend": None}})
        parts = [FrozenEstimator(heavy("optbinning").Scorecard(process, LogisticRegression()).fit(other, BAD))]
    elif kind == "category_encoders":
        parts = [FrozenEstimator(heavy(kind).OneHotEncoder(cols=["b"]).fit(other)), tree()]
    else:
        parts = [FrozenEstimator(heavy("feature_engine.outliers").Winsorizer().fit(other)), tree()]
    model = make_pipeline(SimpleImputer().set_output(transform="pandas"), *parts).fit(rows, BAD)
    assert_decided_at_its_largest_fall(model, cells={name: CELLS[name] for name in rows}, rows=rows[:1])


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("n_levels", [3, 6, 7, 10])
def test_pygams_factor_on_a_column_of_floats(n_levels, dtype):
    pygam = heavy("pygam")
    rows = pd.DataFrame({"a": np.arange(200) % n_levels, "b": WHOLE["a"][:200]}).astype(dtype)
    model = pygam.LinearGAM(pygam.f(0) + pygam.l(1)).fit(rows, rows["a"] ** 2 + rows["b"])
    assert claim(model, rows).outcome == "proved"
    assert_is_counterexample(claim(model, rows, direction="decreasing"), model.predict, "a", -1)
