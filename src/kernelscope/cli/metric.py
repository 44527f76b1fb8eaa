"""`kernelscope metric`."""

import click
import pandas as pd

from kernelscope.analysis.any_metric import histogram, metric_by_group, metric_by_launch
from kernelscope.analysis.groupings import By, title_last
from kernelscope.cli import prose
from kernelscope.cli.grouped import longest_groups
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import print_table
from kernelscope.model.profile import Profile

_BAR_LENGTH = 40
_GROUPED_NOTE = "A group's counts are totals, and its rates are means weighted by time."


@click.command()
@with_profile
@click.option("--name", "-n", "names", multiple=True, required=True, help="A metric's name or label. Repeatable.")
@click.option("--bins", type=click.IntRange(1, 10_000), help="Show a histogram of the metric with this many bins.")
@prose.by_option()
@prose.top_option(None, "N longest launches or groups")
@format_option
def metric(
    profile: Profile, names: tuple[str, ...], bins: int | None, by: By, top: int | None, output_format: str
) -> None:
    """Show metrics by launch or group, or a histogram of one. `kernelscope metrics` finds their names."""
    if bins and len(names) > 1:
        raise click.UsageError("--bins takes one --name.")
    if bins and (by != "launch" or top):
        raise click.UsageError("--bins counts every launch, so it takes neither --by nor --top.")
    values = metric_by_launch(profile, *names)
    metrics, labels, units = (values.attrs[key] for key in ("metrics", "labels", "units"))
    notes = []
    if bins:
        _print_histogram(histogram(values, bins=bins), units[metrics[0]], output_format)
    else:
        if by == "launch":
            whole = title_last(values.drop(columns=metrics).join(profile.wide(metrics), on="launch"))  # with texts
        else:
            whole = metric_by_group(profile, metrics, by)
            notes = [_GROUPED_NOTE, whole.attrs["missing"]]
        table, cut = longest_groups(whole, by, prose.row_limit(top, None, output_format))
        notes.insert(0, cut)
        shown = {name: (labels[name], units[name]) for name in metrics}
        named = prose.with_labels(table, by) if output_format == "table" else table
        print_table(named, output_format, {**prose.group_columns(by), **shown})
    meanings = profile.catalog.set_index("metric").loc[metrics].fillna("")
    notes += [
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
