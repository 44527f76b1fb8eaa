"""A trace in Chrome's Trace Event format, which Perfetto opens, with what kernelscope knows of each launch."""

import gzip
import json
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from kernelscope.analysis.joining.join import joined_where_possible
from kernelscope.analysis.kernel.launch_limiters import launch_limiters
from kernelscope.analysis.lanes.clock import Span, run_clock
from kernelscope.analysis.lanes.layout import Lane, device_label, extent, lane_groups
from kernelscope.analysis.lanes.packing import nesting_tracks
from kernelscope.analysis.lanes.spans import counted_span, is_whole
from kernelscope.analysis.timeline import timeline
from kernelscope.analysis.timeline.gaps import REASON_LABELS
from kernelscope.analysis.timeline.tracks import tracks
from kernelscope.analysis.timeline.work import ABSENT
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.errors import ReportError
from kernelscope.exports.key_metrics import KEY_METRICS, MetricFilter, chosen_metrics
from kernelscope.exports.privacy import shareable_profile
from kernelscope.model import schema
from kernelscope.model.atomic import PathLike, whole_file
from kernelscope.model.frames import per_distinct_row
from kernelscope.model.profile import Profile, edited_whole, full_table, metric_names, metric_values, require_profile

_LAUNCH_FACTS = ["category", "library", "operator", "shapes", "module", "site", "region", "grid", "block"]
_JOIN_FACTS = ["replayed_ns", "counters_from"]
_COPY_FACTS = ["direction", "bytes", "bytes_per_s", "pageable"]
_CATEGORIES = {"ranges": "region", "regions": "gpu_region", "calls": "host_call", "idle": "idle"}
_EVENTS_AT_A_TIME = 50_000
# Perfetto shows a \u escape in the name of a track as it stands.
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def perfetto(profile: Profile, path: PathLike, *, metrics: MetricFilter = None, keep_paths: bool = False) -> Path:
    """Writes a trace that ui.perfetto.dev opens, gzipped if `path` ends in .gz.

    A launch goes by its title, and holds its full name, category, operator and, where it has counters, its limiter
    and the key metrics, or those that `metrics` names. A flow leads to it from the call that launched it.
    """
    require_profile(profile)
    profile = joined_where_possible(profile)
    require_times(profile)
    with whole_file(path) as draft, draft.open("wb") as file:
        write_trace(profile, file, gzipped=Path(path).suffix == ".gz", metrics=metrics, keep_paths=keep_paths)
    return Path(path)


def require_times(profile: Profile) -> None:
    if not tracks(profile):
        raise ReportError(f"there is no timeline to export. {timeline(profile).missing or 'No launch is selected.'}")


def write_trace(
    profile: Profile,
    file: BinaryIO,
    *,
    gzipped: bool,
    span: Span | None = None,
    metrics: MetricFilter = None,
    keep_paths: bool = False,
) -> None:
    """The selected launches, and all else that happened in `span` or, under a filter, while they ran."""
    profile = profile if keep_paths else edited_whole(profile, shareable_profile)
    events = _Events(profile, span, metrics)
    reports = profile.reports[["report", "path", "tool"]].astype(object).fillna("").to_dict("records")
    about = {"generator": "kernelscope", "first_gpu_work_ns": -events.zero, "reports": reports}
    stream = gzip.GzipFile("", "wb", 3, file, mtime=0) if gzipped else file
    stream.write(f'{{"displayTimeUnit":"ns","otherData":{_to_json(about)},"traceEvents":[\n'.encode(errors="replace"))
    for number, lines in enumerate(filter(None, events.batches())):
        stream.write(((",\n" if number else "") + ",\n".join(lines)).encode(errors="replace"))
    stream.write(b"\n]}\n")
    if gzipped:
        stream.close()


