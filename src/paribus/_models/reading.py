"""Reading a whole model, with its pipelines and wrappers, for the exact engines and the prover."""

import numpy as np

from paribus._data.table import Table
from paribus._models.adapters.base import StatedLink
from paribus._models.composition import Composition, affine
from paribus._models.feed import Feed
from paribus._models.predictor import Predictor
from paribus._models.preprocessing.origins import Origin
from paribus._models.structure import DeclinedError
from paribus._text import Text


def read_structure(predictor: Predictor, probe: Table, may_mix: bool = False) -> Composition:
    """The model as plain arrays, from X's columns to what `Predictor.finish` takes; or else `DeclinedError`.

    `may_mix` admits what only the engines can use: steps such as PCA, neural networks, and CatBoost's counters.
    """
    if predictor.derived:
        raise DeclinedError(Text("it has derived columns"))
    return read_unfinished(predictor, probe, may_mix)


def read_unfinished(predictor: Predictor, probe: Table, may_mix: bool = False) -> Composition:
    """What `Predictor.finish` takes, without any offset. Derived columns count as features of their own."""
    adapter, feed = predictor.adapter, _feed(predictor, probe, may_mix)
    is_finished = predictor.scale == "response" and predictor.link is None
    return adapter.read_response(feed) if is_finished else adapter.read(feed)


def read_parts(predictor: Predictor, probe: Table) -> Composition:
    """The model's additive values, whatever its link. Derived columns count as features of their own."""
    adapter = predictor.adapter.inner if isinstance(predictor.adapter, StatedLink) else predictor.adapter
    return adapter.read(_feed(predictor, probe))


def read_prediction(predictor: Predictor, probe: Table) -> Composition:
    """What `Predictor.predict` gives, without any offset. Derived columns count as features of their own."""
    adapter, feed = predictor.adapter, _feed(predictor, probe)
    model = adapter.read_response(feed) if predictor.scale == "response" else adapter.read(feed)
    level = predictor.select(np.zeros(model.n_outputs))
    return affine(model, predictor.select(np.eye(model.n_outputs)) - level, level)


def _feed(predictor: Predictor, probe: Table, may_mix: bool = False) -> Feed:
    if not predictor.behaviour.is_ordinary:
        raise DeclinedError(Text("its predictions depend on more than each row's own values"))
    origins = [Origin(position) for position in range(len(predictor.columns))]
    return Feed(predictor, probe.slice(0, 1), origins, with_offset=predictor.offset is not None, may_mix=may_mix)
