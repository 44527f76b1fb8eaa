"""Limiters, flags and opportunities, under the thresholds that the reader has set."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from kernelscope.analysis.advice.opportunities import opportunities
from kernelscope.analysis.advice.whole_run import is_of_whole_run
from kernelscope.analysis.groupings import By
from kernelscope.analysis.kernel.bottlenecks import bottlenecks
from kernelscope.analysis.timeline.work import device_work
from kernelscope.catalog.quantities import format_quantity
from kernelscope.catalog.thresholds import Thresholds
from kernelscope.views import blocks
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import THRESHOLDS
from kernelscope.views.parts.elapsed import TO_TIMELINE
from kernelscope.views.parts.groups import group_table
from kernelscope.views.payloads import Block, Remark, Tone
from kernelscope.views.scene import Scene
from kernelscope.views.tables import HALF_HEIGHT, Column

ESTIMATES = "savings are estimates, and may overlap"
SEVERITY_TONES: dict[str, Tone] = {"critical": "bad", "error": "bad", "warning": "warn", "optimization": "warn"}

_SOURCES = {"kernelscope": "kernelscope", "nvidia": "NVIDIA", "both": "both"}


def limiter_rows(scene: Scene, by: By) -> pd.DataFrame:
    """`bottlenecks` of the filtered launches, with each row's `share` of the time and its time per launch."""
    return scene.filtered.derived(_limiter_rows, by, scene.state[THRESHOLDS])


def opportunity_table(scene: Scene, top: int | None = None) -> Iterator[Block | None]:
    found = scene.filtered.result(opportunities, thresholds=scene.state[THRESHOLDS])
    shown = found.head(top) if top else found
    whole = is_of_whole_run(shown)
    rows, leads = shown[~whole], whole.cummin()
    yield _whole_run_remarks(scene, shown[leads], brief=bool(top))
    columns = [
        Column("label", "Finding", tips="remedy"),
        Column("estimated_saving_ns", "Could save", "ns"),
        Column("estimated_share", "Of all time", "share", bar=True),
        Column("evidence", "Evidence", style="wrap"),
        None if top else Column("source", "From", labels=_SOURCES),
    ]
    if len(rows):
        download, height = ("", "") if top else ("findings", HALF_HEIGHT)
        yield group_table(scene, rows, "kernel", columns, download=download, height=height)
    elif shown.empty and not found.attrs.get("missing"):
        all_failed = scene.filtered.launches["failed"].all()
        yield blocks.notice("Every launch failed." if all_failed else "Nothing stands out.")
    yield _whole_run_remarks(scene, shown[whole & ~leads], brief=bool(top))
    if not top or shown.empty:
        yield blocks.missing_metrics(found)


def _whole_run_remarks(scene: Scene, rows: pd.DataFrame, *, brief: bool) -> Block | None:
    remarks = [_whole_run_remark(scene, row, brief=brief) for row in rows.to_dict("records")]
    return blocks.remarks(remarks) if remarks else None


def _whole_run_remark(scene: Scene, row: Mapping[Any, Any], *, brief: bool) -> Remark:
    saving, low, high = (format_quantity(row[name], "ns") for name in ("estimated_saving_ns", "low_ns", "high_ns"))
    estimated = row["estimated_saving_ns"] > 0
    bounds = f" The saving lies between {low} and {high}." if estimated else ""
    return blocks.remark(
        row["label"],
        f"{row['evidence']}." + ("" if brief else f"{bounds} {row['remedy']}"),
        f"could save {saving}, {format_quantity(row['estimated_share'], 'share')}" if estimated else "no estimate",
        "warn",
        help=row["remedy"] if brief else None,
        go=TO_TIMELINE if device_work(scene.filtered.profile) else None,
    )


def _limiter_rows(filtered: CachedProfile, by: By, thresholds: Thresholds) -> pd.DataFrame:
    rows = filtered.result(bottlenecks, by=by, thresholds=thresholds)
    time = rows["duration_ns"]
    return rows.assign(share=time / time.sum(), each_ns=time / rows["launches"])
