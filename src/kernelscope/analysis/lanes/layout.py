"""Sorts a trace's ranges, calls, GPU work and gaps into lanes, for the timeline and its export."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from kernelscope.analysis.lanes.clock import Span, run_clock
from kernelscope.analysis.lanes.packing import levels
from kernelscope.analysis.timeline.gaps import find_gaps
from kernelscope.analysis.timeline.regions import ranges_around, with_copies
from kernelscope.analysis.timeline.work import ABSENT, DeviceWork, device_work, integers
from kernelscope.model import schema
from kernelscope.model.nvtx import DEFAULT_DOMAIN
from kernelscope.model.profile import Profile, full_table, once_per_profile

LaneKind = Literal["ranges", "calls", "regions", "stream", "idle"]


@dataclass(frozen=True, eq=False)
class Lane:
    kind: LaneKind
    label: str
    bars: pd.DataFrame
    """By `row` and `start`, which like `end` is on the run's clock. No two of a row overlap. By kind, also:

    - ranges, and regions, which are their work on the GPU: `name`
    - calls: `name`, `kind`, and `call`, which numbers the calls of the run
    - stream: the `launch`'s id or the `transfer`'s position in that table, and the `call` that asked for it
    - idle: `reason`, the `launch` that ends it, and the `name` of a call that blocked the host
    """

    @property
    def rows(self) -> int:
        return int(self.bars["row"].iloc[-1]) + 1


@dataclass(frozen=True, eq=False)
class Group:
    """A device, or a process of the host."""

    title: str
    lanes: list[Lane]


@once_per_profile
def lane_groups(profile: Profile) -> list[Group]:
    """For each report, its host and then its devices.

    The GPU's work is all that was loaded. A range that holds only launches that were filtered out is left out.
    """
    devices, nvtx = device_work(profile), profile.nvtx
    groups, first_call = [], 0
    for report, zero in run_clock(profile).zeros.items():
        own = [work for work in devices if work.report == report]
        ranges = own[0].host_ranges.rename(columns={"range_name": "name"})
        projected = [_projected(work, nvtx).join(ranges["name"]) for work in own]
        if len(nvtx) < len(loaded := own[0].tables[schema.NVTX.name]):
            around_any = np.concatenate([_projected(work, loaded).index for work in own])
            ranges = ranges.drop(np.setdiff1d(around_any, np.concatenate([regions.index for regions in projected])))
        calls = own[0].host_calls.assign(call=np.arange(len(own[0].host_calls)) + first_call)
        groups += _host_groups(report_label(profile, report), ranges, calls, zero)
        groups += [
            Group(_device_title(profile, work), list(_device_lanes(work, regions, zero, first_call)))
            for work, regions in zip(own, projected, strict=True)
        ]
        first_call += len(calls)
    return groups


def extent(lanes: list[Lane]) -> Span:
    return Span(
        min(int(lane.bars["start"].min()) for lane in lanes), max(int(lane.bars["end"].max()) for lane in lanes)
    )


def report_label(profile: Profile, report: str) -> str:
    """What tells a trace from the run's others: its rank, or else its name. Nothing, for the only one."""
    traced = list(run_clock(profile).zeros)
    ranks = full_table(profile, schema.REPORTS).set_index("report")["rank"][traced]
    if ranks.notna().all() and ranks.is_unique:
        return f"Rank {ranks[report]}"
    return report if len(traced) > 1 else ""


def device_label(profile: Profile, report: str, device: int | None) -> str:
    return _title(report_label(profile, report), "GPU" if pd.isna(device) or device == ABSENT else f"GPU {device}")


