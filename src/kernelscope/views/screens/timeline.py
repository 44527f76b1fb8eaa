"""A trace's lanes, and where its elapsed time went: by device, by reason and by step. Two runs are stacked."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from kernelscope.analysis.counter_coverage import coverage_notes
from kernelscope.analysis.lanes.clock import Span, is_traced, run_clock
from kernelscope.analysis.lanes.spans import counted_span, gaps_within, is_whole, placed_steps
from kernelscope.analysis.timeline import timeline
from kernelscope.analysis.timeline.collectives import rank_table
from kernelscope.analysis.timeline.gaps import REASON_LABELS
from kernelscope.analysis.timeline.tracks import PARTS
from kernelscope.analysis.timeline.work import Kind, device_work
from kernelscope.model.profile import Profile
from kernelscope.plots.style import SIDE_COLOURS
from kernelscope.plots.timeline.bars import COLOURINGS, NO_COUNTERS, ColouredLanes, has_limiters
from kernelscope.plots.timeline.styles import PART_COLOURS, REASON_COLOURS
from kernelscope.views import blocks, timelines
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parameters import COLOUR, FILTERS, REASON, SIDE, SPANS, THRESHOLDS, VIEW_NAME, WINDOW, write_span
from kernelscope.views.parts import elapsed
from kernelscope.views.payloads import Bars, Block, TimelineRun
from kernelscope.views.scene import Scene
from kernelscope.views.state import cleared
from kernelscope.views.tables import HALF_HEIGHT, Column, Mix, legends, table, with_values
from kernelscope.views.view import Card, View

# Of each run. The page asks for more as it zooms, which a snapshot cannot.
LIVE_BARS, SNAPSHOT_BARS = 40_000, 80_000

_LONGEST_GAPS, _MOST_STEPS = 200, 5_000
_APART = "These traces are not known to have run at the same time, so each starts at 0."
_PART_HELP = {
    "compute_ns": "A kernel other than a collective ran",
    "exposed_communication_ns": "Only collectives ran, or copies beside them",
    "exposed_transfer_ns": "Only copies and memsets ran",
    "idle_ns": "Nothing ran",
}


def cards(scene: Scene) -> Iterator[Card]:
    switch = blocks.choice(COLOUR, _asked_colour(scene), COLOURINGS, "Colour")
    yield Card("timeline", "Timeline", lambda: _lanes(scene), controls=[switch], slow=True)
    spanned = any(scene.state[SPANS[side]] for side in _sides(scene))
    filtered = not all(is_whole(elapsed.at_any_time(scene, side).profile) for side in _sides(scene))
    notes = {"in the selected span": spanned, "while the chosen launches ran": filtered}
    note = ", ".join(text for text, applies in notes.items() if applies)
    yield Card("breakdown", "Elapsed time", lambda: _breakdown(scene), note=note, slow=True)
    if any(map(_communicate, (scene.of_side(side).whole.profile for side in _sides(scene)))):
        yield Card("ranks", "Collectives", lambda: _ranks(scene), note="who waited for whom", slow=True)
    yield Card("idle", "Why the GPU idled", lambda: [_reasons(scene)], note=note, span=4, slow=True)
    yield Card("gaps", "Longest gaps", lambda: [_gaps(scene)], note="click one to zoom to it", span=8, slow=True)
    yield Card("steps", "Steps", lambda: _steps(scene), note="click one to narrow every view to it", slow=True)


def bars_within(scene: Scene, side: str, window: Span) -> Bars:
    """What the page asks for as it zooms."""
    lanes = _coloured(scene, side)
    return timelines.bars(lanes.within(window, LIVE_BARS), window, lanes.rows)


def _offers_limiters(scene: Scene) -> bool:
    return any(has_limiters(scene.of_side(side).whole.profile) for side in _sides(scene))


def _sides(scene: Scene) -> list[str]:
    return [side for side in scene.sides if is_traced(scene.of_side(side).whole.profile)]


def _asked_colour(scene: Scene) -> str:
    return scene.state[COLOUR] if scene.state[COLOUR] in COLOURINGS else "category"


def _coloured(scene: Scene, side: str) -> ColouredLanes:
    by_limiter = _asked_colour(scene) == "limiter" and _offers_limiters(scene)
    colour, thresholds = ("limiter", scene.state[THRESHOLDS]) if by_limiter else ("category", None)
    whole = scene.of_side(side).whole.profile
    return elapsed.at_any_time(scene, side).result(_lanes_of, whole, colour, thresholds)


def _lanes_of(kept: Profile, whole: Profile, colour: str, thresholds: dict[str, float] | None) -> ColouredLanes:
    return ColouredLanes(whole, colour, kept=kept.launches["launch"].to_numpy(), thresholds=thresholds)


def _first_bars(_: CachedProfile, lanes: ColouredLanes, window: Span, most: int) -> tuple[Bars, str]:
    drawn = lanes.within(window, most)
    return timelines.bars(drawn, window, lanes.rows), drawn.merges


def _held(scene: Scene, side: str, lanes: ColouredLanes) -> Span:
    """A snapshot of some launches spends its bars on the time around those."""
    profile = scene.of_side(side).whole.profile
    if not scene.offline or is_whole(profile) or not (span := counted_span(profile)):
        return lanes.extent
    margin = (span.end - span.start) // 4
    return Span(max(lanes.extent.start, span.start - margin), min(lanes.extent.end, span.end + margin))


def _lanes(scene: Scene) -> Iterator[Block | None]:
    runs, notices, foci = [], [], []
    for side in scene.sides:
        whose, profile = f"{side.title()}: " if scene.comparing else "", scene.of_side(side).whole.profile
        if missing := timeline(profile).missing:
            notices.append(blocks.notice(whose + missing))
        if side not in _sides(scene):
            continue
        lanes, kept = _coloured(scene, side), elapsed.at_any_time(scene, side)
        bars, merges = kept.derived(
            _first_bars, lanes, _held(scene, side, lanes), SNAPSHOT_BARS if scene.offline else LIVE_BARS
        )
        runs.append(_run(scene, side, lanes, bars))
        foci.append(kept.result(counted_span) or lanes.work)
        if merges and scene.offline:
            notices.append(blocks.notice(f"{whose}To stay small, this snapshot merges {merges}.", "plain"))
        if not run_clock(profile).shared:
            notices.append(blocks.notice(whose + _APART, "plain"))
        if _asked_colour(scene) == "limiter" and (covered := coverage_notes(profile.launches)):
            notices.append(blocks.notice(f"{whose}{covered[0]}", "plain"))
    if _asked_colour(scene) == "limiter" and not _offers_limiters(scene):
        yield blocks.notice(NO_COUNTERS, "warn")
    yield {"kind": "timeline", "runs": runs, "focus": (min(start for start, _ in foci), max(end for _, end in foci))}
    yield from notices


def _run(scene: Scene, side: str, lanes: ColouredLanes, bars: Bars) -> TimelineRun:
    return TimelineRun(
        name=scene.name_of(side),
        side=side,
        colour=SIDE_COLOURS[side],
        field=SPANS[side].name,
        span=scene.state[SPANS[side]],
        go=VIEW_NAME.to("kernel") | cleared(REASON) | SIDE.to("" if side == "baseline" else side),
        extent=bars["window"],
        work=lanes.work,
        groups=timelines.groups(lanes, side.title() if scene.comparing else ""),
        styles=timelines.styles(lanes),
        bars=bars,
    )


def _stacked(scene: Scene, rows_of: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    parts = [elapsed.with_places(rows_of(side), scene, side).assign(side=side) for side in _sides(scene)]
    return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)


def _parts(rows: pd.DataFrame) -> list[Column | Mix]:
    mix = Mix("Share", rows[list(PARTS)].div(rows["span_ns"].clip(lower=1), axis=0), PARTS, PART_COLOURS)
    held = [part for part in PARTS if rows[part].any() or part in ("compute_ns", "idle_ns")]
    parts = [Column(part, PARTS[part], "ns", help=_PART_HELP[part]) for part in held]
    hidden = Column("hidden_share", "Hidden", "share", help="The share of communication that ran beside compute")
    return [Column("span_ns", "Elapsed", "ns"), mix, *parts, *with_values(rows, hidden)]


def _breakdown(scene: Scene) -> Iterator[Block | None]:
    rows = _stacked(scene, lambda side: elapsed.devices(scene, side))
    if rows.empty:
        yield blocks.notice("No GPU work lies in what is selected.")
        return
    yield (shown := table(rows, [Column("place", "Device"), *_parts(rows)], height=HALF_HEIGHT))
    yield from legends(shown)


def _communicate(profile: Profile) -> bool:
    return sum((work["kind"] == Kind.COMMUNICATION).any() for work in device_work(profile)) > 1


def _ranks(scene: Scene) -> Iterator[Block | None]:
    rows = _stacked(scene, lambda side: scene.filtered_of(side).result(rank_table))
    if rows.empty:
        yield blocks.notice("No selected collective ran on two of these devices.")
        return
    columns = [
        Column("place", "Device", tones="tone"),
        Column("collectives", "Collectives", ""),
        Column("duration_ns", "Time", "ns"),
        Column("waiting_ns", "Waiting for others", "ns"),
        Column("waiting_share", "Of its time", "share", bar=True),
        Column("last_to_arrive", "Came last", ""),
        Column("delay_ns", "Kept others waiting", "ns", bar=True),
    ]
    yield table(rows.assign(tone=rows["straggler"].map({True: "bad"})), columns, height=HALF_HEIGHT)
    stragglers = ", ".join(rows["place"][rows["straggler"]])
    yield blocks.notice(f"Straggler: {stragglers}" if stragglers else "No device stands out as a straggler.", "plain")


def _reasons(scene: Scene) -> Block | None:
    parts = [elapsed.idle_by_reason(scene, side).assign(side=side.title()) for side in _sides(scene)]
    if not (parts := [part for part in parts if len(part)]):
        return blocks.notice("It never did.")
    columns = [
        Column("side", "Run") if scene.comparing else None,
        Column("reason", "Reason", style="long", labels=REASON_LABELS, colours=REASON_COLOURS),
        Column("gaps", "Gaps", ""),
        Column("duration_ns", "Time", "ns", bar=True),
    ]
    return table(pd.concat(parts, ignore_index=True), columns)


def _gaps(scene: Scene) -> Block | None:
    def longest(side: str) -> pd.DataFrame:
        gaps = elapsed.at_any_time(scene, side).result(gaps_within, scene.state[SPANS[side]])
        gaps = gaps.nlargest(_LONGEST_GAPS, "duration_ns")
        ending = scene.of_side(side).whole.launches.reindex(gaps["launch"].to_numpy(np.int64, na_value=-1))
        titles = ending["title"].mask(gaps["launch"].isna().to_numpy(), "A copy or memset")
        return gaps.assign(
            end=gaps["start"] + gaps["duration_ns"], title=titles.to_numpy(), kernel=ending["kernel"].to_numpy()
        )

    rows = _stacked(scene, longest).sort_values("duration_ns", ascending=False, kind="stable")
    if rows.empty:
        return blocks.notice("There are none.")
    columns = [
        Column("place", "Device") if rows["place"].nunique() > 1 else None,
        Column("duration_ns", "Time", "ns"),
        Column("reason", "Reason", style="long", labels=REASON_LABELS, colours=REASON_COLOURS, tips="call"),
        *with_values(rows, Column("host_range", "Host's region", style="path")),
        Column("title", "Ended by", style="name", tips="kernel"),
    ]
    windows = [elapsed.window_around(*edges) for edges in rows[["start", "end"]].to_numpy().tolist()]
    return table(rows.assign(window=windows), columns, links={WINDOW: "window"}, height="210px")


def _steps(scene: Scene) -> Iterator[Block | None]:
    steps = {side: elapsed.at_any_time(scene, side).result(placed_steps) for side in _sides(scene)}
    rows = _stacked(scene, lambda side: steps[side].head(_MOST_STEPS))
    if rows.empty:
        yield blocks.notice("Neither the profiler's steps, nor a range or a sequence of launches that repeats.")
        return
    spans = pd.Series([write_span(Span(*edges)) for edges in rows[["start", "end"]].to_numpy().tolist()])
    for side, parameter in SPANS.items():
        rows[parameter.name] = spans.where(rows["side"] == side, scene.state.text(parameter))  # the other side's stays
    columns = _parts(rows)
    place = Column("place", "Device") if rows["place"].nunique() > 1 else None
    yield table(
        rows,
        [place, Column("step", "Step", style="path"), Column("launches", "Launches", ""), *columns],
        links={span: span.name for span in SPANS.values()},
        download="steps",
        height=HALF_HEIGHT,
    )
    if (total := sum(map(len, steps.values()))) > len(rows):
        yield blocks.notice(f"These are the first {len(rows):,} of {total:,} rows. ks.timeline has all.", "plain")


VIEW = View(
    "timeline",
    "Timeline",
    cards,
    reads=(*FILTERS, COLOUR, THRESHOLDS),
    offered=lambda scene: bool(_sides(scene)),
    needs_launches=False,
)
