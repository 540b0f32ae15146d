"""Reading a model's insides, for the exact engines. A library's reader is imported when its model turns up."""

import numpy as np

from paribus._data.table import Table
from paribus._models.adapters.base import StatedLink
from paribus._models.composition import Composition, affine
from paribus._models.predictor import Predictor
from paribus._models.readers.feed import Feed
from paribus._models.structure import DeclinedError


def read_structure(predictor: Predictor, probe: Table, may_mix: bool = False) -> Composition:
    """From X's own columns to what `Predictor.finish` takes. Raises `DeclinedError` unless that is all there is.

    `may_mix` admits what only the engines can use: steps such as PCA, neural networks, and CatBoost's counters.
    """
    if predictor.derived:
        raise DeclinedError("it has derived columns")
    return read_unfinished(predictor, probe, may_mix)


def read_unfinished(predictor: Predictor, probe: Table, may_mix: bool = False) -> Composition:
    """What `Predictor.finish` takes, but for any offset. Derived columns count as features of their own."""
    adapter, feed = predictor.adapter, Feed.of(predictor, probe, may_mix)
    is_finished = predictor.scale == "response" and predictor.link is None
    return adapter.read_response(feed) if is_finished else adapter.read(feed)


def read_parts(predictor: Predictor, probe: Table) -> Composition:
    """The model's additive values, whatever its link. Derived columns count as features of their own."""
    adapter = predictor.adapter.inner if isinstance(predictor.adapter, StatedLink) else predictor.adapter
    return adapter.read(Feed.of(predictor, probe))


def read_prediction(predictor: Predictor, probe: Table) -> Composition:
    """What `Predictor.predict` gives, but for any offset. Derived columns count as features of their own."""
    adapter, feed = predictor.adapter, Feed.of(predictor, probe)
    model = adapter.read_response(feed) if predictor.scale == "response" else adapter.read(feed)
    level = predictor.select(np.zeros(model.n_outputs))
    return affine(model, predictor.select(np.eye(model.n_outputs)) - level, level)
