"""The features whose average curve hides groups of rows that go their own ways."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from paribus._analyses.regions import partitions_of
from paribus._findings.sample import BoundedSample
from paribus._results.effect_data import EffectData
from paribus._results.findings_data import FindingData, ranked
from paribus._results.provenance import Provenance
from paribus._results.regions import PartitionData

_MOST_SEARCHED, _MOST_SHOWN = 5, 3
_POINTS, _DEPTH = 25, 2
_MATTERS = 0.1  # of the spread of the predictions
_FEWEST_ROWS = 100


def with_regions(sample: BoundedSample, findings: Sequence[FindingData], context: Provenance) -> list[FindingData]:
    """For one model, and for the output that leads the first of the features."""
    is_worth_it = not sample.model_set.is_comparison and context.beats_baseline is not False
    searched = (
        _candidates(findings, context)[:_MOST_SEARCHED] if is_worth_it and len(sample.block) >= _FEWEST_ROWS else []
    )
    if not searched:
        return list(findings)
    meta = searched[0].effect.metadata[searched[0].lead]
    output = meta.series.output if len(searched[0].effect.metadata) > 1 else sample.options.output
    options = replace(sample.options, grid=_POINTS, output=output, max_rows=sample.limits.surfaces)
    found = partitions_of(sample.model, sample.table, [one.name for one in searched], options, _DEPTH)
    large = [one for one in found if len(one.regions) > 1 and one.size >= _MATTERS * meta.spread]
    shown = {one.feature: one for one in sorted(large, key=lambda one: -one.size)[:_MOST_SHOWN]}
    return [_with(one, shown[one.name]) if one.name in shown else one for one in findings]


def _candidates(findings: Sequence[FindingData], context: Provenance) -> list[FindingData]:
    if context.fitting is None:  # the few rows' curves that are drawn show where a search may pay
        sizes = {one.name: _scatter(one.effect) for one in findings}
        return sorted((one for one in findings if sizes[one.name] >= _MATTERS), key=lambda one: -sizes[one.name])
    # A table's regions are claims about the data, so they need an interaction that the data has settled.
    has_rival = context.fitting.learner != "additive"
    return [one for one in ranked(list(findings)) if one.conclusion.partners or (has_rival and one.status == "effect")]


def _scatter(effect: EffectData) -> float:
    """How far the rows' centred curves lie from their average, beside the spread of the predictions."""
    assert effect.individual is not None
    centred = effect.individual - (effect.individual * effect.shares).sum(axis=1, keepdims=True)
    sizes = np.sqrt((centred.var(axis=0) * effect.shares).sum(axis=0))
    return max(
        (size / meta.spread for size, meta in zip(sizes, effect.metadata, strict=True) if meta.spread), default=0
    )


def _with(finding: FindingData, regions: PartitionData) -> FindingData:
    """A given model's feature has an effect even if its regions cancel on average."""
    output, conclusions = regions.output, []
    for found, meta in zip(finding.conclusions, finding.effect.metadata, strict=True):
        if not finding.has_intervals and (meta.series.output == output or len(finding.conclusions) == 1):
            status = "effect" if found.status == "none" else found.status
            found = replace(found, status=status, partners=regions.split_features)
        conclusions.append(found)
    return replace(finding, conclusions=tuple(conclusions), regions=regions)
