"""Which metrics an export holds: the few that describe any kernel, or those that the user names."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from kernelscope.catalog import limiter_metrics as limits
from kernelscope.errors import ReportError

MetricFilter = str | Iterable[str] | None

KEY_METRICS = {
    limits.SM: ("Compute (SM) throughput", "%"),
    limits.MEMORY: ("Memory throughput", "%"),
    limits.DRAM: ("DRAM throughput", "%"),
    "dram__bytes.sum.per_second": ("DRAM bandwidth", "byte/s"),
    "dram__bytes_read.sum": ("DRAM read", "byte"),
    "dram__bytes_write.sum": ("DRAM written", "byte"),
    "l1tex__t_sector_hit_rate.pct": ("L1 hit rate", "%"),
    "lts__t_sector_hit_rate.pct": ("L2 hit rate", "%"),
    limits.ACHIEVED_OCCUPANCY: ("Achieved occupancy", "%"),
    limits.THEORETICAL_OCCUPANCY: ("Theoretical occupancy", "%"),
    "smsp__inst_executed.sum": ("Warp instructions", ""),
    "sm__inst_executed.avg.per_cycle_active": ("IPC", ""),
    limits.ACTIVE_THREADS: ("Active threads per warp", ""),
    "launch__registers_per_thread": ("Registers per thread", ""),
    "launch__shared_mem_per_block_static": ("Static shared memory per block", "byte"),
    "launch__shared_mem_per_block_dynamic": ("Dynamic shared memory per block", "byte"),
    limits.WAVES: ("Waves per SM", ""),
}
"""name: (label, unit to print it in)"""


def chosen_metrics(held: Sequence[str], patterns: MetricFilter) -> list[str] | None:
    """The `held` metrics that these names or globs match, in their order. None if there is no pattern."""
    patterns = [patterns] if isinstance(patterns, str) else list(patterns or ())
    if not patterns:
        return None
    chosen = []
    for pattern in patterns:
        matches = [pattern] if pattern in held else [name for name in held if fnmatchcase(name, pattern)]
        if not matches:
            remedy = "" if any(mark in pattern for mark in "*?[") else f". Collect it with: ncu --metrics {pattern}"
            raise ReportError(f"no metric of this profile matches {pattern!r}{remedy}")
        chosen += matches
    return list(dict.fromkeys(chosen))
