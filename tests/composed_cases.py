"""A small synthetic credit table with gaps and levels, and ways to hold a composed model to its own predictions."""

import numpy as np
import pandas as pd
from exact_checks import assert_exact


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
