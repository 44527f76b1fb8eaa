"""`kernelscope memory`."""

import click
import pandas as pd

from kernelscope.analysis.groupings import By
from kernelscope.analysis.kernel.memory import memory as analyse
from kernelscope.catalog.memory_metrics import PATHS
from kernelscope.cli import prose
from kernelscope.cli.grouped import grouped_text, longest_groups
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import Columns, print_table
from kernelscope.model.profile import Profile

_GROUPS = 10
_FIGURES: Columns = {
    "bytes": ("Bytes", "byte"),
    "bytes_per_s": ("Rate", "byte/s"),
    "share_of_peak": ("Of peak", "share"),
    "hit_rate": ("Hits", "share"),
    "requests": ("Requests", ""),
    "sectors_per_request": ("Sectors/req", ""),
    "wavefronts": ("Wavefronts", ""),
    "bank_conflicts": ("Conflicts", ""),
}


@click.command()
@with_profile
@prose.by_option()
@prose.top_option(_GROUPS, "N longest launches or groups")
@format_option
def memory(profile: Profile, by: By, top: int | None, output_format: str) -> None:
    """Show the traffic between SM, shared memory, L1, L2 and DRAM."""
    whole = analyse(profile, by=by)
    table, cut = longest_groups(whole, by, prose.row_limit(top, _GROUPS, output_format, lines_each=8))
    if output_format == "table":
        click.echo(_text(table, by))
    else:
        print_table(table, output_format, {})
    prose.print_notes([cut, whole.attrs["missing"]], output_format)


def _text(table: pd.DataFrame, by: By) -> str:
    """Leaves out idle paths, and columns that the report cannot fill."""
    counts = table[["bytes", "requests", "wavefronts"]]
    idle = counts.notna().any(axis=1) & ~(counts > 0).any(axis=1)
    rows = table[(table["path"] == "dram") | (~idle & table[list(_FIGURES)].notna().any(axis=1))]
    labels = {name: "  " * bool(path.direction) + path.label for name, path in PATHS.items()}
    figures = {name: column for name, column in _FIGURES.items() if rows[name].notna().any()}
    cells = {name: rows[name].astype(object).where(rows[name].notna(), "") for name in figures}
    return grouped_text(rows.assign(path=rows["path"].map(labels), **cells), by, {"path": ("Path", None), **figures})
