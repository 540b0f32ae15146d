"""A small synthetic credit table with gaps and levels, and ways to hold a composed model to its own predictions."""

import numpy as np
import pandas as pd
import pytest
from exact_checks import assert_exact

from paribus._data.inputs import as_table
from paribus._models.composition import leaves
from paribus._models.predictor import Predictor
from paribus._models.reading import read_prediction


def credit(n_rows=240, seed=0):
    """The inputs, and a score that the targets are cut from."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(0, 0.5, n_rows),
            "debt": rng.uniform(0, 2, n_rows),
            "age": rng.integers(18, 70, n_rows),
            "job": rng.choice(["fixed", "free", "none", "odd"], n_rows, p=[0.5, 0.3, 0.17, 0.03]),
        }
    )
    score = frame.debt * (1 + frame.age / 40) - 2 * np.log(frame.income) + (frame.job == "none")
    frame.loc[rng.random(n_rows) < 0.1, "debt"] = np.nan
    return frame, (score + rng.normal(size=n_rows)).to_numpy()


TRAIN, SCORE = credit()
BAD = (SCORE > 2.3).astype(int)
GRADE = np.array(["a", "b", "c"])[np.digitize(SCORE, [1.5, 3])]
AMOUNT = np.exp(SCORE / 3)
# Other rows than those of fitting, with a level that is new.
ROWS = credit(40, seed=1)[0]
ROWS.loc[[3, 30], "job"] = "new"


def assert_read(name, model, rows=ROWS, **options):
    """With the compiled tree engine, and with the one for small jobs."""
    for method in ("exact", "auto") if "trees" in name else ("exact",):
        assert_exact(name, model, rows, method=method, **options)


def heavy(module):
    return pytest.importorskip(module, reason=f"{module} is not in this environment; `make test-heavy` has it")


def assert_cuts_hold(model, rows, expected=True):
    """A column that is said to change only at its cuts has one value between any two of them."""
    table = as_table(rows)
    (leaf,) = leaves(read_prediction(Predictor(model, table, "response", None), table))
    assert bool(leaf.cuts) == expected
    for name, columns in leaf.columns.items():
        for column in set(columns.tolist()) & set(leaf.cuts):
            ends = np.concatenate([leaf.cuts[column][:1] - 1, leaf.cuts[column], leaf.cuts[column][-1:] + 1])
            points = np.concatenate([np.nextafter(ends[:-1], np.inf), np.nextafter(ends[1:], -np.inf)])
            if len(points):
                changed = rows.iloc[[0] * len(points)].reset_index(drop=True).assign(**{name: points})
                np.testing.assert_array_equal(*np.split(leaf.encode(as_table(changed))[:, column], 2))
