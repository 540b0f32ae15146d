"""Other libraries' pipelines and column-wise steps, against the models' own predictions."""

import numpy as np
import pytest
from composed_cases import AMOUNT, BAD, ROWS, TRAIN, assert_cuts_hold, assert_read, heavy
from exact_checks import assert_declined
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler, TargetEncoder

pytestmark = pytest.mark.filterwarnings("ignore:During the:UserWarning")
# A gap among the levels too, and an integer column that is taken for levels.
GAPPY, GAPPY_ROWS = (t.assign(job=t.job.where(t.age % 9 > 0), age=t.age // 10) for t in (TRAIN, ROWS))


def booster():
    return HistGradientBoostingClassifier(max_iter=8, min_samples_leaf=5)


def numbers():
    return make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["job"]), remainder=SimpleImputer())


def test_samplers_act_only_in_fitting():
    pipeline, over, under = (heavy(f"imblearn.{name}") for name in ("pipeline", "over_sampling", "under_sampling"))
    steps = [under.RandomUnderSampler(random_state=0), numbers(), over.SMOTE(random_state=0), StandardScaler()]
    assert_read("trees", pipeline.make_pipeline(*steps, booster()).fit(TRAIN, BAD))
    assert_read("linear", pipeline.make_pipeline(*steps, LogisticRegression()).fit(TRAIN, BAD), scale="link")


@pytest.mark.parametrize("kind", ["BalancedBaggingClassifier", "BalancedRandomForestClassifier"])
def test_balanced_ensembles(kind):
    model = getattr(heavy("imblearn.ensemble"), kind)(n_estimators=3, random_state=0)
    assert_read("trees", make_pipeline(numbers(), model).fit(TRAIN, BAD))


@pytest.mark.parametrize(
    "kind",
    [
        *("BackwardDifference", "BaseN", "Binary", "CatBoost", "Count", "CountTarget", "GLMM", "Gray", "Helmert"),
        *("JamesStein", "LeaveOneOut", "MEstimate", "MultiHot", "OneHot", "Ordinal", "Polynomial", "Quantile"),
        *("RankHot", "Sum", "Summary", "Target", "WOE"),
    ],
)
def test_category_encoders(kind):
    encoder = getattr(heavy("category_encoders"), f"{kind}Encoder")(
        cols=["job"] if kind == "MultiHot" else ["job", "age"]
    )
    assert_read("trees", make_pipeline(encoder, booster()).fit(GAPPY, BAD), GAPPY_ROWS)


@pytest.mark.parametrize(
    "options",
    [
        {"use_cat_names": True},
        {"handle_unknown": "indicator", "handle_missing": "indicator", "drop_invariant": True},
        {"handle_unknown": "return_nan", "handle_missing": "return_nan", "return_df": False},
    ],
)
def test_one_hot_options_and_names_that_start_alike(options):
    train, rows = (t.assign(job_1st=np.where(t.age > 3, "x", "y")) for t in (GAPPY, GAPPY_ROWS))
    model = make_pipeline(heavy("category_encoders").OneHotEncoder(**options), booster()).fit(train, BAD)
    assert_read("trees", model, rows)


def test_encoders_that_join_columns_are_left_to_the_model():
    encoders = heavy("category_encoders")
    assert_read("trees", make_pipeline(encoders.HashingEncoder(max_process=1), booster()).fit(TRAIN, BAD))
    for step in (
        encoders.HashingEncoder(cols=["job", "age"], max_process=1),
        encoders.TargetEncoder(cols=["job"], composite_cols=[("job", "age")], keep_components=True),
    ):
        assert_declined("several columns together", make_pipeline(step, booster()).fit(TRAIN, BAD), ROWS)


def engine_step(path, **options):
    module, _, name = path.partition(".")
    return getattr(heavy(f"feature_engine.{module}"), name)(**options)


