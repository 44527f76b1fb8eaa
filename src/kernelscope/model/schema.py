"""The columns and types of a Profile's tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from kernelscope.model.dtypes import TEXT

Schema = Mapping[str, str]
Rows = pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]

DURATION = "gpu__time_duration.sum"
FILE_ID = "ncu_id"
"""A reader's column with the ID that ncu printed. It serves to merge files, and is not kept."""

REPORTS: Schema = {
    "report": TEXT,
    "path": TEXT,
    "format": TEXT,
    "tool": TEXT,  # ncu, nsys or nvprof: they time the same kernel differently
    "tool_version": TEXT,
    "device": TEXT,
    "clock_control": TEXT,
    "cache_control": TEXT,
    "replay_mode": TEXT,
}
LAUNCHES: Schema = {
    "launch": "int64",
    "report": TEXT,
    "kind": TEXT,  # kernel, range or graph
    "kernel": TEXT,
    "short_name": TEXT,
    "region": TEXT,
    "duration_ns": "float64",
    "invocations": "int64",
    "failed": "bool",
    "grid": TEXT,
    "block": TEXT,
    "stream": "Int64",
    "context": "Int64",
    "process": "Int64",
    "process_name": TEXT,
    "device": "Int64",
    "device_name": TEXT,
    "compute_capability": TEXT,
    "function": TEXT,
    "mangled": TEXT,
}
# Millions of rows repeat a few thousand strings, hence the categories.
METRICS: Schema = {"launch": "int32", "metric": "category", "value": "float64", "text": "category", "unit": "category"}
CATALOG: Schema = dict.fromkeys(["metric", "label", "section", "unit", "type", "description"], TEXT)
NVTX: Schema = {"launch": "int64", "domain": TEXT, "kind": TEXT, "depth": "int64", "range_name": TEXT}
FINDINGS: Schema = {
    "launch": "int64",
    "rule": TEXT,
    "severity": TEXT,  # info, optimization, warning or error
    "message": TEXT,
    "estimated_speedup": "float64",  # percent, as NVIDIA gives it
    "speedup_type": TEXT,  # global: a cut in the kernel's time; local: a gain in one unit's efficiency
    "title": TEXT,
    "section": TEXT,
}
TRANSFERS: Schema = {
    "report": TEXT,
    "direction": TEXT,
    "bytes": "float64",
    "duration_ns": "float64",
    "bytes_per_s": "float64",
    "invocations": "int64",
}
WARNINGS: Schema = {"report": TEXT, "message": TEXT}

_DEFAULTS: dict[str, int | str] = {"launch": 0, "kind": "kernel", "invocations": 1, "failed": False}


def as_frame(rows: Rows | None) -> pd.DataFrame:
    return rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows)


def conform(rows: Rows | None, schema: Schema) -> pd.DataFrame:
    """`rows` with the schema's columns first and in its types. Absent columns get their default, or are missing."""
    frame = as_frame(rows).reset_index(drop=True)
    columns = {name: _typed(frame, name, dtype) for name, dtype in schema.items()}
    columns.update({name: frame[name] for name in frame.columns if name not in schema})
    return pd.DataFrame(columns, copy=False)


def stack(parts: Sequence[pd.DataFrame], schema: Schema) -> pd.DataFrame:
    """The parts below one another, conformed once: a folder can have thousands."""
    parts = [part for part in parts if len(part)]
    if len(parts) < 2:
        return conform(parts[0] if parts else None, schema)
    # pd.concat would turn categories that differ into millions of strings.
    categorical = [name for name, dtype in schema.items() if dtype == "category"]
    plain = [part.drop(columns=categorical, errors="ignore") for part in parts] if categorical else parts
    table = pd.concat(plain, ignore_index=True)
    for name in categorical:
        table[name] = _joined_categories([_typed(part, name, "category").array for part in parts])
    return conform(table, schema)


def _joined_categories(columns: list[Any]) -> pd.Categorical:
    positions: dict[str, int] = {}
    codes = []
    for column in columns:
        own = [positions.setdefault(text, len(positions)) for text in column.categories.tolist()]
        codes.append(np.array([*own, -1], np.int32)[column.codes])
    return pd.Categorical.from_codes(np.concatenate(codes), pd.Index(list(positions), dtype=TEXT), validate=False)


def _typed(frame: pd.DataFrame, name: str, dtype: str) -> pd.Series:
    if name in frame:
        column = frame[name]
        if name in _DEFAULTS and column.hasnans:
            column = column.fillna(_DEFAULTS[name])
        return column if column.dtype == dtype else column.astype(pd.api.types.pandas_dtype(dtype))
    if dtype == "category":
        return pd.Series(pd.Categorical.from_codes(np.full(len(frame), -1, np.int8), pd.Index([], dtype=TEXT)))
    return pd.Series(_DEFAULTS.get(name), index=frame.index, dtype=dtype)


def shape_text(x: int, y: int, z: int) -> str:
    """A grid or block as ncu prints it."""
    return f"({x}, {y}, {z})"
