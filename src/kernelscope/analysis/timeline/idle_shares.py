"""Splits each gap among the things that would close it, so that no idle time is claimed twice."""

import numpy as np
import pandas as pd

from kernelscope.analysis.timeline.gaps import BY_THE_HOST, Reason, find_gaps
from kernelscope.analysis.timeline.steps import find_steps
from kernelscope.analysis.timeline.work import ABSENT, DeviceWork, integers, once_per_device
from kernelscope.model import schema

# No framework takes this long to dispatch one launch, unless the PyTorch profiler records every call on the way.
LONG_GAP_NS, _LONG_UNDER_PYTORCH_NS = 1_000_000, 3_000_000
# Between two kernels of a graph, in the sample resnet_graph_trace.
_GRAPH_GAP_NS = 400
# About as many launches as CUDA queues before a launch call blocks.
_DEEPEST_QUEUE = 1024


@once_per_device
def idle_shares(work: DeviceWork) -> pd.DataFrame:
    """`find_gaps`, with three parts of each gap's time. They need not add up to all of it.

    `blocked_ns`: a wait cost the host its lead. Without it, the host would be as far ahead as the wait was long,
    which also covers the late launches that follow. `dispatch_ns`: the cost of launching one by one. `busy_ns`: the
    host had other work to do.
    """
    gaps = find_gaps(work)
    duration, after = gaps["duration_ns"].to_numpy(), gaps["after"].to_numpy()
    late = gaps["reason"].isin(BY_THE_HOST).to_numpy() | (work.call == ABSENT).all()
    blocked = _covered_by_a_lead(work, gaps, duration * late)
    one_by_one = ~_in_a_graph(work)[after] & (duration < (_LONG_UNDER_PYTORCH_NS if work.by_pytorch else LONG_GAP_NS))
    dispatched = one_by_one & (late | (gaps["reason"] == Reason.QUEUED).to_numpy())
    return gaps.assign(
        blocked_ns=blocked,
        dispatch_ns=np.maximum(duration - blocked - _GRAPH_GAP_NS, 0) * dispatched,
        busy_ns=(duration - blocked) * (late & ~one_by_one),
    )


def _covered_by_a_lead(work: DeviceWork, gaps: pd.DataFrame, late_ns: np.ndarray) -> np.ndarray:
    """A lead lasts until the next wait or the end of the step, so a wait at start-up explains nothing later."""
    waited, after = gaps["waited_ns"].to_numpy(), gaps["after"].to_numpy()
    step = np.searchsorted(find_steps(work)["start"].to_numpy(), work["start"][after], "right")
    since = np.maximum.accumulate(np.where(waited > 0, np.arange(len(gaps)), 0))
    spent = np.cumsum(late_ns) - late_ns
    lasts = (step == step[since]) & (after - after[since] < _DEEPEST_QUEUE)
    return np.clip(waited[since] - (spent - spent[since]), 0, late_ns) * lasts


def _in_a_graph(work: DeviceWork) -> np.ndarray:
    launches = work.tables[schema.LAUNCHES.name]
    replays = integers(launches["launch"][launches["kind"] == "graph"])
    shares_a_call = pd.Index(work.call).duplicated(keep=False) & (work.call != ABSENT)
    return shares_a_call | np.isin(work["launch"], replays)
