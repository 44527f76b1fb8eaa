"""What the commands that list launches, kernels or regions share."""

from collections.abc import Callable
from typing import Any

import click
import pandas as pd

from kernelscope.analysis.grouping import OUTSIDE_RANGES
from kernelscope.cli.output import Columns, printable, table_text


def by_option(default: str) -> Callable[..., Any]:
    return click.option("--by", type=click.Choice(["launch", "kernel", "region"]), default=default, show_default=True)


def group_names(table: pd.DataFrame, by: str) -> pd.Series:
    return table["region"].replace("", OUTSIDE_RANGES) if by == "region" else table["short_name"]


def grouped_text(table: pd.DataFrame, by: str, columns: Columns) -> str:
    """A table for people, with each group's name and time on its first row only."""
    first = table[by].ne(table[by].shift())
    identity: Columns = {"name": ("Region" if by == "region" else "Kernel", None), "duration_ns": ("Time", "ns")}
    table = table.assign(name=group_names(table, by))
    if by == "launch":
        table, identity = table.assign(id=table["launch"].astype("str")), {"id": ("Launch", ""), **identity}
    blanked = {name: table[name].astype(object).where(first, "") for name in identity}
    return table_text(table.assign(**blanked), {**identity, **columns})


def print_note(text: str, output_format: str) -> None:
    """Below a table, or on stderr where stdout is for a program."""
    if text:
        click.echo(
            f"\n{printable(text)}" if output_format == "table" else printable(text), err=output_format != "table"
        )
