"""A trace of the PyTorch profiler: its kernels, copies and memsets, and who launched them."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from kernelscope.model import problems
from kernelscope.model.assemble import Report
from kernelscope.model.nvtx import DEFAULT_DOMAIN
from kernelscope.model.schema import DIMENSIONS, DURATION
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.pytorch.events import Event, read_events
from kernelscope.readers.pytorch.host_side import Row, host_tables
from kernelscope.readers.traces.calls import call_names
from kernelscope.readers.traces.gpu_work import YEAR_2000_NS
from kernelscope.readers.traces.nesting import Spans, depths

_ENDS = re.compile(r"\b([HDAP])to([HDAP])\b")
_PLACES = {"H": "host", "D": "device", "A": "device", "P": "peer"}  # arrays lie in device memory


def read_trace(file: InputFile) -> Report:
    events, document = read_events(file)
    kernels = events["kernel"]
    transfers = sorted([*events["gpu_memcpy"], *events["gpu_memset"]], key=lambda event: event.start)
    if not (kernels or transfers):
        raise problems.TRACE_WITHOUT_GPU.refusal(file.path)
    by_correlation = {_integer(call.args.get("correlation")): call for call in events["cuda_runtime"]}
    by_correlation.pop(None, None)
    found = (by_correlation.get(_integer(kernel.args.get("correlation"))) for kernel in kernels)
    calls = {launch: call for launch, call in enumerate(found) if call}
    devices = _devices(document.get("deviceProperties"))
    counts = {
        problems.LAUNCHES_WITHOUT_CALLS: len(kernels) - len(calls) if events["cpu_op"] else 0,
        problems.UNTIMED_RECORDS: sum(not _is_timed(kernel) for kernel in kernels),
    }
    return Report(
        {"format": "pytorch-trace", "tool": "pytorch", **_place_in_job(document, (kernels or transfers)[-1].end)},
        pd.DataFrame([_launch(kernel, calls.get(at), devices) for at, kernel in enumerate(kernels)], dtype=object),
        [row for launch, kernel in enumerate(kernels) for row in _metrics(launch, kernel)],
        transfers=pd.DataFrame([_transfer(event, by_correlation) for event in transfers], dtype=object),
        host_calls=_host_calls(events["cuda_runtime"]),
        host_ranges=_host_ranges(events["user_annotation"]),
        stream_waits=_stream_waits(events["cuda_sync"], by_correlation),
        warnings=[problem.of(file.path, count=count) for problem, count in counts.items() if count],
        source=None,
        **host_tables(events, calls),
    )


def _integer(value: Any) -> int | None:
    return value if isinstance(value, int) and abs(value) < 2**63 else None


def _is_timed(event: Event) -> bool:
    """A record that could not be timed has 0 for both its start and its end."""
    return event.start <= event.end and bool(event.start or event.end) and max(-event.start, event.end) < 2**63


def _on_the_gpu(event: Event) -> Row:
    timed = _is_timed(event)
    return {
        "start_ns": event.start if timed else None,
        "duration_ns": event.end - event.start if timed else math.nan,
        **{name: _integer(event.args.get(name)) for name in ("device", "stream", "correlation")},
    }


def _devices(listed: Any) -> dict[int | None, Row]:
    return {
        _integer(device.get("id")): {
            "device_name": device.get("name") or None,
            # AMD's GPUs have these numbers too, with another meaning, and warps of 64.
            "compute_capability": f"{device['computeMajor']}.{device.get('computeMinor', 0)}"
            if "computeMajor" in device and device.get("warpSize", 32) == 32
            else None,
        }
        for device in (listed if isinstance(listed, list) else [])
        if isinstance(device, dict)
    }


def _sizes(kernel: Event, shape: str) -> list[int]:
    sizes = kernel.args.get(shape)
    return sizes if isinstance(sizes, list) and len(sizes) == 3 and None not in map(_integer, sizes) else []


def _launch(kernel: Event, call: Event | None, devices: dict[int | None, Row]) -> Row:
    row = _on_the_gpu(kernel)
    process = call.thread[0] if call else ""
    return {
        "kernel": kernel.name,
        "context": _integer(kernel.args.get("context")),
        "process": _integer(int(process)) if process.isdecimal() else None,
        **row,
        **devices.get(row["device"], {}),
        **{
            name: size
            for shape in DIMENSIONS
            for name, size in zip(DIMENSIONS[shape], _sizes(kernel, shape), strict=False)
        },
    }


def _metrics(launch: int, kernel: Event) -> Iterator[Row]:
    """Under ncu's names. Shared memory is left out, since the trace does not tell its static and dynamic parts."""
    values = {
        (DURATION, "ns"): kernel.end - kernel.start if _is_timed(kernel) else None,
        ("launch__registers_per_thread", "register/thread"): _integer(kernel.args.get("registers per thread")),
        **{(f"launch__{shape}_size", ""): math.prod(sizes) for shape in DIMENSIONS if (sizes := _sizes(kernel, shape))},
    }
    for (metric, unit), value in values.items():
        if value is not None:
            yield {"launch": launch, "metric": metric, "value": float(value), "unit": unit}


