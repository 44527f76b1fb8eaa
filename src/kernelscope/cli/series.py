"""`kernelscope series`."""

from collections.abc import Sequence
from typing import Any

import click

from kernelscope.analysis import comparison as comparing
from kernelscope.analysis.comparison import display
from kernelscope.cli import comparing as shared
from kernelscope.cli.options import Loader
from kernelscope.cli.output import print_table
from kernelscope.errors import ReportError
from kernelscope.exports.markdown import series_markdown
from kernelscope.model.profile import Profile, take_launches


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="REPORT...")
@shared.with_whole_runs
@click.option("--name", "names", multiple=True, help="A step's name, in place of its file's. Give one for each step.")
@click.option(
    "--split",
    type=click.Choice(["kernel", "region"]),
    help="Make a step of each kernel or NVTX region, for variants that share a report.",
)
@shared.match_option
@shared.threshold_option
@shared.per_launch_option
@shared.format_option
def series(
    paths: Sequence[str],
    loader: Loader,
    names: Sequence[str],
    split: str | None,
    filters: dict[str, Any],
    output_format: str,
    **settings: Any,
) -> None:
    """Follow each kernel through the steps of a tuning series. Each report or folder is one step."""
    profiles = [loader([path]) for path in paths]
    if split:
        # The filters then choose the variants.
        profiles, filters = [step for run in profiles for step in _split(run.select(**filters), split)], {}
    result = comparing.series(*profiles, names=list(names) or None, **settings).select(**filters)
    shared.require_pairs(filters, paths[0], profiles[0], *result.comparisons)
    if output_format == "markdown":
        click.echo(series_markdown(result), nl=False)
        return
    if output_format == "table":
        tracks = display.track_cells(result)
        shared.print_cells(display.step_cells(result.steps))
        shared.print_cells(tracks, numbers=tracks.columns[1:])
        shared.print_cells(display.change_cells(result.kernels))
    else:
        by_step = dict(enumerate(["", *map(display.serious_warnings, result.comparisons)]))
        warned = {"warnings": result.kernels["step"].map(by_step)} if output_format == "csv" else {}
        print_table(result.kernels.assign(**warned), output_format, {})
    shared.print_warnings(result.warnings["name"] + ": " + result.warnings["message"])


def _split(profile: Profile, column: str) -> list[Profile]:
    launches = profile.launches
    groups = launches[(launches[column] != "") & ~launches["failed"]].groupby(column, sort=False)["launch"]
    if not len(groups):
        raise ReportError(f"{profile.reports['report'].iloc[0]}: there is no {column} to split by")
    return [take_launches(profile, ids) for _, ids in groups]
