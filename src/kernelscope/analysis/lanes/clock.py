"""One clock for all the reports of a run, which reads 0 when its first GPU work starts."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.analysis.timeline.work import device_work
from kernelscope.model import schema
from kernelscope.model.profile import Profile, full_table, once_per_profile


class Span(NamedTuple):
    """In nanoseconds on the run's clock."""

    start: int
    end: int


class Clock(NamedTuple):
    zeros: dict[str, int]
    """By report, what its own clock reads at 0."""
    shared: bool
    """False if the reports are not known to have run at the same time. Each then starts at 0."""

    def starts(self, events: pd.DataFrame) -> NDArray[np.float64]:
        """For rows with a `report` and a `start_ns`. NaN for those that are untimed."""
        codes, reports = pd.factorize(events["report"])
        zeros = pd.array([self.zeros.get(report) for report in reports], dtype="Int64").take(codes, allow_fill=True)
        return (events["start_ns"] - zeros).to_numpy(float, na_value=np.nan)

    def overlaps(self, events: pd.DataFrame, span: Span) -> NDArray[np.bool_]:
        starts = self.starts(events)
        ends = starts + np.maximum(events["duration_ns"].to_numpy(float), 1)
        return (starts < span.end) & (ends > span.start)


@once_per_profile
def run_clock(profile: Profile) -> Clock:
    """It is the same under every filter."""
    firsts: dict[str, int] = {}
    lasts: dict[str, int] = {}
    for work in device_work(profile):
        first, last = int(work.span.starts[0]), int(work.span.ends[0])
        firsts[work.report] = min(first, firsts.get(work.report, first))
        lasts[work.report] = max(last, lasts.get(work.report, last))
    stated = full_table(profile, schema.REPORTS).set_index("report")["epoch_ns"][list(firsts)]
    if len(firsts) < 2 or stated.isna().any():
        return Clock(firsts, len(firsts) < 2)
    epochs = dict(zip(firsts, map(int, stated), strict=True))
    begun = [firsts[report] + epoch for report, epoch in epochs.items()]
    if max(begun) > min(lasts[report] + epoch for report, epoch in epochs.items()):
        return Clock(firsts, False)
    return Clock({report: min(begun) - epoch for report, epoch in epochs.items()}, True)


def is_traced(profile: Profile) -> bool:
    """Whether any launch or copy says when it ran."""
    return bool(run_clock(profile).zeros)
