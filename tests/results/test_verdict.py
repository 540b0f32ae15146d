"""Verdicts on curves whose shape is known from their formula."""

import dataclasses
import datetime
import typing

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paribus
from paribus._results.verdict import DIRECTION_NAMES, FORM_NAMES, judge
from paribus._results.verdict.forms import Direction, Form

T = np.linspace(0, 1, 50)
RISING = {
    "line": ("linear", lambda t: t),
    "line with a wiggle": ("linear", lambda t: t + 0.02 * np.sin(40 * t)),
    "staircase": ("linear", lambda t: np.floor(5.99 * t)),
    "log": ("saturating", lambda t: np.log(0.001 + t)),
    "root": ("saturating", np.sqrt),
    "quarter circle": ("saturating", lambda t: np.sqrt(t * (2 - t))),
    "Michaelis-Menten": ("saturating", lambda t: t / (0.01 + t)),
    "cap": ("saturating", lambda t: np.minimum(t, 0.8)),
    "gentle exponential": ("accelerating", np.exp),
    "steep exponential": ("accelerating", lambda t: np.exp(20 * t)),
    "cube": ("accelerating", lambda t: t**3),
    "hinge": ("accelerating", lambda t: np.maximum(t, 0.85)),
    "gentle S": ("s-shaped", lambda t: np.tanh(3 * (t - 0.5))),
    "steep S off centre": ("s-shaped", lambda t: np.tanh(20 * (t - 0.2))),
    "step": ("step", lambda t: 1.0 * (t > 0.9)),
    "two steps": ("irregular", lambda t: 1.0 * (t > 0.3) + (t > 0.6)),
    "steep, level, steep": ("irregular", lambda t: (t - 0.5) ** 3),
}
GRIDS = {
    "even": T,
    "skewed": np.linspace(0, 1, 80) ** 2.5,
    "dense": np.sort(np.random.default_rng(0).beta(1, 1.5, 10_000)),
}


def verdict_on(values, grid=T, kind="number", **options):
    values = np.asarray(values, dtype=float)
    return judge("x", kind, np.asarray(grid), values, **{"spread": values.std(), **options})


def labels(verdict):
    return verdict.direction, verdict.form


@pytest.mark.parametrize("grid", GRIDS)
@pytest.mark.parametrize("name", RISING)
@pytest.mark.parametrize(("sign", "direction"), [(1, "increasing"), (-1, "decreasing")])
def test_forms(name, grid, sign, direction):
    form, function = RISING[name]
    assert labels(verdict_on(sign * function(GRIDS[grid]), GRIDS[grid])) == (direction, form)


@pytest.mark.parametrize(
    ("values", "form", "at"),
    [
        (-((T - 0.3) ** 2), "peak", 0.3),
        (np.exp(-(((T - 0.7) / 0.02) ** 2)), "peak", 0.7),
        (np.minimum(1 - abs(T - 0.5), 0.8), "peak", 0.5),
        (abs(T - 0.2), "valley", 0.2),
        (T > 0.25, "step", 0.25),
        (np.tanh(8 * (T - 0.4)), "s-shaped", 0.4),
        (np.sqrt(T), "saturating", 0.25),  # where the slope equals the chord's
        (-(T**2), "accelerating", 0.5),
        (np.sin(20 * T), "irregular", None),
        (T, "linear", None),
    ],
)
def test_at_is_in_the_features_units(values, form, at):
    verdict = verdict_on(values, 100 + 10 * T)
    assert verdict.form == form
    assert verdict.at == (None if at is None else pytest.approx(100 + 10 * at, abs=0.11))
    assert (verdict.slope is None) == (form != "linear")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(list(RISING)), st.integers(-100, 100), st.integers(-100, 100), st.floats(-1e6, 1e6))
