"""The rows that the profiler writes in place of kernels when `profiler_metrics` has it collect counters."""

import math
from collections import defaultdict

import msgspec
import numpy as np
import pandas as pd

from kernelscope.catalog.name_units import unit_from_name
from kernelscope.model.schema import DIMENSION_COLUMNS, DURATION
from kernelscope.readers.pytorch.document import NOT_DECODED
from kernelscope.readers.pytorch.host_side import Calls
from kernelscope.readers.traces.calls import call_names
from kernelscope.readers.traces.gpu_work import Metrics
from kernelscope.readers.traces.nesting import Integers

_WHOLE_RUN = "__profile__"
"""The name of the one row that there is without `profiler_measure_per_kernel`."""


def counted_launches(ranges: pd.DataFrame, calls: Calls) -> tuple[pd.DataFrame, Integers, Metrics]:
    """As `launch_table`. The rows' own times are made up: the profiler spreads them evenly over the trace.

    They name no call either, so they get theirs only where there are as many rows as launch calls.
    """
    metrics = counters(ranges)
    duration = metrics.pop((DURATION, unit_from_name(DURATION)), np.nan)
    launching = np.flatnonzero((call_names(calls.rows["name"])["kind"] == "launch") & calls.rows["start_ns"].notna())
    is_kernel = ranges["name"] != _WHOLE_RUN
    found = launching if len(launching) == len(ranges) and is_kernel.all() else np.full(len(ranges), -1)
    unknown = pd.Series(pd.NA, ranges.index, "Int64")
    columns = {
        "kernel": ranges["name"],
        "kind": np.where(is_kernel, "kernel", "range"),
        "duration_ns": duration,
        "device": ranges["process"],
        "process": calls.processes(found),
        "correlation": calls.column("correlation", found),
        **dict.fromkeys(["start_ns", *DIMENSION_COLUMNS], unknown),
    }
    return pd.DataFrame(columns), found, metrics


def counters(ranges: pd.DataFrame) -> dict[tuple[str, str], pd.Series]:
    values: dict[str, list[float]] = defaultdict(lambda: [math.nan] * len(ranges))
    for position, text in enumerate(ranges["args"]):
        try:
            named = msgspec.json.decode(text, type=dict)
        except NOT_DECODED:
            continue
        for name, value in named.items():
            if "__" in name and type(value) in (int, float) and abs(value) < 1e300:
                values[name][position] = value
    return {(name, unit_from_name(name)): pd.Series(column, dtype="float64") for name, column in values.items()}
