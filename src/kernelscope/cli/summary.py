"""`kernelscope summary`."""

import click
import pandas as pd

from kernelscope.analysis.groupings import By
from kernelscope.analysis.operators import DERIVED_NOTE, operator_work
from kernelscope.analysis.summary import summary as summarise
from kernelscope.catalog.quantities import counted
from kernelscope.cli import prose
from kernelscope.cli.grouped import longest_groups
from kernelscope.cli.options import format_option, with_profile
from kernelscope.cli.output import Columns, print_table
from kernelscope.model.profile import Profile

_COLUMNS: Columns = {
    "duration_ns": ("Time", "ns"),
    "share": ("Share", "share"),
    "mean_ns": ("Per launch", "ns"),
}
_DERIVED: Columns = {
    "derived_ops_per_s": ("Rate*", "FLOP/s"),
    "useful_ops": ("Useful ops*", ""),
    "padding_waste": ("Padding*", "share"),
    "dimensions": ("Dimensions", None),
}


@click.command()
@with_profile
@prose.by_option("kernel")
@prose.top_option(None, "N longest groups")
@format_option
def summary(profile: Profile, by: By, top: int | None, output_format: str) -> None:
    """List kernels, or kinds of work, operators, modules or lines, by their total time."""
    whole = summarise(profile, by=by)
    shown, cut = longest_groups(whole, by, prose.row_limit(top, None, output_format))
    notes, derived = [cut, whole.attrs["missing"]], {}
    if "useful_ops" in whole:
        work = operator_work(profile)
        notes += _unknown_work(work)
        if output_format == "table":
            shown = shown.join(work["dimensions"], on=by) if by == "launch" else shown
            derived = {name: column for name, column in _DERIVED.items() if name in shown and shown[name].count()}
            shown = shown.assign(
                **{name: shown[name].astype(object).where(shown[name].notna(), "") for name in derived}
            )
            notes.insert(0, f"* {DERIVED_NOTE}" if "useful_ops" in derived else "")
    named = prose.with_labels(shown, by) if output_format == "table" else shown
    print_table(named, output_format, {**prose.group_columns(by), **_COLUMNS, **derived})
    prose.print_notes(notes, output_format)


def _unknown_work(work: pd.DataFrame) -> list[str]:
    reasons = work.loc[work["useful_ops"].isna(), "missing"].value_counts()
    return [f"No useful operations for {counted(count, 'launch')}. {reason}" for reason, count in reasons.items()]
