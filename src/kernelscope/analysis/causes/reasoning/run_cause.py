"""The type of a cause that lies between kernels, not in one, and so shows only in a trace."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from kernelscope.analysis.causes.reasoning.steady_state import SteadyState
from kernelscope.analysis.timeline.totals import RunTotals


class Finding(NamedTuple):
    """What one symptom costs one device."""

    concerned_ns: float
    """The time in which it shows."""
    low_ns: float
    saving_ns: float
    high_ns: float
    evidence: str
    launch: int
    """One to look at."""
    launches: int


@dataclass(frozen=True)
class RunSymptom:
    id: str
    label: str
    remedy: str
    detect: Callable[[SteadyState], Finding | None]
    """No two symptoms may claim the same time."""
    in_summary: Callable[[pd.DataFrame, pd.DataFrame], Finding | None] | None = None
    """From the launches and transfers of a trace of which only totals are left."""


class RunEvidence(NamedTuple):
    metric: str
    label: str
    unit: str
    value: Callable[[RunTotals], float]


@dataclass(frozen=True)
class RunCause:
    id: str
    title: str
    meaning: str
    """Said of the faster side."""
    change: Callable[[RunTotals, RunTotals], float]
    """Its part of the candidate's elapsed time less the baseline's."""
    evidence: tuple[RunEvidence, ...]
    """Best first."""
    symptoms: tuple[RunSymptom, ...]


def exposed_part(change: float, exposed_change: float) -> float:
    """As much of a change in some work's time as shows in its exposed time."""
    return math.copysign(min(abs(change), abs(exposed_change)), change) if change * exposed_change > 0 else 0.0
