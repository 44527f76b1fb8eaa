"""`kernelscope.timeline`."""

import pandas as pd

from kernelscope.analysis import missing
from kernelscope.analysis.timeline.collectives import collective_table, rank_table
from kernelscope.analysis.timeline.regions import region_table
from kernelscope.analysis.timeline.summaries import (
    host_call_summary,
    host_range_summary,
    sample_summary,
    transfer_summary,
)
from kernelscope.analysis.timeline.tables import device_table, gap_table, step_table, window_table
from kernelscope.analysis.timeline.tracks import Track, tracks
from kernelscope.analysis.timeline.work import ABSENT, device_work
from kernelscope.catalog.quantities import counted
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.profile import Profile, require_profile


class Timeline:
    """Where the elapsed time of a trace went. Get one from `kernelscope.timeline`.

    Times are whole nanoseconds on the clock of their own report. Each table is worked out when it is first read.
    """

    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    @property
    def devices(self) -> pd.DataFrame:
        """One row per report and device, with its `span_ns` and the four parts that add up to it."""
        return device_table(self._profile)

    @property
    def gaps(self) -> pd.DataFrame:
        """One row per stretch in which a device ran nothing, with its `reason` and the `launch` that ends it."""
        return gap_table(self._profile)

    @property
    def steps(self) -> pd.DataFrame:
        """One row per device and step, with the same parts as `devices`. Empty if the run shows no steps."""
        return step_table(self._profile)

    @property
    def regions(self) -> pd.DataFrame:
        """One row per device and region, with the same parts. Each range runs from its first GPU work to its last."""
        return region_table(self._profile)

    @property
    def collectives(self) -> pd.DataFrame:
        """One row per collective and device that took part, with the time it spent waiting for the last to arrive."""
        return collective_table(self._profile).drop(columns="job")

    @property
    def ranks(self) -> pd.DataFrame:
        """One row per device that took part in collectives: its waiting, the waiting it caused, and the `straggler`."""
        return rank_table(self._profile)

    @property
    def transfers(self) -> pd.DataFrame:
        """One row per direction of copies, with its rate and the share that went through pageable memory."""
        return transfer_summary(self._profile)

    @property
    def host_calls(self) -> pd.DataFrame:
        """One row per function of the GPU's API, with the host's time in it. Filters do not apply."""
        return host_call_summary(self._profile)

    @property
    def host_ranges(self) -> pd.DataFrame:
        """One row per name of a range, with the host's time in it, whether or not it holds a launch. Unfiltered too."""
        return host_range_summary(self._profile)

    @property
    def samples(self) -> pd.DataFrame:
        """One row per device and metric that nsys sampled, with its mean and maximum within the span."""
        return sample_summary(self._profile)

    @property
    def missing(self) -> str:
        """What the profile lacks for a full timeline, and how to record it."""
        return missing.missing_text(lacking(self._profile))

    def __repr__(self) -> str:
        devices = self.devices
        if devices.empty:
            return f"<Timeline: {self.missing or 'no launches'}>"
        idle = devices["idle_ns"].sum() / max(devices["span_ns"].sum(), 1)
        return f"<Timeline of {counted(len(devices), 'device')}, idle for {idle:.0%} of the time>"


def timeline(profile: Profile) -> Timeline:
    """Splits each device's span into compute, exposed communication, exposed copies and idle time.

    Under a filter, the span is the stretches in which the selected launches follow one another. All that ran in them
    counts, so a launch that was filtered out is never idle time.
    """
    require_profile(profile)
    return Timeline(profile)


def window_breakdown(profile: Profile, start_ns: int, end_ns: int) -> pd.DataFrame:
    """The columns of `Timeline.devices` for this part of each device's span, on its report's clock and unfiltered."""
    return window_table([Track.whole(work) for work in device_work(profile)], start_ns, max(start_ns, end_ns))


def lacking(profile: Profile) -> list[Diagnostic]:
    found, launches = tracks(profile), profile.launches
    if not found:
        return [missing.NO_TIMES.of("timeline")] if len(launches) or not device_work(profile) else []
    reports = list({track.work.report for track in found})
    untimed = sum(
        int((events["report"].isin(reports) & events[["start_ns", "duration_ns"]].isna().any(axis=1)).sum())
        for events in (launches, profile.transfers)
    )
    uncalled = any((track.work.call == ABSENT).all() for track in found) and device_table(profile)["idle_ns"].any()
    return [
        *([missing.SOME_UNTIMED.of("timeline", count=untimed)] if untimed else []),
        *([missing.NO_HOST_CALLS.of("timeline")] if uncalled else []),
    ]
