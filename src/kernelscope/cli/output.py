"""Prints a table for people (rounded, with units) or for programs (every column, exact)."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Mapping

import click
import pandas as pd
from tabulate import tabulate

from kernelscope.catalog.quantities import MISSING, format_quantity
from kernelscope.exports.cells import csv_text, json_records
from kernelscope.model.names import shorten

Columns = Mapping[str, tuple[str, str | None]]
"""column: (heading, unit for `format_quantity`, or None for text)"""

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_GAP = 2  # between columns, and around a heading
_NARROWEST_NAME, _NARROWEST_WRAPPED = 32, 16
_WRAPPED = ("evidence", "note", "limiter", "capped_by", "meaning", "description", "dimensions", "roof")


def screen() -> os.terminal_size | None:
    """The terminal's size, unless the output is piped."""
    return shutil.get_terminal_size() if sys.stdout.isatty() else None


def print_table(table: pd.DataFrame, output_format: str, columns: Columns) -> None:
    """`columns` are what people see. CSV and JSON hold the whole table."""
    if output_format == "csv":
        click.echo(csv_text(table), nl=False)
    elif output_format == "json":
        click.echo(json.dumps(json_records(table), indent=2, ensure_ascii=False))
    else:
        click.echo(table_text(table, columns))


def table_text(table: pd.DataFrame, columns: Columns) -> str:
    """Whole in a pipe. In a terminal sentences wrap, names lose their middle, and then the last columns go."""
    cells = [[_cell(value, unit) for value in table[name].tolist()] for name, (_, unit) in columns.items()]
    shown = list(columns.values())
    if size := screen():
        fits = [textwrap.fill if name in _WRAPPED else shorten for name in columns]
        fitted = zip(cells, fits, _fitted_widths(cells, columns, size.columns), strict=False)
        cells = [[fit(cell, width) for cell in column] for column, fit, width in fitted]
    shown, dropped = shown[: len(cells)], [heading for heading, _ in shown[len(cells) :] if heading]
    text = tabulate(
        list(zip(*cells, strict=True)),
        headers=[heading for heading, _ in shown],
        colalign=["left" if unit is None else "right" for _, unit in shown] if len(table) else None,
        disable_numparse=True,
        preserve_whitespace=True,
    )
    return text + (f"\nA wider terminal, or a pipe, also shows: {', '.join(dropped)}." if dropped else "")


def _fitted_widths(cells: list[list[str]], columns: Columns, room: int) -> list[int]:
    """Of as many columns as fit, and at least two. Numbers are never cut, nor are metrics' names, which people copy."""
    whole, least = [], []
    for column, (name, (heading, unit)) in zip(cells, columns.items(), strict=True):
        whole.append(max([len(heading) + _GAP, *map(len, column)]))
        narrowest = max(len(heading) + _GAP, _NARROWEST_WRAPPED if name in _WRAPPED else _NARROWEST_NAME)
        least.append(min(whole[-1], narrowest) if unit is None and name != "metric" else whole[-1])

    def excess(widths: list[int]) -> int:
        return sum(widths) + _GAP * (len(widths) - 1) - room

    while len(least) > 2 and excess(least) > 0:
        least.pop()
    widths = whole[: len(least)]
    while excess(widths) > 0 and (loose := [at for at, width in enumerate(widths) if width > least[at]]):
        widths[max(loose, key=lambda at: widths[at] - least[at])] -= 1
    return widths


def printable(text: str) -> str:
    """Names come from the profiled program, so they must not be able to steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found.group())[1:-1], text)


def _cell(value: object, unit: str | None) -> str:
    if value is None or value is pd.NA or value != value:
        return "" if unit is None else MISSING
    if unit is not None and isinstance(value, int | float):
        return format_quantity(value, unit)
    return printable(str(value))
