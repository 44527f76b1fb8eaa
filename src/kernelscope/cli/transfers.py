"""`kernelscope transfers`."""

import click

from kernelscope.analysis.timeline.summaries import PAGEABLE_NOTE, transfer_summary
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
_PAGEABLE: Columns = {"pageable_share": ("Pageable", "share")}
_BY_MEMORY: Columns = {
    "pageable_bytes_per_s": ("Pageable rate", "byte/s"),
    "pinned_bytes_per_s": ("Pinned rate", "byte/s"),
}


@click.command()
@with_profile
@prose.top_option(None, "N longest directions")
@format_option
def transfers(profile: Profile, top: int | None, output_format: str) -> None:
    """Sum a trace's copies and memsets by direction, with their rates and their use of pageable memory."""
    table = transfer_summary(profile)
    known, mixed = table["pageable_share"].notna().any(), table[list(_BY_MEMORY)].notna().all(axis=1).any()
    shown = (table if known else table[list(_COLUMNS)]).iloc[: prose.row_limit(top, None, output_format)]
    print_table(shown, output_format, {**_COLUMNS, **(_PAGEABLE if known else {}), **(_BY_MEMORY if mixed else {})})
    advice = PAGEABLE_NOTE if (table["pageable_share"] > 0).any() else ""
    prose.print_notes([prose.cut_note(len(shown), len(table), "directions, the longest"), advice], output_format)
    if table.empty:
        prose.print_notes(["No copies or memsets. Only traces hold them: nsys profile --trace cuda"], output_format)
