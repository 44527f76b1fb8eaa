"""Which symptom each of NVIDIA's rules speaks of, and how to tell a rule by its wording."""

# (start of the rule's identifier, pattern in its message, symptom). The first match wins, and None drops the result.
RULE_SYMPTOMS: tuple[tuple[str, str, str | None], ...] = (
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
