"""Real models, saved and opened again, predict on a file's rows what they predicted in training."""

import fractions
import pickle
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from paribus._errors import InputError
from paribus._files.model_files import align, model_columns, open_model, opening
from paribus._files.reading import read_table
from paribus._models.model import Model

catboost = pytest.importorskip("catboost")
lightgbm = pytest.importorskip("lightgbm")
skops_io = pytest.importorskip("skops.io")
xgboost = pytest.importorskip("xgboost")

needs_labels = pytest.mark.skipif(xgboost.__version__ < "3.1", reason="XGBoost keeps labels from 3.1")

_random = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "air temp": _random.normal(size=300).round(2),
        "count": _random.integers(0, 3, 300),
        "size": pd.Categorical(_random.choice([1, 2, 3], 300), [3, 1, 2], ordered=True),
        "sky": pd.Categorical(_random.choice(["sun", "rain", "fog"], 300), ["sun", "snow", "rain", "fog"]),
        "year": pd.Categorical(_random.choice(["2011", "2012"], 300)),
    }
)
y = X["air temp"] + X["count"] + X["size"].cat.codes + 2 * (X["sky"] == "rain") + 3 * (X["year"] == "2012")
NUMBERS = ["air temp", "count"]
SOME = X["sky"] != "sun"  # the file lacks a level, so its own codes would be wrong


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    """Some of the rows as the reader gives them, with the columns in another order."""
    path = tmp_path_factory.mktemp("data") / "data.csv"
    X.assign(y=y)[SOME].iloc[:, ::-1].to_csv(path, index=False)
    return read_table(path).frame


@pytest.fixture
def no_trial(monkeypatch):
    """Spares sound files the second process, which takes seconds."""
    monkeypatch.setattr(opening, "_try_elsewhere", lambda path, kind: None)


@pytest.fixture(scope="module")
def light():
    return lightgbm.LGBMRegressor(n_estimators=20, min_data_per_group=5, verbose=-1, n_jobs=1).fit(X, y)


def extreme(kind=xgboost.XGBRegressor, **settings):
    return kind(**{"n_estimators": 10, "enable_categorical": True, "n_jobs": 1, **settings})


def cat(kind, **settings):
    return kind(iterations=10, verbose=0, allow_writing_files=False, thread_count=1, **settings)


def inputs(model, frame, others=()):
    aligned, _ = align(model, frame, others)
    return aligned[model_columns(model, aligned, others)]


def said(model, frame, others=()):
    return " ".join(note.en for note in align(model, frame, others)[1])


def encoded_ridge(**settings):
    encoder = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(**settings))
    return make_pipeline(make_column_transformer((encoder, ["sky", "year"]), remainder="passthrough"), Ridge())


SAVERS = {
    "model.pkl": lambda model, path: path.write_bytes(pickle.dumps(model)),
    "model.bin": lambda model, path: joblib.dump(model, path, compress=3),
    "model.skops": skops_io.dump,
}
MODELS = {
    "pipeline": encoded_ridge,
    "search": lambda: GridSearchCV(encoded_ridge(), {"ridge__alpha": [1, 2]}, cv=2),
    "histogram": lambda: HistGradientBoostingRegressor(max_iter=5),
    "lightgbm": lambda: lightgbm.LGBMRegressor(n_estimators=5, verbose=-1, n_jobs=1),
    "xgboost": pytest.param(extreme, marks=needs_labels),
}


@pytest.mark.parametrize("make", MODELS.values(), ids=MODELS)
def test_pickle_joblib_and_skops(tmp_path, frame, make):
    original = make().fit(X, y)
    for name, save in SAVERS.items():
        save(original, tmp_path / name)
        model = open_model(tmp_path / name)
        np.testing.assert_array_equal(model.predict(inputs(model, frame)), original.predict(X[SOME]))


def test_lightgbm_text_with_windows_line_ends(tmp_path, frame, light):
    path = tmp_path / "model"
    path.write_bytes(light.booster_.model_to_string().replace("\n", "\r\n").encode())
    model = open_model(path)
    before = frame.copy()
    aligned, notes = align(model, frame)
    assert (list(aligned), notes) == (list(frame), [])
    pd.testing.assert_frame_equal(frame, before)
    pd.testing.assert_frame_equal(inputs(model, frame), X[SOME].reset_index(drop=True))
    np.testing.assert_array_equal(model.predict(inputs(model, frame)), light.predict(X[SOME]))


