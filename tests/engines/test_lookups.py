"""Terms in tables, against a loop over them. Real boosting machines are in tests/libraries."""

import numpy as np
import pandas as pd
from exact_checks import assert_exact
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from paribus._models import links, predictor
from paribus._models.adapters.base import Adapter, as_numbers
from paribus._models.linear import Linear, Lookup
from paribus._models.structure import Reading

SIZES = (3, 4, 2, 5)


class Tables(Adapter):
    def __init__(self, core):
        self.fitted, self.link = core, links.LOGIT if len(core.intercept) == 1 else links.SOFTMAX

    def _additive(self, x):
        bins, core = np.asarray(x), self.fitted
        looked_up = (one.scores[tuple(bins[:, one.columns].T)] for one in core.lookups)
        return sum(looked_up, bins @ core.slopes + core.intercept)

    def response(self, x):
        return expit(self._additive(x)) if self.link == links.LOGIT else softmax(self._additive(x), axis=1)

    def read_core(self, width, with_offset):
        return Reading(self.fitted, as_numbers, np.arange(width))


@given(
    terms=st.lists(st.lists(st.integers(0, 3), min_size=1, max_size=3, unique=True), min_size=1, max_size=5),
    n_outputs=st.sampled_from([1, 3]),
    scale=st.sampled_from(["response", "link"]),
)
def test_any_terms(monkeypatch, terms, n_outputs, scale):
    monkeypatch.setattr(predictor, "adapt", Tables)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.integers(SIZES, size=(30, 4)), columns=list("abcd"))
    lookups = tuple(Lookup(tuple(own), rng.normal(size=[*(SIZES[j] for j in own), n_outputs])) for own in terms)
    core = Linear(rng.normal(size=(4, n_outputs)), rng.normal(size=n_outputs), lookups)
    assert_exact("linear", core, rows, scale=scale)
