"""Models that read the index, mix rows or are random, and what a model returns."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from definition import definition, normal_table, own_curves
from numpy.testing import assert_allclose
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, scale

import paribus
from paribus import Model, ParibusError, ParibusWarning, partial_dependence
from paribus._analyses import study
from paribus._data import source
from paribus._models.behaviour import is_known_ordinary

RANDOM = np.random.default_rng(0)
ALL = normal_table(600).assign(team=RANDOM.integers(0, 200, 600), kind=np.arange(600) % 3)
ALL["gappy"] = ALL["c"].mask(ALL.index % 150 == 7)
YEARS = pd.Series(RANDOM.uniform(1, 9, 600))
X = ALL[ALL["b"] > -0.4]
GRID = {"a": [-1.0, 0.5, 2.0], "b": [0.0, 1.0]}
WEIGHTS = np.arange(len(X)) % 4
INDEXED = {
    "filtered": X,
    "shuffled": ALL.sample(frac=1, random_state=0),
    "default": ALL,
    "repeated": pd.concat([X, X.assign(b=X["b"] + 1)]),
}


def exposed(t):
    return t["a"] * t["b"] * YEARS.loc[t.index]


def ranked(t):
    return (t["a"] / (t["b"] + 5)).rank(pct=True) * t["c"] + t["b"] / t["b"].abs().add(1).sum()


def mixing():
    return pytest.warns(ParibusWarning, match="mixes rows")


READERS = {
    "loc": exposed,
    "join": lambda t: t.join(YEARS.rename("years")).eval("a * years"),
    "isin": lambda t: t["a"] * t.index.isin(range(300, 600, 4)),
    "the index itself": lambda t: t["a"] * t.index.to_numpy(),
}
MIXERS = {
    "rank": ranked,
    "mean": lambda t: (t["a"] - t["a"].mean()) * t["b"] + t["a"],
    "greatest": lambda t: t["a"] * t["kind"] / t["kind"].max() + t["a"] / t["a"].max(),
    "small groups": lambda t: t["a"] * t.groupby("team")["c"].transform("mean"),
    "rare gaps": lambda t: t["a"] * t["gappy"].fillna(t["gappy"].median()),
    "order": lambda t: (t["a"] * t["b"]).shift(fill_value=0),
    "an array for every row": lambda t: t["a"] * np.arange(len(X)),
    "index too": lambda t: exposed(t).rank(),
}
COUNTING_ON_A_FRESH_INDEX = {
    "aligns": lambda t: t["a"] * pd.Series(t["b"].to_numpy()),
    "assigns": lambda t: t.assign(z=pd.Series(t["b"].to_numpy())).fillna(0).eval("a * z"),
    "loops": lambda t: [t.loc[i, "a"] * t.loc[i, "b"] for i in range(len(t))],
}


@pytest.mark.parametrize("index", INDEXED)
@pytest.mark.parametrize("name", READERS)
def test_a_model_sees_the_rows_own_index(name, index):
    model, rows = READERS[name], INDEXED[index]
    curve = partial_dependence(model, rows, "a", grid=GRID, individual=True)["a"]
    assert_allclose(curve.individual, own_curves(model, rows, "a", GRID["a"]))


def test_an_index_of_names_or_of_several_levels():
    for rows, read in [
        (X.rename(index="row {}".format), lambda t: t.index.str[4:].astype(int)),
        (X.set_index("team", append=True), lambda t: t.index.get_level_values("team")),
    ]:
        curve = partial_dependence(lambda t, read=read: t["a"] * read(t), rows, "a", grid=GRID)["a"]
        assert_allclose(curve.values, curve.grid * np.mean(read(rows)))


def test_rows_with_equal_values_may_differ_by_their_index():
    rows = X[["a", "b"]].assign(b=X["kind"])
    curve = partial_dependence(lambda t: t["a"] * YEARS.loc[t.index], rows, "a", grid=GRID)["a"]
    assert_allclose(curve.values, curve.grid * YEARS.loc[X.index].mean())


@pytest.mark.parametrize("index", [*INDEXED, "names"])
@pytest.mark.parametrize("name", COUNTING_ON_A_FRESH_INDEX)
def test_a_function_that_counts_on_a_fresh_index_gets_one(name, index):
    rows = INDEXED.get(index, X.rename(index=str))
    curve = partial_dependence(COUNTING_ON_A_FRESH_INDEX[name], rows, "a", grid=GRID, individual=True)["a"]
    assert_allclose(curve.individual, np.outer(rows["b"], GRID["a"]))


@pytest.mark.parametrize("name", MIXERS)
def test_a_model_that_mixes_rows_gets_the_whole_table(name):
    with mixing():
        curve = partial_dependence(MIXERS[name], X, "a", grid=GRID)["a"]
    assert_allclose(curve.values, definition(MIXERS[name], X, "a", GRID["a"]), atol=1e-12)
    assert "mixes rows" in curve.notes[0]


@pytest.mark.filterwarnings("ignore:The model mixes rows")
@pytest.mark.parametrize("model", [exposed, ranked])
class TestEveryAnalysis:
    @pytest.fixture(autouse=True)
    def _in_small_parts(self, monkeypatch):
        monkeypatch.setattr(source, "_MOST_PART_ROWS", 150)

    def test_weights_groups_and_some_rows(self, model):
        curve = partial_dependence(model, X, "a", grid=GRID, weights=WEIGHTS, by="kind", individual=7)["a"]
        own = own_curves(model, X, "a", GRID["a"])
        assert_allclose(curve.values.T, [np.average(own, 0, WEIGHTS * (X["kind"] == k)) for k in range(3)])
        assert_allclose(np.nansum(curve.individual, axis=-1), own[curve.rows])

    @pytest.mark.parametrize("weights", [None, WEIGHTS])
    def test_a_sample(self, model, weights):
        curve = partial_dependence(model, X, "a", grid=GRID, max_rows=90, weights=weights, individual=True)["a"]
        own = own_curves(model, X, "a", GRID["a"])[curve.rows]
        assert_allclose(curve.individual, own)
        assert_allclose(curve.values, own.mean(axis=0))

    def test_a_pair_beside_an_exact_engine(self, model):
        line = LinearRegression().fit(X[["a", "b"]], X["a"] - X["b"])
        surface = partial_dependence({"odd": model, "line": line}, X, ("a", "b"), grid=GRID)["a", "b"]
        assert_allclose(surface.values[..., 0].T, [definition(model, X.assign(b=b), "a", GRID["a"]) for b in GRID["b"]])
        assert_allclose(surface.values[..., 1], np.subtract.outer(GRID["a"], GRID["b"]), atol=1e-12)

    def test_a_derived_column(self, model):
        wrapped = Model(lambda t: t["z"] * pd.Series(np.full(len(t), 2)), derived={"z": model})
        curve = partial_dependence(wrapped, X, "a", grid=GRID)["a"]
        assert_allclose(curve.values, 2 * definition(model, X, "a", GRID["a"]))

    def test_partitions(self, model):
        import dask.dataframe as dd

        curve = partial_dependence(model, dd.from_pandas(X, npartitions=3), "a", grid=GRID)["a"]
        assert_allclose(curve.values, definition(model, X, "a", GRID["a"]))

    def test_observed(self, model):
        bins = paribus.observed(model, X, X["c"], "kind", weights=WEIGHTS)["kind"]
        assert_allclose(bins.predicted, [np.average(model(X), weights=WEIGHTS * (X["kind"] == k)) for k in range(3)])

    def test_ale(self, model):
        curve = paribus.ale(model, X, "a", grid={"a": [-9.0, 0.0, 9.0]})["a"]
        is_low = X["a"] <= 0
        steps = model(X.assign(a=np.where(is_low, 0.0, 9.0))) - model(X.assign(a=np.where(is_low, -9.0, 0.0)))
        assert_allclose(np.diff(curve.values), [steps[is_low].mean(), steps[~is_low].mean()])

    def test_what_if_and_slopes(self, model):
        moved = paribus.what_if(model, X, {"b": lambda v: v * 1.1})
        assert_allclose(moved.individual, model(X.assign(b=X["b"] * 1.1)) - model(X))
        assert paribus.what_if(model, X, {"b": lambda v: v}, max_rows=50).value == 0
        rise = model(X.assign(c=X["c"] + 0.5)) - model(X.assign(c=X["c"] - 0.5))
        assert paribus.slopes(model, X, "c", step=1)["c"].value == pytest.approx(rise.mean())

    def test_regions(self, model):
        own = own_curves(model, X, "a", GRID["a"])
        for region in paribus.regions(model, X, "a", depth=1, grid=GRID)["a"]:
            assert_allclose(region.curve.values, own[region.rows].mean(axis=0))

    def test_interactions(self, model):
        rows = X.iloc[:30]
        alone = sum(definition(model, rows, name, rows[name]) for name in "ab")
        joint = np.array([model(rows.assign(a=a, b=b)).mean() for a, b in zip(rows["a"], rows["b"], strict=True)])
        found = paribus.interactions(model, rows[["a", "b", "c"]], [("a", "b")])
        assert found.pairwise["a", "b"] == pytest.approx(np.var(joint - alone) / np.var(joint))

    def test_monotonicity(self, model):
        claim = paribus.check_monotone(model, X, {"a": "increasing"}, grid={"a": GRID["a"]})["a"]
        own = own_curves(model, X, "a", GRID["a"])
        falls = (np.maximum.accumulate(own, axis=1) - own).max(axis=1)
        assert claim.violating_rows.tolist() == np.flatnonzero(falls > 1e-12).tolist()
        assert claim.worst.change == pytest.approx(-falls.max())

    def test_refits(self, model):
        estimator = make_pipeline(FunctionTransformer(lambda t: model(t).to_frame()), LinearRegression())
        rows = X[["a", "b", "c"]]
        curve = paribus.refit_bands(estimator, rows, 3 * model(X), "a", refits=3, grid=GRID, n_jobs=1)["a"]
        assert_allclose(np.diff(curve.values), 3 * np.diff(definition(model, X, "a", GRID["a"])))
        assert_allclose(np.diff(curve.lower), np.diff(curve.values), rtol=0.3, atol=0.01)


def test_a_report_keeps_the_index():
    rows = X[["a", "b"]]
    assert "R² = 1.000" in str(paribus.report(exposed, rows, exposed(rows), features="a"))


def test_a_report_warns_once_and_on_its_page():
    with mixing() as caught:
        found = paribus.report(ranked, X.iloc[:40], features="a")
    assert len(caught) == 1
    assert "mixes rows" in str(found)


@pytest.mark.parametrize("rows", [X.to_numpy(), pl.from_pandas(X), pl.from_pandas(X).lazy()], ids=type)
def test_mixing_in_tables_without_an_index(rows):
    def model(t):
        a, b = np.asarray(t)[:, :2].T
        return a * b / (a * b).std()

    name = 0 if isinstance(rows, np.ndarray) else "a"
    with mixing():
        curve = partial_dependence(model, rows, name, grid={name: GRID["a"]})[name]
    assert_allclose(curve.values, definition(model, X, "a", GRID["a"]))


def test_a_large_table_is_not_predicted_whole_for_a_sample(monkeypatch):
    monkeypatch.setattr(study, "MOST_AROUND_SAMPLE", 100)
    with mixing(), pytest.warns(ParibusWarning, match="sample as its whole table"):
        curve = partial_dependence(ranked, X, "a", grid=GRID, max_rows=80, individual=True)["a"]
    assert_allclose(curve.individual, own_curves(ranked, X.iloc[curve.rows], "a", GRID["a"]))
    monkeypatch.setattr(study, "MOST_GATHERED", 100)
    with mixing(), pytest.raises(ParibusError, match="max_rows"):
        partial_dependence(lambda t: t["a"].rank(), pl.from_pandas(X).lazy(), "a")


def test_a_distribution_has_no_index_but_its_draws_are_a_table():
    law = paribus.Distribution({"a": {0.0: 0.5, 1.0: 0.5}, "b": {1.0: 0.9, 11.0: 0.1}})
    with pytest.raises(ParibusError, match="index"):
        partial_dependence(exposed, law, "a")
    with mixing():
        curve = partial_dependence(lambda t: t["a"] * t["b"] / t["b"].mean(), law, "a")["a"]
    assert_allclose(curve.values, [0, 1])


@pytest.mark.parametrize("term", ["I(a - a.mean())", "I(a - a.min())"])
def test_a_formula_that_forgets_its_training_rows_is_refused(term):
    rows = X.assign(y=1 + 2 * X["a"] + X["b"])
    fitted = smf.ols(f"y ~ {term} + b", rows).fit()
    with pytest.raises(ParibusError, match=r"center\(a\)"):
        partial_dependence(fitted, rows, "a")
    with mixing():
        curve = partial_dependence(fitted, rows, "b")["b"]
    assert_allclose(curve.values, 1 + 2 * X["a"].mean() + curve.grid)
    curve = partial_dependence(smf.ols("y ~ center(a) + b", rows).fit(), rows, "a")["a"]
    assert_allclose(curve.values, 1 + 2 * curve.grid + X["b"].mean())


@pytest.mark.parametrize("noise", [1.0, 1e-6])
def test_a_random_model_is_named(noise):
    random = np.random.default_rng(0)

    def model(t):
        return t["a"] + random.normal(0, noise, len(t))

    with pytest.warns(ParibusWarning, match="is random"):
        curve = partial_dependence(model, X[["a", "b"]].assign(b=1), "a", grid=GRID)["a"]
    assert_allclose(curve.values, curve.grid, atol=4 * noise / len(X) ** 0.5)


def test_rounding_is_neither_noise_nor_mixing():
    weights = np.random.default_rng(0).normal(size=(3, 300)).astype(np.float32)

    def network(t):
        return (np.tanh(t.to_numpy(np.float32) @ weights) @ weights[0]).astype(float) * 3.7 + 100

    assert partial_dependence(network, X[["a", "b", "c"]], "a")["a"].notes == ()


@pytest.mark.parametrize("n_rows", [1_000, 20_000])
def test_an_ordinary_function_costs_four_calls_and_a_twentieth_more(n_rows):
    seen = []
    partial_dependence(lambda t: seen.append(len(t)) or t["a"], normal_table(n_rows), "a")
    assert seen[2:4] == [1, 1]
    assert sum(seen[:4]) < 0.05 * 50 * n_rows < seen[4] * 10


@pytest.mark.parametrize("rule", ["a few days", "the last days", "the top rows"])
@pytest.mark.filterwarnings("ignore:The model mixes rows")
def test_a_habit_that_shows_in_few_rows(rule):
    days = normal_table(2_000).set_axis(pd.date_range("2020-01-01", periods=2_000))
    chosen = {
        "a few days": lambda t: t.index.isin(days.index[[700, 900]]),
        "the last days": lambda t: t.index.isin(days.index[-3:]),
        "the top rows": lambda t: t["b"].rank() <= 100,
    }[rule]
    curve = partial_dependence(lambda t: t["a"] * chosen(t), days, "a")["a"]
    assert_allclose(curve.values, curve.grid * chosen(days).mean())
    if rule == "the last days":
        assert paribus.slopes(lambda t: t["a"] * chosen(t), days, "a", step=1)["a"].value == pytest.approx(3 / 2_000)


def test_only_models_with_code_of_the_users_own_are_tried():
    assert is_known_ordinary(make_pipeline(StandardScaler(), FunctionTransformer(np.log1p), LinearRegression()))
    assert not is_known_ordinary(make_pipeline(FunctionTransformer(scale), LinearRegression()))
    assert not is_known_ordinary(DummyClassifier(strategy="stratified"))
    assert is_known_ordinary(smf.ols("c ~ center(a) + I(b**2 / 2.5) + C(kind):np.exp(a)", X).fit())
    assert not is_known_ordinary(smf.ols("c ~ I(a / np.std(a))", X).fit())


@pytest.mark.parametrize(("cuts", "first"), [([0.0], 0), ([2.4], 0), ([0.0], 1), ([-1.0, 1.0], 0)])
def test_labels_get_a_note(cuts, first):
    class Wrapper:
        def predict(self, t):
            return first + np.searchsorted(cuts, t["a"])

    assert "labels, not probabilities" in partial_dependence(Wrapper(), normal_table(900), "a")["a"].notes[0]
    assert partial_dependence(lambda t: t["a"].clip(0, 1), normal_table(900), "a")["a"].notes == ()


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame])
def test_outputs_keep_their_names_and_their_positions(make, tmp_path):
    def model(t):
        return make({"1y": t["a"].to_numpy(), "5y": 5 * t["a"].to_numpy()})

    partial_dependence(model, X, "a", grid=GRID).save(tmp_path / "saved.json")
    curve = paribus.load(tmp_path / "saved.json")["a"]
    assert [series.output for series in curve.series] == ["1y", "5y"]
    for output in ("5y", 1):
        assert_allclose(curve.select(output=output).values, 5 * curve.grid)
        chosen = partial_dependence(model, X, "a", grid=GRID, output=output)["a"]
        assert_allclose(chosen.values, 5 * curve.grid)
        assert chosen.quantity == "predicted 5y"
    with pytest.raises(ParibusError, match="'1y', '5y'"):
        partial_dependence(model, X, "a", output="2y")


def test_a_position_wins_over_a_name_that_looks_like_one():
    curve = partial_dependence(lambda t: pd.DataFrame({1: t["a"], 5: 5 * t["a"]}), X, "a", output=1)["a"]
    assert_allclose(curve.values, 5 * curve.grid)


@pytest.mark.parametrize("n_rows", range(300, 320))
def test_gaps_that_are_filled_with_a_median_show_in_any_table(n_rows):
    rows = ALL.iloc[:n_rows]
    with mixing():
        partial_dependence(MIXERS["rare gaps"], rows, "a", grid=GRID)
