"""nvprof's metrics and events, by kernel or by launch."""

import numpy as np
import pandas as pd
import pyarrow as pa

from kernelscope.catalog.legacy import LEGACY_METRICS
from kernelscope.catalog.scaling import base_unit
from kernelscope.model.assemble import Report
from kernelscope.model.dtypes import TEXT
from kernelscope.readers.nvprof.headings import KILOBYTE, process_id, with_units
from kernelscope.readers.text_tables import launch_cells
from kernelscope.readers.text_tables.cell_table import CellTable, encode, split_unit
from kernelscope.readers.text_tables.launch_cells import each_distinct
from kernelscope.readers.text_tables.numbers import Column, read_numbers
from kernelscope.readers.text_tables.parse_state import ParseState

_IDENTITY = ("device", "context", "stream", "kernel", "invocations")
_UNIT_IN_CELL = r"(?i)^(.*\d) ?(%|[KMGT]?B(?:/s)?)$"


def _identity_cells(table: CellTable) -> pd.DataFrame:
    return pd.DataFrame({key: table.text(key) for key in _IDENTITY}).assign(process=process_id(table))


def summary_cells(table: CellTable) -> pd.DataFrame:
    """A row for each kernel and metric. `row` is -1, since a kernel's name is all that tells its rows from others."""
    return _identity_cells(table).assign(
        row=-1,
        correlation="",
        name=table.text("metricname", "eventname"),
        description=table.text("metricdescription"),
        cell=table.text("avg"),
        unit="",
    )


def trace_cells(table: CellTable) -> pd.DataFrame:
    table = with_units(table, "kernel")
    positions = [at for at, key in enumerate(table.keys) if key and key not in (*_IDENTITY, "correlationid")]
    titles = [split_unit(table.header[at]) for at in positions]
    rows = np.repeat(np.arange(len(table)), len(positions))
    return (
        _identity_cells(table)
        .take(rows)
        .reset_index(drop=True)
        .assign(
            row=rows,
            correlation=table.text("correlationid").array.take(rows),
            name=pd.Series([name for name, _ in titles] * len(table), dtype=TEXT),
            description="",
            cell=pd.Series(table.strings.take(table.codes[:, positions].ravel()), dtype=TEXT),
            unit=pd.Series([unit for _, unit in titles] * len(table), dtype=TEXT),
        )
    )


def metric_report(cells: pd.DataFrame, state: ParseState) -> Report | None:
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
            "mangled": each_distinct(heads["kernel"], launch_cells.mangled),
            "invocations": each_distinct(
                heads["invocations"], lambda text: launch_cells.whole_number(text) or 1, "int64"
            ),
            "stream": each_distinct(heads["stream"], launch_cells.whole_number, "Int64"),
            "context": each_distinct(heads["context"], launch_cells.whole_number, "Int64"),
            "correlation": each_distinct(heads["correlation"], launch_cells.whole_number, "Int64"),
            "process": heads["process"].astype("Int64"),
            **launch_cells.device_columns(heads["device"]),
        }
    )
    metrics = _metrics(cells, state)
    catalog = metrics.drop_duplicates("metric")[["metric", "label", "unit", "description"]]
    return Report({}, launches, metrics[["launch", "metric", "value", "text", "unit"]], catalog=catalog)


def _metrics(cells: pd.DataFrame, state: ParseState) -> pd.DataFrame:
    """Under today's name where exactly one metric is the equivalent. A sum of several keeps nvprof's name."""
    has_unit = cells["cell"].str.match(_UNIT_IN_CELL)
    printed = cells["unit"].mask(has_unit, cells["cell"].str.replace(_UNIT_IN_CELL, r"\2", regex=True))
    bare = cells["cell"].str.replace(_UNIT_IN_CELL, r"\1", regex=True)
    groups, names = pd.factorize(cells["name"].str.lower())
    strings, codes = encode([pa.array(bare.tolist(), pa.string())])
    columns = [Column(name, name.startswith(("flop_count", "inst_"))) for name in names]
    values, is_text = read_numbers(strings, codes, groups.astype(np.int32), columns, state)
    values *= each_distinct(printed, lambda unit: base_unit(unit, kilobyte=KILOBYTE).factor, "float64").to_numpy()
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
