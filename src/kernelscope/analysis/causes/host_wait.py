"""A host that waits for the GPU, which then has nothing queued and waits for the host."""

import numpy as np

from kernelscope.analysis.causes.reasoning.run_cause import Finding, RunCause, RunEvidence, RunSymptom
from kernelscope.analysis.causes.reasoning.steady_state import SteadyState
from kernelscope.analysis.timeline.host_side import host_range_during, main_name
from kernelscope.analysis.timeline.idle_shares import LONG_GAP_NS
from kernelscope.catalog.quantities import counted


def _detect(run: SteadyState) -> Finding | None:
    """Short gaps may be the profiler's doing, so only the long ones are sure."""
    if not (saving := run.idle("blocked_ns")):
        return None
    gaps, waits = run.examples("blocked_ns"), run.gaps[run.gaps["waited_ns"] > 0]
    if waits.empty:  # the wait lies outside the selection
        return None
    calls = run.work.host_calls.iloc[waits["wait"]]
    around = host_range_during(run.work, waits["wait"].to_numpy(), calls["start"].to_numpy(), calls["end"].to_numpy())
    call = main_name(waits["call"], waits["waited_ns"]) or "synchronisations and copies"
    place = main_name(waits.assign(around=around)["around"], waits["waited_ns"])
    meanwhile = main_name(gaps["host_range"], gaps["blocked_ns"])
    evidence = (
        f"The host blocks in {call}{place and f' within {place}'}, {counted(waits['wait'].nunique(), 'time')}. "
        f"The GPU then runs dry and idles for {run.worded(saving)}"
        f"{f', while the host is in {meanwhile}' if meanwhile not in ('', place) else ''}"
    )
    long_share = gaps["blocked_ns"][gaps["duration_ns"] >= LONG_GAP_NS].sum() / gaps["blocked_ns"].sum()
    longest = gaps["after"].iloc[int(np.argmax(gaps["blocked_ns"]))]
    return Finding(saving, saving * long_share, saving, saving, evidence, run.launch_at(longest), len(gaps))


HOST_WAIT = RunCause(
    "host_wait",
    "Host waits",
    "The faster side's host blocks less, and so keeps the GPU's queue filled.",
    change=lambda before, after: after.idle_after_waits_ns - before.idle_after_waits_ns,
    evidence=(
        RunEvidence("idle_after_waits_ns", "Idle after the host waited", "ns", lambda run: run.idle_after_waits_ns),
        RunEvidence("blocking_calls", "Blocking calls", "", lambda run: run.blocking_calls),
    ),
    symptoms=(
        RunSymptom(
            "blocked_host",
            "The host waits, and then the GPU does",
            "Queue the next work before you wait. Keep values on the GPU (no .item(), .cpu() or print in the loop), "
            "copy through pinned memory with non_blocking=True or cudaMemcpyAsync, and read results a step later.",
            _detect,
        ),
    ),
)
