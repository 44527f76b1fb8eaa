"""A trace of the PyTorch profiler: its kernels, copies and memsets, and who launched them."""

from typing import Any

import numpy as np
import pandas as pd

from kernelscope.model import problems
from kernelscope.model.assemble import Report
from kernelscope.model.diagnostics import FileRefusedError
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.pytorch import host_side
from kernelscope.readers.pytorch.callers import Host, caller_tables, launching
from kernelscope.readers.pytorch.counters import counted_launches, counters
from kernelscope.readers.pytorch.events import GPU_WORK, Category, Trace, integer, read_events
from kernelscope.readers.pytorch.gpu_side import launch_table, transfer_table, with_devices
from kernelscope.readers.traces.gpu_work import YEAR_2000_NS, metric_rows, notes_on_launches


def read_trace(file: InputFile) -> Report:
    trace = read_events(file)
    events, warnings = trace.events, trace.faults
    if not any(len(events[category]) for category in GPU_WORK):
        raise _refusal(trace, file.path)
    calls = host_side.Calls(events[Category.CALL])
    operators, annotations = host_side.operators_and_annotations(events[Category.OPERATOR], events[Category.ANNOTATION])
    host = Host(*map(host_side.timed, (annotations, operators, events[Category.PYTHON])))
    work, counted = events[Category.KERNEL], events[Category.COUNTERS]
    only_counted = work.empty and len(counted)
    if only_counted:
        work, (launches, found, metrics) = counted, counted_launches(counted, calls)
    else:
        launches, found, metrics = launch_table(work, calls)
        if counted["name"].equals(work["name"]):
            metrics = {**counters(counted), **metrics}
        elif len(counted):
            warnings.append(problems.COUNTERS_UNMATCHED.of(file.path, rows=len(counted), kernels=len(work)))
    asked = launching(work[["args"]].join(launches[["start_ns", "correlation"]]), found, calls, host.operators)
    without_calls = len(launches) - len(asked) if len(operators) or len(annotations) else 0
    return Report(
        _info(trace),
        with_devices(launches, trace.header),
        metric_rows(launches, metrics),
        transfers=transfer_table(events[Category.COPY], events[Category.MEMSET], calls),
        host_calls=calls.table(),
        host_ranges=host_side.host_ranges(host.annotations),
        stream_waits=host_side.stream_waits(events[Category.SYNCHRONISATION], calls),
        warnings=[*warnings, *notes_on_launches(file.path, launches[:0] if only_counted else launches, without_calls)],
        source=None,
        **caller_tables(host, asked, file.path),
    )


def _refusal(trace: Trace, path: str) -> FileRefusedError:
    """Why a trace has no GPU work."""
    lost = {fault.problem for fault in trace.faults}
    if problems.TRACE_CUT_OFF in lost:
        return problems.TRACE_CUT_OFF_EARLY.refusal(path)
    if problems.DAMAGED_EVENTS in lost:
        return problems.TRACE_MALFORMED.refusal(path)
    is_pytorch = trace.header.schema_version or any(map(len, trace.events.values()))
    return (problems.TRACE_WITHOUT_GPU if is_pytorch else problems.OTHER_TRACE).refusal(path)


def _info(trace: Trace) -> dict[str, Any]:
    job = trace.header.distributed_info
    ends = pd.concat([trace.events[category]["end"] for category in GPU_WORK]).to_numpy(np.int64)
    return {
        "format": "pytorch-trace",
        "tool": "pytorch",
        "rank": integer(job.get("rank")) if isinstance(job, dict) else None,
        "epoch_ns": 0 if ends.max() > YEAR_2000_NS else integer(trace.header.base_time_nanoseconds),
    }
