"""What pinning and overlapping would save of a device's copies to and from the host."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.analysis.causes.reasoning.steady_state import Amounts, SteadyState
from kernelscope.analysis.timeline.host_side import WITH_THE_HOST
from kernelscope.analysis.timeline.work import Kind
from kernelscope.model import schema

# A smaller copy takes its time from latency, not from the link's rate.
_LARGE_BYTES = 256 * 1024
# Of a pageable copy's time. The least is what the trace's own fastest copy shows to be possible.
_USUAL_CUT, _GREATEST_CUT = 0.25, 0.5


class HostCopies(NamedTuple):
    rows: pd.DataFrame
    """The transfers, indexed by their rows of `work`."""
    exposed: Amounts
    """By step, their time that no kernel covers."""
    pageable: Amounts
    """The part of that which is pageable."""
    cuts: tuple[float, float, float]
    """The share of the pageable time that pinning saves: low, likely and high."""

    def hidden(self, run: SteadyState, cut: float) -> Amounts:
        """By step, what overlap saves once pinning has saved `cut`. Each direction has a copy engine of its own."""
        kernels = (run.parts["compute_ns"] + run.parts["exposed_communication_ns"]).to_numpy()
        left = 1 - cut * self.pageable_share
        engines = [
            run.time_in(run.track.active(self.rows.index[self.rows["direction"] == direction]))
            for direction in WITH_THE_HOST
        ]
        return np.maximum(kernels + self.exposed * left - np.maximum(kernels, np.max(engines, axis=0) * left), 0)

    @property
    def pageable_share(self) -> Amounts:
        return self.pageable / np.maximum(self.exposed, 1)


def host_copies(run: SteadyState) -> HostCopies:
    work = run.work
    moved = np.flatnonzero((work["kind"] == Kind.TRANSFER) & run.holds(work["start"]))
    rows = work.tables[schema.TRANSFERS.name].iloc[work["transfer"][moved]].set_axis(pd.Index(moved))
    rows = rows[rows["direction"].isin(WITH_THE_HOST)]
    pageable = rows[rows["pageable"].isin([True])]
    large = rows[(rows["bytes"] >= _LARGE_BYTES) & (rows["duration_ns"] > 0)]
    staged = large[large.index.isin(pageable.index)]
    fastest = (large["bytes"] / large["duration_ns"]).max()
    low = (staged["duration_ns"] - staged["bytes"] / fastest).sum()
    savings = (max(low, cut * staged["duration_ns"].sum()) for cut in (0, _USUAL_CUT, _GREATEST_CUT))
    low, likely, high = (saving / max(pageable["duration_ns"].sum(), 1) for saving in savings)
    return HostCopies(rows, _exposed(run, rows.index), _exposed(run, pageable.index), (low, likely, high))


def _exposed(run: SteadyState, rows: pd.Index) -> Amounts:
    return run.time_in(run.track.active(rows) & ~run.work.layers[Kind.COMMUNICATION])
