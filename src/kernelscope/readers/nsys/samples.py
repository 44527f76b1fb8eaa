"""What `nsys profile --gpu-metrics-devices` sampled of whole devices: SMs, DRAM, PCIe, NVLink and clocks."""

import re

import numpy as np
import pandas as pd

from kernelscope.model import problems
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.dtypes import TEXT
from kernelscope.readers.nsys.database import Database

MAX_VALUES = 2_000_000
"""A minute of eight GPUs, at nsys's default rate, has a hundred times as many."""

_SERIES = ["typeId", "metricId"]
_DEVICES = 256
"""The lowest byte of a series' `typeId` is its GPU."""
_NAME = re.compile(r"(?s)(.*?)(?: \[([^\[\]]*)\])?")
# Before 2024, names came without their units.
_PERCENTAGE = re.compile(r"Active|Issue|Throughput|Bandwidth|Warps|NVLink")
_HERTZ = "hz"
_LOWEST_CLOCK_HZ = 10**5


def read_samples(database: Database, path: str) -> tuple[pd.DataFrame | None, list[Diagnostic]]:
    series = database.table("TARGET_INFO_GPU_METRICS", _SERIES, ["metricName"]).dropna().drop_duplicates(_SERIES)
    if series.empty:
        return None, []
    condition, step = _thinning(database, len(series))
    rows = database.table("GPU_METRICS", [*_SERIES, "timestamp", "value"], where=condition).dropna()
    rows = rows.merge(series[_SERIES].assign(series=np.arange(len(series))), on=_SERIES)
    metric, unit = (
        pd.Categorical(pd.array(texts, TEXT)).take(rows["series"].to_numpy())
        for texts in zip(*map(_name_and_unit, series["metricName"]), strict=True)
    )
    value = rows["value"].to_numpy(np.float64)
    value[unit == _HERTZ] = _in_hertz(value[unit == _HERTZ])
    columns = {"device": rows["typeId"] % _DEVICES, "time_ns": rows["timestamp"], "value": value}
    samples = pd.DataFrame({**columns, "metric": metric, "unit": unit}, copy=False)
    return samples, [problems.SAMPLES_THINNED.of(path, step=step)] if step > 1 else []


def _thinning(database: Database, series: int) -> tuple[str, int]:
    """A condition that keeps one in so many samples, evenly over time."""
    count, first, last = database.extent("GPU_METRICS", "timestamp")
    if count <= MAX_VALUES:
        return "1", 1
    step, interval = -(-count // MAX_VALUES), max((last - first) * series // count, 1)
    return f"(timestamp - {first}) % {step * interval} < {interval}", step


def _name_and_unit(title: str) -> tuple[str, str]:
    """`SMs Active [Throughput %]` is a share of the peak. Other units tell series of one name apart, so they stay."""
    name, unit = _NAME.fullmatch(title).groups()  # type: ignore[union-attr]
    if "Frequency" in name:
        return name, _HERTZ
    if unit is None:
        return name, "%" if _PERCENTAGE.search(name) else ""
    return (name, "%") if unit == "Throughput %" else (title, "%" * ("%" in unit))


def _in_hertz(clocks: np.ndarray) -> np.ndarray:
    """nsys stores hertz even where the name says MHz, and in 32 bits with a sign, which a fast GPU overflows."""
    clocks = np.where(clocks < 0, clocks + 2**32, clocks)
    return clocks if clocks.max(initial=0) >= _LOWEST_CLOCK_HZ else clocks * 1e6
