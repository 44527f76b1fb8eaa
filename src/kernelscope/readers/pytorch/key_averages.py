"""The table that `key_averages().table()` prints, in which operators, annotations, calls and kernels share the rows.

An operator's row repeats the time of its kernels, so only rows that never ran on the CPU are GPU work.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from kernelscope.catalog.scaling import base_unit
from kernelscope.model import problems
from kernelscope.model.assemble import Report
from kernelscope.model.dtypes import TEXT
from kernelscope.model.schema import DURATION
from kernelscope.readers.pytorch.gpu_side import copy_columns
from kernelscope.readers.text_tables.parse_state import ParseState
from kernelscope.readers.traces.calls import call_names

_GAP = r"[\s|,;\"]+"
_TIME = r"\d+(?:\.\d+)? ?(?:ns|[uµ]s|ms|s)"
_CELLS = {
    r"(?:Self (?:CPU|CUDA)(?: total)?|(?:CPU|CUDA) total) %": r"(?:[\d.]+%?|nan%?|NaN)",
    r"(?:Self )?(?:CPU|CUDA) Mem": r"-?[\d.]+ ?[KMG]?[Bb]",
    r"Self (?:CPU|CUDA)(?: total)?|(?:CPU|CUDA) (?:total|time avg)": _TIME,
    r"# of Calls|Number of Calls": r"\d{1,15}",
}
_TITLE = re.compile("|".join(f"({title})" for title in _CELLS))
_FOOTER = re.compile(r"Self (CPU|CUDA) time total: *(" + _TIME + ")")
_A_ROW = re.compile(r"\d%.*\d(?:us|ms|s)\b")
_LONGEST_LINE = 20_000
_API_CALL = r"(?:cuda|cu|hip)[A-Z]\w+$"
_TRANSFER = r"Mem(?:cpy|set) |Copy(?:Host|Device)To"
# Since PyTorch 2.3 an annotation has a second row, which looks like a kernel's: its span on the GPU.
_ANNOTATION = r"ProfilerStep|Optimizer\.|nccl:|## |DistributedDataParallel|FullyShardedDataParallel|FSDP::|enumerate\("
_SIGNATURE = r"void |_Z|.*[<(]"
_ROUNDING = 0.002


class _Table(NamedTuple):
    rows: pd.DataFrame
    totals: tuple[float, ...]
    """The CPU's time and the GPU's, as far as the last lines give them. They count the rows left out too."""


def key_averages_report(lines: Sequence[str], state: ParseState) -> Report | None:
    """None if the text has no such table."""
    runs: dict[object, list[_Table]] = {}
    for number, table in enumerate(_tables(lines, state)):
        # One run is often printed twice, sorted in two ways.
        runs.setdefault(table.totals or number, []).append(table)
    if not runs:
        return None
    read = [_split(tables, state) for tables in runs.values()]
    work, calls = (pd.concat(parts, ignore_index=True) for parts in zip(*read, strict=True))
    if work.empty:
        raise problems.TABLE_WITHOUT_KERNELS.refusal(state.path)
    if len(runs) > 1:
        state.warn(problems.SEVERAL_TABLES, count=len(runs))
    is_transfer = work["name"].str.match(_TRANSFER)
    kernels, transfers = work[~is_transfer].reset_index(drop=True), work[is_transfer]
    if kernels["name"].str.endswith("...").any():
        state.warn(problems.TABLE_NAMES_CUT_SHORT)
    means = kernels["duration_ns"] / kernels["invocations"]
    return Report(
        {"format": "pytorch-table", "tool": "pytorch"},
        kernels.rename(columns={"name": "kernel"}),
        pd.DataFrame({"launch": kernels.index, "metric": DURATION, "value": means, "unit": "ns"}),
        transfers=transfers.drop(columns="name").assign(**copy_columns(transfers["name"])),
        host_calls=calls.assign(**call_names(calls["name"])),
    )


def _tables(lines: Sequence[str], state: ParseState) -> Iterator[_Table]:
    headers = [number for number, line in enumerate(lines) if "Self CPU" in line and "of Calls" in line]
    for header, end in zip(headers, [*headers[1:], len(lines)], strict=False):
        rows, totals, damaged = [], [], []
        titles, pattern = _row_pattern(lines[header])
        for number, line in enumerate(lines[header + 1 : end], header + 1):
            if footer := _FOOTER.search(line):
                totals.append(_nanoseconds(footer[2]))
            elif totals or not _A_ROW.search(line[:_LONGEST_LINE]):
                continue
            elif number == len(lines) - 1:  # its count may have lost digits
                state.warn(problems.CUT_OFF_IN_A_LINE, line=line)
            elif cells := pattern.match(line[:_LONGEST_LINE]):
                rows.append(cells.groups())
            else:
                damaged.append(line)
        state.warn_of_lines(problems.DAMAGED_ROWS, damaged)
        yield _Table(_typed(pd.DataFrame(rows, columns=["name", *titles], dtype=TEXT)), tuple(totals[:2]))


def _row_pattern(header: str) -> tuple[list[str], re.Pattern[str]]:
    """By what its cells hold, since pasting changes the spaces. Any after the count, such as shapes, are ignored."""
    found = {title[0]: list(_CELLS.values())[(title.lastindex or 1) - 1] for title in _TITLE.finditer(header)}
    cells = "".join(f"{_GAP}({cell})" for cell in found.values())
    return list(found), re.compile(rf"[\s|\"]*+(.*?[^\s|,;\"]){cells}(?![^\s|,;\"])")


def _nanoseconds(text: str) -> float:
    number = text.rstrip("nuµms ")
    return round(float(number) * base_unit(text[len(number) :].strip().replace("µ", "u"))[1])


def _typed(cells: pd.DataFrame) -> pd.DataFrame:
    def first_of(*titles: str) -> pd.Series:
        return next((cells[title] for title in titles if title in cells), pd.Series(None, cells.index, TEXT))

    times = {"cpu_ns": first_of("CPU total"), "duration_ns": first_of("Self CUDA")}
    columns = {name: texts.map(_nanoseconds, na_action="ignore").astype("float64") for name, texts in times.items()}
    share = pd.to_numeric(first_of("Self CUDA %").str.rstrip("%"), errors="coerce") / 100
    calls = first_of("# of Calls", "Number of Calls").astype("float64")
    return pd.DataFrame({"name": cells["name"], **columns, "share": share, "invocations": calls})[calls > 0]


def _split(tables: list[_Table], state: ParseState) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The GPU's work and the API calls of one run."""
    rows = pd.concat([table.rows.assign(table=number) for number, table in enumerate(tables)], ignore_index=True)
    same = ["name", "cpu_ns", "duration_ns", "invocations"]
    rows = rows.assign(repeat=rows.groupby(["table", *same], dropna=False).cumcount()).drop_duplicates(
        [*same, "repeat"]
    )
    host, work = rows[rows["cpu_ns"] > 0], rows[(rows["cpu_ns"] == 0) & (rows["duration_ns"] > 0)]
    # A Triton kernel has a row on the CPU too, but that one has the kernel's time as its own.
    annotations = host.loc[host["duration_ns"] == 0, "name"]
    twinned = work["name"].isin(annotations) & ~work["name"].str.match(r"triton_|" + _SIGNATURE)
    work = work[~(twinned | work["name"].str.match(_ANNOTATION))]
    if len(work):
        stated = tables[0].totals[1] if len(tables[0].totals) == 2 else None
        work = _within_total(work, work["duration_ns"] / stated if stated else work["share"], state)
    calls = host[host["name"].str.match(_API_CALL)].assign(duration_ns=lambda table: table["cpu_ns"])
    kept = ["name", "duration_ns", "invocations"]
    return work[kept], calls[kept]


def _within_total(work: pd.DataFrame, shares: pd.Series, state: ParseState) -> pd.DataFrame:
    """Rows beyond the GPU's total are annotations, whose other row is not shown. Less than it means missing rows."""
    suspects = shares[~work["name"].str.match(f"{_SIGNATURE}|{_TRANSFER}")].sort_values()
    dropped: list[int] = []
    while (excess := shares.drop(dropped).sum() - 1) > _ROUNDING and len(suspects):
        # An annotation spans its kernels and the gaps between them, so it is the least that can explain the excess.
        enough = suspects[suspects >= excess - _ROUNDING]
        dropped.append((enough if len(enough) else suspects[-1:]).index[0])
        suspects = suspects.drop(dropped[-1])
    if dropped:
        state.warn(problems.ROWS_TAKEN_FOR_ANNOTATIONS, names=work.loc[dropped, "name"].tolist())
    if excess < -_ROUNDING:
        state.warn(problems.TABLE_LACKS_ROWS, share=1 + excess)
    return work.drop(dropped)
