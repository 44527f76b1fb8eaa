"""`kernelscope roofline`."""

import click
import pandas as pd

from kernelscope.analysis.groupings import By, title_last
from kernelscope.analysis.roofline import Roofline, select_points
from kernelscope.analysis.roofline import roofline as analyse
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.roofline_metrics import LEVEL_LABELS, precision_label, rate_unit
from kernelscope.catalog.typed_values import parse_ceiling
from kernelscope.cli import prose
from kernelscope.cli.grouped import grouped_text, longest_groups
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import Columns, print_table, table_text
from kernelscope.model.profile import Profile

_GROUPS = 30
_ROOF_LINES_PER_GROUP = 0.5
_POINTS: Columns = {
    "work": ("Work", None),
    "level": ("Level", None),
    "ops_per_byte": ("Op/byte", ""),
    "rate": ("Rate", ""),
    "share_of_roof": ("Of roof", "share"),
    "roof": ("Roof", None),
}
_UTILIZATION: Columns = {"sm_pct": ("SM", "%"), "dram_pct": ("DRAM", "%")}
_CEILINGS: Columns = {
    "device": ("Device", None),
    "ceiling": ("Roof", None),
    "peak": ("Peak", ""),
    "source": ("From", None),
}


@click.command()
@with_profile
@prose.by_option()
@click.option(
    "--level",
    "levels",
    multiple=True,
    type=click.Choice([*LEVEL_LABELS, "all"]),
    help="Memory level. Repeatable.  [default: dram in a table, else all]",
)
@click.option(
    "--precision",
    "precisions",
    multiple=True,
    metavar="NAME",
    help="fp32, tensor_bf16, ... or all. Repeatable.  [default: each row's main one in a table, else all]",
)
@click.option(
    "--ceiling",
    "given",
    multiple=True,
    metavar="NAME=RATE",
    help="Set a roof in operations or bytes per second, such as fp32=19.5T or dram=1555G. Repeatable.",
)
@click.option("--list-ceilings", is_flag=True, help="Print every roof in place of the points.")
@prose.top_option(_GROUPS, "N longest launches or groups")
@format_option
def roofline(
    profile: Profile,
    by: By,
    levels: tuple[str, ...],
    precisions: tuple[str, ...],
    given: tuple[str, ...],
    list_ceilings: bool,
    top: int | None,
    output_format: str,
) -> None:
    """Show how far each kernel is from its compute or memory roof."""
    result = analyse(profile, by=by, ceilings=dict(map(parse_ceiling, given)))
    default = None if output_format == "table" else "all"
    points = select_points(result.points, levels or default, precisions or default)
    every = _every_group(result, points)
    lines_each = len(every) / every[by].nunique() + _ROOF_LINES_PER_GROUP if len(every) else 1
    rows, cut = longest_groups(every, by, prose.row_limit(top, _GROUPS, output_format, lines_each=lines_each))
    if list_ceilings:
        print_table(_with_peaks(result.ceilings) if default is None else result.ceilings, output_format, _CEILINGS)
    elif output_format == "table":
        click.echo("\n\n".join(_sections(result, rows)) or "No launches.")
    else:
        print_table(rows, output_format, {})
    for warning in result.warnings["message"]:
        click.echo(f"Warning: {warning}", err=True)
    prose.print_notes(["" if list_ceilings else cut, result.missing], output_format)


def _every_group(result: Roofline, points: pd.DataFrame) -> pd.DataFrame:
    """The points, then the groups without one, whose `note` says why."""
    rows = pd.concat([points.astype({"main": "boolean"}), result.unplaced.rename(columns={"reason": "note"})])
    keys = [result.by, "device"]
    return title_last(rows.merge(result.utilization[[*keys, *_UTILIZATION]], on=keys, how="left"))


def _sections(result: Roofline, rows: pd.DataFrame) -> list[str]:
    points, unplaced = rows.dropna(subset="precision"), rows[rows["precision"].isna()]
    sections = []
    if len(points):
        used = result.ceilings["ceiling"].isin(points["compute_ceiling"]) | result.ceilings["level"].isin(
            points["level"]
        )
        sections.append(_points_text(points, result.by))
        sections += [table_text(_with_peaks(result.ceilings[used]), _CEILINGS)] * bool(used.any())
    elif len(result.points):
        sections.append(f"No points to show. The report has {', '.join(result.points['precision'].unique())}.")
    if len(unplaced):
        fallback = result.basis == "utilization"
        heading = "Not a roofline: SM and DRAM throughput as shares of peak." if fallback else "Not on the roofline:"
        columns = {**(_UTILIZATION if len(result.utilization) else {}), "note": ("Why", None)}
        sections.append(f"{heading}\n{grouped_text(unplaced, result.by, columns)}")
    return sections


def _points_text(points: pd.DataFrame, by: By) -> str:
    rows = points.assign(
        work=points["precision"].map(precision_label),
        level=points["level"].map(LEVEL_LABELS),
        rate=list(map(format_quantity, points["ops_per_s"], points["precision"].map(rate_unit))),
    )
    device: Columns = {"device": ("Device", None)} if points["device"].nunique() > 1 else {}
    note: Columns = {"note": ("Note", None)} if (points["note"] != "").any() else {}
    return grouped_text(rows, by, {**device, **_POINTS, **note})


def _with_peaks(ceilings: pd.DataFrame) -> pd.DataFrame:
    units = ceilings["precision"].map(rate_unit, na_action="ignore").fillna("byte/s")
    return ceilings.assign(
        peak=list(map(format_quantity, ceilings["ops_per_s"].fillna(ceilings["bytes_per_s"]), units))
    )
