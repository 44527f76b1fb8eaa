"""A trace of the PyTorch profiler: its kernels, copies and memsets, and who launched them."""

import math
import re
from collections.abc import Iterator
from typing import Any

from kernelscope.model import problems
from kernelscope.model.assemble import Report
from kernelscope.model.schema import DIMENSIONS, DURATION
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.pytorch.events import Event, read_events
from kernelscope.readers.pytorch.host_side import Row, host_tables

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
        {"format": "pytorch-trace", "tool": "pytorch"},
        [_launch(kernel, calls.get(launch), devices) for launch, kernel in enumerate(kernels)],
        [row for launch, kernel in enumerate(kernels) for row in _metrics(launch, kernel)],
        transfers=list(map(_transfer, transfers)),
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


def _transfer(event: Event) -> Row:
    row, size, ends = _on_the_gpu(event), _integer(event.args.get("bytes")), _ENDS.search(event.name)
    copy = f"{_PLACES[ends[1]]}_to_{_PLACES[ends[2]]}" if ends else "other"
    return row | {
        "direction": "memset" if event.category == "gpu_memset" else copy,
        "bytes": size,
        "bytes_per_s": size * 1e9 / row["duration_ns"] if size is not None and row["duration_ns"] > 0 else None,
    }
