import numpy as np
import pandas as pd
import pytest
from definition import mixed_model, mixed_table
from numpy.testing import assert_allclose

import paribus
from paribus import partial_dependence

X, _ = mixed_table()
EFFECTS = partial_dependence(mixed_model, X, ["gappy", "x", "colour", ("x", "colour")], grid=5, individual=7)
TARIFF = pd.DataFrame({"age": [20, 30, 40, 40], "zone": list("abab")})


def premium(t):
    return 1000 / t["age"] * np.where(t["zone"] == "a", 1, 3)


def test_effects_is_a_read_only_mapping_that_suggests_keys():
    assert [type(entry).__name__ for entry in EFFECTS.values()] == ["Curve", "Curve", "Curve", "Surface"]
    assert ("x" in EFFECTS, "y" in EFFECTS, EFFECTS.get("y")) == (True, False, None)
    with pytest.raises(paribus.ParibusError, match="Did you mean 'colour'"):
        EFFECTS["color"]
    with pytest.raises(TypeError):
        EFFECTS["x"] = None
    with pytest.raises(ValueError, match="read-only"):
        EFFECTS["x"].values[0] = 0


def test_the_long_table_has_fixed_columns_and_a_row_for_missing():
    frame = EFFECTS.to_frame()
    names = ["feature", "value", "feature_2", "value_2", "model", "group", "output", "effect", "stderr", "weight"]
    assert (list(frame), len(frame)) == (names, 6 + 5 + 3 + 15)
    assert frame.loc[frame["value"].isna(), "effect"].tolist() == [EFFECTS["gappy"].missing]
    surface = EFFECTS["x", "colour"]
    cell = frame[(frame["value"] == surface.grid[0][3]) & (frame["value_2"] == "green")]
    assert cell["effect"].tolist() == [surface.values[3, 1]]
    assert frame[["model", "group", "output"]].isna().all(axis=None)


def test_the_summary_ranks_by_importance_and_is_what_is_shown():
    effects = partial_dependence(lambda t: t["<b>"] - 5 * t["큰"], pd.DataFrame({"<b>": range(9), "큰": range(9)}))
    summary = effects.summary()
    assert summary[["feature", "direction", "form"]].to_numpy().tolist() == [
        ["큰", "decreasing", "linear"],
        ["<b>", "increasing", "linear"],
    ]
    assert_allclose(summary["importance"], np.arange(9).std() * np.array([5, 1]))
    assert str(effects["큰"].verdict) in str(effects)
    assert "&lt;b&gt;" in effects._repr_html_()
    assert "<b>" not in effects._repr_html_()


def test_a_verdict_needs_one_series():
    curve = partial_dependence(mixed_model, X, "x", by="flag")["x"]
    with pytest.raises(paribus.ParibusError, match=r"select\(group=False\)"):
        _ = curve.verdict
    with pytest.raises(paribus.ParibusError, match="Choose from False, True"):
        curve.select(group="yes")
    assert curve.select(group=True).verdict.form == "valley"


def test_centring_on_the_mean_follows_the_rows():
    curve = partial_dependence(premium, TARIFF).center()["age"]
    values = 2000 / np.array([20, 30, 40])
    assert_allclose(curve.values, values - np.average(values, weights=[1, 1, 2]))
    assert curve.quantity == "prediction, difference from the mean"


def test_centring_at_a_value_moves_missing_and_ice_too():
    plain, centred = EFFECTS["gappy"], EFFECTS.center({"gappy": EFFECTS["gappy"].grid[1], "colour": "blue"})
    assert centred["gappy"].missing == pytest.approx(plain.missing - plain.values[1])
    assert_allclose(centred["gappy"].individual, plain.individual - plain.individual[:, [1]])
    assert centred["colour"].values[2] == 0
    assert centred["x"].quantity.endswith("the mean")
    assert centred["gappy"].verdict.form == plain.verdict.form


def test_relativities():
    ratios = partial_dependence(premium, TARIFF, ["age", "zone", ("age", "zone")]).relative_to({"age": 40, "zone": "a"})
    assert_allclose(ratios["age"].values, [2, 4 / 3, 1])
    assert_allclose(ratios["age", "zone"].values, np.outer([2, 4 / 3, 1], [1, 3]))
    assert ratios["zone"].quantity == "prediction, ratio to zone = a"


def test_a_base_between_grid_points_says_that_it_is_interpolated():
    curve = partial_dependence(lambda t: t["age"], TARIFF)["age"].center({"age": 25})
    assert (curve.values.tolist(), "interpolated" in curve.quantity) == ([-5, 5, 15], True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.center({"age": 99}), "from 20 to 40"),
        (lambda e: e.center({"zone": "c"}), "'a', 'b'"),
        (lambda e: e.center({"ages": 20}), "Did you mean 'age'"),
        (lambda e: e.center("median"), "'mean'"),
        (lambda e: e.center().relative_to(), "already differences"),
        (lambda _: partial_dependence(lambda t: -premium(t), TARIFF).relative_to(), "positive base"),
        (
            lambda _: partial_dependence(paribus.Model(premium, link="log"), TARIFF, scale="link").relative_to(),
            "center",
        ),
    ],
)
def test_bad_bases(call, message):
    with pytest.raises(paribus.ParibusError, match=message):
        call(partial_dependence(premium, TARIFF))


def test_a_flat_curve_tells_of_a_missing_value_that_matters():
    verdict = partial_dependence(lambda t: 1 + 8 * t["gappy"].isna(), X, "gappy")["gappy"].verdict
    assert (verdict.form, str(verdict).endswith("9 when the value is missing")) == ("flat", True)
