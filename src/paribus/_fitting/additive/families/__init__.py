"""A family owns its link, its likelihood and its loss, so that the sampler never asks what the target is."""

from paribus._fitting.additive.families.base import Family
from paribus._fitting.additive.families.counts import Counts
from paribus._fitting.additive.families.logistic import Classes, Shares, Trials, TwoClasses
from paribus._fitting.additive.families.normal import Censored, Normal
from paribus._fitting.task import Task

__all__ = ["Family", "family_of"]


def family_of(task: Task) -> Family:
    if task.classes is not None:
        return TwoClasses(task) if len(task.classes) == 2 else Classes(task)
    if task.response == "shares":
        return Shares(task) if task.trials is None else Trials(task)
    if task.response == "counts":
        return Counts(task)
    return Normal(task) if task.censored is None else Censored(task)
