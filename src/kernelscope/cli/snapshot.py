"""`kernelscope snapshot`."""

from collections.abc import Sequence
from pathlib import Path

import click

from kernelscope.catalog.quantities import format_quantity
from kernelscope.cli.options import Loader, with_loader
from kernelscope.errors import ReportError


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="REPORT...")
@click.option("-o", "--output", type=Path, default="snapshot.html", show_default=True, help="The file to write.")
@click.option("--source", is_flag=True, help="Include the source text and SASS of the hottest lines.")
@with_loader
def snapshot(paths: Sequence[str], output: Path, source: bool, loader: Loader) -> None:
    """Write the dashboard as one HTML file that opens offline.

    Give one file or folder, a baseline and a candidate, or the steps of a tuning series.
    """
    if output.exists() and any(Path(path).exists() and output.samefile(path) for path in paths):
        raise ReportError(f"{output} is one of the reports; choose another --output")
    profiles = [loader([path]) for path in paths]
    # Imported here, so that `kernelscope --help` does not wait for HoloViews.
    from kernelscope.exports.snapshot import save_html

    written = save_html(output, *profiles, source=source)
    click.echo(f"Wrote {output} ({format_quantity(written.stat().st_size, 'byte')})")
