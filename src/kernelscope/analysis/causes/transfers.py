"""Copies that take time in which nothing else runs."""

import math

import pandas as pd

from kernelscope.analysis.causes.reasoning.host_copies import host_copies
from kernelscope.analysis.causes.reasoning.run_cause import Finding, RunCause, RunEvidence, RunSymptom, exposed_part
from kernelscope.analysis.causes.reasoning.scalar_math import quotient
from kernelscope.analysis.causes.reasoning.steady_state import SteadyState
from kernelscope.analysis.timeline.totals import RunTotals
from kernelscope.analysis.timeline.work import Kind
from kernelscope.catalog.quantities import format_quantity
from kernelscope.model import schema

_MUCH_OF_THE_TIME = 0.25


def copies_change(before: RunTotals, after: RunTotals) -> float:
    exposed = after.exposed_transfer_ns - before.exposed_transfer_ns
    return exposed_part(after.summed_transfer_ns - before.summed_transfer_ns, exposed)


def _amount(rows: pd.DataFrame) -> str:
    size, time = rows["bytes"].sum(skipna=False), rows["duration_ns"].sum()
    moved = f"{format_quantity(size, 'byte')} at {format_quantity(quotient(size * 1e9, time), 'byte/s')}"
    count = rows["invocations"].sum()
    copies = f"{count:,} {'copy' if count == 1 else 'copies'}"
    return f"{moved} in {copies}" if size > 0 else copies


def _main_direction(rows: pd.DataFrame) -> str:
    directions = rows["direction"].fillna("other")
    main = str(rows["duration_ns"].groupby(directions).sum().idxmax())
    return f"Most is {main.replace('_', ' ')}: {_amount(rows[directions == main])}"


def _detect_pageable(run: SteadyState) -> Finding | None:
    """Only pinned copies can overlap, so the gain from that is counted here too."""
    copies = host_copies(run)
    if not (exposed := run.total(copies.pageable)):
        return None
    _, likely, high = (
        run.total(copies.pageable * cut + copies.hidden(run, cut) * copies.pageable_share) for cut in copies.cuts
    )
    if not run.stepped:  # Only another step's work is sure to be there to overlap with.
        likely = (likely + exposed * copies.cuts[1]) / 2
    rows = copies.rows[copies.rows["pageable"].isin([True])]
    evidence = f"Only pageable copies run for {run.worded(exposed)}. In all, {_amount(rows)}"
    return Finding(exposed, exposed * copies.cuts[0], likely, high, evidence, run.launch_at(rows.index[0]), 0)


def _detect_volume(run: SteadyState) -> Finding | None:
    """Only the program's author knows how much of it is needed, so there is no estimate."""
    exposed = run.total(run.parts["exposed_transfer_ns"])
    if run.share(exposed) <= _MUCH_OF_THE_TIME:
        return None
    moved = (run.work["kind"] == Kind.TRANSFER) & run.holds(run.work["start"])
    rows = run.work.tables[schema.TRANSFERS.name].iloc[run.work["transfer"][moved]]
    evidence = f"Only copies run for {run.worded(exposed)}. {_main_direction(rows)}"
    return Finding(exposed, math.nan, math.nan, math.nan, evidence, run.launch_at(int(moved.argmax())), 0)


def _volume_in_summary(launches: pd.DataFrame, transfers: pd.DataFrame) -> Finding | None:
    """Kernels cannot hide copies that take longer than they do."""
    copies, kernels = transfers["duration_ns"].sum(), launches["duration_ns"].sum()
    if launches.empty or copies - kernels <= _MUCH_OF_THE_TIME * copies:
        return None
    times = f"Copies take {format_quantity(copies, 'ns')}, and kernels {format_quantity(kernels, 'ns')}"
    evidence = f"{times}. {_main_direction(transfers)}"
    return Finding(copies - kernels, math.nan, math.nan, math.nan, evidence, int(launches["launch"].iloc[0]), 0)


TRANSFERS = RunCause(
    "transfers",
    "Copies",
    "The faster side copies less, or at a higher rate.",
    change=copies_change,
    evidence=(
        RunEvidence("transfer_ns", "Time in copies", "ns", lambda run: run.summed_transfer_ns),
        RunEvidence("pageable_ns", "Time in pageable copies", "ns", lambda run: run.pageable_ns),
        RunEvidence("bytes", "Bytes copied", "byte", lambda run: run.transferred_bytes),
        RunEvidence(
            "bytes_per_s",
            "Rate",
            "byte/s",
            lambda run: 1e9 * run.transferred_bytes / (run.summed_transfer_ns or math.nan),
        ),
    ),
    symptoms=(
        RunSymptom(
            "pageable_copies",
            "Copies through pageable memory",
            "Pin the host's buffers (cudaMallocHost, or pin_memory=True), and copy asynchronously on streams of their "
            "own, so that uploads, kernels and downloads overlap.",
            _detect_pageable,
        ),
        RunSymptom(
            "copy_bound",
            "Copies take much of the time",
            "Move less: keep data on the GPU between steps, copy it in a narrower type, or do more work on each byte.",
            _detect_volume,
            _volume_in_summary,
        ),
    ),
)
