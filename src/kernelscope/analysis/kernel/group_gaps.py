"""What the launches of each group lack, and how to collect it."""

import pandas as pd

from kernelscope.analysis.collecting import launches_lacking
from kernelscope.analysis.groupings import GroupedLaunches
from kernelscope.analysis.missing import missing_by_row, missing_metrics
from kernelscope.catalog.needs import Needs
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile


def missing_by_group(
    subject: str, profile: Profile, grouped: GroupedLaunches, absent: pd.DataFrame, needs: Needs
) -> pd.Series:
    """`absent` is launches × metrics, true where one is lacking."""
    if not absent.to_numpy().any():
        return pd.Series("", grouped.groups, TEXT)
    rows = pd.Series(grouped.codes, grouped.members)
    return missing_by_row(subject, grouped.any(absent), needs, launches_lacking(profile, absent), rows)


def missing_overall(
    subject: str, profile: Profile, grouped: GroupedLaunches, absent: pd.DataFrame, needs: Needs
) -> list[Diagnostic]:
    if not absent.to_numpy().any():
        return grouped.unrecorded
    lacking = launches_lacking(profile, absent.loc[grouped.counted.index[grouped.counted]])
    return [*grouped.unrecorded, *missing_metrics(subject, grouped.lacking(absent), needs, lacking)]
