"""Why warps wait, across a run."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.aggregate import time_weights
from kernelscope.analysis.groupings import By
from kernelscope.analysis.kernel.stall_shares import QUOTED
from kernelscope.analysis.kernel.stalls import issue_rates, stalls
from kernelscope.catalog.stall_reasons import REASONS
from kernelscope.plots.stalls import NO_REASONS, STALL_COLOURS, stall_bars
from kernelscope.views import blocks, state
from kernelscope.views.parameters import BY, ONE_RUN
from kernelscope.views.parts.columns import STALL_LABELS, TIME, stall_mix_of_groups
from kernelscope.views.parts.groups import group_chart, group_table, grouping_choice, longest_first, shown_groups
from kernelscope.views.payloads import Block
from kernelscope.views.scene import Scene
from kernelscope.views.tables import HALF_HEIGHT, Column, legends
from kernelscope.views.view import Card, View

_SCALES = {"share": "Share", "cycles": "Cycles"}
_CHARTED = 14
_RATES = ["ipc", "eligible_warps", "no_eligible"]
_EXPLAINED_ABOVE = 0.01
_WHEN_THEY_MATTER = "stalls matter only while issue slots go unused"
_ONLY_QUOTED = (
    "These are only the large stalls that NVIDIA's rules quote, so a share of several launches is a lower bound."
)

SCALE = state.one_of("scale", _SCALES, "share", "cleared")


def cards(scene: Scene) -> Iterator[Card]:
    by, switch = grouping_choice(scene)
    found = shown_groups(scene, scene.filtered.result(stalls, by=by), by)
    groups = shown_groups(scene, scene.filtered.result(issue_rates, by=by), by)
    if found.empty and groups[_RATES].isna().all(axis=None):
        yield Card("stalls", "Stalls", lambda: [blocks.missing_metrics(found)])
        return
    # The chart shows only the longest launches, so a snapshot could not narrow it. Its table has the same bars.
    if found.empty or (scene.offline and by == "launch"):
        yield Card(
            "stalls", "Stalls", lambda: _table(scene, groups, found, by), note=_WHEN_THEY_MATTER, controls=[switch]
        )
        return
    scale = scene.state[SCALE]
    controls = [switch] if scene.offline else [blocks.choice(SCALE, scale, _SCALES), switch]

    def bars() -> list[Block | None]:
        return [group_chart(scene, lambda: stall_bars(found, groups=groups, top=_CHARTED, value=scale), by)]

    yield Card("stall-bars", "Stalls", bars, note=_WHEN_THEY_MATTER, controls=controls, slow=True)
    yield Card("stalls", "Issue slots", lambda: _table(scene, groups, found, by))
    yield Card("reasons", "What the reasons mean", lambda: [_meanings(scene)], note="weighted by time")


def _table(scene: Scene, groups: pd.DataFrame, found: pd.DataFrame, by: By) -> Iterator[Block | None]:
    tops = found.sort_values("top", ascending=False, kind="stable").drop_duplicates(by).set_index(by)
    rows = longest_first(groups).join(tops[["basis"]].assign(top_stall=tops["reason"].where(tops["top"])), on=by)
    rows["top_stall"] = rows["top_stall"].mask(rows["basis"].isna(), NO_REASONS)
    mix = stall_mix_of_groups(scene.filtered, by, rows)
    columns = [
        TIME,
        Column("ipc", "IPC", "", help="Instructions per active cycle and SM"),
        Column("eligible_warps", "Eligible warps", "", help="Warps that are ready to issue, per scheduler"),
        Column("no_eligible", "No eligible", "share", bar=True, help="Cycles in which no warp is eligible"),
        Column("top_stall", "Top stall", labels=STALL_LABELS, colours=STALL_COLOURS),
        mix,
        Column("basis", "From") if (rows["basis"] != "counters").any() else None,
    ]
    yield (shown := group_table(scene, rows, by, columns, download="stalls", height=HALF_HEIGHT))
    yield from legends(shown)
    yield blocks.missing(found.attrs["missing"], instead=_ONLY_QUOTED * _is_quoted(found))


def _is_quoted(found: pd.DataFrame) -> bool:
    return bool(len(found) and (found["basis"] == QUOTED).all())


def _meanings(scene: Scene) -> Block:
    found = scene.filtered.result(stalls, by="kernel")
    # A kernel of which no rule quotes a stall still has its time.
    among = scene.filtered.result(issue_rates, by="kernel") if _is_quoted(found) else found.drop_duplicates("kernel")
    shares = (found["share"] * time_weights(found)).groupby(found["reason"]).sum() / time_weights(among).sum()
    shares = shares[shares > _EXPLAINED_ABOVE].sort_values(ascending=False)
    reasons = ((REASONS[str(key)], share) for key, share in shares.items())
    return blocks.remarks(
        blocks.remark(
            reason.label, f"{reason.explanation} {reason.remedy}", "at least " * _is_quoted(found) + f"{share:.1%}"
        )
        for reason, share in reasons
    )


VIEW = View("stalls", "Stalls", cards, reads=(*ONE_RUN, BY, SCALE), narrows_in_browser=True)
