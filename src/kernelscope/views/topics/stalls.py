"""Why warps wait, across a run."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.kernel.stalls import stalls
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.plots.stalls import stall_bars
from kernelscope.views import blocks
from kernelscope.views.blocks import Block, Card
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column
from kernelscope.views.topics import common

_SCALES = {"share": "Share", "cycles": "Cycles"}
_CHARTED = 14
_EXPLAINED_ABOVE = 0.01
_WHEN_THEY_MATTER = "stalls matter only while issue slots go unused"


def cards(scene: Scene) -> Iterator[Card]:
    by, switch = common.grouping(scene)
    found = scene.selection.result(stalls, by=by)
    if found.empty:
        yield Card("stalls", "Stalls", lambda: [common.missing(found)])
        return
    # The chart shows only the longest launches, so a snapshot could not narrow it. Its table has the same bars.
    if scene.offline and by == "launch":
        yield Card("stalls", "Stalls", lambda: _table(scene, found, by), note=_WHEN_THEY_MATTER, controls=[switch])
        return
    scale = scene.option("scale", _SCALES)
    controls = [switch] if scene.offline else [blocks.choice("scale", scale, _SCALES), switch]

    def bars() -> list[Block | None]:
        return [common.kernel_chart(scene, lambda: stall_bars(found, top=_CHARTED, value=scale), by)]

    yield Card("stall-bars", "Stalls", bars, note=_WHEN_THEY_MATTER, controls=controls, slow=True)
    yield Card("stalls", "Issue slots", lambda: _table(scene, found, by))
    yield Card("reasons", "What the reasons mean", lambda: [_meanings(found, by)], note="weighted by time")


def _table(scene: Scene, found: pd.DataFrame, by: str) -> Iterator[Block | None]:
    rows = found.sort_values("top", ascending=False, kind="stable").drop_duplicates(by)
    rows = rows.assign(top_stall=rows["reason"].where(rows["top"]))
    rows = rows.sort_values("duration_ns", ascending=False, kind="stable")
    mix = common.stall_mix(scene.selection, by, rows)
    columns = [
        common.TIME,
        Column("ipc", "IPC", "", help="Instructions per active cycle and SM"),
        Column("eligible_warps", "Eligible", "", help="Warps that are ready to issue, per scheduler"),
        Column("no_eligible", "Idle", "share", bar=True, help="Cycles in which no warp is eligible"),
        common.TOP_STALL,
        mix,
        Column("basis", "From") if (rows["basis"] != "counters").any() else None,
    ]
    yield common.kernel_table(scene, rows, by, columns, download="stalls", height=common.HALF_HEIGHT)
    yield mix.legend() if mix else None
    yield common.missing(found)


def _meanings(found: pd.DataFrame, by: str) -> Block:
    weights = found["duration_ns"].fillna(found["launches"])
    shares = (found["share"] * weights).groupby(found["reason"]).sum() / weights[~found[by].duplicated()].sum()
    shares = shares[shares > _EXPLAINED_ABOVE].sort_values(ascending=False)
    reasons = ((REASONS[str(key)], share) for key, share in shares.items())
    return blocks.remarks(
        blocks.remark(reason.label, f"{reason.explanation} {reason.remedy}", f"{share:.1%}")
        for reason, share in reasons
    )
