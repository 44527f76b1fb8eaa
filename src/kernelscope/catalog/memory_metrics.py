"""The counters on each path between SM, shared memory, L1, L2 and DRAM."""

from typing import NamedTuple

from kernelscope.catalog.needs import Needs
from kernelscope.catalog.roofline_metrics import DRAM_PERCENT

MEMORY_NEEDS = Needs(
    sections=("SpeedOfLight", "MemoryWorkloadAnalysis", "MemoryWorkloadAnalysis_Chart", "MemoryWorkloadAnalysis_Tables")
)
SECTOR_BYTES = 32

Choices = tuple[str, ...]
"""Counter names, best first. Names differ between GPUs and between versions of ncu."""


class Path(NamedTuple):
    """A kind of access, or with no `direction`, all the traffic of its `unit`."""

    label: str
    unit: str
    direction: str = ""
    """`read` moves data from `unit` towards the SM, and `write` the other way."""
    bytes: Choices = ()
    sectors: Choices = ()
    requests: Choices = ()
    wavefronts: Choices = ()
    bank_conflicts: Choices = ()
    hit_percent: Choices = ()
    """Whole metric names, as is `peak_percent`. Without either, the counters above give the figure."""
    peak_percent: Choices = ()


def _l1(label: str, direction: str, access: str) -> Path:
    return Path(
        label,
        "l1",
        direction,
        bytes=(f"l1tex__t_bytes_pipe_{access}",),
        sectors=(f"l1tex__t_sectors_pipe_{access}",),
        requests=(f"l1tex__t_requests_pipe_{access}",),
        wavefronts=(f"l1tex__t_output_wavefronts_pipe_{access}",),
        hit_percent=(f"l1tex__t_sector_pipe_{access}_hit_rate.pct",),
    )


def _shared(label: str, direction: str, operation: str) -> Path:
    return Path(
        label,
        "shared",
        direction,
        requests=tuple(f"smsp__{prefix}inst_executed_op_shared_{operation}" for prefix in ("sass_", "")),
        wavefronts=_either_source(f"data_pipe_lsu_wavefronts_mem_shared_op_{operation}"),
        bank_conflicts=_either_source(f"data_bank_conflicts_pipe_lsu_mem_shared_op_{operation}"),
    )


def _either_source(counter: str) -> Choices:
    return f"l1tex__{counter}", f"smsp__sass_l1tex_{counter}"


def _l2(label: str, direction: str, crossbar: str) -> Path:
    return Path(
        label,
        "l2",
        direction,
        bytes=(f"l1tex__m_{crossbar}_{direction}_bytes",),
        sectors=(f"lts__t_sectors_srcunit_tex_op_{direction}", f"lts__t_sectors_op_{direction}"),
        requests=(f"lts__t_requests_srcunit_tex_op_{direction}",),
    )


def _dram(label: str, direction: str) -> Path:
    return Path(
        label,
        "dram",
        direction,
        bytes=(f"dram__bytes_{direction}", f"dram__bytes_op_{direction}"),
        sectors=(f"dram__sectors_{direction}", f"dram__sectors_op_{direction}"),
    )


PATHS = {
    "shared": Path(
        "Shared memory",
        "shared",
        wavefronts=("l1tex__data_pipe_lsu_wavefronts_mem_shared",),
        bank_conflicts=("l1tex__data_bank_conflicts_pipe_lsu_mem_shared",),
    ),
    "shared_load": _shared("Shared loads", "read", "ld"),
    "shared_store": _shared("Shared stores", "write", "st"),
    "shared_atomic": _shared("Shared atomics", "write", "atom"),
    "l1": Path(
        "L1 cache",
        "l1",
        bytes=("l1tex__t_bytes",),
        sectors=("l1tex__t_sectors",),
        hit_percent=("l1tex__t_sector_hit_rate.pct",),
        peak_percent=tuple(f"l1tex__throughput.avg.pct_of_peak_sustained_{cycles}" for cycles in ("active", "elapsed")),
    ),
    "global_load": _l1("Global loads", "read", "lsu_mem_global_op_ld"),
    "global_store": _l1("Global stores", "write", "lsu_mem_global_op_st"),
    "global_atomic": _l1("Global atomics", "write", "lsu_mem_global_op_atom"),
    "global_reduction": _l1("Global reductions", "write", "lsu_mem_global_op_red"),
    "local_load": _l1("Local loads", "read", "lsu_mem_local_op_ld"),
    "local_store": _l1("Local stores", "write", "lsu_mem_local_op_st"),
    "texture_load": _l1("Texture loads", "read", "tex_mem_texture"),
    "surface_load": _l1("Surface loads", "read", "tex_mem_surface_op_ld"),
    "surface_store": _l1("Surface stores", "write", "tex_mem_surface_op_st"),
    "l2": Path(
        "L2 cache",
        "l2",
        bytes=("lts__t_bytes",),
        sectors=("lts__t_sectors",),
        requests=("lts__t_requests",),
        hit_percent=("lts__t_sector_hit_rate.pct",),
        peak_percent=("lts__throughput.avg.pct_of_peak_sustained_elapsed",),
    ),
    "l2_read": _l2("L2 to L1", "read", "xbar2l1tex"),
    "l2_write": _l2("L1 to L2", "write", "l1tex2xbar"),
    # These two are part of the two above. They fill and drain shared memory with no load or store by a thread.
    "tma_load": Path(
        "of which TMA loads", "l2", "read", bytes=("l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld",)
    ),
    "tma_store": Path(
        "of which TMA stores", "l2", "write", bytes=("l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st",)
    ),
    "dram": Path("DRAM", "dram", bytes=("dram__bytes",), sectors=("dram__sectors",), peak_percent=DRAM_PERCENT),
    "dram_read": _dram("DRAM reads", "read"),
    "dram_write": _dram("DRAM writes", "write"),
}
ESSENTIAL = {
    "global_load": "sectors",
    "global_store": "sectors",
    "shared": "wavefronts",
    "l2_read": "bytes",
    "l2_write": "bytes",
    "dram_read": "bytes",
    "dram_write": "bytes",
}
"""What the diagram needs on each path."""
