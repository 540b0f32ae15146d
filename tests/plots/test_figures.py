"""Whole figures: grids, surfaces, and the plots of the other analyses."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from plot_checks import assert_in_view, assert_readable, key_of, marks, tick_labels, unwrapped
from sklearn.ensemble import HistGradientBoostingRegressor

import paribus
from paribus._plots import new_chart, plot_effect


def model(t):
    return t["a"] * t["b"] + t["gap"].fillna(3) * t["hole"].fillna(2) + (t["sex"] == "m") * t["band"].cat.codes


def surface_of(table, pair, function=model, **options):
    return paribus.partial_dependence(function, table, [pair], **{"grid": 6} | options)[pair]


def test_every_kind_of_entry_gets_one_readable_panel(table):
    entries = [*table.columns, ("gap", "hole"), ("a", "band"), ("band", "sex"), ("day", "dose"), ("job", "sex")]
    figure = paribus.partial_dependence(model, table.iloc[::3], entries, grid=12).plot()
    assert [ax.get_xlabel().split()[0] for ax in figure.axes] == [e if isinstance(e, str) else e[0] for e in entries]
    assert len({ax.get_ylim() for ax in figure.axes[:15]}) == 1
    assert_readable(figure)


def test_a_real_table_is_readable(real_data):
    rows = pd.read_csv(real_data / "california-housing.csv", dtype={"ocean_proximity": "category"}).iloc[::20]
    target = rows.pop("median_house_value")
    fitted = HistGradientBoostingRegressor(max_iter=15).fit(rows, target)
    features = ["longitude", "total_bedrooms", "ocean_proximity", ("longitude", "latitude")]
    assert_readable(paribus.partial_dependence(fitted, rows, features, max_rows=50, grid=12).plot())


def test_the_y_axis_need_not_be_shared(table):
    effects = paribus.partial_dependence(lambda t: 100 * t["a"] + 30 * t["b"], table, ["a", "b"], grid=5)
    for ax, curve in zip(effects.plot().axes, effects.values(), strict=True):
        assert_in_view(ax, curve.grid, curve.values)
    first, second = effects.plot(share_y=False).axes
    assert np.ptp(first.get_ylim()) > 5 * np.ptp(second.get_ylim())


def test_panels_with_different_bases_each_say_theirs(table):
    figure = paribus.partial_dependence(model, table, ["sex", "a"], grid=5).center({"sex": "f"}).plot()
    assert [unwrapped(ax.get_ylabel()).split("from ")[1] for ax in figure.axes] == ["sex = f", "the mean"]


def test_too_many_panels_are_refused():
    effects = paribus.partial_dependence(lambda x: x[:, 0], np.eye(121)[:3], grid=2)
    with pytest.raises(paribus.ParibusError, match="1 to 120 panels, but this result has 121"):
        effects.plot()


def test_contours_put_the_first_feature_across(table):
    ax = surface_of(table, ("a", "b"), lambda t: t["a"], grid={"a": [1, -1, 0], "b": [0.1, 0.9, 0.5]}).plot()
    (contours,) = marks(ax, "contours")
    for low, high, path in zip(contours.levels, contours.levels[1:], contours.get_paths(), strict=False):
        assert ((path.vertices[:, 0] > low - 1e-9) & (path.vertices[:, 0] < high + 1e-9)).all()
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.child_axes[0].get_ylabel()) == ("a", "b", "prediction")


def test_missing_on_both_axes_gets_strips_and_a_corner(table):
    surface = surface_of(table, ("gap", "hole"))
    ax = surface.plot()
    corner = 3 * 2 + (table["a"] * table["b"] + (table["sex"] == "m") * table["band"].cat.codes).mean()
    expected = np.hstack([surface.missing[1], surface.missing[0], corner])
    np.testing.assert_allclose(marks(ax, "cells")[0].get_array(), expected)
    assert [tick_labels(side)[-1].get_text() for side in (ax.xaxis, ax.yaxis)] == ["missing", "missing"]


def test_unsupported_cells_are_masked(table):
    surface = surface_of(table, ("a", "b"))
    unsupported = np.triu(np.ones((6, 6)), 2)
    ax = plot_effect(replace(surface._data, unsupported=unsupported))
    inside = [np.clip(grid, grid[0] + 1e-6, grid[-1] - 1e-6) for grid in surface.grid]
    mask = marks(ax, "masked")[0].get_path()
    assert [[mask.contains_point((x, y)) for y in inside[1]] for x in inside[0]] == (unsupported > 0).tolist()
    assert key_of(ax.figure) == ["hatched: few such rows in the data"]


@pytest.mark.parametrize("pair", [("b", "sex"), ("sex", "b")])
def test_a_number_and_a_level_give_one_line_a_level(table, pair):
    ax = surface_of(table, pair, lambda t: t["b"] * np.where(t["sex"] == "m", 3, 1)).plot()
    for line, slope in zip(marks(ax, "curve"), [1, 3], strict=True):
        np.testing.assert_allclose(line.get_ydata(), slope * line.get_xdata())
    assert (ax.get_xlabel(), ax.get_legend().get_title().get_text(), key_of(ax.figure)[:2]) == ("b", "sex", ["f", "m"])


def test_two_levels_give_a_heat_map_with_its_numbers(table):
    ax = surface_of(table, ("band", "sex"), lambda t: 10.0 * t["band"].cat.codes + (t["sex"] == "m")).plot()
    assert {text.get_position(): text.get_text() for text in ax.texts} == {
        (i, j): str(10 * i + j) for i in range(4) for j in range(2)
    }
    assert [label.get_text() for label in ax.get_xticklabels()] == ["<25", "25-29", "30-35", ">35"]


def test_each_series_of_a_surface_gets_a_named_map(table):
    ax = surface_of(table, ("a", "b"), by="band").plot()
    assert [one.get_title() for one in ax.child_axes[:4]] == [f"band = {b}" for b in table["band"].cat.categories]
    assert ax.figure.axes == [ax]
    assert_readable(ax.figure)


@pytest.mark.parametrize("grid", [4, {"a": [0], "b": [0.2, 0.4]}, {"a": [0], "b": [0.5]}])
def test_a_constant_surface_is_drawn(table, grid):
    assert_readable(surface_of(table, ("a", "b"), lambda t: np.full(len(t), 7.0), grid=grid).plot().figure)


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_nothing_is_cut_off_in_the_users_figure(table, layout):
    figure, axes = plt.subplots(1, 2, figsize=(11, 4), layout=layout)
    surface_of(table, ("a", "b"), lambda t: 1e5 * t["a"]).plot(axes[0])
    paribus.partial_dependence(model, table.iloc[:12], "job")["job"].plot(axes[1])
    assert_readable(figure)


def test_observed_shows_outcomes_predictions_and_weights(table):
    models = {"low": lambda t: t["kids"] + 0.0, "high": lambda t: t["kids"] + 5.0}
    result = paribus.observed(models, table, 2.0 * table["kids"], ["kids", "gap", "band"])
    figure = result.plot()
    ax = figure.axes[0]
    assert marks(ax, "dots")[0].get_xydata().tolist() == [[0, 0], [1, 2], [2, 4]]
    lines = {line.get_label(): line.get_ydata().tolist() for line in marks(ax, "curve")}
    assert (lines["low, predicted"], lines["high, partial dependence"]) == ([0, 1, 2], [5, 6, 7])
    tops = np.array([path.vertices[:, 1].max() for path in marks(ax, "distribution")[0].get_paths()])
    np.testing.assert_allclose(tops / tops.sum(), np.bincount(table["kids"]) / len(table))
    assert_readable(figure)
    assert_readable(result["gap"].plot().figure)


def test_interactions_are_bars_in_order(table):
    result = paribus.interactions(lambda t: t["a"] * t["b"] + t["kids"], table[["kids", "a", "b"]], max_rows=40)
    overall, pairs = (figure := result.plot()).axes
    assert [bar.get_width() for bar in overall.patches] == sorted(result.overall.values(), reverse=True)
    assert (pairs.get_yticklabels()[0].get_text(), pairs.patches[0].get_width()) == ("a × b", result.strength["a", "b"])
    assert_readable(figure)


def test_a_failed_check_marks_the_worst_move(table):
    result = paribus.check_monotone(
        lambda t: t["b"] - t["a"] ** 2, table[["a", "b"]], {"a": "increasing", "b": "increasing"}
    )
    fails, holds = (figure := result.plot()).axes
    worst, points = result["a"].worst, marks(fails, "dots")[0].get_xydata()
    np.testing.assert_allclose(
        points[np.isfinite(points[:, 1])], [[worst.start, worst.before], [worst.end, worst.after]]
    )
    assert "fails for 240 of 240 rows" in unwrapped(fails.get_title())
    assert "not a proof" in unwrapped(holds.get_title())
    assert_readable(figure)


def test_a_pages_charts_that_share_an_axis_are_not_drawn_until_saved():
    first, second, draws = new_chart(3, 2), new_chart(3, 2), []
    first.figure.canvas.mpl_connect("draw_event", draws.append)
    second.sharey(first)
    second.set_ylim(2, 5)
    assert first.get_ylim() == (2, 5)
    assert not draws
