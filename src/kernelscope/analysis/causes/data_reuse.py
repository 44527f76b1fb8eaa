"""The same data, requested again from global memory, L2 or DRAM."""

import math
from typing import Any

from kernelscope.analysis.causes.bank_conflicts import CONFLICTING
from kernelscope.analysis.causes.coalescing import UNCOALESCED, inferred_waste_factor, waste_factor
from kernelscope.analysis.causes.local_memory import LOCAL_TRAFFIC, local_factor
from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import REWRITES, Cause
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.scalar_math import at_least_one, capped, first_non_nan, quotient
from kernelscope.analysis.causes.reasoning.side import count
from kernelscope.analysis.causes.reasoning.signals import (
    DRAM,
    L1,
    L2,
    REQUESTS,
    utilisation,
)
from kernelscope.analysis.causes.reasoning.symptom import LEAST_GAIN, Checkup, Detection, Symptom
from kernelscope.analysis.causes.reasoning.traffic import CLEAR_FACTOR, gained_a_tile, need_ratio, request_ratio
from kernelscope.catalog import comparison_metrics as names
from kernelscope.catalog import limiter_metrics as limiters
from kernelscope.catalog.quantities import format_quantity

_CACHES = ("l1", "l2", "lsu_pipe")
_L1_MISSED_SECTORS = count("l1_missed_sectors", lambda run: run.metric(names.L1_MISSED_SECTORS))
_L2_SECTORS = utilisation("l2_sectors", names.L2_SECTORS)


def _estimate(contrast: Contrast) -> Estimate:
    waste = waste_factor(contrast)
    inferred = math.isnan(waste) or contrast.lacks(REQUESTS)
    waste = at_least_one(first_non_nan(waste, inferred_waste_factor(contrast)))
    asked = need_ratio(contrast)
    if math.isnan(asked):
        # Fewer loads at the same cache traffic are as likely to be wider ones, unless a tile now holds the data.
        tiled = gained_a_tile(contrast) or contrast.work_ratio(L2) > CLEAR_FACTOR * waste
        asked = quotient(contrast.work_ratio(L1), waste) if tiled and request_ratio(contrast) > 1.1 else math.nan
    other = waste * at_least_one(local_factor(contrast))
    # L2 also works for fences and for its other partition, so prefer the count of what the SMs asked of it.
    from_sms = first_non_nan(contrast.ratio(_L1_MISSED_SECTORS), contrast.work_ratio(_L2_SECTORS))
    traffic = {DRAM: contrast.work_ratio(DRAM), L2: capped(contrast.work_ratio(L2), from_sms)}
    missed = (contrast.through(level, factor / other) for level, factor in traffic.items())
    return max(contrast.through_memory(asked), *missed)._replace(inferred=inferred)


def _detect_cache_traffic(run: Checkup) -> Detection:
    wasteful = run[UNCOALESCED].raised | run[CONFLICTING].raised | run[LOCAL_TRAFFIC].raised
    return Detection(
        run.launches["memory_pct"],
        run.launches["limiter"].isin(["l1", "l2", "shared_memory"]) & ~wasteful,
        run.savings.relieving(_CACHES, 1 - 1 / LEAST_GAIN),
        _describe_cache_traffic,
    )


def _describe_cache_traffic(launch: Any) -> str:
    return f"{limiters.LIMITER_LABELS[launch.limiter]} at {launch.busiest_pct:.0f}% of peak, with no waste flagged"


def _detect_high_dram(run: Checkup) -> Detection:
    dram = run.launches["dram_pct"]
    return Detection(dram, dram > run.limits["high_dram"], math.nan, _describe_dram)


def _describe_dram(launch: Any) -> str:
    speed = launch.dram_bytes / launch.counted_ns * 1e9 if launch.counted_ns > 0 else math.nan
    return f"DRAM at {launch.dram_pct:.0f}% of peak" + (f", {format_quantity(speed, 'byte/s')}" if speed > 0 else "")


DATA_REUSE = Cause(
    "data_reuse",
    "Data reuse",
    "The faster side requests the same data less often from global memory, L2 or DRAM.",
    estimate=_estimate,
    evidence=(
        evidence.LOAD_SECTORS,
        *evidence.DRAM_BYTES,
        Evidence("L2 sectors", "", "lts__t_sectors.sum"),
        *evidence.BUSY_TIMES,
    ),
    symptoms=(
        Symptom(
            "data_reuse",
            "Cache traffic",
            "Read each value less often: tile through shared memory, and compute several results per thread.",
            _detect_cache_traffic,
            _CACHES,
        ),
        Symptom(
            "high_dram",
            "High DRAM throughput",
            "Move fewer bytes: fuse with the kernels before and after, use narrower types, or reuse data on chip.",
            _detect_high_dram,
            is_fault=False,
        ),
        # NVIDIA's rule fires on most kernels that write memory, whether or not their data could be compressed.
        Symptom(
            "compression",
            "L2 compression",
            "Helps only data with many zeros or repeats, in memory that was allocated as compressible.",
            relieves=("dram",),
            trust=0.05,
        ),
    ),
    follows_from=(*REWRITES, "local_memory", "atomics"),
)
