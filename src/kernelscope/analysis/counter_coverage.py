"""How much of a joined run has counters, and how to record the most of the rest."""

import math
import shlex
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.analysis.missing import UNCOUNTED
from kernelscope.model.diagnostics import Diagnostic, Problem
from kernelscope.model.schema import COUNTERS_FROM

COUNTER_SHARE = "counter_share"
"""In a joined run's results by group: the share of a row's time that has counters."""
COVERAGE = Problem(UNCOUNTED, "{share} of kernel time has counters.")
RECORD_THE_REST = Problem(UNCOUNTED, "To cover {gain} more: {command}", brief="", command="{command}")

_MOST_OF_THE_REST = 0.9
_KERNELS_AT_MOST = 6


class Coverage(NamedTuple):
    """Shares of kernel time."""

    share: float
    borrowed: float
    gain: float
    """What `command` would add."""
    command: str

    def __str__(self) -> str:
        whence = "all" if math.isclose(self.borrowed, self.share) else share_text(self.borrowed)
        borrowed = f", {whence} from another launch of the same kernel" if self.borrowed else ""
        return f"{share_text(self.share)} of kernel time has counters{borrowed}."


def has_counters(launches: pd.DataFrame) -> pd.Series:
    """False only for the launches that a join found no counters for."""
    return launches[COUNTERS_FROM].notna() if COUNTERS_FROM in launches else pd.Series(True, launches.index)


def most_telling_first(launches: pd.DataFrame) -> pd.DataFrame:
    """Those with counters, and among them the longest."""
    order = np.lexsort((-launches["duration_ns"].fillna(-1), ~has_counters(launches)))
    return launches.take(order)


def counted_ns(launches: pd.DataFrame) -> pd.Series:
    return launches["duration_ns"].where(has_counters(launches), 0)


def coverage(launches: pd.DataFrame) -> Coverage | None:
    """None unless the launches are joined, and take time."""
    if COUNTERS_FROM not in launches or not (total := launches["duration_ns"].sum()):
        return None
    rest = launches[~has_counters(launches) & (launches["kind"] == "kernel")]
    gains = rest.groupby("function")["duration_ns"].sum().nlargest(_KERNELS_AT_MOST)
    gains = gains[gains.cumsum().shift(fill_value=0) < _MOST_OF_THE_REST * rest["duration_ns"].sum()]
    borrowed = launches["duration_ns"][launches[COUNTERS_FROM] == "kernel"].sum()
    shares = (counted_ns(launches).sum() / total, borrowed / total, gains.sum() / total)
    return Coverage(*shares, record_command(gains.index) if len(gains) else "")


def record_command(functions: Iterable[str]) -> str:
    """Every tool spells a function's name alike, and --per-kernel tells its templates and shapes apart."""
    kernels = " ".join(f"--kernel {shlex.quote(name)}" for name in functions)
    return f"kernelscope record --out DIR --case ID --set full --per-kernel 1 {kernels} -- PROGRAM"


def coverage_notes(launches: pd.DataFrame) -> list[Diagnostic]:
    """Nothing if every launch has counters."""
    if has_counters(launches).all() or (found := coverage(launches)) is None:
        return []
    facts = {"share": share_text(found.share), "gain": share_text(found.gain), "command": found.command}
    return [problem.of("counters", **facts) for problem in (COVERAGE, *[RECORD_THE_REST] * bool(found.command))]


def share_text(share: float) -> str:
    """Never 0% for something, or 100% for less than all."""
    if 0 < share < 0.01:
        return "under 1%"
    return "100%" if math.isclose(share, 1) else f"{min(share, 0.99):.0%}"
