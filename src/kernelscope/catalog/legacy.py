"""nvprof's metric names and their equivalents today, after the nvprof transition guide of Nsight Compute."""

from typing import NamedTuple


class Equivalent(NamedTuple):
    """An nvprof metric as a weighted sum of today's metrics."""

    terms: tuple[tuple[float, str], ...]
    unit: str
    """The base unit of today's metrics."""

    @property
    def metrics(self) -> tuple[str, ...]:
        """What to pass to ncu --metrics."""
        return tuple(metric for _, metric in self.terms)

    @property
    def formula(self) -> str:
        return " + ".join(metric if weight == 1 else f"{weight:g} * {metric}" for weight, metric in self.terms)


def _sum(unit: str, *metrics: str) -> Equivalent:
    return Equivalent(tuple((1.0, metric) for metric in metrics), unit)


def _same(unit: str, names: dict[str, str]) -> dict[str, Equivalent]:
    return {old: _sum(unit, new) for old, new in names.items()}


def _thread_instructions(operation: str) -> str:
    return f"smsp__sass_thread_inst_executed_op_{operation}_pred_on.sum"


def _flop_counts(precision: str, letter: str) -> dict[str, Equivalent]:
    parts = {kind: _thread_instructions(letter + kind) for kind in ("add", "mul", "fma")}
    total = Equivalent(((1.0, parts["add"]), (1.0, parts["mul"]), (2.0, parts["fma"])), "inst")
    all_three = f"smsp__sass_thread_inst_executed_ops_{letter}add_{letter}mul_{letter}fma_pred_on"
    return {
        f"flop_count_{precision}": total,
        f"flop_{precision}_efficiency": _sum("%", f"{all_three}.avg.pct_of_peak_sustained_elapsed"),
        **_same("inst", {f"flop_count_{precision}_{kind}": metric for kind, metric in parts.items()}),
    }


_INSTRUCTION_CLASSES = {
    "inst_fp_16": "fp16",
    "inst_fp_32": "fp32",
    "inst_fp_64": "fp64",
    "inst_integer": "integer",
    "inst_bit_convert": "conversion",
    "inst_control": "control",
    "inst_compute_ld_st": "memory",
    "inst_misc": "misc",
    "inst_inter_thread_communication": "inter_thread_communication",
}
_STALLS = {
    "stall_constant_memory_dependency": ["imc_miss"],
    "stall_exec_dependency": ["short_scoreboard", "wait"],
    "stall_inst_fetch": ["no_instruction"],
    "stall_memory_dependency": ["long_scoreboard"],
    "stall_memory_throttle": ["drain", "lg_throttle"],
    "stall_not_selected": ["not_selected"],
    "stall_other": ["dispatch_stall", "misc"],
    "stall_pipe_busy": ["math_pipe_throttle", "mio_throttle"],
    "stall_sleeping": ["sleeping"],
    "stall_sync": ["barrier", "membar"],
    "stall_texture": ["tex_throttle"],
}
_PERCENTAGES = {
    "branch_efficiency": "smsp__sass_average_branch_targets_threads_uniform.pct",
    "gld_efficiency": "smsp__sass_average_data_bytes_per_sector_mem_global_op_ld.pct",
    "gst_efficiency": "smsp__sass_average_data_bytes_per_sector_mem_global_op_st.pct",
    "issue_slot_utilization": "smsp__issue_active.avg.pct_of_peak_sustained_active",
    "l2_tex_hit_rate": "lts__t_sector_hit_rate.pct",
    "l2_tex_read_hit_rate": "lts__t_sector_op_read_hit_rate.pct",
    "l2_tex_write_hit_rate": "lts__t_sector_op_write_hit_rate.pct",
    "shared_efficiency": "smsp__sass_average_data_bytes_per_wavefront_mem_shared.pct",
    "sm_efficiency": "smsp__cycles_active.avg.pct_of_peak_sustained_elapsed",
    "tex_cache_hit_rate": "l1tex__t_sector_hit_rate.pct",
}
_RATES = {
    "dram_read_throughput": "dram__bytes_read.sum.per_second",
    "dram_write_throughput": "dram__bytes_write.sum.per_second",
    "gld_throughput": "l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum.per_second",
    "gst_throughput": "l1tex__t_bytes_pipe_lsu_mem_global_op_st.sum.per_second",
    "local_load_throughput": "l1tex__t_bytes_pipe_lsu_mem_local_op_ld.sum.per_second",
    "local_store_throughput": "l1tex__t_bytes_pipe_lsu_mem_local_op_st.sum.per_second",
}
_BYTES = {
    "dram_read_bytes": "dram__bytes_read.sum",
    "dram_write_bytes": "dram__bytes_write.sum",
    "l2_global_load_bytes": "lts__t_bytes_equiv_l1sectormiss_pipe_lsu_mem_global_op_ld.sum",
    "l2_local_load_bytes": "lts__t_bytes_equiv_l1sectormiss_pipe_lsu_mem_local_op_ld.sum",
    "pcie_total_data_received": "pcie__read_bytes.sum",
    "pcie_total_data_transmitted": "pcie__write_bytes.sum",
    "nvlink_total_data_received": "nvlrx__bytes.sum",
    "nvlink_total_data_transmitted": "nvltx__bytes.sum",
}
_REQUESTS = {
    f"{space}_{access}_requests": f"l1tex__t_requests_pipe_lsu_mem_{space}_op_{operation}.sum"
    for space, accesses in {"global": {"atomic": "atom", "reduction": "red"}, "local": {}}.items()
    for access, operation in {"load": "ld", "store": "st", **accesses}.items()
}
_SECTORS = {
    "dram_read_transactions": "dram__sectors_read.sum",
    "dram_write_transactions": "dram__sectors_write.sum",
    "gld_transactions": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "gst_transactions": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "l2_tex_read_transactions": "lts__t_sectors_srcunit_tex_op_read.sum",
    "l2_tex_write_transactions": "lts__t_sectors_srcunit_tex_op_write.sum",
    "local_load_transactions": "l1tex__t_sectors_pipe_lsu_mem_local_op_ld.sum",
    "local_store_transactions": "l1tex__t_sectors_pipe_lsu_mem_local_op_st.sum",
    "sysmem_read_transactions": "lts__t_sectors_aperture_sysmem_op_read.sum",
    "sysmem_write_transactions": "lts__t_sectors_aperture_sysmem_op_write.sum",
}
_SECTORS_PER_REQUEST = {
    "gld_transactions_per_request": "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio",
    "gst_transactions_per_request": "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_st.ratio",
    "local_load_transactions_per_request": "l1tex__average_t_sectors_per_request_pipe_lsu_mem_local_op_ld.ratio",
    "local_store_transactions_per_request": "l1tex__average_t_sectors_per_request_pipe_lsu_mem_local_op_st.ratio",
}
_WARP_INSTRUCTIONS = {
    "inst_executed": "smsp__inst_executed.sum",
    "inst_issued": "smsp__inst_issued.sum",
    "inst_executed_tex_ops": "smsp__inst_executed_op_texture.sum",
    "inst_executed_surface_atomics": "smsp__inst_executed_op_surface_atom.sum",
    "inst_executed_surface_reductions": "smsp__inst_executed_op_surface_red.sum",
    "inst_executed_surface_stores": "smsp__inst_executed_op_surface_st.sum",
    "inst_executed_global_atomics": "smsp__sass_inst_executed_op_global_atom.sum",
    "inst_executed_global_loads": "smsp__inst_executed_op_global_ld.sum",
    "inst_executed_global_stores": "smsp__inst_executed_op_global_st.sum",
    "inst_executed_global_reductions": "smsp__inst_executed_op_global_red.sum",
    "inst_executed_local_loads": "smsp__inst_executed_op_local_ld.sum",
    "inst_executed_local_stores": "smsp__inst_executed_op_local_st.sum",
    "inst_executed_shared_loads": "smsp__inst_executed_op_shared_ld.sum",
    "inst_executed_shared_stores": "smsp__inst_executed_op_shared_st.sum",
}
_SHARED_MEMORY = {
    "shared_load_transactions": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum",
    "shared_store_transactions": "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_st.sum",
    "shared_ld_bank_conflict": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum",
    "shared_st_bank_conflict": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum",
}
_ATOMIC_SECTORS = ("lts__t_sectors_op_atom.sum", "lts__t_sectors_op_red.sum")

