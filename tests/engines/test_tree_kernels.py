"""The trees engine on forests of random shape, against the definition applied to a plain walk."""

import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_trees import forced, plain_values

from paribus._data.array_table import ArrayTable
from paribus._data.axis import Axis, Sweep
from paribus._engines.predict import PredictEngine
from paribus._engines.trees import blocks, fixed_point, passes
from paribus._engines.trees.block_plans import plan_for_sums
from paribus._engines.trees.blocks import alike_together
from paribus._engines.trees.engine import TreeEngine
from paribus._engines.trees.exponential import sum_through_link
from paribus._models.forest import Forest, join_trees, level_bitmap
from paribus._models.links import LOG, LOGIT, SOFTPLUS, Link
from paribus._models.predictor import Predictor
from paribus._models.structure import Structure
from paribus._threads import limit_threads

# Rows, thresholds and grids all draw on these, so that ties are common.
VALUES = np.array([-np.inf, -2, -1, -0.5, 0, 0.5, 1, 2, 3, 33, 70, np.inf])
COLUMNS = {0: np.array([0]), 1: np.array([1]), 2: np.array([2]), 3: np.array([3, 4, 5])}  # feature 4 is ignored
METHODS = ["bitsets", "lists"]
LINKS = [None, None, None, LOG, LOGIT, SOFTPLUS]


def encode(x):
    """Feature 3 becomes a column that falls, one that goes up and down, and a mark for missing."""
    x = getattr(x, "native", x)
    return np.column_stack([x[:, :3], -x[:, 3], np.abs(np.abs(x[:, 3]) - 1), np.isnan(x[:, 3])])


@dataclass
class PlainModel:
    forest: Forest
    link: Link | None

    def __call__(self, x):
        values = plain_values(self.forest, encode(x))
        return values if self.link is None else self.link.inverse(values)


def random_forest(rng, n_trees, most_splits, n_outputs=1, vector_leaves=False):
    sizes, lefts, rights = [], [], []
    for _ in range(n_trees):
        left, right, is_chain = [-1], [-1], rng.random() < 0.2
        for _ in range(rng.integers(most_splits + 1)):
            leaf = len(left) - 1 if is_chain else rng.choice(np.flatnonzero(np.less(left, 0)))
            left[leaf], right[leaf] = len(left) + rng.permutation(2)
            left, right = [*left, -1, -1], [*right, -1, -1]
        sizes, lefts, rights = [*sizes, len(left)], lefts + left, rights + right
    count, column = len(lefts), rng.integers(6, size=len(lefts))
    on_levels = np.flatnonzero(np.isin(column, [1, 2]) & (rng.random(count) < 0.6) & (np.array(lefts) >= 0))
    return join_trees(
        sizes,
        left=np.array(lefts),
        right=np.array(rights),
        column=column,
        threshold=rng.choice(VALUES, count),
        missing_left=rng.random(count) < 0.5,
        value=rng.normal(size=(count, n_outputs if vector_leaves else 1)),
        intercept=rng.normal(size=n_outputs),
        first_output=0 if vector_leaves else rng.integers(n_outputs, size=n_trees),
        level_sets={node: level_bitmap(rng.choice([0, 1, 2, 3, 33, 70], rng.integers(4))) for node in on_levels},
        divisor=rng.choice([1, 3]),
        missing_bands={0: (-0.5, 0.0)} if rng.random() < 0.3 else {},
    )


def random_rows(rng, n_rows):
    return ArrayTable(rng.choice([*VALUES, np.nan], (n_rows, 5)))


def random_axis(rng, feature):
    return Axis(feature, "number", rng.choice(VALUES[1:-1], rng.integers(1, 6)), has_missing=rng.random() < 0.5)


def random_sweeps(rng):
    axes, sweeps = [random_axis(rng, feature % 5) for feature in range(7)], []
    for _ in range(rng.integers(1, 7)):
        first, second = rng.choice(axes, 2)
        own = (first,) if first.name == second.name or rng.random() < 0.3 else (first, second)
        only = tuple(rng.integers(axis.size, size=7) for axis in own) if rng.random() < 0.3 else None
        sweeps.append(Sweep(own, only))
    return sweeps


def engines(forest, sweeps, rows, link=None):
    predictor = Predictor(PlainModel(forest, link), rows, "response", None)
    predictor.adapter.link = link
    exact = TreeEngine(predictor, Structure(forest, encode, COLUMNS), sweeps, rows)
    return exact, PredictEngine(predictor, sweeps)


