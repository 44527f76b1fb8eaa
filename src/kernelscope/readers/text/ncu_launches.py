"""The launches, NVTX ranges and findings of ncu's text forms, from the cells that describe them."""

import re
from pathlib import PureWindowsPath

import pandas as pd
import pyarrow as pa

from kernelscope.readers.text import identity
from kernelscope.readers.text.identity import each_distinct
from kernelscope.readers.text.ncu_pages import IDENTITY
from kernelscope.readers.text.numbers import Codes
from kernelscope.readers.text.nvtx_cells import Range, nvtx_table, one_range, ranges_in_cells, split_renamed
from kernelscope.readers.text.reading import Reading
from kernelscope.readers.text.table import number_rows

_KINDS = {"range": "range", "cmdlist": "range", "graph": "graph"}
_SEVERITIES = {"INF": "info", "OK": "info", "OPT": "optimization", "WRN": "warning", "ERR": "error"}
_PROCESS = re.compile(r"\[(\d{1,18})\] *(.*)")


def launch_tables(strings: pa.Array, heads: Codes, reading: Reading) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The launches and their ranges, from launches × `IDENTITY` positions in `strings`."""
    codes = dict(zip(IDENTITY, heads.T, strict=True))
    cells = pd.DataFrame({name: pd.Series(strings.take(column), dtype="str") for name, column in codes.items()})
    # The desktop tool cuts the demangled name short, and then the function's name says more.
    cut = cells["kernel"].str.endswith("..") & (cells["function"] != "")
    names = cells["kernel"].mask(cut, cells["function"])
    kernels = each_distinct(names, lambda name: split_renamed(name)[1])
    ids = pd.to_numeric(cells["id"].str.replace(r"[.,]0$|\D", "", regex=True).str[:15].replace("", None))
    launches = pd.DataFrame(
        {
            "kind": each_distinct(cells["type"].mask(cells["type"] == "", kernels), _kind),
            "kernel": kernels,
            "function": cells["function"].mask(cells["function"] == ""),
            "mangled": cells["mangled"].mask(cells["mangled"] == "", identity.mangled(kernels)),
            "invocations": each_distinct(cells["invocations"], lambda text: identity.whole_number(text) or 1, "int64"),
            "grid": each_distinct(cells["grid"], identity.shape),
            "block": each_distinct(cells["block"], identity.shape),
            "stream": each_distinct(cells["stream"], identity.whole_number, "Int64"),
            "context": each_distinct(cells["context"], identity.whole_number, "Int64"),
            "process": each_distinct(cells["process"], lambda text: _process(text)[0], "Int64"),
            "process_name": cells["process_name"].mask(
                cells["process_name"] == "", each_distinct(cells["process"], lambda text: _process(text)[1])
            ),
            "compute_capability": each_distinct(cells["cc"], identity.compute_capability),
            **identity.device_columns(cells["device"]),
            "ncu_id": ids.fillna(pd.Series(range(len(cells)))).astype("int64"),
        }
    )
    choice, firsts = number_rows([codes[name] for name in ("pushed", "started", "domain", "kernel")])
    examples = cells.loc[firsts, ["pushed", "started", "domain", "kernel"]].to_numpy().tolist()
    nvtx = nvtx_table([_ranges(*example) for example in examples], choice)
    if (cells["invocations"] != "").any() and nvtx["domain"].nunique() > 1:
        reading.warn(
            "a per-NVTX summary lists a launch once in each domain that it is in, so totals may count it twice"
        )
    return launches, nvtx


def findings_table(cells: pd.DataFrame) -> pd.DataFrame:
    """From a `launch` column and the text of the `RULE` columns."""
    return cells.assign(
        rule=cells["rule"].mask(cells["rule"] == ""),
        severity=each_distinct(cells["severity"], lambda text: _SEVERITIES.get(text.upper(), text.lower())),
        speedup_type=each_distinct(cells["speedup_type"], lambda text: text.lower() or None),
        # A percentage has no thousands, so any comma in it is the decimal mark.
        estimated_speedup=pd.to_numeric(
            cells["estimated_speedup"].str.replace(",", ".").str.rstrip("% "), errors="coerce"
        ),
    )


def _kind(text: str) -> str:
    return _KINDS.get(text.partition(":")[0].lower(), "kernel")


def _process(text: str) -> tuple[int | None, str | None]:
    """From `4100`, or from the desktop tool's `[4100] C:\\work\\app.exe`."""
    found = _PROCESS.match(text)
    return (int(found[1]), PureWindowsPath(found[2]).name or None) if found else (identity.whole_number(text), None)


def _ranges(pushed: str, started: str, domain: str, kernel: str) -> tuple[Range, ...]:
    return ranges_in_cells(pushed, started, domain) or one_range(split_renamed(kernel)[0])
