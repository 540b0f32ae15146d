"""A column that the model's own `predict` takes for something else gives a flat curve, and so must give a warning."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import paribus

NUMBERS = pd.DataFrame({"g": np.tile([10, 20, 30], 100), "x": np.repeat(np.linspace(-1, 1, 100), 3)})
TABLES = {
    "numbers": NUMBERS,
    "array": NUMBERS.to_numpy(),
    "category": NUMBERS.astype({"g": "category"}),
    "text": NUMBERS.astype({"g": str}),
    "text category": NUMBERS.astype({"g": str}).astype({"g": "category"}),
    "other labels": NUMBERS.assign(g=pd.Categorical("L" + NUMBERS["g"].astype(str))),
}
MODELS = {
    "lightgbm": lambda: lightgbm.LGBMRegressor(verbose=-1),
    "xgboost": lambda: xgboost.XGBRegressor(enable_categorical=True, n_estimators=30, tree_method="hist"),
    "histogram": lambda: HistGradientBoostingRegressor(categorical_features=[0]),
    "one-hot": lambda: make_pipeline(
        make_column_transformer((OneHotEncoder(handle_unknown="ignore"), [0]), remainder="passthrough"), Ridge(1e-6)
    ),
}


def curve(kind, fitted_on, given):
    model = MODELS[kind]().fit(TABLES[fitted_on], NUMBERS["g"] + NUMBERS["x"])
    feature = 0 if given == "array" else "g"
    return paribus.partial_dependence(model, TABLES[given], [feature])[feature]


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    ("kind", "fitted_on", "given", "cause"),
    [
        ("lightgbm", "category", "text", "no value of 'g' is a level"),
        ("lightgbm", "text category", "category", "no value of 'g' is a level"),
        ("lightgbm", "category", "array", "for codes"),
        ("lightgbm", "array", "category", "'g' is a category column"),
        ("xgboost", "numbers", "category", "'g' is a category column"),
        ("xgboost", "array", "category", "'g' is a category column"),
        ("xgboost", "category", "array", "for codes"),
        ("histogram", "text category", "other labels", "no value of 'g' is a level"),
        ("one-hot", "text", "other labels", "no value of 'g' is a level"),
    ],
)
def test_a_misread_column_gets_a_warning_and_a_note(kind, fitted_on, given, cause):
    with pytest.warns(paribus.ParibusWarning, match=cause):
        found = curve(kind, fitted_on, given)
    assert np.ptp(found.values) < 1
    assert any(cause in note for note in found.notes)


@pytest.mark.parametrize("kind", MODELS)
@pytest.mark.parametrize("table", ["numbers", "array", "category", "text category"])
def test_the_training_table_gets_none(kind, table):
    assert_allclose(curve(kind, table, table).values, [10, 20, 30], atol=0.1)
