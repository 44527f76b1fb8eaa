"""Which parts of a candidate are slower than a limit allows."""

import pandas as pd

from kernelscope.analysis.comparison.attribution import kernel_table, region_table, total_row
from kernelscope.analysis.comparison.completeness import losses
from kernelscope.analysis.comparison.elapsed import Elapsed
from kernelscope.catalog.quantities import counted
from kernelscope.errors import ReportError
from kernelscope.model.dtypes import TEXT
from kernelscope.model.profile import Profile
from kernelscope.model.schema import DURATION

SCOPES = ("total", "kernel", "region")
_LOSSES_NAMED = 3
_COLUMNS = ["name", "baseline_ns", "candidate_ns", "delta_ns", "slowdown", "verdict", "title"]


def refuse_incomplete(baseline: Profile, candidate: Profile) -> None:
    """Launches that were lost or failed take no time, so a broken run would pass as a fast one."""
    if lost := losses(baseline, candidate):
        more = f" {len(lost) - _LOSSES_NAMED} more losses are among the warnings." if len(lost) > _LOSSES_NAMED else ""
        raise ReportError(f"cannot check for a regression. {' '.join(map(str, lost[:_LOSSES_NAMED]))}{more}")
    before, after = (side.launches["failed"].sum() for side in (baseline, candidate))
    if after > before:
        raise ReportError(f"cannot check for a regression: {counted(after, 'launch')} of the candidate failed")


def regressions(pairs: pd.DataFrame, limit: float, by: str, elapsed: Elapsed | None = None) -> pd.DataFrame:
    """Rows that are slower by more than `limit` and than their noise, the worst first.

    An added kernel or region has no time of its own to grow from, so it counts if it exceeds `limit` of the baseline's
    total. The total is always checked, so many small additions cannot pass a stricter gate than they would fail.
    With `elapsed`, that is the total, and kernels and regions still go by their kernel time.
    """
    if by not in SCOPES:
        raise ReportError(f"by must be total, kernel or region, not {by!r}")
    total = total_row(pairs, limit)
    if total["verdict"] == "unknown":
        raise ReportError(f"cannot check for a regression without durations: collect with ncu --metrics {DURATION}")
    if total["verdict"] in ("added", "removed"):
        side = "baseline" if total["verdict"] == "added" else "candidate"
        raise ReportError(f"cannot check for a regression: the {side} has no launch that ran")
    parts = [pd.DataFrame([{"name": "total", **(elapsed.total(limit) if elapsed else total)}])]
    if by == "kernel":
        parts.append(kernel_table(pairs, limit).rename(columns={"label": "name"}))
    elif by == "region":
        parts.append(region_table(pairs, limit).rename(columns={"region": "name"}))
    table = pd.concat(parts, ignore_index=True).astype({"name": TEXT, "verdict": TEXT})
    table["title"] = table["title"].fillna(table["name"]).astype(TEXT) if "title" in table else table["name"]
    added = (table["verdict"] == "added") & (table["delta_ns"] > limit * total["baseline_ns"])
    table = table.assign(slowdown=1 / table["speedup"] - 1)[(table["verdict"] == "slower") | added]
    return table.sort_values("delta_ns", ascending=False, kind="stable", ignore_index=True)[_COLUMNS]
