"""What a finding can be about, what usually helps, and which of NVIDIA's rules speak of the same thing."""

from dataclasses import dataclass

from kernelscope.catalog.limiter_metrics import SM_PARTS

SM_UNITS = (*SM_PARTS, "sm")
MEMORY_UNITS = ("l1", "l2", "dram", "memory")


@dataclass(frozen=True)
class Topic:
    label: str
    remedy: str
    units: tuple[str, ...] = ()
    """The units that a fix takes work from. Without any, a fix fills idle time instead."""
    trust: float = 1.0
    """The part of an estimate that is counted."""


TOPICS = {
    "high_dram": Topic(
        "High DRAM throughput",
        "Move fewer bytes: fuse with the kernels before and after, use narrower types, or reuse data on chip.",
    ),
    "high_sm": Topic(
        "High SM throughput",
        "Execute fewer or cheaper instructions: lower precision, intrinsics, or work hoisted out of loops.",
    ),
    "low_occupancy": Topic(
        "Low achieved occupancy",
        "Even out the work between warps and blocks. If blocks are very short, give each thread several elements.",
    ),
    "divergence": Topic(
        "Divergent warps",
        "Arrange the work so that the threads of a warp take the same path, and make blocks a multiple of 32.",
        SM_UNITS,
    ),
    "uncoalesced": Topic(
        "Uncoalesced access",
        "Let neighbouring threads touch neighbouring addresses: swap indices, use a struct of arrays, "
        "or stage through shared memory.",
        MEMORY_UNITS,
    ),
    "bank_conflicts": Topic(
        "Bank conflicts",
        "Pad or swizzle the shared array so that the threads of a warp reach different banks.",
        ("l1",),
    ),
    "local_memory": Topic(
        "Local memory",
        "Index per-thread arrays with constants only, and allow more registers if ptxas -v reports spills.",
        (*MEMORY_UNITS, "lsu_pipe"),
    ),
    "partial_wave": Topic(
        "Partial wave",
        "Size the grid to a whole number of waves, or use more and smaller blocks so that the last wave matters less.",
    ),
    "small_grid": Topic(
        "Grid too small",
        "Launch more blocks: less work per block, a split reduction or a larger batch. Fuse kernels that are tiny.",
    ),
    "occupancy_cap": Topic(
        "Low theoretical occupancy",
        "Use fewer registers or less shared memory per block, or change the block size, so that more warps fit.",
    ),
    # Stalls are a symptom: they are never all hidden, and the finding that names their cause should come first.
    "stalls": Topic("Stalled warps", "Find the lines that hold the stall samples with hotspots.", trust=0.5),
    "fp64": Topic(
        "Double precision",
        "Use float where its accuracy is enough, and check for literals and functions that promote to double.",
        ("fp64_pipe",),
    ),
    "tensor_cores": Topic(
        "Tensor cores unused",
        "Allow TF32, or use FP16 or BF16 inputs, so that the product runs on tensor cores.",
        (*SM_UNITS, "l1"),
    ),
    "data_reuse": Topic(
        "Cache traffic",
        "Read each value less often: tile through shared memory, and compute several results per thread.",
        ("l1", "l2", "lsu_pipe"),
    ),
    "unfused_arithmetic": Topic(
        "Unfused multiplies and adds",
        "Write multiply-add pairs so that they can fuse, or call fmaf().",
        ("fma_pipe", "fp64_pipe"),
    ),
    "imbalance": Topic("Uneven work", "Give blocks equal work, or use more and smaller blocks.", trust=0.5),
    "block_size": Topic("Block size", "Use a multiple of 32 threads per block, usually 128 to 256."),
    # The rule fires on most kernels that write memory, whether or not their data could be compressed.
    "compression": Topic(
        "L2 compression",
        "Helps only data with many zeros or repeats, in memory that was allocated as compressible.",
        ("dram",),
        trust=0.05,
    ),
}

# (start of the rule's identifier, pattern in its message, topic). The first match wins, and None drops the result.
RULE_TOPICS: tuple[tuple[str, str, str | None], ...] = (
    ("", "metric .* could not be found", None),  # about the rule, not the kernel
    ("SOLBottleneck", "", None),  # the limiter says this
    ("PCSampling", "", None),
    ("PMSampling", "", None),
    ("SOLFPRoofline", "", "fp64"),
    ("UncoalescedGlobalAccess", "", "uncoalesced"),
    ("MemoryCacheAccessPattern", "for local ", "local_memory"),
    ("MemoryCacheAccessPattern", "", "uncoalesced"),
    ("UncoalescedSharedAccess", "", "bank_conflicts"),
    ("SharedMemoryConflicts", "", "bank_conflicts"),
    ("LocalMemoryUsage", "", "local_memory"),
    ("ThreadDivergence", "", "divergence"),
    ("AchievedOccupancy", "", "low_occupancy"),
    ("TheoreticalOccupancy", "", "occupancy_cap"),
    ("Occupancy", "difference between", "low_occupancy"),
    ("Occupancy", "is limited by", "occupancy_cap"),
    ("Occupancy", "", None),
    ("LaunchConfiguration", "wave of thread blocks", "partial_wave"),
    ("LaunchConfiguration", "grid for this|__syncthreads", "small_grid"),
    ("LaunchConfiguration", "", "block_size"),
    ("CPIStall", "", "stalls"),
    ("IssueSlotUtilization", "", "stalls"),
    ("HighPipeUtilization", "under-utilized", "stalls"),
    ("HighPipeUtilization", "", "high_sm"),
    ("FPInstructions", "", "unfused_arithmetic"),
    ("WorkloadImbalance", "", "imbalance"),
    ("MemoryL2Compression", "", "compression"),
)

# Console text does not name its rules. (pattern in the message, identifier); the first match wins.
RULE_SIGNS = (
    ("cycles being stalled|Warp Stall Sampling", "CPIStall"),
    ("[Uu]ncoalesced global access", "UncoalescedGlobalAccess"),
    ("[Uu]ncoalesced shared access", "UncoalescedSharedAccess"),
    ("way bank conflict", "SharedMemoryConflicts"),
    ("memory access pattern for", "MemoryCacheAccessPattern"),
    ("Compression unit", "MemoryL2Compression"),
    ("local memory", "LocalMemoryUsage"),
    ("threads being active per cycle", "ThreadDivergence"),
    ("measured achieved occupancy", "AchievedOccupancy"),
    ("wave of thread blocks|grid for this launch|threads per block", "LaunchConfiguration"),
    ("capable of issuing one instruction", "IssueSlotUtilization"),
    ("theoretical occupancy", "Occupancy"),
    ("highest-utilized pipeline|pipelines are under-utilized", "HighPipeUtilization"),
    ("non-fused", "FPInstructions"),
    ("ratio of peak float", "SOLFPRoofline"),
    ("number of active cycles than", "WorkloadImbalance"),
    ("[Ss]ampling|samples", "PCSamplingData"),
    ("low compute throughput|grid is too small|more heavily utilized|well-balanced|utilizing greater", "SOLBottleneck"),
)