def assert_all_close(found, expected):
    for own, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(own, other, rtol=1e-12, atol=1e-11, strict=True)


@settings(max_examples=80)
@given(st.integers(0, 2**32), st.integers(1, 3), st.booleans(), st.booleans(), st.sampled_from(LINKS))
def test_random_forests(seed, n_outputs, vector_leaves, is_weighted, link):
    rng = np.random.default_rng(seed)
    forest = random_forest(rng, rng.integers(1, 5), rng.choice([0, 4, 30, 30]), n_outputs, vector_leaves)
    rows = random_rows(rng, rng.choice([1, 9, 40]))
    weights = (
        rng.random(len(rows)) * (rng.random(len(rows)) < 0.8) * 10.0 ** rng.integers(-9, 2) if is_weighted else None
    )
    exact, plain = engines(forest, random_sweeps(rng), rows, link)
    expected = plain.row_values(rows)
    assert_all_close(exact.row_values(rows), expected)
    total = len(rows) if weights is None else weights.sum() or 1
    means = [np.tensordot(np.ones(len(rows)) if weights is None else weights, own, 1) / total for own in expected]
    for method in METHODS:
        with forced(method, 64 if method == "bitsets" else 16):
            assert_all_close([sums / total for sums in exact.sums(rows, weights)], means)


@pytest.fixture(scope="module")
def case():
    """An engine for every feature and pair; and rows with their values by the definition, from a few distinct ones."""
    rng = np.random.default_rng(1)
    axes, distinct = [random_axis(rng, feature) for feature in range(5)], random_rows(rng, 60)
    sweeps = [Sweep(own) for count in (1, 2) for own in itertools.combinations(axes, count)]
    exact, plain = engines(random_forest(rng, 6, 40), sweeps, distinct)
    copies = rng.integers(60, size=9000)
    return exact, distinct.take(copies), [own[copies] for own in plain.row_values(distinct)]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_rows", [1, 7, 63, 64, 65, 255, 256, 257, 512, 513, 1025])
def test_row_counts_around_the_edges_of_words_and_blocks(case, method, n_rows):
    exact, rows, values = case
    rows, values, weights = rows.slice(0, n_rows), [own[:n_rows] for own in values], np.arange(1, n_rows + 1) / n_rows
    with forced(method, 256):
        assert_all_close(exact.sums(rows, None), [own.sum(axis=0) for own in values])
        assert_all_close(exact.sums(rows, weights), [np.tensordot(weights, own, 1) for own in values])
        assert_all_close(exact.row_values(rows), values)


def test_small_limits_cut_the_work_without_changing_it(case, monkeypatch):
    exact, rows, values = case
    monkeypatch.setattr(passes, "_MOST_CELLS", 40)
    monkeypatch.setattr(blocks, "_MOST_DIVISIONS", 100)
    monkeypatch.setattr(blocks, "_SLAB", 100)
    monkeypatch.setattr("paribus._engines.encoded._MOST_ENCODED", 2000)
    cut, rows, done = TreeEngine(exact.finisher, exact.structure, exact.sweeps, rows), rows.slice(0, 700), []
    assert len(cut.passes) > len(exact.passes) == 1
    with forced("bitsets", 128):
        assert_all_close(cut.sums(rows, None, done.append), [own[:700].sum(axis=0) for own in values])
    assert sum(done) == pytest.approx(700)
    assert_all_close(cut.row_values(rows), [own[:700] for own in values])


def test_many_listed_cells_need_no_table_of_their_square():
    rng = np.random.default_rng(2)
    rows, diagonal = random_rows(rng, 4), np.arange(1000)
    axes = tuple(Axis(feature, "number", rng.normal(size=1000)) for feature in (3, 0))
    exact, plain = engines(random_forest(rng, 3, 30), [Sweep(axes, (diagonal, diagonal))], rows)
    assert sum(one.n_cells for one in exact.passes) < 100 * 1000
    assert_all_close(exact.sums(rows, None), plain.sums(rows, None))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_sums_are_the_same_to_the_bit_by_either_method_on_any_threads(case, is_weighted):
    exact, rows, _ = case
    weights, results = np.random.default_rng(0).random(len(rows)) if is_weighted else None, []
    for method, block_rows, n_threads in [
        ("bitsets", 128, 1),
        ("bitsets", 4096, 2),
        ("lists", 999, 1),
        ("lists", 50, 2),
    ]:
        with forced(method, block_rows), limit_threads(n_threads):
            results.append(np.concatenate(exact.sums(rows, weights)).tobytes())
    assert len(set(results)) == 1


