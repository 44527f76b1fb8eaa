"""Regions projected onto the GPU: each range from the start of its first work to the end of its last."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from kernelscope.analysis.region_tree import region_times
from kernelscope.analysis.timeline.intervals import Integers, expand_ranges
from kernelscope.analysis.timeline.jobs import jobs
from kernelscope.analysis.timeline.summaries import host_range_summary
from kernelscope.analysis.timeline.tracks import BREAKDOWN, Track, by_device, with_hidden_share
from kernelscope.analysis.timeline.work import ABSENT, DeviceWork, integers
from kernelscope.model import schema
from kernelscope.model.dtypes import TEXT
from kernelscope.model.nvtx import PUSH_POP
from kernelscope.model.profile import Profile, full_table, is_unfiltered
from kernelscope.model.range_names import parse_range_name

_COUNTS = dict.fromkeys(["ranges", "launches", "kernel_ns"], "int64")
_NAMES = {"region": TEXT, "name": TEXT, "depth": "int64", "domain": TEXT}


def region_table(profile: Profile, *, fold: bool = False) -> pd.DataFrame:
    """Each device's regions in tree order. `ranges` says how often a region was entered."""
    tree, members = region_times(profile, fold=fold)
    table = _projected(profile, tree, members)
    named = table.join(tree[list(_NAMES)], on="node")
    return named[["report", "device", *_NAMES, *BREAKDOWN, *_COUNTS]]


def elapsed_times(profile: Profile, tree: pd.DataFrame, members: Sequence[Integers]) -> pd.DataFrame:
    """For each node of `region_times`: `elapsed_ns` and `idle_ns`. Of devices that ran together, the slowest counts."""
    if not jobs(profile):
        return pd.DataFrame({"elapsed_ns": _from_summary(profile, tree), "idle_ns": np.nan})
    rows = _projected(profile, tree, members).sort_values("span_ns").drop_duplicates(["job", "node"], keep="last")
    times = rows.groupby("node")[["span_ns", "idle_ns"]].sum().rename(columns={"span_ns": "elapsed_ns"})
    return times.reindex(tree.index).astype(float)


def _from_summary(profile: Profile, tree: pd.DataFrame) -> pd.Series:
    """nsys's own projection. It goes by a range's name alone, and knows nothing of filters."""
    keys = ["name", "domain"]
    times = tree[keys].merge(host_range_summary(profile), "left", keys)["projected_ns"].set_axis(tree.index)
    return times.where(~tree.duplicated(keys, keep=False) & is_unfiltered(profile))


def _projected(profile: Profile, tree: pd.DataFrame, members: Sequence[Integers]) -> pd.DataFrame:
    """A row per device and `node` of `region_times`, with the `job` that the device belongs to."""
    found = jobs(profile)
    placed = _with_range_names(profile, tree, members) if found else pd.DataFrame()
    parts = [
        (track.work, _of_track(track, placed).assign(job=position))
        for position, job in enumerate(found)
        for track in job.tracks
    ]
    return by_device(parts, {"job": "int64", "node": "int64", **BREAKDOWN, **_COUNTS})


def _with_range_names(profile: Profile, tree: pd.DataFrame, members: Sequence[Integers]) -> pd.DataFrame:
    """A row per `node` and `launch` inside it, with the exact `range_name` that puts it there."""
    node = np.repeat(np.arange(len(members)), [len(launches) for launches in members])
    placed = pd.DataFrame({"node": node, "launch": np.concatenate([np.zeros(0, np.int64), *members])})
    nvtx = full_table(profile, schema.NVTX).sort_values(["launch", "depth"], kind="stable")
    stacks = pd.concat([tree[["domain", "kind"]], nvtx[["domain", "kind"]]]).groupby(["domain", "kind"]).ngroup()
    of_node, of_row = np.split(stacks.to_numpy(), [len(tree)])
    nested = nvtx.groupby(["launch", of_row]).cumcount().where(nvtx["kind"] == PUSH_POP, 0)
    around = nvtx[["launch", "range_name"]].assign(stack=of_row, depth=nested)
    placed = placed.assign(
        stack=of_node[node], depth=tree["depth"].where(tree["path"].map(len) > 0, -1).to_numpy()[node]
    )
    placed = placed.merge(around, "left", ["launch", "stack", "depth"])
    # Start/end ranges do not nest, so only their names tell those around one launch apart.
    rivals = placed[placed.duplicated(["node", "launch"], keep=False)]
    names = zip(rivals["range_name"], tree["name"].take(rivals["node"].to_numpy()), strict=True)
    others = [not _goes_by(parse_range_name(exact).plain, name) for exact, name in names]
    return placed.drop(rivals.index[np.array(others, bool)]).drop_duplicates(["node", "launch"])


