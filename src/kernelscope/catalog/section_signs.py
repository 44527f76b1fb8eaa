"""How to tell that a launch was measured with a section. CSV exports do not say which sections were collected."""

# The peak, since hand-picked lists have the counts too.
_OPERATIONS = r"(?:derived__)?sm__sass_thread_inst_executed_op_{}fma_pred_on(?:\.sum\.peak_sustained|_x)"
_CACHE_LEVELS = (r"lts__(?:lts2xbar_cycles_active|t_bytes)\.sum", r"l1tex__(?:lsu_writeback_active\w*|t_bytes)\.sum")

# Section: patterns that each start the name of one of its metrics. They come from the section's body where it has one,
# which the details page leaves out.
SECTION_SIGNS = {
    "SpeedOfLight": (r"sm__throughput\.avg", r"gpu__compute_memory_throughput\.avg", r"sm__issue_active\.avg"),
    "ComputeWorkloadAnalysis": (r"sm__inst_executed\.avg\.per_cycle_active", r"sm__inst_executed_pipe_alu\.avg"),
    "InstructionStats": (r"smsp__inst_issued\.sum",),
    "LaunchStats": (r"launch__grid_size", r"launch__registers_per_thread"),
    "MemoryWorkloadAnalysis": (r"l1tex__t_sector_hit_rate\.pct", r"gpu__compute_memory_access_throughput\.avg"),
    "MemoryWorkloadAnalysis_Chart": (r"lts__t_sectors\.sum$", r"lts__t_sectors_srcunit_tex_lookup_miss\.sum"),
    "MemoryWorkloadAnalysis_Tables": (r"l1tex__t_sector_pipe_lsu_mem_global_op_ld_hit_rate\.pct",),
    "Occupancy": (r"sm__warps_active\.avg\.pct_of_peak_sustained_active", r"launch__occupancy_limit_registers"),
    "PmSampling": (r"profiler__pmsampler_",),
    "SchedulerStats": (r"smsp__warps_eligible\.avg\.per_cycle_active",),
    "SourceCounters": (r"smsp__pcsamp_",),
    "WarpStateStats": tuple(
        rf"smsp__average_warps_issue_stalled_{reason}_per_issue_active\.ratio"
        for reason in ("long_scoreboard", "misc", "selected")
    ),
    "WorkloadDistribution": (r"smsp__cycles_elapsed\.sum$",),
    "SpeedOfLight_RooflineChart": (_OPERATIONS.format("f"), _OPERATIONS.format("d")),
    "SpeedOfLight_HierarchicalDoubleRooflineChart": (_OPERATIONS.format("d"), *_CACHE_LEVELS),
    "SpeedOfLight_HierarchicalSingleRooflineChart": (_OPERATIONS.format("f"), *_CACHE_LEVELS),
    "SpeedOfLight_HierarchicalHalfRooflineChart": (_OPERATIONS.format("h"), *_CACHE_LEVELS),
    "SpeedOfLight_HierarchicalTensorRooflineChart": (
        r"sm__(?:ops_path_tensor\w*|inst_executed_pipe_tensor)\.sum\.peak",
    ),
}

_HEADINGS = {
    "SpeedOfLight": SECTION_SIGNS["SpeedOfLight"][:2],
    "ComputeWorkloadAnalysis": SECTION_SIGNS["ComputeWorkloadAnalysis"][:1],
    "SourceCounters": (r"smsp__inst_executed_op_branch\.sum",),
    "WarpStateStats": (r"smsp__average_warp_latency_per_inst_issued\.ratio",),
}
_OF_FULL_SET = (*SECTION_SIGNS["MemoryWorkloadAnalysis"], *_HEADINGS["SourceCounters"], *_HEADINGS["WarpStateStats"])
# What a details page shows of a section that was collected. Of charts and tables it shows nothing, so there the sign is
# that the recording looks like one of the full set.
PRINTED_SIGNS = {name: _OF_FULL_SET if "_" in name else signs for name, signs in SECTION_SIGNS.items()} | _HEADINGS

# All that analyses read of Speed Of Light is on a details page too, but for its breakdowns, which --metrics can name.
SUFFICIENT_SIGNS = SECTION_SIGNS | {"SpeedOfLight": SECTION_SIGNS["SpeedOfLight"][:2]}