LEGACY_METRICS: dict[str, Equivalent] = {
    **_flop_counts("sp", "f"),
    **_flop_counts("dp", "d"),
    **_flop_counts("hp", "h"),
    **_same("inst", {old: _thread_instructions(kind) for old, kind in _INSTRUCTION_CLASSES.items()}),
    **_same("inst", _WARP_INSTRUCTIONS),
    **_same("%", _PERCENTAGES),
    **_same("byte/s", _RATES),
    **_same("byte", _BYTES),
    **_same("", _REQUESTS),
    **_same("sector", _SECTORS),
    **_same("sector/request", _SECTORS_PER_REQUEST),
    **_same("", _SHARED_MEMORY),
    **{
        old: _sum("%", *(f"smsp__warp_issue_stalled_{reason}_per_warp_active.pct" for reason in reasons))
        for old, reasons in _STALLS.items()
    },
    "l2_read_transactions": _sum("sector", "lts__t_sectors_op_read.sum", *_ATOMIC_SECTORS),
    "l2_write_transactions": _sum("sector", "lts__t_sectors_op_write.sum", *_ATOMIC_SECTORS),
    # The guide names the per-scheduler metrics for these two, but nvprof counts per SM.
    "ipc": _sum("inst/cycle", "sm__inst_executed.avg.per_cycle_active"),
    "issued_ipc": _sum("inst/cycle", "sm__inst_issued.avg.per_cycle_active"),
    "inst_per_warp": _sum("inst/warp", "smsp__average_inst_executed_per_warp.ratio"),
    # nvprof gives occupancy from 0 to 1, and the active threads of a warp as a percentage of 32.
    "achieved_occupancy": Equivalent(((0.01, "sm__warps_active.avg.pct_of_peak_sustained_active"),), "%"),
    "warp_execution_efficiency": Equivalent(((100 / 32, "smsp__thread_inst_executed_per_inst_executed.ratio"),), ""),
    "warp_nonpred_execution_efficiency": Equivalent(
        ((100 / 32, "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio"),), ""
    ),
}
