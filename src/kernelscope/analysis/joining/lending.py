"""Moves what ncu knows of its launches under the ids of the traced launches that they stand for."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from kernelscope.analysis.aggregate import Rollup, time_weights
from kernelscope.model import schema
from kernelscope.model.metric_store import Ids
from kernelscope.model.profile import (
    Profile,
    full_table,
    holders,
    metric_names,
    metric_values,
    shared_rows,
    take_launches,
)

_ORIGINS = {schema.CALLERS: ["operator", "shapes", "module", "category"], schema.FRAMES: ["site"]}


class Lent(NamedTuple):
    metrics: pd.DataFrame
    findings: pd.DataFrame
    holders: Ids
    """As a `MetricStore` takes them."""
    each_ns: pd.Series
    """By traced launch, ncu's duration of one invocation."""


def lent_counters(trace: Profile, counters: Profile, found: pd.DataFrame, of_summaries: Mapping[int, Ids]) -> Lent:
    """`found` and `of_summaries` are those of `Replays`. A launch that is in neither keeps what it has."""
    ids = trace.launches["launch"].to_numpy()
    unlinked = take_launches(trace, np.setdiff1d(ids, found.index))
    held_by = np.arange(ids.max(initial=-1) + 1)
    held_by[unlinked.launches["launch"]] = holders(unlinked)
    sharing = found.drop(list(of_summaries))["replay"]
    held_by[sharing.index] = sharing.index.to_series().groupby(sharing).transform("first")
    replays = found["replay"][held_by[found.index] == found.index]
    lenders, keepers = take_launches(counters, replays), take_launches(trace, holders(unlinked))
    metrics, findings = (
        shared_rows(full_table(lenders, table), replays.index.to_numpy(), replays.to_numpy())
        for table in schema.COUNTERS
    )
    launches = counters.launches.set_index("launch")
    each_ns = found["replay"].map(launches["duration_ns"] / launches["invocations"])
    if of_summaries:
        means = _average_launches(counters, of_summaries)
        rows = metrics[metrics["launch"].isin(means.index) & metrics["value"].notna()]
        at = means.index.get_indexer(pd.Index(rows["launch"])), means.columns.get_indexer(pd.Index(rows["metric"]))
        metrics.loc[rows.index, "value"] = means.to_numpy()[at]
        each_ns.update(means["each_ns"])
    metrics, findings = (
        table.stack([full_table(keepers, table), rows]).sort_values("launch", kind="stable", ignore_index=True)
        for table, rows in zip(schema.COUNTERS, (metrics, findings), strict=True)
    )
    return Lent(metrics, findings, held_by, each_ns)


def _average_launches(counters: Profile, groups: Mapping[int, Ids]) -> pd.DataFrame:
    """Per group, the metrics and `each_ns` of a launch that, repeated, adds up to the group."""
    members = pd.Index(np.concatenate(list(groups.values())))
    codes = np.repeat(np.arange(len(groups)), [len(ids) for ids in groups.values()])
    replayed = take_launches(counters, members)
    launches = replayed.launches.set_index("launch").loc[members]
    shares = launches["invocations"] / np.bincount(codes, launches["invocations"])[codes]
    rollup = Rollup(pd.Index(list(groups)), codes, members, weights=time_weights(launches), repeats=shares)
    each_ns = rollup.total(launches["duration_ns"] / launches["invocations"])
    return pd.concat(
        [rollup.metrics(metric_values(replayed, metric_names(replayed))), each_ns.rename("each_ns")], axis=1
    )


def with_origins(tables: dict[str, pd.DataFrame], counters: Profile, found: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Operators and stacks that only ncu recorded, for launches at the same place in the same sequence."""
    launches, theirs = tables["launches"].set_index("launch", drop=False), counters.launches.set_index("launch")
    tables = dict(tables)
    for table, columns in _ORIGINS.items():
        own, rows = tables[table.name], full_table(counters, table)
        lacking = found["same_place"] & ~found.index.isin(own["launch"]) & found["replay"].isin(rows["launch"])
        replays = found["replay"][lacking]
        for name in columns:
            launches.loc[replays.index, name] = theirs.loc[replays, name].array
        # A stack has dozens of frames, too many to repeat for every step of a long run.
        replays = replays.drop_duplicates() if table is schema.FRAMES else replays
        stacked = table.stack([own, shared_rows(rows, replays.index.to_numpy(), replays.to_numpy())])
        tables[table.name] = stacked.sort_values("launch", kind="stable", ignore_index=True) if len(replays) else own
    return tables | {"launches": launches.reset_index(drop=True)}
