"""What ran on the GPUs in a trace: kernels, copies and memsets."""

import re
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from kernelscope.model.dtypes import TEXT
from kernelscope.model.schema import DIMENSIONS
from kernelscope.readers.pytorch.document import Header
from kernelscope.readers.pytorch.events import arguments, integer, integers
from kernelscope.readers.pytorch.host_side import Calls
from kernelscope.readers.traces import gpu_work
from kernelscope.readers.traces.nesting import Integers

# The second spelling is ROCm's, before PyTorch 2.6.
_ENDS = re.compile(r"\b([HDAP])to([HDAP])\b|Copy(H|D)(?:ost|evice)To(H|D)")
_PLACES = {"H": "host", "D": "device", "A": "device", "P": "peer"}  # arrays lie in device memory
_GRID_IN_THREADS = ["hipExtModuleLaunchKernel", "hipHccModuleLaunchKernel"]


class _Work(msgspec.Struct, gc=False):
    device: Any = None
    context: Any = None
    stream: Any = None
    correlation: Any = None
    grid: Any = None
    block: Any = None
    bytes: Any = None
    size: Any = None
    registers: Any = msgspec.field(default=None, name="registers per thread")


def launch_table(kernels: pd.DataFrame, calls: Calls) -> tuple[pd.DataFrame, Integers, gpu_work.Metrics]:
    """Also the position of each launch's call, and its metrics.

    Shared memory is left out, since the trace does not tell its static and dynamic parts.
    """
    work = arguments(kernels, _Work)
    launches, found = _on_the_gpu(kernels, work, calls)
    # Older ROCm traces give a kernel's shape only with its call.
    shaped = _or_their_calls(work, [one.grid is None for one in work], found, calls)
    sizes = {shape: _sizes([getattr(one, shape) for one in shaped], axes) for shape, axes in DIMENSIONS.items()}
    in_threads = pd.Series(calls.column("name", found)).isin(_GRID_IN_THREADS)
    if in_threads.any():
        sizes["grid"] = _in_blocks(sizes["grid"], sizes["block"], in_threads)
    launches = launches.assign(kernel=kernels["name"], kind="kernel", context=integers([one.context for one in work]))
    registers = pd.Series(integers([one.registers for one in work]))
    return pd.concat([launches, *sizes.values()], axis=1), found, {gpu_work.REGISTERS: registers}


def transfer_table(copies: pd.DataFrame, memsets: pd.DataFrame, calls: Calls) -> pd.DataFrame:
    events = pd.concat([copies.assign(memset=False), memsets.assign(memset=True)], ignore_index=True)
    events = events.sort_values("start_ns", kind="stable", na_position="first", ignore_index=True)
    work = arguments(events, _Work)
    transfers, found = _on_the_gpu(events, work, calls)
    sized = _or_their_calls(work, [one.bytes is None for one in work], found, calls)
    sizes = integers([one.size if one.bytes is None else one.bytes for one in sized])
    transfers = transfers.assign(**copy_columns(events["name"]), bytes=sizes)
    return gpu_work.with_rates(transfers.assign(direction=transfers["direction"].mask(events["memset"], "memset")))


def copy_columns(names: pd.Series) -> dict[str, pd.Series]:
    """`direction` and `pageable`, from names such as `Memcpy HtoD (Pageable -> Device)`."""
    pageable, pinned = (names.str.contains(word, regex=False) for word in ("Pageable", "Pinned"))
    return {
        "direction": names.map({name: _direction(name) for name in names.unique()}).astype(TEXT),
        "pageable": pageable.astype("boolean").where(pageable | pinned),
    }


def with_devices(launches: pd.DataFrame, header: Header) -> pd.DataFrame:
    listed = header.device_properties or header.compute_properties
    devices = {integer(one.get("id")): one for one in listed if isinstance(one, dict)} if type(listed) is list else {}
    names = {number: str(device["name"]) for number, device in devices.items() if device.get("name")}
    capabilities = {number: _capability(device) for number, device in devices.items()}
    return launches.assign(
        device_name=launches["device"].map(names).astype(TEXT),
        compute_capability=launches["device"].map(capabilities).astype(TEXT),
    )


def _capability(device: dict[str, Any]) -> str | None:
    major, minor = (device.get(f"compute{part}", device.get(part.lower())) for part in ("Major", "Minor"))
    # AMD's GPUs have these numbers too, with another meaning, and most have warps of 64.
    is_nvidia = device.get("warpSize", 32) == 32 and not re.search("AMD|Radeon", str(device.get("name")))
    return f"{major}.{minor or 0}" if integer(major) and is_nvidia else None


def _on_the_gpu(events: pd.DataFrame, work: list[_Work], calls: Calls) -> tuple[pd.DataFrame, Integers]:
    ids = {
        name: pd.Series(integers([getattr(one, name) for one in work])) for name in ("device", "stream", "correlation")
    }
    found = calls.of(ids["correlation"])
    # A GPU's events lie in a "process" for its device and a "thread" for its stream.
    ids.update(device=ids["device"].fillna(events["process"]), stream=ids["stream"].fillna(events["thread"]))
    return events[["start_ns", "duration_ns"]].assign(**ids, process=calls.processes(found)), found


def _or_their_calls(work: list[_Work], lacking: list[bool], found: Integers, calls: Calls) -> list[_Work]:
    """A call that has several pieces of work, as a graph's launch has, describes none of them."""
    alone = ~pd.Series(found).duplicated(keep=False).to_numpy()
    wanted = np.flatnonzero(np.array(lacking, bool) & (found >= 0) & alone)
    of_calls = dict(zip(wanted.tolist(), arguments(calls.rows.take(found[wanted]), _Work), strict=True))
    return [of_calls.get(position, own) for position, own in enumerate(work)]


def _sizes(listed: list[Any], axes: list[str]) -> pd.DataFrame:
    triples = [sizes if type(sizes) is list and len(sizes) == 3 else (None,) * 3 for sizes in listed]
    table = pd.DataFrame({name: integers([sizes[axis] for sizes in triples]) for axis, name in enumerate(axes)})
    # ROCm writes zeros for a shape that it does not know.
    return table.where((table > 0).fillna(False).all(axis=1), axis=0)


def _in_blocks(grid: pd.DataFrame, block: pd.DataFrame, in_threads: pd.Series) -> pd.DataFrame:
    """Two of HIP's calls count a grid in threads. If few such grids are whole blocks, they have been converted."""
    block = block.set_axis(grid.columns, axis=1)
    whole_blocks = (grid % block == 0)[in_threads].all(axis=1)
    return grid.mask(in_threads, -(-grid // block), axis=0) if whole_blocks.mean() >= 0.5 else grid


def _direction(name: str) -> str:
    if ends := _ENDS.search(name):
        return "_to_".join(_PLACES[end] for end in ends.groups() if end)
    return "memset" if name.startswith("Memset") else "other"
