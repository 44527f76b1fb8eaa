"""`kernelscope snapshot`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from kernelscope.catalog.quantities import format_quantity
from kernelscope.cli.comparing import with_whole_runs
from kernelscope.cli.options import Loader
from kernelscope.errors import ReportError
from kernelscope.model.atomic import write_whole
from kernelscope.readers.loading import nothing_selected


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="REPORT...")
@click.option("-o", "--output", type=Path, default="snapshot.html", show_default=True, help="The file to write.")
@click.option("--source", is_flag=True, help="Include the source text and SASS of the hottest lines.")
@with_whole_runs
def snapshot(paths: Sequence[str], output: Path, source: bool, loader: Loader, filters: dict[str, Any]) -> None:
    """Write the dashboard as one HTML file that opens offline.

    Give one file or folder, a baseline and a candidate, or the steps of a tuning series.
    """
    if output.exists() and any(Path(path).exists() and output.samefile(path) for path in paths):
        raise ReportError(f"{output} is one of the reports; choose another --output")
    profiles = [loader([path]) for path in paths]
    if any(filters.values()) and all(profile.select(**filters).launches.empty for profile in profiles):
        raise nothing_selected(profiles[0], paths[0], filters)
    # Imported here, so that `kernelscope --help` does not wait for HoloViews.
    from kernelscope.exports.snapshot import snapshot_html
    from kernelscope.views.given_runs import named_runs

    runs = named_runs(profiles, paths)
    written = write_whole(output, snapshot_html(runs, runs.start(), source=source, filters=filters))
    click.echo(f"Wrote {output} ({format_quantity(written.stat().st_size, 'byte')})")
