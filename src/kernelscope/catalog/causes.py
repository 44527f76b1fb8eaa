"""The reasons for which one kernel is faster than another, the figures that show each, and which follows from which."""

from typing import NamedTuple

from kernelscope.catalog import comparison_metrics as names
from kernelscope.catalog import limiter_metrics as limiters
from kernelscope.catalog.comparison_metrics import Figure, figure
from kernelscope.catalog.limiter_metrics import ELAPSED


class Cause(NamedTuple):
    title: str
    meaning: str
    """Said of the faster side, which in a regression is the baseline."""
    figures: tuple[Figure, ...]
    """Best first. A name without `__` in it is a signal that the comparison derives, as from a rule's message."""
    follows_from: tuple[str, ...] = ()
    """Causes that bring this one about."""
    general: bool = False
    """Nearly every change moves a general cause, so it gets only the time that the others leave."""


def _stall(label: str, reason: str) -> Figure:
    return figure(
        f"{label} stalls per instruction", "", f"smsp__average_warps_issue_stalled_{reason}_per_issue_active.ratio"
    )


_LAUNCHES = figure("Launches", "", "launches", trend=0)
_INSTRUCTIONS = figure("Instructions", "", *names.INSTRUCTIONS, "instructions")
_LOAD_SECTORS = figure("Global load sectors", "", limiters.GLOBAL_LOAD_SECTORS)
_DRAM_BYTES = (
    figure("DRAM read", "byte", *names.DRAM_READ),
    figure("DRAM written", "byte", *names.DRAM_WRITTEN),
    figure("DRAM traffic", "byte", "dram_bytes"),
)
_BUSY_TIMES = tuple(figure(f"{unit.upper()} busy time", "ns", f"{unit}_busy_ns") for unit in ("l2", "l1", "dram"))
_ACHIEVED = figure("Achieved occupancy", "%", limiters.ACHIEVED_OCCUPANCY, trend=1)
_ACTIVE_SMS = figure("Time that SMs are active", "share", "sm_active", trend=1)
_OPERATIONS = figure("Operations", "", "operations")
_CLOCKS = (figure("SM clock", "hz", *names.SM_CLOCK, trend=1), figure("DRAM clock", "hz", names.DRAM_CLOCK, trend=1))
_REWRITES = ("fusion", "launch_count", "tensor_cores", "precision")
_ACCESS = ("coalescing", "bank_conflicts", "local_memory", "atomics", "data_reuse")