FEATURE_ENGINE = {
    "encoding.CountFrequencyEncoder": {"unseen": "encode"},
    "encoding.DecisionTreeEncoder": {"regression": False, "unseen": "encode", "fill_value": 0.5, "cv": 2},
    "encoding.MeanEncoder": {},
    "encoding.OneHotEncoder": {"drop_last": True},
    "encoding.OrdinalEncoder": {},
    "encoding.RareLabelEncoder": {"n_categories": 2},
    "encoding.StringSimilarityEncoder": {},
    "encoding.WoEEncoder": {"fill_value": 0.1},
    "discretisation.ArbitraryDiscretiser": {"binning_dict": {"income": [0.5, 1, 2]}},
    "discretisation.DecisionTreeDiscretiser": {"regression": False, "cv": 2, "scoring": "accuracy"},
    "discretisation.EqualFrequencyDiscretiser": {},
    "discretisation.EqualWidthDiscretiser": {},
    "discretisation.GeometricWidthDiscretiser": {},
    "outliers.Winsorizer": {"tail": "both", "fold": 1, "add_indicators": True},
    "outliers.ArbitraryOutlierCapper": {"max_capping_dict": {"debt": 1}},
    "transformation.LogTransformer": {"variables": ["income"]},
    "transformation.LogCpTransformer": {"variables": ["income"], "C": 1},
    "transformation.BoxCoxTransformer": {"variables": ["income"]},
    "transformation.YeoJohnsonTransformer": {},
    "transformation.PowerTransformer": {},
    "transformation.ReciprocalTransformer": {"variables": ["age"]},
    "transformation.ArcSinhTransformer": {},
    "scaling.MeanNormalizationScaler": {},
    "selection.DropFeatures": {"features_to_drop": ["debt"]},
    "selection.DropCorrelatedFeatures": {"threshold": 0.01},
}


def levels_last():
    columns = make_column_transformer((TargetEncoder(), lambda t: list(t.select_dtypes(exclude="number"))))
    return columns.set_params(remainder="passthrough")


@pytest.mark.parametrize("path", FEATURE_ENGINE)
def test_feature_engine_steps(path):
    fillers = engine_step("imputation.CategoricalImputer"), engine_step("imputation.MeanMedianImputer")
    model = make_pipeline(*fillers, engine_step(path, **FEATURE_ENGINE[path]), levels_last(), booster())
    assert_read("trees", model.fit(GAPPY, BAD), GAPPY_ROWS)
    assert_cuts_hold(model, GAPPY_ROWS, expected="Discretiser" in path and "Tree" not in path)


@pytest.mark.parametrize("imputer", ["ArbitraryNumberImputer", "EndTailImputer"])
@pytest.mark.parametrize("inner", [StandardScaler(), PolynomialFeatures(2, include_bias=False)], ids=["same", "new"])
def test_feature_engine_s_own_pipeline_and_wrapper(imputer, inner):
    model = heavy("feature_engine.pipeline").make_pipeline(
        engine_step("imputation.AddMissingIndicator"),
        engine_step(f"imputation.{imputer}"),
        engine_step("wrappers.SklearnTransformerWrapper", transformer=inner, variables=["income"]),
        engine_step("encoding.OneHotEncoder"),
        LogisticRegression(),
    )
    assert_read("linear", model.fit(TRAIN, BAD))


def test_a_step_that_combines_columns_is_left_to_the_model():
    step = engine_step("creation.MathFeatures", variables=["income", "age"], func=["sum"])
    assert_declined("MathFeatures", make_pipeline(step, levels_last(), booster()).fit(TRAIN, BAD), ROWS)


@pytest.mark.parametrize("is_first", [True, False])
def test_a_binning_process_goes_by_names(is_first):
    process = heavy("optbinning").BinningProcess(
        ["job", "age", "debt", "income"],
        categorical_variables=["job"],
        special_codes=[30, 31],
        selection_criteria={"iv": {"strategy": "highest", "top": 3}},
    )
    before = [] if is_first else [engine_step("imputation.MeanMedianImputer")]
    model = make_pipeline(*before, process, LogisticRegression()).fit(TRAIN, BAD)
    assert_read("linear", model)
    assert_cuts_hold(model, ROWS)


def test_binning_for_a_number():
    process = heavy("optbinning").BinningProcess(list(TRAIN), categorical_variables=["job"], max_n_prebins=6)
    assert_read("linear", make_pipeline(process, Ridge()).fit(TRAIN, AMOUNT))
