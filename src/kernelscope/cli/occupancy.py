"""`kernelscope occupancy`."""

import click

from kernelscope.analysis.grouping import By
from kernelscope.analysis.occupancy import occupancy as analyse
from kernelscope.catalog.occupancy_metrics import cap_label
from kernelscope.cli.grouped import by_option, group_names, grouped_text, print_note
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import Columns, print_table, printable
from kernelscope.model.profile import Profile

_COLUMNS: Columns = {
    "theoretical_pct": ("Theoretical", "%"),
    "achieved_pct": ("Achieved", "%"),
    "capped_by": ("Capped by", None),
    "block_size": ("Block", ""),
    "registers_per_thread": ("Registers", ""),
    "shared_bytes_per_block": ("Shared", "byte"),
    "waves": ("Waves", ""),
}


@click.command()
@with_profile
@by_option("launch")
@format_option
def occupancy(profile: Profile, by: By, output_format: str) -> None:
    """Show theoretical and achieved occupancy, and what caps it."""
    table = analyse(profile, by=by)
    if output_format == "table":
        click.echo(grouped_text(table.assign(capped_by=table["capped_by"].map(cap_label)), by, _COLUMNS))
        advised = table[table["advice"] != ""]
        lines = dict.fromkeys(map("{}: {}".format, group_names(advised, by), advised["advice"]))
        click.echo("".join(f"\n{printable(line)}" for line in lines), nl=bool(lines))
    else:
        print_table(table, output_format, {})
    print_note(table.attrs["missing"], output_format)
