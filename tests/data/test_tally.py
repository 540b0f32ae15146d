import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from paribus._data.column import Column
from paribus._data.level_order import merged_order
from paribus._data.tally import tally_of

CLOSE = st.integers(-9, 9).map(lambda ulps: 1 + ulps * 2.0**-52)


@given(st.lists(st.tuples(st.floats(allow_nan=False) | CLOSE, st.integers(1, 9)), min_size=1, max_size=60))
def test_a_weighted_tally_is_a_sorted_count(rows):
    values, weights = (np.array(one, float) for one in zip(*rows, strict=True))
    tally = tally_of(Column("number", values), weights)
    assert tally.values.tolist() == sorted(set(values[np.isfinite(values)]))
    assert tally.weights.tolist() == [weights[values == value].sum() for value in tally.values]


@pytest.mark.parametrize(
    ("first", "second", "merged"), [("ac", "bd", "abcd"), ("zx", "zyx", "zyx"), ("yx", "zy", "zyx"), ("", "ba", "ba")]
)
def test_two_parts_lists_of_levels_keep_their_order(first, second, merged):
    assert merged_order(list(first), list(second)) == list(merged)
