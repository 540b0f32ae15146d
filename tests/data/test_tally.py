import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus._analyses.averages import cell_weights, tallied_weights
from paribus._data.axis import Sweep
from paribus._data.block import Block
from paribus._data.column import Column
from paribus._data.grids import axis_at, default_axis
from paribus._data.level_order import merged_order
from paribus._data.pandas_table import PandasTable
from paribus._data.tally import tally_of

CLOSE = st.integers(-9, 9).map(lambda ulps: 1 + ulps * 2.0**-52)


@given(st.lists(st.tuples(st.floats(allow_nan=False) | CLOSE, st.integers(1, 9)), min_size=1, max_size=60))
def test_a_weighted_tally_is_a_sorted_count(rows):
    values, weights = (np.array(one, float) for one in zip(*rows, strict=True))
    tally = tally_of(Column("number", values), weights)
    assert tally.values.tolist() == sorted(set(values[np.isfinite(values)]))
    assert tally.weights.tolist() == [weights[values == value].sum() for value in tally.values]


@given(st.integers(0, 2**32), st.sampled_from([1, 50, 4001, 6000, 10_001]), st.sampled_from([9, 5000, 10**15]))
def test_counting_rows_is_weighing_each_as_one(seed, n_rows, n_values):
    rng = np.random.default_rng(seed)
    values = rng.integers(n_values, size=n_rows) / 7
    values[: rng.integers(3)] = np.inf
    counted, weighed = (tally_of(Column("number", values), weights) for weights in (None, np.ones(n_rows)))
    np.testing.assert_array_equal(counted.values, weighed.values, strict=True)
    np.testing.assert_array_equal(counted.weights, weighed.weights, strict=True)


@given(st.integers(0, 2**32), st.sampled_from([float, "float32", "Int64", "M8[s]"]), st.booleans(), st.integers(1, 9))
def test_a_tally_weighs_a_grids_cells_as_the_rows_do(seed, dtype, is_weighted, size):
    rng = np.random.default_rng(seed)
    series = (
        pd.Series((rng.lognormal(size=40) * 5).astype(int)).astype(dtype).mask(rng.random(40) < rng.choice([0, 0.3]))
    )
    rows = Block(PandasTable(series.to_frame("x")), np.arange(40), rng.random(40) if is_weighted else None)
    tally = tally_of(rows.table.column("x"), rows.weights)
    for axis in default_axis("x", tally, size), axis_at("x", tally, rng.choice(tally.values, size)):
        np.testing.assert_allclose(
            tallied_weights(axis, tally), cell_weights([Sweep((axis,))], 1, rows)[0], strict=True
        )


@pytest.mark.parametrize("values", [np.arange(5000.0), np.array([1, 2, np.inf])])
def test_a_tally_that_lacks_some_values_weighs_no_cells(values):
    tally = tally_of(Column("number", values), None)
    assert tallied_weights(default_axis("x", tally, 5), tally) is None


@pytest.mark.parametrize(
    ("first", "second", "merged"), [("ac", "bd", "abcd"), ("zx", "zyx", "zyx"), ("yx", "zy", "zyx"), ("", "ba", "ba")]
)
def test_two_parts_lists_of_levels_keep_their_order(first, second, merged):
    assert merged_order(list(first), list(second)) == list(merged)
