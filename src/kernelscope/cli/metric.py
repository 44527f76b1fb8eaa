"""`kernelscope metric`."""

import click
import pandas as pd

from kernelscope.analysis.any_metric import histogram, metric_by_launch
from kernelscope.cli import prose
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import print_table
from kernelscope.model.profile import Profile

_BAR_LENGTH = 40


@click.command()
@with_profile
@click.option("--name", "-n", "names", multiple=True, required=True, help="A metric's name or label. Repeatable.")
@click.option("--bins", type=click.IntRange(1, 10_000), help="Show a histogram of the metric with this many bins.")
@format_option
def metric(profile: Profile, names: tuple[str, ...], bins: int | None, output_format: str) -> None:
    """Show metrics for each launch, or a histogram of one. `kernelscope metrics` finds their names."""
    if bins and len(names) > 1:
        raise click.UsageError("--bins takes one --name.")
    values = metric_by_launch(profile, *names)
    metrics, labels, units = (values.attrs[key] for key in ("metrics", "labels", "units"))
    if bins:
        _print_histogram(histogram(values, bins=bins), units[metrics[0]], output_format)
    else:
        table = values.drop(columns=metrics).join(profile.wide(metrics), on="launch")  # with text metrics
        shown = {name: (labels[name], units[name]) for name in metrics}
        print_table(table, output_format, {**prose.group_columns("launch"), **shown})
    meanings = profile.catalog.set_index("metric").loc[metrics].fillna("")
    notes = [
        f"{name} [{', '.join(filter(None, (kind, unit)))}] {' '.join(description.split())}"
        for name, kind, unit, description in meanings[["type", "unit", "description"]].itertuples()
    ]
    prose.print_notes(notes, output_format)


def _print_histogram(bins: pd.DataFrame, unit: str, output_format: str) -> None:
    if output_format == "table":
        lengths = -(-bins["launches"] * _BAR_LENGTH // bins["launches"].max())
        bins = bins.assign(bar=["#" * length for length in lengths])
    columns = {"low": ("From", unit), "high": ("To", unit), "launches": ("Launches", ""), "bar": ("", None)}
    print_table(bins, output_format, columns)
