"""What surrounds a table: group names, explanations, and notes on what is cut or missing."""

import shutil
import textwrap
from collections.abc import Iterable

import click
import pandas as pd

from kernelscope.analysis.groupings import GROUPINGS, By
from kernelscope.cli.options import Command
from kernelscope.cli.output import Columns, printable


def by_option(default: By = "launch") -> Command:
    choices = click.Choice(list(GROUPINGS))
    return click.option("--by", type=choices, default=default, show_default=True, help="What a row stands for.")


def top_option(default: int, what: str) -> Command:
    return click.option(
        "--top",
        type=click.IntRange(min=1),
        metavar="N",
        help=f"Only the {what}. [default: {default} in a table, all in csv and json]",
    )


def row_limit(top: int | None, default: int, output_format: str) -> int | None:
    return top or (default if output_format == "table" else None)


def keep_longest(table: pd.DataFrame, by: str, count: int | None) -> pd.DataFrame:
    """The rows of the `count` longest groups, in their order."""
    groups = table.sort_values("duration_ns", ascending=False, kind="stable")[by].drop_duplicates()
    return table[table[by].isin(groups.iloc[:count])]


def cut_note(shown: int, total: int, what: str) -> str:
    return f"Showing {shown:,} of {total:,} {what}; --top sets how many." if shown < total else ""


def groups_cut_note(shown: pd.DataFrame, whole: pd.DataFrame, by: By) -> str:
    return cut_note(shown[by].nunique(), whole[by].nunique(), f"{GROUPINGS[by].plural}, the longest")


def group_columns(by: By) -> Columns:
    """The columns that name a row of `with_labels`."""
    label: Columns = {GROUPINGS[by].label_column: (GROUPINGS[by].label_title, None)}
    return {"launch": ("Launch", None), **label} if by == "launch" else {**label, "launches": ("Launches", "")}


def with_labels(table: pd.DataFrame, by: By) -> pd.DataFrame:
    """With a name also for the group of the launches that have no value."""
    return table.assign(**{GROUPINGS[by].label_column: GROUPINGS[by].labels(table)})


def wrapped(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size((120, 24)).columns, 120)
    return textwrap.fill(
        printable(text), width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def print_notes(notes: Iterable[str], output_format: str) -> None:
    """After a table, or on standard error so that CSV and JSON stay clean. Not wrapped, so commands can be pasted."""
    if text := "\n".join(printable(note) for note in notes if note):
        click.echo(f"\n{text}" if output_format == "table" else text, err=output_format != "table")
