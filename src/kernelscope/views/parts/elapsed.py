"""Where a trace's elapsed time went, under the filters and within the selected span."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from kernelscope.analysis.lanes.clock import Span, run_clock
from kernelscope.analysis.lanes.layout import device_label
from kernelscope.analysis.lanes.spans import devices_within, gaps_within
from kernelscope.analysis.timeline.gaps import Reason
from kernelscope.analysis.timeline.tracks import PARTS
from kernelscope.catalog.quantities import format_quantity
from kernelscope.plots.timeline.styles import PART_COLOURS
from kernelscope.views import blocks
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import SPANS, VIEW_NAME, WINDOW, write_span
from kernelscope.views.payloads import Action, Block, Share, Stat
from kernelscope.views.scene import Scene
from kernelscope.views.state import cleared

TO_TIMELINE = VIEW_NAME.to("timeline")

_BECAUSE = {
    Reason.HOST_LATE: "because the host launched late",
    Reason.HOST_SYNC: "after the host had waited on a synchronisation",
    Reason.HOST_COPY: "after the host had waited on a copy",
    Reason.OTHER_STREAM: "waiting for another stream",
    Reason.QUEUED: "between queued launches",
}
_LEAST_MARGIN_NS = 20_000
_MAIN_REASON_FROM = 0.5
_IDLE_WORTH_A_REASON = 0.02


def window_around(start: int, end: int) -> str:
    """A value of `WINDOW` that shows what came before and after too."""
    margin = max(end - start, _LEAST_MARGIN_NS)
    return write_span(Span(start - margin, end + margin))


def way_to_launch(scene: Scene, launch: Mapping[str, Any]) -> Action | None:
    if pd.isna(launch["start_ns"]) or pd.isna(launch["duration_ns"]):
        return None
    start = int(launch["start_ns"]) - run_clock(scene.run.whole.profile).zeros[launch["report"]]
    window = window_around(start, start + int(launch["duration_ns"]))
    return blocks.action("Show in the timeline", TO_TIMELINE | WINDOW.to(window))


def at_any_time(scene: Scene, side: str) -> CachedProfile:
    """The launches of a side that pass every filter but the span."""
    return scene.of_side(side).filtered(scene.state.but(cleared(SPANS[side])), side)


def devices(scene: Scene, side: str) -> pd.DataFrame:
    launches, span = _spanned(scene, side)
    return launches.result(devices_within, span)


def _spanned(scene: Scene, side: str) -> tuple[CachedProfile, Span | None]:
    if before := scene.of_side(side).before_span:
        return before[0].filtered(scene.state, side), before[1]
    return at_any_time(scene, side), scene.state[SPANS[side]]


def idle_by_reason(scene: Scene, side: str) -> pd.DataFrame:
    """Longest first, over all devices."""
    launches, span = _spanned(scene, side)
    gaps = launches.result(gaps_within, span)
    reasons = gaps.groupby("reason")["duration_ns"].agg(duration_ns="sum", gaps="size")
    reasons = reasons.assign(share=reasons["duration_ns"] / reasons["duration_ns"].sum())
    return reasons.sort_values("duration_ns", ascending=False, kind="stable").reset_index()


def with_places(rows: pd.DataFrame, scene: Scene, side: str) -> pd.DataFrame:
    """Rows with a `report` and a `device` get the `place` that heads their lanes."""
    profile, heading = scene.of_side(side).whole.profile, f"{side.title()} · " if scene.comparing else ""
    distinct = rows[["report", "device"]].drop_duplicates()
    places = [heading + device_label(profile, *device) for device in distinct.itertuples(index=False, name=None)]
    return rows.merge(distinct.assign(place=places), how="left")


def busy_stat(rows: pd.DataFrame) -> Stat:
    """`rows` are the run's devices."""
    longest = format_quantity(rows["span_ns"].max(), "ns")
    detail = f"of {longest} elapsed" + (f", on {len(rows)} GPUs" if len(rows) > 1 else "")
    explained = "The share of the elapsed time in which a kernel or a copy ran"
    return blocks.stat("GPU busy", _percent(1 - _shares(rows)["idle_ns"]), detail, help=explained, go=TO_TIMELINE)


def time_by_part(scene: Scene, rows: pd.DataFrame) -> Iterator[Block]:
    shares, each = _shares(rows), " per GPU" if len(rows) > 1 else ""
    parts = [
        Share(
            label=label,
            colour=PART_COLOURS[part],
            fraction=shares[part],
            value=_percent(shares[part]),
            help=f"{label}: {format_quantity(rows[part].mean(), 'ns')}{each}",
            go=TO_TIMELINE,
        )
        for part, label in PARTS.items()
        if shares[part] > 0
    ]
    subject = "The GPU" if len(rows) == 1 else f"The {len(rows)} GPUs"
    words = f"{subject} computed for {_percent(shares['compute_ns'])} of the time"
    if shares["idle_ns"] >= _IDLE_WORTH_A_REASON:
        words += f" and stood idle for {_percent(shares['idle_ns'])}{_main_reason(idle_by_reason(scene, scene.side))}"
    yield blocks.shares(f"{words}.", parts)


def _main_reason(reasons: pd.DataFrame) -> str:
    main = reasons.iloc[0]
    known = main["share"] >= _MAIN_REASON_FROM and main["reason"] in _BECAUSE
    return f", mostly {_BECAUSE[main['reason']]}" if known else ""


def _shares(rows: pd.DataFrame) -> pd.Series:
    return rows[list(PARTS)].sum() / max(rows["span_ns"].sum(), 1)


def _percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
