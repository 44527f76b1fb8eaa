"""What surrounds a table: group names, explanations, and notes on what is cut or missing."""

import shutil
import textwrap
from collections.abc import Iterable

import click
import pandas as pd

from kernelscope._printable import printable
from kernelscope.analysis.counter_coverage import COUNTER_SHARE, share_text
from kernelscope.analysis.groupings import GROUPINGS, NESTED_NOTE, By, distinct_titles
from kernelscope.cli.options import Command
from kernelscope.cli.output import Columns, screen

_LINES_AROUND_A_TABLE = 8  # headings, notes and the prompt
_FEWEST_ROWS = 3


def by_option(default: By = "launch") -> Command:
    choices = click.Choice(list(GROUPINGS))
    return click.option("--by", type=choices, default=default, show_default=True, help="What a row stands for.")


def top_option(piped: int | None, what: str) -> Command:
    in_a_pipe = f"{piped} in a piped table, all in csv and json" if piped else "else all"
    return click.option(
        "--top",
        type=click.IntRange(min=1),
        metavar="N",
        help=f"Only the {what}. [default: a screenful in a terminal, {in_a_pipe}]",
    )


def row_limit(top: int | None, piped: int | None, output_format: str, *, lines_each: float = 1) -> int | None:
    """How many rows to print, or None for all: `--top`, else a screenful in a terminal, else `piped` in a table."""
    if top or output_format != "table":
        return top
    size = screen()
    return max(int((size.lines - _LINES_AROUND_A_TABLE) / lines_each), _FEWEST_ROWS) if size else piped


def keep_longest(table: pd.DataFrame, by: str, count: int | None) -> pd.DataFrame:
    """The rows of the `count` longest groups, in their order."""
    groups = table.sort_values("duration_ns", ascending=False, kind="stable")[by].drop_duplicates()
    return table[table[by].isin(groups.iloc[:count])]


def cut_note(shown: int, total: int, what: str) -> str:
    return f"Showing {shown:,} of {total:,} {what}; --top sets how many." if shown < total else ""


def groups_cut_note(shown: pd.DataFrame, whole: pd.DataFrame, by: By) -> str:
    """How the rows that are shown stand to the whole."""
    cut = cut_note(shown[by].nunique(), whole[by].nunique(), f"{GROUPINGS[by].plural}, the longest")
    return f"{NESTED_NOTE}\n{cut}" if "depth" in whole and whole["depth"].any() else cut


def group_columns(by: By) -> Columns:
    """The columns that name a row of `with_labels`."""
    label: Columns = {GROUPINGS[by].label_column: (GROUPINGS[by].label_title, None)}
    return {"launch": ("Launch", None), **label} if by == "launch" else {**label, "launches": ("Launches", "")}


def with_labels(table: pd.DataFrame, by: By) -> pd.DataFrame:
    """With the names that people read: one for the launches that have no value, and no two kernels alike."""
    grouping = GROUPINGS[by]
    labels = distinct_titles(table) if grouping.label_column == "title" else grouping.labels(table)
    if COUNTER_SHARE in table:
        partly = table[COUNTER_SHARE].between(0, 1, inclusive="neither")
        labels = labels.mask(partly, labels + " (counters for " + table[COUNTER_SHARE].fillna(0).map(share_text) + ")")
    return table.assign(**{grouping.label_column: labels})


def wrapped(text: str, indent: str = "") -> str:
    width = min(shutil.get_terminal_size((120, 24)).columns, 120)
    return textwrap.fill(
        printable(text), width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )


def print_notes(notes: Iterable[str], output_format: str) -> None:
    """After a table, or on standard error so that CSV and JSON stay clean. Not wrapped, so commands can be pasted."""
    lines = dict.fromkeys(line for note in notes for line in note.split("\n"))
    if text := "\n".join(printable(line) for line in lines if line):
        click.echo(f"\n{text}" if output_format == "table" else text, err=output_format != "table")
