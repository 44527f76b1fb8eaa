"""One run's lanes, or those of two above one another, as a HoloViews chart."""

from collections.abc import Iterator, Mapping
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from kernelscope.analysis.joining.join import joined_where_possible
from kernelscope.analysis.lanes.clock import Span
from kernelscope.analysis.lanes.spans import counted_span
from kernelscope.analysis.timeline import timeline
from kernelscope.catalog.quantities import format_quantity
from kernelscope.model.profile import Profile, require_profile
from kernelscope.plots.fitted_labels import fitted_labels
from kernelscope.plots.ranked_bars import LEGEND_OPTIONS, hover_tips, literal_texts, shorten
from kernelscope.plots.style import NothingToDrawError, chart_options, literal
from kernelscope.plots.timeline.bars import NO_COUNTERS, ColouredLanes, has_limiters
from kernelscope.plots.timeline.styles import IDLE, KERNELS, Style

_MOST_BARS = 20_000
_MOST_LABELS = 1_500
_ROW_PIXELS = 21
_LEGEND_COLUMNS = 4
_DEEPEST = 4  # rows of a lane of ranges
_NS_PER_MS = 1e6
_TOOLS = ["xpan", "xwheel_zoom", "xbox_zoom", "reset"]
_TIPS = {"Name": "title", "Time": "time", "Kind": "part", "Details": "details"}


