"""The roofline of a profile, put together device by device."""

import functools
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from kernelscope.analysis.collecting import launches_lacking
from kernelscope.analysis.condensing import condensed
from kernelscope.analysis.counters import Counters, first_known
from kernelscope.analysis.groupings import By, GroupedLaunches, title_last
from kernelscope.analysis.missing import missing_metrics, missing_text
from kernelscope.analysis.roofline import nvprof
from kernelscope.analysis.roofline.caveats import UNMEASURED, Caveat, holding, note_text, warning_texts
from kernelscope.analysis.roofline.ceilings import ceiling_table, check_given, with_device_peak, with_given
from kernelscope.analysis.roofline.counts import dram_use, operation_flows, read_counters, traffic_flows
from kernelscope.analysis.roofline.gaps import Gaps
from kernelscope.analysis.roofline.points import Groups, place
from kernelscope.catalog.needs import Needs
from kernelscope.catalog.roofline_metrics import SM_PERCENT
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile, require_profile, take_launches

_NOT_REPLAYED = "ncu did not record it at this launch shape"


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
    _caveats: frozenset[Caveat] = frozenset()

    def __repr__(self) -> str:
        return (
            f"<Roofline by {self.by}: {len(self.points)} points, {len(self.ceilings)} ceilings, "
            f"{len(self.unplaced)} unplaced, {len(self.warnings)} warnings>"
        )


def lacks_counts(result: Roofline) -> bool:
    """Whether some group has no point because its operations, bytes or time were not measured."""
    return bool(result._caveats & UNMEASURED)


class _Part(NamedTuple):
    points: pd.DataFrame
    ceilings: pd.DataFrame
    unplaced: pd.DataFrame
    utilization: pd.DataFrame
    caveats: list[tuple[object, Caveat]]
    """With the group that each applies to."""
    absent: pd.DataFrame
    """Launches × metrics, true where one is lacking."""
    needs: Needs


def roofline(profile: Profile, *, by: By = "launch", ceilings: Mapping[str, float] | None = None) -> Roofline:
    """Operations per second against operations per byte, for each precision and for DRAM, L2 and L1.

    A kernel or region is its summed work over its summed time and bytes, with one point for each GPU model that ran it.
    `ceilings` supplies or replaces roofs, in operations or bytes per second: `{"fp32": 19.5e12, "dram": 1.55e12}`.
    """
    require_profile(profile)
    given = dict(ceilings or {})
    check_given(given)
    profile, seconds = nvprof.join_runs(condensed(profile, by))
    grouped = GroupedLaunches(profile, by)
    launches = grouped.launches[grouped.counted]
    devices = launches["device_name"].fillna("CC " + launches["compute_capability"]).fillna("GPU")
    members = {str(name): ids for name, ids in launches["launch"].groupby(devices, sort=False)} or {"GPU": devices[:0]}
    parts = [_device_part(take_launches(profile, ids), name, by, given, seconds) for name, ids in members.items()]
    points, roofs, unplaced, utilization = (
        _stacked([getattr(part, table) for part in parts])
        for table in ("points", "ceilings", "unplaced", "utilization")
    )
    if len(unseen := grouped.identity()[~grouped.any(grouped.counted)]):
        rows = unseen.reset_index().assign(device=None, reason=_NOT_REPLAYED).astype({"device": TEXT, "reason": TEXT})
        unplaced = _stacked([unplaced, rows[unplaced.columns]])
    needs = functools.reduce(operator.or_, (part.needs for part in parts))
    caveats = [found for part in parts for found in part.caveats]
    absent = pd.concat([part.absent for part in parts])
    lacking = missing_metrics("roofline", absent.columns[absent.any()], needs, launches_lacking(profile, absent))
    return Roofline(
        by=by,
        basis="operations" if len(points) else "utilization" if len(utilization) else "none",
        points=points,
        ceilings=roofs,
        unplaced=unplaced,
        utilization=utilization,
        warnings=_warnings(points, caveats, by),
        missing=missing_text([*grouped.unrecorded, *lacking]),
        _caveats=frozenset(caveat for _, caveat in caveats),
    )


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    return title_last(pd.concat(tables, ignore_index=True))


def _device_part(profile: Profile, device: str, by: By, given: Mapping[str, float], seconds: pd.Series) -> _Part:
    counters = read_counters(profile)
    counters.seconds = first_known(seconds.reindex(counters.index).to_numpy(float), counters.seconds)
    groups = Groups(GroupedLaunches(profile, by), counters)
    operations, traffic = (
        [with_device_peak(with_given(flow, given), groups.launch_weights) for flow in flows]
        for flows in (operation_flows(counters), traffic_flows(counters))
    )
    gaps = Gaps(counters, operations, traffic)
    identity = groups.identity.reset_index().assign(device=device).astype({"device": TEXT})
    placed = place(groups, operations, traffic)
    points = pd.concat([identity.drop(columns="duration_ns").loc[placed.index], placed], axis=1)
    of_groups = {caveat: applies[placed.index] for caveat, applies in gaps.caveats(groups).items()}
    of_groups[Caveat.DRAM_ESTIMATED] &= (placed["level"] == "dram").to_numpy()
    notes = holding({Caveat.ABOVE_ROOF: _above_roof(placed), **of_groups})
    points["note"] = pd.array(list(map(note_text, notes)), dtype=TEXT)
    absences = pd.Series(gaps.absences(groups), dtype=object).drop(placed.index.unique())
    unplaced = identity.loc[absences.index].assign(reason=pd.array([why.text() for why in absences], dtype=TEXT))
    caveats = [(group, caveat) for group, found in zip(points[by].tolist(), notes, strict=True) for caveat in found]
    caveats += zip(unplaced[by].tolist(), (why.reason for why in absences), strict=True)
    roofs = ceiling_table(device, operations + traffic, groups.launch_weights)
    return _Part(points, roofs, unplaced, _utilization(profile, groups, identity), caveats, *gaps.missing())


def _above_roof(points: pd.DataFrame) -> np.ndarray:
    # Either ceiling can be broken while the other is unknown.
    roof = np.fmin(points["peak_ops_per_s"], points["ops_per_byte"] * points["peak_bytes_per_s"])
    return (points["ops_per_s"] > roof * (1 + 1e-9)).to_numpy()


def _utilization(profile: Profile, groups: Groups, identity: pd.DataFrame) -> pd.DataFrame:
    sm, dram = Counters(profile, SM_PERCENT).get(SM_PERCENT), dram_use(profile)["percent"].to_numpy()
    both = ~np.isnan(sm + dram)
    return identity.assign(sm_pct=groups.mean_among(sm, both), dram_pct=groups.mean_among(dram, both))[groups.any(both)]


def _warnings(points: pd.DataFrame, caveats: list[tuple[object, Caveat]], by: By) -> pd.DataFrame:
    warnings = warning_texts(caveats, by)
    if len(unroofed := points[points["roof_ops_per_s"].isna()]):
        kinds = [
            *unroofed.loc[unroofed["peak_ops_per_s"].isna(), "precision"].unique(),
            *unroofed.loc[unroofed["peak_bytes_per_s"].isna(), "level"].unique(),
        ]
        warnings.append(f"The report states no ceiling for {', '.join(kinds)}. Give one with ceilings= or --ceiling.")
    return pd.DataFrame({"message": pd.Series(warnings, dtype=TEXT)})
