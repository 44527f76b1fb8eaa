"""`kernelscope transfers`."""

import click

from kernelscope.analysis.summary import transfer_summary
from kernelscope.cli import prose
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import Columns, print_table
from kernelscope.model.profile import Profile

_COLUMNS: Columns = {
    "direction": ("Direction", None),
    "transfers": ("Transfers", ""),
    "bytes": ("Bytes", "byte"),
    "duration_ns": ("Time", "ns"),
    "bytes_per_s": ("Rate", "byte/s"),
}


@click.command()
@with_profile
@format_option
def transfers(profile: Profile, output_format: str) -> None:
    """Sum a trace's copies and memsets by direction."""
    table = transfer_summary(profile)
    print_table(table, output_format, _COLUMNS)
    if table.empty:
        prose.print_notes(["No copies or memsets. Only traces hold them: nsys profile --trace cuda"], output_format)
