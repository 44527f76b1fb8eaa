"""Times, rates and metrics of the kernels and copies in a trace."""

from collections.abc import Mapping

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
    start = start.mask(((start == 0) & (end == 0)).to_numpy(bool, na_value=False))
    duration = (end - start).astype("float64")
    return {"start_ns": start, "duration_ns": duration.where(duration >= 0)}


def with_rates(transfers: pd.DataFrame) -> pd.DataFrame:
    size, duration = transfers["bytes"].astype("float64"), transfers["duration_ns"]
    return transfers.assign(bytes=size, bytes_per_s=size * 1e9 / duration.where(duration > 0))


def metric_rows(launches: pd.DataFrame, further: Metrics) -> pd.DataFrame:
    """The `metrics` table: each launch's duration and sizes, then `further`."""
    sizes = {
        (f"launch__{shape}_size", ""): launches[axes].astype("float64").prod(axis=1, skipna=False)
        for shape, axes in DIMENSIONS.items()
    }
    columns = {(DURATION, "ns"): launches["duration_ns"] / launches.get("invocations", 1), **sizes, **further}
    values = np.column_stack([column.to_numpy("float64", na_value=np.nan) for column in columns.values()])
    known = ~np.isnan(values)
    present = known.any(axis=0)
    launch, column = np.nonzero(known[:, present])
    names, units = (pd.Categorical(pd.array(texts, TEXT)[present]) for texts in zip(*columns, strict=True))
    rows = {"launch": launch.astype(np.int32), "metric": names.take(column), "unit": units.take(column)}
    return pd.DataFrame({**rows, "value": values[known]}, copy=False)


def notes_on_launches(path: str, launches: pd.DataFrame, without_calls: int) -> list[Diagnostic]:
    counts = {
        problems.LAUNCHES_WITHOUT_CALLS: without_calls,
        problems.UNTIMED_RECORDS: int(launches["duration_ns"].isna().sum()),
        problems.WHOLE_GRAPHS: int((launches["kind"] == "graph").sum()),
    }
    return [problem.of(path, count=count) for problem, count in counts.items() if count]
