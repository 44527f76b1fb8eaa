"""Labels that ncu composes from a metric's name or from the chart around them, so that a rule undoes it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from kernelscope.catalog.labels import table
from kernelscope.catalog.labels.table import ACTIVE, ELAPSED


class Printed(NamedTuple):
    """How a row of the details page introduces its value."""

    section: str
    item: str
    """The chart or table within the section: `Body Item Label`."""
    label: str
    unit: str


Names = tuple[str, ...]
"""The metrics behind a label. Where a table repeats one label for several, they are in the order printed."""

_ROLLUPS = ("avg", "max", "min", "sum")
_BREAKDOWN = re.compile(r"(?:sol )?(\w+): ([\w ]+)")
_BREAKDOWN_UNITS = {"l1": "l1tex", "l2": "lts"}
_TENSOR_PATH = re.compile(r"(?:op:\w+ )?src:[\w,]+(?: dst:\w+)?(?: sparsity:\w+)?")
_TENSOR_COLUMNS = (
    "",
    ".pct_of_peak_sustained_elapsed",
    ".peak_sustained",
    ".peak_sustained_elapsed.per_second",
    ".per_cycle_elapsed",
    ".per_second",
)
_TENSOR_POINTS = {
    "theoretical tensor operations": ".peak_sustained",
    "tensor operations per cycle": ".per_cycle_elapsed",
}
_PIPES = {
    **{name: name for name in ("adu", "alu", "cbu", "fma", "fp16", "fp64", "lsu", "tc", "tex", "tma", "tmem", "xu")},
    "uniform": "uniform",
    "workid/clc": "workid",
    "fma (fp16)": "fma_type_fp16",
    "fp64 (dmma)": "fp64_op_dmma",
    "fp64 (fp64)": "fp64_op_fp64",
    "shared (fp16+tensor)": "shared",
    "shared (fp64+tensor)": "shared",
    "tensor (all)": "tensor",
    "tensor (dp)": "tensor_op_dmma",
    "tensor (fp)": "tensor_op_hmma",
    "tensor (int)": "tensor_op_imma",
    "tensor (warp group)": "tensor_op_gmma",
}
_SAMPLED_STALLS = {
    "dispatch": "dispatch_stall",
    "imc": "imc_miss",
    "lg": "lg_throttle",
    "long_sb": "long_scoreboard",
    "math": "math_pipe_throttle",
    "mio": "mio_throttle",
    "no_inst": "no_instructions",
    "short_sb": "short_scoreboard",
    "sleep": "sleeping",
    "tex": "tex_throttle",
}
_WORK_IDS = {
    "workid requests": "requested",
    "workid requests granted": "granted",
    "workid requests granted as ctas": "granted_as_ctas",
}
_OCCUPANCY_CHARTS = {"register": "register_count", "block size": "block_size", "shared": "shared_mem_size"}


def _breakdown(row: Printed) -> Names:
    """`L2: T Sectors` is lts__t_sectors."""
    match = _BREAKDOWN.fullmatch(row.label)
    if not match:
        return ()
    counter = match[2].replace(" ", "_")
    unit = "fbpa" if match[1] == "dram" and counter.startswith("dram_") else _BREAKDOWN_UNITS.get(match[1], match[1])
    return (f"{unit}__{counter}{ELAPSED}",)


def _roofline(row: Printed) -> Names:
    if path := _TENSOR_PATH.search(row.label) or _TENSOR_PATH.search(row.item):
        counter = f"sm__ops_path_tensor_{re.sub('[:, ]', '_', path[0])}.sum"
        if path[0] == row.label:
            return tuple(counter + column for column in _TENSOR_COLUMNS)
        return (counter + _TENSOR_POINTS[row.label],) if row.label in _TENSOR_POINTS else ()
    if row.label == "sm frequency" and "achieved" in row.item:
        return ("smsp__cycles_elapsed.avg.per_second",)
    if row.label.startswith(("predicated-on hadd", "predicated-on hmul")) and row.unit == "inst":
        return (f"derived__smsp__sass_thread_inst_executed_op_{row.label.split()[1]}_pred_on_x2",)
    # Before L2's traffic was derived from its cycles, it was counted where it reaches L1, and had a proper unit.
    if (row.label, row.unit) == ("l2 cache bandwidth", "byte/s"):
        return ("l1tex__m_xbar2l1tex_read_bytes.sum.per_second",)
    if (row.label, row.unit) == ("theoretical l2 cache bytes accessible", "byte/cycle"):
        return ("l1tex__m_xbar2l1tex_read_bytes.sum.peak_sustained",)
    return ()


def _pipe(row: Printed) -> Names:
    if "pipe utilization" not in row.item:
        return ()
    over = ELAPSED if "elapsed" in row.item else ACTIVE
    if row.label == "tmem (tensor memory)":
        return (f"sm__mem_tensor_cycles_active{over}",)
    if row.label not in _PIPES:
        return ()
    pipe = _PIPES[row.label]
    # The single chart of older versions shows busy cycles for two pipes and instructions for the rest.
    in_cycles = pipe in ("alu", "fma") if row.item == "pipe utilization" else "instructions" not in row.item
    return (f"sm__pipe_{pipe}_cycles_active{over}" if in_cycles else f"sm__inst_executed_pipe_{pipe}{over}",)


def _stall(row: Printed) -> Names:
    match = re.fullmatch(r"stall ([a-z ]+)", row.label)
    return (f"smsp__average_warps_issue_stalled_{match[1].replace(' ', '_')}_per_issue_active.ratio",) if match else ()


def _sampled_stall(row: Printed) -> Names:
    match = re.fullmatch(r"stall_(\w+)( \(not issued\))?", row.label)
    if not match:
        return ()
    reason = _SAMPLED_STALLS.get(match[1], match[1])
    return (f"smsp__pcsamp_warps_issue_stalled_{reason}{'_not_issued' if match[2] else ''}",)


def _distribution(row: Printed) -> Names:
    units = [unit for name, unit in table.HARDWARE_UNITS.items() if row.label == f"{name.lower()} active cycles"]
    return tuple(f"{unit}__cycles_active.{rollup}" for unit in units for rollup in _ROLLUPS)


def _work_ids(row: Printed) -> Names:
    counter = _WORK_IDS.get(row.label)
    return tuple(f"gr__workids_{counter}.{rollup}" for rollup in _ROLLUPS) if counter else ()


def _occupancy_chart(row: Printed) -> Names:
    varied = [name for words, name in _OCCUPANCY_CHARTS.items() if words in row.item]
    return (f"launch__occupancy_per_{varied[0]}",) if row.label == "warp occupancy" and varied else ()


FAMILIES: dict[str, Callable[[Printed], Names]] = {
    table.SPEED_OF_LIGHT: _breakdown,
    table.ROOFLINE: _roofline,
    table.COMPUTE: _pipe,
    table.WARP_STATES: _stall,
    table.SOURCE: _sampled_stall,
    table.DISTRIBUTION: _distribution,
    "Launch Statistics": _work_ids,
    "Occupancy": _occupancy_chart,
}
"""By section. Each takes a row in lower case with its base unit, and gives nothing for a label that is not its own."""
