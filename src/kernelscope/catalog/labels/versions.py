"""Labels whose metric changed between versions of ncu. Its output names no version, so the rest must tell."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from kernelscope.catalog.labels.table import ACTIVE

Values = Callable[[Sequence[str]], NDArray[np.float64]]
"""Gives launches × metrics."""

_SCHEDULERS = 4
_ISSUE_SLOTS = f"sm__inst_issued{ACTIVE}"
_BUSY = (_ISSUE_SLOTS, f"sm__instruction_throughput{ACTIVE}", "sm__inst_issued.max.pct_of_peak_sustained_active")
_IPC = [
    "sm__inst_issued.avg.per_cycle_active",
    "sm__inst_executed.avg.per_cycle_active",
    "sm__inst_executed.avg.per_cycle_elapsed",
]
_SINCE_BUSY_IS_ELAPSED = ("derived__local_spilling_requests", "launch__persisting_l2_cache_size")
_HALF_PEAK = "sm__sass_thread_inst_executed_op_hfma_pred_on.sum.peak_sustained"
_HALF_OPERATIONS = [f"derived__{unit}__sass_thread_inst_executed_op_hfma_pred_on_x4" for unit in ("sm", "smsp")]


def renamed_by_version(labelled: Collection[str], values: Values) -> dict[str, str]:
    """The right name for each of the `labelled` metrics that the label table got wrong for this file."""
    names: dict[str, str] = {}
    if _ISSUE_SLOTS in labelled and _busy_is_over_elapsed_cycles(labelled, values):
        names |= {name: name.replace("sustained_active", "sustained_elapsed") for name in _BUSY}
    if _HALF_OPERATIONS[0] in labelled:
        operations, instructions = values([_HALF_OPERATIONS[0], _HALF_PEAK]).T
        if (operations == 2 * instructions).any():
            names |= {name: name.replace("_x4", "_x2") for name in _HALF_OPERATIONS}
    return {old: new for old, new in names.items() if old in labelled}


def _busy_is_over_elapsed_cycles(labelled: Collection[str], values: Values) -> bool:
    """Issue Slots Busy is the issued IPC as a share of four: over active cycles at first, later over elapsed ones."""
    if any(name in labelled for name in _SINCE_BUSY_IS_ELAPSED):
        return True
    busy, issued, active, elapsed = values([_ISSUE_SLOTS, *_IPC]).T
    rounding = 0.006
    return bool(((busy * _SCHEDULERS / 100 < issued - rounding) & (elapsed < active)).any())
