"""What ran on the GPUs in an nsys export: kernels, graph replays, copies and memsets."""

import pandas as pd

from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import stack
from kernelscope.model.schema import DIMENSION_COLUMNS
from kernelscope.readers.nsys.database import ACTIVITY, Database, process_id
from kernelscope.readers.traces import gpu_work

# By copyKind. Arrays lie in device memory, and 11 to 13 are migrations of unified memory.
_DIRECTIONS = {
    **dict.fromkeys([1, 3, 11], "host_to_device"),
    **dict.fromkeys([2, 4, 12], "device_to_host"),
    **dict.fromkeys([5, 6, 7, 8, 13], "device_to_device"),
    9: "host_to_host",
    10: "peer_to_peer",
}
_PAGEABLE, _PINNED = 0, 1
_WORK = ["start", "end", "deviceId", "streamId", "correlationId", "globalPid"]
_SIZES = ["gridX", "gridY", "gridZ", "blockX", "blockY", "blockZ"]
_METRICS = {
    "registersPerThread": gpu_work.REGISTERS,
    "staticSharedMemory": gpu_work.STATIC_SHARED,
    "dynamicSharedMemory": gpu_work.DYNAMIC_SHARED,
}
_KERNEL = [*_WORK, "contextId", "demangledName", "shortName", "mangledName", *_METRICS, *_SIZES]


def read_launches(database: Database) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`launches` and `metrics`. Unless told to trace a graph's nodes, nsys gives each replay of it one row."""
    kernels = database.table(f"{ACTIVITY}KERNEL", _KERNEL)
    graphs = database.table(f"{ACTIVITY}GRAPH_TRACE", [*_WORK, "contextId", "graphId"])
    graphs["graphId"] = graphs["graphId"].fillna(0)
    rows = _in_order_of_start([kernels, graphs], [*_KERNEL, "graphId"])
    is_graph, short = rows["graphId"].notna(), database.text(rows["shortName"])
    if len(graphs):
        short = short.mask(is_graph, "CUDA graph " + rows["graphId"].astype(TEXT))
    columns = {
        "kind": pd.array(["kernel", "graph"], TEXT).take(is_graph.to_numpy(int)),
        "kernel": database.text(rows["demangledName"]).fillna(short),
        "function": short,
        "mangled": database.text(rows["mangledName"]),
        "context": rows["contextId"],
        **_on_the_gpu(rows),
        **{column: rows[stored] for column, stored in zip(DIMENSION_COLUMNS, _SIZES, strict=True)},
        **_machine(database, rows),
    }
    launches = pd.DataFrame(columns, copy=False)
    return launches, gpu_work.metric_rows(launches, {metric: rows[column] for column, metric in _METRICS.items()})


def read_transfers(database: Database) -> pd.DataFrame:
    columns = [*_WORK, "bytes", "copyKind", "srcKind", "dstKind"]
    copies = database.table(f"{ACTIVITY}MEMCPY", columns)
    copies["direction"] = copies["copyKind"].map(_DIRECTIONS).astype(TEXT).fillna("other")
    memsets = database.table(f"{ACTIVITY}MEMSET", [*_WORK, "bytes"])
    memsets["direction"] = pd.Series("memset", memsets.index, TEXT)
    rows = _in_order_of_start([copies, memsets], columns).reindex(columns=[*columns, "direction"])
    pageable, pinned = (rows[["srcKind", "dstKind"]].isin([kind]).any(axis=1) for kind in (_PAGEABLE, _PINNED))
    table = rows[["direction", "bytes"]].assign(
        **_on_the_gpu(rows), pageable=pageable.astype("boolean").where(pageable | pinned)
    )
    return gpu_work.with_rates(table)


def _in_order_of_start(parts: list[pd.DataFrame], integers: list[str]) -> pd.DataFrame:
    rows = stack(parts, dict.fromkeys(integers, "Int64"))
    in_order = rows["start"].is_monotonic_increasing
    return rows if in_order else rows.sort_values("start", kind="stable", ignore_index=True)


def _on_the_gpu(rows: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        **gpu_work.times(rows["start"], rows["end"]),
        "device": rows["deviceId"],
        "stream": rows["streamId"],
        "correlation": rows["correlationId"],
        "process": process_id(rows["globalPid"]),
    }


def _machine(database: Database, rows: pd.DataFrame) -> dict[str, pd.Series]:
    gpus = database.table("TARGET_INFO_GPU", ["id", "computeMajor", "computeMinor"], ["name"])
    gpus = gpus.drop_duplicates("id").set_index("id")
    capability = gpus["computeMajor"].astype(TEXT) + "." + gpus["computeMinor"].astype(TEXT)
    processes = database.table("PROCESSES", ["globalPid"], ["name"]).drop_duplicates("globalPid").set_index("globalPid")
    return {
        "process_name": rows["globalPid"].map(processes["name"].str.replace(r".*[/\\]", "", regex=True)),
        "device_name": rows["deviceId"].map(gpus["name"]),
        "compute_capability": rows["deviceId"].map(capability),
    }
