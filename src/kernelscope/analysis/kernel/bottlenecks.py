"""What limits each launch, kernel or region."""

import numpy as np
import pandas as pd

from kernelscope.analysis.condensing import condensed
from kernelscope.analysis.counter_coverage import has_counters
from kernelscope.analysis.groupings import By, GroupedLaunches, title_last
from kernelscope.analysis.kernel.group_gaps import missing_overall
from kernelscope.analysis.kernel.limiters import limiter_evidence, limiters
from kernelscope.analysis.kernel.measures import launch_measures
from kernelscope.analysis.kernel.stalls import top_stalls
from kernelscope.analysis.missing import missing_by_row, with_missing
from kernelscope.catalog import limiter_metrics as names
from kernelscope.catalog.limiter_metrics import LIMITER_NEEDS
from kernelscope.catalog.thresholds import Thresholds, with_defaults
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, once_per_launch, require_profile

_PERCENTS = ["busiest_pct", "sm_pct", "memory_pct", "dram_pct", "l2_pct", "l1_pct"]
_IDENTITY = ["kernel", "short_name", "title", "region", "invocations", "duration_ns"]


def bottlenecks(profile: Profile, *, by: By = "launch", thresholds: Thresholds | None = None) -> pd.DataFrame:
    """One row per launch, with its `limiter`, the `evidence` for it, and each unit's percentage of peak.

    `limiter` is the unit at 60% of peak or more (`dram`, `l2`, `l1`, `shared_memory`, a pipe such as `fp64_pipe`,
    or `issue`), else `small_grid` or `latency`, or `unknown`. `bound` is a rule of thumb from SM% against DRAM%.

    With any other `by`, rows come longest first, percentages are weighted by time, and `limiter` is the
    one that holds the most time: `limiter_share` of it. `launch` is then the longest launch with that limiter.
    """
    require_profile(profile)
    limits = with_defaults(thresholds)
    profile = condensed(profile, by)
    grouped = GroupedLaunches(profile, by)
    launches = diagnose(profile, limits)
    absent = _gaps(launches).mul(~launches["failed"], axis=0)
    launches["missing"] = missing_by_row("bottlenecks", absent, LIMITER_NEEDS, profile)
    if by == "launch":
        table = launches.rename(columns={"invocations": "launches"}).reset_index()
        table = table.assign(limiter_share=1.0, few_counted=False)
        identity = [by, *grouped.grouping.details, "launches", "duration_ns"]
    else:
        table = _roll_up(grouped, launches)
        identity = [by, *grouped.identity().columns, "launch"]
    evidence = pd.Series(limiter_evidence(table), dtype=TEXT)
    evidence = evidence.mask(table["few_counted"], "Most of its time has no counters")
    table = table.assign(evidence=evidence.mask(table["failed"], "The launch failed"))
    if by != "launch":
        table[_PERCENTS] = grouped.mean(launches[_PERCENTS]).loc[table[by]].to_numpy()
    table["bound"] = _bound(table["sm_pct"] - table["dram_pct"], limits["margin"])
    table = table[
        [*identity, "limiter", "limiter_share", "evidence", "bound", *_PERCENTS, "waves", "top_stall", "missing"]
    ]
    return with_missing(title_last(table), missing_overall("bottlenecks", profile, grouped, absent, LIMITER_NEEDS))


def diagnose(profile: Profile, thresholds: Thresholds) -> pd.DataFrame:
    """Indexed by launch: its identity, measures, limiter and top stall."""
    return _diagnose_as_usual(profile) if thresholds == with_defaults(None) else _diagnose(profile, thresholds)


@once_per_launch
def _diagnose_as_usual(profile: Profile) -> pd.DataFrame:
    return _diagnose(profile, with_defaults(None))


def _diagnose(profile: Profile, thresholds: Thresholds) -> pd.DataFrame:
    measures = launch_measures(profile)
    stall = top_stalls(profile).set_axis(["top_stall", "top_stall_share"], axis=1)
    identity = profile.launches.set_index("launch")[[*_IDENTITY, "kind", "failed", "compute_capability"]]
    identity["counted"] = has_counters(profile.launches).to_numpy()
    return pd.concat([identity, measures, limiters(measures, thresholds), stall], axis=1)


def _gaps(launches: pd.DataFrame) -> pd.DataFrame:
    """The metrics whose absence leaves `bound` or `limiter` unknown or less exact."""
    limiter, memory_unknown = launches["limiter"], launches["memory_pct"].isna()
    level_unknown = memory_unknown | (limiter == "memory")
    return pd.DataFrame(
        {
            names.SM: launches["sm_pct"].isna(),
            names.DRAM: launches["dram_pct"].isna(),
            names.L2: launches["l2_pct"].isna() & level_unknown,
            names.L1_ACTIVE: launches["l1_pct"].isna() & level_unknown,
            f"breakdown:{names.SM}": (limiter == "sm") & launches["fma_pipe_pct"].isna(),
            names.SHARED: (limiter == "l1") & launches["shared_pct"].isna(),
            names.WAVES: (limiter == "latency") & (launches["kind"] == "kernel") & launches["waves"].isna(),
        }
    )


def _bound(lead: pd.Series, margin: float) -> pd.Series:
    lead = lead.round(9)  # 35.2 - 30.2 is 5, whatever floating point says
    bound = np.select(
        [lead.isna(), lead > margin, lead < -margin], ["unknown", "compute_bound", "memory_bound"], "balanced"
    )
    return pd.Series(bound, lead.index, dtype=TEXT)


def _roll_up(grouped: GroupedLaunches, launches: pd.DataFrame) -> pd.DataFrame:
    """Per group, its identity beside the longest launch that has its main limiter."""
    # The few launches that a join found counters for must not speak for a group that is mostly others.
    counted_share = grouped.mean(grouped.counted)
    mostly_uncounted = (counted_share < 0.5).to_numpy()[grouped.codes]
    uncounted = ~grouped.counted.to_numpy()[grouped.rows]
    labels = launches["limiter"].loc[grouped.members].mask(mostly_uncounted & uncounted, "uncounted")
    identity, main = grouped.identity(), grouped.prevailing(labels, last_resort="unknown")
    examples = (
        launches.loc[main["member"].to_numpy()]
        .reset_index()
        .set_axis(grouped.groups)
        .assign(limiter_share=main["share"], few_counted=(main["label"] == "uncounted") & (counted_share > 0))
    )
    table = identity.join(examples.drop(columns=[grouped.by, *identity.columns], errors="ignore"))
    return table.sort_values("duration_ns", ascending=False, kind="stable").reset_index()
