"""Per launch: how busy each resource is and how much work is wasted, from whichever metrics the report holds."""

from collections.abc import Iterable
from functools import reduce

import numpy as np
import pandas as pd

from kernelscope.analysis.counters import counted_each_ns
from kernelscope.analysis.kernel.rule_facts import quoted_excess, quoted_pipes, quoted_waves, rule_results
from kernelscope.analysis.roofline.counts import dram_use
from kernelscope.catalog import limiter_metrics as names
from kernelscope.catalog.chips import INTEGRATED
from kernelscope.catalog.limiter_metrics import ACTIVE, ELAPSED, MEMORY_PARTS, PIPE_PARTS, SM_PARTS, SYSTEM_L2_PARTS
from kernelscope.catalog.memory_metrics import SECTOR_BYTES
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, metric_values, once_per_launch

_MAX_SECTORS_NEEDED = 16  # by one request: 32 threads of 16 bytes each

_ACTIVE_CYCLES, _ELAPSED_CYCLES = "sm__cycles_active.avg", "gpc__cycles_elapsed.max"
_L1_ACTIVE_CYCLES, _L1_ELAPSED_CYCLES = "l1tex__cycles_active.avg", "l1tex__cycles_elapsed.sum"
_BYTES_USED = "smsp__sass_average_data_bytes_per_sector_mem_global_op_{}.{}"
_REQUESTS = [f"l1tex__t_requests_pipe_lsu_mem_global_op_{access}.sum" for access in ("ld", "st")]
_GLOBAL = [names.GLOBAL_LOAD_SECTORS, names.GLOBAL_STORE_SECTORS]
_LOCAL = [names.LOCAL_LOAD_SECTORS, names.LOCAL_STORE_SECTORS]
_SHARED_PARTS = ("", "_op_ld", "_op_st")
_CONFLICTS = [f"l1tex__data_bank_conflicts_pipe_lsu_mem_shared{part}.sum" for part in _SHARED_PARTS]
_WAVEFRONTS = [f"l1tex__data_pipe_lsu_wavefronts_mem_shared{part}.sum" for part in _SHARED_PARTS]
_SPILLS = "derived__local_spilling_requests"
_BRANCHES = "smsp__inst_executed_op_branch.sum"  # what a details page shows of the source counters
# Thread instructions and warp instructions, from the hardware or counted per instruction.
_INSTRUCTIONS = [
    (f"{unit}thread_inst_executed{total}", f"{unit}inst_executed{total}")
    for unit, total in (("smsp__", ".sum"), ("sm__", ".sum"), ("", ""))
]
_WARPS = {"achieved": "sm__warps_active.avg.per_cycle_active", "theoretical": "sm__maximum_warps_avg_per_active_cycle"}
_WARP_SLOTS = "device__attribute_max_warps_per_multiprocessor"
_IPC = "sm__inst_executed.avg.per_cycle_active"
_SCHEDULERS = 4
_PLAIN = {
    "blocks": "launch__grid_size",
    "fp64_slowdown": "device__attribute_single_to_double_precision_perf_ratio",
}
_SM_COUNTS = ["launch__sm_count", "device__attribute_multiprocessor_count"]
_METRICS = [
    *(part + ELAPSED for parts in MEMORY_PARTS.values() for part in parts),
    *(part + ending for parts in SM_PARTS.values() for part in parts for ending in (ELAPSED, ACTIVE)),
    *(_BYTES_USED.format(access, ending) for access in ("ld", "st") for ending in ("ratio", "pct")),
    *(names.SM, names.MEMORY, names.L2, names.L1, names.L1_ACTIVE, names.SHARED, names.WAVES),
    *(names.ACHIEVED_OCCUPANCY, names.THEORETICAL_OCCUPANCY, names.ACTIVE_THREADS, *_WARPS.values(), _WARP_SLOTS),
    *(name for pair in _INSTRUCTIONS for name in pair),
    *(*names.SECTORS, *names.IDEAL_SECTORS, *names.WAVEFRONTS, *names.IDEAL_WAVEFRONTS, *names.LOCAL_SECTORS),
    *(*_REQUESTS, *_GLOBAL, *_LOCAL, *_CONFLICTS, *_WAVEFRONTS, *_SM_COUNTS, *_PLAIN.values()),
    *(_ACTIVE_CYCLES, _ELAPSED_CYCLES, _L1_ACTIVE_CYCLES, _L1_ELAPSED_CYCLES, _SPILLS, _BRANCHES, _IPC),
]