class _Events:
    """Events are written as text, since a million dicts would take ten times as long."""

    def __init__(self, profile: Profile, span: Span | None, metrics: MetricFilter) -> None:
        self._profile, self._groups = profile, lane_groups(profile)
        whole = extent([lane for group in self._groups for lane in group.lanes])
        filtered = None if is_whole(profile) else counted_span(profile)
        self._window = span or filtered or Span(whole.start - 1, whole.end + 1)
        self.zero = whole.start  # Perfetto drops what comes before 0
        self._launches = pd.Series(_launch_facts(profile, metrics), profile.launches["launch"].to_numpy())
        self._copies = per_distinct_row(full_table(profile, schema.TRANSFERS)[_COPY_FACTS], _copy_facts)
        streams = (lane for group in self._groups for lane in group.lanes if lane.kind == "stream")
        self._asked = np.concatenate([self._kept(lane)["call"] for lane in streams])
        self._calls: list[pd.DataFrame] = []
        self._work: list[pd.DataFrame] = []

    def batches(self) -> Iterator[list[str]]:
        ids = count(1)  # Perfetto takes a thread's id to be the same thread in every process
        for group in self._groups:
            pid = next(ids)
            yield _named("process", group.title, pid, pid)
            for lane in group.lanes:
                bars = self._kept(lane).sort_values(["start", "end"], ascending=[True, False], kind="stable")
                nests = lane.kind != "stream"
                track = nesting_tracks(bars["start"].to_numpy(), bars["end"].to_numpy()) if nests else bars["row"]
                for number, (_, own) in enumerate(bars.groupby(track)):
                    tid = next(ids)
                    yield _named("thread", lane.label + (f" ({number + 1})" if number else ""), pid, tid)
                    yield from self._slices(lane, own, f'"pid":{pid},"tid":{tid}')
        yield from self._flows()
        yield from self._samples(ids)

    def _kept(self, lane: Lane) -> pd.DataFrame:
        bars = lane.bars
        kept = (bars["start"] < self._window.end) & (bars["end"] > self._window.start)
        if lane.kind == "stream":
            kept &= (bars["launch"] == ABSENT) | bars["launch"].isin(self._launches.index)
        elif lane.kind == "calls":
            kept |= bars["call"].isin(self._asked)
        return bars[kept]

    def _slices(self, lane: Lane, bars: pd.DataFrame, place: str) -> Iterator[list[str]]:
        starts = bars["start"] - self.zero
        if "call" in bars:
            ends = pd.DataFrame({"call": bars["call"], "start": starts, "place": place})
            (self._work if lane.kind == "stream" else self._calls).append(ends)
        rows = pd.DataFrame({"start": starts, "length": bars["end"] - bars["start"], "facts": self._facts(lane, bars)})
        rows["launch"] = bars["launch"] if lane.kind == "stream" else ABSENT

        def event(start: int, length: int, facts: str, launch: int) -> str:
            args = "" if launch == ABSENT else f',"launch":{launch}'
            return f'{{"ph":"X",{place},"ts":{_microseconds(start)},"dur":{_microseconds(length)},{facts}{args}}}}}'

        return _in_batches(rows, event)

    def _facts(self, lane: Lane, bars: pd.DataFrame) -> Any:
        if lane.kind == "stream":
            facts = self._launches.reindex(bars["launch"].to_numpy()).to_numpy(object, copy=True)
            copied = bars["transfer"].to_numpy() != ABSENT
            facts[copied] = self._copies[bars["transfer"].to_numpy()[copied]]
            return facts
        category = _CATEGORIES[lane.kind]
        if lane.kind == "idle":
            return per_distinct_row(
                bars[["reason", "name"]],
                lambda reason, call: _open_args(REASON_LABELS[reason], category, {"reason": reason, "call": call}),
            )
        names = bars.reindex(columns=["name", "kind"])
        return per_distinct_row(names, lambda name, kind: _open_args(name or "", category, {"kind": kind}))

    def _flows(self) -> Iterator[list[str]]:
        if not (self._calls and self._work):
            return
        pairs = pd.concat(self._calls).merge(pd.concat(self._work), on="call", suffixes=("_call", "_work"))

        def flow(number: int, called: int, caller: str, start: int, stream: str) -> str:
            shared = f'"cat":"launch","name":"launch","id":{number}'
            return (
                f'{{"ph":"s",{caller},"ts":{_microseconds(called)},{shared}}},\n'
                f'{{"ph":"f","bp":"e",{stream},"ts":{_microseconds(start)},{shared}}}'
            )

        yield from _in_batches(pairs.drop(columns="call").reset_index(), flow)

    def _samples(self, ids: Iterator[int]) -> Iterator[list[str]]:
        samples = full_table(self._profile, schema.DEVICE_SAMPLES).rename(columns={"time_ns": "start_ns"})
        samples = samples.assign(time=run_clock(self._profile).starts(samples))
        samples = samples[samples["time"].between(max(self._window.start, self.zero), self._window.end)]
        for (report, device), own in samples[np.isfinite(samples["value"])].groupby(["report", "device"], dropna=False):
            pid = next(ids)
            yield _named("process", f"{device_label(self._profile, str(report), device)} · sampled metrics", pid, pid)
            names = per_distinct_row(own[["metric", "unit"]], lambda *parts: _to_json(_with_unit(*parts)))
            rows = pd.DataFrame(
                {"time": own["time"].astype(np.int64) - self.zero, "name": names, "value": own["value"]}
            )
            yield from _in_batches(rows.assign(pid=pid), _counter)