def _title(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def _device_title(profile: Profile, work: DeviceWork) -> str:
    launches = work.tables[schema.LAUNCHES.name]
    names = launches["device_name"][launches["launch"] == work["launch"].max()].dropna()
    return _title(device_label(profile, work.report, work.device), *names.str.removeprefix("NVIDIA "))


def _host_groups(label: str, ranges: pd.DataFrame, calls: pd.DataFrame, zero: int) -> list[Group]:
    """Within each process, the threads that launch work come first, in the order in which they began."""
    threads: dict[tuple[int, int], list[Lane]] = {}
    for key, own in _by_thread(ranges):
        for domain, of_domain in own.groupby("domain", observed=True, dropna=False, sort=False):
            name = "Regions" if pd.isna(domain) or domain == DEFAULT_DOMAIN else str(domain)
            threads.setdefault(key, []).append(_lane("ranges", _on_thread(name, key), of_domain, zero, ["name"]))
    launching = set()
    for key, own in _by_thread(calls):
        threads.setdefault(key, []).append(
            _lane("calls", _on_thread("Calls", key), own, zero, ["name", "kind", "call"])
        )
        launching |= {key} if (own["kind"] == "launch").any() else set()
    ordered = sorted(threads, key=lambda key: (key not in launching, extent(threads[key]).start))
    processes = sorted({process for process, _ in threads})
    return [
        Group(
            _title(label, "Host", f"process {process}" if len(processes) > 1 and process != ABSENT else ""),
            [lane for key in ordered if key[0] == process for lane in threads[key]],
        )
        for process in processes
    ]


def _on_thread(label: str, key: tuple[int, int]) -> str:
    return label if key[1] == ABSENT else f"{label} #{key[1]}"


def _by_thread(events: pd.DataFrame) -> Iterator[tuple[tuple[int, int], pd.DataFrame]]:
    for (process, thread), own in events.groupby([integers(events["process"]), integers(events["thread"])]):
        yield (int(str(process)), int(str(thread))), own


def _projected(work: DeviceWork, nvtx: pd.DataFrame) -> pd.DataFrame:
    """Under its position, each range's `start` and `end` on this device, and its `depth` among a launch's ranges."""
    launched = np.flatnonzero(work["launch"] != ABSENT)
    rows = np.r_[launched, ABSENT][pd.Index(work["launch"][launched]).get_indexer(pd.Index(nvtx["launch"]))]
    nvtx, rows = nvtx[rows != ABSENT], rows[rows != ABSENT]
    around = ranges_around(work, rows, nvtx["range_name"], work.host_ranges)
    inside = pd.DataFrame({"start": work["start"][rows], "end": work["end"][rows], "depth": nvtx["depth"].to_numpy()})
    windows = inside.groupby(around).agg({"start": "min", "end": "max", "depth": "max"}).drop(ABSENT, errors="ignore")
    return with_copies(work, windows.assign(range=windows.index), work.host_ranges)


def _device_lanes(work: DeviceWork, regions: pd.DataFrame, zero: int, first_call: int) -> Iterator[Lane]:
    if len(regions):
        yield _lane("regions", "Regions", regions, zero, ["name"])
    rows = work.rows.assign(call=np.where(work.call == ABSENT, ABSENT, work.call + first_call))
    for stream, own in rows.groupby("stream"):
        label = "Work" if stream == ABSENT else f"Stream {stream}"
        yield _lane("stream", label, own, zero, ["launch", "transfer", "call"])
    gaps = find_gaps(work)
    if len(gaps):
        ends, launches = gaps["start_ns"] + gaps["duration_ns"], integers(gaps["launch"])
        gaps = gaps.assign(start=gaps["start_ns"], end=ends, launch=launches, name=gaps["call"])
        yield _lane("idle", "Idle", gaps, zero, ["reason", "launch", "name"])


def _lane(kind: LaneKind, label: str, events: pd.DataFrame, zero: int, columns: list[str]) -> Lane:
    starts, ends = events["start"].to_numpy() - zero, events["end"].to_numpy() - zero
    depths = events["depth"].to_numpy() if "depth" in events else np.zeros(len(events), np.int64)
    order = np.lexsort((-ends, starts, depths))
    starts, ends = starts[order], ends[order]
    edges = np.flatnonzero(np.diff(depths[order])) + 1
    level = [levels(*times) for times in zip(np.split(starts, edges), np.split(ends, edges), strict=True)]
    firsts = np.cumsum([0, *(of_depth.max() + 1 for of_depth in level)])
    row = np.concatenate([first + of_depth for first, of_depth in zip(firsts, level, strict=False)])
    bars = events[columns].take(order).assign(start=starts, end=ends, row=row)
    return Lane(kind, label, bars.sort_values("row", kind="stable", ignore_index=True))
