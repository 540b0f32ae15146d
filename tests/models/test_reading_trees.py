"""Each reader against its library's own predictions, at the values where rules differ."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost
from hypothesis import given
from hypothesis import strategies as st
from plain_trees import plain_values, synthetic
from scipy import sparse
from sklearn import dummy, ensemble, linear_model
from sklearn.ensemble import RandomForestRegressor
from tree_models import MODELS, cat, extreme, few, fitted, histogram, light, tolerance

import paribus
from paribus._models.adapters import adapt
from paribus._models.forest import float32_threshold
from paribus._models.readers.sklearn_trees import read_trees
from paribus._models.structure import DeclinedError

STORES_LABELS = hasattr(xgboost.Booster, "get_categories")

TINY = float(np.float32(1e-35))
ODD_VALUES = [np.nan, np.inf, -np.inf, 0.0, TINY, -TINY, 1e-40, -1e-40, -0.5, -1.0, 1.5, 2 + 1e-9, 40.0, 3.4e38, 1e300]


def assert_reads(model, x, rtol=2e-6):
    adapter = adapt(model)
    reading = adapter.read_core(0, with_offset=False)
    expected = np.reshape(adapter.response(x) if adapter.link is None else adapter.score(x, None), (x.shape[0], -1))
    found = plain_values(reading.core, reading.encode(x))
    np.testing.assert_allclose(found, expected, rtol=0, atol=rtol * np.abs(expected).max())


def refuses(call, x):
    try:
        call(x)
    except Exception:
        return True
    return False


@pytest.mark.parametrize("name", MODELS)
def test_on_thresholds_and_beside_them(name):
    model, frame = fitted(name)
    reading, tables = adapt(model).read_core(0, with_offset=False), [frame.head(60)]
    for column, source in enumerate(reading.sources):
        on = reading.core.thresholds(column)
        on = on[np.abs(on) < 1e38][:: len(on) // 30 + 1]
        if len(on):
            values = np.concatenate([on, np.nextafter(on, -np.inf), np.nextafter(on, np.inf)]).repeat(4)
            tables.append(frame.iloc[np.arange(len(values)) % len(frame)].assign(**{frame.columns[source]: values}))
    assert_reads(model, pd.concat(tables), tolerance(name))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "name",
    [
        *("tree", "forest binary", "boosting", "histogram", "histogram codes", "lightgbm", "lightgbm codes"),
        *("lightgbm zero", "xgboost codes", "xgboost missing", "catboost", "catboost missing high"),
    ],
)
def test_odd_values_are_read_or_refused_as_the_model_does(name):
    model, frame = fitted(name)
    encode = adapt(model).read_core(0, with_offset=False).encode
    taken = []
    for value in ODD_VALUES:
        x = pd.concat([frame.head(15).assign(**{column: value}) for column in "abc"])
        assert refuses(encode, x) == refuses(model.predict, x), value
        taken += [] if refuses(encode, x) else [x]
    assert_reads(model, pd.concat(taken), tolerance(name))


@pytest.mark.parametrize("name", ["histogram levels", "lightgbm levels", "xgboost levels", "catboost levels"])
def test_levels_go_by_label(name):
    if name.startswith("xgboost") and not STORES_LABELS:
        pytest.skip("XGBoost goes by codes before version 3.1")
    model, frame = fitted(name)
    assert_reads(model, frame.assign(c=frame["c"].cat.reorder_categories(list("uvwxyz"))))
    assert_reads(model, frame[frame["c"].isin(["u", "y"])].assign(c=lambda t: t["c"].cat.remove_unused_categories()))
    unseen = frame.assign(c=frame["c"].cat.rename_categories({"v": "new"}))
    if name.startswith("xgboost"):  # it takes the label for another one, or fails
        assert refuses(adapt(model).read_core(0, with_offset=False).encode, unseen)
    else:
        assert_reads(model, unseen)


@pytest.mark.parametrize("labels", [["서울", "부산", "대구", "x", "제주도", "광주"], [-7, 3, 1000, 0, 8, 5]])
@pytest.mark.parametrize("make", [histogram, light, extreme, lambda: cat(cat_features=["c"])])
def test_korean_and_numeric_labels(make, labels):
    frame, y = synthetic(levels=True)
    frame["c"] = frame["c"].cat.rename_categories(labels)
    assert_reads(make().fit(frame, y), frame)


@pytest.mark.skipif(not xgboost.__version__.startswith(("3.1.", "3.2.", "3.3.")), reason="other versions cut no labels")
def test_labels_that_xgboost_confuses_are_left_to_it():
    codes = np.arange(200) % 10
    frame = pd.DataFrame({"c": pd.Categorical.from_codes(codes, list("가나다라마바사아자차"))})
    with pytest.raises(DeclinedError, match="ASCII"):
        adapt(extreme().fit(frame, codes)).read_core(0, with_offset=False).encode(frame)
    with pytest.warns(paribus.ParibusWarning, match="Rename the levels"):
        paribus.partial_dependence(extreme().fit(frame, codes), frame)


def test_ordered_levels_are_numbers_to_lightgbm():
    frame, y = synthetic(levels=True)
    frame["c"] = frame["c"].cat.as_ordered()
    model = light().fit(frame, y)
    assert not adapt(model).read_core(0, with_offset=False).core.splits_on_levels(2)
    assert adapt(fitted("lightgbm levels")[0]).read_core(0, with_offset=False).core.splits_on_levels(2)
    assert_reads(model, frame)


@pytest.mark.parametrize("value", [None, 1.5])
def test_catboost_takes_no_missing_or_fractional_level(value):
    model, frame = fitted("catboost levels")
    x = frame.astype({"c": object})
    x.loc[3, "c"] = value
    assert refuses(model.predict, x)
    assert refuses(adapt(model).read_core(0, with_offset=False).encode, x)


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("make", [light, extreme, cat, lambda: few(ensemble.RandomForestRegressor)])
def test_kinds_of_table(make):
    frame, y = synthetic()
    matrix = frame.to_numpy()
    model = make().fit(matrix, y)
    for x in (sparse.csr_matrix(matrix), matrix.astype(np.float32), matrix.astype(int), np.asfortranarray(matrix)):
        assert_reads(model, x)
    frame, y = synthetic(gaps=True)
    model, frame = make().fit(frame, y), frame.astype({"c": "Int64", "b": "float32"})
    for x in (pl.from_pandas(frame), pa.Table.from_pandas(frame).replace_schema_metadata(), frame.fillna(1)):
        assert_reads(model, x)


def test_lightgbm_rounds_some_kinds_of_table_to_float32():
    x = 2**24 + np.arange(200)[:, None] % 8
    model = light().fit(x.astype(float), x[:, 0] % 2)
    assert_reads(model, x)
    assert_reads(model, pd.DataFrame(x))
    assert_reads(model, x.astype(object))
    assert_reads(model.booster_, x.astype(object))


@pytest.mark.parametrize("name", ["lightgbm dart", "lightgbm forest"])
def test_a_long_lightgbm_text_is_read_in_pieces(name, monkeypatch):
    monkeypatch.setattr("paribus._models.readers.lightgbm._PIECE_BYTES", 3000)
    assert_reads(*fitted(name), 1e-12)


def test_early_stopping():
    (frame, y), (other, noise) = synthetic(), synthetic(seed=1)
    check = [(other, noise / 2)]
    wrapper = extreme(n_estimators=40, early_stopping_rounds=5).fit(frame, y, eval_set=check, verbose=False)
    booster = lightgbm.train(
        {"verbose": -1, "num_threads": 1, "learning_rate": 0.3, "early_stopping_round": 5},
        lightgbm.Dataset(frame, y),
        valid_sets=[lightgbm.Dataset(*check[0])],
        keep_training_booster=True,
    )
    assert wrapper.best_iteration + 1 < wrapper.get_booster().num_boosted_rounds()
    assert booster.best_iteration < booster.current_iteration()
    for model in (
        wrapper,
        wrapper.get_booster(),
        booster,
        cat(iterations=20, use_best_model=False).fit(frame, y, eval_set=check),
    ):
        assert_reads(model, frame.head(50))


def test_an_xgboost_booster_takes_no_infinity():
    model, frame = fitted("xgboost")
    x = frame.assign(a=np.inf)
    assert refuses(xgboost.DMatrix, x)
    assert refuses(adapt(model.get_booster()).read_core(0, with_offset=False).encode, x)


def test_catboost_scale_and_bias():
    model, frame = fitted("catboost")
    model = model.copy()
    model.set_scale_and_bias(0.3, [-7.0])
    assert_reads(model, frame, 1e-12)


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (few(ensemble.GradientBoostingRegressor, init=linear_model.Ridge()), "init"),
        (few(ensemble.GradientBoostingClassifier, init=dummy.DummyClassifier(strategy="stratified")), "init"),
        (light(linear_tree=True), "linear leaves"),
        (light(lightgbm.LGBMClassifier, pred_early_stop=True), "pred_early_stop"),
        (xgboost.XGBRegressor(booster="gblinear", n_estimators=2, n_jobs=1), "gblinear"),
        (cat(catboost.CatBoostRegressor, cat_features=["c"], one_hot_max_size=2, grow_policy="Lossguide"), "CTR"),
    ],
)
def test_models_that_are_more_than_their_trees_are_declined(model, reason):
    frame, y = synthetic()
    frame["c"] = frame["c"].astype(int)
    with pytest.raises(DeclinedError, match=reason):
        adapt(model.fit(frame, ((y > 1) ^ (frame["c"] == 2)).astype(int))).read_core(0, with_offset=False)


def test_an_unknown_format_is_declined(monkeypatch):
    adapter = adapt(fitted("lightgbm")[0])
    text = adapter.booster.model_to_string()
    for changed in (text.replace("version=v4", "version=v9"), text.replace("leaf_value=", "values=")):
        monkeypatch.setattr(adapter.booster, "model_to_string", lambda changed=changed, **_: changed)
        with pytest.raises(DeclinedError, match="unknown"):
            adapter.read_core(0, with_offset=False)


def test_other_models_are_not_trees():
    frame, y = synthetic()
    for model in (linear_model.Ridge(), ensemble.AdaBoostRegressor(n_estimators=2), few(ensemble.IsolationForest)):
        assert read_trees(model.fit(frame, y)) is None


@given(st.lists(st.floats(allow_nan=False) | st.floats(allow_nan=False, width=32), min_size=1), st.booleans())
def test_a_float32_threshold_is_the_last_double_that_goes_left(thresholds, strict):
    thresholds = np.array([*thresholds, 0.0, np.inf, float(np.finfo(np.float32).max), 1.0, 1 + 2.0**-23])
    thresholds = thresholds[thresholds > -np.inf]  # nothing is below that
    found, compare = float32_threshold(thresholds, strict), np.less if strict else np.less_equal
    with np.errstate(over="ignore"):
        assert compare(found.astype(np.float32), thresholds).all()
        assert not compare(np.nextafter(found, np.inf).astype(np.float32), thresholds)[found < np.inf].any()


@pytest.mark.skipif(not hasattr(RandomForestRegressor(), "categorical_features"), reason="needs scikit-learn 1.10")
def test_a_forest_with_splits_on_levels_is_left_to_predict():
    frame = pd.DataFrame({"c": pd.Categorical(list("abc") * 30)})
    model = RandomForestRegressor(3, categorical_features="from_dtype").fit(frame, [10, 30, 20] * 30)
    curve = paribus.partial_dependence(model, frame)["c"]
    assert (curve.method, curve.values.tolist()) == ("predict", [10, 30, 20])
