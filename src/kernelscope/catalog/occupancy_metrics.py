"""The metrics that say how many warps an SM holds, and which resource stops it holding more."""

from kernelscope.catalog.needs import Needs

OCCUPANCY_NEEDS = Needs(sections=("Occupancy", "LaunchStats"))

ESSENTIAL = {
    "theoretical_pct": "sm__maximum_warps_per_active_cycle_pct",
    "achieved_pct": "sm__warps_active.avg.pct_of_peak_sustained_active",
    "limit_registers": "launch__occupancy_limit_registers",
    "limit_shared_memory": "launch__occupancy_limit_shared_mem",
    "limit_warps": "launch__occupancy_limit_warps",
    "limit_blocks": "launch__occupancy_limit_blocks",
}
METRICS = ESSENTIAL | {
    "limit_barriers": "launch__occupancy_limit_barriers",  # since Hopper
    "theoretical_warps": "sm__maximum_warps_avg_per_active_cycle",
    "achieved_warps": "sm__warps_active.avg.per_cycle_active",
    "block_size": "launch__block_size",
    "registers_per_thread": "launch__registers_per_thread",
    "static_bytes": "launch__shared_mem_per_block_static",
    "dynamic_bytes": "launch__shared_mem_per_block_dynamic",
    "driver_bytes": "launch__shared_mem_per_block_driver",
    "waves": "launch__waves_per_multiprocessor",
    "sm_registers": "device__attribute_max_registers_per_multiprocessor",
    "sm_shared_bytes": "device__attribute_max_shared_memory_per_multiprocessor",
}

CAPS = {
    "registers": ("limit_registers",),
    "shared_memory": ("limit_shared_memory",),
    # Blocks so large that whole ones leave warp slots empty, or so small that the block slots run out first.
    "block_size": ("limit_warps", "limit_blocks"),
    "barriers": ("limit_barriers",),
}
UNCAPPED, UNKNOWN = "none", "unknown"
CAP_SEPARATOR = "+"

WARP_SIZE = 32
SM_PARTITIONS = 4
SM_REGISTERS = 65536
REGISTER_STEP = 8
"""A thread's registers are allocated in multiples of this."""
SHARED_STEP = 256
"""The coarsest step in which any of these GPUs allocates a block's shared memory."""


def cap_label(capped_by: str) -> str:
    """`registers+shared_memory` as `registers and shared memory`."""
    return capped_by.replace("_", " ").replace(CAP_SEPARATOR, " and ")