def test_sums_through_a_link_are_the_same_to_the_bit_on_any_threads(case):
    additive, rows, _ = case
    exact, _ = engines(additive.structure.core, additive.sweeps, rows, LOGIT)
    with limit_threads(1):
        alone = np.concatenate(exact.sums(rows, None))
    assert np.array_equal(alone, np.concatenate(exact.sums(rows, None)))


def test_a_pickled_engine_serves_several_threads_at_once(case):
    exact, rows, values = case
    copy, sizes = pickle.loads(pickle.dumps(exact)), [9000, 30, 5000, 8193, 600, 9000]
    with ThreadPoolExecutor(4) as pool:
        for size, sums in zip(sizes, pool.map(lambda size: copy.sums(rows.slice(0, size), None), sizes), strict=True):
            assert_all_close([own / size for own in sums], [own[:size].mean(axis=0) for own in values])


def test_few_rows_are_listed_and_many_are_bits(case):
    exact = case[0]
    assert not plan_for_sums(exact.forest, exact.passes[0], 3, False).uses_bitsets
    assert plan_for_sums(exact.forest, exact.passes[0], 100_000, False).uses_bitsets


def test_ordering_keeps_every_row_once(case):
    exact, rows, _ = case
    assert sorted(alike_together(exact.forest, encode(rows))) == list(range(len(rows)))


@pytest.mark.parametrize("method", METHODS)
def test_steps_that_cancel_leave_a_curve_exactly_flat(method):
    """Each tree splits on feature 0 and then on feature 1, which alone matters. One side splits once more, in vain."""
    rng, n_trees = np.random.default_rng(3), 50
    low, high, first, second, third = rng.normal(size=(5, n_trees, 1))
    none = np.zeros((n_trees, 1))
    forest = join_trees(
        [9] * n_trees,
        left=np.tile([1, 3, 5, -1, -1, -1, 7, -1, -1], n_trees),
        right=np.tile([2, 4, 6, -1, -1, -1, 8, -1, -1], n_trees),
        column=np.tile([0, 1, 1, 0, 0, 0, 2, 0, 0], n_trees),
        threshold=np.hstack([first, second, second, none, none, none, third, none, none]).ravel(),
        missing_left=np.zeros(9 * n_trees),
        value=np.hstack([none, none, none, low, high, low, none, high, high]).ravel(),
        intercept=0.0,
    )
    rows = ArrayTable(rng.normal(size=(500, 5)))
    exact, _ = engines(forest, [Sweep((Axis(0, "number", np.linspace(-2, 2, 40)),))], rows)
    with forced(method, 128):
        assert np.ptp(exact.sums(rows, rng.random(500))[0]) == 0
        assert not np.ptp(exact.row_values(rows)[0], axis=1).any()


@given(st.floats(-800, 800) | st.floats(), st.sampled_from([LOG, LOGIT]))
def test_the_written_out_links_are_numpys_to_the_last_digits(middle, link):
    """Each of 19 rows is weighed alone, since the processor takes some rows together and the rest singly."""
    table, starts, found = np.arange(19)[None] * 2**50, np.full(19, middle), np.empty(19)
    with np.errstate(over="ignore"):
        expected = link.inverse(middle + np.arange(19) / 16)
    for row, weights in enumerate(np.eye(19)):
        sum_through_link(table, np.zeros(1, np.int64), 2.0**-54, starts, weights, link == LOGIT, found[row:])
    if np.isfinite(expected).all():
        np.testing.assert_allclose(found, expected, rtol=1e-15, atol=1e-323)
    else:
        assert not np.isfinite(found).any()


@given(st.lists(st.integers(-(2**120), 2**120), min_size=1, max_size=20))
def test_limbs_add_like_whole_numbers(numbers):
    halves = np.frombuffer(b"".join(n.to_bytes(16, "little", signed=True) for n in numbers), np.int64).reshape(-1, 2)
    limbs = fixed_point.limbs_of(halves).sum(axis=0, dtype=np.int64, keepdims=True)
    fixed_point.carry(limbs)
    assert abs(Fraction(fixed_point.as_floats(limbs)[0]) - sum(numbers)) <= abs(Fraction(sum(numbers), 2**51))
