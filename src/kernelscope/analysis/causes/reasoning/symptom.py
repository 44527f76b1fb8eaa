"""How a cause shows in one run: what is measured on every launch, where it is raised, and what a fix could cut."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from kernelscope.analysis.causes.reasoning import signals
from kernelscope.analysis.causes.reasoning.kernel_facts import CUDA, LIBRARY, PYTORCH, TRITON, kernel_facts
from kernelscope.analysis.causes.reasoning.savings import Cut, Savings
from kernelscope.analysis.causes.reasoning.sequence import Finder, instances
from kernelscope.analysis.causes.reasoning.side import Readings, Signal
from kernelscope.analysis.condensing import condensed, stand_ins
from kernelscope.analysis.groupings import By
from kernelscope.analysis.kernel.bottlenecks import diagnose
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.thresholds import Thresholds, with_defaults
from kernelscope.model.profile import Profile, once_per_profile, unfiltered, wider_profiles

T = TypeVar("T")

LEAST_GAIN = 2
"""Assumed of FP32 over FP64 where the device does not say."""
FUSED_AWAY = ("fusible_chain", "spelled_attention", "unfused_optimizer", "separate_epilogue")
"""The symptoms whose fix replaces the kernel."""
ACROSS_LAUNCHES = (*FUSED_AWAY, "launch_loop")


@dataclass(frozen=True)
class Detection:
    """Series are indexed by launch."""

    value: pd.Series
    """NaN where the symptom could not be checked."""
    raised: pd.Series
    cut: Cut | float
    """Estimated for every launch, raised or not, so that it can stand in for NVIDIA's estimate too."""
    evidence: Callable[[Any], str]
    """Describes one row of `Checkup.launches`."""

    def among(self, launches: pd.Index) -> "Detection":
        """Of some of its launches."""
        positions = self.value.index.get_indexer(launches)

        def part(values: pd.Series) -> pd.Series:
            return pd.Series(values.array.take(positions), launches)

        cut = Cut(*map(part, self.cut)) if isinstance(self.cut, Cut) else self.cut
        return Detection(part(self.value), part(self.raised), cut, self.evidence)


@dataclass(frozen=True)
class Symptom:
    id: str
    """Its value in the `flag` and `finding` columns. A flag's threshold has this name too."""
    label: str
    remedy: str
    """For a kernel whose code the user can change. Empty if only a library's kernels show it."""
    detect: Callable[["Checkup"], Detection] | None = None
    """None if only NVIDIA's rules raise it."""
    relieves: tuple[str, ...] = ()
    """The resources that a fix takes work from. Without any, a fix fills idle time instead."""
    trust: float = 1.0
    """The part of an estimate that is counted."""
    is_fault: bool = True
    """False for a resource that is merely busy."""
    in_triton: str = ""
    """The remedy in Triton's terms, where they differ."""
    in_call: str = ""
    """The remedy for a library's kernel. Without one, the symptom is no advice there."""
    in_pytorch: str = ""
    """The same in PyTorch's terms, where it has some."""
    surety: float = 0.5
    """The part of the estimate that is its lower bound. 0 where the fix may not apply at all."""
    one_fix: bool = False
    """Whether one change mends it in many kernels, which then share a row."""
    explained_by: tuple[str, ...] = ()
    """The ids of symptoms that, on the same launch, say the same more exactly."""
    line_by: str = ""
    """The column of `hotspots` that finds the source line to change."""
    section: str = ""
    """ncu's section that lets it be checked, if its absence is worth a word."""

    def remedy_for(self, origin: str) -> str:
        closed = {LIBRARY: self.in_call, PYTORCH: self.in_pytorch or self.in_call}
        return (closed | {TRITON: self.in_triton or self.remedy, CUDA: self.remedy})[origin]


@once_per_profile
def _found_as_usual(_: Profile) -> dict[Hashable, Any]:
    """What `Checkup.once` has found under the default thresholds."""
    return {}


class Checkup:
    """The launches of one run that did not fail, condensed within groups, and what has been detected in them."""

    def __init__(self, profile: Profile, by: By, limits: Thresholds) -> None:
        self.profile = condensed(profile, by)
        launches = pd.concat([diagnose(self.profile, limits), kernel_facts(self.profile)], axis=1)
        self._succeeded = ~launches["failed"].to_numpy()
        self.launches = launches[self._succeeded]
        self.limits = limits
        self._selection, self._by = profile, by
        self._found: dict[Hashable, Any] = {}
        self._found_in_wider: list[dict[Hashable, Any]] = []
        if self.profile is profile and limits == with_defaults(None):
            self._found = _found_as_usual(profile)
            self._found_in_wider = list(map(_found_as_usual, wider_profiles(profile)))

    def __getitem__(self, symptom: Symptom) -> Detection:
        if symptom.detect is None:
            raise KeyError(symptom.id)
        return self.once(symptom.detect, Detection.among, symptom.id)

    def once(self, find: Callable[["Checkup"], T], narrow: Callable[[T, pd.Index], T], key: Hashable = None) -> T:
        """For what holds of each launch whichever others are selected. A wider selection's result is narrowed."""
        if (key := key or find) not in self._found:
            known = next((found for found in self._found_in_wider if key in found), None)
            self._found[key] = find(self) if known is None else narrow(known[key], self.launches.index)
        return self._found[key]

    @cached_property
    def savings(self) -> Savings:
        return Savings(self.launches, self.limits)

    @cached_property
    def _readings(self) -> Readings:
        return Readings(self.profile)

    def signal(self, signal: Signal) -> pd.Series:
        def read(_: Checkup) -> pd.Series:
            return pd.Series(self._readings[signal][self._succeeded], self.launches.index)

        return self.once(read, pd.Series.reindex, signal).copy()

    @cached_property
    def in_library(self) -> pd.Series:
        return self.launches["origin"] == LIBRARY

    @cached_property
    def on_tensor_cores(self) -> pd.Series:
        """Such kernels hold large tiles in few warps, which wait at barriers for each other's copies by design."""
        return self.signal(signals.ON_TENSOR_CORES) > 0

    @cached_property
    def pipelined(self) -> pd.Series:
        """Latency is hidden by copies in flight, not by other warps."""
        return self.on_tensor_cores | (self.signal(signals.ASYNCHRONOUS) > 0)

    @cached_property
    def unbusy(self) -> pd.Series:
        return self.launches["limiter"].isin(["latency", "small_grid"])

    def across_launches(self, find: Finder, describe: Callable[[pd.DataFrame], str], high: float = 1) -> Detection:
        """For a pattern in the whole run's order, which a filter must neither break nor make. `describe` gets one
        instance. `high` is the part of the time left that a fix might take too."""
        found = instances(unfiltered(self._selection), find)
        rows = pd.Series(stand_ins(self._selection, self._by), self._selection.launches["launch"].to_numpy())
        own = found[found.index.isin(rows.index)]
        saved, row = own["cut"] * own["duration_ns"], rows.loc[own.index]
        likely = (saved.groupby(row).sum().reindex(self.launches.index) / self.launches["duration_ns"]).clip(upper=1)
        inside = own["duration_ns"].groupby(row).sum().reindex(self.launches.index) / self.launches["duration_ns"]
        examples = saved.groupby(row).idxmax()

        def evidence(launch: Any) -> str:
            return describe(found[found["stretch"] == found["stretch"][examples[launch.Index]]])

        return Detection(likely, likely > 0, Cut(likely, likely + high * (inside - likely)), evidence)


def count_before_noun(number: float) -> str:
    """`29.4M `, or nothing for a count that is unknown."""
    return f"{format_quantity(number)} " if number > 0 else ""
