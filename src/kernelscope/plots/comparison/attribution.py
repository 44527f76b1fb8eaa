"""The waterfall from the baseline's total to the candidate's."""

from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import HoverTool

from kernelscope.analysis.causes import CAUSES, RUN_CAUSES
from kernelscope.analysis.comparison import Comparison, display
from kernelscope.analysis.comparison.elapsed import BARS, ELAPSED_TIME, WHOLE_RUN_PAIR
from kernelscope.model.schema import DURATION
from kernelscope.plots import style
from kernelscope.plots.ranked_bars import shorten

_WIDTH = 1.35  # of the longest total, which leaves room for its label
_ROW_PIXELS = 26
_LABEL_LENGTH = 44
_VISIBLE = 0.01
_TIPS = "<div style='max-width: 28em; overflow-wrap: anywhere'><b>@{step}</b><div>@{times}</div><div>@{why}</div></div>"


def waterfall(
    comparison: Comparison,
    by: str = "kernel",
    *,
    depth: int | None = None,
    top: int | None = 14,
    time: str | None = None,
) -> hv.core.Dimensioned:
    """A bar for each of the `top` groups that changed most, and one for all the others."""
    bars = comparison.waterfall(by, depth=depth, top=top, time=time)
    what = "Elapsed time" if bars.attrs["time"] == ELAPSED_TIME else "Summed kernel time"
    each = ", per GPU" if bars.attrs["per_gpu"] else ""
    if top and bars.attrs["time"] == ELAPSED_TIME:
        # Beside a large change in idle time, most kernels' bars would be hairlines.
        visible = bars["delta_ns"][bars["pairs"].map(bool)].abs() > _VISIBLE * bars["delta_ns"].abs().max()
        bars = comparison.waterfall(by, depth=depth, top=min(max(int(visible.sum()), 1), top), time=time)
    if bars["end_ns"].isna().any():
        raise style.NothingToDrawError(f"No waterfall without durations. Collect with: ncu --metrics {DURATION}")
    longest = bars["end_ns"].max()
    if not longest > 0:
        raise style.NothingToDrawError("There are no launches to compare.")
    scale, unit = time_scale(longest)
    bars = _described(bars, comparison).assign(
        x0=bars[["start_ns", "end_ns"]].min(axis=1) / scale,
        x1=bars[["start_ns", "end_ns"]].max(axis=1) / scale,
        row=range(len(bars)),
    )
    rows, reach = bars["row"], longest / scale
    rectangles = hv.Rectangles(
        bars.assign(y0=rows - 0.36, y1=rows + 0.36),
        ["x0", "y0", "x1", "y1"],
        ["colour", "pair", "step", "times", "why"],
    ).opts(backend="bokeh", color="colour", line_color="colour", tools=[HoverTool(tooltips=_TIPS)])
    ends = (bars["end_ns"] / scale).to_numpy()[:-1]
    links = hv.Segments((ends, rows[:-1] + 0.36, ends, rows[:-1] + 0.64))
    return hv.Overlay(
        [links.opts(backend="bokeh", color=style.ANNOTATION_COLOUR), rectangles, *_notes(bars, reach)]
    ).opts(
        **style.chart_options(60 + _ROW_PIXELS * len(bars)),
        xlim=(min(bars["x0"].min(), 0), reach * _WIDTH),
        ylim=(-0.6, len(bars) - 0.4),
        invert_yaxis=True,
        yticks=[(row, short_label(step)) for row, step in enumerate(bars["step"])],
        xlabel=f"{what} ({unit}), by {by}{each}",
        ylabel="",
        toolbar=None,
        shared_axes=False,
        hooks=[transparent],
    )


def short_label(label: str) -> str:
    """Shortens both sides of `old → new`, so that the arrow survives."""
    sides = label.split(" → ", 1)
    room = _LABEL_LENGTH if len(label) <= _LABEL_LENGTH else _LABEL_LENGTH // len(sides)
    return " → ".join(shorten(side, room) for side in sides)


def time_scale(longest_ns: float) -> tuple[float, str]:
    step = int(np.clip(np.log10(longest_ns) // 3, 0, 3))
    return 1000.0**step, ("ns", "µs", "ms", "s")[step]


def transparent(plot: Any, _: hv.Element) -> None:
    plot.state.background_fill_alpha = plot.state.border_fill_alpha = plot.state.outline_line_alpha = 0


def _described(bars: pd.DataFrame, comparison: Comparison) -> pd.DataFrame:
    first = comparison.causes.query("priority == 1").set_index("pair")
    total = bars["kind"] == "total"
    between = comparison.causes[comparison.causes["pair"] == WHOLE_RUN_PAIR]
    leading = [
        _leading_causes(first[first.index.isin(pairs)]) if pairs else _causes_of_part(between, step, change)
        for pairs, step, change in zip(bars["pairs"], bars["step"], bars["delta_ns"], strict=True)
    ]
    times = bars["baseline_ns"].map(display.time_text) + " → " + bars["candidate_ns"].map(display.time_text)
    totals = bars["end_ns"].map(display.time_text)
    colours = bars["verdict"].map(style.VERDICT_COLOURS).fillna(style.GREY)
    return bars.assign(
        step=bars["title"].map(style.literal),
        pair=[pairs[0] if len(pairs) == 1 else -1 for pairs in bars["pairs"]],
        colour=colours.mask(total, bars["step"].map(style.SIDE_COLOURS)),
        times=(times + ", " + bars["verdict"]).mask(total, totals),
        why=[", ".join(titles) for titles in leading],
        note=bars["delta_ns"].map(display.signed_time).mask(total, totals),
        aside=pd.Series([", ".join(titles[:1] + ["…"] * (len(titles) > 1)) for titles in leading])
        .where(bars["pairs"].map(bool), pd.Series([", ".join(titles) for titles in leading]))
        .where(bars["kind"] == "change", "")
        .mask(bars["verdict"].isin(["added", "removed", "unchanged"]), bars["verdict"]),
    )


def _leading_causes(first: pd.DataFrame) -> list[str]:
    leading = first["accounts_for_ns"].abs().groupby(first["cause"]).sum().nlargest(3).index
    return [CAUSES[cause].title.lower() for cause in leading]


def _causes_of_part(causes: pd.DataFrame, title: str, change_ns: float) -> list[str]:
    possible = next((bar.causes for bar in BARS.values() if bar.title == title), ())
    found = causes["cause"][causes["cause"].isin(possible) & (causes["accounts_for_ns"] * change_ns > 0)]
    return [RUN_CAUSES[cause].title.lower() for cause in found]


def _notes(bars: pd.DataFrame, reach: float) -> list[hv.Labels]:
    """Each bar's change and first cause, on the side that has more room."""
    left = (bars["x0"] > _WIDTH * reach - bars["x1"]) & (bars["x0"] > 0.4 * reach)
    # A long bar leaves room for the number only.
    room = np.where(left, bars["x0"], _WIDTH * reach - bars["x1"]) > 0.65 * reach
    bars = bars.assign(text=bars["note"] + ("  " + bars["aside"]).where(room & (bars["aside"] != ""), ""))
    return [
        hv.Labels(bars[chosen].assign(x=bars[edge]), ["x", "row"], ["text", "pair"]).opts(
            backend="bokeh",
            text_align=align,
            text_color=style.ANNOTATION_COLOUR,
            text_font_size="9pt",
            xoffset=offset * reach,
        )
        for chosen, edge, align, offset in ((left, "x0", "right", -0.012), (~left, "x1", "left", 0.012))
        if chosen.any()
    ]