def timeline_chart(profiles: Mapping[str, Profile], colour: str) -> hv.Overlay | hv.DynamicMap:
    """`profiles` are under their headings. Where bars are merged, a running notebook redraws them after each zoom."""
    for profile in profiles.values():
        require_profile(profile)
    profiles = {name: joined_where_possible(profile) for name, profile in profiles.items()}
    spans = {name: span for name, profile in profiles.items() if (span := counted_span(profile))}
    if not spans:
        raise NothingToDrawError(timeline(next(iter(profiles.values()))).missing or "No launch is selected.")
    if colour == "limiter" and not any(has_limiters(profiles[name]) for name in spans):
        raise NothingToDrawError(NO_COUNTERS)
    runs = {name: ColouredLanes(profiles[name], colour) for name in spans}
    start, end = min(span.start for span in spans.values()), max(span.end for span in spans.values())
    margin = (end - start) // 64 + 1
    at_first = Span(start - margin, end + margin)
    whole = Span(min(run.extent.start for run in runs.values()), max(run.extent.end for run in runs.values()))
    chart, merged = _drawn(runs, whole, at_first)
    if not merged:
        return chart

    def zoomed(x_range: tuple[float, float] | None) -> hv.Overlay:
        if x_range is None:
            return chart
        left, right = (int(edge * _NS_PER_MS) for edge in x_range)
        return _drawn(runs, Span(left - (right - left) // 2, right + (right - left) // 2), Span(left, right))[0]

    return hv.DynamicMap(zoomed, streams=[hv.streams.RangeX()])


def _drawn(runs: Mapping[str, ColouredLanes], window: Span, in_view: Span) -> tuple[hv.Overlay, bool]:
    """The chart, and whether it has merged bars."""
    labels: list[str] = []
    parts, resolution = [], 0
    for name, run in runs.items():
        places = np.full(run.rows, -1)
        for row, label in _rows(name, run):
            if row is not None:
                places[row] = len(labels)
            labels.append(label)
        drawn = run.within(window, _MOST_BARS // len(runs))
        bars = drawn.bars.assign(y=places[drawn.bars["row"]])
        parts.append(_boxes(bars[bars["y"] >= 0], run))
        resolution = max(resolution, drawn.resolution)
    boxes = literal_texts(pd.concat(parts, ignore_index=True), ["name", *_TIPS.values()])
    # One order and one set of colours at every zoom, so that the legend stays as it is.
    colours = {literal(_part(style)): style.colour for run in runs.values() for style in run.styles if style.section}
    listed = boxes["part"].isin(colours)
    order = pd.Index(list(colours)).get_indexer(pd.Index(boxes["part"][listed]))
    ranges, others = boxes[~listed], boxes[listed].take(np.argsort(order, kind="stable"))
    layers = [
        _layer(ranges.assign(part="Region"), color="fill", line_color="white", line_width=0.5),
        _layer(
            others, color="part", cmap=colours, line_color="fill", line_alpha="edge", line_width=0.5, show_legend=True
        ),
    ]
    named = boxes[boxes["merged"] == 0].assign(share=(boxes["x1"] - boxes["x0"]) * _NS_PER_MS / np.ptp(in_view))
    named = named.nlargest(_MOST_LABELS, "share")
    merging = f". Neighbours under {format_quantity(resolution, 'ns')} are merged, and as high as their share of time."
    options = chart_options(
        height=_ROW_PIXELS * len(labels) + 80 + 18 * -(-len(colours) // _LEGEND_COLUMNS),
        xlim=tuple(edge / _NS_PER_MS for edge in in_view),
        ylim=(0, len(labels)),
        invert_yaxis=True,
        yticks=[(row + 0.5, literal(label)) for row, label in enumerate(labels) if label],
        xlabel="ms since the first GPU work" + (merging if resolution else ""),
        ylabel="",
        title="",
        shared_axes=False,
        default_tools=_TOOLS,
        active_tools=["xpan"],
        hooks=[_without_y_axis_line],
        **LEGEND_OPTIONS | {"legend_cols": _LEGEND_COLUMNS},
    )
    return hv.Overlay([*layers, fitted_labels(named, named["fill"], _TOOLS)]).opts(**options), bool(resolution)


def _rows(name: str, run: ColouredLanes) -> Iterator[tuple[int | None, str]]:
    """Each line's row of the run, or None for a heading, and its label."""
    for group in run.groups:
        yield None, shorten(" · ".join(filter(None, [name, group.title])), 40).upper()
        for lane in group.lanes:
            depths = range(lane.rows if lane.kind == "stream" else min(lane.rows, _DEEPEST))
            yield from ((run.first_rows[lane] + depth, "" if depth else lane.label) for depth in depths)


def _part(style: Style) -> str:
    return style.label if style.section in (KERNELS, "") else f"{style.section}: {style.label.lower()}"


def _boxes(bars: pd.DataFrame, run: ColouredLanes) -> pd.DataFrame:
    """The colours of a merged stretch are stacked, each as high as its share of the stretch."""
    length, merged = bars["end"] - bars["start"], bars["merged"] > 0
    share = (bars["busy"] / length.clip(lower=1)).where(merged, 1.0)
    top = share.groupby([bars["row"], bars["start"], merged]).cumsum().where(merged, 1.0).clip(upper=1)
    times = bars["busy"].where(merged, length)
    counts = bars["merged"].map("{:,} merged".format)
    return bars.assign(
        x0=bars["start"] / _NS_PER_MS,
        x1=bars["end"] / _NS_PER_MS,
        y0=bars["y"] + 0.94 - 0.88 * top,
        y1=bars["y"] + 0.94 - 0.88 * (top - share).clip(lower=0),
        part=np.array([_part(style) for style in run.styles], object)[bars["style"]],
        fill=np.array([style.colour for style in run.styles], object)[bars["style"]],
        # An outline keeps the briefest work visible, but would make brief gaps look long.
        edge=np.array([float(style.section != IDLE) for style in run.styles])[bars["style"]],
        time=times.map({time: format_quantity(time, "ns") for time in times.unique().tolist()}),
        details=(bars["note"] + "\n" + bars["name"].where(bars["name"] != bars["title"], ""))
        .str.strip()
        .str.replace("\n", " · "),
        title=bars["title"].where(~merged, counts),
        name=bars["title"],
    )


def _layer(boxes: pd.DataFrame, **options: Any) -> hv.Rectangles:
    kept = ["fill", "edge", "launch", *_TIPS.values()]
    return hv.Rectangles(boxes, ["x0", "y0", "x1", "y1"], kept).opts(
        backend="bokeh", default_tools=_TOOLS, tools=[hover_tips(_TIPS)], **options
    )


def _without_y_axis_line(plot: Any, _: Any) -> None:
    plot.state.yaxis.axis_line_alpha = plot.state.yaxis.major_tick_line_alpha = 0
