"""`kernelscope summary`."""

import click

from kernelscope.analysis.summary import summary as summarise
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import Columns, print_table
from kernelscope.model.profile import Profile

_COLUMNS: Columns = {
    "short_name": ("Kernel", None),
    "launches": ("Launches", ""),
    "duration_ns": ("Time", "ns"),
    "share": ("Share", "share"),
    "mean_ns": ("Per launch", "ns"),
}


@click.command()
@with_profile
@format_option
def summary(profile: Profile, output_format: str) -> None:
    """List kernels by their total time."""
    print_table(summarise(profile), output_format, _COLUMNS)
