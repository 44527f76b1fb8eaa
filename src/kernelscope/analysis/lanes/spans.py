"""The timeline's figures for a span of a run's clock, or for all of it."""

import numpy as np
import pandas as pd

from kernelscope.analysis.lanes.clock import Span, run_clock
from kernelscope.analysis.timeline.tables import device_table, gap_table, step_table, window_table
from kernelscope.analysis.timeline.tracks import tracks
from kernelscope.analysis.timeline.work import device_work
from kernelscope.model import schema
from kernelscope.model.profile import Profile, full_table, with_tables


def is_whole(profile: Profile) -> bool:
    """Whether no filter has taken a launch from the timeline."""
    found = tracks(profile)
    return len(found) == len(device_work(profile)) and all(track.is_whole for track in found)


def counted_span(profile: Profile) -> Span | None:
    """From the first time that the profile's figures count to the last."""
    zeros = run_clock(profile).zeros
    edges = [
        int(edge) - zeros[track.work.report]
        for track in tracks(profile)
        for edge in (track.windows.starts[0], track.windows.ends[-1])
    ]
    return Span(min(edges), max(edges)) if edges else None


def devices_within(profile: Profile, span: Span | None) -> pd.DataFrame:
    """The rows of `Timeline.devices`, of the devices whose own span reaches into this one."""
    if span is None or not (found := tracks(profile)):
        return device_table(profile)
    zeros = run_clock(profile).zeros
    parts = [window_table([track], *(zeros[track.work.report] + edge for edge in span)) for track in found]
    rows = pd.concat(parts, ignore_index=True)
    return rows[rows["span_ns"] > 0]


def gaps_within(profile: Profile, span: Span | None) -> pd.DataFrame:
    """The rows of `Timeline.gaps`, cut to the span, with their `start` on the run's clock."""
    gaps = gap_table(profile)
    starts = run_clock(profile).starts(gaps).astype(np.int64)
    ends = starts + gaps["duration_ns"].to_numpy()
    starts, ends = (np.clip(starts, *span), np.clip(ends, *span)) if span else (starts, ends)
    return gaps.assign(start=starts, duration_ns=ends - starts)[ends > starts]


def placed_steps(profile: Profile) -> pd.DataFrame:
    """The rows of `Timeline.steps`, with their `start` and `end` on the run's clock."""
    steps = step_table(profile)
    starts = run_clock(profile).starts(steps).astype(np.int64)
    return steps.assign(start=starts, end=starts + (steps["end_ns"] - steps["start_ns"]))


def with_transfers_within(profile: Profile, span: Span | None) -> Profile:
    """For a table of the copies that reach into the span. Its timeline would count the others as idle time."""
    if span is None:
        return profile
    transfers = full_table(profile, schema.TRANSFERS)
    return with_tables(profile, {schema.TRANSFERS.name: transfers[run_clock(profile).overlaps(transfers, span)]})
