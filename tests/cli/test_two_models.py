import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
from command_line import by_definition, loans, paribus
from sklearn.linear_model import LinearRegression


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = loans()
    table.to_csv("loans.csv", index=False)
    joblib.dump(LinearRegression().fit(table[["Debt"]], table["Risk"]), "old.joblib")
    joblib.dump(LinearRegression().fit(table[["Income", "Debt"]], table["Risk"]), "new.joblib")
    return table


def curve(frame, model, name):
    rows = frame[(frame["feature"] == name) & (frame["model"] == model)]
    return rows["value"], rows["effect"]


def test_curves_of_models_with_different_inputs(table):
    frame = paribus("curves", "loans.csv", "--model", "old.joblib", "--model", "new.joblib").table
    for name, inputs in {"old.joblib": ["Debt"], "new.joblib": ["Income", "Debt"]}.items():
        grid, effect = curve(frame, name, "Debt")
        np.testing.assert_allclose(effect, by_definition(joblib.load(name).predict, table[inputs], "Debt", grid))
    assert curve(frame, "old.joblib", "Income")[1].std() < 1e-9


@pytest.mark.parametrize("is_classifier", [False, True])
def test_a_level_and_a_spelling_that_only_the_new_model_knows(table, is_classifier):
    table.loc[:39, ["Region", "Risk"]] = ["east", 90]
    table.to_csv("loans.csv", index=False)
    y = table["Risk"] > 40 if is_classifier else table["Risk"]
    kind = lightgbm.LGBMClassifier if is_classifier else lightgbm.LGBMRegressor
    expected = {}
    for name, debt, levels in (("old", "debt", ["south", "north"]), ("new", "Debt", ["east", "north", "south"])):
        codes = pd.Index(levels).get_indexer
        X = pd.DataFrame({debt: table["Debt"], "Region": pd.Categorical.from_codes(codes(table["Region"]), levels)})
        model = kind(n_estimators=5, min_data_per_group=5, min_child_samples=5, verbose=-1).fit(X, y)
        joblib.dump(model, f"{name}.joblib")
        at = (pd.Categorical.from_codes(codes([level] * len(X)), levels) for level in ("east", "north", "south"))
        expected[name] = [model.booster_.predict(X.assign(Region=one)).mean() for one in at]
    outcome = paribus("curves", "loans.csv", "--model", "old.joblib", "--model", "new.joblib")
    assert "old.joblib: The model wasn't trained with 'east'" in outcome.err
    for name, values in expected.items():
        grid, effect = curve(outcome.table, f"{name}.joblib", "Region")
        assert grid.tolist() == ["east", "north", "south"]
        np.testing.assert_allclose(effect, values)


def test_what_is_refused():
    assert "same file twice" in paribus("curves", "loans.csv", "--model", "old.joblib", "--model", "./old.joblib").error
    both = ("loans.csv", "--model", "old.joblib", "--model", "new.joblib")
    assert "one --model" in paribus("check", *both, "--increasing", "Debt").error
    assert "replace the model" in paribus("curves", *both, "-o", "new.joblib").error
