"""The definition of a claim about all inputs, for small models: predict in every cell, and compare."""

import numpy as np
import pandas as pd


def every_input(values, like):
    """All combinations, with the last feature's values changing fastest."""
    table = pd.MultiIndex.from_product(values.values(), names=list(values)).to_frame(index=False)
    return table[like.columns].astype(like.dtypes)


def largest_fall(predict, values, like, name, sign=1):
    values = {other: own for other, own in values.items() if other != name} | {
        name: [value for value in values[name] if not pd.isna(value)]
    }
    curves = sign * np.asarray(predict(every_input(values, like)), float).reshape(-1, len(values[name]))
    return (np.maximum.accumulate(curves, axis=1) - curves).max()


def assert_is_counterexample(claim, predict, name, sign=1, tolerance=0, over="all"):
    """Two inputs within the scope, alike but for the feature, on which the model itself goes the wrong way."""
    assert (claim.outcome, claim.holds) == ("refuted", False), claim
    worst = claim.worst
    inputs = worst.inputs
    assert inputs.drop(columns=name).iloc[0].equals(inputs.drop(columns=name).iloc[1])
    assert inputs[name].tolist() == [worst.start, worst.end]
    assert inputs[name].iloc[:1].lt(worst.end).all()
    before, after = np.asarray(predict(inputs), float)
    assert sign * (before - after) > tolerance
    np.testing.assert_allclose([before, after], [worst.before, worst.after], rtol=1e-12)
    for other, limit in {} if over == "all" else over.items():
        assert (inputs[other].between(*limit) if isinstance(limit, tuple) else inputs[other].isin(limit)).all()
