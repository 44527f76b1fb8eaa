"""Limiters, flags and opportunities, under the thresholds that the reader has set."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.advice.opportunities import opportunities
from kernelscope.analysis.groupings import By
from kernelscope.analysis.kernel.bottlenecks import bottlenecks
from kernelscope.catalog.thresholds import Thresholds
from kernelscope.views import blocks
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import THRESHOLDS
from kernelscope.views.parts.groups import group_table
from kernelscope.views.payloads import Block, Tone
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
    rows = found.head(top) if top else found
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
    elif not found.attrs.get("missing"):
        all_failed = scene.filtered.launches["failed"].all()
        yield blocks.notice("Every launch failed." if all_failed else "Nothing stands out.")
    if not top or rows.empty:
        yield blocks.missing_metrics(found)


def _limiter_rows(filtered: CachedProfile, by: By, thresholds: Thresholds) -> pd.DataFrame:
    rows = filtered.result(bottlenecks, by=by, thresholds=thresholds)
    time = rows["duration_ns"]
    return rows.assign(share=time / time.sum(), each_ns=time / rows["launches"])
