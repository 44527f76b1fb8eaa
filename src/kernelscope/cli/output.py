"""Prints a table for people (rounded, with units) or for programs (every column, exact)."""

import json
import re
from collections.abc import Mapping

import click
import pandas as pd
from tabulate import tabulate

from kernelscope.catalog.quantities import MISSING, format_quantity
from kernelscope.exports.cells import csv_text, json_records

Columns = Mapping[str, tuple[str, str | None]]
"""column: (heading, unit for `format_quantity`, or None for text)"""

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def print_table(table: pd.DataFrame, output_format: str, columns: Columns) -> None:
    """`columns` are what people see. CSV and JSON hold the whole table."""
    if output_format == "csv":
        click.echo(csv_text(table), nl=False)
    elif output_format == "json":
        click.echo(json.dumps(json_records(table), indent=2, ensure_ascii=False))
    else:
        click.echo(table_text(table, columns))


def table_text(table: pd.DataFrame, columns: Columns) -> str:
    cells = [[_cell(value, unit) for value in table[name].tolist()] for name, (_, unit) in columns.items()]
    return tabulate(
        list(zip(*cells, strict=True)),
        headers=[heading for heading, _ in columns.values()],
        colalign=["left" if unit is None else "right" for _, unit in columns.values()] if len(table) else None,
        disable_numparse=True,
        preserve_whitespace=True,
    )


def printable(text: str) -> str:
    """Names come from the profiled program, so they must not be able to steer the terminal."""
    return _CONTROL.sub(lambda found: repr(found.group())[1:-1], text)


def _cell(value: object, unit: str | None) -> str:
    if value is None or value is pd.NA or value != value:
        return "" if unit is None else MISSING
    if unit is not None and isinstance(value, int | float):
        return format_quantity(value, unit)
    return printable(str(value))
