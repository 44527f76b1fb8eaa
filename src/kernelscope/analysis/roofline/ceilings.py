"""The roofs of a device: those that its launches report, and those that the user gives."""

import math
from collections.abc import Mapping
from numbers import Real

import numpy as np
import pandas as pd

from kernelscope.analysis.counters import Values, first_known
from kernelscope.analysis.roofline.counts import GIVEN, Flow
from kernelscope.catalog.roofline_metrics import LEVELS, is_precision, precision_label
from kernelscope.errors import ReportError
from kernelscope.model.dtypes import TEXT
from kernelscope.model.frames import Dtypes, conform

CEILINGS: Dtypes = {
    "device": TEXT,
    "ceiling": TEXT,
    "precision": TEXT,
    "level": TEXT,
    "ops_per_s": "float64",
    "bytes_per_s": "float64",
    "source": TEXT,
}


def check_given(given: Mapping[str, float]) -> None:
    for name, value in given.items():
        if name not in (*LEVELS, "tensor") and not is_precision(str(name)):
            raise ReportError(
                f"unknown ceiling {name!r}: use dram, l2, l1, fp64, fp32, fp16, tensor, or a type such as tensor_bf16"
            )
        if not isinstance(value, Real) or not 0 < float(value) < math.inf:
            raise ReportError(f"the ceiling {name} must be a positive number of operations or bytes per second")


def with_given(flow: Flow, given: Mapping[str, float]) -> Flow:
    """A given ceiling replaces the report's. `tensor` stands for every tensor type that is not named."""
    value = given.get(flow.kind, given.get("tensor") if flow.kind.startswith("tensor_") else None)
    if value is None:
        return flow
    label = flow.label if flow.kind in LEVELS else precision_label(flow.kind)
    return flow._replace(label=label, peak=np.full(len(flow.rate), float(value)), source=GIVEN)


def with_device_peak(flow: Flow, weights: Values) -> Flow:
    """Launches that hold no peak borrow their device's."""
    return flow._replace(peak=first_known(flow.peak, np.full(len(flow.peak), _typical_peak(flow, weights))))


def ceiling_table(device: str, flows: list[Flow], weights: Values) -> pd.DataFrame:
    rows = [
        {"device": device, "ceiling": flow.label, "source": flow.source}
        | (
            {"level": flow.kind, "bytes_per_s": peak}
            if flow.kind in LEVELS
            else {"precision": flow.kind, "ops_per_s": peak}
        )
        for flow in flows
        if (peak := _typical_peak(flow, weights)) > 0
    ]
    return conform(rows, CEILINGS).drop_duplicates("ceiling")


def _typical_peak(flow: Flow, weights: Values) -> float:
    """Clocks vary with the load, so this is the mean by time over the launches that use the path, or else over all."""
    known = ~np.isnan(flow.peak)
    for launches in (known & flow.active, known):
        if launches.any():
            return float(np.average(flow.peak[launches], weights=weights[launches]))
    return math.nan
