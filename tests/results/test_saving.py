import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from definition import mixed_model, mixed_table
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

import paribus

X, y = mixed_table(80)
X["band"] = pd.cut(X["x"], [-np.inf, 0, np.inf])
FORMAT_1, FORMAT_2, FORMAT_3 = (Path(__file__).parent / f"format_{version}" for version in (1, 2, 3))


def effects():
    features = ["gappy", "band", ("x", "colour")]
    return paribus.partial_dependence({"모형": mixed_model}, X, features, by="flag", max_rows=40, individual=5, grid=6)


RESULTS = {
    "effects": effects,
    "centred": lambda: effects().center(),
    "curve": lambda: effects()["gappy"].select(group=True),
    "surface": lambda: effects()["x", "colour"],
    "ale": lambda: paribus.ale(mixed_model, X, "gappy"),
    "observed": lambda: paribus.observed(mixed_model, X, y, ["gappy", "colour"]),
    "interactions": lambda: paribus.interactions(mixed_model, X),
    "monotonicity": lambda: paribus.check_monotone(mixed_model, X, {"x": "increasing", "count": "increasing"}),
    "explanation": lambda: paribus.explain(mixed_model, X, 3, cutoff=0.5),
    "comparison": lambda: paribus.compare(effects(), lambda t: mixed_model(t) * 2, X.drop(columns="band"), 0.1),
    "bands": lambda: paribus.refit_bands(LinearRegression(), X[["x", "count"]], y, refits=5, grid=4),
}


@pytest.mark.parametrize("kind", RESULTS)
def test_every_result_comes_back_whole(kind, tmp_path):
    result = RESULTS[kind]()
    result.save(tmp_path / "first.json")
    loaded = paribus.load(tmp_path / "first.json")
    assert (type(loaded), repr(loaded)) == (type(result), repr(result))
    pd.testing.assert_frame_equal(loaded.to_frame(), result.to_frame())
    loaded.save(tmp_path / "second.json")
    assert (tmp_path / "first.json").read_bytes() == (tmp_path / "second.json").read_bytes()


def test_a_loaded_result_can_still_be_centred(tmp_path):
    effects().save(tmp_path / "saved.json")
    loaded, original = paribus.load(tmp_path / "saved.json").center()["gappy"], effects().center()["gappy"]
    for name in ("individual", "rows", "stderr", "missing", "unsupported", "importance"):
        assert_array_equal(getattr(loaded, name), getattr(original, name))


def test_files_of_format_1_open():
    """They explain a * b on the rows (1, 1), (2, -1) and (3, 3), whose outcomes are 0, 0 and 6."""
    opened = {path.stem: paribus.load(path) for path in FORMAT_1.glob("*.json")}
    assert_allclose(opened["effects"]["a"].values, [1, 2, 3])
    assert_allclose(opened["effects"]["a"].individual, np.outer([1, -1, 3], [1, 2, 3]))
    assert_allclose(opened["effects"]["a", "b"].values, np.outer([1, 2, 3], [-1, 1, 3]))
    assert opened["effects"]["day"].grid[0] == np.datetime64("2024-01-01")
    assert opened["effects"]["a"].verdict.slope == pytest.approx(1)
    assert_allclose(opened["observed"]["a"].predicted, [1, -2, 9])
    assert opened["interactions"].strength["a", "b"] == pytest.approx(np.std([-2, -2, 0]))
    assert opened["monotonicity"]["a"].worst.change == -2
    assert (opened["bands"]["a"].lower <= opened["bands"]["a"].upper).all()
    assert opened["sampled"].stderr[0] == pytest.approx(np.std(opened["sampled"].individual[:, 0], ddof=1) / 6**0.5)


