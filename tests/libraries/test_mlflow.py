"""MLflow's models, which check a table's types against their signature."""

import numpy as np
import pandas as pd
import pytest
from composed_cases import heavy
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import paribus

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"age": RANDOM.integers(18, 80, 200), "net pay": RANDOM.normal(size=200), "zone": np.arange(200) % 3})
Y = 2 * X["age"] + 3 * X["net pay"] + 10 * (X["zone"] == 1)


@pytest.fixture
def logged(monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.chdir(tmp_path)
    mlflow = heavy("mlflow")

    def log(model, example):
        signature = mlflow.models.infer_signature(example)
        options = {"pip_requirements": [], "serialization_format": "cloudpickle"}
        mlflow.sklearn.save_model(model, "model", signature=signature, **options)
        return mlflow.pyfunc.load_model("model")

    return log


@pytest.mark.filterwarnings("ignore:Hint")
@pytest.mark.parametrize("types", [{}, {"age": "int32", "net pay": "float32"}])
def test_an_integer_in_an_mlflow_signature_has_a_slope_unless_it_is_a_level(logged, types):
    columns = make_column_transformer((OneHotEncoder(), ["zone"]), remainder="passthrough")
    model = logged(make_pipeline(columns, LinearRegression()).fit(X, Y), X.astype(types))
    signature = model.metadata.signature.to_dict()
    assert paribus.slopes(model, X.iloc[:, ::-1].assign(other=1), "age")["age"].value == pytest.approx(2, rel=1e-3)
    curve = paribus.partial_dependence(model, X, "age", grid={"age": [20, 20.5]})["age"]
    assert np.diff(curve.values) == pytest.approx(1)
    with pytest.raises(paribus.ParibusError, match="levels"):
        paribus.slopes(model, X, "zone")
    assert model.metadata.signature.to_dict() == signature


def test_an_mlflow_signature_of_one_array(logged):
    rows = X[["age", "zone"]].to_numpy()
    model = logged(LinearRegression().fit(rows, 2 * X["age"]), rows)
    assert paribus.slopes(model, rows, 0)[0].value == pytest.approx(2)
