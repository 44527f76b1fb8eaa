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
@prose.top_option(None, "N longest directions")
@format_option
def transfers(profile: Profile, top: int | None, output_format: str) -> None:
    """Sum a trace's copies and memsets by direction."""
    table = transfer_summary(profile)
    shown = table.iloc[: prose.row_limit(top, None, output_format)]
    print_table(shown, output_format, _COLUMNS)
    prose.print_notes([prose.cut_note(len(shown), len(table), "directions, the longest")], output_format)
    if table.empty:
        prose.print_notes(["No copies or memsets. Only traces hold them: nsys profile --trace cuda"], output_format)
