"""The SQLite export of an Nsight Systems trace: kernels, their NVTX ranges, copies and memsets."""

import math
import sqlite3
from contextlib import closing

import pandas as pd

from kernelscope.model import problems
from kernelscope.model.assemble import Report
from kernelscope.model.dtypes import TEXT
from kernelscope.model.nvtx import DEFAULT_DOMAIN, PUSH_POP, START_END
from kernelscope.model.schema import DIMENSION_COLUMNS, DURATION, NVTX
from kernelscope.readers.files.input_file import InputFile
from kernelscope.readers.nsys.ranges import THREAD_BITS, LaunchCall, TracedRange, ranges_around_calls

MAGIC = b"SQLite format 3\0"

_ACTIVITY = "CUPTI_ACTIVITY_KIND_"
_RANGE_KINDS = {59: PUSH_POP, 60: START_END}
_DOMAIN_CREATED = 75
# By copyKind. Arrays lie in device memory, and 11 to 13 are migrations of unified memory.
_DIRECTIONS = {
    **dict.fromkeys([1, 3, 11], "host_to_device"),
    **dict.fromkeys([2, 4, 12], "device_to_host"),
    **dict.fromkeys([5, 6, 7, 8, 13], "device_to_device"),
    9: "host_to_host",
    10: "peer_to_peer",
}
# column: (ncu's name for it, unit)
_METRICS = {
    "duration": (DURATION, "ns"),
    "grid_size": ("launch__grid_size", ""),
    "block_size": ("launch__block_size", ""),
    "registersPerThread": ("launch__registers_per_thread", "register/thread"),
    "staticSharedMemory": ("launch__shared_mem_per_block_static", "byte/block"),
    "dynamicSharedMemory": ("launch__shared_mem_per_block_dynamic", "byte/block"),
}
_GRID, _BLOCK = ["gridX", "gridY", "gridZ"], ["blockX", "blockY", "blockZ"]
_KERNEL_COLUMNS = [
    *("start", "end", "deviceId", "contextId", "streamId", "correlationId", "globalPid"),
    *("demangledName", "shortName", "mangledName", "registersPerThread", "staticSharedMemory", "dynamicSharedMemory"),
    *_GRID,
    *_BLOCK,
]
_TRANSFER_COLUMNS = ["start", "end", "bytes", "deviceId", "streamId", "correlationId"]


def read_sqlite(file: InputFile) -> Report:
    with file.as_file(".sqlite") as path:
        try:
            with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)) as connection:
                return _read(_Trace(connection), file)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            raise problems.DATABASE_DAMAGED.refusal(file.path, cause=str(error)) from error


