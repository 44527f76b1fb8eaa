"""Where the time went."""

import pandas as pd

from kernelscope.analysis.counter_coverage import COUNTER_SHARE, counted_ns, coverage_notes
from kernelscope.analysis.groupings import By, grouping_named, title_last
from kernelscope.analysis.missing import with_missing
from kernelscope.analysis.operators import grouped_work
from kernelscope.model.profile import Profile, is_joined, require_profile


def summary(profile: Profile, *, by: By = "kernel") -> pd.DataFrame:
    """One row per kernel, longest first: its launches, total time, share of all kernel time and time per launch.

    `by` picks another grouping. A region includes those inside it, and adds its `depth` and `self_ns`.
    Failed launches are counted in `failed` and nowhere else. A profile with operators' shapes adds `useful_ops` and
    `derived_ops_per_s`, and with counters too, `padding_waste`. A joined one adds `counter_share`, the share of each
    row's time that has counters.
    """
    require_profile(profile)
    grouping, launches = grouping_named(by), profile.launches
    succeeded = launches["invocations"].where(~launches["failed"], 0)
    launches = launches.assign(
        succeeded=succeeded,
        timed=succeeded.where(launches["duration_ns"].notna(), 0),
        each_ns=launches["duration_ns"] / launches["invocations"],
    )
    placed = grouping.membership(profile, launches)
    members = launches.iloc[placed.rows]
    keys = pd.Series(placed.groups.take(placed.codes), members.index)
    groups = members.groupby(pd.Index(keys), sort=False)
    total = groups["duration_ns"].sum(min_count=1)
    table = pd.DataFrame(
        {
            **{name: groups[name].first() for name in grouping.details},
            "launches": groups["succeeded"].sum(),
            "duration_ns": total,
            "share": total / launches["duration_ns"].sum(),
            "mean_ns": total / groups["timed"].sum(),
            "min_ns": groups["each_ns"].min(),
            "max_ns": groups["each_ns"].max(),
            "failed": groups["failed"].sum(),
        }
    )
    table = title_last(table.sort_values("duration_ns", ascending=False, kind="stable").reset_index(names=by))
    if launches["shapes"].notna().any():
        table = table.join(grouped_work(profile, keys), on=by)
    if is_joined(profile):
        table = table.join((counted_ns(members).groupby(pd.Index(keys)).sum() / total).rename(COUNTER_SHARE), on=by)
    if grouping.nested:
        table = table.join(placed.nesting, on=by)
    return with_missing(table, [*grouping.unrecorded(launches), *coverage_notes(launches)])
