"""What a thread of the host was doing: the calls in which it waited for the GPU, and the ranges that it was in."""

import re

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from kernelscope.analysis.timeline.intervals import Integers
from kernelscope.analysis.timeline.work import ABSENT, DeviceWork, integers, once_per_device, texts_at
from kernelscope.model import schema
from kernelscope.model.dtypes import TEXT
from kernelscope.model.range_names import parse_range_name
from kernelscope.model.scopes import numberless

# Freeing memory waits for the whole device, unless it is ordered in a stream.
_SYNCHRONISES = re.compile(r"Synchronize|^(?:cuda|hip|cuMem|hipHost)Free(?!Async)")
WITH_THE_HOST = ["host_to_device", "device_to_host"]


@once_per_device
def blocking_calls(work: DeviceWork) -> pd.DataFrame:
    """The rows of `work.host_calls` that block, under their positions, and whether each `copies` to or from the host.

    A copy blocks unless it is asynchronous and its memory is pinned.
    """
    calls, transfers = work.host_calls, work.tables[schema.TRANSFERS.name]
    names = calls["name"].dropna().unique()
    synchronises = calls["name"].isin([name for name in names if _SYNCHRONISES.search(name)]).to_numpy()
    asynchronous = calls["name"].isin([name for name in names if "Async" in name]).to_numpy()

    traced = (work["transfer"] != ABSENT) & (work.call != ABSENT)
    moved, call = transfers.iloc[work["transfer"][traced]], work.call[traced]
    outlasts_the_copy = work.of_call("end")[traced] >= work["end"][traced]
    pageable = np.where(moved["pageable"].isna(), outlasts_the_copy, moved["pageable"].to_numpy(bool, na_value=False))
    copies = np.zeros(len(calls), bool)
    copies[call[moved["direction"].isin(WITH_THE_HOST).to_numpy() & (pageable | ~asynchronous[call])]] = True
    return calls.assign(copies=copies)[synchronises | copies]


def host_range_during(work: DeviceWork, calls: Integers, starts: Integers, ends: Integers) -> ExtensionArray:
    """For each window, the name of the innermost range that covers most of it on the thread of one of `calls`."""
    ranges, found = work.host_ranges, np.full(len(calls), ABSENT)
    asked = np.flatnonzero(calls != ABSENT)
    threads = work.host_calls[["process", "thread"]].take(calls[asked]).groupby(["process", "thread"]).indices
    for (process, thread, _), level in ranges.groupby(["process", "thread", "depth"]):
        own = asked[threads.get((process, thread), [])]
        start, end = starts[own], ends[own]
        opened, closed = integers(level["start"]), integers(level["end"])
        latest = np.maximum(np.searchsorted(opened, start + (end - start) // 2, "right") - 1, 0)
        covers = 2 * (np.minimum(closed[latest], end) - np.maximum(opened[latest], start)) > end - start
        found[own[covers]] = level.index[latest[covers]]
    names = pd.Series(texts_at(ranges["range_name"], found))
    return names.map({name: parse_range_name(name).plain for name in names.dropna().unique()}).astype(TEXT).array


def main_name(names: pd.Series, times: pd.Series) -> str:
    """The name that has more than half of the time, where numbered ones count together. Empty if none has."""
    by_name = times.groupby(names.to_numpy()).sum()
    for pattern, group in by_name.groupby([numberless(name) for name in by_name.index]):
        if 2 * group.sum() > times.sum():
            return str(pattern if len(group) > 1 else group.index[0])
    return ""