def test_files_of_format_2_open():
    """The first three explain a * b on the rows (1, 1), (2, -1) and (3, 3)."""
    opened = {path.stem: paribus.load(path) for path in FORMAT_2.glob("*.json")}
    assert_allclose(opened["effects"]["a"].individual, np.outer([1, -1, 3], [1, 2, 3]))
    assert_allclose([opened["slopes"][name].value for name in "ab"], [1, 2])
    assert_allclose(opened["what_if"].individual, [1, -1, 3])  # of a + 1
    # 2a - 3b, for every a and for b from 0 to 1
    checks = opened["monotonicity"]
    assert (checks["a"].outcome, checks["b"].outcome) == ("proved", "refuted")
    assert checks["b"].worst.change == pytest.approx(-3 * np.diff(checks["b"].worst.inputs["b"])[0])
    # b on a by least squares leaves a variance of 6, on one degree of freedom
    assert opened["intervals"]["a"].upper[1] == pytest.approx(1 + np.tan(0.45 * np.pi) * (6 / 3) ** 0.5)
    # a where `on`, and else -a
    assert_allclose(sorted(np.diff(region.curve.values)[0] for region in opened["regions"]["a"]), [-1, 1])
    # 5 + 2a, with noise of up to 0.3
    found = opened["findings"]
    assert (found["a"].form, found["a"].change(2, 7).value) == ("linear", pytest.approx(10, abs=0.1))
    assert found["a"].sentence("en") in " ".join(found.report().findings)


def holds_all_of(whole, part):
    """Later releases may add fields and languages."""
    if isinstance(part, dict):
        return all(key in whole and holds_all_of(whole[key], value) for key, value in part.items())
    if isinstance(part, list):
        return len(whole) == len(part) and all(map(holds_all_of, whole, part))
    return whole == part


@pytest.mark.parametrize("file", sorted(FORMAT_3.glob("*.json")), ids=lambda file: file.stem)
def test_files_of_format_3_lose_nothing(file, tmp_path):
    paribus.load(file).save(tmp_path / "again.json")
    again, saved = (json.loads(path.read_bytes()) for path in (tmp_path / "again.json", file))
    assert saved["format_version"] == 3
    assert holds_all_of(again["result"], saved["result"])


def test_effects_of_format_3_open():
    """Of a * b. The rows (1, 1) and (2, -1) weigh 1 and 3 in the left group, and (3, 3) weighs 4 in the right."""
    effects = paribus.load(FORMAT_3 / "effects.json")
    assert_allclose(effects["a"].values, np.outer([1, 2, 3], [(1 - 3) / 4, 3]))
    assert_allclose(effects["a"].select(group="left").individual, np.outer([1, -1], [1, 2, 3]))
    assert_allclose(effects["a"].to_frame()["weight"], [1, 3, 0, 0, 0, 4])
    assert_allclose(effects["a", "b"].select(group="right").values, np.outer([1, 2, 3], [-1, 1, 3]))


def test_a_comparison_of_format_3_opens():
    """2a + 5 (c = y) became 3a + 5 (c = y), for a = 1, 2, 3. The rows' c was x, x, y, and became x, y, z."""
    since = paribus.load(FORMAT_3 / "comparison.json")
    assert_allclose(since["a"].to_frame()["before"], 2 * np.array([1, 2, 3]) + 5 / 3)
    assert_allclose([since["a"].largest, since["a"].at, since["a"].level, since["a"].shape], [3, 3, 2, 1])
    assert (since["c"].largest, since["c"].new_levels) == (pytest.approx(2), ["z"])
    assert (since.tolerance, since["a"].holds, since["c"].holds) == (2.5, False, True)


def test_a_monotonicity_check_of_format_3_opens():
    """Of 2a - 3b, for every a and for b from 0 to 1."""
    checks = paribus.load(FORMAT_3 / "monotonicity.json")
    assert (checks["a"].outcome, checks["b"].outcome) == ("proved", "refuted")
    assert checks["b"].worst.inputs["b"].tolist() == [0, 1]
    assert checks["b"].worst.change == pytest.approx(-3)
    assert "all inputs with b from 0 to 1" in repr(checks)