@once_per_launch
def launch_measures(profile: Profile) -> pd.DataFrame:
    """Indexed by launch, per invocation, and NaN where the report cannot tell or the launch failed.

    Percent of peak over elapsed cycles: `sm_pct`, `memory_pct`, `dram_pct`, `l2_pct`, `l1_pct`, `shared_pct`,
    `issue_pct` and `<pipe>_pct` for each of PIPE_PARTS. `l2_load_pct` and `l1_load_pct` are the caches' parts of
    `memory_pct`, which leaves out some of what their own throughputs cover, such as the link between L2's halves.
    Shares from 0 to 1: `wasted_sector_share`, `excess_wavefront_share`, `local_share`.
    Counts: `global_sectors`, `shared_wavefronts`, `local_sectors`, `spill_requests`, `dram_bytes`, `blocks`,
    `sm_count`.
    Also `active_threads`, `waves`, `achieved_occupancy_pct`, `theoretical_occupancy_pct`, `fp64_slowdown`, and
    `each_ns`, the duration of one invocation, which after a join is not `counted_ns`, ncu's own.
    """
    values, dram = _read_metrics(profile), dram_use(profile)
    launches, findings = profile.launches.set_index("launch"), rule_results(profile)
    table = pd.DataFrame(
        {
            **_utilisation(values, findings, dram["percent"], launches["compute_capability"].isin(INTEGRATED)),
            **_global_access(values, findings),
            **_shared_access(values, findings),
            **_local_access(values),
            **_warp_use(values),
            **{measure: values[metric] for measure, metric in _PLAIN.items()},
            "waves": _first(values[names.WAVES], quoted_waves(findings).reindex(values.index)),
            "sm_count": first_held(values, _SM_COUNTS),
            "dram_bytes": dram["bytes"],
            "each_ns": launches["duration_ns"] / launches["invocations"],
            "counted_ns": counted_each_ns(launches),
        }
    )
    table.loc[launches["failed"]] = np.nan
    return table


def first_held(values: pd.DataFrame, metrics: Iterable[str]) -> pd.Series:
    """Per row, the first of these columns that has a value."""
    return _first(*(values[metric] for metric in metrics))


def largest(table: pd.DataFrame) -> pd.Series:
    """Per row, the name of the column with the largest value, the first of equals, or missing if it has none."""
    if table.columns.empty:
        return pd.Series(None, table.index, dtype=TEXT)
    positions = np.nan_to_num(table.to_numpy(float), nan=-np.inf).argmax(axis=1)
    return pd.Series(table.columns.take(positions), table.index, dtype=TEXT).where(table.notna().any(axis=1))


def _read_metrics(profile: Profile) -> pd.DataFrame:
    values, held = metric_values(profile, _METRICS), set(profile.catalog["metric"].tolist())
    others = {other: name for name in _METRICS for other in _same_percentages(name) if other in held}
    for other, column in metric_values(profile, list(others)).items():
        if values[name := others[str(other)]].hasnans:
            values[name] = values[name].fillna(column)
    return values


