"""A table in which a launch, kernel or region may take several rows."""

import pandas as pd

from kernelscope.cli import prose
from kernelscope.cli.output import Columns, table_text


def grouped_text(table: pd.DataFrame, by: str, columns: Columns) -> str:
    """Each group's name and time stand on its first row only."""
    table = prose.with_labels(table, by)
    first = table[by].ne(table[by].shift())
    identity: Columns = {**prose.group_columns(by), "duration_ns": ("Time", "ns")}
    blanked = {name: table[name].astype(object).where(first, "") for name in identity}
    return table_text(table.assign(**blanked), {**identity, **columns})


def longest_groups(table: pd.DataFrame, by: str, count: int | None) -> tuple[pd.DataFrame, str]:
    """The rows of the `count` longest groups, and a note if any were cut."""
    shown = prose.keep_longest(table, by, count)
    return shown, prose.groups_cut_note(shown, table, by)
