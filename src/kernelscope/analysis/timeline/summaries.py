"""A trace's copies, API calls, ranges and sampled device metrics, each summed up."""

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import Rollup
from kernelscope.analysis.timeline.tracks import tracks
from kernelscope.analysis.timeline.work import integers
from kernelscope.model import schema
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import conform
from kernelscope.model.profile import Profile, full_table
from kernelscope.model.range_names import parse_range_name
from kernelscope.model.scopes import numberless

PAGEABLE_NOTE = (
    "A copy to or from pageable memory is staged through a buffer, blocks the host and cannot overlap other work. "
    "Pin it: cudaMallocHost, or pin_memory=True in PyTorch."
)

_CALLS = {
    **{"name": TEXT, "kind": TEXT, "calls": "int64"},
    **dict.fromkeys(["duration_ns", "share", "mean_ns", "max_ns"], "float64"),
}
_RANGES = {"name": TEXT, "domain": TEXT, "ranges": "int64", "duration_ns": "float64", "projected_ns": "float64"}
_SAMPLES = {
    **{"report": TEXT, "device": "Int64", "metric": TEXT, "unit": TEXT, "samples": "int64"},
    **dict.fromkeys(["mean", "max"], "float64"),
}


def transfer_summary(profile: Profile) -> pd.DataFrame:
    """Copies and memsets by direction, longest first. A rate is summed bytes over summed time.

    `pageable_share` is of the time, and missing where the trace does not say what memory was used.
    """
    transfers = full_table(profile, schema.TRANSFERS)
    directions, amounts = Rollup.of_rows(transfers, ["direction"], sort=True), transfers[["bytes", "duration_ns"]]
    totals = directions.total(amounts)
    kinds = transfers["pageable"].where(amounts.notna().all(axis=1))
    pageable, pinned = (directions.total_of_known(amounts[kinds.isin([kind])]) for kind in (True, False))
    known = pageable["duration_ns"].add(pinned["duration_ns"], fill_value=0)
    table = pd.DataFrame(
        {
            "transfers": directions.total(transfers["invocations"]).astype("int64"),
            **totals,
            "bytes_per_s": _rate(totals),
            "pageable_share": pageable["duration_ns"].fillna(0) / known,
            "pageable_bytes_per_s": _rate(pageable),
            "pinned_bytes_per_s": _rate(pinned),
        }
    )
    return table.sort_values("duration_ns", ascending=False).reset_index()


def _rate(totals: pd.DataFrame) -> pd.Series:
    return totals["bytes"] * 1e9 / totals["duration_ns"].where(totals["duration_ns"] > 0)


def host_call_summary(profile: Profile) -> pd.DataFrame:
    """Longest first. `share` is of the time in all calls, on all threads."""
    calls = full_table(profile, schema.HOST_CALLS)
    groups = calls.assign(one_ns=calls["duration_ns"].where(calls["invocations"] == 1)).groupby("name", observed=True)
    count, time = groups["invocations"].sum(), groups["duration_ns"].sum(min_count=1)
    table = pd.DataFrame({"kind": groups["kind"].first(), "calls": count, "duration_ns": time})
    table = table.assign(share=time / time.sum(), mean_ns=time / count, max_ns=groups["one_ns"].max())
    return conform(table.sort_values("duration_ns", ascending=False).reset_index(), _CALLS)


def host_range_summary(profile: Profile, *, fold: bool = False) -> pd.DataFrame:
    """By name, longest first. `duration_ns` is the host's, and `projected_ns` is known only from nsys's summary."""
    ranges = full_table(profile, schema.HOST_RANGES)
    names = {exact: parse_range_name(exact).plain for exact in ranges["range_name"].dropna().unique()}
    names = {exact: numberless(plain) for exact, plain in names.items()} if fold else names
    groups = ranges.assign(name=ranges["range_name"].map(names)).groupby(
        ["name", "domain"], observed=True, dropna=False
    )
    table = groups[["duration_ns", "projected_ns"]].sum(min_count=1).assign(ranges=groups["invocations"].sum())
    return conform(table.sort_values(["projected_ns", "duration_ns"], ascending=False).reset_index(), _RANGES)


def sample_summary(profile: Profile) -> pd.DataFrame:
    """Of a device that ran nothing, every sample counts."""
    samples = full_table(profile, schema.DEVICE_SAMPLES)
    kept = np.ones(len(samples), bool)
    for track in tracks(profile) if len(samples) else []:
        own = (samples["report"] == track.work.report).to_numpy() & (integers(samples["device"]) == track.work.device)
        kept[own] = track.holds(integers(samples["time_ns"])[own])
    groups = samples[kept].groupby(["report", "device", "metric"], observed=True, sort=False, dropna=False)
    table = groups.agg(unit=("unit", "first"), samples=("value", "count"), mean=("value", "mean"), max=("value", "max"))
    return conform(table.reset_index().sort_values(["report", "device"], kind="stable"), _SAMPLES)
