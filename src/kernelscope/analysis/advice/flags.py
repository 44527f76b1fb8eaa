"""Measures that cross a threshold, each with its severity and evidence."""

import numpy as np
import pandas as pd

from kernelscope.analysis.advice.symptom_rows import (
    describe,
    detected_rows,
    have,
    labels,
    merge_launches,
    only_busy,
    remedies,
)
from kernelscope.analysis.advice.unchecked import unchecked
from kernelscope.analysis.causes import SYMPTOMS
from kernelscope.analysis.causes.reasoning.kernel_facts import LIBRARY
from kernelscope.analysis.causes.reasoning.symptom import Checkup
from kernelscope.analysis.counter_coverage import COUNTER_SHARE
from kernelscope.analysis.groupings import NESTING, By, GroupedLaunches, title_last
from kernelscope.analysis.missing import with_missing
from kernelscope.catalog.limiter_metrics import FLAG_METRICS
from kernelscope.catalog.thresholds import Thresholds, with_defaults
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, require_profile

SEVERITIES = ("critical", "warning", "info")


def flags(profile: Profile, *, by: By = "launch", thresholds: Thresholds | None = None) -> pd.DataFrame:
    """One row per launch (or kernel, or region) and raised flag, with its `value`, `threshold` and `evidence`.

    `severity` follows `estimated_cut`, the share of the time that a fix might save, so a fault in a unit that does
    not limit the launch is only `info`. For a group, `launches` and `duration_ns` cover the flagged launches, and
    `launch` is the longest of them; its severity goes by the saving's share of the whole group.
    `attrs["missing"]` names the flags that could not be checked.
    """
    require_profile(profile)
    limits = with_defaults(thresholds)
    run = Checkup(profile, by, limits)
    grouped = GroupedLaunches(run.profile, by)
    facts = grouped.launches[[*grouped.grouping.details, "invocations", "duration_ns"]]
    facts = facts.assign(origin=run.launches["origin"]).iloc[grouped.rows]
    facts = facts.assign(group=grouped.groups.take(grouped.codes))
    rows = detected_rows(run, (SYMPTOMS[flag] for flag in FLAG_METRICS)).query("raised").join(facts, "launch")
    rows = rows.assign(**{by: rows["group"]}).reset_index(drop=True)
    table = merge_launches(rows, [by, "symptom"], ["value", "cut"], "duration_ns")
    groups = grouped.identity().drop(columns=NESTING, errors="ignore")
    of_group = (table["duration_ns"] / table[by].map(groups["duration_ns"]).astype(float)).fillna(1)
    table["rank"] = _severity_rank(table, of_group, limits)
    order = groups.index if by == "launch" else groups.sort_values("duration_ns", ascending=False, kind="stable").index
    table["position"] = order.get_indexer(pd.Index(table[by]))
    table = table.sort_values(["position", "rank", "cut"], ascending=[True, True, False], ignore_index=True)
    raised = table["symptom"]
    table = table[list(dict.fromkeys([by, *groups.columns.drop(COUNTER_SHARE, errors="ignore"), "launch"]))].assign(
        flag=raised,
        label=labels(raised),
        severity=pd.Index(SEVERITIES, dtype=TEXT).take(table["rank"].to_numpy()),
        value=table["value"],
        threshold=raised.map(limits).astype(float),
        estimated_cut=table["cut"],
        evidence=pd.Series(describe(run, table), dtype=TEXT),
        remedy=remedies(run, raised, table["origin"]),
    )
    return with_missing(
        title_last(table), [*grouped.unrecorded, *unchecked(run, (SYMPTOMS[flag] for flag in FLAG_METRICS), "flags")]
    )


def _severity_rank(table: pd.DataFrame, of_group: pd.Series, limits: Thresholds) -> pd.Series:
    """Positions in SEVERITIES. A busy resource is no fault in itself, and a fault of unknown cost is worth a look."""
    busy = only_busy(table["symptom"])
    in_call = have(table["symptom"], lambda one: one.in_call)
    cut = (table["cut"] * of_group).mask(busy).mask((table["origin"] == LIBRARY) & ~in_call, 0)
    costly = (cut >= limits["warning"]) | (cut.isna() & (of_group >= limits["warning"]))
    warning = ((table["value"] >= limits["saturated"]) & (of_group >= limits["warning"])).where(busy, costly)
    return pd.Series(np.select([cut >= limits["critical"], warning], [0, 1], 2), table.index)
