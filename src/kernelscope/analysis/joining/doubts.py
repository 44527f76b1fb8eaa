"""Reasons to doubt that a report's counters describe the traced launches, and counters that went unused."""

from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from kernelscope.analysis.groupings import distinct_titles
from kernelscope.catalog.quantities import format_quantity
from kernelscope.linking.replays import REPLAY_OVERHEAD_NS
from kernelscope.model import problems, schema
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.profile import Profile

# Base clocks alone make a kernel up to about 1.4 times as long as boost clocks.
_FAR_RATIO = 1.5
_FAR_NS = 2 * REPLAY_OVERHEAD_NS
_NOTABLE_SHARE = 0.05


def doubts(
    launches: pd.DataFrame, counters: Profile, found: pd.DataFrame, in_trace: Mapping[str, Collection[int]]
) -> Iterator[Diagnostic]:
    """`launches` are the joined ones. `found` and `in_trace` are those of `Links`."""
    linked = launches[launches["launch"].isin(found.index)]
    for name, replays in counters.launches.groupby("report", sort=False):
        report, served = str(name), linked[linked["replay"].isin(replays["launch"])]
        absent = replays[~replays["launch"].isin(in_trace.get(report, ())) & ~replays["failed"]]
        if served.empty:
            yield (problems.NO_NEW_COUNTERS if in_trace.get(report) else problems.NO_KERNEL_IN_TRACE).of(report)
            continue
        if len(absent):
            titles = absent.sort_values("duration_ns", ascending=False, kind="stable")["title"].unique().tolist()
            yield problems.KERNELS_NOT_IN_TRACE.of(report, count=int(absent["invocations"].sum()), kernels=titles)
        yield from _other_gpu(report, served, replays)
    yield from _far_durations(linked, counters.launches, launches["duration_ns"].sum())


def durations_differ(rows: pd.DataFrame) -> pd.Series:
    """For rows with the trace's and ncu's summed times, and `invocations`."""
    traced, replayed = (rows[name] / rows["invocations"] for name in ("duration_ns", schema.REPLAYED_NS))
    longer, shorter = np.maximum(traced, replayed), np.minimum(traced, replayed)
    return pd.Series((longer > _FAR_RATIO * shorter) & (longer - shorter > _FAR_NS), rows.index)


def _far_durations(linked: pd.DataFrame, replays: pd.DataFrame, total_ns: float) -> Iterator[Diagnostic]:
    """One warning, since people often record each kernel into a file of its own."""
    times = ["duration_ns", schema.REPLAYED_NS, "invocations"]
    by_replay = linked.dropna(subset=times).groupby(["replay", "title", "short_name"])[times].sum().reset_index()
    far = by_replay[durations_differ(by_replay)]
    if far.empty or far["duration_ns"].sum() < _NOTABLE_SHARE * total_ns:
        return
    kernels = far.groupby(distinct_titles(far))[times].sum().sort_values("duration_ns", ascending=False)
    each = kernels.div(kernels["invocations"], axis=0).map(format_quantity, unit="ns")
    listed = each.index + " (" + each[schema.REPLAYED_NS] + " against " + each["duration_ns"] + ")"
    report = replays.set_index("launch")["report"][far.nlargest(1, "duration_ns")["replay"].item()]
    yield problems.DURATIONS_DIFFER.of(report, share=far["duration_ns"].sum() / total_ns, kernels=list(listed))


def _other_gpu(report: str, served: pd.DataFrame, replays: pd.DataFrame) -> Iterator[Diagnostic]:
    for column, prefix in (("device_name", ""), ("compute_capability", "compute capability ")):
        traced, counted = (
            {name.removeprefix("NVIDIA ") for name in side[column].dropna().unique()} for side in (served, replays)
        )
        if traced and counted:
            if not traced & counted:
                named = {"traced": prefix + ", ".join(sorted(traced)), "counted": prefix + ", ".join(sorted(counted))}
                yield problems.COUNTED_ON_OTHER_GPU.of(report, **named)
            return
