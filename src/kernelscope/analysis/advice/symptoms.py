"""Our own findings: for each topic, what is measured on every launch, where it is raised, and what a fix could cut."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kernelscope.analysis.advice.savings import Savings
from kernelscope.analysis.aggregate import Rollup
from kernelscope.analysis.kernel.limiters import grid_text
from kernelscope.catalog.finding_topics import TOPICS
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.memory_metrics import SECTOR_BYTES
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.catalog.thresholds import Thresholds
from kernelscope.model.dtypes import TEXT

_WARP_THREADS = 32
_LOW_THEORETICAL_PCT = 50
_UNKNOWN_SURPLUS = 0.5
_MATRIX_PRODUCT = "gemm|matmul|conv[12d_]|convol|fprop|dgrad|wgrad"
_LEAST_GAIN = 2  # assumed of tiling, of tensor cores, and of FP32 over FP64 where the device does not say


@dataclass(frozen=True)
class Symptom:
    """Series are indexed by launch."""

    value: pd.Series
    raised: pd.Series
    cut: pd.Series
    """Estimated for every launch, raised or not, so that it can stand in for NVIDIA's estimate too."""
    evidence: Callable[[Any], str]
    """Describes one row of `diagnose`."""


def flag_symptoms(launches: pd.DataFrame, limits: Thresholds, savings: Savings) -> dict[str, Symptom]:
    """The findings that have a threshold of their name."""
    no_estimate = pd.Series(np.nan, launches.index)
    dram, sm, threads = launches["dram_pct"], launches["sm_pct"], launches["active_threads"]
    occupancy = launches["achieved_occupancy_pct"] / launches["theoretical_occupancy_pct"].where(lambda pct: pct > 0)
    waves = launches["waves"].where(launches["kind"] == "kernel")
    empty_slots = 1 - waves / np.maximum(np.ceil(waves.round(2)), 1)
    return {
        "high_dram": Symptom(dram, dram > limits["high_dram"], no_estimate, _describe_dram),
        "high_sm": Symptom(sm, sm > limits["high_sm"], no_estimate, _describe_sm),
        "low_occupancy": Symptom(
            occupancy, occupancy < limits["low_occupancy"], savings.less_idling(1 - occupancy), _describe_occupancy
        ),
        "divergence": Symptom(
            threads,
            (threads > 0) & (threads < limits["divergence"]),
            savings.less_work(_on_units_of("divergence", 1 - threads / _WARP_THREADS)),
            lambda row: f"{row.active_threads:.1f} of {_WARP_THREADS} threads are active per instruction",
        ),
        **_memory_symptoms(launches, limits, savings),
        "partial_wave": Symptom(
            empty_slots, empty_slots > limits["partial_wave"], savings.less_idling(empty_slots), _describe_waves
        ),
    }


def limiter_symptoms(
    launches: pd.DataFrame, limits: Thresholds, savings: Savings, flagged: dict[str, Symptom]
) -> dict[str, Symptom]:
    """The findings that follow from a launch's limiter."""
    wasteful = flagged["uncoalesced"].raised | flagged["bank_conflicts"].raised | flagged["local_memory"].raised
    limiter, waves, theoretical = launches["limiter"], launches["waves"], launches["theoretical_occupancy_pct"]
    latency, stalled = limiter == "latency", launches["top_stall_share"]
    slowdown = launches["fp64_slowdown"].where(launches["fp64_slowdown"] > 1, _LEAST_GAIN)
    product = launches["kernel"].str.contains(_MATRIX_PRODUCT, case=False)
    on_cuda_cores = limiter.isin(["fma_pipe", "fp16_pipe"]) & ~(launches["tensor_pipe_pct"] >= 1)
    return {
        "small_grid": Symptom(waves, limiter == "small_grid", savings.less_idling(1 - waves), grid_text),
        "occupancy_cap": Symptom(
            theoretical,
            latency & (theoretical <= _LOW_THEORETICAL_PCT),
            # Room for more warps is no use to a grid that does not fill the room there is.
            savings.less_idling((1 - theoretical / 100).mask(waves < limits["small_grid"], 0)),
            lambda row: f"Only {row.theoretical_occupancy_pct:.0f}% of an SM's warp slots can be filled",
        ),
        "stalls": Symptom(
            stalled, latency, savings.less_idling(stalled.mask(latency & stalled.isna(), 1)), _describe_stall
        ),
        "fp64": Symptom(
            launches["fp64_pipe_pct"],
            limiter == "fp64_pipe",
            savings.less_work(_on_units_of("fp64", (1 - 1 / slowdown).where(launches["fp64_pipe_pct"].notna()))),
            _describe_fp64,
        ),
        "data_reuse": Symptom(
            launches["memory_pct"],
            limiter.isin(["l1", "l2", "shared_memory"]) & ~wasteful,
            savings.less_work(_on_units_of("data_reuse", 1 - 1 / _LEAST_GAIN)),
            lambda row: f"{LIMITER_LABELS[row.limiter]} at {row.busiest_pct:.0f}% of peak, with no waste flagged",
        ),
        "tensor_cores": Symptom(
            launches["tensor_pipe_pct"],
            product & on_cuda_cores,
            savings.less_work(_on_units_of("tensor_cores", 1 - 1 / _LEAST_GAIN)),
            lambda row: f"A matrix product by its name, with the SM at {row.sm_pct:.0f}% and tensor cores idle",
        ),
    }


def _on_units_of(topic: str, share: pd.Series | float) -> dict[str, pd.Series | float]:
    return dict.fromkeys(TOPICS[topic].units, share)


