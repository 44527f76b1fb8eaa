"""`kernelscope summary`."""

import click

from kernelscope.analysis.groupings import By
from kernelscope.analysis.summary import summary as summarise
from kernelscope.cli import prose
from kernelscope.cli.grouped import longest_groups
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import Columns, print_table
from kernelscope.model.profile import Profile

_GROUPS = 30
_COLUMNS: Columns = {
    "duration_ns": ("Time", "ns"),
    "share": ("Share", "share"),
    "mean_ns": ("Per launch", "ns"),
}


@click.command()
@with_profile
@prose.by_option("kernel")
@prose.top_option(_GROUPS, "N longest groups")
@format_option
def summary(profile: Profile, by: By, top: int | None, output_format: str) -> None:
    """List kernels, or kinds of work, operators, modules or lines, by their total time."""
    whole = summarise(profile, by=by)
    shown, cut = longest_groups(whole, by, prose.row_limit(top, _GROUPS, output_format))
    named = prose.with_labels(shown, by) if output_format == "table" else shown
    print_table(named, output_format, {**prose.group_columns(by), **_COLUMNS})
    prose.print_notes([cut, whole.attrs["missing"]], output_format)
