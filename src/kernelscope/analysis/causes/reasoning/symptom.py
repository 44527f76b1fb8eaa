"""How a cause shows in one run: what is measured on every launch, where it is raised, and what a fix could cut."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from kernelscope.analysis.causes.reasoning.savings import Savings
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.thresholds import Thresholds

LEAST_GAIN = 2
"""Assumed of tiling, of tensor cores, and of FP32 over FP64 where the device does not say."""


@dataclass(frozen=True)
class Detection:
    """Series are indexed by launch."""

    value: pd.Series
    raised: pd.Series
    cut: pd.Series | float
    """Estimated for every launch, raised or not, so that it can stand in for NVIDIA's estimate too."""
    evidence: Callable[[Any], str]
    """Describes one row of `diagnose`."""


@dataclass(frozen=True)
class Symptom:
    id: str
    """Its value in the `flag` and `finding` columns. A flag's threshold has this name too."""
    label: str
    remedy: str
    detect: Callable[["Checkup"], Detection] | None = None
    """None if only NVIDIA's rules raise it."""
    relieves: tuple[str, ...] = ()
    """The resources that a fix takes work from. Without any, a fix fills idle time instead."""
    trust: float = 1.0
    """The part of an estimate that is counted."""
    is_fault: bool = True
    """False for a resource that is merely busy."""


class Checkup:
    """The launches of one run as `diagnose` gives them, and what has been detected in them."""

    def __init__(self, launches: pd.DataFrame, limits: Thresholds) -> None:
        self.launches = launches
        self.limits = limits
        self.savings = Savings(launches, limits)
        self._detections: dict[str, Detection] = {}

    def __getitem__(self, symptom: Symptom) -> Detection:
        if symptom.detect is None:
            raise KeyError(symptom.id)
        if symptom.id not in self._detections:
            self._detections[symptom.id] = symptom.detect(self)
        return self._detections[symptom.id]


def count_before_noun(number: float) -> str:
    """`29.4M `, or nothing for a count that is unknown."""
    return f"{format_quantity(number)} " if number > 0 else ""
