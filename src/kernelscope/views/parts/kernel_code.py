"""A launch's instruction mix, and its activity over its own duration."""

from collections.abc import Iterator

import pandas as pd

from kernelscope.analysis.activity import SAMPLING_INTERVAL, SMS_ACTIVE, activity, edges
from kernelscope.analysis.source.instructions import COUNTS, best_count, instructions
from kernelscope.catalog.quantities import format_quantity
from kernelscope.model.profile import metric_names
from kernelscope.plots.activity_layout import activity_layout
from kernelscope.plots.instructions import KIND_COLOURS
from kernelscope.plots.style import NothingToDrawError
from kernelscope.views import blocks
from kernelscope.views.cached_profile import CachedProfile
from kernelscope.views.parts.source_lines import has_source
from kernelscope.views.payloads import Activity, Block, Share, Shares
from kernelscope.views.scene import Scene
from kernelscope.views.tables import Column, table
from kernelscope.views.view import Card

COUNT_HELP = {
    "executed": "How often a warp ran it",
    "in_loop": "How often it stands in the loop that most of the time goes to",
    "in_code": "How often it stands in the SASS",
}
_SMALLEST_SHARE = 0.005


def cards(scene: Scene, launch: int) -> Iterator[Card]:
    if not has_source(scene, launch):
        return
    single = scene.run.only(launch)
    is_sampled = SAMPLING_INTERVAL in single.result(metric_names)
    span = 6 if is_sampled else 12
    yield Card("instructions", "Instructions", lambda: _mix(single, launch), "by opcode", span, slow=True)
    if is_sampled:
        yield Card("activity", "Activity", lambda: _activity(single, launch), "over the launch", span, slow=True)


def opcode_column(rows: pd.DataFrame) -> Column:
    colours = dict(zip(rows["opcode"], rows["kind"].map(KIND_COLOURS), strict=True))
    return Column("opcode", "Opcode", style="long", colours=colours, tips="kind")


def kind_shares(text: str, rows: pd.DataFrame, count: str) -> Shares:
    totals = rows.groupby("kind")[count].sum().reindex(list(KIND_COLOURS))
    parts = [
        Share(label=kind, colour=KIND_COLOURS[kind], fraction=share, value=f"{share:.0%}", help=kind, go=None)
        for kind, share in zip(totals.index, totals / totals.sum(), strict=True)
        if share >= _SMALLEST_SHARE
    ]
    return blocks.shares(text, parts)


def total_text(rows: pd.DataFrame, column: str, count: str) -> str:
    where = {"executed": "executed", "in_loop": "in the hot loop", "in_code": "in the code"}[count]
    return f"{format_quantity(rows[column].sum())} instructions {where}"


def _mix(single: CachedProfile, launch: int) -> Iterator[Block | None]:
    rows = single.result(instructions, launch)
    if count := best_count(rows):
        yield kind_shares(total_text(rows, count, count), rows, count)
        counts = [
            Column(name, title, "", bar=name == count, help=COUNT_HELP[name])
            for name, title in COUNTS.items()
            if rows[name].any()
        ]
        yield table(rows, [opcode_column(rows), *counts], download="instructions", height="236px")
    yield blocks.missing_metrics(rows, full_set=True)


def _activity(single: CachedProfile, launch: int) -> Iterator[Block | None]:
    samples = single.result(activity, launch)
    try:
        yield Activity(kind="activity", **activity_layout(samples))
    except NothingToDrawError as reason:
        yield blocks.missing(reason.missing, instead=reason.reason)
    yield blocks.notice(_edges_text(samples), "plain")


def _edges_text(samples: pd.DataFrame) -> str:
    if (found := edges(samples)) is None:
        return ""
    sms, duration = samples[samples["series"] == SMS_ACTIVE], samples["end_ns"].max()
    stretches = {
        "Ramp: for the first": (found.ramp_ns, sms["start_ns"] < found.ramp_ns),
        "Tail: for the last": (found.tail_ns, sms["end_ns"] > duration - found.tail_ns),
    }
    sentences = [
        f"{opening} {format_quantity(length, 'ns')}, {length / duration:.0%} of the launch, "
        f"{sms.loc[within, 'percent'].mean():.0f}% of the SMs are active on average."
        for opening, (length, within) in stretches.items()
        if length
    ]
    return " ".join(sentences) or f"No ramp or tail: {sms['percent'].median():.0f}% of the SMs are active."
