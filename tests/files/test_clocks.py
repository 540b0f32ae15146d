"""Times of day and durations become hours, and what only looks like them does not."""

import datetime

import numpy as np
import pandas as pd
import pytest
from command_line import paribus
from numpy.testing import assert_allclose

from paribus._files.reading import read_table


@pytest.fixture
def read(tmp_path):
    def read(name, cells):
        (tmp_path / "a.csv").write_text(f"Date;{name}\n" + "".join(f"13/03/2004;{one}\n" for one in cells), "utf-8")
        return read_table(tmp_path / "a.csv")

    return read


@pytest.mark.parametrize(
    ("name", "cells", "hours"),
    [
        ("x", ["18.00.00", "19.00.00", "-", "00.30.00"], [18, 19, np.nan, 0.5]),
        ("Time", ["10.10.00", "11.10.00"], [10 + 1 / 6, 11 + 1 / 6]),
        ("x", ["7:37", "18:00:36", "24:00", "?"], [7 + 37 / 60, 18.01, 24, np.nan]),
        ("x", ["12:15 AM", "12:15 PM", "6 pm", "오후 1:30", "오전 12시"], [0.25, 12.25, 18, 13.5, 0]),
        ("x", ["18h30", "9시 6분", "１８：３０", "0:00:01,8"], [18.5, 9.1, 18.5, 0.0005]),
        ("duration", ["130:45", "-1:30"], [130.75, -1.5]),
        ("dep_time", ["0737", "1830", "2400"], [7 + 37 / 60, 18.5, 24]),
        ("측정시각", ["073000", "183036"], [7.5, 18.51]),
        ("x", [f"{hour:02}{3 * hour:02}" for hour in range(18)], 1.05 * np.arange(18)),
    ],
)
def test_times_are_hours(read, name, cells, hours):
    sheet = read(name, cells)
    assert_allclose(sheet.frame[name], hours)
    assert "as hours" in sheet.notes[-1].en


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("dilution", ["1:10", "1:20", "1:40"]),
        ("mix", ["70:30", "50:50", "100:00"]),
        ("x", ["0737", "1830"]),
        ("x", [f"{month:02}{day:02}" for month in (1, 2, 3) for day in range(1, 29)]),
        ("room no", [f"{floor:02}{room:02}" for floor in (1, 2, 3) for room in range(1, 56)]),
        ("time", ["0737", "0790"]),
    ],
)
def test_ratios_and_codes_stay_levels(read, name, cells):
    sheet = read(name, cells)
    assert (sheet.frame[name].tolist(), sheet.problems) == (cells, {})


def test_dates_with_points_stay_dates(read):
    assert read("time", ["18.10.24", "31.10.24", "01.11.99"]).frame["time"][0] == pd.Timestamp("2024-10-18")


def test_a_stray_word_among_times_is_named(read):
    assert "holds times, but has 'noon' on line 3" in read("x", ["09:00", "noon", "15:00"]).problems["x"].en


def test_parquet_times_and_durations(tmp_path):
    times = {"a": [datetime.time(7, 30), None], "b": pd.to_timedelta([None, "1 days 02:15:00"])}
    pd.DataFrame(times).to_parquet(tmp_path / "a.parquet")
    assert_allclose(read_table(tmp_path / "a.parquet").frame, [[7.5, np.nan], [np.nan, 26.25]])


@pytest.mark.parametrize("family", ["additive", "linear", "forest", "boosting", "svm"])
def test_a_saved_model_gets_hours_and_codes_as_it_was_fitted(tmp_path, family):
    hours, codes = np.tile(np.arange(20), 3), np.repeat(["0101", "0102", "0201"], 20)
    y = hours + 9 * (codes == "0102") + np.random.default_rng(0).normal(size=60)
    pd.DataFrame({"at": [f"{hour:02}.00.00" for hour in hours], "x": codes, "y": y}).to_csv(
        tmp_path / "a.csv", index=False
    )
    command = ("curves", tmp_path / "a.csv", "--target", "y")
    fitted = paribus(*command, "--fit", family, "--save-model", tmp_path / "m.pkl").table
    opened = paribus(*command, "--model", tmp_path / "m.pkl").table
    assert_allclose(
        opened.sort_values(["feature", "value"])["effect"], fitted.sort_values(["feature", "value"])["effect"], 0.02
    )
