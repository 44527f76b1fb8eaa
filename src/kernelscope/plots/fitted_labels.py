"""Names inside the bars of an icicle chart or a flame graph, cut to the room that each has."""

from typing import Any

import holoviews as hv
import pandas as pd
from bokeh.models import CustomJS

_LABELLED_AT_FIRST = 0.12  # of the width
# Runs at every change of size or zoom.
_FIT = """
const {start, end} = figure.x_range, data = source.data;
const perUnit = (figure.inner_width || 800) / (end - start);
const pen = document.createElement("canvas").getContext("2d");
pen.font = "12px helvetica, sans-serif";
const lefts = Array.from(data.x0, (x0) => Math.max(x0, start));
const text = Array.from(data.name, (name, row) => {
    const room = (Math.min(data.x1[row], end) - lefts[row]) * perUnit - 8;
    if (room < 16) return "";
    const width = pen.measureText(name).width;
    if (width <= room) return name;
    let kept = Math.ceil((name.length * room) / width);
    while (kept > 2 && pen.measureText(name.slice(0, kept) + "…").width > room) kept--;
    return kept > 2 ? name.slice(0, kept) + "…" : "";
});
source.data = {...data, x: lefts, text};
"""


def fitted_labels(bars: pd.DataFrame, colours: pd.Series, tools: list[str]) -> hv.Labels:
    """`bars` has each one's corners, `name` and `share` of the width."""
    texts = bars.assign(
        x=bars["x0"],
        y=(bars["y0"] + bars["y1"]) / 2,
        text=bars["name"].where(bars["share"] > _LABELLED_AT_FIRST, ""),
        ink=colours.map(_ink),
    )

    def refit(plot: Any, _: Any) -> None:
        figure, source = plot.state, plot.handles["source"]
        figure.background_fill_alpha = figure.border_fill_alpha = figure.outline_line_alpha = 0
        plot.handles["glyph"].x_offset = 5
        source.data.update({column: texts[column].tolist() for column in ("name", "x0", "x1")})
        fit = CustomJS(args={"figure": figure, "source": source}, code=_FIT)
        figure.js_on_change("inner_width", fit)
        for edge in ("start", "end"):
            figure.x_range.js_on_change(edge, fit)

    return hv.Labels(texts, ["x", "y"], ["text", "ink"]).opts(
        backend="bokeh", text_align="left", text_font_size="12px", text_color="ink", default_tools=tools, hooks=[refit]
    )


def _ink(background: str) -> str:
    red, green, blue = bytes.fromhex(background.removeprefix("#"))
    return "black" if 0.299 * red + 0.587 * green + 0.114 * blue > 125 else "white"