def test_units_and_offsets_change_nothing(name, x_power, y_power, offset):
    form, function = RISING[name]
    verdict = verdict_on((function(T) + offset) * 10.0**y_power, (T - offset) * 10.0**x_power)
    assert labels(verdict) == ("increasing", form)
    assert verdict.monotone


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.floats(-1e9, 1e9, width=32), st.integers(-5, 5)), min_size=2, max_size=90),
    st.floats(0, 30),
)
@pytest.mark.filterwarnings("error")
def test_any_curve_gets_a_consistent_verdict(points, spread):
    grid, values = np.array(sorted(dict(points).items())).T
    verdict = verdict_on(values, grid, spread=spread)
    if len(grid) == 1:
        assert verdict is None
        return
    never_falls, never_rises = (np.diff(values) >= 0).all(), (np.diff(values) <= 0).all()
    expected = {"increasing": never_falls, "decreasing": never_rises, "flat": never_falls or never_rises}
    assert verdict.monotone is bool(expected.get(verdict.direction, False))
    assert verdict.at is None or grid[0] <= verdict.at <= grid[-1]
    assert "nan" not in str(verdict) + verdict.sentence("ko")
    assert verdict_on(-values, grid, spread=spread).monotone == verdict.monotone


def test_order_and_repeats_of_the_grid_change_nothing():
    order = np.random.default_rng(0).permutation(np.r_[np.arange(50), np.arange(10)])
    assert str(verdict_on(np.sqrt(T[order]), T[order])) == str(verdict_on(np.sqrt(T)))


@pytest.mark.parametrize(("depth", "direction"), [(0.03, "increasing"), (0.08, "mixed")])
def test_a_small_reversal_keeps_the_direction_but_is_not_monotone(depth, direction):
    values = T.copy()
    values[25] = values[24] - depth
    verdict = verdict_on(values)
    assert (verdict.direction, verdict.monotone) == (direction, False)


def test_a_reversal_overlooked_as_jitter_is_in_the_sentence():
    verdict = verdict_on(T + 0.05 * (-1) ** np.arange(50))
    assert labels(verdict) == ("increasing", "linear")
    assert str(verdict).endswith(f"reverses by up to {0.1 - 1 / 49:.3} on the way")


def test_rounding_makes_ties_but_does_not_hide_a_slow_fall():
    values = np.minimum(T, 0.5) + 1e-7 * (np.arange(50) % 2)
    assert not verdict_on(values).monotone
    assert verdict_on(values, rounding=2e-7).monotone
    assert not verdict_on(np.minimum(T, 0.5) - 1e-7 * np.arange(50), rounding=2e-7).monotone
    assert labels(verdict_on(1 + 1e-7 * T, rounding=2e-7)) == ("flat", "flat")


def test_flat_is_relative_to_the_spread_of_predictions():
    assert labels(verdict_on(T, spread=10)) == ("increasing", "linear")
    assert labels(verdict_on(T, spread=0)) == ("increasing", "linear")
    assert labels(verdict_on(T, spread=100)) == ("flat", "flat")
    assert labels(verdict_on(np.sin(20 * T), spread=20)) == ("mixed", "irregular")


def test_a_flat_curve_is_monotone_unless_it_goes_both_ways():
    assert verdict_on(np.full(50, 0.1) + 1e-17 * np.arange(50) % 3e-17).monotone
    assert verdict_on(T, spread=100).monotone
    assert not verdict_on(np.sin(20 * T), spread=100).monotone


def test_only_the_error_of_differences_counts():
    assert verdict_on(T, noise=np.full((1, 50), 100.0)).form == "linear"
    assert verdict_on(T, noise=0.1 * T[None, :]).form == "linear"
    unsure = verdict_on(T, noise=0.5 * T[None, :])
    assert unsure.form == "flat"
    assert "sampling error" in str(unsure)


def test_a_reversal_within_the_error_is_overlooked():
    values = 0.8 - abs(T - 0.8) + 0.4 * np.maximum(T - 0.8, 0)
    assert verdict_on(values).form == "peak"
    assert verdict_on(values, noise=0.3 * np.maximum(T - 0.8, 0)[None, :]).direction == "increasing"


def test_a_thin_tail_has_less_say():
    grid = np.linspace(0, 1, 11)
    values = np.minimum(grid, 0.89)
    assert verdict_on(values, grid).form == "saturating"
    assert verdict_on(values, grid, mass=np.r_[np.full(10, 0.1), 0]).form == "linear"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([5, 3], ("decreasing", "linear")),
        ([0, 1, 2], ("increasing", "linear")),
        ([0, 1.6, 2], ("increasing", "saturating")),
        ([0, 0.4, 2], ("increasing", "accelerating")),
        ([0, 2, 1], ("mixed", "peak")),
        ([0, 0, 2, 2], ("increasing", "step")),
        ([0, 2, 0, 2], ("mixed", "irregular")),
    ],
)
def test_short_grids(values, expected):
    assert labels(verdict_on(values, np.arange(len(values)), "integer")) == expected