def _transfer(event: Event, calls: dict[int | None, Event]) -> Row:
    row, size, ends = _on_the_gpu(event), _integer(event.args.get("bytes")), _ENDS.search(event.name)
    copy = f"{_PLACES[ends[1]]}_to_{_PLACES[ends[2]]}" if ends else "other"
    return row | {
        "direction": "memset" if event.category == "gpu_memset" else copy,
        "bytes": size,
        "process": _on_the_host(call)["process"] if (call := calls.get(row["correlation"])) else None,
        "pageable": True if "Pageable" in event.name else False if "Pinned" in event.name else None,
        "bytes_per_s": size * 1e9 / row["duration_ns"] if size is not None and row["duration_ns"] > 0 else None,
    }


def _place_in_job(document: dict[str, Any], last: int) -> Row:
    job, base = document.get("distributedInfo"), _integer(document.get("baseTimeNanoseconds"))
    return {
        "rank": _integer(job.get("rank")) if isinstance(job, dict) else None,
        "epoch_ns": 0 if last > YEAR_2000_NS else base,
    }


def _on_the_host(event: Event) -> Row:
    process, thread = (_integer(int(part)) if part.isdecimal() else None for part in event.thread)
    timed = _on_the_gpu(event)
    return {"start_ns": timed["start_ns"], "duration_ns": timed["duration_ns"], "process": process, "thread": thread}


def _host_calls(calls: list[Event]) -> pd.DataFrame:
    rows = [_on_the_host(call) | {"correlation": _integer(call.args.get("correlation"))} for call in calls]
    return pd.DataFrame(rows, dtype=object).assign(**call_names(pd.Series([call.name for call in calls])))


def _host_ranges(annotations: list[Event]) -> pd.DataFrame:
    timed = list(filter(_is_timed, annotations))
    rows = [_on_the_host(event) | {"range_name": event.name, "domain": DEFAULT_DOMAIN} for event in timed]
    spans = np.array([(hash(event.thread), event.start, event.end) for event in timed], np.int64).reshape(-1, 3)
    return pd.DataFrame(rows, dtype=object).assign(depth=depths(Spans(*spans.T)))


def _stream_waits(synchronisations: list[Event], calls: dict[int | None, Event]) -> pd.DataFrame:
    rows = []
    for event in (event for event in synchronisations if event.name == "Stream Wait Event"):
        row, awaited = _on_the_gpu(event), _integer(event.args.get("wait_on_stream"))
        if call := calls.get(row["correlation"]):
            row |= {"start_ns": call.start, "process": _on_the_host(call)["process"]}
        del row["duration_ns"]
        rows.append(row | {"awaited_stream": None if awaited == -1 else awaited})
    return pd.DataFrame(rows, dtype=object)
