"""Work that could run side by side, and runs in turn."""

import numpy as np

from kernelscope.analysis.causes.reasoning.host_copies import host_copies
from kernelscope.analysis.causes.reasoning.run_cause import Finding, RunCause, RunEvidence, RunSymptom, exposed_part
from kernelscope.analysis.causes.reasoning.steady_state import Amounts, SteadyState
from kernelscope.analysis.causes.transfers import copies_change
from kernelscope.analysis.timeline.intervals import Intervals
from kernelscope.analysis.timeline.totals import RunTotals
from kernelscope.analysis.timeline.work import Kind
from kernelscope.catalog.quantities import counted


def _change(before: RunTotals, after: RunTotals) -> float:
    """The change in busy time that no change in the time of kernels or copies accounts for."""
    exposed = after.exposed_communication_ns - before.exposed_communication_ns
    communication = exposed_part(after.summed_communication_ns - before.summed_communication_ns, exposed)
    busy = (after.elapsed_ns - after.idle_ns) - (before.elapsed_ns - before.idle_ns)
    return busy - (after.summed_compute_ns - before.summed_compute_ns) - communication - copies_change(before, after)


def _detect_serial_copies(run: SteadyState) -> Finding | None:
    copies = host_copies(run)
    high = run.total(copies.hidden(run, copies.cuts[1]) * (1 - copies.pageable_share))
    if not high or run.launched.sum() < 2:  # one kernel needs all of its input
        return None
    exposed = run.total(copies.exposed - copies.pageable)
    evidence = f"Copies to and from the host run with no kernel beside them for {run.worded(exposed)}"
    return Finding(exposed, 0, high / 2, high, evidence, run.launch_at(copies.rows.index[0]), 0)


def _exposed_waiting(run: SteadyState) -> Amounts:
    """By step: a device waits at the start of a collective, which costs nothing while it also computes."""
    start = run.collectives["start_ns"].to_numpy()
    waiting = Intervals.union(start, start + run.collectives["waiting_ns"].to_numpy()) & run.track.windows
    return run.time_in(waiting) - run.time_in(waiting & run.work.layers[Kind.COMPUTE])


def _detect_exposed_communication(run: SteadyState) -> Finding | None:
    """It can hide only behind compute that hides nothing yet."""
    parts = run.parts
    exposed = parts["exposed_communication_ns"] - _exposed_waiting(run)
    free = parts["compute_ns"] - (parts["communication_ns"] - parts["exposed_communication_ns"])
    if not (high := run.total(np.minimum(exposed, free))):
        return None
    rows = np.flatnonzero(run.launched & (run.work["kind"] == Kind.COMMUNICATION))
    if not len(rows):
        return None
    hidden = 1 - parts["exposed_communication_ns"].sum() / parts["communication_ns"].sum()
    caveat = "" if len(run.collectives) else ". Some may be waiting for other ranks, whose traces would tell"
    evidence = f"Only communication runs for {run.worded(run.total(exposed))}. Compute hides {hidden:.0%} of it{caveat}"
    longest = rows[np.argmax((run.work["end"] - run.work["start"])[rows])]
    return Finding(run.total(exposed), 0, high / 2, high, evidence, run.launch_at(longest), len(rows))


def _detect_straggler(run: SteadyState) -> Finding | None:
    """Evening the ranks out moves half of the difference from one to the other."""
    if not (waiting := run.total(_exposed_waiting(run))):
        return None
    early = run.collectives[run.collectives["waiting_ns"] > 0]
    evidence = f"It waits for later ranks for {run.worded(waiting)}, in {counted(len(early), 'collective')}"
    longest = early["launch"].iloc[int(np.argmax(early["waiting_ns"]))]
    return Finding(waiting, 0, waiting / 2, waiting, evidence, int(longest), len(early))


OVERLAP = RunCause(
    "overlap",
    "Overlap",
    "The faster side runs more of its kernels, copies and communication at the same time.",
    change=_change,
    evidence=(RunEvidence("overlapped_ns", "Time hidden by overlap", "ns", lambda run: run.overlapped_ns),),
    symptoms=(
        RunSymptom(
            "serial_copies",
            "Copies and kernels take turns",
            "Copy the next batch, or chunk, on a stream of its own while the kernels of this one run.",
            _detect_serial_copies,
        ),
        RunSymptom(
            "exposed_communication",
            "Communication is not hidden",
            "Start each collective as soon as its input is ready, on a stream of its own (async_op=True, smaller DDP "
            "buckets, FSDP's prefetch), and wait for it late. Or send fewer bytes.",
            _detect_exposed_communication,
        ),
        RunSymptom(
            "straggler",
            "Collectives wait for the slowest rank",
            "kernelscope timeline names the rank that comes last. Even out the work, or find what delays its host.",
            _detect_straggler,
        ),
    ),
)
