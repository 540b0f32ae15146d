import numpy as np
import pytest
from enumeration import assert_is_counterexample, largest_fall
from random_trees import random_case

from paribus import check_monotone
from paribus._proofs import search
from paribus._proofs.trials import Trials


def agrees_with_enumeration(seed):
    """Returns whether the model is monotone."""
    model, X, output, sign, over, values = random_case(seed)

    def predict(table):
        return model.predict(table) if output is None else model.predict_proba(table)[:, output]

    def check(tolerance):
        direction = "increasing" if sign > 0 else "decreasing"
        # One row is all that the search has to go on.
        return check_monotone(model, X[:1], {"a": direction}, tolerance, over=over, output=output)["a"]

    fall = largest_fall(predict, values, X, "a", sign)
    if fall < 1e-12:
        assert check(0).outcome == "proved", (seed, check(0))
    elif seed % 5 < 2:
        assert check(1.001 * fall).outcome == "proved", (seed, check(1.001 * fall))
    else:
        tolerance = 0.999 * fall * (seed % 5 < 4)
        assert_is_counterexample(check(tolerance), predict, "a", sign, tolerance, over)
    return fall < 1e-12


@pytest.mark.parametrize("batch", range(4))
def test_every_outcome_is_that_of_enumerating_all_cells(batch, monkeypatch):
    if batch:  # the search must then find every counterexample by itself
        monkeypatch.setattr(Trials, "climb", lambda *_: None)
    if batch > 1:  # and by its bounds alone
        monkeypatch.setattr(search, "_MOST_CELLS", 1)
    are_monotone = [agrees_with_enumeration(seed) for seed in range(54 * batch, 54 * batch + 54)]
    assert 0.2 < np.mean(are_monotone) < 0.8
