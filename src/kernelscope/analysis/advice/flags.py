"""Measures that cross a threshold, each with its severity and evidence."""

from functools import reduce
from operator import or_

import numpy as np
import pandas as pd

from kernelscope.analysis.advice.savings import Savings
from kernelscope.analysis.advice.symptoms import Symptom, describe, flag_symptoms, merge_launches, raised_rows
from kernelscope.analysis.groupings import By, GroupedLaunches
from kernelscope.analysis.kernel.bottlenecks import diagnose
from kernelscope.catalog.finding_topics import TOPICS
from kernelscope.catalog.limiter_metrics import FLAG_METRICS
from kernelscope.catalog.needs import Needs
from kernelscope.catalog.thresholds import Thresholds, with_defaults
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
    grouped = GroupedLaunches(profile, by)
    launches = diagnose(profile, limits).loc[grouped.launches.index]
    symptoms = flag_symptoms(launches, limits, Savings(launches, limits))
    facts = grouped.launches[[*grouped.grouping.details, "invocations", "duration_ns"]].assign(group=grouped.keys)
    rows = raised_rows(symptoms).join(facts, "launch")
    rows[by] = rows.pop("group")
    table = merge_launches(rows, [by, "topic"], ["value", "cut"], "duration_ns")
    table["rank"] = _severity_rank(table, limits)
    groups = grouped.identity()
    order = groups.index if by == "launch" else groups.sort_values("duration_ns", ascending=False, kind="stable").index
    table["position"] = order.get_indexer(pd.Index(table[by]))
    table = table.sort_values(["position", "rank", "cut"], ascending=[True, True, False], ignore_index=True)
    topics = table["topic"]
    table = table[list(dict.fromkeys([by, *groups.columns, "launch"]))].assign(
        flag=topics,
        label=topics.map({key: topic.label for key, topic in TOPICS.items()}).astype(TEXT),
        severity=pd.Index(SEVERITIES).take(table["rank"].to_numpy()),
        value=table["value"],
        threshold=topics.map(limits).astype(float),
        estimated_cut=table["cut"],
        evidence=pd.Series(describe(symptoms, launches, table), dtype=TEXT),
        remedy=topics.map({key: topic.remedy for key, topic in TOPICS.items()}).astype(TEXT),
    )
    table.attrs["missing"] = unchecked_advice(symptoms, launches)
    return table


def unchecked_advice(symptoms: dict[str, Symptom], launches: pd.DataFrame) -> str:
    """Which flags lack their metrics on some launch, and how to collect them."""
    kernels = launches["kind"] == "kernel"
    unchecked = [flag for flag in FLAG_METRICS if symptoms[flag].value[kernels].hasnans]
    needs = reduce(or_, (FLAG_METRICS[flag][1] for flag in unchecked), Needs())
    advice = needs.advice(metric for flag in unchecked for metric in FLAG_METRICS[flag][0])
    return advice and f"Not checked on every launch: {', '.join(unchecked)}. {advice}"


def _severity_rank(table: pd.DataFrame, limits: Thresholds) -> pd.Series:
    """Positions in SEVERITIES. A busy unit is no fault in itself, and a fault of unknown cost is worth a look."""
    cut, throughput = table["cut"], table["topic"].isin(["high_dram", "high_sm"])
    warning = (table["value"] >= limits["saturated"]).where(throughput, cut.isna() | (cut >= limits["warning"]))
    return pd.Series(np.select([cut >= limits["critical"], warning], [0, 1], 2), table.index)
