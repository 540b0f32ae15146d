"""What the outputs of a converted classifier mean, against the classifier itself."""

import pickle

import command_line
import numpy as np
import pandas as pd
import pytest
from composed_cases import heavy
from definition import definition
from numpy.testing import assert_allclose
from sklearn import calibration, cluster, ensemble, linear_model, multiclass, naive_bayes, neighbors, svm, tree
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

import paribus
from paribus._data.inputs import as_table
from paribus._models.predictor import Predictor

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(150, 2)).astype("float32"), columns=["a", "b"])
RISK = (X["a"] + RANDOM.normal(size=150) / 3).to_numpy()
TARGETS = {
    "1 and 2": (RISK > 0) + 1,
    "rare": np.where(np.arange(150) > 140, 7, -3),  # never predicted in the first rows
    "text": np.where(RISK > 0, "예", "no way"),
    "three": np.digitize(RISK, [-0.5, 0.5]) * 2 + 1,
}
Logistic = linear_model.LogisticRegression
MEMBERS = [("line", Logistic()), ("tree", tree.DecisionTreeClassifier(max_depth=2))]
WITH_PROBABILITIES = {
    "logistic": Logistic,
    "voting": lambda: ensemble.VotingClassifier(MEMBERS, voting="soft", flatten_transform=False),
    "calibrated": lambda: calibration.CalibratedClassifierCV(Logistic(), cv=2),
    "bagging": lambda: ensemble.BaggingClassifier(Logistic(), 2, random_state=0),
    "neighbours": neighbors.KNeighborsClassifier,
    "naive Bayes": naive_bayes.GaussianNB,
}
WITH_SCORES = {
    "SVC": (svm.SVC, None),
    "SVC, raw": (svm.SVC, {"raw_scores": True}),
    "linear SVC": (svm.LinearSVC, None),
    "ridge": (linear_model.RidgeClassifier, {"zipmap": False}),
    "hinge": (lambda: linear_model.SGDClassifier(random_state=0), None),
    "logistic, raw": (Logistic, {"raw_scores": True}),
    "logistic, raw columns": (Logistic, {"raw_scores": True, "zipmap": "columns"}),
}


def session(model, example=None, options=None):
    example = X.to_numpy()[:1] if example is None else example
    saved = heavy("skl2onnx").to_onnx(model, example, options=options).SerializeToString()
    return heavy("onnxruntime").InferenceSession(saved, providers=["CPUExecutionProvider"])


def assert_gives(run, predict, quantity, rows=X, name="a", **options):
    curve = paribus.partial_dependence(run, rows, name, grid=3, **options)[name]
    assert_allclose(curve.values, definition(predict, rows, name, curve.grid), atol=1e-4)
    assert repr(curve).startswith(f"Partial dependence of {quantity} ")


@pytest.mark.parametrize("zipmap", [True, False, "columns"])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("kind", WITH_PROBABILITIES)
def test_a_probability_has_its_own_class(kind, target, zipmap):
    model = WITH_PROBABILITIES[kind]().fit(X.to_numpy(), TARGETS[target])
    last = model.classes_[-1].item()
    run, options = session(model, options={"zipmap": zipmap}), {"output": last} if target == "three" else {}
    assert_gives(run, lambda t: model.predict_proba(t.to_numpy())[:, -1], f"P({last})", **options)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("kind", WITH_SCORES)
def test_a_score_is_called_a_score_and_has_its_own_sign(kind, target):
    make, options = WITH_SCORES[kind]
    model = make().fit(X.to_numpy(), TARGETS[target])
    run, (first, *_, last) = session(model, options=options), model.classes_.tolist()

    def score(t, column):
        scores = model.decision_function(t.to_numpy())
        return (scores if scores.ndim == 2 else np.c_[-scores, scores])[:, column]

    assert_gives(run, lambda t: score(t, -1), f"decision score of {last}", output=last if target == "three" else None)
    assert_gives(run, lambda t: score(t, 0), f"decision score of {first}", output=first)


def test_a_score_beside_one_minus_itself_is_no_probability():
    model = multiclass.OneVsRestClassifier(svm.LinearSVC()).fit(X.to_numpy(), TARGETS["1 and 2"])
    assert_gives(session(model), lambda t: model.decision_function(t.to_numpy()), "decision score of 2")


def test_distances_to_clusters_are_no_probabilities():
    model = cluster.KMeans(2, random_state=0).fit(X.to_numpy())
    assert_gives(session(model), lambda t: model.transform(t.to_numpy())[:, 1], "predicted target 1", output=1)


def test_a_worker_knows_what_the_outputs_mean():
    model = svm.SVC().fit(X.to_numpy(), TARGETS["1 and 2"])
    sent = pickle.loads(pickle.dumps(Predictor(session(model), as_table(X), "response", None)))
    assert_allclose(sent.predict(as_table(X))[:, 0], model.decision_function(X.to_numpy()), atol=1e-5)


def test_columns_keep_the_names_that_conversion_changed():
    rows = X.set_axis(["NH3 (ppm)", "2차 농도"], axis=1)
    model = make_pipeline(make_column_transformer(("passthrough", [0, 1])), Logistic()).fit(rows, TARGETS["1 and 2"])
    run = session(model, rows)
    assert [one.name for one in run.get_inputs()] == ["NH3__ppm_", "_2차_농도"]
    assert_gives(run, lambda t: model.predict_proba(t[rows.columns])[:, 1], "P(2)", rows.iloc[:, ::-1], "NH3 (ppm)")
    with pytest.raises(paribus.ParibusError, match="could be any of"):
        paribus.partial_dependence(run, rows.assign(**{"NH3 [ppm]": 0.0}))


def test_the_command_line_finds_columns_whose_names_conversion_changed(tmp_path):
    rows = X.set_axis(["NH3 (ppm)", "2차 농도"], axis=1)
    model = make_pipeline(make_column_transformer(("passthrough", [0, 1])), linear_model.LinearRegression()).fit(
        rows, RISK
    )
    (tmp_path / "m.onnx").write_bytes(heavy("skl2onnx").to_onnx(model, rows).SerializeToString())
    rows.iloc[:, ::-1].to_csv(tmp_path / "rows.csv", index=False)
    table = command_line.paribus(
        "curves", tmp_path / "rows.csv", "--model", tmp_path / "m.onnx", "--features", "NH3"
    ).table
    assert set(table["feature"]) == {"NH3 (ppm)"}
    assert_allclose(table["effect"], definition(model.predict, rows, "NH3 (ppm)", table["value"]), atol=1e-4)
