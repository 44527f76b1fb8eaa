"""The devices, gaps and steps of a profile, each worked out once."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from kernelscope.analysis.timeline.gaps import find_gaps
from kernelscope.analysis.timeline.intervals import EARLIEST, LATEST
from kernelscope.analysis.timeline.steps import find_steps
from kernelscope.analysis.timeline.tracks import BREAKDOWN, Track, by_device, tracks
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, once_per_profile

_WINDOW = {**BREAKDOWN, "start_ns": "int64", "launches": "int64", "kernel_ns": "int64"}
_GAP = {
    "start_ns": "int64",
    "duration_ns": "int64",
    "reason": TEXT,
    "launch": "Int64",
    "call": TEXT,
    "host_range": TEXT,
}


@once_per_profile
def device_table(profile: Profile) -> pd.DataFrame:
    return window_table(tracks(profile), EARLIEST, LATEST)


def window_table(found: Iterable[Track], start_ns: int, end_ns: int) -> pd.DataFrame:
    return by_device(((track.work, _windows(track, [start_ns], [end_ns])) for track in found), _WINDOW)


@once_per_profile
def gap_table(profile: Profile) -> pd.DataFrame:
    return by_device(((track.work, track_gaps(track)) for track in tracks(profile)), _GAP)


def track_gaps(track: Track) -> pd.DataFrame:
    gaps = find_gaps(track.work)
    return gaps if track.is_whole else gaps[track.holds(gaps["start_ns"].to_numpy())]


@once_per_profile
def step_table(profile: Profile) -> pd.DataFrame:
    parts = ((track.work, track_steps(track)) for track in tracks(profile))
    return by_device(parts, {"step": TEXT, **_WINDOW, "end_ns": "int64", "basis": TEXT})


def track_steps(track: Track) -> pd.DataFrame:
    steps = find_steps(track.work)
    rows = _windows(track, steps["start"], steps["end"])
    rows = rows.assign(step=steps["step"], basis=steps["basis"], end_ns=steps["end"])
    return rows if track.is_whole else rows[rows["launches"] > 0]


def _windows(track: Track, starts: ArrayLike, ends: ArrayLike) -> pd.DataFrame:
    first = np.maximum(starts, track.windows.starts[0])
    return track.breakdown(starts, ends).assign(start_ns=np.asarray(first), **track.launched(starts, ends))
