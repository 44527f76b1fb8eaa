"""Which metric each label stands for in NVIDIA's stock sections, from 2019 to 2026.

Where versions label one metric differently, today's label comes first.
"""

ELAPSED = ".avg.pct_of_peak_sustained_elapsed"
ACTIVE = ".avg.pct_of_peak_sustained_active"

SPEED_OF_LIGHT = "GPU Speed Of Light Throughput"
ROOFLINE = "GPU Speed Of Light Roofline Chart"
COMPUTE = "Compute Workload Analysis"
MEMORY = "Memory Workload Analysis"
WARP_STATES = "Warp State Statistics"
SOURCE = "Source Counters"
DISTRIBUTION = "GPU and Memory Workload Distribution"

Labels = dict[str, str | tuple[str, ...]]
"""Metric name: its label or labels."""

HARDWARE_UNITS = {"DRAM": "dram", "L1": "l1tex", "L2": "lts", "SM": "sm", "SMSP": "smsp", "MC Channel": "mcc"}

_SPEED_OF_LIGHT: Labels = {
    "gpu__time_duration.sum": "Duration",
    "gpc__cycles_elapsed.max": ("Elapsed Cycles", "Cycles"),
    "sm__cycles_active.avg": "SM Active Cycles",
    "gpc__cycles_elapsed.avg.per_second": "SM Frequency",
    "dram__cycles_elapsed.avg.per_second": ("DRAM Frequency", "Memory Frequency"),
    f"sm__throughput{ELAPSED}": (
        "Compute (SM) Throughput",
        "Compute Throughput",
        "Compute (SM) [%]",
        "SM [%]",
        "SOL SM",
    ),
    f"gpu__compute_memory_throughput{ELAPSED}": ("Memory Throughput", "Memory [%]", "SOL Memory"),
    f"gpu__dram_throughput{ELAPSED}": ("DRAM Throughput", "SOL DRAM", "SOL FB"),
    f"l1tex__throughput{ACTIVE}": ("L1/TEX Cache Throughput", "SOL L1/TEX Cache", "SOL TEX"),
    f"lts__throughput{ELAPSED}": ("L2 Cache Throughput", "SOL L2 Cache", "SOL L2"),
}
_LAUNCH: Labels = {
    "launch__block_size": "Block Size",
    "launch__grid_size": "Grid Size",
    "launch__thread_count": "Threads",
    "launch__waves_per_multiprocessor": "Waves Per SM",
    "launch__registers_per_thread": ("Registers Per Thread", "# Registers"),
    "launch__shared_mem_config_size": "Shared Memory Configuration Size",
    "launch__shared_mem_per_block_driver": "Driver Shared Memory Per Block",
    "launch__shared_mem_per_block_dynamic": "Dynamic Shared Memory Per Block",
    "launch__shared_mem_per_block_static": "Static Shared Memory Per Block",
    "launch__func_cache_config": "Function Cache Configuration",
    "launch__cluster_scheduling_policy": "Cluster Scheduling Policy",
    "launch__cluster_size": "Cluster Size",
    "launch__preferred_cluster_size": "Preferred Cluster Size",
    "launch__sm_count": "# SMs",
    "launch__tpc_count": "# TPCs",
    "launch__tpc_enabled": "Enabled TPC IDs",
    "launch__stack_size": "Stack Size",
    "launch__uses_green_context": "Uses Green Context",
}
_OCCUPANCY: Labels = {
    "sm__maximum_warps_per_active_cycle_pct": "Theoretical Occupancy",
    "sm__maximum_warps_avg_per_active_cycle": "Theoretical Active Warps per SM",
    f"sm__warps_active{ACTIVE}": "Achieved Occupancy",
    "sm__warps_active.avg.per_cycle_active": "Achieved Active Warps Per SM",
    "launch__occupancy_limit_barriers": "Block Limit Barriers",
    "launch__occupancy_limit_blocks": "Block Limit SM",
    "launch__occupancy_limit_registers": "Block Limit Registers",
    "launch__occupancy_limit_shared_mem": "Block Limit Shared Mem",
    "launch__occupancy_limit_warps": "Block Limit Warps",
    "launch__cluster_max_active": "Max Active Clusters",
    "launch__cluster_max_potential_size": "Max Cluster Size",
    "launch__occupancy_cluster_gpu_pct": "Overall GPU Occupancy",
    "launch__occupancy_cluster_pct": "Cluster Occupancy",
    "launch__occupancy_per_cluster_size": "Active Clusters",
    "launch__shared_mem_per_block": "Shared Memory Per Block",
    "launch__barrier_count": "Block Barrier Count",
    "launch__occupancy_per_barrier_count": "# Warps Per Block Barriers Size",
    "launch__occupancy_per_block_size": ("# Warps Per Block Size", "Warp Occupancy Per Block Size"),
    "launch__occupancy_per_register_count": ("# Warps Per Register Count", "Warp Occupancy Per Register Count"),
    "launch__occupancy_per_shared_mem_size": ("# Warps Per Shared Mem Size", "Warp Occupancy Per Shared Mem Size"),
    "derived__pct_occupancy_per_barrier_count": "% Occupancy Per Block Barriers Size",
    "derived__pct_occupancy_per_block_size": "% Occupancy Per Block Size",
    "derived__pct_occupancy_per_register_count": "% Occupancy Per Register Count",
    "derived__pct_occupancy_per_shared_mem_size": "% Occupancy Per Shared Mem Size",
}
_COMPUTE: Labels = {
    "sm__inst_executed.avg.per_cycle_active": "Executed Ipc Active",
    "sm__inst_executed.avg.per_cycle_elapsed": "Executed Ipc Elapsed",
    "sm__inst_issued.avg.per_cycle_active": "Issued Ipc Active",
    f"sm__inst_issued{ACTIVE}": "Issue Slots Busy",
    "sm__inst_issued.max.pct_of_peak_sustained_active": "Max. Issued Slots Busy",
    f"sm__instruction_throughput{ACTIVE}": "SM Busy",
}
_ACCESSES = {
    "Global Loads": "global_op_ld",
    "Global Stores": "global_op_st",
    "Local Loads": "local_op_ld",
    "Local Stores": "local_op_st",
}
_MEMORY: Labels = {
    "dram__bytes.sum.per_second": ("Memory Throughput", "DRAM Bandwidth"),
    f"gpu__compute_memory_access_throughput{ELAPSED}": "Mem Busy",
    f"gpu__compute_memory_request_throughput{ELAPSED}": "Max Bandwidth",
    f"sm__memory_throughput{ELAPSED}": "Mem Pipes Busy",
    f"l1tex__throughput{ELAPSED}": "L1TEX Throughput",
    f"lts__throughput{ELAPSED}": "L2 Throughput",
    "l1tex__t_sector_hit_rate.pct": ("L1/TEX Hit Rate", "L1 Hit Rate"),
    "lts__t_sector_hit_rate.pct": "L2 Hit Rate",
    "lts__t_sector_op_read_hit_rate.pct": "L2 Hit Rate For Loads",
    "lts__t_sector_op_write_hit_rate.pct": "L2 Hit Rate For Stores",
    "lts__average_gcomp_input_sector_success_rate.pct": "L2 Compression Success Rate",
    "lts__average_gcomp_output_sector_compression_achieved_rate.ratio": "L2 Compression Ratio",
    "lts__gcomp_input_sectors.sum": "L2 Compression Input Sectors",
    "launch__persisting_l2_cache_size": "L2 Persisting Size",
    "derived__local_spilling_requests": "Local Memory Spilling Requests",
    "derived__local_spilling_requests_pct": "Local Memory Spilling Request Overhead",
    "derived__shared_spilling_requests": "Shared Memory Spilling Requests",
    "derived__shared_spilling_requests_pct": "Shared Memory Spilling Request Overhead",
    "lts__t_sectors.sum": "L2 Cache Sectors",
    f"lts__t_sectors_srcunit_tex{ELAPSED}": "L2 Cache Sector Throughput For TEX",
    "lts__t_sectors_srcunit_tex_lookup_miss.sum": "Missed L2 Cache Sectors For TEX",
    "lts__t_sectors_srcunit_tex_aperture_peer_lookup_miss.sum": "Missed L2 Cache Sectors For TEX Accessing Peer Memory",
    "lts__t_sectors_srcunit_tex_aperture_sysmem_lookup_miss.sum": (
        "Missed L2 Cache Sectors For TEX Accessing System Memory"
    ),
    "pcie__read_bytes.sum.per_second": "PCIe read bandwidth",
    "pcie__write_bytes.sum.per_second": "PCIe write bandwidth",
    **{
        f"l1tex__t_sector_pipe_lsu_mem_{access}_hit_rate.pct": f"L1TEX Hit Rate For {words}"
        for words, access in _ACCESSES.items()
    },
    **{
        f"smsp__sass_average_data_bytes_per_sector_mem_{access}.{suffix}": f"{statistic} Bytes Per Sector For {words}"
        for words, access in _ACCESSES.items()
        for statistic, suffix in (("Average", "ratio"), ("Maximum", "max_rate"))
    },
}
_SCHEDULER: Labels = {
    f"smsp__issue_active{ACTIVE}": "One or More Eligible",
    f"smsp__issue_inst0{ACTIVE}": "No Eligible",
    "smsp__issue_active.avg.per_cycle_active": "Issued Warp Per Scheduler",
    "smsp__warps_active.avg.per_cycle_active": "Active Warps Per Scheduler",
    "smsp__warps_eligible.avg.per_cycle_active": "Eligible Warps Per Scheduler",
    "smsp__maximum_warps_avg_per_active_cycle": "Theoretical Warps Per Scheduler",
    "smsp__warps_active.avg.peak_sustained": (
        "GPU Maximum Warps Per Scheduler",
        "Theoretical Active Warps Per Scheduler",
    ),
}
_WARP_STATES: Labels = {
    "smsp__average_warp_latency_per_inst_issued.ratio": "Warp Cycles Per Issued Instruction",
    "smsp__average_warps_active_per_inst_executed.ratio": "Warp Cycles Per Executed Instruction",
    "smsp__average_warps_active_per_issue_active.ratio": "Warp Cycles Per Issue Active",
    "smsp__thread_inst_executed_per_inst_executed.ratio": "Avg. Active Threads Per Warp",
    "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio": "Avg. Not Predicated Off Threads Per Warp",
    "smsp__average_warps_issue_stalled_selected_per_issue_active.ratio": "Selected",
}
_INSTRUCTIONS: Labels = {
    "smsp__inst_executed.sum": "Executed Instructions",
    "smsp__inst_executed.avg": "Avg. Executed Instructions Per Scheduler",
    "smsp__inst_issued.sum": "Issued Instructions",
    "smsp__inst_issued.avg": "Avg. Issued Instructions Per Scheduler",
    "sass__inst_executed_per_opcode": "Executed Warp-Level Instructions By Basic SASS Opcode",
    "sass__inst_executed_per_opcode_category": "Executed Instructions by SASS Opcode Category",
}
_SOURCE: Labels = {
    "smsp__inst_executed_op_branch.sum": "Branch Instructions",
    "derived__smsp__inst_executed_op_branch_pct": "Branch Instructions Ratio",
    "smsp__sass_average_branch_targets_threads_uniform.pct": "Branch Efficiency",
    "smsp__sass_branch_targets_threads_divergent.avg": "Avg. Divergent Branches",
    "smsp__branch_targets_threads_divergent": "Divergent Branches",
    "inst_executed": "Instructions Executed",
    "thread_inst_executed": "Thread Instructions Executed",
    "thread_inst_executed_true": "Predicated-On Thread Instructions Executed",
    "derived__avg_thread_executed": ("Avg. Threads Executed", "Avg Thread Executed"),
    "derived__avg_thread_executed_true": "Avg. Predicated-On Threads Executed",
    "derived__avg_thread_unexecuted_true": "Avg. Predicated-On Threads Unexecuted",
    "derived__memory_l1_conflicts_shared_nway": "L1 Conflicts Shared N-Way",
    "derived__memory_l1_wavefronts_shared_excessive": "L1 Wavefronts Shared Excessive",
    "derived__memory_l2_theoretical_sectors_global_excessive": "L2 Theoretical Sectors Global Excessive",
    "memory_l1_tag_requests_global": "L1 Tag Requests Global",
    "memory_l1_wavefronts_shared": "L1 Wavefronts Shared",
    "memory_l1_wavefronts_shared_ideal": "L1 Wavefronts Shared Ideal",
    "memory_l2_theoretical_sectors_global": "L2 Theoretical Sectors Global",
    "memory_l2_theoretical_sectors_global_ideal": "L2 Theoretical Sectors Global Ideal",
    "memory_l2_theoretical_sectors_local": "L2 Theoretical Sectors Local",
    "memory_ideal_l2_transactions_global": "Memory Ideal L2 Transactions Global",
    "memory_ideal_shared_transactions": "Memory Ideal L1 Transactions Shared",
    "memory_l1_transactions_global": "Memory L1 Transactions Global",
    "memory_l2_transactions_global": "Memory L2 Transactions Global",
    "memory_l2_transactions_local": "Memory L2 Transactions Local",
    "memory_shared_transactions": "Memory L1 Transactions Shared",
    "memory_access_size_type": ("Access Size", "Memory Access Size"),
    "memory_access_type": ("Access Operation", "Memory Access Operation"),
    "memory_type": ("Address Space", "Memory Address Space"),
    "smsp__pcsamp_sample_count": "# Samples",
    "derived__derivative_avg_thread_executed_true": "Derivative Avg. Predicated-On Threads Executed",
    "smsp__sass_inst_executed_memdesc_explicit_evict_type": "L2 Explicit Evict Policies",
    **{
        f"smsp__sass_inst_executed_memdesc_explicit_{result}prop_evict_{policy.replace(' ', '_')}".lower(): (
            f"L2 Explicit {result} Policy Evict {policy}"
        )
        for result in ("Hit", "Miss")
        for policy in ("First", "Last", "Normal", "Normal Demote")
    },
    **{
        f"{HARDWARE_UNITS[cache]}__cycles_{state.lower()}.sum": f"{cache} {state} Cycles"
        for cache in ("L1", "L2")
        for state in ("Active", "Elapsed")
    },
}
_DISTRIBUTION: Labels = {
    **{f"{unit}__cycles_active.avg": f"Average {name} Active Cycles" for name, unit in HARDWARE_UNITS.items()},
    **{f"{unit}__cycles_elapsed.sum": f"Total {name} Elapsed Cycles" for name, unit in HARDWARE_UNITS.items()},
}
_FUSED = {"FFMA": "x2", "DFMA": "x2", "HFMA": "x4"}
_ROOFLINE: Labels = {
    "sm__cycles_elapsed.avg.per_second": "SM Frequency",
    "lts__cycles_elapsed.avg.per_second": "L2 Cache Frequency",
    "l1tex__cycles_elapsed.avg.per_second": "L1/TEX Cache Frequency",
    "dram__bytes.sum.peak_sustained": "Theoretical DRAM Bytes Accessible",
    "derived__lts__lts2xbar_bytes.sum.peak_sustained": "Theoretical L2 Cache Bytes Accessible",
    "derived__lts__lts2xbar_bytes.sum.per_second": "L2 Cache Bandwidth",
    "lts__lts2xbar_cycles_active.sum.peak_sustained": "L2 peak writeback cycles",
    "lts__lts2xbar_cycles_active.sum.per_second": "L2 active writeback cycles per second",
    "derived__l1tex__lsu_writeback_bytes_mem_lg.sum.peak_sustained": "Theoretical L1/TEX Cache Bytes Accessible",
    "derived__l1tex__lsu_writeback_bytes_mem_lg.sum.per_second": (
        "L1 Cache Bandwidth (Global/Local)",
        "L1/TEX Cache Bandwidth",
    ),
    "l1tex__lsu_writeback_active_mem_lg.sum.peak_sustained": "L1/TEX peak local/global writeback cycles",
    "l1tex__lsu_writeback_active_mem_lg.sum.per_second": "L1/TEX active local/global writeback cycles per second",
    "sm__inst_executed_pipe_tensor.sum.peak_sustained": "Theoretical Tensor Instructions Executed",
    "smsp__inst_executed_pipe_tensor.sum.per_cycle_elapsed": "Tensor Instructions Executed Per Cycle",
    **{
        f"smsp__sass_thread_inst_executed_op_{op.lower()}_pred_on.sum.per_cycle_elapsed": (
            f"Predicated-On {op} Thread Instructions Executed Per Cycle"
        )
        for op in (precision + kind for precision in "FDH" for kind in ("ADD", "MUL", "FMA"))
    },
    **{
        name.format(op=op.lower(), times=times): label.format(op=op)
        for op, times in _FUSED.items()
        for name, label in {
            "sm__sass_thread_inst_executed_op_{op}_pred_on.sum.peak_sustained": (
                "Theoretical Predicated-On {op} Thread Instructions Executed"
            ),
            "derived__sm__sass_thread_inst_executed_op_{op}_pred_on_{times}": (
                "Theoretical Predicated-On {op} Operations"
            ),
            "derived__smsp__sass_thread_inst_executed_op_{op}_pred_on_{times}": (
                "Predicated-On {op} Operations Per Cycle"
            ),
        }.items()
    },
}
_PM_SAMPLING: Labels = {
    "profiler__pmsampler_buffer_size_bytes": "Maximum Buffer Size",
    "profiler__pmsampler_dropped_samples": "Dropped Samples",
    "profiler__pmsampler_interval_time": "Maximum Sampling Interval",
    "profiler__pmsampler_pass_groups": "# Pass Groups",
}
_NUMA: Labels = {
    "numa__cpu_affinity": "CPU Affinity",
    "numa__dev_display_name_all": "Device Names",
    "numa__id_cpu": "NUMA ID by CPU Affinity",
    "numa__id_memory": "NUMA ID by Memory Affinity",
}

