import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression

import paribus
from paribus._cli import main

X = pd.DataFrame({"a": np.arange(20) / 7, "b": np.arange(20) % 7 / 3})


def logged(factor):
    model = TransformedTargetRegressor(LinearRegression(), func=np.log, inverse_func=np.exp)
    model.fit(X, factor * np.exp(X["a"] + X["b"])).paribus_ = {"target": "y", "is_logged": True}
    return model


def test_saved_geometric_means_are_compared_as_such(tmp_path, monkeypatch):
    def status(line):
        monkeypatch.setattr("sys.argv", ["paribus", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code

    monkeypatch.chdir(tmp_path)
    X.to_csv("x.csv", index=False)
    joblib.dump(logged(1), "old.joblib")
    joblib.dump(logged(2), "new.joblib")
    assert status("curves x.csv --model old.joblib -o old.json") == 0
    assert status("check x.csv --model old.joblib --against old.json") == 0
    assert status("check x.csv --model new.joblib --against old.json") == 1
    gap = paribus.compare("old.json", logged(2), X)["a"]
    assert gap.largest == pytest.approx(np.exp(gap.at + X["b"].mean()))