def _goes_by(plain: str, folded: str) -> bool:
    return plain == folded or fnmatchcase(plain, folded)


def _of_track(track: Track, placed: pd.DataFrame) -> pd.DataFrame:
    work = track.work
    launched = np.flatnonzero(work["launch"] != ABSENT)
    turn = pd.Index(work["launch"][launched]).get_indexer(pd.Index(placed["launch"]))
    placed = placed.assign(turn=turn)[turn != ABSENT].sort_values(["node", "turn"])
    row = launched[placed["turn"].to_numpy()]
    ranges = work.host_ranges
    entered = ranges_around(work, row, placed["range_name"], ranges)
    # Where the range itself is not on record, launches that follow one another are taken to share it.
    run = np.cumsum(np.diff(placed["turn"].to_numpy(), prepend=0) != 1)
    start, end = work["start"][row], work["end"][row]
    windows = (
        pd.DataFrame({"start": start, "end": end, "kernel_ns": end - start})
        .groupby([placed["node"].to_numpy(), np.where(entered == ABSENT, ABSENT - run, entered)])
        .agg(start=("start", "min"), end=("end", "max"), launches=("end", "size"), kernel_ns=("kernel_ns", "sum"))
        .rename_axis(["node", "range"])
        .reset_index()
    )
    windows = with_copies(work, windows, ranges).sort_values(["node", "start"], ignore_index=True)
    reached = windows.groupby("node")["end"].cummax()
    follows = windows["node"].duplicated().to_numpy()
    fresh = np.where(follows, np.maximum(windows["start"], np.roll(reached, 1)), windows["start"])
    parts = track.breakdown(fresh, reached).assign(ranges=1, **windows[["launches", "kernel_ns"]])
    return with_hidden_share(parts.groupby(windows["node"]).sum()).reset_index()


def ranges_around(work: DeviceWork, rows: Integers, names: pd.Series, ranges: pd.DataFrame) -> Integers:
    """The position of the range of each name that was open at the call: on its thread, or else in its process."""
    codes, known = pd.factorize(ranges["range_name"])
    ids = ["process", "thread"]
    opened = pd.DataFrame({"name": codes, **{key: integers(ranges[key]) for key in [*ids, "start"]}}).reset_index()
    name = known.get_indexer(pd.Index(names))
    calls = pd.DataFrame({"name": name, **{key: work.of_call(key)[rows] for key in [*ids, "start"]}})
    calls = calls[(name != ABSENT) & (work.call[rows] != ABSENT)].sort_values("start", kind="stable")
    found = np.full(len(rows), ABSENT)
    for keys in (["name", *ids], ["name", "process"]):
        latest = pd.merge_asof(calls, opened, on="start", by=keys)["index"].to_numpy(np.int64, na_value=ABSENT)
        inside = (latest != ABSENT) & (calls["start"].to_numpy() <= np.r_[ranges["end"].to_numpy(), 0][latest])
        found[calls.index[inside]] = latest[inside]
        calls = calls[~inside]
    return found


def with_copies(work: DeviceWork, windows: pd.DataFrame, ranges: pd.DataFrame) -> pd.DataFrame:
    """Widens each window to the transfers that were asked for inside its range."""
    starts, ends = windows["start"].to_numpy().copy(), windows["end"].to_numpy().copy()
    recorded = np.flatnonzero(windows["range"] >= 0)
    own = ranges.iloc[windows["range"].to_numpy()[recorded]]
    asked = pd.DataFrame({key: work.of_call(key) for key in ("process", "thread", "start")})
    asked = asked[(work["transfer"] != ABSENT) & (work.call != ABSENT)].sort_values("start", kind="stable")
    for (process, thread), calls in asked.groupby(["process", "thread"]):
        here = (integers(own["process"]) == process) & np.isin(integers(own["thread"]), np.array([thread, ABSENT]))
        called = calls["start"].to_numpy()
        which, call = expand_ranges(*(np.searchsorted(called, own[edge].to_numpy()[here]) for edge in ("start", "end")))
        np.minimum.at(starts, recorded[here][which], work["start"][calls.index[call]])
        np.maximum.at(ends, recorded[here][which], work["end"][calls.index[call]])
    return windows.assign(start=starts, end=ends)
