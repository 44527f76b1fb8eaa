"""Merges the launches of a trace that counters cannot tell apart, as a summary would.

A joined trace has a million launches and a few hundred replays. Analyses of counters then cost what the replays do.
"""

import numpy as np
import pandas as pd

from kernelscope.analysis.counter_coverage import has_counters
from kernelscope.analysis.groupings import KERNEL_IN_REGION, By, grouping_named
from kernelscope.model import schema
from kernelscope.model.profile import (
    Profile,
    holders,
    is_joined,
    launch_paths,
    metric_names,
    once_per_profile,
    take_launches,
    with_launches,
)

_ADDED_UP = ["duration_ns", schema.REPLAYED_NS, "invocations"]
# All that a trace says of a launch, unless it was recorded with counters of its own.
_SETTINGS = ("launch__", "device__", schema.DURATION)
_MANY_LAUNCHES = 20_000


def condensed(profile: Profile, by: By) -> Profile:
    """Each row stays within one group of `by`, and has the id of its longest launch."""
    heads = stand_ins(profile, by)
    launches = profile.launches.set_index("launch", drop=False)
    if np.array_equal(heads, launches.index):
        return profile
    totals = launches[launches.columns.intersection(_ADDED_UP)].groupby(heads).sum(min_count=1)
    return with_launches(profile, launches.loc[totals.index].assign(**dict(totals.items())))  # type: ignore[arg-type]


def one_row_per_replay(profile: Profile) -> Profile:
    """For exports that write every metric of every launch. Within a region, a joined run's are written once."""
    return condensed(profile, "region") if is_joined(profile) else profile


def holds_counters(profile: Profile) -> bool:
    """False where nothing is known of its launches but their times and settings, as in a plain trace."""
    return not all(name.startswith(_SETTINGS) for name in metric_names(profile))


def stand_ins(profile: Profile, by: By) -> np.ndarray:
    """For each launch, the id of its row in `condensed`."""
    launches = profile.launches
    keys = grouping_named(by).keys(launches)
    if by == "launch" or not (is_joined(profile) or len(launches) > _MANY_LAUNCHES):
        return launches["launch"].to_numpy()
    if by in ("region", KERNEL_IN_REGION.name):  # a launch may lie in the ranges of several domains
        keys = launches["launch"].map({launch: id(paths) for launch, paths in launch_paths(profile).items()})
    rows = _likeness(profile).assign(group=pd.factorize(keys)[0])
    codes = rows.groupby(rows.columns.tolist(), sort=False).ngroup()
    longest = launches["duration_ns"].fillna(0).groupby(codes).idxmax()
    return launches["launch"].to_numpy()[longest.to_numpy()[codes]]


@once_per_profile
def _likeness(profile: Profile) -> pd.DataFrame:
    launches = profile.launches
    counted = has_counters(launches) & is_joined(profile)
    others = take_launches(profile, launches["launch"][~counted])
    own_counters = holds_counters(others)
    settings = launches[["report", "kind", "kernel", "grid", "block", "failed", "device_name"]]
    settings = settings.assign(timed=launches["duration_ns"].notna(), origin=launches.get(schema.COUNTERS_FROM))
    alike = settings.groupby(settings.columns.tolist(), sort=False, dropna=False).ngroup()
    return pd.DataFrame({"settings": alike, "counters": np.where(counted | own_counters, holders(profile), -1)})
