"""The columns and types of a Profile's tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

Schema = Mapping[str, str]
Rows = pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]

DURATION = "gpu__time_duration.sum"

REPORTS: Schema = {
    "report": "str",
    "path": "str",
    "format": "str",
    "tool": "str",  # ncu, nsys or nvprof: they time the same kernel differently
    "tool_version": "str",
    "device": "str",
    "clock_control": "str",
    "cache_control": "str",
    "replay_mode": "str",
}
LAUNCHES: Schema = {
    "launch": "int64",
    "report": "str",
    "kind": "str",  # kernel, range or graph
    "kernel": "str",
    "short_name": "str",
    "region": "str",
    "duration_ns": "float64",
    "invocations": "int64",
    "failed": "bool",
    "grid": "str",
    "block": "str",
    "stream": "Int64",
    "context": "Int64",
    "process": "Int64",
    "process_name": "str",
    "device": "Int64",
    "device_name": "str",
    "compute_capability": "str",
    "function": "str",
    "mangled": "str",
}
# Millions of rows repeat a few thousand strings, hence the categories.
METRICS: Schema = {"launch": "int32", "metric": "category", "value": "float64", "text": "category", "unit": "category"}
CATALOG: Schema = dict.fromkeys(["metric", "label", "section", "unit", "type", "description"], "str")
NVTX: Schema = {"launch": "int64", "domain": "str", "kind": "str", "depth": "int64", "range_name": "str"}
FINDINGS: Schema = {
    "launch": "int64",
    "rule": "str",
    "severity": "str",  # info, optimization, warning or error
    "message": "str",
    "estimated_speedup": "float64",  # percent, as NVIDIA gives it
    "speedup_type": "str",  # global: a cut in the kernel's time; local: a gain in one unit's efficiency
    "title": "str",
    "section": "str",
}
TRANSFERS: Schema = {
    "report": "str",
    "direction": "str",
    "bytes": "float64",
    "duration_ns": "float64",
    "bytes_per_s": "float64",
    "invocations": "int64",
}
WARNINGS: Schema = {"report": "str", "message": "str"}

_DEFAULTS = {"launch": 0, "kind": "kernel", "invocations": 1, "failed": False}


def conform(rows: Rows | None, schema: Schema) -> pd.DataFrame:
    """`rows` with the schema's columns first and in its types. Absent columns get their default, or are missing."""
    frame = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows)
    frame = frame.reset_index(drop=True)
    columns = {
        name: frame[name].astype(pd.api.types.pandas_dtype(dtype))
        if name in frame
        else _missing(name, len(frame), dtype)
        for name, dtype in schema.items()
    }
    columns.update({name: frame[name] for name in frame.columns if name not in schema})
    return pd.DataFrame(columns, copy=False)


def _missing(name: str, length: int, dtype: str) -> pd.Series:
    if name in _DEFAULTS:
        return pd.Series(_DEFAULTS[name], index=pd.RangeIndex(length), dtype=dtype)
    if dtype == "category":
        return pd.Series(pd.Categorical.from_codes(np.full(length, -1, np.int8), pd.Index([], dtype="str")))
    return pd.Series(None, index=pd.RangeIndex(length), dtype=dtype)


def shape_text(x: int, y: int, z: int) -> str:
    """A grid or block as ncu prints it."""
    return f"({x}, {y}, {z})"