@pytest.mark.parametrize(
    ("name", "intercept", "words"), [("groups", 5, "6 groups"), ("censored", 10, "detection limit (rows: 8)")]
)
def test_findings_of_format_3_open(name, intercept, words, tmp_path):
    """Of a line of slope 2, for a = 0 to 3, with noise that averages 0 at each.

    In the first, six sites lie from 2.5 below the line to 2.5 above it. In the second, the noise is 12 even steps from
    -1.5 to 1.5, so that 8 rows at a = 0 are below the detection limit of 10.5.
    """
    found = paribus.load(FORMAT_3 / f"findings_{name}.json")
    assert (found["a"].status, found["a"].direction, found["a"].form) == ("effect", "increasing", "linear")
    assert_allclose(found["a"].curve.values, intercept + 2 * np.arange(4), atol=0.1)
    change = found["a"].change(0, 3)
    assert 5 < change.lower < 6 < change.upper < 7
    found.save(tmp_path / "page.html")
    assert words in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_saved_words_keep_their_languages(tmp_path):
    """Each is in its file letter for letter. Format 3's explains the first of 40 rows by a model of labels."""
    for file, english, korean in [
        (FORMAT_2 / "findings.json", "There are only 40 rows", "행이 40개뿐이어서"),
        (FORMAT_3 / "explanation.json", "look like class labels", "클래스 레이블로 보이는"),
    ]:
        paribus.load(file).save(tmp_path / "again.json")
        for language, words in (("en", english), ("ko", korean)):
            paribus.load(tmp_path / "again.json").save(tmp_path / "page.html", language=language)
            assert words in (tmp_path / "page.html").read_text(encoding="utf-8")
    notes = [note for region in paribus.load(FORMAT_2 / "regions.json")["a"] for note in region.curve.notes]
    assert "For the rows where on = True." in notes


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"n_rows": 20', '"n_rows": 21'), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"result": None}), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"format_version": 99}), "Upgrade"),
        (lambda _: "[1, 2]", "not a result"),
        (lambda _: "", "damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(spoil, message, tmp_path):
    path = tmp_path / "saved.json"
    effects().save(path)
    path.write_text(spoil(path.read_text("utf-8")), "utf-8")
    with pytest.raises(paribus.ParibusError, match=message):
        paribus.load(path)


def test_a_failed_save_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def disk_fills_up(path, text, **_):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "saved.json").write_bytes(b"old")
    monkeypatch.setattr(Path, "write_text", disk_fills_up)
    with pytest.raises(paribus.ParibusError, match="No space left"):
        effects().save(tmp_path / "saved.json")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("seed", range(6))
def test_tied_rows_of_a_summary_keep_their_order(tmp_path, seed):
    rows = pd.DataFrame(np.random.default_rng(seed).random((90, 2)), columns=["a", "b"])

    def two_classes(t):
        return np.column_stack([t["a"] ** 2 * t["b"], 1 - t["a"] ** 2 * t["b"]])

    for result in (paribus.partial_dependence(two_classes, rows, ["a", ("a", "b")]), paribus.ale(two_classes, rows)):
        result.save(tmp_path / "saved.json")
        assert result.summary()["output"].tolist() == [0, 1, 0, 1]
        pd.testing.assert_frame_equal(
            paribus.load(tmp_path / "saved.json").summary(), result.summary(), check_exact=True
        )


def test_numbers_and_levels_go_to_one_parquet_file(tmp_path):
    rows = pd.DataFrame({"x": [0.5, np.nan], 7: ["a", "b"], "day": pd.to_datetime(["2024-01-31"] * 2), "on": True})
    result = paribus.partial_dependence(lambda t: t["x"].fillna(2), rows, [*rows, ("x", 7)], by=[1, None])
    result.to_parquet(tmp_path / "curves.parquet")
    whole = pd.read_parquet(tmp_path / "curves.parquet")
    assert_array_equal(whole["effect"], result.to_frame()["effect"])
    read = whole[whole["group"] == "(missing)"].head(6)
    assert read["feature"].tolist() == ["x", "x", "7", "7", "day", "on"]
    assert_array_equal(read["value"], [0.5, *[np.nan] * 5])
    assert read["value_text"].fillna("").tolist() == ["", "", "a", "b", "2024-01-31 00:00:00", "True"]
    for other in (paribus.observed(mixed_model, X, y), paribus.interactions(mixed_model, X.head(20))):
        other.to_parquet(tmp_path / "other.parquet")
        assert len(pd.read_parquet(tmp_path / "other.parquet")) == len(other.to_frame())
