"""Limiters, flags and opportunities, under the thresholds that the reader has set."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from kernelscope.analysis.advice.opportunities import ranked_findings
from kernelscope.analysis.advice.plan import plan_text, saving_range, with_other_kernels
from kernelscope.analysis.advice.whole_run import is_of_whole_run
from kernelscope.analysis.groupings import KERNEL_IN_REGION, By
from kernelscope.analysis.kernel.bottlenecks import bottlenecks
from kernelscope.analysis.timeline.work import device_work
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.thresholds import Thresholds
from kernelscope.views import blocks
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import THRESHOLDS
from kernelscope.views.parts.elapsed import TO_TIMELINE
from kernelscope.views.parts.groups import group_table, open_kernel, shown_groups
from kernelscope.views.payloads import Block, Remark, Tone
from kernelscope.views.scene import Scene
from kernelscope.views.tables import HALF_HEIGHT, Column

ESTIMATES = "savings are estimates, and may overlap"
SEVERITY_TONES: dict[str, Tone] = {"critical": "bad", "error": "bad", "warning": "warn", "optimization": "warn"}

_STEPS_IN_PLAN = 5
_SOURCES = {"kernelscope": "kernelscope", "nvidia": "NVIDIA", "both": "both"}


def limiter_rows(scene: Scene, by: By) -> pd.DataFrame:
    """`bottlenecks` of the filtered launches, with each row's `share` of the time and its time per launch."""
    return shown_groups(scene, scene.filtered.derived(_limiter_rows, by, scene.state[THRESHOLDS]), by)


def limiter_rows_among(scene: Scene, some: CachedProfile) -> pd.DataFrame:
    """The rows that `limiter_rows` by launch has for some of the filtered launches, at the cost of only those."""
    rows = some.result(bottlenecks, by="launch", thresholds=scene.state[THRESHOLDS])
    return _with_shares(rows, scene.filtered, "launch")


def plan(scene: Scene, *, brief: bool = False) -> Iterator[Block | None]:
    """The first steps, without those that only offer another way to save the same time."""
    found = _findings(scene)
    steps = found[~(found["planned_ns"] <= 0) | (found["priority"] == 1)].head(_STEPS_IN_PLAN)
    if len(steps):
        yield blocks.remarks(_step(scene, row, brief=brief) for row in steps.to_dict("records"))
    elif scene.filtered.launches["failed"].all():
        yield blocks.notice("Every launch failed.")
    else:
        yield nothing_found(found)
    if summary := plan_text(found, steps["priority"].max() if len(steps) else 0):
        yield blocks.notice(summary)
    yield blocks.missing_metrics(found, full_set=True)


def finding_table(scene: Scene) -> Iterator[Block | None]:
    found = _findings(scene)
    whole, rows = found[is_of_whole_run(found)], found[~is_of_whole_run(found)]
    if len(later := whole[whole["priority"] > _STEPS_IN_PLAN]):
        yield blocks.remarks(_step(scene, row, brief=False) for row in later.to_dict("records"))
    columns = [
        Column("label", "Finding", tips="remedy"),
        Column("estimated_saving_ns", "Could save", "ns"),
        Column("estimated_share", "Of all time", "share", bar=True),
        Column("evidence", "Evidence", style="wrap"),
        Column("source", "From", labels=_SOURCES),
    ]
    if len(rows):
        yield group_table(scene, rows, "kernel", columns, download="findings", height=HALF_HEIGHT)


def has_findings(scene: Scene) -> bool:
    """Whether `finding_table` has anything to add to the plan."""
    found = _findings(scene)
    return bool((~is_of_whole_run(found) | (found["priority"] > _STEPS_IN_PLAN)).any())


def nothing_found(found: pd.DataFrame) -> Block | None:
    """Where something went unchecked, the line that says so stands alone."""
    return None if found.attrs["missing"] else blocks.notice("Nothing stands out.")


def _findings(scene: Scene) -> pd.DataFrame:
    return scene.filtered.result(ranked_findings, thresholds=scene.state[THRESHOLDS])


def _step(scene: Scene, row: Mapping[Any, Any], *, brief: bool) -> Remark:
    saving, share = format_quantity(row["estimated_saving_ns"], "ns"), format_quantity(row["estimated_share"], "share")
    estimated, of_kernel = row["estimated_saving_ns"] > 0, row["kernel"] != ""
    bounds = saving_range(row["low_ns"], row["high_ns"])
    evidence = f"{row['evidence'].rstrip('.')}." + f" Expect to save {bounds}." * (estimated and not brief)
    to_timeline = TO_TIMELINE if device_work(scene.filtered.profile) else None
    return blocks.remark(
        row["label"],
        f"{evidence}\n{row['remedy']}".strip(),
        f"could save {saving}, {share}" if estimated else "no estimate",
        "warn" if estimated else None,
        subject=with_other_kernels(row["title"], row["kernels"]) if of_kernel else None,
        help=f"Expect to save {bounds}" if estimated and brief else None,
        go=open_kernel(row["kernel"], row["launch"]) if of_kernel else to_timeline,
    )


def _limiter_rows(filtered: CachedProfile, by: By, thresholds: Thresholds) -> pd.DataFrame:
    return _with_shares(filtered.result(bottlenecks, by=by, thresholds=thresholds), filtered, by)


def _with_shares(rows: pd.DataFrame, filtered: CachedProfile, by: By) -> pd.DataFrame:
    time = rows["duration_ns"]
    in_regions = by == KERNEL_IN_REGION.name
    whole = time.groupby(KERNEL_IN_REGION.regions(rows[by])).transform("sum") if in_regions else filtered.total_ns
    return rows.assign(share=time / whole, each_ns=time / rows["launches"])
