"""Fits what an analysis needs to a profile: to its GPUs, to ranges and graphs, and to what it already holds."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.catalog.chips import is_collected_for, on_chip
from kernelscope.catalog.needs import Needs
from kernelscope.catalog.section_signs import PRINTED_SIGNS, SUFFICIENT_SIGNS
from kernelscope.model.profile import Profile, metric_names, metric_values, take_launches
from kernelscope.model.schema import COUNTERS_FROM

# Sections work out the derived metrics, so --metrics cannot name those.
_NAMEABLE = re.compile(r"(?!derived__)[\w.:*]+")


class Plan(NamedTuple):
    """How to get the metrics that some launches lack. Names are those of their GPU."""

    collectable: tuple[str, ...]
    needs: Needs
    adds_to_recording: bool
    """Whether `needs` leaves out sections because the launches have them."""
    only_for_kernels: tuple[str, ...]
    beyond_recorder: tuple[str, ...]
    """Absent although their sections were collected, and not to be had by name."""


class Recording:
    """Launches of one kind on one kind of GPU. They hold what every one of them holds."""

    def __init__(self, profile: Profile, capability: str, kind: str, *, by_ncu: bool) -> None:
        self._profile, self.capability, self.kind, self._by_ncu = profile, capability, kind, by_ncu

    @property
    def launches(self) -> pd.Series:
        return self._profile.launches["launch"]

    @cached_property
    def is_details_page(self) -> bool:
        """Of all that ncu prints, only that page names sections."""
        reports = self._profile.reports
        printed = (reports["tool"] == "ncu") & reports["format"].isin(["ncu-csv", "ncu-text"])
        from_one = self._profile.launches["report"].isin(reports.loc[printed, "report"]).any()
        return bool(from_one and self._profile.catalog["section"].notna().any())

    def may_be_unprinted(self, needs: Needs) -> bool:
        """Whether these launches are of a details page, whose report seems to have been recorded with `needs`."""
        sections = needs.sections or ("MemoryWorkloadAnalysis_Tables",)  # most single metrics come with the full set
        return self.is_details_page and all(self._holds(sign) for name in sections for sign in PRINTED_SIGNS[name])

    def available(self, needs: Needs) -> Needs:
        """The part that ncu can collect here."""
        metrics = [name for name in self._spelled(needs.metrics) if is_collected_for(self.kind, name)]
        return Needs(tuple(name for name in needs.sections if is_collected_for(self.kind, name)), tuple(metrics))

    def plan(self, metrics: Sequence[str], needs: Needs) -> Plan:
        """`needs` collects `metrics` for a kernel on most GPUs."""
        absent = self._absent(self._spelled(metrics))
        wanted = [name for name in absent if is_collected_for(self.kind, name)]
        needs = self.available(needs)
        outside_sections = [
            name for name in metrics if name.startswith("breakdown:") or not on_chip(name, self.capability).in_sections
        ]
        by_name = self._absent([*needs.metrics, *self._spelled(outside_sections)])
        held = [name for name in needs.sections if self.holds_section(name)]
        rest = [name for name in wanted if name not in by_name]
        sections = [name for name in needs.sections if rest and name not in held]
        beyond = [] if sections else [name for name in rest if not _NAMEABLE.fullmatch(name)]
        if not sections:
            by_name += [_as_argument(name) for name in rest if name not in beyond]
        return Plan(
            collectable=tuple(name for name in wanted if name not in beyond),
            needs=Needs(tuple(sections), tuple(by_name)),
            adds_to_recording=bool(held),
            only_for_kernels=tuple(name for name in absent if name not in wanted),
            beyond_recorder=tuple(beyond),
        )

    def _spelled(self, metrics: Iterable[str]) -> list[str]:
        return list(dict.fromkeys(own for name in metrics for own in on_chip(name, self.capability).metrics))

    def _absent(self, metrics: Iterable[str]) -> list[str]:
        return [name for name in dict.fromkeys(metrics) if not self._holds(re.escape(name) + "$")]

    def holds_section(self, section: str) -> bool:
        return section in SUFFICIENT_SIGNS and all(map(self._holds, SUFFICIENT_SIGNS[section]))

    def _holds(self, sign: str) -> bool:
        return bool(holding(self._profile, self._names, sign).all())

    @cached_property
    def _names(self) -> list[str]:
        # What another tool recorded would not be in ncu's report.
        return metric_names(self._profile) if self._by_ncu else []


def recordings(profile: Profile) -> list[Recording]:
    launches, reports = profile.launches, profile.reports
    launches = launches[~launches["failed"]]
    by_ncu = launches["report"].isin(reports.loc[reports["tool"] == "ncu", "report"])
    if COUNTERS_FROM in launches:
        by_ncu |= launches[COUNTERS_FROM].notna()
    keys = [launches["compute_capability"].fillna(""), launches["kind"], by_ncu]
    return [
        Recording(take_launches(profile, ids), str(capability), str(kind), by_ncu=bool(counted))
        for (capability, kind, counted), ids in launches["launch"].groupby(keys, sort=False)
    ]


def launches_lacking(profile: Profile, absent: pd.DataFrame) -> Profile:
    """`absent` is launches × metrics, true where one is lacking."""
    return take_launches(profile, absent.index[absent.any(axis=1)])


def holding(profile: Profile, names: Iterable[str], sign: str) -> np.ndarray:
    """Per launch, whether it has a number for one of the `names` that start with a match of `sign`."""
    return metric_values(profile, list(filter(re.compile(sign).match, names))).notna().any(axis=1).to_numpy()


def _as_argument(name: str) -> str:
    return f"regex:{name.replace('*', '.*')}" if "*" in name else name
