"""The launches, NVTX ranges and findings of ncu's text forms, from the cells that describe them."""

import re
from collections.abc import Callable, Iterable
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kernelscope.model import problems
from kernelscope.model.dtypes import TEXT
from kernelscope.model.schema import FILE_ID
from kernelscope.readers.ncu.printed.page import IDENTITY, RULE
from kernelscope.readers.text_tables import launch_cells
from kernelscope.readers.text_tables.cell_table import number_rows
from kernelscope.readers.text_tables.numbers import Codes
from kernelscope.readers.text_tables.nvtx_cells import Range, nvtx_table, one_range, ranges_in_cells, split_renamed
from kernelscope.readers.text_tables.parse_state import ParseState

_KINDS = {"range": "range", "cmdlist": "range", "graph": "graph"}
_SEVERITIES = {"INF": "info", "OK": "info", "OPT": "optimization", "WRN": "warning", "ERR": "error"}
_PROCESS = re.compile(r"\[(\d{1,18})\] *(.*)")
_PERCENTAGE = re.compile(r"(\d{1,9}(?:[.,]\d*)?(?:[eE][-+]?\d\d?)?) ?%?")


class _Cells:
    """Columns of positions in `strings`. A function is called once for each distinct combination of its cells."""

    def __init__(self, strings: pa.Array, names: Iterable[str], codes: Codes) -> None:
        self._strings, self.codes = strings, dict(zip(names, codes.T, strict=True))

    def distinct(self, names: str, convert: Callable[..., Any]) -> tuple[list[Any], Codes]:
        columns = [self.codes[name] for name in names.split()]
        choice, firsts = number_rows(columns)
        return list(map(convert, *(self._strings.take(column[firsts]).to_pylist() for column in columns))), choice

    def column(self, names: str, convert: Callable[..., Any], dtype: Any = TEXT) -> Any:
        results, choice = self.distinct(names, convert)
        return pd.array(results, dtype=dtype).take(choice)


def launch_tables(strings: pa.Array, heads: Codes, state: ParseState) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """The launches and their ranges, from launches × `IDENTITY` positions in `strings`."""
    cells = _Cells(strings, IDENTITY, heads)
    launches = {
        "kind": cells.column("type kernel", _kind),
        "kernel": cells.column("kernel function", _kernel),
        "function": cells.column("function", lambda text: text or None),
        "mangled": cells.column(
            "mangled kernel", lambda text, name: text or launch_cells.mangled(split_renamed(name)[1])
        ),
        "invocations": cells.column("invocations", lambda text: launch_cells.whole_number(text) or 1, "int64"),
        **launch_cells.dimension_columns("grid", *cells.distinct("grid", str)),
        **launch_cells.dimension_columns("block", *cells.distinct("block", str)),
        "stream": cells.column("stream", launch_cells.whole_number, "Int64"),
        "context": cells.column("context", launch_cells.whole_number, "Int64"),
        "process": cells.column("process", lambda text: _process(text)[0], "Int64"),
        "process_name": cells.column("process_name process", lambda name, text: name or _process(text)[1]),
        "compute_capability": cells.column("cc", launch_cells.compute_capability),
        "device_name": cells.column("device", lambda text: launch_cells.device_parts(text)[0]),
        "device": cells.column("device", lambda text: launch_cells.device_parts(text)[1], "Int64"),
        FILE_ID: _ids(strings.take(cells.codes["id"])),
    }
    choices, choice = cells.distinct("pushed started domain kernel", _ranges)
    if cells.codes["invocations"].any() and len({found[0] for ranges in choices for found in ranges}) > 1:
        state.warn(problems.ONCE_PER_DOMAIN)
    return pd.DataFrame(launches, copy=False), nvtx_table(choices, choice)


def findings_table(strings: pa.Array, launches: Codes, rules: Codes) -> pd.DataFrame | None:
    """From results × `RULE` positions in `strings`."""
    if not len(launches):
        return None
    cells = _Cells(strings, RULE, rules)
    columns = {
        "launch": launches,
        "section": cells.column("section", str),
        "rule": cells.column("rule", lambda text: text or None),
        "severity": cells.column("severity", lambda text: _SEVERITIES.get(text.upper(), text.lower())),
        "message": pd.array(strings.take(cells.codes["message"]), dtype=TEXT),
        "speedup_type": cells.column("speedup_type", lambda text: text.lower() or None),
        "estimated_speedup": cells.column("estimated_speedup", _percentage, "float64"),
    }
    return pd.DataFrame(columns, copy=False)


def _ids(texts: pa.Array) -> np.ndarray:
    """A launch without an ID has its position."""
    if not pc.all(pc.ascii_is_decimal(texts)).as_py():
        texts = pc.replace_substring_regex(texts, r"[.,]0$|\D", "")
    numbers = pc.cast(pc.utf8_lpad(pc.utf8_slice_codeunits(texts, 0, 15), 1, "0"), pa.int64()).to_numpy()
    return np.where(pc.binary_length(texts).to_numpy() > 0, numbers, np.arange(len(texts)))


def _kernel(name: str, function: str) -> str:
    # The desktop tool cuts the demangled name short, and then the function's name says more.
    return split_renamed(function if function and name.endswith("..") else name)[1]


def _kind(result_type: str, name: str) -> str:
    return _KINDS.get((result_type.partition(":")[0] or split_renamed(name)[1]).lower(), "kernel")


def _percentage(text: str) -> float:
    """It has no thousands, so any comma in it is the decimal mark."""
    found = _PERCENTAGE.fullmatch(text)
    return float(found[1].replace(",", ".")) if found else np.nan


def _process(text: str) -> tuple[int | None, str | None]:
    """From `4100`, or from the desktop tool's `[4100] C:\\work\\app.exe`."""
    found = _PROCESS.match(text)
    return (int(found[1]), PureWindowsPath(found[2]).name or None) if found else (launch_cells.whole_number(text), None)


def _ranges(pushed: str, started: str, domain: str, kernel: str) -> tuple[Range, ...]:
    return ranges_in_cells(pushed, started, domain) or one_range(split_renamed(kernel)[0])
