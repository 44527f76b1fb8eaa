"""Times, rates and metrics of the kernels and copies in a trace."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from kernelscope.model import problems
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.dtypes import TEXT
from kernelscope.model.schema import DIMENSIONS, DURATION

Metrics = Mapping[tuple[str, str], pd.Series]
"""By ncu's name for a metric and its unit, a value for each launch."""

YEAR_2000_NS = 946_684_800 * 10**9
"""A later time counts from 1970, and not from the start of a trace or of its machine."""

REGISTERS = "launch__registers_per_thread", "register/thread"
STATIC_SHARED = "launch__shared_mem_per_block_static", "byte/block"
DYNAMIC_SHARED = "launch__shared_mem_per_block_dynamic", "byte/block"


def times(start: pd.Series, end: pd.Series) -> dict[str, pd.Series]:
    """`start_ns` and `duration_ns`. A record that could not be timed has 0 for both its start and its end."""
    first, last = (stamps.to_numpy(np.int64, na_value=0) for stamps in (start, end))
    unended = pd.isna(end.array)
    untimed = pd.isna(start.array) | ((first == 0) & (last == 0) & ~unended)
    duration = np.where(untimed | unended | (last < first), np.nan, last - first)
    columns = {"start_ns": pd.arrays.IntegerArray(first, untimed), "duration_ns": duration}
    return {name: pd.Series(column, start.index) for name, column in columns.items()}


def with_rates(transfers: pd.DataFrame) -> pd.DataFrame:
    size, duration = transfers["bytes"].astype("float64"), transfers["duration_ns"]
    return transfers.assign(bytes=size, bytes_per_s=size * 1e9 / duration.where(duration > 0))


def metric_rows(launches: pd.DataFrame, further: Metrics) -> pd.DataFrame:
    """The `metrics` table: each launch's duration and sizes, then `further`."""
    sizes = {
        (f"launch__{shape}_size", ""): launches[axes].astype("float64").prod(axis=1, skipna=False)
        for shape, axes in DIMENSIONS.items()
    }
    columns = {(DURATION, "ns"): launches["duration_ns"], **sizes, **further}
    columns = {metric: column for metric, column in columns.items() if column.count()}
    values = np.empty((len(launches), len(columns)))
    for position, column in enumerate(columns.values()):
        values[:, position] = column.to_numpy("float64", na_value=np.nan)
    known = ~np.isnan(values)
    metric = np.broadcast_to(np.arange(len(columns), dtype=np.min_scalar_type(-len(columns))), values.shape)[known]
    launch = np.repeat(np.arange(len(launches), dtype=np.int32), known.sum(axis=1))
    rows: dict[str, Any] = {"launch": launch, "value": values[known]}
    for part, name in enumerate(["metric", "unit"]):
        texts = pd.Categorical(pd.array([key[part] for key in columns], TEXT))
        rows[name] = pd.Categorical.from_codes(texts.codes[metric], texts.categories, validate=False)
    return pd.DataFrame(rows, copy=False)


def notes_on_launches(path: str, launches: pd.DataFrame, without_calls: int) -> list[Diagnostic]:
    counts = {
        problems.LAUNCHES_WITHOUT_CALLS: without_calls,
        problems.UNTIMED_RECORDS: int(launches["duration_ns"].isna().sum()),
        problems.WHOLE_GRAPHS: int((launches["kind"] == "graph").sum()),
    }
    return [problem.of(path, count=count) for problem, count in counts.items() if count]
