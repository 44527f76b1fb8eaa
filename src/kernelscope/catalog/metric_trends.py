"""How a metric behaves in a comparison: whether it adds up over launches, and which direction is better."""

import re
from functools import cache

_COUNT = re.compile(
    r"\.sum$|(cycles_(elapsed|active)|time_duration|inst_(executed|issued)\w*)\.(avg|min|max)$"
    r"|^(memory_l[12]_\w+|(thread_)?inst_executed\w*|sass__\w+|smsp__pcsamp_(warps|sample_count)\w*)$"
    r"|^derived__(memory_\w+_excessive|local_spilling_requests)$"
)
# Most metrics have no better direction. A higher throughput may be more useful work per second or more waste, a hit
# rate rises with redundant loads, and the fastest kernels often have the lowest occupancy.
_LOWER = re.compile(
    r"^gpu__time_(duration|active)|^(gpc|sm)__cycles_elapsed\.(avg|max|sum)$|_excessive$|conflicts_shared_nway$"
    r"|bank_conflicts\w*\.sum$|spilling|threads_divergent(\.(sum|avg))?$"
    r"|(t_sectors|t_requests|inst_executed)\w*_local_\w*(ld|st)\.sum$|^sass__inst_executed_local_"
    r"|^memory_l2_theoretical_sectors_local$|^dram__(bytes|sectors)(_op)?(_read|_write)?\.sum$"
)
_HIGHER = re.compile(
    r"thread_inst_executed(_pred_on)?_per_inst_executed\.(ratio|pct)$|data_bytes_per_sector\w*\.(ratio|pct)$"
    r"|branch_targets_threads_uniform\.pct$"
)


@cache
def adds_up(metric: str) -> bool:
    """True for a count or a time, False for a rate, a ratio or a setting."""
    return bool(_COUNT.search(metric))


@cache
def better_direction(metric: str) -> int:
    """1 where higher is better for the same job, -1 where lower is, 0 where neither is."""
    return -1 if _LOWER.search(metric) else 1 if _HIGHER.search(metric) else 0
