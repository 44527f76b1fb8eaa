"""A metric's base unit and type, derived from its name, for platforms without NVIDIA's module.

Hardware counters are named `unit__counter_qualifiers.rollup.submetric`: the counter says what is counted, and the
submetric what it is divided by. The units follow NVIDIA's, including its oddities.
"""

import re
from functools import cache

_PREFIX = re.compile(r"^(?:pmsampling:|warpsampling:)|^(?:\w+\.)*?(?=\w+__)")
LISTS_OF_NAMES = ("breakdown:", "group:")
"""How a metric begins whose value only names other metrics."""
_LISTS = (*LISTS_OF_NAMES, "regex:")
_PER_CYCLE = re.compile(r"peak_sustained$|per_cycle_")

# The first pattern found in a name gives the unit. These are whole units, which no submetric changes.
_SOFTWARE_UNITS = (
    (r"^(device|numa|nvlink|c2clink)__|^launch__occupancy_per_|pct_occupancy_per_barrier", ""),
    (r"pct_occupancy_per_register", "%/register"),
    (r"pct_occupancy_per_shared_mem", "%/byte"),
    (r"_pct$|__pct_", "%"),
    (r"^launch__shared_mem_per_block", "byte/block"),
    (r"^launch__(shared_mem_config|persisting_l2_cache)_size", "byte"),
    (r"^launch__registers_per_thread", "register/thread"),
    (r"^launch__(block_dim|occupancy_limit|cluster_max_potential)", "block"),
    (r"^launch__cluster_max_active", "cluster"),
    (r"^launch__sm_count", "SM"),
    (r"^launch__thread_count", "thread"),
    (r"^launch__", ""),
    (r"^derived__lts__lts2xbar_bytes|^profiler__.*_bytes|pcsamp_.*_bytes$|^memory_\w*(l2|shared)_transactions", "byte"),
    (r"^derived__memory_l2_theoretical", "sector"),
    (r"^derived__.*(avg_thread|thread_inst_executed)", "thread"),
    (r"^derived_", ""),
    (r"^memory_(l1_tag|l1_wavefronts|l2_theoretical)", "sectors"),
    (r"^profiler__replayer_passes|aggregated_passes$", "pass"),
    (r"^profiler__.*_samples$", "sample"),
    (r"^profiler__.*_time$", "ns"),
    (r"^(profiler__|memory_)|_per_opcode|_evict_type$", ""),
    (r"pcsamp_warps_issue_stalled_branch|branch_targets", "branches"),
    (r"pcsamp_warps_issue_stalled_no_inst|average_warps_issue_stalled", "inst"),
    (r"average_data_bytes_per_sector", "byte/sector"),
    (r"average_t_sectors_per_request", "sector"),
    (r"average_warp_latency|average_warps_active_per_inst", "cycle"),
    (r"\.(ratio|max_rate)$", ""),
    (r"warps_(active|eligible|avg|launched|issue_stalled)[^.]*(\.\w+)?(\.per_cycle_\w+|\.peak_sustained)?$", "warp"),
)
# What a hardware counter counts.
_COUNTED = (
    (r"time_(duration|active|start|end)", "ns"),
    (r"^gcc__xbar|l1tex_+t_requests|ops_path|wavefronts|data_bank|__issue_active", ""),
    (r"cycles|writeback_active|__i[cm]c_requests", "cycle"),
    (r"bytes", "byte"),
    (r"sectors", "sector"),
    (r"requests", "request"),
    (r"inst_(executed|issued)", "inst"),
    (r"ctas", "block"),
    (r"threads", "thread"),
    (r"warps", "warp"),
)


@cache
def unit_from_name(name: str) -> str:
    """Empty for a pure number, for text, and for a name that says nothing about its unit."""
    if ".pct" in name:
        return "%"
    if name.startswith(_LISTS):
        return ""
    name = _PREFIX.sub("", name)
    if (unit := _first_match(_SOFTWARE_UNITS, name)) is not None:
        return unit
    counter, _, submetric = name.partition(".")
    unit = _first_match(_COUNTED, counter) or ""
    if unit and submetric.endswith("per_second"):
        return "hz" if unit == "cycle" else f"{unit}/s"
    if unit and _PER_CYCLE.search(submetric):
        return "" if unit == "cycle" else f"{unit}/cycle"
    return unit


def type_from_name(name: str) -> str:
    """counter, ratio, throughput or other."""
    if name.startswith((*_LISTS, "derived_", "profiler__")):
        return "other"
    counter, _, suffix = _PREFIX.sub("", name).partition(".")
    if suffix in ("pct", "ratio", "max_rate"):
        return "ratio"
    if not suffix:
        return "other"
    return "throughput" if "throughput" in counter else "counter"


def _first_match(rules: tuple[tuple[str, str], ...], name: str) -> str | None:
    return next((unit for pattern, unit in rules if re.search(pattern, name)), None)
