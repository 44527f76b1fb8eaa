"""The same data, requested again from global memory, L2 or DRAM."""

import math
from typing import Any

from kernelscope.analysis.causes.coalescing import inferred_waste_factor, waste_factor
from kernelscope.analysis.causes.local_memory import local_factor
from kernelscope.analysis.causes.reasoning import evidence
from kernelscope.analysis.causes.reasoning.cause import REWRITES, Cause
from kernelscope.analysis.causes.reasoning.contrast import Contrast, Estimate
from kernelscope.analysis.causes.reasoning.evidence import Evidence
from kernelscope.analysis.causes.reasoning.savings import MEMORY_RESOURCES, ON_CHIP, SM_RESOURCES
from kernelscope.analysis.causes.reasoning.scalar_math import at_least_one, capped, first_non_nan, quotient
from kernelscope.analysis.causes.reasoning.side import count
from kernelscope.analysis.causes.reasoning.signals import (
    BARRIER_STALLS,
    DRAM,
    DRAM_READ,
    L1,
    L2,
    REQUESTS,
    SECTOR_WASTE,
    STORED_SECTORS,
    TENSOR_OF_PEAK,
    TMA_SECTORS,
    utilisation,
)
from kernelscope.analysis.causes.reasoning.symptom import Checkup, Detection, Symptom
from kernelscope.analysis.causes.reasoning.tiles import tensor_text, to_tensor_roof
from kernelscope.analysis.causes.reasoning.traffic import CLEAR_FACTOR, gained_a_tile, need_ratio, request_ratio
from kernelscope.analysis.kernel.limiters import load_text
from kernelscope.catalog import comparison_metrics as names
from kernelscope.catalog.memory_metrics import SECTOR_BYTES
from kernelscope.catalog.quantities import format_quantity

_CACHES = ("l1", "l2", "lsu_pipe")
_AVOIDED_BY_TILING, _WORTH_A_TILE = 0.65, 0.1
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
    launches = run.launches
    likely, most = (run.savings.relieving((*_CACHES, *SM_RESOURCES), share) for share in (_AVOIDED_BY_TILING, 0.9))
    in_caches = launches["limiter"].isin(["l1", "l2"]) & ~run.on_tensor_cores
    return Detection(
        launches["memory_pct"],
        in_caches & ~(run.in_library & (launches["category"] != "indexing")),
        likely._replace(high=most.high),
        lambda launch: load_text(launch, launch.limiter, launch.busiest_pct),
    )


def _detect_small_tile(run: Checkup) -> Detection:
    launches = run.launches
    cut = to_tensor_roof(run, ON_CHIP, while_active=True).scaled(1 - 0.3 * run.unbusy)
    raised = run.on_tensor_cores & (cut.likely > _WORTH_A_TILE) & (launches["limiter"] != "dram")

    def describe(launch: Any) -> str:
        levels = f"L2 at {launch.l2_load_pct:.0f}% and L1 at {launch.l1_load_pct:.0f}%"
        return f"{tensor_text(run, launch.Index)}, with {levels}"

    return Detection(cut.likely, raised & launches["memory_pct"].notna(), cut, describe)


def _detect_rereading(run: Checkup) -> Detection:
    """DRAM's counters do not say how large the data is, so this goes by what such a kernel writes."""
    launches = run.launches
    read, written = run.signal(DRAM_READ), run.signal(STORED_SECTORS) * SECTOR_BYTES
    # A product that is thin, as in decoding, is bound by DRAM at its best. It passes each byte through L2 once.
    through_l2 = (launches["global_sectors"] + run.signal(TMA_SECTORS)) * SECTOR_BYTES
    tiles = run.on_tensor_cores & (through_l2 > 1.5 * read) & (run.signal(TENSOR_OF_PEAK) > 0.2)
    reduces = launches["category"].isin(["softmax", "normalization"]) | (run.signal(BARRIER_STALLS) > 0.005)
    passes = reduces & ~run.on_tensor_cores & (read / written).between(1.7, 5) & ~run.in_library
    cut = to_tensor_roof(run, (*ON_CHIP, "dram")).where(
        tiles, run.savings.relieving(MEMORY_RESOURCES, (read - written) / (read + written))
    )

    def describe(launch: Any) -> str:
        size = format_quantity(read[launch.Index], "byte")
        if tiles[launch.Index]:
            return f"{tensor_text(run, launch.Index)}, while {size} come from DRAM at {launch.dram_pct:.0f}% of peak"
        return f"It reads {size} from DRAM, {read[launch.Index] / written[launch.Index]:.1f} times what it writes"

    return Detection(read, (launches["limiter"] == "dram") & (tiles | passes), cut, describe)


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
            in_triton="Load each value once for many results: larger block sizes, and loads hoisted out of loops.",
            in_call="Sort the indices, or look up only the unique ones, so that neighbours share what they read.",
            surety=0.3,
            explained_by=("uncoalesced", "bank_conflicts", "local_memory", "contended_atomics"),
            line_by="samples",
        ),
        Symptom(
            "small_tile",
            "Tile too small",
            "Use a larger tile, such as 128 × 128, so that each operand that is loaded serves more products.",
            _detect_small_tile,
            in_triton="Raise the block sizes of M and N to 128 or 256, with num_warps of 4 or 8.",
            surety=0.3,
            explained_by=("unaligned", "local_memory"),
        ),
        Symptom(
            "rereading",
            "Data is read from DRAM again",
            "Make one pass: keep the row on chip or use an online algorithm. In a product, order the blocks so that "
            "those that run together share their operands in L2.",
            _detect_rereading,
            in_triton="Make one pass: a block that holds the whole row, or an online algorithm. In a product, "
            "group the program ids (GROUP_SIZE_M) so that tiles share their operands in L2.",
            surety=0,
            explained_by=("uncoalesced", "local_memory"),
        ),
        Symptom(
            "high_dram",
            "High DRAM throughput",
            "Move fewer bytes: fuse with the kernels before and after, use narrower types, or reuse data on chip.",
            _detect_high_dram,
            is_fault=False,
            explained_by=("rereading",),
            section="SpeedOfLight",
        ),
        # NVIDIA's rule fires on most kernels that write memory, whether or not their data could be compressed.
        Symptom(
            "compression",
            "L2 compression",
            "Helps only data with many zeros or repeats, in memory that was allocated as compressible.",
            relieves=("dram",),
            trust=0,
        ),
    ),
    resembles=(("coalescing", SECTOR_WASTE), ("synchronization", BARRIER_STALLS)),
    follows_from=(*REWRITES, "local_memory", "atomics"),
)