@needs_labels
@pytest.mark.parametrize("suffix", ["json", "ubj"])
def test_xgboost_estimator_stops_at_its_best_round(tmp_path, frame, no_trial, suffix):
    original = extreme(xgboost.XGBClassifier, n_estimators=50, early_stopping_rounds=5)
    original.fit(X, y > 4, eval_set=[(X, (y > 4) ^ (X.index % 4 == 0))], verbose=False)
    original.save_model(tmp_path / f"model.{suffix}")
    model = open_model((tmp_path / f"model.{suffix}").rename(tmp_path / "model.bin"))
    np.testing.assert_array_equal(model.predict_proba(inputs(model, frame)), original.predict_proba(X[SOME]))
    assert f"first {original.best_iteration + 1} of" in said(model, frame)


def test_xgboost_booster_uses_every_round(tmp_path, frame, no_trial):
    rows, noise = xgboost.DMatrix(X[NUMBERS], y), xgboost.DMatrix(X[NUMBERS], y[::-1].to_numpy())
    original = xgboost.train({}, rows, 30, evals=[(noise, "v")], early_stopping_rounds=3, verbose_eval=False)
    original.save_model(tmp_path / "model.json")
    model = open_model(tmp_path / "model.json")
    np.testing.assert_array_equal(model.predict(xgboost.DMatrix(inputs(model, frame))), original.predict(rows)[SOME])
    assert "Used all" in said(model, frame)


@needs_labels
def test_xgboost_labels_outside_ascii():
    names = {"sun": "맑음", "rain": "소나기", "fog": "안개"}
    text = pd.DataFrame({"날씨": X["sky"].astype(object).map(names), "n": X["count"].astype("int32")})
    trained = text.astype("category")
    model = extreme().fit(trained, y)
    np.testing.assert_array_equal(model.predict(inputs(model, text.astype({"n": float}))), model.predict(trained))
    if tuple(map(int, xgboost.__version__.split(".")[:2])) >= (3, 4):  # it keeps them whole
        np.testing.assert_array_equal(model.predict(inputs(model, text[SOME])), model.predict(trained)[SOME])
        return
    assert "sorted order" in said(model, text)
    with pytest.raises(InputError, match="Parquet"):
        align(model, text[SOME])
    np.testing.assert_array_equal(model.predict(inputs(model, trained[SOME])), model.predict(trained)[SOME])


@pytest.mark.parametrize("form", ["cbm", "json"])
def test_catboost(tmp_path, frame, no_trial, form):
    levels = ["size", "sky", "year"]
    classifier = cat(catboost.CatBoostClassifier, cat_features=levels).fit(X, np.where(y > 4, "high", "low"))
    classifier.save_model(tmp_path / "classifier", format=form)
    model = open_model(tmp_path / "classifier")
    given = inputs(model, frame.astype({"year": float}))
    np.testing.assert_allclose(model.predict_proba(given), classifier.predict_proba(X[SOME]), rtol=1e-12)
    assert list(model.classes_) == ["high", "low"]
    assert "can't be checked" in said(model, frame)

    poisson = cat(catboost.CatBoostRegressor, loss_function="Poisson").fit(X[NUMBERS], y.abs())
    poisson.save_model(tmp_path / "poisson", format=form)
    model = open_model(tmp_path / "poisson")
    np.testing.assert_allclose(model.predict(inputs(model, frame)), poisson.predict(X[NUMBERS][SOME]), rtol=1e-12)


@pytest.mark.parametrize("make", [MODELS["lightgbm"], MODELS["xgboost"], MODELS["histogram"]])
def test_an_unseen_level_is_missing_and_is_named(frame, make):
    model = make().fit(X, y)
    foggy = frame.assign(sky=frame["sky"].replace("fog", "hail"))
    blank = X[SOME].assign(sky=X["sky"].where(X["sky"] != "fog"))
    np.testing.assert_array_equal(model.predict(inputs(model, foggy)), model.predict(blank))
    assert f"'hail' in 'sky' (cells: {(X['sky'] == 'fog').sum()})" in said(model, foggy)
    with pytest.raises(InputError, match="'FOG'"):
        align(model, frame.assign(sky="FOG"))


def test_a_trained_level_that_reads_as_missing_is_named(frame):
    model = MODELS["lightgbm"]().fit(X.assign(sky=X["sky"].cat.rename_categories({"fog": "NA"})), y)
    assert "the level 'NA' in 'sky'" in said(model, frame.assign(sky=frame["sky"].mask(frame["sky"] == "fog")))


