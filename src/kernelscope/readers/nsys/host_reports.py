"""The reports of `nsys stats` that are about the host: its CUDA calls, and its NVTX ranges as projected on the GPU."""

from collections.abc import Sequence

import pandas as pd

from kernelscope.model import problems
from kernelscope.readers.text_tables.cell_table import CellTable
from kernelscope.readers.text_tables.forms import Form, RecognisedTable
from kernelscope.readers.text_tables.launch_cells import each_distinct, whole_number
from kernelscope.readers.text_tables.parse_state import ParseState
from kernelscope.readers.text_tables.timed_rows import Quantity, quantities, split_domains, stamps, whole_counts
from kernelscope.readers.traces.calls import call_names

_CUDA_CALL = r"(?:__)?cu(?:da)?[A-Z]"
_COUNTS = ("numcalls", "calls", "rangeinstances", "instances")
_COMMON: dict[str, Quantity] = {
    "invocations": (_COUNTS, ""),
    # Only as evidence of the decimal mark.
    "share": (("time%",), "%"),
    "spread": (("stddev", "projstddev"), "ns"),
}
_CALLS = {**_COMMON, "duration_ns": (("totaltime", "time", "duration"), "ns")}
_RANGES = {
    **_COMMON,
    "duration_ns": (("totalrangetime",), "ns"),
    "projected_ns": (("totalprojtime",), "ns"),
    "depth": (("avgrangelvl",), ""),
}


def is_api_row(table: CellTable) -> pd.Series:
    """The combined summary lists the CPU's calls among the GPU's work."""
    return table.text("category").str.upper() == "CUDA_API"


def host_calls(found: Sequence[RecognisedTable], state: ParseState) -> pd.DataFrame | None:
    """From the fullest kind of report that lists them. Calls of the operating system come in the same columns."""
    listings = [
        *([table for form, table in found if form is wanted] for wanted in (Form.NSYS_CALL_TRACE, Form.NSYS_CALLS)),
        [table.take(is_api_row(table).to_numpy()) for form, table in found if form is Form.NSYS_KERNELS],
    ]
    for tables in listings:
        if of_cuda := [table for table in tables if len(table) and _names(table).str.match(_CUDA_CALL).mean() > 0.5]:
            rows = pd.concat([_calls(table, state) for table in of_cuda], ignore_index=True)
            return rows.assign(**call_names(rows["name"]))
    return None


def host_ranges(found: Sequence[RecognisedTable], state: ParseState) -> pd.DataFrame | None:
    parts = [_ranges(table, state) for form, table in found if form is Form.NSYS_PROJECTED_RANGES and len(table)]
    return pd.concat(parts, ignore_index=True) if parts else None


def _names(table: CellTable) -> pd.Series:
    return table.text("name", "operation", "range")


def _calls(table: CellTable, state: ParseState) -> pd.DataFrame:
    rows = quantities(table, _CALLS, state, 1000).assign(
        name=_names(table),
        start_ns=stamps(table, "start_ns", state, 1000),
        correlation=stamps(table, "correlation", state, 1000),
        process=each_distinct(table.text("pid"), whole_number, "Int64"),
        thread=each_distinct(table.text("tid"), whole_number, "Int64"),
    )
    return _usable(rows, table, "duration_ns", state)


def _ranges(table: CellTable, state: ParseState) -> pd.DataFrame:
    rows = quantities(table, _RANGES, state, 1000)
    rows["range_name"], rows["domain"] = split_domains(_names(table))
    rows["depth"] = rows["depth"].where(rows["depth"].between(0, 2**31), 0).round()
    return _usable(rows, table, "projected_ns", state)


def _usable(rows: pd.DataFrame, table: CellTable, time: str, state: ParseState) -> pd.DataFrame:
    rows["invocations"] = whole_counts(rows["invocations"]) if table.has(*_COUNTS) else 1
    names = _names(table)
    usable = rows["invocations"].notna() & (rows[time] >= 0) & (names != "")
    if not usable.all():
        state.warn(problems.STRAY_ROWS, count=int((~usable).sum()), first=",".join(table.row(int(usable.argmin()))))
    return rows[usable].drop(columns=["share", "spread"])
