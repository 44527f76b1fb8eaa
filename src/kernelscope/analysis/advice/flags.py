"""Measures that cross a threshold, each with its severity and evidence."""

from functools import reduce
from operator import or_

import numpy as np
import pandas as pd

from kernelscope.analysis import missing
from kernelscope.analysis.advice.symptom_rows import describe, detected_rows, labels, merge_launches, remedies
from kernelscope.analysis.causes import SYMPTOMS
from kernelscope.analysis.causes.reasoning.symptom import Checkup
from kernelscope.analysis.condensing import condensed
from kernelscope.analysis.counter_coverage import COUNTER_SHARE
from kernelscope.analysis.groupings import By, GroupedLaunches, title_last
from kernelscope.analysis.kernel.bottlenecks import diagnose
from kernelscope.analysis.missing import missing_metrics, with_missing
from kernelscope.catalog.limiter_metrics import FLAG_METRICS
from kernelscope.catalog.needs import Needs
from kernelscope.catalog.thresholds import Thresholds, with_defaults
from kernelscope.model.diagnostics import Diagnostic
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, require_profile

SEVERITIES = ("critical", "warning", "info")


def flags(profile: Profile, *, by: By = "launch", thresholds: Thresholds | None = None) -> pd.DataFrame:
    """One row per launch (or kernel, or region) and raised flag, with its `value`, `threshold` and `evidence`.

    `severity` follows `estimated_cut`, the share of the time that a fix might save, so a fault in a unit that does
    not limit the launch is only `info`. For a group, `launches` and `duration_ns` cover the flagged launches, and
    `launch` is the longest of them. `attrs["missing"]` names the flags that could not be checked.
    """
    require_profile(profile)
    limits = with_defaults(thresholds)
    profile = condensed(profile, by)
    grouped = GroupedLaunches(profile, by)
    run = Checkup(diagnose(profile, limits).loc[grouped.launches.index], limits)
    facts = grouped.launches[[*grouped.grouping.details, "invocations", "duration_ns"]].assign(group=grouped.keys)
    rows = detected_rows(run, (SYMPTOMS[flag] for flag in FLAG_METRICS)).query("raised").join(facts, "launch")
    rows = rows.assign(**{by: rows["group"]}).reset_index(drop=True)
    table = merge_launches(rows, [by, "symptom"], ["value", "cut"], "duration_ns")
    table["rank"] = _severity_rank(table, limits)
    groups = grouped.identity()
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
        remedy=remedies(raised),
    )
    return with_missing(title_last(table), [*grouped.unrecorded, *unchecked_flags(run)])


def unchecked_flags(run: Checkup) -> list[Diagnostic]:
    """Which flags lack their metrics on some launch, and how to collect them."""
    kernels = (run.launches["kind"] == "kernel") & run.launches["counted"]
    unchecked = [flag for flag in FLAG_METRICS if run[SYMPTOMS[flag]].value[kernels].hasnans]
    needs = reduce(or_, (FLAG_METRICS[flag][1] for flag in unchecked), Needs())
    metrics = missing_metrics("flags", (metric for flag in unchecked for metric in FLAG_METRICS[flag][0]), needs)
    return [missing.UNCHECKED_FLAGS.of("flags", flags=unchecked), *metrics] if unchecked else []


def _severity_rank(table: pd.DataFrame, limits: Thresholds) -> pd.Series:
    """Positions in SEVERITIES. A busy resource is no fault in itself, and a fault of unknown cost is worth a look."""
    cut, only_busy = table["cut"], table["symptom"].isin([key for key, one in SYMPTOMS.items() if not one.is_fault])
    warning = (table["value"] >= limits["saturated"]).where(only_busy, cut.isna() | (cut >= limits["warning"]))
    return pd.Series(np.select([cut >= limits["critical"], warning], [0, 1], 2), table.index)
