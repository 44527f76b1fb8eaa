"""The stretches in which a GPU ran nothing, and what the work that ends each had been waiting for."""

from collections.abc import Mapping
from enum import StrEnum, auto

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.analysis.timeline.host_side import blocking_calls, host_range_during
from kernelscope.analysis.timeline.intervals import EARLIEST, Integers, expand_ranges
from kernelscope.analysis.timeline.work import ABSENT, DeviceWork, integers, once_per_device, texts_at
from kernelscope.model import schema
from kernelscope.model.dtypes import TEXT


class Reason(StrEnum):
    HOST_LATE = auto()
    HOST_SYNC = auto()
    HOST_COPY = auto()
    OTHER_STREAM = auto()
    QUEUED = auto()
    UNKNOWN = auto()


BY_THE_HOST = [Reason.HOST_LATE, Reason.HOST_SYNC, Reason.HOST_COPY]
REASON_LABELS: Mapping[str, str] = {
    Reason.HOST_LATE: "The host launched late",
    Reason.HOST_SYNC: "The host waited on a synchronisation",
    Reason.HOST_COPY: "The host waited on a copy",
    Reason.OTHER_STREAM: "Waiting for another stream",
    Reason.QUEUED: "Between queued launches",
    Reason.UNKNOWN: "Unknown",
}

# Work that was asked for starts within microseconds, unless something holds it.
_LONGEST_LATENCY_NS = 30_000
_CALLS_IN_ONE_WAIT = 8


@once_per_device
def find_gaps(work: DeviceWork) -> pd.DataFrame:
    """In order. `after` is the row of `work` that ends a gap.

    If the host had waited, for `waited_ns`, `call` names the longest such call and `wait` is its position.
    `host_range` is what the host did during the gap.
    """
    reached = np.maximum.accumulate(work["end"])
    after = np.flatnonzero(work["start"][1:] > reached[:-1]) + 1
    before = np.maximum.accumulate(np.where(work["end"] == reached, np.arange(len(work)), 0))[after - 1]
    start, end = reached[after - 1], work["start"][after]
    duration = end - start

    call, called, returned = work.call[after], work.of_call("start"), work.of_call("end")[after]
    # Copies that follow one another are one wait, though the first of them takes nearly all of its time.
    launched = np.maximum.accumulate(np.where((work["launch"] != ABSENT) & (work.call != ABSENT), called, EARLIEST))
    since = np.minimum(launched[after - 1], start)
    blocking = blocking_calls(work)
    waited, longest = _waits(work, blocking, after, since)

    traced, brief = call != ABSENT, duration <= _LONGEST_LATENCY_NS
    # One call launches a whole graph, and the call of a blocking copy returns long after it has queued the copy.
    queued = (returned <= start) | (call == work.call[before])
    queued |= np.isin(call, blocking.index) & (called[after] <= start) & brief
    by_host = traced & ~queued & (end - returned <= np.maximum(duration // 2, _LONGEST_LATENCY_NS))
    # Without its wait, the host would have been that much further ahead. A shorter one does not explain the gap.
    held = by_host & (2 * waited >= duration)
    changes_stream = work["stream"][before] != work["stream"][after]
    told_to_wait = _told_to_wait(work)[after]
    reasons = {
        Reason.HOST_COPY: held & np.isin(longest, blocking.index[blocking["copies"]]),
        Reason.HOST_SYNC: held,
        Reason.HOST_LATE: by_host,
        Reason.OTHER_STREAM: traced & np.where(brief, changes_stream, told_to_wait),
        Reason.QUEUED: traced & brief,
        Reason.UNKNOWN: np.ones(len(after), bool),
    }
    launch = work["launch"][after]
    return pd.DataFrame(
        {
            "start_ns": start,
            "duration_ns": duration,
            "reason": pd.array(list(map(str, reasons)), dtype=TEXT).take(np.argmax(list(reasons.values()), axis=0)),
            "launch": pd.arrays.IntegerArray(launch, launch == ABSENT),
            "call": texts_at(work.host_calls["name"], np.where(held, longest, ABSENT)),
            "host_range": host_range_during(work, np.where(by_host, call, ABSENT), start, end),
            "after": after,
            "wait": np.where(held, longest, ABSENT),
            "waited_ns": np.where(held, waited, 0),
        }
    )


def _waits(work: DeviceWork, blocking: pd.DataFrame, after: Integers, since: Integers) -> tuple[Integers, Integers]:
    """For each gap: the time of its thread's blocking calls that reach into it or lead up to it, and the longest."""
    waited, longest = np.zeros(len(after), np.int64), np.full(len(after), ABSENT)
    thread, process, until = work.of_call("thread")[after], work.of_call("process")[after], work["start"][after]
    for _, calls in blocking.sort_values("start").groupby(["process", "thread"], dropna=False):
        own = (process == integers(calls["process"])[0]) & (thread == integers(calls["thread"])[0])
        gaps = np.flatnonzero(own & (work.call[after] != ABSENT))
        starts, ends = calls["start"].to_numpy(), calls["end"].to_numpy()
        firsts = np.searchsorted(np.maximum.accumulate(ends), since[gaps], "right")
        stops = np.searchsorted(starts, work.of_call("start")[after[gaps]], "right")
        which, call = expand_ranges(np.maximum(firsts, stops - _CALLS_IN_ONE_WAIT), stops)
        blocked = np.maximum(np.minimum(ends[call], until[gaps[which]]) - starts[call], 0)
        np.add.at(waited, gaps[which], blocked)
        shortest_first = np.argsort(blocked, kind="stable")
        longest[gaps[which[shortest_first]]] = calls.index.to_numpy()[call[shortest_first]]
    return waited, longest


def _told_to_wait(work: DeviceWork) -> NDArray[np.bool_]:
    """For each row, whether it is the first that its stream was given after a wait for an event."""
    told, waits = np.zeros(len(work), bool), work.tables[schema.STREAM_WAITS.name]
    here = (waits["report"] == work.report).to_numpy() & np.isin(integers(waits["device"]), [work.device, ABSENT])
    called = work.of_call("start")
    for stream, asked in waits[here].dropna(subset="start_ns").groupby("stream")["start_ns"]:
        rows = np.flatnonzero((work["stream"] == stream) & (work.call != ABSENT))
        rows = rows[np.argsort(called[rows], kind="stable")]
        following = np.searchsorted(called[rows], integers(asked))
        told[rows[following[following < len(rows)]]] = True
    return told
