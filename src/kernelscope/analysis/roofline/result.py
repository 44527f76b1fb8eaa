"""The roofline of a profile, put together device by device."""

import functools
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from kernelscope.analysis.counters import Counters, first_known
from kernelscope.analysis.grouping import By, Grouping
from kernelscope.analysis.roofline import gaps as notes
from kernelscope.analysis.roofline import nvprof
from kernelscope.analysis.roofline.ceilings import ceiling_table, check_given, with_device_peak, with_given
from kernelscope.analysis.roofline.counts import operation_flows, read_counters, traffic_flows
from kernelscope.analysis.roofline.points import Groups, place
from kernelscope.catalog.needs import Needs
from kernelscope.catalog.quantities import counted
from kernelscope.catalog.roofline_metrics import DRAM_PERCENT, ROOFLINE_NEEDS, SM_PERCENT, TENSOR_NEEDS
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, require_profile, take_launches

ABOVE_ROOF = "above its roof"


@dataclass(frozen=True, eq=False)
class Roofline:
    """What `kernelscope.roofline` returns. Tables name their rows by `launch`, `kernel` or `region`, as `by` says."""

    by: By
    basis: Literal["operations", "utilization", "none"]
    """What can be charted: `points`; with no points, `utilization`; or nothing."""
    points: pd.DataFrame
    """One row per group, precision that it uses and memory level."""
    ceilings: pd.DataFrame
    """One row per device and roof."""
    unplaced: pd.DataFrame
    """The groups that have no point, each with its `reason`."""
    utilization: pd.DataFrame
    """Per group, SM and DRAM throughput as percentages of peak. This is not a roofline."""
    warnings: pd.DataFrame
    """One row per doubt, with its `message`."""
    missing: str
    """The metrics that the profile lacks and the ncu flags that collect them, or an empty string."""

    def __repr__(self) -> str:
        return (
            f"<Roofline by {self.by}: {len(self.points)} points, {len(self.ceilings)} ceilings, "
            f"{len(self.unplaced)} unplaced, {len(self.warnings)} warnings>"
        )


class _Part(NamedTuple):
    points: pd.DataFrame
    ceilings: pd.DataFrame
    unplaced: pd.DataFrame
    utilization: pd.DataFrame
    missing: list[str]
    needs: Needs


def roofline(profile: Profile, *, by: By = "launch", ceilings: Mapping[str, float] | None = None) -> Roofline:
    """Operations per second against operations per byte, for each precision and for DRAM, L2 and L1.

    A kernel or region is its summed work over its summed time and bytes, with one point for each GPU model that ran it.
    `ceilings` supplies or replaces roofs, in operations or bytes per second: `{"fp32": 19.5e12, "dram": 1.55e12}`.
    """
    require_profile(profile)
    given = dict(ceilings or {})
    check_given(given)
    profile, seconds = nvprof.join_runs(profile)
    launches = Grouping(profile, by).launches
    devices = launches["device_name"].fillna("CC " + launches["compute_capability"]).fillna("GPU")
    members = {str(name): ids for name, ids in launches["launch"].groupby(devices, sort=False)} or {"GPU": devices[:0]}
    parts = [_device_part(take_launches(profile, ids), name, by, given, seconds) for name, ids in members.items()]
    points, roofs, unplaced, utilization = (
        _stacked([getattr(part, table) for part in parts])
        for table in ("points", "ceilings", "unplaced", "utilization")
    )
    needs = functools.reduce(operator.or_, (part.needs for part in parts))
    return Roofline(
        by=by,
        basis="operations" if len(points) else "utilization" if len(utilization) else "none",
        points=points,
        ceilings=roofs,
        unplaced=unplaced,
        utilization=utilization,
        warnings=_warnings(points, unplaced, by),
        missing=needs.advice(name for part in parts for name in part.missing),
    )


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True)


def _device_part(profile: Profile, device: str, by: By, given: Mapping[str, float], seconds: pd.Series) -> _Part:
    counters = read_counters(profile)
    counters.seconds = first_known(seconds.reindex(counters.index).to_numpy(float), counters.seconds)
    groups = Groups(Grouping(profile, by), counters)
    operations, traffic = (
        [with_device_peak(with_given(flow, given), groups.weights) for flow in flows]
        for flows in (operation_flows(counters), traffic_flows(counters))
    )
    gaps = notes.Gaps(counters, operations, traffic)
    identity = groups.identity.reset_index().assign(device=device)
    placed = place(groups, operations, traffic)
    points = pd.concat([identity.drop(columns="duration_ns").loc[placed.index], placed], axis=1)
    points["note"] = _with_above_roof(pd.Series(gaps.notes(groups)[placed.index], placed.index, TEXT), placed)
    unplaced = identity.assign(reason=pd.Series(gaps.reasons(groups), dtype=TEXT)).drop(placed.index.unique())
    names, needs = gaps.missing()
    if placed["roof_ops_per_s"].isna().any():
        names, needs = [*names, "the peak rates (*.peak_sustained)"], ROOFLINE_NEEDS | TENSOR_NEEDS
    roofs = ceiling_table(device, operations + traffic, groups.weights)
    return _Part(points, roofs, unplaced, _utilization(profile, groups, identity), names, needs)


def _with_above_roof(note: pd.Series, points: pd.DataFrame) -> pd.Series:
    # Either ceiling can be broken while the other is unknown.
    roof = np.fmin(points["peak_ops_per_s"], points["ops_per_byte"] * points["peak_bytes_per_s"])
    return note.mask(points["ops_per_s"] > roof * (1 + 1e-9), (f"{ABOVE_ROOF}; " + note).str.removesuffix("; "))


def _utilization(profile: Profile, groups: Groups, identity: pd.DataFrame) -> pd.DataFrame:
    counters = Counters(profile, "|".join([SM_PERCENT, *DRAM_PERCENT]))
    sm, dram = counters.get(SM_PERCENT), counters.get(*DRAM_PERCENT)
    both = ~np.isnan(sm + dram)
    return identity.assign(sm_pct=groups.mean(sm, both), dram_pct=groups.mean(dram, both))[groups.any(both)]


def _warnings(points: pd.DataFrame, unplaced: pd.DataFrame, by: By) -> pd.DataFrame:
    remarks = pd.concat([points[[by, "note"]], unplaced[[by]].assign(note=unplaced["reason"])]).drop_duplicates()
    explanations = {
        ABOVE_ROOF: "A ceiling is too low, or the kernel did not repeat its work in every replay pass.",
        notes.TENSOR_UNCOUNTED: "The tensor cores were busy, so the roofline understates the work.",
        notes.TENSOR_ASSUMED: "Record again with a current ncu, which counts operations by type.",
        notes.INCOMPLETE: "The points are lower bounds.",
    }
    warnings = []
    for note, explanation in explanations.items():
        if count := remarks.loc[remarks["note"].str.contains(note, regex=False), by].nunique():
            warnings.append(f"{counted(count, by)}: {note}. {explanation}")
    if len(unroofed := points[points["roof_ops_per_s"].isna()]):
        kinds = [
            *unroofed.loc[unroofed["peak_ops_per_s"].isna(), "precision"].unique(),
            *unroofed.loc[unroofed["peak_bytes_per_s"].isna(), "level"].unique(),
        ]
        warnings.append(f"The report states no ceiling for {', '.join(kinds)}. Give one with ceilings= or --ceiling.")
    return pd.DataFrame({"message": pd.Series(warnings, dtype=TEXT)})