def _same_percentages(metric: str) -> list[str]:
    """A share of peak is the same for the sum of all units as for their average, and for an SM as for its quarters."""
    counter, _, rollup = metric.partition(".")
    if not (ending := rollup.partition(".")[2]).startswith("pct_of_peak"):
        return []
    counters = dict.fromkeys([counter, counter.replace("sm__", "smsp__")])
    return [other for one in counters for way in ("avg", "sum") if (other := f"{one}.{way}.{ending}") != metric]


def _first(*choices: pd.Series) -> pd.Series:
    return reduce(lambda chosen, fallback: chosen.fillna(fallback) if chosen.hasnans else chosen, choices)


def _ratio(part: pd.Series, whole: pd.Series) -> pd.Series:
    return (part / whole.where(whole > 0)).clip(0, 1)


def _zero_without(count: pd.Series) -> pd.Series:
    """No accesses, no waste."""
    return count.where(count == 0)


def _zero_if_silent(values: pd.DataFrame, findings: pd.DataFrame, rule: str) -> pd.Series:
    """These rules report any excess at all, so one that had its counters and said nothing found none."""
    ran = values[_BRANCHES].notna() & values.index.isin(findings["launch"])
    spoke = values.index.isin(findings["launch"][findings["rule"] == rule])
    return pd.Series(0.0, values.index).where(ran & ~spoke)


def _utilisation(
    values: pd.DataFrame, findings: pd.DataFrame, dram: pd.Series, integrated: pd.Series
) -> dict[str, pd.Series]:
    def busiest(parts: Iterable[str], ending: str = ELAPSED) -> pd.Series:
        return pd.Series(np.fmax.reduce([values[part + ending].to_numpy() for part in parts]), values.index)

    active_share = _ratio(values[_ACTIVE_CYCLES], values[_ELAPSED_CYCLES]).fillna(1)
    sm, memory = values[names.SM], values[names.MEMORY]
    busy = {name: _first(busiest(parts), busiest(parts, ACTIVE) * active_share) for name, parts in SM_PARTS.items()}
    busy["issue"] = _first(busy["issue"], 100 * values[_IPC] / _SCHEDULERS * active_share)
    unnamed = pd.DataFrame(busy)[list(PIPE_PARTS)].isna().all(axis=1)
    quoted = quoted_pipes(findings[findings["launch"].isin(values.index[unnamed])]).reindex(values.index)
    busy |= {pipe: busy[pipe].fillna(quoted[pipe].clip(upper=sm)) for pipe in PIPE_PARTS}
    l1_active_share = _ratio(values[_L1_ACTIVE_CYCLES] * first_held(values, _SM_COUNTS), values[_L1_ELAPSED_CYCLES])
    l1 = _first(values[names.L1], values[names.L1_ACTIVE] * _first(l1_active_share, active_share))
    caches = {"l2": values[names.L2], "l1": l1}
    for cache, throughput in caches.items():
        parts = busiest(MEMORY_PARTS[cache]).where(memory.notna())
        busy |= {cache: _first(throughput, parts), f"{cache}_load": _first(parts, throughput)}
    system_l2 = busiest(SYSTEM_L2_PARTS)
    busy |= {name: busy[name].mask(system_l2 > busy[name], system_l2) for name in ("l2", "l2_load")}
    # NVIDIA's figure for memory ends at L2 where the GPU has no DRAM counters.
    busy |= {"sm": sm, "memory": memory.mask(integrated & (dram > memory), dram), "dram": dram}
    return {f"{name}_pct": percent for name, percent in busy.items()}


def _warp_use(values: pd.DataFrame) -> dict[str, pd.Series]:
    achieved, theoretical = (100 * _ratio(values[warps], values[_WARP_SLOTS]) for warps in _WARPS.values())
    threads = (values[threads] / values[warps].where(values[warps] > 0) for threads, warps in _INSTRUCTIONS)
    return {
        "achieved_occupancy_pct": _first(values[names.ACHIEVED_OCCUPANCY], achieved),
        "theoretical_occupancy_pct": _first(values[names.THEORETICAL_OCCUPANCY], theoretical),
        "active_threads": _first(values[names.ACTIVE_THREADS], *threads),
    }


