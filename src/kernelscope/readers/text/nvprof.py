"""nvprof's CSVs: its summary, GPU trace, and metrics by kernel or by launch."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from kernelscope.catalog.legacy import LEGACY_METRICS
from kernelscope.catalog.scaling import base_unit
from kernelscope.model.assemble import Report
from kernelscope.model.dtypes import TEXT
from kernelscope.readers.text import identity
from kernelscope.readers.text.csv_tables import Found
from kernelscope.readers.text.forms import Form
from kernelscope.readers.text.identity import each_distinct
from kernelscope.readers.text.numbers import Column, read_numbers
from kernelscope.readers.text.reading import Reading, excerpt
from kernelscope.readers.text.table import Table, encode, split_unit
from kernelscope.readers.text.timings import timed_report, timed_rows

_KILOBYTE = 1024
_IDENTITY = ("device", "context", "stream", "kernel", "invocations")
_UNIT_IN_CELL = r"(?i)^(.*\d) ?(%|[KMGT]?B(?:/s)?)$"
# Older versions list API calls and NVTX ranges in tables that look like the summary, under these titles.
_NOT_THE_GPU = re.compile(r"API calls:|API result|Range \"|NVTX result")
_PROCESS = re.compile(r"==(\d{1,18})==")


def nvprof_report(found: Sequence[Found], reading: Reading) -> Report | None:
    """None if the tables list no kernel and no copy."""
    tables = {form: [table for other, table in found if other is form] for form in Form}
    if tables[Form.NVPROF_UNIFIED_MEMORY]:
        reading.warn("nvprof's table of unified memory is not read")
    timed = tables[Form.NVPROF_TRACE] or [
        table for table in tables[Form.NVPROF_SUMMARY] if not _NOT_THE_GPU.search(table.preamble)
    ]
    measured = [*map(_summary_cells, tables[Form.NVPROF_METRICS]), *map(_trace_cells, tables[Form.NVPROF_METRIC_TRACE])]
    if timed and measured:
        reading.warn("the file holds metrics and times from different runs of nvprof, and only the metrics are read")
    if measured:
        return _metric_report(pd.concat(measured, keys=range(len(measured)), names=["table"]), reading)
    return timed_report([_timed(table, reading) for table in timed])


def _timed(table: Table, reading: Reading) -> pd.DataFrame:
    table = _with_units(table, "name")
    if table.has("type"):
        table = table.take((table.text("type").str.lower().str.rstrip(":") == "gpu activities").to_numpy())
    return timed_rows(table, reading, kilobyte=_KILOBYTE).assign(process=_process(table))


def _with_units(table: Table, name_key: str) -> Table:
    """Moves the row of units into the titles."""
    filled = np.flatnonzero(table.codes[:10].any(axis=1))
    if not len(filled) or table.column(name_key)[filled[0]]:
        return table
    pairs = zip(table.header, table.row(filled[0]), strict=True)
    header = [f"{title} ({unit})" if unit and not split_unit(title)[1] else title for title, unit in pairs]
    return replace(table, header=header, codes=table.codes[filled[0] + 1 :])


def _process(table: Table) -> int | None:
    found = _PROCESS.findall(table.preamble)
    return int(found[-1]) if found else None


def _identity_cells(table: Table) -> pd.DataFrame:
    return pd.DataFrame({key: table.text(key) for key in _IDENTITY}).assign(process=_process(table))


def _summary_cells(table: Table) -> pd.DataFrame:
    """A row for each kernel and metric. `row` is -1, since a kernel's name is all that tells its rows from others."""
    return _identity_cells(table).assign(
        row=-1,
        name=table.text("metricname", "eventname"),
        description=table.text("metricdescription"),
        cell=table.text("avg"),
        unit="",
    )


