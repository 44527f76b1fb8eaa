"""Turns ncu's long and wide tables into a Page."""

from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.catalog.labels.families import Printed
from kernelscope.catalog.labels.lookup import is_metric_name, metrics_behind
from kernelscope.catalog.name_units import LISTS_OF_NAMES
from kernelscope.catalog.scaling import is_unit
from kernelscope.model import problems
from kernelscope.readers.ncu.printed.page import DECISIVE, IDENTITY, RULE, Page
from kernelscope.readers.text_tables.cell_table import CellTable, number_rows, split_unit
from kernelscope.readers.text_tables.forms import KERNEL_NAME
from kernelscope.readers.text_tables.numbers import Codes, matches
from kernelscope.readers.text_tables.parse_state import ParseState

_NOT_METRICS = {*(key for keys in IDENTITY.values() for key in keys), "kerneltime", "threadid", "apicallid"}
_MOST_ROWS_OF_UNITS = 10


def long_page(table: CellTable, state: ParseState) -> Page:
    """The details page or a summary."""
    if not table.has("metricunit", "unit"):
        raise problems.NO_UNIT_COLUMN.refusal(state.path)
    if table.has("invocations") and _is_shifted(table):
        raise problems.SHIFTED_ROWS.refusal(state.path)
    table = _launch_rows(table, state)
    label_columns = [table.column(*keys) for keys in (["sectionname"], ["bodyitemlabel"], ["metricname"])]
    label_columns.append(table.column("metricunit", "unit"))
    is_metric = label_columns[2] != 0
    starts = _stretch_starts(table, label_columns[:3])
    stretch = np.cumsum(starts) - 1
    printed_codes, examples = number_rows([column[is_metric] for column in label_columns])
    words = [table.strings.take(column[is_metric][examples]).to_pylist() for column in label_columns]
    is_rule = table.column("ruledescription") != 0
    return Page(
        table.strings,
        heads=_heads(table.take(starts)),
        counts=np.bincount(stretch[is_metric], minlength=starts.sum()),
        printed=[Printed(*row) for row in zip(*words, strict=True)],
        printed_codes=printed_codes,
        cells=table.column("metricvalue", "average")[is_metric],
        rules=np.column_stack([stretch[is_rule], *(table.column(key)[is_rule] for key in RULE.values())]),
    )


def wide_page(table: CellTable, state: ParseState) -> Page:
    """The raw page, with its row of units, or an export of the desktop tool, with units in its titles."""
    titles, table = _with_units(table)
    columns = {
        position: Printed("", "", label, unit)
        for position, (label, unit) in enumerate(titles)
        if table.keys[position] not in _NOT_METRICS and _is_metric(label, unit)
    }
    if len(table) and not any(row.unit for row in columns.values()) and any(map(_needs_unit, columns.values())):
        raise problems.NO_UNIT_ROW.refusal(state.path)
    table = _launch_rows(table, state)
    return Page(
        table.strings,
        heads=_heads(table),
        counts=np.full(len(table), len(columns)),
        printed=list(columns.values()),
        printed_codes=np.tile(np.arange(len(columns), dtype=np.int32), len(table)),
        cells=table.codes.take(np.array(list(columns), np.intp), axis=1).ravel(),
        rules=np.empty((0, 1 + len(RULE)), np.int32),
    )


def _is_shifted(table: CellTable) -> bool:
    """Whether a device's attribute stands anywhere but under Metric Name in the first row."""
    cells = zip(table.keys, table.row(0), strict=True) if len(table) else ()
    return any(cell.startswith("device__attribute_") and key != "metricname" for key, cell in cells)


def _with_units(table: CellTable) -> tuple[list[tuple[str, str]], CellTable]:
    """Each column's label and unit, and the rows below those that give units."""
    titles = [split_unit(title) for title in table.header]
    top = table.take(slice(_MOST_ROWS_OF_UNITS))
    about_a_launch = (top.column(*KERNEL_NAME) != 0) | (top.column("id") != 0)
    count = int(np.append(about_a_launch, True).argmax())
    for row in map(table.row, range(count)):
        titles = [
            (whole, cell) if cell.strip("-0123456789") and not is_unit(unit) else (label, unit)
            for whole, (label, unit), cell in zip(table.header, titles, row, strict=True)
        ]
    return titles, table.take(slice(count, None))


def _is_metric(label: str, unit: str) -> bool:
    if label.startswith(LISTS_OF_NAMES):
        return False
    return bool(unit) or is_metric_name(label) or bool(metrics_behind(Printed("", "", label, unit)))


def _needs_unit(row: Printed) -> bool:
    """Whether ncu may have scaled this metric by a prefix."""
    return (
        any(word in row.label.lower() for word in ("duration", "time", "bytes", "per_second"))
        and ".pct" not in row.label
    )


def _launch_rows(table: CellTable, state: ParseState) -> CellTable:
    """Without empty rows, and without those that are about no launch, such as a spreadsheet's totals."""
    keep = table.column(*KERNEL_NAME) != 0
    if table.has("id", "invocations"):
        codes, numbers = pd.factorize(table.column("id", "invocations"))
        keep &= matches(table.strings.take(numbers), r"^\d[\d,. '’]*(?:[eE]\+?\d+)?$")[codes]
    dropped = np.flatnonzero(~keep)
    strays = dropped[np.count_nonzero(table.codes[dropped], axis=1) > 1]
    if len(strays):
        state.warn(problems.STRAY_ROWS, count=len(strays), first=",".join(table.row(strays[0])))
    return table.take(keep)


def _heads(table: CellTable) -> Codes:
    return np.column_stack([table.column(*keys) for keys in IDENTITY.values()])


def _stretch_starts(table: CellTable, labels: list[Codes]) -> NDArray[np.bool_]:
    starts = np.zeros(len(table), bool)
    starts[:1] = True
    for keys in compress(IDENTITY.values(), DECISIVE):
        if table.has(*keys):
            column = table.column(*keys)
            starts[1:] |= column[1:] != column[:-1]
    if len(table) > 1:
        # Without IDs, or where runs repeat them, only the return of the first metrics parts two launches of one kernel.
        first, second = (np.logical_and.reduce([column == column[row] for column in labels]) for row in (0, 1))
        starts |= first & np.append(second[1:], second[0]) if table.has("id") else first
    return starts