SECTIONS: dict[str, Labels] = {
    SPEED_OF_LIGHT: _SPEED_OF_LIGHT,
    "Launch Statistics": _LAUNCH,
    "Occupancy": _OCCUPANCY,
    COMPUTE: _COMPUTE,
    MEMORY: _MEMORY,
    "Scheduler Statistics": _SCHEDULER,
    WARP_STATES: _WARP_STATES,
    "Instruction Statistics": _INSTRUCTIONS,
    SOURCE: _SOURCE,
    DISTRIBUTION: _DISTRIBUTION,
    ROOFLINE: _ROOFLINE,
    "PM Sampling": _PM_SAMPLING,
    "NUMA Affinity": _NUMA,
}
"""A label that its own section lacks means what it does in the first of these that has it."""

TITLE_WORDS = {
    "roofline": ROOFLINE,
    "speedoflight": SPEED_OF_LIGHT,
    "memoryworkloadanalysis": MEMORY,
    "computeworkload": COMPUTE,
    "workloaddistribution": DISTRIBUTION,
    "launchstat": "Launch Statistics",
    "occupancy": "Occupancy",
    "schedulerstat": "Scheduler Statistics",
    "warpstatestat": WARP_STATES,
    "instructionstat": "Instruction Statistics",
    "sourcecounters": SOURCE,
    "pmsampling": "PM Sampling",
    "numaaffinity": "NUMA Affinity",
}
"""What all of a section's titles and its identifier hold, in lower case without spaces. The first match counts."""