class _Trace:
    """Tables and columns come and go between versions of nsys, and with what was traced. Absent ones read as empty."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        connection.text_factory = lambda raw: raw.decode("utf-8", "replace")
        self._connection = connection
        self.tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
        strings = self.table("StringIds", ["id"], ["value"]).dropna()
        self.strings = dict(zip(strings["id"], strings["value"], strict=True))

    def table(self, name: str, integers: list[str], texts: list[str] | None = None) -> pd.DataFrame:
        types = {**dict.fromkeys(integers, ("integer", "Int64")), **dict.fromkeys(texts or [], ("text", TEXT))}
        rows = []
        if name in self.tables:
            present = {row[1] for row in self._connection.execute(f"PRAGMA table_info({name})")}
            # SQLite lets any cell hold any type.
            picks = [
                f"CASE typeof([{column}]) WHEN '{stored}' THEN [{column}] END" if column in present else "NULL"
                for column, (stored, _) in types.items()
            ]
            rows = self._connection.execute(f"SELECT {', '.join(picks)} FROM {name}").fetchall()
        table = pd.DataFrame(rows, columns=list(types), dtype=object)
        return table.astype({column: dtype for column, (_, dtype) in types.items()})

    def text(self, ids: pd.Series) -> pd.Series:
        return ids.map(self.strings).astype(TEXT)


def _read(trace: _Trace, file: InputFile) -> Report:
    if "StringIds" not in trace.tables:
        raise problems.OTHER_DATABASE.refusal(file.path)
    kernels = trace.table(f"{_ACTIVITY}KERNEL", _KERNEL_COLUMNS).sort_values("start", kind="stable", ignore_index=True)
    transfers = _transfers(trace)
    if kernels.empty and transfers.empty:
        raise problems.NO_GPU_WORK.refusal(file.path)
    nvtx, unplaced = _nvtx(trace, kernels)
    counts = {problems.LAUNCHES_WITHOUT_CALLS: unplaced, problems.UNTIMED_RECORDS: int(_duration(kernels).isna().sum())}
    exported = pd.concat(
        [trace.table(name, [], ["name", "value"]) for name in ("META_DATA_EXPORT", "EXPORT_META_DATA")]
    )
    version = next(iter(exported.loc[exported["name"] == "EXPORT_PRODUCT_VERSION", "value"]), None)
    return Report(
        info={"format": "nsys-sqlite", "tool": "nsys", "tool_version": version},
        launches=_launches(trace, kernels),
        metrics=_metrics(kernels),
        nvtx=nvtx,
        transfers=transfers,
        warnings=[problem.of(file.path, count=count) for problem, count in counts.items() if count],
    )


def _launches(trace: _Trace, kernels: pd.DataFrame) -> pd.DataFrame:
    gpus = trace.table("TARGET_INFO_GPU", ["id", "computeMajor", "computeMinor"], ["name"]).drop_duplicates("id")
    gpus = gpus.set_index("id")
    capability = gpus["computeMajor"].astype(TEXT) + "." + gpus["computeMinor"].astype(TEXT)
    processes = trace.table("PROCESSES", ["globalPid"], ["name"]).drop_duplicates("globalPid").set_index("globalPid")
    short = trace.text(kernels["shortName"])
    columns = {
        "kernel": trace.text(kernels["demangledName"]).fillna(short),
        "function": short,
        "mangled": trace.text(kernels["mangledName"]),
        **{column: kernels[stored] for column, stored in zip(DIMENSION_COLUMNS, [*_GRID, *_BLOCK], strict=True)},
        "start_ns": _start(kernels),
        "correlation": kernels["correlationId"],
        "stream": kernels["streamId"],
        "context": kernels["contextId"],
        "process": kernels["globalPid"] // 2**THREAD_BITS % 2**THREAD_BITS,
        "process_name": kernels["globalPid"].map(processes["name"].str.replace(r".*[/\\]", "", regex=True)),
        "device": kernels["deviceId"],
        "device_name": kernels["deviceId"].map(gpus["name"]),
        "compute_capability": kernels["deviceId"].map(capability),
    }
    return pd.DataFrame(columns, index=kernels.index)


def _start(events: pd.DataFrame) -> pd.Series:
    """A record that could not be timed has 0 for both its start and its end."""
    return events["start"].mask(((events["start"] == 0) & (events["end"] == 0)).to_numpy(bool, na_value=False))


def _duration(events: pd.DataFrame) -> pd.Series:
    duration = (events["end"] - _start(events)).astype("float64")
    return duration.where(duration >= 0)


def _metrics(kernels: pd.DataFrame) -> pd.DataFrame:
    values = kernels.astype("float64").assign(
        duration=_duration(kernels),
        grid_size=lambda table: table[_GRID].prod(axis=1, skipna=False),
        block_size=lambda table: table[_BLOCK].prod(axis=1, skipna=False),
    )
    parts = [
        pd.DataFrame({"launch": kernels.index, "metric": metric, "value": values[column], "unit": unit})
        for column, (metric, unit) in _METRICS.items()
    ]
    return pd.concat(parts).dropna()


def _transfers(trace: _Trace) -> pd.DataFrame:
    copies = trace.table(f"{_ACTIVITY}MEMCPY", [*_TRANSFER_COLUMNS, "copyKind"])
    copies["direction"] = copies.pop("copyKind").map(_DIRECTIONS).astype(TEXT).fillna("other")
    memsets = trace.table(f"{_ACTIVITY}MEMSET", _TRANSFER_COLUMNS)
    memsets["direction"] = pd.Series("memset", memsets.index, TEXT)
    events = pd.concat([copies, memsets], ignore_index=True).sort_values("start", kind="stable")
    table = pd.DataFrame(
        {
            "direction": events["direction"],
            "bytes": events["bytes"].astype("float64"),
            "duration_ns": _duration(events),
            "start_ns": _start(events),
            "device": events["deviceId"],
            "stream": events["streamId"],
            "correlation": events["correlationId"],
        }
    )
    return table.assign(bytes_per_s=table["bytes"] * 1e9 / table["duration_ns"].where(table["duration_ns"] > 0))


def _nvtx(trace: _Trace, kernels: pd.DataFrame) -> tuple[pd.DataFrame, int]:
    """Its rows, and the number of kernels whose ranges are unknown."""
    ranges = _ranges(trace)
    calls = _launch_calls(trace, kernels) if ranges else []
    unplaced = len(kernels) - len(calls) if ranges else 0
    rows = pd.DataFrame(ranges_around_calls(ranges, calls), columns=list(NVTX.columns))
    return rows.sort_values("launch", kind="stable"), unplaced


def _ranges(trace: _Trace) -> list[TracedRange]:
    events = trace.table("NVTX_EVENTS", ["start", "end", "eventType", "globalTid", "textId", "domainId"], ["text"])
    events["text"] = events["text"].fillna(trace.text(events["textId"])).fillna("")
    events = events.dropna(subset=["start", "eventType", "globalTid"]).fillna({"domainId": 0})
    events["end"] = events["end"].astype("float64").fillna(math.inf)  # still open when the trace ended
    rows = list(events[["start", "end", "eventType", "globalTid", "domainId", "text"]].itertuples(index=False))
    domains = {
        (thread >> THREAD_BITS, domain): text for *_, kind, thread, domain, text in rows if kind == _DOMAIN_CREATED
    }
    return [
        TracedRange(
            start,
            end,
            thread,
            domains.get((thread >> THREAD_BITS, domain), f"domain {domain}") if domain else DEFAULT_DOMAIN,
            _RANGE_KINDS[kind],
            text,
        )
        for start, end, kind, thread, domain, text in rows
        if kind in _RANGE_KINDS
    ]


def _launch_calls(trace: _Trace, kernels: pd.DataFrame) -> list[LaunchCall]:
    calls = trace.table(f"{_ACTIVITY}RUNTIME", ["start", "globalTid", "correlationId"]).dropna()
    calls["globalPid"] = calls["globalTid"] - calls["globalTid"] % 2**THREAD_BITS
    keys = ["globalPid", "correlationId"]
    joined = kernels[keys].reset_index().merge(calls.drop_duplicates(keys), on=keys)
    return list(map(LaunchCall, joined["start"].tolist(), joined["globalTid"].tolist(), joined["index"].tolist()))
