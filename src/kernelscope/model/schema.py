"""Each table of a Profile, declared once. Assembling, merging, selecting, Parquet and privacy all follow `TABLES`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import pandas as pd

from kernelscope.model import frames
from kernelscope.model.dtypes import TEXT

DURATION = "gpu__time_duration.sum"
FILE_ID = "ncu_id"
"""A reader's column with the ID that ncu printed. It serves to merge files, and is not kept."""
REPLAYED_NS, COUNTERS_FROM = "replayed_ns", "counters_from"
"""The columns that a join adds to `launches`."""
HOLDER = "counters_in"
"""In the launches of a joined export: the launch under which a launch's metrics and findings are written."""
DIMENSIONS = {shape: [f"{shape}_{axis}" for axis in "xyz"] for shape in ("grid", "block")}
"""The integer columns of `launches` that its `grid` and `block` are written from."""
DIMENSION_COLUMNS = [*DIMENSIONS["grid"], *DIMENSIONS["block"]]


class Column(NamedTuple):
    dtype: Any
    default: Any = None
    """Stands in for a missing value, and for the whole column in an export from before it existed."""
    public: bool = True
    """A private column is kept and exported to Parquet, but only `profile.full_table` shows it."""
    paths: Literal["whole", "within"] | None = None
    """Whether a cell may be a path, or a sentence with paths in it. Folders are cut from what users share."""


