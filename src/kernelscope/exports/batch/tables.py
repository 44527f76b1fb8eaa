"""The batch report's tables, made from one row per launch."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.analysis.aggregate import Rollup
from kernelscope.analysis.groupings import title_last
from kernelscope.analysis.kernel.bottlenecks import bottlenecks
from kernelscope.exports.privacy import shareable_table
from kernelscope.model.profile import Profile

_IDENTITY = ["launch", "report", "short_name", "kernel", "region", "grid", "block", "failed", "title"]
_VERDICT = ["launches", "duration_ns", "bound", "limiter", "evidence", "top_stall", "sm_pct", "dram_pct", "missing"]


def launch_table(profile: Profile) -> pd.DataFrame:
    """Indexed by launch: what names it, its time and what limits it."""
    verdicts = bottlenecks(profile)
    table = shareable_table(profile, "launches")[_IDENTITY].set_index("launch")
    table = table.join(verdicts.set_index("launch")[_VERDICT])
    table.insert(table.columns.get_loc("bound"), "share", _share(table))  # type: ignore[arg-type]
    table.attrs["missing"] = verdicts.attrs["missing"]
    return table


def metrics_summary(launches: pd.DataFrame, values: pd.DataFrame) -> pd.DataFrame:
    table = launches.drop(columns="missing").join(values).join(launches["missing"])
    return title_last(table.rename_axis("kernel_id").reset_index())


def classification_summary(launches: pd.DataFrame) -> pd.DataFrame:
    groups = launches[~launches["failed"]].groupby(["bound", "limiter"], sort=False)
    table = groups.agg(kernels=("kernel", "nunique"), launches=("launches", "sum"))
    table["duration_ns"] = groups["duration_ns"].sum(min_count=1)
    table["share"] = _share(table)
    return table.sort_values(["duration_ns", "launches"], ascending=False, kind="stable").reset_index()


def kernels_by_region(launches: pd.DataFrame, members: list[NDArray[np.int64]]) -> pd.DataFrame:
    """One row per kernel in each list of `members`, longest first. `position` says which list."""
    rows = launches.loc[np.concatenate([np.zeros(0, np.int64), *members])].reset_index(drop=True)
    rows["position"] = np.repeat(np.arange(len(members)), [len(ids) for ids in members])
    groups = Rollup.of_rows(rows, ["position", "kernel"])
    table = rows.groupby(groups.codes)[["short_name", "title"]].first().set_axis(groups.groups)
    table["launches"] = groups.total(rows["launches"]).astype("int64")
    table["duration_ns"] = groups.total_of_known(rows["duration_ns"])
    table["share"] = table["duration_ns"] / table.groupby("position")["duration_ns"].transform("sum")
    table = table.join(groups.mean(rows[["sm_pct", "dram_pct"]]))
    table = table.assign(limiter=groups.prevailing(rows["limiter"], last_resort="unknown")["label"]).reset_index()
    return table.sort_values(["position", "duration_ns"], ascending=[True, False], kind="stable", ignore_index=True)


def _share(table: pd.DataFrame) -> pd.Series:
    return table["duration_ns"] / table["duration_ns"].sum()
