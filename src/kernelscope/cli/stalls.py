"""`kernelscope stalls`."""

import click
import pandas as pd

from kernelscope._printable import printable
from kernelscope.analysis.groupings import GROUPINGS, By
from kernelscope.analysis.kernel.stall_shares import BASES
from kernelscope.analysis.kernel.stalls import issue_rates
from kernelscope.analysis.kernel.stalls import stalls as find_stalls
from kernelscope.catalog.quantities import counted, format_quantity
from kernelscope.cli import prose
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import Columns, print_table, table_text
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile

_GROUPS = 10
_SMALL_SHARE = 0.02
_COLUMNS: Columns = {"label": ("Reason", None), "share": ("Share", "share"), "cycles": ("Cycles/inst", "")}
_SAMPLED_COLUMNS: Columns = {"label": ("Reason", None), "share": ("Share", "share"), "samples": ("Samples", "")}
_RATE_COLUMNS: Columns = {
    "duration_ns": ("Time", "ns"),
    "ipc": ("IPC", ""),
    "eligible_warps": ("Eligible warps", ""),
    "no_eligible": ("No eligible", "share"),
}


@click.command()
@with_profile
@prose.by_option()
@click.option("--basis", type=click.Choice(["auto", *BASES]), default="auto", show_default=True, help="What to read.")
@click.option("--all-reasons", is_flag=True, help=f"In a table, also list reasons under {_SMALL_SHARE:.0%}.")
@prose.top_option(_GROUPS, "N longest launches or groups")
@format_option
def stalls(profile: Profile, by: By, basis: str, all_reasons: bool, top: int | None, output_format: str) -> None:
    """Show why warps wait, and what usually helps."""
    table = find_stalls(profile, by=by, basis=basis)
    shown = prose.keep_longest(table, by, prose.row_limit(top, _GROUPS, output_format, lines_each=12))
    if output_format != "table":
        print_table(shown, output_format, _COLUMNS)
    elif len(shown):
        groups = prose.with_labels(shown, by).groupby(by, sort=False)
        click.echo("\n\n".join([*(_group_text(rows, by, all_reasons) for _, rows in groups), *_glossary(shown)]))
    unexplained = _without_reasons(issue_rates(profile, by=by), table, by) if table.attrs["missing"] else table[:0]
    if len(unexplained) and output_format == "table":
        listed = prose.with_labels(prose.keep_longest(unexplained, by, top or _GROUPS), by)
        click.echo("\n" * bool(len(shown)) + f"No stall reasons for {counted(len(unexplained), by)}:")
        click.echo(table_text(listed, {**prose.group_columns(by), **_RATE_COLUMNS}))
    prose.print_notes([prose.groups_cut_note(shown, table, by), table.attrs["missing"]], output_format)


def _without_reasons(groups: pd.DataFrame, table: pd.DataFrame, by: By) -> pd.DataFrame:
    """None are worth listing from a report that says nothing of stalls or issue slots."""
    others = groups[~groups[by].isin(table[by])]
    return (
        others if len(table) or others[["ipc", "eligible_warps", "no_eligible"]].notna().any(axis=None) else others[:0]
    )


def _group_text(rows: pd.DataFrame, by: str, all_reasons: bool) -> str:
    group = rows.iloc[0]
    name = group[GROUPINGS[by].label_column]
    title = f"Launch {group['launch']}: {name}" if by == "launch" else f"{name} ×{group['launches']}"
    facts = (
        f"IPC {format_quantity(group['ipc'])}, {format_quantity(group['eligible_warps'])} eligible warps, "
        f"none eligible in {format_quantity(group['no_eligible'], 'share')} of cycles; from {group['basis']}"
    )
    small = (rows["share"] < _SMALL_SHARE) & ~rows["issuing"] & (not all_reasons)
    listed = rows[~small].astype({"label": TEXT})
    if small.any():
        rest = rows.loc[small, ["share", "cycles", "samples"]].sum(min_count=1)
        listed = pd.concat([listed, pd.DataFrame([{"label": f"{small.sum()} more", **rest}])])
    body = table_text(listed, _SAMPLED_COLUMNS if group["basis"] == "sampling" else _COLUMNS)
    return f"{printable(title)}, {format_quantity(group['duration_ns'], 'ns')}\n{facts}\n{body}"


def _glossary(table: pd.DataFrame) -> list[str]:
    tops = table[table["top"]].drop_duplicates("reason")
    entries = [f"{row.label}\n{prose.wrapped(f'{row.explanation} {row.remedy}', '  ')}" for row in tops.itertuples()]
    return [*entries, "Stalls cost time only in cycles with no eligible warp."]
