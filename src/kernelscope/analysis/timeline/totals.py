"""A whole run in a few figures, to set against those of another."""

import math
from typing import NamedTuple

import pandas as pd

from kernelscope.analysis.timeline.host_side import blocking_calls
from kernelscope.analysis.timeline.idle_shares import idle_shares
from kernelscope.analysis.timeline.jobs import jobs
from kernelscope.analysis.timeline.tables import device_table
from kernelscope.analysis.timeline.tracks import Track
from kernelscope.analysis.timeline.work import Kind
from kernelscope.model import schema
from kernelscope.model.profile import Profile


class RunTotals(NamedTuple):
    """All but `elapsed_ns` are means over the GPUs that ran side by side, so that the four parts add up to it."""

    elapsed_ns: float
    compute_ns: float
    exposed_communication_ns: float
    exposed_transfer_ns: float
    idle_ns: float
    """With the time before a GPU's first work, and after its last, while another is at work."""
    summed_compute_ns: float
    summed_communication_ns: float
    summed_transfer_ns: float
    pageable_ns: float
    transferred_bytes: float
    launch_calls: float
    blocking_calls: float
    idle_after_waits_ns: float
    idle_for_launches_ns: float
    weight: float
    """What a nanosecond of any one kernel counts for in these figures."""

    @property
    def overlapped_ns(self) -> float:
        summed = self.summed_compute_ns + self.summed_communication_ns + self.summed_transfer_ns
        return summed - (self.elapsed_ns - self.idle_ns)

    def scaled(self, factor: float) -> "RunTotals":
        return RunTotals(*(figure * factor for figure in self))


def run_totals(profile: Profile) -> RunTotals | None:
    """None unless every report with launches is a trace. The times are NaN if a launch is untimed."""
    found, devices, launches = jobs(profile), device_table(profile), profile.launches
    if not found or not launches["report"].isin(devices["report"]).all():
        return None
    side_by_side = max(len(job.tracks) for job in found)
    busy = devices[["compute_ns", "exposed_communication_ns", "exposed_transfer_ns"]].sum() / side_by_side
    rest = pd.DataFrame([_of_track(track) for job in found for track in job.tracks]).sum(skipna=False) / side_by_side
    elapsed = float(sum(job.elapsed_ns for job in found))
    figures = {str(name): float(value) for name, value in (*busy.items(), *rest.items())}
    totals = RunTotals(elapsed, idle_ns=elapsed - busy.sum(), weight=1 / side_by_side, **figures)
    return totals.scaled(math.nan) if launches[["start_ns", "duration_ns"]].isna().any(axis=None) else totals


def _of_track(track: Track) -> dict[str, float]:
    work, gaps = track.work, idle_shares(track.work)
    inside = track.windows.length_within(work["start"], work["end"])
    gaps = gaps[track.holds(gaps["start_ns"].to_numpy())]
    moved = (work["kind"] == Kind.TRANSFER) & track.holds(work["start"])
    transfers = work.tables[schema.TRANSFERS.name].iloc[work["transfer"][moved]]
    return {
        **{f"summed_{kind.name.lower()}_ns": inside[work["kind"] == kind].sum() for kind in Kind},
        "pageable_ns": transfers["duration_ns"][transfers["pageable"].isin([True])].sum(),
        "transferred_bytes": transfers["bytes"].sum(skipna=False),
        "launch_calls": len(pd.unique(work["correlation"][track.selected])) if (work.call >= 0).any() else math.nan,
        "blocking_calls": track.holds(blocking_calls(work)["start"].to_numpy()).sum(),
        "idle_after_waits_ns": gaps["blocked_ns"].sum(),
        "idle_for_launches_ns": gaps["dispatch_ns"].sum() + gaps["busy_ns"].sum(),
    }