def test_an_unseen_level_in_a_pipeline(frame):
    foggy = frame.assign(sky=frame["sky"].replace("fog", "hail"))
    with pytest.raises(InputError, match="'hail' in 'sky'"):
        align(encoded_ridge().fit(X, y), foggy)
    assert "'hail' in 'sky'" in said(encoded_ridge(handle_unknown="ignore").fit(X, y), foggy)


@pytest.mark.parametrize(
    "make",
    [
        lambda: RandomForestRegressor(3),
        MODELS["lightgbm"],
        extreme,
        lambda: cat(catboost.CatBoostRegressor),
    ],
)
def test_a_model_fitted_on_an_array(frame, make):
    model = make().fit(X[NUMBERS].to_numpy(), y)
    assert model_columns(model, frame[["y", *NUMBERS]], ["y"]) == NUMBERS
    assert "in order: 'air temp', 'count'" in said(model, frame[["y", *NUMBERS]], ["y"])
    with pytest.raises(InputError, match="2 columns without names, and the file offers 5"):
        align(model, frame, ["y"])


def test_names(frame, light):
    model = Ridge().fit(X[NUMBERS], y)
    loose = frame.rename(columns={"air temp": "Air Temp (°C)"})
    assert list(inputs(model, loose)) == NUMBERS
    assert "'Air Temp (°C)' → 'air temp'" in said(model, loose)
    np.testing.assert_array_equal(light.predict(inputs(light, loose)), light.predict(X[SOME]))
    with pytest.raises(InputError, match=r"lacks: 'count'.*mean 'counts'"):
        align(model, frame.rename(columns={"count": "counts"}))
    with pytest.raises(InputError, match="takes numbers for 'count'"):
        align(light, frame.assign(count="many"))


def test_a_model_with_a_derived_column(frame):
    fitted = extreme().fit(X[NUMBERS].assign(twice=2 * X["count"]), y)
    model = Model(fitted, derived={"twice": lambda table: 2 * table["count"]})
    assert model_columns(model, frame) == NUMBERS
    pd.testing.assert_frame_equal(align(model, frame)[0], frame)


@pytest.mark.parametrize("name", ["model.txt", "model.ubj", "model.cbm"])
def test_a_damaged_native_file_gives_one_quiet_error(tmp_path, capfd, light, name):
    path = tmp_path / name
    if name == "model.txt":  # LightGBM aborts the process on this
        path.write_text(light.booster_.model_to_string().replace("num_leaves=", "leaves="))
    else:
        model = extreme() if name == "model.ubj" else cat(catboost.CatBoostRegressor)
        model.fit(X[NUMBERS], y).save_model(path)
        path.write_bytes(path.read_bytes()[:700])
    with pytest.raises(InputError, match="damaged"):
        open_model(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("data.csv", b"a,b\n1,2\n", "not a saved model"),
        ("data.csv", b"x,y\n1,2\n", "not a saved model"),
        ("other.json", b'{"a": 1}', "not a saved model"),
        ("empty.pkl", b"", "damaged"),
        ("cut.pkl", pickle.dumps(Ridge())[:40], "damaged"),
        ("dict.pkl", pickle.dumps({"a": 1}), "got a dict"),
        ("unfitted.pkl", pickle.dumps(make_pipeline(Ridge())), "must be fitted"),
        ("pickle.skops", pickle.dumps(Ridge()), "runs code"),
        ("foreign.pkl", b"cabsent_package\nModel\n.", "needs 'absent_package'"),
    ],
)
def test_files_that_are_not_models(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        open_model(tmp_path / name)


def test_missing_file_and_missing_extra(tmp_path, monkeypatch, light):
    with pytest.raises(InputError, match="Can't read the model"):
        open_model(tmp_path / "model.txt")
    light.booster_.save_model(tmp_path / "model.txt")
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(InputError, match=r"pip install 'paribus\[lightgbm\]'"):
        open_model(tmp_path / "model.txt")


@pytest.mark.parametrize(("function", "name"), [(fractions.Fraction, "fractions.Fraction"), (np.load, "numpy.load")])
def test_skops_names_what_it_does_not_trust(tmp_path, function, name):
    skops_io.dump(make_pipeline(FunctionTransformer(function), Ridge()), tmp_path / "model.skops")
    with pytest.raises(InputError, match=f"not trusted: '{name}'"):
        open_model(tmp_path / "model.skops")