CAUSES = {
    "launch_count": Cause("Launch count", "The faster side runs the same kernels less often.", (_LAUNCHES,)),
    "problem_size": Cause(
        "Problem size",
        "The faster side has fewer operations and less data, so it may not do the same job.",
        (_OPERATIONS, *_DRAM_BYTES, figure("Threads", "", "launch__thread_count", "threads")),
    ),
    "hardware": Cause(
        "Hardware",
        "The faster side ran on another GPU, with more of the resource that limited the kernel.",
        (figure("DRAM peak", "byte/s", "dram_peak", trend=1), figure("SMs", "", *names.SM_COUNT, trend=1), *_CLOCKS),
    ),
    "clock": Cause("Clock", "The faster side ran the limiting unit at a higher frequency.", _CLOCKS),
    "fusion": Cause("Fusion", "The faster side does the work in fewer kernels.", (_LAUNCHES, *_DRAM_BYTES)),
    "tensor_cores": Cause(
        "Tensor cores",
        "The faster side does the arithmetic on tensor cores, or with a faster instruction of theirs.",
        (
            figure("Tensor pipe", "%", *names.TENSOR_BUSY, trend=0),
            figure("Operations on tensor cores", "", "tensor_operations", trend=1),
        ),
    ),
    "precision": Cause(
        "Precision",
        "The faster side has a narrower type: another pipe does the arithmetic, or values take fewer bytes.",
        (
            figure("FP64 pipe", "%", *names.FP64_BUSY),
            figure("Bits per operand", "", "operand_bits"),
            figure("FP16 pipe", "%", *names.FP16_BUSY, trend=1),
            figure("FP64 pipe", "share", "fp64"),
            *_DRAM_BYTES,
        ),
        ("tensor_cores",),
    ),
    "atomics": Cause(
        "Atomics",
        "The faster side has fewer atomic operations, or less contention among them.",
        (
            figure("Global reduction sectors", "", names.ATOMIC_SECTORS[0]),
            figure("Global atomic sectors", "", names.ATOMIC_SECTORS[1]),
            figure("Shared atomic wavefronts", "", names.SHARED_ATOMIC_WAVEFRONTS),
            figure("Busiest L2 atomic unit", "%", names.BUSIEST_ATOMIC_UNIT, names.ATOMIC_UNITS),
            figure("L2 throughput", "%", limiters.L2, trend=0),
        ),
    ),
    "local_memory": Cause(
        "Local memory",
        "The faster side spills less, or keeps its arrays in registers.",
        (
            figure("Local-memory sectors", "", *limiters.LOCAL_SECTORS, "local_sectors"),
            figure("Spill requests", "", names.SPILL_REQUESTS),
            figure("Time spent writing to L2", "ns", "l2_inbound_busy_ns"),
            _BUSY_TIMES[0],
            figure("Registers per thread", "", names.REGISTERS, trend=0),
        ),
    ),
    "divergence": Cause(
        "Divergence",
        "The faster side has more threads of a warp working on each instruction.",
        (
            figure("Working threads per warp", "", *names.WORKING_THREADS, trend=1),
            figure("Branch efficiency", "%", names.UNIFORM_BRANCHES, trend=1),
            _INSTRUCTIONS,
        ),
        ("atomics", "tensor_cores"),
    ),
    "coalescing": Cause(
        "Coalescing",
        "The faster side wastes a smaller share of the global sectors that it fetches or stores.",
        (
            figure("Excess global sectors", "", names.EXCESS_SECTORS, "excess_sectors"),
            _LOAD_SECTORS,
            figure("Global store sectors", "", limiters.GLOBAL_STORE_SECTORS),
            *_BUSY_TIMES,
        ),
        ("atomics", "tensor_cores"),
    ),
    "bank_conflicts": Cause(
        "Bank conflicts",
        "The faster side has fewer excess shared-memory wavefronts.",
        (
            figure("Excess shared wavefronts", "", names.EXCESS_WAVEFRONTS, "excess_wavefronts"),
            figure("Bank conflicts", "", names.BANK_CONFLICTS),
            _BUSY_TIMES[1],
        ),
        ("atomics", "tensor_cores"),
    ),
    "data_reuse": Cause(
        "Data reuse",
        "The faster side requests the same data less often from global memory, L2 or DRAM.",
        (_LOAD_SECTORS, *_DRAM_BYTES, figure("L2 sectors", "", "lts__t_sectors.sum"), *_BUSY_TIMES),
        (*_REWRITES, "local_memory", "atomics"),
    ),
    "vectorization": Cause(
        "Vectorization",
        "The faster side moves the same data in fewer, wider global loads and stores.",
        (
            figure("Global load requests", "", names.LOAD_REQUESTS),
            figure("Global store requests", "", names.STORE_REQUESTS),
            figure("Load and store unit busy time", "ns", "lsu_busy_ns"),
            _INSTRUCTIONS,
            figure("Threads", "", "threads"),
        ),
        (*_REWRITES, "data_reuse"),
    ),
    "parallelism": Cause(
        "Parallelism",
        "The faster side has a grid that fills more of the GPU.",
        (
            figure("Waves", "", limiters.WAVES, trend=0),
            figure("Blocks", "", "launch__grid_size", "blocks", trend=0),
            _ACHIEVED,
            _ACTIVE_SMS,
        ),
        ("fusion", "launch_count"),
    ),
    "occupancy": Cause(
        "Occupancy",
        "The faster side fits more warps on each SM, by its registers, shared memory or block size.",
        (
            figure("Theoretical occupancy", "%", limiters.THEORETICAL_OCCUPANCY, trend=1),
            _ACHIEVED,
            figure("Registers per thread", "", names.REGISTERS, trend=0),
            figure("Shared memory per block", "byte", "shared_bytes"),
            figure("Threads per block", "", "launch__block_size", trend=0),
        ),
    ),
    "load_imbalance": Cause(
        "Load imbalance",
        "The faster side has blocks that take more equal times, so fewer SMs wait for the last.",
        (_ACTIVE_SMS, _ACHIEVED),
    ),
    "synchronization": Cause(
        "Synchronization",
        "The faster side waits less at barriers and fences.",
        (
            figure("Warp time at barriers", "share", "barrier_stalls"),
            _stall("Barrier", "barrier"),
            _stall("Fence", "membar"),
        ),
        (*_REWRITES, *_ACCESS, "divergence", "occupancy", "parallelism"),
    ),
    "shared_traffic": Cause(
        "Shared-memory traffic",
        "The faster side accesses shared memory less, conflicts aside, as when registers hold a tile.",
        (figure("Shared wavefronts", "", *names.SHARED_WAVEFRONTS, "shared_wavefronts"),),
        (*_REWRITES, "data_reuse", "synchronization", "atomics", "divergence"),
        general=True,
    ),
    "instruction_count": Cause(
        "Instruction count",
        "The faster side has fewer or cheaper instructions, with none of the other causes behind it.",
        (_INSTRUCTIONS, figure("XU pipe", "%", f"sm__inst_executed_pipe_xu{ELAPSED}")),
        (*_REWRITES, "divergence", "vectorization", "data_reuse", "local_memory", "atomics", "synchronization"),
        general=True,
    ),
    "latency_hiding": Cause(
        "Latency hiding",
        "The faster side waits less per instruction, as with unrolling, prefetching or independent accumulators.",
        (
            figure("Warp cycles per instruction", "", names.WARP_CYCLES, "warp_cycles"),
            _stall("Long scoreboard", "long_scoreboard"),
            _stall("Short scoreboard", "short_scoreboard"),
            _stall("Wait", "wait"),
        ),
        general=True,
    ),
    "unexplained": Cause(
        "Unexplained",
        "The reports hold no evidence for most of the change.",
        (figure("Time per launch", "ns", "time_ns"),),
    ),
}
