"""Which GPUs ran side by side, and how long that took by the clock on the wall."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kernelscope.analysis.timeline.intervals import Intervals
from kernelscope.analysis.timeline.tracks import Track, tracks
from kernelscope.analysis.timeline.work import Kind
from kernelscope.model import schema
from kernelscope.model.profile import Profile, full_table, once_per_profile


@dataclass(frozen=True)
class Job:
    """The devices of one trace, or of the traces of several ranks."""

    tracks: Sequence[Track]

    @property
    def elapsed_ns(self) -> int:
        """That of its longest report, since the clocks of two hosts need not agree."""
        return max(map(_elapsed_ns, _by_report(self.tracks).values()))


@once_per_profile
def jobs(profile: Profile) -> list[Job]:
    """Reports are one job if they are different ranks, or ran at the same time. Otherwise one follows another."""
    reports = full_table(profile, schema.REPORTS).set_index("report")
    own = _by_report(tracks(profile))
    groups: list[list[str]] = []
    for name in own:
        group = next((group for group in groups if _ran_together(name, group, own, reports)), None)
        groups.append([name]) if group is None else group.append(name)
    return [Job([track for name in group for track in own[name]]) for group in groups]


def _by_report(found: Sequence[Track]) -> dict[str, list[Track]]:
    grouped: dict[str, list[Track]] = {}
    for track in found:
        grouped.setdefault(track.work.report, []).append(track)
    return grouped


def _elapsed_ns(found: Sequence[Track]) -> int:
    starts = np.concatenate([track.windows.starts for track in found])
    ends = np.concatenate([track.windows.ends for track in found])
    return int(ends.max() - starts.min()) if found[0].is_whole else Intervals.union(starts, ends).length


def _ran_together(name: str, group: list[str], own: dict[str, list[Track]], reports: pd.DataFrame) -> bool:
    both = [name, group[0]]
    if reports["rank"][both].notna().all():
        return reports["rank"][name] not in reports["rank"][group].dropna().tolist()
    if reports["epoch_ns"][both].notna().all():
        works = [(int(reports["epoch_ns"][report]), [track.work for track in own[report]]) for report in both]
        starts = [epoch + min(int(work.span.starts[0]) for work in devices) for epoch, devices in works]
        ends = [epoch + max(int(work.span.ends[0]) for work in devices) for epoch, devices in works]
        return max(starts) < min(ends)
    # A lone device has nobody to communicate with in its own report.
    return all(len(own[report]) == 1 and (own[report][0].work["kind"] == Kind.COMMUNICATION).any() for report in both)
