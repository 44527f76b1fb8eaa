"""`kernelscope roofline`."""

import re

import click
import pandas as pd

from kernelscope.analysis.grouping import By
from kernelscope.analysis.roofline import Roofline, select_points
from kernelscope.analysis.roofline import roofline as analyse
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.roofline_metrics import LEVEL_LABELS, precision_label, rate_unit
from kernelscope.cli.grouped import by_option, grouped_text, print_note
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import Columns, print_table, table_text
from kernelscope.errors import ReportError
from kernelscope.model.profile import Profile

_CEILING = re.compile(r"(\w+)=(\d*\.?\d+(?:[eE][+-]?\d+)?)([kMGTP]?)")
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
@by_option("launch")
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
@format_option
def roofline(
    profile: Profile,
    by: By,
    levels: tuple[str, ...],
    precisions: tuple[str, ...],
    given: tuple[str, ...],
    list_ceilings: bool,
    output_format: str,
) -> None:
    """Show how far each kernel is from its compute or memory roof."""
    result = analyse(profile, by=by, ceilings=dict(map(_parse_ceiling, given)))
    default = None if output_format == "table" else "all"
    points = select_points(result.points, levels or default, precisions or default)
    if list_ceilings:
        print_table(_with_peaks(result.ceilings) if default is None else result.ceilings, output_format, _CEILINGS)
    elif output_format == "table":
        click.echo("\n\n".join(_sections(result, points)) or "No launches.")
    else:
        print_table(_every_group(result, points), output_format, {})
    for warning in result.warnings:
        click.echo(f"Warning: {warning}", err=True)
    print_note(result.missing, output_format)


def _parse_ceiling(text: str) -> tuple[str, float]:
    found = _CEILING.fullmatch(text)
    if not found:
        raise ReportError(f"--ceiling takes NAME=RATE, such as fp32=19.5T or dram=1.555e12, not {text!r}")
    return found[1].lower(), float(found[2]) * 1000 ** " kMGTP".index(found[3] or " ")


def _every_group(result: Roofline, points: pd.DataFrame) -> pd.DataFrame:
    """The points, then the groups without one, whose `note` says why."""
    rows = pd.concat([points.astype({"main": "boolean"}), result.unplaced.rename(columns={"reason": "note"})])
    return _with_utilization(rows, result)


def _with_utilization(rows: pd.DataFrame, result: Roofline) -> pd.DataFrame:
    keys = [result.by, "device"]
    return rows.merge(result.utilization[[*keys, *_UTILIZATION]], on=keys, how="left")


def _sections(result: Roofline, points: pd.DataFrame) -> list[str]:
    sections = []
    if len(points):
        used = result.ceilings["ceiling"].isin(points["compute_ceiling"]) | result.ceilings["level"].isin(
            points["level"]
        )
        sections.append(_points_text(points, result.by))
        sections += [table_text(_with_peaks(result.ceilings[used]), _CEILINGS)] * bool(used.any())
    elif len(result.points):
        sections.append(f"No points match. The report has {', '.join(result.points['precision'].unique())}.")
    if len(result.unplaced):
        fallback = result.basis == "utilization"
        heading = "Not a roofline: SM and DRAM throughput as shares of peak." if fallback else "Not on the roofline:"
        columns = {**(_UTILIZATION if len(result.utilization) else {}), "reason": ("Why", None)}
        sections.append(f"{heading}\n{grouped_text(_with_utilization(result.unplaced, result), result.by, columns)}")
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