@dataclass(frozen=True, eq=False)
class Table:
    name: str
    key: Literal["launch", "report"] | None
    """The column that says what a row belongs to. A selection keeps only the rows of its launches."""
    columns: Mapping[str, Column]
    identity: Sequence[str] = ()
    """When files of the same launches are merged, rows that agree in these columns are one. By default, in all."""
    since: int = 1
    """The first version of the Parquet export that has the table. It reads as empty from an earlier one."""
    public: bool = True

    @cached_property
    def private_columns(self) -> list[str]:
        return [name for name, column in self.columns.items() if not column.public]

    def conform(self, rows: frames.Rows | None) -> pd.DataFrame:
        """`rows` with every declared column, in order and in its type. Further columns follow."""
        return frames.conform(rows, *self._types)

    def stack(self, parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
        return frames.stack(parts, *self._types) if any(map(len, parts)) else self._empty.copy()

    @cached_property
    def _empty(self) -> pd.DataFrame:
        return self.conform(None)

    @cached_property
    def _types(self) -> tuple[frames.Dtypes, dict[str, Any]]:
        columns = self.columns.items()
        return {name: column.dtype for name, column in columns}, {name: column.default for name, column in columns}


_TEXT, _FLOAT, _INTEGER = Column(TEXT), Column("float64"), Column("Int64")
_PRIVATE_INTEGER = Column("Int64", public=False)
_LAUNCH, _INVOCATIONS = Column("int64", 0), Column("int64", 1)
# Millions of rows repeat a few thousand strings.
_CATEGORY = Column("category")

REPORTS = Table(
    "reports",
    "report",
    {
        "report": _TEXT,
        "path": Column(TEXT, paths="whole"),
        "format": _TEXT,
        "tool": _TEXT,  # ncu, nsys, nvprof or pytorch: they time the same kernel differently
        "tool_version": _TEXT,
        "device": _TEXT,
        "clock_control": _TEXT,
        "cache_control": _TEXT,
        "replay_mode": _TEXT,
        "rank": _PRIVATE_INTEGER,  # in a distributed job
        "only_to_join": Column("bool", False, public=False),  # a trace that lay beside the report that was asked for
        "epoch_ns": _PRIVATE_INTEGER,  # added to a trace's times, gives nanoseconds since 1970 on its host
    },
)
LAUNCHES = Table(
    "launches",
    "launch",
    {
        "launch": _LAUNCH,
        "report": _TEXT,
        "kind": Column(TEXT, "kernel"),  # kernel, range or graph
        "kernel": _TEXT,
        "short_name": _TEXT,
        "region": _TEXT,
        "duration_ns": _FLOAT,
        "invocations": _INVOCATIONS,
        "failed": Column("bool", False),
        "grid": _TEXT,
        "block": _TEXT,
        "stream": _INTEGER,
        "context": _INTEGER,
        "process": _INTEGER,
        "process_name": Column(TEXT, paths="whole"),
        "device": _INTEGER,
        "device_name": _TEXT,
        "compute_capability": _TEXT,
        "function": _TEXT,
        "mangled": _TEXT,
        "start_ns": _INTEGER,  # on the clock of its own trace
        "title": _TEXT,
        "category": _TEXT,
        "library": _TEXT,
        "operator": _TEXT,
        "shapes": _TEXT,
        "module": _TEXT,
        "site": _TEXT,
        **dict.fromkeys(DIMENSION_COLUMNS, _PRIVATE_INTEGER),
        "correlation": _PRIVATE_INTEGER,  # within its process, the id of the call that launched it
        "replay": _PRIVATE_INTEGER,  # after a join, the id that ncu's launch had before it
        "forward": _PRIVATE_INTEGER,  # for a launch of a backward pass, one of the operator that it differentiates
    },
)
METRICS = Table(
    "metrics",
    "launch",
    {"launch": Column("int32", 0), "metric": _CATEGORY, "value": _FLOAT, "text": _CATEGORY, "unit": _CATEGORY},
    identity=["launch", "metric"],
)
CATALOG = Table("catalog", None, dict.fromkeys(["metric", "label", "section", "unit", "type", "description"], _TEXT))
NVTX = Table(
    "nvtx", "launch", {"launch": _LAUNCH, "domain": _TEXT, "kind": _TEXT, "depth": Column("int64"), "range_name": _TEXT}
)
FRAMES = Table(
    "frames",
    "launch",
    {
        "launch": _LAUNCH,
        "depth": Column("int64"),  # 0 is the outermost, and Python's frames come before native ones
        "file": Column(TEXT, paths="whole"),
        "line": _INTEGER,
        "function": _TEXT,
        "native": Column("bool", False, public=False),
    },
    since=2,
)
# PyTorch's operators and modules around a launch, outermost first.
CALLERS = Table(
    "callers",
    "launch",
    {
        "launch": _LAUNCH,
        "depth": Column("int64"),
        "kind": _TEXT,  # operator or module
        "name": _TEXT,
        "shapes": _TEXT,  # of the inputs, as JSON
        "types": _TEXT,  # likewise, and only from the PyTorch profiler
        "arguments": _TEXT,  # likewise: the inputs that are no tensors
        "sequence": _INTEGER,  # autograd's number, which a backward operator shares with its forward one
        "call": _INTEGER,  # the same for the launches of one call of an operator, within a process
        "share": Column("float64"),  # of that call's arithmetic, for its main kernels
    },
    since=2,
    public=False,
)
FINDINGS = Table(
    "findings",
    "launch",
    {
        "launch": _LAUNCH,
        "rule": _TEXT,
        "severity": _TEXT,  # info, optimization, warning or error
        "message": _TEXT,
        "estimated_speedup": _FLOAT,  # percent, as NVIDIA gives it
        "speedup_type": _TEXT,  # global: a cut in the kernel's time; local: a gain in one unit's efficiency
        "title": _TEXT,
        "section": _TEXT,
    },
    identity=["launch", "rule", "message"],
)
TRANSFERS = Table(
    "transfers",
    "report",
    {
        "report": _TEXT,
        "direction": _TEXT,
        "bytes": _FLOAT,
        "duration_ns": _FLOAT,
        "bytes_per_s": _FLOAT,
        "invocations": _INVOCATIONS,
        "start_ns": _INTEGER,
        "device": _INTEGER,
        "stream": _INTEGER,
        "correlation": _PRIVATE_INTEGER,
        "process": _PRIVATE_INTEGER,
        "pageable": Column("boolean", public=False),  # whether the host's end is not pinned; missing if unknown
    },
)
# Calls of CUDA's or ROCm's API. A summary's row has no start, and the total duration of its invocations.
HOST_CALLS = Table(
    "host_calls",
    "report",
    {
        "report": _TEXT,
        "name": _CATEGORY,
        "kind": _CATEGORY,  # launch, copy, synchronisation, allocation or other
        "start_ns": _INTEGER,
        "duration_ns": _FLOAT,
        "invocations": _INVOCATIONS,
        "process": _INTEGER,
        "thread": _INTEGER,
        "correlation": _INTEGER,  # shared with the GPU work that it asked for
    },
    since=2,
    public=False,
)
# NVTX ranges and annotations as the host timed them, under their exact names, whether or not they hold a launch.
HOST_RANGES = Table(
    "host_ranges",
    "report",
    {
        "report": _TEXT,
        "range_name": _TEXT,
        "domain": _CATEGORY,
        "depth": Column("int64", 0),  # among the ranges of its thread
        "start_ns": _INTEGER,
        "duration_ns": _FLOAT,
        "invocations": _INVOCATIONS,
        "process": _INTEGER,
        "thread": _INTEGER,  # missing for a range of the whole process
        "projected_ns": _FLOAT,  # only from a summary: from its first GPU work to the end of its last
    },
    since=2,
    public=False,
)
# A stream was told to wait for an event of another.
STREAM_WAITS = Table(
    "stream_waits",
    "report",
    {
        "report": _TEXT,
        "start_ns": _INTEGER,  # when the host asked for it
        "process": _INTEGER,
        "device": _INTEGER,
        "stream": _INTEGER,
        "awaited_stream": _INTEGER,  # missing if the trace does not say
        "correlation": _INTEGER,
    },
    since=2,
    public=False,
)
# What nsys sampled of a whole device, such as its SMs' activity or its NVLink traffic.
DEVICE_SAMPLES = Table(
    "device_samples",
    "report",
    {"report": _TEXT, "device": _INTEGER, "metric": _CATEGORY, "unit": _CATEGORY, "time_ns": _INTEGER, "value": _FLOAT},
    since=2,
    public=False,
)
# When the traced launches ran that a filter kept out of an export. The GPU was not idle then.
LEFT_OUT = Table(
    "left_out",
    "report",
    {"report": _TEXT, "device": _INTEGER, "start_ns": _INTEGER, "duration_ns": _FLOAT},
    since=2,
    public=False,
)
WARNINGS = Table(
    "warnings",
    "report",
    {
        "report": _TEXT,
        "message": Column(TEXT, paths="within"),
        "code": _TEXT,
        "launches_lost": Column("bool", False, public=False),
    },
)
# Logs in a folder that hold no profile. One is a lost report only if its namesake in another run is a report.
PASSED_OVER = Table("passed_over", "report", {"report": _TEXT}, since=2, public=False)

TABLES = {
    table.name: table
    for table in (
        REPORTS,
        LAUNCHES,
        METRICS,
        CATALOG,
        NVTX,
        FRAMES,
        CALLERS,
        FINDINGS,
        TRANSFERS,
        HOST_CALLS,
        HOST_RANGES,
        STREAM_WAITS,
        DEVICE_SAMPLES,
        LEFT_OUT,
        WARNINGS,
        PASSED_OVER,
    )
}
COUNTERS = (METRICS, FINDINGS)
"""What ncu says of a launch. Launches that share a replay share these rows."""