def _launch_facts(profile: Profile, metrics: MetricFilter) -> Any:
    held, launches = metric_names(profile), profile.launches
    names = chosen_metrics(held, metrics) or [name for name in KEY_METRICS if name in held]
    labels = [name if metrics else _with_unit(*KEY_METRICS[name]) for name in names]
    limiters = launch_limiters(profile)
    columns = [
        launches[["title", "kind", "kernel", *_LAUNCH_FACTS]],
        limiters.map(LIMITER_LABELS).where(limiters != "unknown").rename("limiter"),
        launches.reindex(columns=_JOIN_FACTS),
        metric_values(profile, names).replace([np.inf, -np.inf], np.nan).set_axis(launches.index),
    ]
    keys = ["kernel", *_LAUNCH_FACTS, "limiter", *_JOIN_FACTS, *labels]
    return per_distinct_row(
        pd.concat(columns, axis=1),
        lambda title, kind, *facts: _open_args(title, kind, dict(zip(keys, facts, strict=True))),
    )


def _copy_facts(*facts: Any) -> str:
    title = (facts[0] or "other").replace("_", " ").capitalize()
    return _open_args(title, "memset" if facts[0] == "memset" else "copy", dict(zip(_COPY_FACTS, facts, strict=True)))


def _open_args(name: str, category: str, args: dict[str, Any]) -> str:
    """The last members of an event, without the braces that close its `args` and itself."""
    known = {key: value for key, value in args.items() if value is not None and value != ""}
    return _to_json({"name": name, "cat": category, "args": known})[1:-2]


def _with_unit(label: str, unit: str | None) -> str:
    return f"{label} ({unit})" if unit else label


def _named(what: str, name: str, pid: int, tid: int) -> list[str]:
    facts = {f"{what}_name": {"name": name}, f"{what}_sort_index": {"sort_index": tid}}
    return [_to_json({"ph": "M", "pid": pid, "tid": tid, "name": key, "args": args}) for key, args in facts.items()]


def _counter(time: int, name: str, value: float, pid: int) -> str:
    return f'{{"ph":"C","pid":{pid},"ts":{_microseconds(time)},"name":{name},"args":{{"value":{value}}}}}'


def _microseconds(nanoseconds: int) -> str:
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03}"


def _in_batches(rows: pd.DataFrame, event: Callable[..., str]) -> Iterator[list[str]]:
    for first in range(0, len(rows), _EVENTS_AT_A_TIME):
        yield list(map(event, *(column.tolist() for _, column in rows.iloc[first:][:_EVENTS_AT_A_TIME].items())))
