"""`kernelscope bottlenecks`."""

import click
import pandas as pd

from kernelscope.analysis.advice.flags import flags as find_flags
from kernelscope.analysis.groupings import GROUPINGS, By
from kernelscope.analysis.kernel.bottlenecks import bottlenecks as find_bottlenecks
from kernelscope.analysis.missing import missing_text
from kernelscope.catalog.limiter_metrics import LIMITER_LABELS
from kernelscope.catalog.thresholds import Thresholds
from kernelscope.cli import prose
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import Columns, print_table
from kernelscope.cli.threshold_option import THRESHOLD_HELP, threshold_option
from kernelscope.model.profile import Profile

_GROUPS = 30
_LIMITER_COLUMNS: Columns = {
    "duration_ns": ("Time", "ns"),
    "limiter": ("Limiter", None),
    "evidence": ("Evidence", None),
    "sm_pct": ("SM", "%"),
    "dram_pct": ("DRAM", "%"),
    "bound": ("Rule of thumb", None),
}
_FLAG_COLUMNS: Columns = {
    "severity": ("Severity", None),
    "flag": ("Flag", None),
    "evidence": ("Evidence", None),
    "estimated_cut": ("Estimated cut", "share"),
}


@click.command(epilog=THRESHOLD_HELP)
@with_profile
@prose.by_option()
@click.option("--flags", "only_flags", is_flag=True, help="List the raised flags instead of the limiters.")
@threshold_option
@prose.top_option(_GROUPS, "N longest launches or groups")
@format_option
def bottlenecks(
    profile: Profile, by: By, only_flags: bool, thresholds: Thresholds, top: int | None, output_format: str
) -> None:
    """Name what limits each launch, and flag what is wasteful.

    A table shows limiters and then flags. CSV and JSON hold the limiters, or with --flags the flags.
    """
    limiters = find_bottlenecks(profile, by=by, thresholds=thresholds)
    shown = prose.keep_longest(limiters, by, prose.row_limit(top, _GROUPS, output_format, lines_each=4))
    notes = [prose.groups_cut_note(shown, limiters, by)]
    if not only_flags:
        _print(_with_limiter_labels(shown) if output_format == "table" else shown, by, output_format, _LIMITER_COLUMNS)
        notes.append(limiters.attrs["missing"])
    if only_flags or output_format == "table":
        flags = find_flags(profile, by=by, thresholds=thresholds)
        raised = flags[flags[by].isin(shown[by])]
        if not only_flags:
            click.echo()
        if raised.empty and output_format == "table":
            click.echo(
                "No flag is raised" + ", but not every flag could be checked" * bool(flags.attrs["missing"]) + "."
            )
        else:
            _print(raised, by, output_format, _FLAG_COLUMNS)
        said = "" if only_flags else missing_text(GROUPINGS[by].unrecorded(profile.launches))
        notes.append(flags.attrs["missing"].removeprefix(said).strip())
    prose.print_notes(notes, output_format)


def _with_limiter_labels(table: pd.DataFrame) -> pd.DataFrame:
    shares = [f" ({share:.0%} of time)" if share < 0.995 else "" for share in table["limiter_share"]]
    return table.assign(
        limiter=[LIMITER_LABELS[key] + share for key, share in zip(table["limiter"], shares, strict=True)]
    )


def _print(table: pd.DataFrame, by: str, output_format: str, columns: Columns) -> None:
    named = prose.with_labels(table, by) if output_format == "table" else table
    print_table(named, output_format, {**prose.group_columns(by), **columns})
