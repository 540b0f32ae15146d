"""Results as tables and pages: weights, chosen entries, and what each suffix saves."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import paribus

FORMAT_2 = Path(__file__).parent / "format_2"
random = np.random.default_rng(0)
X = pd.DataFrame({"age": random.integers(18, 25, 300), "zone": random.choice(["=a", "시내", None], 300)})
YEARS, SEX = random.uniform(0.1, 1, 300), random.choice(["f", "m"], 300)


def model(t):
    return t["age"] * np.where(t["zone"] == "=a", 1.0, -1.0) + 100


@pytest.mark.parametrize("analysis", [paribus.partial_dependence, paribus.ale])
@pytest.mark.parametrize("weights", [None, YEARS])
def test_weight_is_the_rows_or_exposure_at_each_point(analysis, weights):
    amounts = pd.Series(np.ones(300) if weights is None else weights)
    curve = analysis(model, X, "age", weights=weights, by=SEX)["age"]
    assert_allclose(curve.relative_to().to_frame()["weight"], amounts.groupby([SEX, X["age"]]).sum())
    assert_allclose(curve.difference("f", "m").to_frame()["weight"], amounts.groupby(X["age"]).sum())


def test_weights_are_of_all_rows_when_a_sample_is_averaged():
    table = paribus.partial_dependence(model, X, "zone", max_rows=20).to_frame()
    assert table["weight"].tolist() == X.groupby("zone", dropna=False).size().tolist()


def test_weights_of_regions_of_a_distribution_and_of_an_earlier_release():
    assert paribus.regions(model, X, "age").to_frame()["weight"].sum() == pytest.approx(300)
    law = paribus.Distribution({"a": {1: 0.25, 2: 0.75}})
    assert paribus.partial_dependence(lambda t: t["a"], law).to_frame()["weight"].tolist() == [0.25, 0.75]
    assert paribus.load(FORMAT_2 / "effects.json").to_frame()["weight"].isna().all()


def test_a_list_chooses_entries():
    effects = paribus.partial_dependence(model, X, ["age", "zone", ("age", "zone")])
    chosen = effects[[("age", "zone"), "age", "age"]]
    assert (type(chosen), list(chosen)) == (type(effects), [("age", "zone"), "age"])
    assert chosen["age"].values.tolist() == effects["age"].values.tolist()
    assert ["age"] not in effects
    for key, message in (([], "at least one"), (["agee"], "Did you mean 'age'"), ([["age"]], "no entry")):
        with pytest.raises(paribus.ParibusError, match=message):
            effects[key]


RESULTS = {
    "curves": lambda: paribus.partial_dependence(model, X, ["age", "zone", ("age", "zone")], by=SEX),
    "observed": lambda: paribus.observed(model, X, YEARS),
    "interactions": lambda: paribus.interactions(model, X, max_rows=30),
}
READERS = {"csv": pd.read_csv, "XLSX": partial(pd.read_excel, engine="calamine"), "parquet": pd.read_parquet}


@pytest.mark.parametrize("kind", [*RESULTS, "slopes", "what_if", "regions", "findings", "monotonicity"])
def test_every_result_is_saved_as_its_table(kind, tmp_path):
    result = RESULTS[kind]() if kind in RESULTS else paribus.load(FORMAT_2 / f"{kind}.json")
    numbers = result.to_frame().select_dtypes("number")
    for suffix, read in READERS.items():
        result.save(path := tmp_path / f"table.{suffix}")
        assert_allclose(read(path)[numbers.columns].astype(float), numbers.astype(float))
        with pytest.raises(paribus.ParibusError, match=r"saved as \.json"):
            paribus.load(path)


@pytest.mark.parametrize(("kind", "words"), [("findings", "straight line"), ("monotonicity", "never falls")])
def test_a_result_with_a_page_saves_it(kind, words, tmp_path):
    paribus.load(FORMAT_2 / f"{kind}.json").save(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.lower().startswith("<!doctype html>")
    assert words in page


def test_json_is_never_saved_as_another_format(tmp_path):
    effects = paribus.partial_dependence(model, X)
    for suffix, advice in (("html", "has no page"), ("png", "savefig"), ("xls", "xlsx"), ("pkl", "json")):
        with pytest.raises(paribus.ParibusError, match=advice):
            effects.save(tmp_path / f"effects.{suffix}")
    assert not list(tmp_path.iterdir())
    for name in ("effects", "effects.v2"):
        effects.save(tmp_path / name)
        assert repr(paribus.load(tmp_path / name)) == repr(effects)
