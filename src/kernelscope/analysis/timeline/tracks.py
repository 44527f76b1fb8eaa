"""Each GPU's time as far as a profile's selection reaches, and what any window of it adds up to.

A filter chooses time, not work. It keeps the stretches in which the selected launches follow one another, and all that
ran in those counts. So the time of a launch that was filtered out is never idle.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from kernelscope.analysis.timeline.intervals import Integers, Intervals
from kernelscope.analysis.timeline.work import ABSENT, DeviceWork, Kind, device_work
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import conform
from kernelscope.model.profile import Profile, once_per_profile

PARTS = {
    "compute_ns": "Compute",
    "exposed_communication_ns": "Exposed communication",
    "exposed_transfer_ns": "Exposed copies",
    "idle_ns": "Idle",
}
"""What a span is made of, and what to call each."""
BREAKDOWN = {
    **dict.fromkeys(["span_ns", *PARTS, "communication_ns"], "int64"),
    "hidden_share": "float64",
}


@dataclass(frozen=True, eq=False)
class Track:
    work: DeviceWork
    selected: NDArray[np.bool_]
    """For each row of `work`, whether it is a launch of the profile."""
    windows: Intervals

    @classmethod
    def whole(cls, work: DeviceWork) -> "Track":
        return cls(work, work["launch"] != ABSENT, work.span)

    @property
    def is_whole(self) -> bool:
        return self.windows is self.work.span

    def breakdown(self, starts: ArrayLike, ends: ArrayLike) -> pd.DataFrame:
        """A row of `BREAKDOWN` for each window."""
        compute, kernels, busy, communication = (layer.length_within(starts, ends) for layer in self._layers)
        span = self.windows.length_within(starts, ends)
        parts = dict(zip(PARTS, (compute, kernels - compute, busy - kernels, span - busy), strict=True))
        return with_hidden_share(pd.DataFrame({"span_ns": span, **parts, "communication_ns": communication}))

    def launched(self, starts: ArrayLike, ends: ArrayLike) -> dict[str, Integers]:
        """The number and the summed time of the selected launches that start in each window."""
        began, finished = self.work["start"][self.selected], self.work["end"][self.selected]
        firsts, stops = (np.searchsorted(began, np.asarray(edges, np.int64)) for edges in (starts, ends))
        running = np.r_[0, np.cumsum(finished - began)]
        return {"launches": stops - firsts, "kernel_ns": running[stops] - running[firsts]}

    def active(self, rows: pd.Index) -> Intervals:
        """When any of these rows of `work` ran."""
        return Intervals.union(self.work["start"][rows], self.work["end"][rows]) & self.windows

    def holds(self, instants: Integers) -> NDArray[np.bool_]:
        return self.windows.length_within(instants, instants + 1) > 0

    @cached_property
    def _layers(self) -> list[Intervals]:
        layers = [*self.work.layers, self.work.active(Kind.COMMUNICATION)]
        return layers if self.is_whole else [layer & self.windows for layer in layers]


def with_hidden_share(rows: pd.DataFrame) -> pd.DataFrame:
    """The share of communication that compute hides. It is missing where there is none."""
    communication = rows["communication_ns"].where(rows["communication_ns"] > 0)
    return rows.assign(hidden_share=1 - rows["exposed_communication_ns"] / communication)


@once_per_profile
def tracks(profile: Profile) -> list[Track]:
    """Under a filter, only of the devices that ran a selected launch."""
    ids = profile.launches["launch"].to_numpy()
    whole = [Track.whole(work) for work in device_work(profile)]
    chosen = [np.isin(track.work["launch"], ids) for track in whole]
    pairs = list(zip(whole, chosen, strict=True))
    filtered = {
        track.work.report for track, selected in pairs if (selected != track.selected).any() or len(track.work.left_out)
    }
    return [
        Track(track.work, selected, _stretches(track.work, selected)) if track.work.report in filtered else track
        for track, selected in pairs
        if track.work.report not in filtered or selected.any()
    ]


def _stretches(work: DeviceWork, selected: NDArray[np.bool_]) -> Intervals:
    others_before = np.cumsum(~selected & (work["launch"] != ABSENT))[selected]
    starts, ends, gone = work["start"][selected], work["end"][selected], work.left_out
    others_before += np.searchsorted(np.sort(gone["start"]), starts)
    firsts = np.flatnonzero(np.diff(others_before, prepend=-1))
    stretches = Intervals.union(starts[firsts], np.maximum.reduceat(ends, firsts))
    if gone.empty:
        return stretches
    # What kind of work those were is not on record, so the time in which only they ran is no part of the span.
    return stretches & ~(Intervals.union(gone["start"], gone["end"]) & ~work.layers[Kind.TRANSFER])


def by_device(parts: Iterable[tuple[DeviceWork, pd.DataFrame]], columns: Mapping[str, Any]) -> pd.DataFrame:
    """Each device's rows in one table of `report`, `device` and these columns. `ABSENT` ids become missing."""
    dtypes = {"report": TEXT, "device": "Int64", **columns}
    named = [
        conform(rows.assign(report=work.report, device=None if work.device == ABSENT else work.device), dtypes)
        for work, rows in parts
        if len(rows)
    ]
    return (pd.concat(named, ignore_index=True) if named else conform(None, dtypes))[list(dtypes)]