def test_no_verdict_without_two_points_or_finite_values():
    assert verdict_on([1], [3]) is None
    assert verdict_on([1, 1], [3, 3]) is None
    assert judge("x", "number", T[:2], np.array([1, np.inf]), spread=1) is None


def test_an_infinite_grid_point_leaves_only_the_order():
    assert labels(verdict_on([1, 2, 3], [0, 1, np.inf])) == ("increasing", "levels")


def test_levels():
    grid = np.array(["low", "mid", "high"], dtype=object)
    ordered, unordered = verdict_on([1, 2, 9], grid, "ordered"), verdict_on([1, 2, 9], grid, "levels")
    assert (*labels(ordered), ordered.monotone) == ("increasing", "levels", True)
    assert (*labels(unordered), unordered.monotone) == (None, "levels", False)
    assert str(ordered) == "rises from 1 (x = low) to 9 (x = high)"
    assert str(unordered) == "highest at x = high (9), lowest at low (1)"
    assert labels(verdict_on([1, 9, 2], grid, "ordered")) == ("mixed", "levels")
    assert labels(verdict_on([1, 2, 9], grid, "levels", spread=1000)) == (None, "flat")
    assert labels(verdict_on([1, 1, 1], grid, "levels")) == (None, "flat")
    assert labels(verdict_on([2, 1], [True, False], "boolean")) == ("increasing", "levels")


def test_a_large_effect_of_a_rare_level_is_not_flat():
    grid = np.arange(10).astype(object)
    mass = np.r_[np.full(9, 0.1111), 0.0001]
    assert verdict_on(grid == 9, grid, "levels", spread=2, mass=mass).form == "levels"


@pytest.mark.parametrize("zone", [None, "Asia/Seoul", "America/New_York"])
@pytest.mark.parametrize("unit", ["s", "ns"])
def test_dates(zone, unit):
    days = pd.date_range("2024-02-01", periods=61, tz=zone, unit=unit)
    grid, elapsed = days.to_numpy(), np.asarray((days - days[0]) / pd.Timedelta(days=1))
    assert verdict_on(3 * elapsed, grid, "date").slope == pytest.approx(3)
    peak = verdict_on(-abs(elapsed - 45), grid, "date")
    assert type(peak.at) is datetime.datetime
    assert peak.at == days[45]
    assert "near x = 2024-03-17," in str(peak)


def test_sentences():
    line = verdict_on(310 + 1530 * T, 10 * T)
    assert line.slope == pytest.approx(153)
    assert str(line) == "rises from 310 to 1,840 in a straight line, by 153 per unit of x"
    assert line.sentence("ko") == "310에서 1,840까지 직선으로 증가. x 1단위당 153씩 증가"
    grid = np.linspace(0, 9.8, 50)
    bend = judge("NH3 {0}", "number", grid, 310 + 1530 * np.minimum(grid / 4.2, 1), spread=500, agreement=0.87)
    assert str(bend) == (
        "rises from 310 to 1,840; most of it below NH3 {0} = 4.2, then levels off (87% of refits agree)"
    )
    assert "levels off" not in str(verdict_on(np.minimum(T, 0.2) + T))
    assert str(verdict_on(1e6 + T)).startswith("rises from 1,000,000 to 1,000,001 ")
    with pytest.raises(paribus.ParibusError, match="'fr'"):
        line.sentence("fr")


def test_a_verdict_is_frozen_and_plain():
    line, step = verdict_on(T), verdict_on(T > 0.5)
    assert (type(line.monotone), type(line.slope), type(step.at)) == (bool, float, float)
    with pytest.raises(dataclasses.FrozenInstanceError):
        line.form = "step"


def test_every_label_has_a_name():
    assert set(DIRECTION_NAMES) == set(typing.get_args(Direction))
    assert set(FORM_NAMES) == set(typing.get_args(Form))


def test_a_fine_grid_does_not_turn_jitter_into_turns():
    grid = GRIDS["dense"]
    values = grid + np.random.default_rng(0).normal(0, 0.06, len(grid))
    assert labels(verdict_on(values, grid)) == ("increasing", "linear")
