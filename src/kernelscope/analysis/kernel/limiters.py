"""Names the limiter of each launch from its measures, and says why."""

import math
from collections import namedtuple
from typing import Any

import numpy as np
import pandas as pd

from kernelscope.analysis.kernel.measures import largest
from kernelscope.catalog.chips import INTEGRATED
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS, MEMORY_PARTS, PIPE_PARTS
from kernelscope.catalog.quantities import counted
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.catalog.thresholds import Thresholds
from kernelscope.model.dtypes import TEXT

# A part stands for the SM or for memory if it reaches this fraction of the whole's throughput.
_EXPLAINS = 0.8
# Loads and stores count on both sides, so the two often tie to within rounding. Memory then says more.
_TIE_POINTS = 0.05
_SAME_POINTS = 0.5


def limiters(measures: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    """Per launch: `limiter`; the `busiest` resource, even where none is busy; and `busiest_pct`, of its side."""
    sm_resource, sm = _sm_side(measures)
    memory_resource, memory = _memory_side(measures, thresholds)
    resource = memory_resource.where((memory >= sm - _TIE_POINTS) | sm.isna(), sm_resource)
    busiest = pd.Series(np.fmax(sm, memory), measures.index)
    limiter = np.select(
        [
            # With one side unmeasured, only a saturated resource is sure to be the limit.
            (sm.isna() | memory.isna()) & ~(busiest >= thresholds["saturated"]),
            busiest >= thresholds["busy"],
            measures["waves"].fillna(measures["blocks"] / measures["sm_count"]) < thresholds["small_grid"],
        ],
        ["unknown", resource.to_numpy(object), "small_grid"],
        "latency",
    )
    return pd.DataFrame({"limiter": pd.array(limiter, dtype=TEXT), "busiest": resource, "busiest_pct": busiest})


def _percents(measures: pd.DataFrame, resources: list[str]) -> pd.DataFrame:
    return measures[[f"{name}_pct" for name in resources]].set_axis(resources, axis=1)


def _sm_side(measures: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Issue slots are always at least about as busy as a full-rate pipe, so a pipe close behind takes the name."""
    pipes = _percents(measures, list(PIPE_PARTS))
    pipe, issue, sm = pipes.max(axis=1), measures["issue_pct"], measures["sm_pct"]
    percent = sm.fillna(pd.Series(np.fmax(pipe, issue), measures.index))
    other = pd.Series("issue", measures.index, dtype=TEXT).where(issue >= _EXPLAINS * percent, "sm")
    return largest(pipes).where(pipe >= _EXPLAINS * percent, other), percent


def _memory_side(measures: pd.DataFrame, thresholds: Thresholds) -> tuple[pd.Series, pd.Series]:
    levels = measures[["dram_pct", "l2_load_pct", "l1_load_pct"]].set_axis(["dram", "l2", "l1"], axis=1)
    memory = measures["memory_pct"]
    # All DRAM traffic passes through L2. Without NVIDIA's overall figure, L2 must be clearly ahead to be named.
    behind_dram = memory.isna() & (levels["l2"] <= levels["dram"] + thresholds["margin"])
    levels["l2"] = levels["l2"].mask(behind_dram)
    percent = memory.fillna(levels.max(axis=1))
    distance = levels.sub(percent, axis=0).abs()
    resource = largest(-distance).where(levels.max(axis=1) >= _EXPLAINS * percent, "memory")
    return resource.mask((resource == "l1") & (measures["shared_pct"] >= levels["l1"] / 2), "shared_memory"), percent


def limiter_evidence(launches: pd.DataFrame) -> list[str]:
    """A sentence for each row of measures, limiters, `top_stall` and `top_stall_share`."""
    # Several times as quick as itertuples, which takes text columns apart value by value.
    row = namedtuple("row", launches.columns.tolist(), rename=True)  # type: ignore[misc]
    columns = (column.tolist() for _, column in launches.items())
    return [_evidence(row._make(values)) for values in zip(*columns, strict=True)]


def _evidence(launch: Any) -> str:
    if math.isnan(launch.busiest_pct):
        return "No throughput was measured"
    own = getattr(launch, f"{launch.busiest}_pct") if launch.busiest in PIPE_PARTS else launch.busiest_pct
    busiest = load_text(launch, launch.busiest, own)
    if launch.busiest == "dram" and launch.compute_capability in INTEGRATED:
        busiest = f"DRAM at about {own:.0f}% of peak"
    if launch.limiter == "unknown":
        return f"{busiest}, but {'memory' if launch.sm_pct >= 0 else 'the SM'} was not measured"
    if launch.limiter == "small_grid":
        return f"{grid_text(launch)}; busiest is {busiest}"
    if launch.limiter == "latency":
        if not isinstance(launch.top_stall, str):
            return f"No unit is busy; busiest is {busiest}"
        stall = f"{REASONS[launch.top_stall].label} takes {launch.top_stall_share:.0%} of warp cycles"
        return f"{stall}; busiest is {busiest}"
    if launch.busiest == "shared_memory":
        return f"{load_text(launch, 'l1', own)}, {launch.shared_pct:.0f}% from shared memory alone"
    if launch.busiest in PIPE_PARTS and launch.issue_pct > own:
        return f"{busiest}, with {launch.issue_pct:.0f}% of issue slots in use"
    return busiest


def load_text(launch: Any, resource: str, percent: float) -> str:
    """A cache's own throughput may count more than its part in memory's, and a label must stand for one figure."""
    label = LIMITER_LABELS[resource]
    if resource in MEMORY_PARTS and abs(getattr(launch, f"{resource}_pct") - percent) >= _SAME_POINTS:
        label = f"Memory ({label})"
    return f"{label} at {percent:.0f}% of peak"


def grid_text(launch: Any) -> str:
    blocks = counted(launch.blocks, "block") if launch.blocks > 0 else ""
    on = f" on {launch.sm_count:.0f} SMs" if blocks and launch.sm_count > 0 else ""
    waves = f"{launch.waves:.2f} waves" if launch.waves >= 0.005 else "under 0.01 waves" if launch.waves >= 0 else ""
    return ", ".join(filter(None, [blocks + on, waves]))