def _global_access(values: pd.DataFrame, findings: pd.DataFrame) -> dict[str, pd.Series]:
    sectors = first_held(values, names.SECTORS)
    quoted = quoted_excess(findings, "UncoalescedGlobalAccess").reindex(values.index)
    counted = values[_GLOBAL].sum(axis=1, min_count=1)
    total = _first(sectors.where(sectors > 0), quoted["total"], counted, sectors)
    # Without the width of the accesses, only sectors beyond what the widest would need are surely wasted.
    surely = 1 - _ratio(values[_REQUESTS].sum(axis=1, min_count=1) * _MAX_SECTORS_NEEDED, counted)
    wasted = _first(
        1 - _ratio(first_held(values, names.IDEAL_SECTORS), sectors),
        _ratio(quoted["excess"], quoted["total"]),
        _unused_byte_share(values),
        surely.where(surely > 0),
        _zero_without(total),
        _zero_if_silent(values, findings, "UncoalescedGlobalAccess"),
    )
    return {"global_sectors": total, "wasted_sector_share": wasted}


def _unused_byte_share(values: pd.DataFrame) -> pd.Series:
    used = pd.DataFrame(
        {
            sectors: _first(
                values[_BYTES_USED.format(access, "ratio")] / SECTOR_BYTES,
                values[_BYTES_USED.format(access, "pct")] / 100,
            )
            for access, sectors in zip(("ld", "st"), _GLOBAL, strict=True)
        }
    )
    used = used.where(used > 0)  # 0 stands for no such access, or for asynchronous copies, which are not measured
    weights = values[_GLOBAL].where(values[_GLOBAL].notna().all(axis=1), 1, axis=0).where(used.notna())
    return 1 - _ratio((used * weights).sum(axis=1), weights.sum(axis=1))


def _shared_access(values: pd.DataFrame, findings: pd.DataFrame) -> dict[str, pd.Series]:
    def whole_or_parts(metrics: list[str]) -> pd.Series:
        return _first(values[metrics[0]], values[metrics[1:]].sum(axis=1, min_count=1))

    wavefronts = first_held(values, names.WAVEFRONTS)
    quoted = quoted_excess(findings, "UncoalescedSharedAccess").reindex(values.index)
    counted, conflicts = whole_or_parts(_WAVEFRONTS), whole_or_parts(_CONFLICTS)
    total = _first(wavefronts, quoted["total"], counted)
    # The hardware counter comes last, as it also counts cycles lost to other traffic, which no layout can mend.
    excess = _first(
        1 - _ratio(first_held(values, names.IDEAL_WAVEFRONTS), wavefronts),
        _zero_without(total),
        _ratio(quoted["excess"], quoted["total"]),
        _ratio(conflicts, counted),
        _zero_without(conflicts),
        _zero_if_silent(values, findings, "UncoalescedSharedAccess"),
    )
    # An SM serves one wavefront per cycle.
    percent = 100 * _ratio(total, values[_ELAPSED_CYCLES] * first_held(values, _SM_COUNTS))
    return {
        "shared_pct": _first(values[names.SHARED], percent),
        "shared_wavefronts": total,
        "excess_wavefront_share": excess,
    }


def _local_access(values: pd.DataFrame) -> dict[str, pd.Series]:
    counted, by_source = values[_LOCAL].sum(axis=1, min_count=1), first_held(values, names.LOCAL_SECTORS)
    sectors = _first(counted, by_source)
    share = _first(
        _ratio(counted, counted + values[_GLOBAL].sum(axis=1, min_count=1)),
        _ratio(by_source, by_source + first_held(values, names.SECTORS)),
        _zero_without(sectors),
    )
    return {"local_sectors": sectors, "local_share": share, "spill_requests": values[_SPILLS]}