def _trace_cells(table: Table) -> pd.DataFrame:
    table = _with_units(table, "kernel")
    positions = [at for at, key in enumerate(table.keys) if key and key not in (*_IDENTITY, "correlationid")]
    titles = [split_unit(table.header[at]) for at in positions]
    rows = np.repeat(np.arange(len(table)), len(positions))
    return (
        _identity_cells(table)
        .take(rows)
        .reset_index(drop=True)
        .assign(
            row=rows,
            name=pd.Series([name for name, _ in titles] * len(table), dtype=TEXT),
            description="",
            cell=pd.Series(table.strings.take(table.codes[:, positions].ravel()), dtype=TEXT),
            unit=pd.Series([unit for _, unit in titles] * len(table), dtype=TEXT),
        )
    )


def _metric_report(cells: pd.DataFrame, reading: Reading) -> Report | None:
    cells = cells[(cells["kernel"] != "") & (cells["name"] != "")].reset_index("table").reset_index(drop=True)
    if cells.empty:
        return None
    # Events and metrics of one run come in two tables, and a second run has another process id.
    cells["turn"] = cells.groupby(["process", "row", "name", *_IDENTITY], dropna=False).cumcount()
    cells["launch"] = cells.groupby(["process", "row", "turn", *_IDENTITY], sort=False, dropna=False).ngroup()
    heads = cells.drop_duplicates("launch").reset_index(drop=True)
    launches = pd.DataFrame(
        {
            "kernel": heads["kernel"],
            "mangled": each_distinct(heads["kernel"], identity.mangled),
            "invocations": each_distinct(heads["invocations"], lambda text: identity.whole_number(text) or 1, "int64"),
            "stream": each_distinct(heads["stream"], identity.whole_number, "Int64"),
            "context": each_distinct(heads["context"], identity.whole_number, "Int64"),
            "process": heads["process"].astype("Int64"),
            **identity.device_columns(heads["device"]),
        }
    )
    metrics = _metrics(cells, reading)
    catalog = metrics.drop_duplicates("metric")[["metric", "label", "unit", "description"]]
    return Report({}, launches, metrics[["launch", "metric", "value", "text", "unit"]], catalog)


def _metrics(cells: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Under today's name where exactly one metric is the equivalent. A sum of several keeps nvprof's name."""
    has_unit = cells["cell"].str.match(_UNIT_IN_CELL)
    printed = cells["unit"].mask(has_unit, cells["cell"].str.replace(_UNIT_IN_CELL, r"\2", regex=True))
    bare = cells["cell"].str.replace(_UNIT_IN_CELL, r"\1", regex=True)
    groups, names = pd.factorize(cells["name"].str.lower())
    strings, codes = encode([pa.array(bare.tolist(), pa.string())])
    columns = [Column(excerpt(name), name.startswith(("flop_count", "inst_"))) for name in names]
    values, is_text = read_numbers(strings, codes, groups.astype(np.int32), columns, reading)
    values *= each_distinct(printed, lambda unit: base_unit(unit, kilobyte=_KILOBYTE).factor, "float64").to_numpy()
    today = pd.DataFrame([_today(name) for name in names], columns=["metric", "weight", "unit"]).take(groups)
    today = today.reset_index(drop=True)
    table = pd.DataFrame(
        {
            "launch": cells["launch"],
            "metric": today["metric"],
            "value": values / today["weight"],
            "text": cells["cell"].where(is_text[codes]),
            "unit": today["unit"].astype(TEXT).fillna(each_distinct(printed, lambda unit: base_unit(unit).unit)),
            "label": cells["name"],
            "description": cells["description"].mask(cells["description"] == ""),
        }
    )
    return table.dropna(subset=["value", "text"], how="all").drop_duplicates(["launch", "metric"])


def _today(name: str) -> tuple[str, float, str | None]:
    """The metric's name, what to divide nvprof's value by, and the unit if it is known."""
    equivalent = LEGACY_METRICS.get(name)
    if equivalent is None:
        return name, 1.0, None
    weight, metric = equivalent.terms[0] if len(equivalent.terms) == 1 else (1.0, name)
    return metric, weight, equivalent.unit