def _memory_symptoms(launches: pd.DataFrame, limits: Thresholds, savings: Savings) -> dict[str, Symptom]:
    wasted, excess, local = (launches[f"{name}_share"] for name in ("wasted_sector", "excess_wavefront", "local"))
    spills_only = local.isna() & (launches["spill_requests"] > 0)  # all that a details page tells
    shared_part = (launches["shared_pct"] / launches["l1_load_pct"]).clip(upper=1)
    # The caches often absorb waste. It reaches DRAM only as far as DRAM moves more than the threads asked for.
    needed_bytes = launches["global_sectors"] * (1 - wasted) * SECTOR_BYTES
    dram_surplus = (1 - needed_bytes / launches["dram_bytes"]).clip(lower=0).fillna(_UNKNOWN_SURPLUS)

    def cached_traffic_cut(topic: str, share: pd.Series) -> pd.Series:
        removed = {"l1": share * (1 - shared_part.fillna(0)), "dram": share.clip(upper=dram_surplus)}
        return savings.less_work(_on_units_of(topic, share) | removed)

    return {
        "uncoalesced": Symptom(
            wasted, wasted > limits["uncoalesced"], cached_traffic_cut("uncoalesced", wasted), _describe_sectors
        ),
        "bank_conflicts": Symptom(
            excess,
            excess > limits["bank_conflicts"],
            savings.less_work({"l1": excess * shared_part.fillna(1)}),
            _describe_wavefronts,
        ),
        "local_memory": Symptom(
            local,
            (local > limits["local_memory"]) | spills_only,
            cached_traffic_cut("local_memory", local),
            _describe_local,
        ),
    }


def _count(number: float) -> str:
    return f"{format_quantity(number)} " if number > 0 else ""


def _describe_dram(row: Any) -> str:
    rate = row.dram_bytes / row.each_ns * 1e9 if row.each_ns > 0 else np.nan
    return f"DRAM at {row.dram_pct:.0f}% of peak" + (f", {format_quantity(rate, 'byte/s')}" if rate > 0 else "")


def _describe_sm(row: Any) -> str:
    return f"SM at {row.sm_pct:.0f}% of peak"


def _describe_occupancy(row: Any) -> str:
    return f"Occupancy is {row.achieved_occupancy_pct:.0f}% of a possible {row.theoretical_occupancy_pct:.0f}%"


def _describe_sectors(row: Any) -> str:
    return f"{row.wasted_sector_share:.0%} of {_count(row.global_sectors)}global sectors are wasted"


def _describe_wavefronts(row: Any) -> str:
    return f"{row.excess_wavefront_share:.0%} of {_count(row.shared_wavefronts)}shared-memory wavefronts are excess"


def _describe_local(row: Any) -> str:
    if np.isnan(row.local_share):
        return f"{_count(row.spill_requests)}requests spill registers to local memory"
    sectors = f" ({_count(row.local_sectors)}sectors)" if row.local_sectors > 0 else ""
    return f"Local memory is {row.local_share:.1%} of load and store traffic{sectors}"


def _describe_waves(row: Any) -> str:
    return f"{grid_text(row)}: the {'only' if row.waves < 1 else 'last'} wave is {row.waves % 1:.0%} full"


def _describe_stall(row: Any) -> str:
    idle = f"no unit is above {row.busiest_pct:.0f}% of peak"
    if not isinstance(row.top_stall, str):
        return f"Warps wait, since {idle}. To see for what, collect with: ncu --section WarpStateStats"
    return f"{REASONS[row.top_stall].label} takes {row.top_stall_share:.0%} of warp cycles; {idle}"


def _describe_fp64(row: Any) -> str:
    faster = f"; FP32 is {row.fp64_slowdown:.0f} times as fast on this GPU" if row.fp64_slowdown > 1 else ""
    return f"FP64 pipe at {row.fp64_pipe_pct:.0f}% of peak{faster}"


def raised_rows(symptoms: dict[str, Symptom]) -> pd.DataFrame:
    """A row per raised symptom: `launch`, `topic`, `value` and `cut`."""
    parts = [
        pd.DataFrame({"topic": topic, "value": symptom.value, "cut": symptom.cut})[symptom.raised]
        for topic, symptom in symptoms.items()
    ]
    return pd.concat(parts).rename_axis("launch").reset_index().astype({"topic": TEXT})


def describe(symptoms: dict[str, Symptom], launches: pd.DataFrame, rows: pd.DataFrame) -> list[str]:
    """The evidence for each `topic` and `launch` in `rows`."""
    by_id = {launch.Index: launch for launch in launches.loc[rows["launch"].unique()].itertuples()}
    pairs = zip(rows["topic"].tolist(), rows["launch"].tolist(), strict=True)
    return [symptoms[topic].evidence(by_id[launch]) for topic, launch in pairs]


def merge_launches(rows: pd.DataFrame, keys: list[str], rates: list[str], example_by: str) -> pd.DataFrame:
    """Per group, the row with the greatest `example_by`, with the group's counts and time-weighted `rates`."""
    groups = Rollup.of_rows(rows, keys)
    merged = (
        groups.mean(rows[rates])
        .assign(
            launches=groups.total(rows["invocations"]).astype("int64"),
            duration_ns=groups.total_of_known(rows["duration_ns"]),
        )
        .reset_index(drop=True)
    )
    examples = rows.set_axis(pd.Index(groups.codes)).sort_values(example_by, ascending=False, kind="stable")
    return merged.join(examples[~examples.index.duplicated()].drop(columns=merged.columns, errors="ignore"))
