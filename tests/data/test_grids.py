import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from paribus import ParibusWarning, partial_dependence
from paribus._data import source

random = np.random.default_rng(0)


def curve_of(values, **options):
    return partial_dependence(lambda t: np.zeros(len(t)), pd.DataFrame({"v": values}), **options)["v"]


@pytest.mark.parametrize("unit", [1, 1e-10, 1e12])
def test_points_run_evenly_between_the_percentiles(unit):
    values = np.random.default_rng(1).normal(size=20_000) * unit
    ends = np.percentile(values, [1, 99], method="inverted_cdf")
    assert_allclose(curve_of(values).grid, np.linspace(*ends, 50))


def test_few_distinct_values_are_used_as_they_are():
    assert curve_of([3.5, 1.0, 100.0, np.inf, np.nan] * 9).grid.tolist() == [1, 3.5, 100]


def test_a_skewed_column_is_followed():
    values = random.lognormal(0, 2, 5000)
    grid = curve_of(values).grid
    assert np.histogram(values, grid)[0].max() < 0.03 * len(values)
    assert np.diff(grid).max() < 0.15 * np.ptp(grid)


@pytest.mark.parametrize("zeros", [0.97, 0.999])
def test_a_column_of_mostly_zeros_gets_a_grid_over_the_rest(zeros):
    grid = curve_of(np.where(random.random(200_000) < zeros, 0, random.uniform(1, 2, 200_000))).grid
    assert (len(grid), grid[0], grid[1] < 1.1, grid[-1] > 1.9) == (50, 0, True, True)


def test_whole_numbers_and_days_stay_whole():
    grid = curve_of(np.arange(1, 101)).grid
    assert (grid.dtype.kind, grid[0], grid[-1], len(grid)) == ("i", 1, 99, 50)
    days = pd.DatetimeIndex(curve_of(pd.date_range("2020-01-01", periods=999)).grid)
    assert days.equals(days.normalize())


def test_grids_come_from_all_parts_of_a_sorted_table(monkeypatch):
    monkeypatch.setattr(source, "_MOST_PART_ROWS", 5000)
    assert_allclose(curve_of(np.linspace(0, 1, 200_000)).grid, np.linspace(0.01, 0.99, 50), atol=1e-3)


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize(
    "levels",
    [
        ["<25", "25-29", "30-35", ">35"],
        ["under 5", "5-9", "10-99", "100+"],
        ["20세 미만", "20-39세", "40세 이상"],
        ["-10 to -5", "-5 to 0", "0 to 5"],
        ["<$900", "$900-$1,500", "$20k-$50k", "$1M+"],
        ["zone 2", "zone 10", "other"],
        ["JAN", "FEB", "APR"],
        ["apple", "Banana", "cherry"],
    ],
)
def test_levels_come_in_reading_order(levels, dtype):
    assert curve_of(pd.Series(levels[::-1], dtype=dtype)).grid.tolist() == levels


def test_a_columns_own_order_wins():
    assert curve_of(pd.Categorical(list("abc"), list("cab"))).grid.tolist() == list("cab")


def test_of_5000_levels_the_30_most_frequent_are_used():
    curve = curve_of([f"L{i}" for i in [*range(5000), *range(100, 130)]])
    assert curve.grid.tolist() == [f"L{i}" for i in range(100, 130)]
    assert curve.levels_left_out == 4970
    assert "4,970 rarer levels" in repr(curve)


@pytest.mark.parametrize("ordered", [True, False])
def test_a_scale_keeps_its_rare_end(ordered):
    grades = [f"{letter}{step}" for letter in "ABCDEFG" for step in range(1, 6)]
    grades = [f"grade {i}" for i in range(70, 0, -1)] if ordered else grades
    column = np.repeat(grades, np.arange(len(grades), 0, -1))
    curve = curve_of(pd.Categorical(column, grades, ordered=True) if ordered else column)
    assert (curve.grid.tolist(), curve.levels_left_out) == (grades, 0)


def test_codes_can_be_declared_levels():
    curve = partial_dependence(lambda t: t["v"], pd.DataFrame({"v": [30, 4, 100]}), categorical="v")["v"]
    assert (curve.values.tolist(), curve.verdict.direction, curve.verdict.form) == ([4, 30, 100], None, "levels")


def test_a_given_grid_is_used_as_given():
    assert curve_of([1.0, 2.0], grid={"v": [9, -1, 9]}).grid.tolist() == [9, -1, 9]


@given(
    st.lists(st.floats(-1e12, 1e12), min_size=1, max_size=90)
    | st.lists(st.integers(-9, 2**40), min_size=1, max_size=90),
    st.integers(1, 12),
)
def test_any_grid_rises_within_the_data_and_its_size(values, size):
    grid = curve_of(values + values[:1] * 60, grid=size).grid
    assert 1 <= len(grid) <= size
    assert (np.diff(grid) > 0).all()
    assert min(values) <= grid[0] <= grid[-1] <= max(values)


def test_a_polars_categorical_has_no_order_of_its_own():
    table = pl.DataFrame({"v": pl.Series(["30-35", "<25", ">35", "25-29"], dtype=pl.Categorical)})
    assert partial_dependence(lambda t: np.zeros(len(t)), table)["v"].grid.tolist() == ["<25", "25-29", "30-35", ">35"]


def test_a_given_level_that_no_row_has_is_pointed_out():
    with pytest.warns(ParibusWarning, match="'X'"):
        curve_of(["x", "y"], grid={"v": ["X", "y"]})
