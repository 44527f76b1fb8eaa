"""What `compare` and `series` share: percentages as arguments, and tables of ready text."""

import math
import shutil
import sys
from collections.abc import Iterable
from typing import Any

import click
import pandas as pd

from kernelscope._printable import printable
from kernelscope.analysis.comparison import Comparison
from kernelscope.analysis.comparison.display import NUMBER_COLUMNS
from kernelscope.catalog.typed_values import parse_percentage
from kernelscope.cli.options import Command, with_loader
from kernelscope.cli.output import table_text
from kernelscope.errors import ReportError
from kernelscope.model.profile import Profile
from kernelscope.readers.loading import nothing_selected


class Percentage(click.ParamType):
    """`5%` or `5`, as the fraction 0.05."""

    name = "percent"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        text = str(value).strip()
        try:
            number = parse_percentage(text)
        except ReportError as error:
            self.fail(str(error), param, ctx)
        if 0 < number < 1 and not text.endswith("%"):
            self.fail(f"{text!r} is ambiguous: write {number:g}% or {number * 100:g}%", param, ctx)
        return number / 100


threshold_option = click.option(
    "--threshold", type=Percentage(), default="5%", show_default=True, help="A smaller change counts as unchanged."
)
per_launch_option = click.option(
    "--per-launch", is_flag=True, help="Leave out differences in how often the runs launched each kernel."
)
match_option = click.option(
    "--match",
    "matches",
    nargs=2,
    multiple=True,
    metavar="OLD NEW",
    callback=lambda _, __, given: [(old or None, new or None) for old, new in given],
    help="Pair these: a kernel, regex:PATTERN, nvtx:REGION, launch:ID, or '' for no partner. Repeatable.",
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "markdown", "csv", "json"]),
    default="table",
    show_default=True,
)


def with_whole_runs(command: Command) -> Command:
    """The `filters` are applied after the matching, so that they part no kernel from its partner."""
    return with_loader(command, late_filters=True)


def require_pairs(filters: dict[str, Any], path: str, first: Profile, *selected: Comparison) -> None:
    """`first` is the whole run at `path`, whose kernels or ranges the error suggests."""
    if any(filters.values()) and all(result.pairs.empty for result in selected):
        raise nothing_selected(first, path, filters)


def print_cells(
    cells: pd.DataFrame, *, top: int | None = None, numbers: Iterable[str] = NUMBER_COLUMNS, err: bool = False
) -> None:
    """Lines are cut to a terminal's width, and whole in a pipe."""
    if cells.empty:
        return
    right = set(numbers)
    headings = list(cells.columns)
    columns = {str(at): (printable(name), "" if name in right else None) for at, name in enumerate(headings)}
    lines = table_text(cells.iloc[:top].set_axis(list(columns), axis=1), columns).splitlines()
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else math.inf
    fitted = (line if len(line) <= width else line[: int(width) - 1] + "…" for line in map(str.rstrip, lines))
    click.echo("\n" + "\n".join(fitted), err=err)
    if top is not None and len(cells) > top:
        click.echo(f"{len(cells) - top:,} more rows: raise --top to see them.", err=err)


def print_warnings(messages: Iterable[str]) -> None:
    for message in messages:
        click.echo(f"Warning: {printable(message)}", err=True)
