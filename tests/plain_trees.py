"""The tree kernels' plain twin, and what else the tests of tree models share."""

import math
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pandas as pd

from paribus._engines.trees.block_plans import BlockPlan


def goes_left(forest, node, x):
    low, high = forest.missing_bands.get(forest.column[node], (1, 0))
    if math.isnan(x) or low <= x <= high:
        return forest.missing_left[node]
    words = forest.level_words[forest.level_bounds[node] : forest.level_bounds[node + 1]].tolist()
    if not words:
        return x <= forest.threshold[node]
    return -1 < x < 32 * len(words) and words[int(x) // 32] >> int(x) % 32 & 1


def plain_values(forest, matrix):
    """Each row's additive values, one node at a time."""
    sums = np.zeros((len(matrix), len(forest.intercept)))
    for row, total in zip(np.asarray(matrix, float).tolist(), sums, strict=True):
        for node, output in zip(forest.roots, forest.first_output, strict=True):
            while forest.column[node] >= 0:
                node = (forest.left if goes_left(forest, node, row[forest.column[node]]) else forest.right)[node]
            total[output : output + forest.value.shape[1]] += forest.value[node]
    return forest.intercept + sums / forest.divisor


@contextmanager
def forced(method, block_rows):
    """Hold rows as "bitsets" or "lists", in blocks of this size, whatever that costs."""
    with mock.patch.multiple(
        "paribus._engines.trees.engine",
        plan_for_sums=lambda *_: BlockPlan(method == "bitsets", block_rows, 1e6),
        plan_by_row=lambda *_: BlockPlan(False, block_rows, 1e6),
    ):
        yield


def synthetic(n_rows=300, gaps=False, levels=False, seed=0):
    """A table with a signed column, one that is often zero, a whole-numbered one and a useless one; and a target."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": rng.normal(size=n_rows),
            "b": rng.normal(size=n_rows) * (rng.random(n_rows) < 0.6),
            "c": rng.integers(0, 6, n_rows).astype(float),
            "same": np.ones(n_rows),
        }
    )
    y = frame["a"] * (1 + frame["c"] % 2) + np.sin(2 * frame["b"]) + (frame["b"] == 0) + 0.1 * rng.normal(size=n_rows)
    if gaps:
        for name in ("a", "c"):
            lost = rng.random(n_rows) < 0.15
            frame.loc[lost, name] = np.nan
            y += 2 * lost
    if levels:
        frame["c"] = pd.Categorical(frame["c"].map(dict(enumerate("uvwxyz"))), list("zxyuwv"))
    return frame, y.to_numpy()
