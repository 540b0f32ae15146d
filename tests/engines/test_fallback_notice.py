"""What is said at the start of a long run that calls the model. The clock is one that only predictions move."""

from types import SimpleNamespace

import numpy as np
import pytest
from definition import normal_table
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import paribus
from paribus import _progress

X = normal_table(5_000)
MIXING = make_pipeline(Normalizer(), Ridge()).fit(X, X["a"])


@pytest.fixture
def clock(monkeypatch):
    clock, predict = SimpleNamespace(now=0.0, a_row=1e-4), Ridge.predict

    def timed(self, x):
        clock.now += clock.a_row * len(x)
        return predict(self, x)

    monkeypatch.setattr(Ridge, "predict", timed)
    monkeypatch.setattr(_progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(_progress, "_SETTLING_SECONDS", 2.0)
    return clock


def test_it_says_why_how_long_and_what_would_help_after_one_batch(clock):
    """3 curves of 50 points on 5,000 rows are 75 seconds."""
    with pytest.raises(paribus.ParibusWarning, match=r"about 8\d seconds more.*Pipeline.*Normalizer.*max_rows=1000"):
        paribus.partial_dependence(MIXING, X)
    assert clock.now < 5


def test_it_is_said_once_and_changes_no_number(clock):
    with pytest.warns(paribus.ParibusWarning, match="'auto' reads it") as caught:
        slow = paribus.partial_dependence(MIXING, X, method="predict")
    assert len(caught) == 1
    clock.a_row = 1e-6
    np.testing.assert_array_equal(slow["a"].values, paribus.partial_dependence(MIXING, X)["a"].values)
